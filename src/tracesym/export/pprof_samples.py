"""Encoding pprof's samples in bulk, since a message object for each would take many seconds."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracesym import varints
from tracesym.model.profile import Profile
from tracesym.model.stacks import Ints, Stacks

_SAMPLE_TAG, _LOCATIONS_TAG, _VALUES_TAG = 0x12, 0x0A, 0x12


class _Pieces(NamedTuple):
    """Some bytes for each sample, end to end."""

    data: Ints
    sizes: Ints


def encode_samples(profile: Profile, labels: Sequence[bytes]) -> Iterator[bytes]:
    """The `sample` fields of a Profile message. `labels` has each label set, encoded."""
    ids = _LocationIds(len(profile.locations))
    label_table = Stacks.from_lengths(
        np.array([len(each) for each in labels], np.intp), np.frombuffer(b"".join(labels), np.uint8)
    )
    for rows, stacks in profile.stacks.blocks():
        locations = ids.encode(stacks)
        values = _varints(profile.values[rows])
        values_head = _tag_and_size(_VALUES_TAG, values.sizes)
        locations_head = _tag_and_size(_LOCATIONS_TAG, locations.sizes)
        row_labels = label_table.take(profile.label_rows[rows])
        tail = _interleave(values_head, values, _Pieces(row_labels.entries, row_labels.lengths))
        sizes = locations_head.sizes + locations.sizes + tail.sizes
        head = _tag_and_size(_SAMPLE_TAG, sizes)
        yield _interleave(head, locations_head, locations, tail).data.tobytes()


class _LocationIds:
    """Each id's varint, padded with zeros to one word, so that a stack is a table lookup."""

    def __init__(self, count: int) -> None:
        data, sizes = varints.encode(np.arange(1, count + 1))
        width = 1 << (int(sizes.max(initial=1)) - 1).bit_length()
        padded = np.zeros((count, width), np.uint8)
        padded[np.arange(width) < sizes[:, None]] = data
        self._words = padded.view(f"u{width}").ravel()
        self._sizes = sizes.astype(np.uint8)

    def encode(self, stacks: Stacks) -> _Pieces:
        entries = stacks.entries.astype(np.intp)
        # No id is 0, so no varint has a zero byte.
        data = self._words.take(entries).tobytes().translate(None, b"\0")
        return _Pieces(np.frombuffer(data, np.uint8), stacks.sums(self._sizes.take(entries)))


def _varints(table: NDArray[np.int64]) -> _Pieces:
    data, sizes = varints.encode(table)
    return _Pieces(data, sizes.sum(axis=1))


def _tag_and_size(tag: int, sizes: Ints) -> _Pieces:
    return _varints(np.column_stack((np.full(len(sizes), tag), sizes)))


def _interleave(*parts: _Pieces) -> _Pieces:
    """For each sample, its piece of every part in turn."""
    sizes = np.column_stack([part.sizes for part in parts])
    owners = np.repeat(np.tile(np.arange(len(parts), dtype=np.uint8), len(sizes)), sizes.ravel())
    data = np.empty(len(owners), np.uint8)
    for number, part in enumerate(parts):
        data[owners == number] = part.data
    return _Pieces(data, sizes.sum(axis=1))
