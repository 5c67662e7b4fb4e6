# cython: wraparound=False, nonecheck=False
"""The addresses requested in a DWARF lookup."""

from array import array
from collections.abc import Sequence

from tracesym.core.vector import Vector


class Addresses:
    """Distinct addresses in ascending order, so an address range maps to consecutive indexes."""

    def __init__(self, vaddrs: Sequence[int], lowest_code_vaddr: int) -> None:
        self.vaddrs = memoryview(array("Q", vaddrs))
        self.count = len(vaddrs)
        self.lowest_code_vaddr = lowest_code_vaddr
        """DWARF ranges that start below this are ignored: linkers move discarded code to 0."""
        self.covered = Vector(len(vaddrs))
        """The indexes of the addresses that `cover` has marked."""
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
        index = self.first_from(low) if low >= self.lowest_code_vaddr else self.count
        while index < self.count and self.vaddrs[index] < high:
            if not self._is_covered[index]:
                self._is_covered[index] = True
                self.covered.append(index)
            index += 1

    def clear(self) -> None:
        """Remove the marks that `cover` made."""
        for row in range(self.covered.size):
            self._is_covered[self.covered.items[row]] = False
        self.covered.size = 0
