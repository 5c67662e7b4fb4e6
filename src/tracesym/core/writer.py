# cython: wraparound=False
"""The loops behind `encode`."""

_SAMPLE, _LOCATION_IDS = 2 << 3 | 2, 1 << 3 | 2
"""The tags of a pprof Profile's samples, and of a sample's packed list."""


class Writer:
    """A position in a buffer that is large enough."""

    def __init__(self, buffer: memoryview) -> None:
        self._buffer = buffer
        self.size = 0

    def varint(self, number: int) -> None:
        size = self.size
        while number > 0x7F:
            self._buffer[size] = number & 0x7F | 0x80
            number >>= 7
            size += 1
        self._buffer[size] = number
        self.size = size + 1

    def lists(self, offsets: memoryview, numbers: memoryview, ends: memoryview) -> None:
        """Write lists of numbers, and note where each ends."""
        for row in range(len(ends)):
            for index in range(offsets[row], offsets[row + 1]):
                self.varint(numbers[index])
            ends[row] = self.size

    def samples(
        self, offsets: memoryview, entries: memoryview, rest_offsets: memoryview, rests: memoryview
    ) -> None:
        """Write pprof's samples: each one's other fields, and then its stack, counted from 1."""
        buffer = self._buffer
        for row in range(len(offsets) - 1):
            start, end = offsets[row], offsets[row + 1]
            stack_size = 0
            for index in range(start, end):
                stack_size += _size_of(entries[index] + 1)
            rest_start, rest_size = rest_offsets[row], rest_offsets[row + 1] - rest_offsets[row]
            self.varint(_SAMPLE)
            self.varint(rest_size + 1 + _size_of(stack_size) + stack_size)
            size = self.size
            for index in range(rest_size):
                buffer[size + index] = rests[rest_start + index]
            self.size += rest_size
            self.varint(_LOCATION_IDS)
            self.varint(stack_size)
            size = self.size
            for index in range(start, end):
                number = entries[index] + 1
                while number > 0x3FFF:
                    buffer[size] = number & 0x7F | 0x80
                    number >>= 7
                    size += 1
                # One byte or two, with no branch for the processor to guess wrong.
                is_long = number > 0x7F
                buffer[size], buffer[size + 1] = number & 0x7F | is_long << 7, number >> 7
                size += 1 + is_long
            self.size = size


def _size_of(number: int) -> int:
    """Of a varint of up to 35 bits."""
    return 1 + (number > 0x7F) + (number > 0x3FFF) + (number > 0x1FFFFF) + (number > 0xFFFFFFF)
