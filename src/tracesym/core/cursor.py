# cython: wraparound=False, nonecheck=False
"""Reading numbers and strings sequentially from a buffer."""

import mmap
from typing import TypeAlias

from tracesym.base.errors import MalformedError

Buffer: TypeAlias = bytes | bytearray | memoryview | mmap.mmap

_UINT64 = 0xFFFFFFFFFFFFFFFF
_DWARF_64_MARK = 0xFFFFFFFF
_VARINT, _FIXED_64, _LENGTH, _FIXED_32 = 0, 1, 2, 5


class Cursor:
    """A position in a buffer. Reading past `end` raises MalformedError."""

    def __init__(self, data: Buffer, position: int = 0) -> None:
        self._buffer = data
        self.data = data
        self.end = len(data)
        if not 0 <= position <= len(data):
            raise MalformedError("an offset lies past the end")
        self.position = position

    def seek(self, position: int) -> None:
        if position > self.end:
            raise MalformedError("an offset lies past the end")
        self.position = position

    def after(self, size: int) -> int:
        """Return the position `size` bytes ahead, without moving the cursor."""
        if size > self.end - self.position:
            raise MalformedError("something is cut off")
        return self.position + size

    def skip(self, size: int) -> None:
        self.position = self.after(size)

    def narrow(self, end: int) -> int:
        """Limit reading to `end`. Return the previous limit, to be passed to `widen`."""
        outer_end, self.end = self.end, end
        return outer_end

    def widen(self, outer_end: int) -> None:
        """Skip to the end position that `narrow` set, and restore the previous end position."""
        self.position, self.end = self.end, outer_end

    def byte(self) -> int:
        if self.position >= self.end:
            raise MalformedError("a number is cut off")
        self.position += 1
        return self.data[self.position - 1]

    def fixed(self, size: int) -> int:
        """Read a little-endian number of at most eight bytes."""
        start, value = self.position, 0
        self.skip(size)
        for index in range(size):
            byte = self.data[start + index]
            value |= byte << 8 * index
        return value

    def big_endian(self, size: int) -> int:
        """Read a big-endian number of at most eight bytes."""
        start, value = self.position, 0
        self.skip(size)
        for index in range(size):
            value = value << 8 | self.data[start + index]
        return value

    def varint(self) -> int:
        """Read a protobuf varint, which is the same as DWARF's unsigned LEB128."""
        position = self.position
        if position < self.end and self.data[position] < 0x80:  # Most varints are one byte long.
            self.position = position + 1
            return self.data[position]
        value = shift = 0
        while position < self.end and shift < 64:
            byte = self.data[position]
            position += 1
            value |= (byte & 0x7F) << shift
            if byte < 0x80:
                self.position = position
                return value & _UINT64
            shift += 7
        raise MalformedError("a number is cut off, or longer than ten bytes")

    def signed_varint(self) -> int:
        """Read a signed LEB128 number, and return it as 64-bit two's complement."""
        start = self.position
        value = self.varint()
        bits = 7 * (self.position - start)
        if bits < 64 and value >> (bits - 1):
            value |= _UINT64 << bits
        return value & _UINT64

    def take(self, size: int) -> bytes:
        start = self.position
        self.skip(size)
        return bytes(self._buffer[start : self.position])

    def skip_string(self) -> None:
        position = self.position
        while position < self.end and self.data[position] != 0:
            position += 1
        if position == self.end:
            raise MalformedError("a string does not end")
        self.position = position + 1

    def string(self) -> bytes:
        """Read a NUL-terminated string, and return it without the NUL."""
        start = self.position
        self.skip_string()
        return bytes(self._buffer[start : self.position - 1])

    def initial_length(self) -> tuple[int, int]:
        """Read a DWARF initial length. Return it and the size of offsets: 4, or 8 in DWARF64."""
        length = self.fixed(4)
        return (self.fixed(8), 8) if length == _DWARF_64_MARK else (length, 4)

    def field_end(self) -> int:
        """Read the length of a protobuf field, and return the position where the field ends."""
        size = self.varint()
        return self.after(size)

    def short_numbers(self, tag: int, numbers: memoryview, count: int) -> int:
        """Read consecutive protobuf varint fields with this tag into `numbers`, from `count` on.

        Stop at a value of 2^14 or more, and return the new count. Heap profiles are mostly these.
        """
        data, position, end = self.data, self.position, self.end
        while position + 3 <= end and data[position] == tag:
            low, high = data[position + 1], data[position + 2]
            is_long = low >> 7  # Arithmetic avoids a branch that the CPU could not predict.
            if is_long & high >> 7:
                break
            numbers[count] = low & 0x7F | (high << 7) * is_long
            count += 1
            position += 2 + is_long
        self.position = position
        return count

    def skip_field(self, tag: int) -> None:
        """Skip the value of a protobuf field."""
        wire_type = tag & 7
        if tag < 8:
            raise MalformedError("a field has the number 0")
        if wire_type == _VARINT:
            self.varint()
        elif wire_type == _LENGTH:
            self.position = self.field_end()
        elif wire_type == _FIXED_64:
            self.skip(8)
        elif wire_type == _FIXED_32:
            self.skip(4)
        else:
            raise MalformedError("a field is of no known type")
