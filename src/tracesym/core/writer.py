# cython: wraparound=False, nonecheck=False
"""The inner loops that write protobuf bytes for the `encode` module."""

try:
    import cython
except ImportError:
    from tracesym.core import uncompiled as cython

_SAMPLE, _LOCATION_IDS, _VALUES = 2 << 3 | 2, 1 << 3 | 2, 2 << 3 | 2
"""The protobuf tags of pprof's Profile.sample, Sample.location_id and Sample.value."""


class Writer:
    """Writes varints into a buffer, which the caller must make large enough."""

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
        """Write lists of numbers as varints, and record where each list ends."""
        for row in range(len(ends)):
            for index in range(offsets[row], offsets[row + 1]):
                self.varint(numbers[index])
            ends[row] = self.size

    def fields(
        self, tags: memoryview, table: memoryview, keeps_zeros: bool, ends: memoryview
    ) -> None:
        """Write each table row as protobuf varint fields, a tag per column. Record its end."""
        with cython.nogil:
            count = len(ends)
            for row in range(count):
                for column in range(len(tags)):
                    number = table[column * count + row]
                    if number or keeps_zeros:
                        self.varint(tags[column])
                        self.varint(number)
                ends[row] = self.size


class SampleWriter:
    """Writes pprof samples backwards, so a field's length is known before its header is written."""

    def __init__(self, buffer: memoryview) -> None:
        self._buffer = buffer
        self.start = len(buffer)

    def samples(
        self,
        offsets: memoryview,
        entries: memoryview,
        width: int,
        values: memoryview,
        label_offsets: memoryview,
        labels: memoryview,
        label_rows: memoryview,
    ) -> None:
        """Write pprof samples. Each has `width` values, already encoded labels, and a stack."""
        with cython.nogil:
            for row in range(len(label_rows) - 1, -1, -1):
                sample_end = self.start
                self._location_ids(entries, offsets[row], offsets[row + 1])
                self._header(_LOCATION_IDS, sample_end)
                first, end = label_offsets[label_rows[row]], label_offsets[label_rows[row] + 1]
                self.start = values_end = self.start - (end - first)
                for index in range(end - first):
                    self._buffer[values_end + index] = labels[first + index]
                for index in range(width):
                    self._varint(values[(row + 1) * width - 1 - index])
                self._header(_VALUES, values_end)
                self._header(_SAMPLE, sample_end)

    def _location_ids(self, entries: memoryview, first: int, end: int) -> None:
        """Write a stack's entries as pprof location ids, which count from 1."""
        buffer, start = self._buffer, self.start
        for index in range(end - 1, first - 1, -1):
            number = entries[index] + 1
            if number > 0x3FFF:
                self.start = start
                self._varint(number)
                start = self.start
            else:  # Write one byte or two, without a branch that the CPU could mispredict.
                is_long = number > 0x7F
                buffer[start - 1] = number >> 7
                start -= 1 + is_long
                buffer[start] = number & 0x7F | is_long << 7
        self.start = start

    def _header(self, tag: int, end: int) -> None:
        self._varint(end - self.start)
        self._varint(tag)

    def _varint(self, number: int) -> None:
        size = 1
        while size < 10 and number >> 7 * size:
            size += 1
        self.start -= size
        for index in range(size - 1):
            self._buffer[self.start + index] = number & 0x7F | 0x80
            number >>= 7
        self._buffer[self.start + size - 1] = number
