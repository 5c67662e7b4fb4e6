"""Decoding many small messages at once, into columns.

A message whose fields are all varints is a run of (tag, value) pairs, so thousands of them can be
joined and decoded as one stream. Letting protobuf merge them would be simpler, but wrong: an
absent field would shift its column against the others.
"""

from collections.abc import Sequence

import numpy as np
from google.protobuf.message import DecodeError, Message
from numpy.typing import NDArray

from tracesym import varints
from tracesym.model.stacks import Ints, Stacks


class Columns:
    """The fields of serialized messages of one type, which declares only varint fields."""

    def __init__(self, messages: Sequence[bytes], schema: type[Message]) -> None:
        self._schema = schema
        self._count = len(messages)
        if not self._split(messages) and not self._split([self._plain(m) for m in messages]):
            raise DecodeError(f"a {schema.__name__} cannot be read")

    def __len__(self) -> int:
        return self._count

    def single(self, field: str) -> NDArray[np.uint64]:
        """Each message's value of a field, 0 where it is absent."""
        pairs = np.flatnonzero(self._is(field))
        column = np.zeros(self._count, np.uint64)
        column[self._rows_of(pairs)] = self._values[pairs]
        return column

    def present(self, field: str) -> NDArray[np.bool_]:
        column = np.zeros(self._count, bool)
        column[self._rows_of(np.flatnonzero(self._is(field)))] = True
        return column

    def repeated(self, field: str) -> Stacks:
        """Each message's values of a repeated field."""
        wanted = self._is(field)
        others_before = np.searchsorted(np.flatnonzero(~wanted), self._offsets)
        return Stacks(self._offsets - others_before, self._values[wanted])

    def _is(self, field: str) -> NDArray[np.bool_]:
        tag = self._schema.DESCRIPTOR.fields_by_name[field].number << 3
        matches: NDArray[np.bool_] = self._tags == np.uint64(tag)
        return matches

    def _rows_of(self, pairs: Ints) -> Ints:
        return np.searchsorted(self._offsets, pairs, side="right") - 1

    def _split(self, messages: Sequence[bytes]) -> bool:
        """Decode into tags and values. False if a message is not purely such pairs."""
        numbers, last_bytes = varints.decode(b"".join(messages))
        ends = np.cumsum([0, *map(len, messages)])
        counts = np.searchsorted(last_bytes, ends)
        self._offsets, self._tags, self._values = counts // 2, numbers[0::2], numbers[1::2]
        filled = ends > 0
        return not (
            (counts & 1).any()
            or not counts[filled].all()
            or (last_bytes[counts[filled] - 1] + 1 != ends[filled]).any()
            or np.bitwise_or.reduce(self._tags) & np.uint64(7)
        )

    def _plain(self, message: bytes) -> bytes:
        """The message without its packed lists and unknown fields."""
        parsed = self._schema.FromString(message)
        parsed.DiscardUnknownFields()
        return parsed.SerializeToString()
