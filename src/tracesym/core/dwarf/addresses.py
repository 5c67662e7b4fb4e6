"""The addresses that a lookup is about."""

from array import array
from collections.abc import Sequence


class Addresses:
    """Distinct and ascending, so that those within a range are a run of indexes."""

    def __init__(self, vaddrs: Sequence[int], lowest_code_vaddr: int) -> None:
        self.vaddrs = memoryview(array("Q", vaddrs))
        self.count = len(vaddrs)
        self.lowest_code_vaddr = lowest_code_vaddr
        """A linker moves the code that it discards to 0, where it would overlap real code."""
        self._covered: list[int] = []
        self._is_covered = bytearray(len(vaddrs))

    def first_from(self, vaddr: int) -> int:
        """The index of the first that is at least `vaddr`, or else their count."""
        low, high = 0, self.count
        while low < high:
            middle = (low + high) // 2
            if self.vaddrs[middle] < vaddr:
                low = middle + 1
            else:
                high = middle
        return low

    def cover(self, low: int, high: int) -> None:
        """Note those from `low` to just before `high`."""
        if low < self.lowest_code_vaddr:
            return
        index = self.first_from(low)
        while index < self.count and self.vaddrs[index] < high:
            if not self._is_covered[index]:
                self._is_covered[index] = True
                self._covered.append(index)
            index += 1

    def take_covered(self) -> list[int]:
        """The indexes that were noted since the last call."""
        covered, self._covered = self._covered, []
        for index in covered:
            self._is_covered[index] = False
        return covered
