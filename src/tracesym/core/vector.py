# cython: wraparound=False, nonecheck=False
"""A growing list of numbers, for loops that run without the GIL."""

from array import array


class Vector:
    """A list of unsigned 64-bit numbers. Only the first `size` of `items` are in use."""

    def __init__(self, room: int) -> None:
        """Reserve room for this many numbers. Growing past that takes the GIL for a moment."""
        self.items = memoryview(array("Q", bytes(8 * max(room, 1))))
        self.size = 0

    def append(self, number: int) -> None:
        if self.size == len(self.items):
            self._grow()
        self.items[self.size] = number
        self.size += 1

    def used(self) -> memoryview:
        return memoryview(self.items)[: self.size]

    def _grow(self) -> None:
        self.items = memoryview(array("Q", bytes(self.items) * 2))
