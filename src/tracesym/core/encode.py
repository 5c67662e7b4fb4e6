"""Encoding samples, locations and lines in bulk: a message object for each takes many seconds."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import NamedTuple

import numpy as np

from tracesym.core import varints
from tracesym.core.ragged import Ints, Ragged
from tracesym.model.frames import Line, Lines
from tracesym.model.profile import Profile

_THREADS = 2
_SAMPLE_TAG, _LOCATIONS_TAG, _VALUES_TAG = 0x12, 0x0A, 0x12
_LOCATION_TAG, _ID_TAG, _MAPPING_TAG, _ADDRESS_TAG = 0x22, 0x08, 0x10, 0x18


class _Pieces(NamedTuple):
    """Some bytes for each sample, end to end."""

    data: Ints
    sizes: Ints


def encode_locations(mapping_ids: list[int], addresses: list[int], rests: list[bytes]) -> bytes:
    """The `location` fields of a Profile message. `rests` has each one's other fields, encoded."""
    numbers = np.empty((len(addresses), 6), np.uint64)
    numbers[:, 0::2] = _ID_TAG, _MAPPING_TAG, _ADDRESS_TAG
    numbers[:, 1::2] = np.array([range(1, len(numbers) + 1), mapping_ids, addresses], np.uint64).T
    first, rest = _varints(numbers), _joined(rests)
    head = _tag_and_size(_LOCATION_TAG, first.sizes + rest.sizes)
    return _interleave(head, first, rest).data.tobytes()


def encode_samples(profile: Profile, labels: Sequence[bytes]) -> Iterator[bytes]:
    """The `sample` fields of a Profile message. `labels` has each label set, encoded."""
    ids = _LocationIds(len(profile.locations))
    encoded_labels = _joined(labels)
    label_table = Ragged.from_lengths(encoded_labels.sizes, encoded_labels.data)

    def encode(block: tuple[slice, Ragged]) -> bytes:
        rows, stacks = block
        locations, values = ids.encode(stacks), _varints(profile.values[rows])
        row_labels = label_table.take(profile.label_rows[rows])
        parts = [
            _tag_and_size(_VALUES_TAG, values.sizes),
            values,
            _Pieces(row_labels.entries, row_labels.lengths),
            _tag_and_size(_LOCATIONS_TAG, locations.sizes),
        ]
        head = _tag_and_size(_SAMPLE_TAG, sum((part.sizes for part in parts), locations.sizes))
        return _interleave(_interleave(head, *parts), locations).data.tobytes()

    # numpy and the compressor release the GIL, so a block is encoded while another is written.
    with ThreadPoolExecutor(_THREADS) as threads:
        yield from threads.map(encode, profile.stacks.blocks())


class _LocationIds:
    """Each id's varint, padded with zeros to one word, so that a stack is a table lookup."""

    def __init__(self, count: int) -> None:
        data, sizes = varints.encode(np.arange(1, count + 1))
        width = 1 << (int(sizes.max(initial=1)) - 1).bit_length()
        padded = np.zeros((count, width), np.uint8)
        padded[np.arange(width) < sizes[:, None]] = data
        self._words = padded.view(f"u{width}").ravel()
        self._sizes = sizes.astype(np.uint8)

    def encode(self, stacks: Ragged) -> _Pieces:
        entries = stacks.entries.astype(np.intp)
        # No id is 0, so no varint has a zero byte.
        data = self._words.take(entries).tobytes().translate(None, b"\0")
        return _Pieces(np.frombuffer(data, np.uint8), stacks.sums(self._sizes.take(entries)))


def _joined(pieces: Sequence[bytes]) -> _Pieces:
    sizes = np.fromiter(map(len, pieces), np.intp)
    return _Pieces(np.frombuffer(b"".join(pieces), np.uint8), sizes)


def _varints(table: Ints) -> _Pieces:
    data, sizes = varints.encode(table)
    return _Pieces(data, sizes.sum(axis=1))


def _tag_and_size(tag: int, sizes: Ints) -> _Pieces:
    if sizes.max(initial=0) < 0x80:
        return _Pieces((sizes << 8 | tag).astype("<u2").view(np.uint8), np.full(len(sizes), 2))
    return _varints(np.column_stack((np.full(len(sizes), tag), sizes)))


def _interleave(*parts: _Pieces) -> _Pieces:
    """For each sample, its piece of every part in turn."""
    sizes = np.column_stack([part.sizes for part in parts])
    owners = np.repeat(np.tile(np.arange(len(parts), dtype=np.uint8), len(sizes)), sizes.ravel())
    data = np.empty(len(owners), np.uint8)
    for number, part in enumerate(parts):
        data[owners == number] = part.data
    return _Pieces(data, sizes.sum(axis=1))


def encoded_once(encode: Callable[[Line], bytes]) -> Callable[[Lines], bytes]:
    """A function that joins the encodings of lines. Those must outlive it."""
    encode = cache(encode)
    by_identity: dict[int, bytes] = {}  # Hashing them would cost as much as joining them.

    def encoded(lines: Lines) -> bytes:
        if (joined := by_identity.get(id(lines))) is None:
            joined = by_identity[id(lines)] = b"".join(map(encode, lines))
        return joined

    return encoded
