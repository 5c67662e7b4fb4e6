"""Decoding many small messages at once, into columns.

A message whose fields are all varints is a run of (tag, value) pairs, so thousands of them can be
joined and decoded as one stream. Letting protobuf merge them would be simpler, but wrong: an
absent field would shift its column against the others.
"""

from collections.abc import Sequence

import numpy as np
from google.protobuf.message import Message
from numpy.typing import NDArray

from tracesym.base.errors import MalformedError
from tracesym.core import varints
from tracesym.core.ragged import Ints, Ragged

_PACKED = 2
_MOST_ROUNDS = 64


class Columns:
    """The numeric fields of serialized messages of one type."""

    def __init__(self, messages: Sequence[bytes], schema: type[Message]) -> None:
        self._schema = schema
        self._count = len(messages)
        if not self._split(messages) and not self._split([self._plain(m) for m in messages]):
            raise MalformedError(f"a {schema.__name__} cannot be read")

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

    def repeated(self, field: str) -> Ragged:
        """Each message's values of a repeated field."""
        wanted = self._is(field)
        others_before = np.searchsorted(np.flatnonzero(~wanted), self._offsets)
        return Ragged(self._offsets - others_before, self._values[wanted])

    def _is(self, field: str) -> NDArray[np.bool_]:
        tag = self._schema.DESCRIPTOR.fields_by_name[field].number << 3
        matches: NDArray[np.bool_] = self._tags == np.uint64(tag)
        return matches

    def _rows_of(self, pairs: Ints) -> Ints:
        return np.searchsorted(self._offsets, pairs, side="right") - 1

    def _split(self, messages: Sequence[bytes]) -> bool:
        """Decode into tags and values. False if a message holds anything but numbers."""
        numbers, last_bytes = varints.decode(b"".join(messages))
        ends = np.cumsum([0, *map(len, messages)])
        counts = np.searchsorted(last_bytes, ends)
        filled = ends > 0
        if not counts[filled].all() or (last_bytes[counts[filled] - 1] + 1 != ends[filled]).any():
            return False
        self._offsets, self._tags, self._values = counts // 2, numbers[0::2], numbers[1::2]
        is_in_pairs = not (counts & 1).any() and not np.bitwise_or.reduce(self._tags) & np.uint64(7)
        return is_in_pairs or self._split_packed(numbers, last_bytes, counts)

    def _split_packed(self, numbers: NDArray[np.uint64], last_bytes: Ints, counts: Ints) -> bool:
        """Find the tags by stepping through all the messages side by side, a field at a time."""
        lists = [f.number << 3 | _PACKED for f in self._schema.DESCRIPTOR.fields if f.is_repeated]
        is_tag, is_value = np.zeros(len(numbers), bool), np.ones(len(numbers), bool)
        cursors, stops = counts[:-1], counts[1:]
        for _ in range(_MOST_ROUNDS):
            cursors, stops = cursors[cursors < stops], stops[cursors < stops]
            if not len(cursors):
                break
            tags = numbers[cursors]
            is_list = np.isin(tags, lists)
            if (cursors + 2 > stops).any() or (tags[~is_list] & np.uint64(7)).any():
                return False
            lengths_at = cursors[is_list] + 1
            list_ends = last_bytes[lengths_at] + (numbers[lengths_at] & 0xFFFFFFFF).astype(np.intp)
            is_tag[cursors], is_value[cursors], is_value[lengths_at] = True, False, False
            cursors = cursors + 2
            cursors[is_list] = np.searchsorted(last_bytes, list_ends) + 1
            if (cursors > stops).any():
                return False
        else:
            return False
        self._tags = (numbers[is_tag] & ~np.uint64(7))[np.cumsum(is_tag)[is_value] - 1]
        self._values = numbers[is_value]
        self._offsets = np.concatenate(([0], np.cumsum(is_value)))[counts]
        return True

    def _plain(self, message: bytes) -> bytes:
        """The message as pairs alone."""
        parsed = self._schema.FromString(message)
        parsed.DiscardUnknownFields()
        for field, _ in parsed.ListFields():
            if field.message_type:
                parsed.ClearField(field.name)
        return parsed.SerializeToString()
