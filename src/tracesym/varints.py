"""Protobuf varints, one at a time and by the million."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

LONGEST = 10


def encode_one(value: int) -> bytes:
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
    raise ValueError("a number is longer than ten bytes")


def decode(data: bytes) -> tuple[NDArray[np.uint64], NDArray[np.intp]]:
    """Every varint in `data`, and the position of each one's last byte."""
    octets = np.frombuffer(data, np.uint8)
    lasts = np.flatnonzero(octets < 0x80)
    values = octets[lasts].astype(np.uint64)
    # Walk each number back from its most significant byte. Few get past the first round.
    continues = np.concatenate(([False], octets >= 0x80))
    longer = np.flatnonzero(continues[lasts])
    positions = lasts[longer]
    for _ in range(LONGEST - 1):
        if not len(longer):
            break
        positions = positions - 1
        values[longer] = values[longer] << np.uint64(7) | octets[positions] & 0x7F
        still = continues[positions]
        longer, positions = longer[still], positions[still]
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
