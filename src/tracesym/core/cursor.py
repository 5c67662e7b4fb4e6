"""Reading numbers and strings from bytes, one after another."""

from tracesym.base.errors import MalformedError
from tracesym.core.sections import Buffer

_UINT64 = 0xFFFFFFFFFFFFFFFF
_VARINT, _FIXED_64, _LENGTH, _FIXED_32 = 0, 1, 2, 5


class Cursor:
    """A position within part of a buffer. Reading past `end` raises MalformedError."""

    def __init__(self, buffer: Buffer, position: int, end: int) -> None:
        self.buffer = buffer
        self.data = buffer
        self.end = min(end, len(buffer))
        self.position = 0
        self.seek(position)

    def seek(self, position: int) -> None:
        if position > self.end:
            raise MalformedError("an offset lies past the end")
        self.position = position

    def skip(self, size: int) -> None:
        self.position = self.after(size)

    def after(self, size: int) -> int:
        """The position that lies `size` bytes on."""
        if size > self.end - self.position:
            raise MalformedError("something is cut off")
        return self.position + size

    def byte(self) -> int:
        if self.position >= self.end:
            raise MalformedError("a number is cut off")
        self.position += 1
        return self.data[self.position - 1]

    def varint(self) -> int:
        """Protobuf's varint, which is DWARF's unsigned LEB128."""
        value = self.byte()
        if value < 0x80:
            return value
        value &= 0x7F
        for shift in range(7, 70, 7):
            byte = self.byte()
            value |= (byte & 0x7F) << shift
            if byte < 0x80:
                return value & _UINT64
        raise MalformedError("a number is longer than ten bytes")

    def field_end(self) -> int:
        """Read the length of a protobuf field, and give the position where the field ends."""
        size = self.varint()
        return self.after(size)

    def skip_field(self, tag: int) -> None:
        """Pass over the value of a protobuf field."""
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
