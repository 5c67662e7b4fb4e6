"""Protobuf varints, one at a time and by the million."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tracesym.base.errors import MalformedError

LONGEST = 10
_SHORT = [bytes((n & 0x7F | 0x80, n >> 7) if n > 0x7F else (n,)) for n in range(1 << 10)]


def encode_one(value: int) -> bytes:
    if value < len(_SHORT):
        return _SHORT[value]
    encoded = bytearray()
    while value > 0x7F:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    encoded.append(value)
    return bytes(encoded)


def decode_one(data: bytes, position: int) -> tuple[int, int]:
    """The value at `position` and the position after it. IndexError if the data ends first."""
    value = 0
    for shift in range(0, 7 * LONGEST, 7):
        byte = data[position]
        position += 1
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            return value, position
    raise MalformedError("a number is longer than ten bytes")


def decode(data: bytes) -> tuple[NDArray[np.uint64], NDArray[np.intp]]:
    """Every varint in `data`, and the position of each one's last byte."""
    octets = np.frombuffer(data, np.uint8)
    lasts = np.flatnonzero(octets < 0x80)
    # Nearly all numbers have one or two bytes. Those are worked out at every position at once.
    padded = np.concatenate((np.zeros(2, np.uint8), octets))
    before = padded[1:-1]
    has_two = before >> 7
    short = octets.astype(np.uint16) * (has_two * 127 + 1) + (before & 0x7F) * has_two
    values = short.take(lasts).astype(np.uint64)
    longer = np.flatnonzero((before & padded[:-2] >= 0x80).take(lasts))
    positions = lasts[longer] - 2
    for _ in range(LONGEST - 2):
        if not len(longer):
            break
        values[longer] = values[longer] << np.uint64(7) | octets[positions] & 0x7F
        still = before[positions] >= 0x80
        longer, positions = longer[still], positions[still] - 1
    return values, lasts


def encode(numbers: NDArray[np.integer[Any]]) -> tuple[NDArray[np.uint8], NDArray[np.intp]]:
    """The numbers as varints, end to end, and the size of each. Negatives wrap, as in int64."""
    values = numbers.ravel().astype(np.uint64)
    sizes = np.ones(len(values), np.intp)
    for shift in range(7, int(values.max(initial=0)).bit_length(), 7):
        sizes += values >= np.uint64(1 << shift)
    positions = np.cumsum(sizes) - sizes
    encoded = np.empty(sizes.sum(), np.uint8)
    while len(values):
        longer = values > 0x7F
        encoded[positions] = values.astype(np.uint8) | longer.view(np.uint8) << 7
        values, positions = values[longer] >> np.uint64(7), positions[longer] + 1
    return encoded, sizes.reshape(numbers.shape)


def field(tag: bytes, content: bytes) -> bytes:
    """A field that has a length, for joining messages from parts that are encoded once."""
    return tag + encode_one(len(content)) + content
