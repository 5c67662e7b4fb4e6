"""DWARF's numbers. Each reader returns a value and the position after it."""

from typing import NamedTuple

from tracesym.base.errors import MalformedError
from tracesym.core.sections import Buffer

_64_BIT_MARK = 0xFFFFFFFF


class Format(NamedTuple):
    """What decides the sizes of a unit's attributes."""

    version: int
    address_size: int
    offset_size: int


def uleb(data: Buffer, position: int) -> tuple[int, int]:
    value = data[position]
    if value < 0x80:
        return value, position + 1
    value &= 0x7F
    for shift in range(7, 140, 7):
        position += 1
        byte = data[position]
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            return value, position + 1
    raise MalformedError("a number does not end")


def sleb(data: Buffer, position: int) -> tuple[int, int]:
    value, end = uleb(data, position)
    return (value - (1 << 7 * (end - position)) if data[end - 1] & 0x40 else value), end


def unsigned(data: Buffer, position: int, size: int) -> tuple[int, int]:
    end = position + size
    if end > len(data):
        raise MalformedError("a number is cut off")
    return int.from_bytes(data[position:end], "little"), end


def cstring(data: bytes, position: int) -> tuple[bytes, int]:
    if (end := data.find(0, position)) < 0:
        raise MalformedError("a string does not end")
    return data[position:end], end + 1


def initial_length(data: Buffer, position: int) -> tuple[int, int, int]:
    """A table's end, the size of its offsets, and the position after the length."""
    length, position = unsigned(data, position, 4)
    if length != _64_BIT_MARK:
        return position + length, 4, position
    length, position = unsigned(data, position, 8)
    return position + length, 8, position
