"""The addresses requested in a DWARF lookup."""

from array import array
from collections.abc import Sequence


class Addresses:
    """Distinct addresses in ascending order, so an address range maps to consecutive indexes."""

    def __init__(self, vaddrs: Sequence[int], lowest_code_vaddr: int) -> None:
        self.vaddrs = memoryview(array("Q", vaddrs))
        self.count = len(vaddrs)
        self.lowest_code_vaddr = lowest_code_vaddr
        """DWARF ranges that start below this are ignored: linkers move discarded code to 0."""
        self._covered: list[int] = []
        self._is_covered = bytearray(len(vaddrs))

    def first_from(self, vaddr: int) -> int:
        """Return the index of the first address >= `vaddr`, or the address count if none is."""
        low, high = 0, self.count
        while low < high:
            middle = (low + high) // 2
            if self.vaddrs[middle] < vaddr:
                low = middle + 1
            else:
                high = middle
        return low

    def cover(self, low: int, high: int) -> None:
        """Mark the requested addresses that are at least `low` and below `high`."""
        if low < self.lowest_code_vaddr:
            return
        index = self.first_from(low)
        while index < self.count and self.vaddrs[index] < high:
            if not self._is_covered[index]:
                self._is_covered[index] = True
                self._covered.append(index)
            index += 1

    def take_covered(self) -> list[int]:
        """Return the indexes of the addresses that `cover` marked, and clear the marks."""
        covered, self._covered = self._covered, []
        for index in covered:
            self._is_covered[index] = False
        return covered
