"""Decoding many protobuf messages at once, into columns."""

from functools import cache

import numpy as np
from google.protobuf.descriptor import Descriptor, FieldDescriptor
from google.protobuf.message import Message
from numpy.typing import NDArray

from tracesym.core import fields
from tracesym.core.cursor import Buffer, Cursor
from tracesym.core.ragged import Ints, Ragged, distinct, runs_of

_NO_FIELD = 2**64 - 1
_USUAL_MOST = 1 << 17


class Messages:
    """Serialized protobuf messages of one type in a buffer. Bad bytes raise MalformedError."""

    def __init__(self, data: Buffer, schema: type[Message]) -> None:
        """Treat the whole buffer as a single message."""
        self._data = data
        self._schema = schema
        self._starts: Ints = np.zeros(1, np.int64)
        self._ends: Ints = np.array([len(data)], np.int64)
        self.holders: Ints = self._starts
        """The index of each message's parent message, if these messages came from `inner`."""
        self._singles: tuple[NDArray[np.uint64], NDArray[np.uint8]] | None = None
        self._absent: set[int] = set()
        """The numbers of the repeated fields that are known to be absent from every message."""

    def __len__(self) -> int:
        return len(self._starts)

    def __getitem__(self, row: int) -> bytes:
        return bytes(self._data[self._starts[row] : self._ends[row]])

    def inner(self, field: str, schema: type[Message] = Message) -> "Messages":
        """Return the nested messages stored in `field`, across all of these messages."""
        table = np.empty((3, min(self._size // 2, _USUAL_MOST)), np.int64)
        count = fields.find(*self.places(), self._number(field), *(row.data for row in table))
        if count > table.shape[1]:
            table = np.empty((3, count), np.int64)
            fields.find(*self.places(), self._number(field), *(row.data for row in table))
        found = Messages(self._data, schema)
        found._starts, found._ends, found.holders = table[:, :count].copy()
        return found

    def part(self, rows: slice | Ints) -> "Messages":
        part = Messages(self._data, self._schema)
        part._starts, part._ends = self._starts[rows], self._ends[rows]
        return part

    def rows_with(self, pair: bytes) -> Ints:
        """Return the indexes of the messages that may contain the two bytes in `pair`.

        A match that lies between two messages counts for the earlier message.
        """
        data = np.frombuffer(self._data, np.uint8)
        places = np.flatnonzero(data[:-1] == pair[0])
        places = places[data[places + 1] == pair[1]]
        rows = self._starts.searchsorted(places, side="right") - 1
        return distinct(rows[rows >= 0])

    def contents(self) -> Ragged:
        return runs_of(np.frombuffer(self._data, np.uint8), self._starts, self._ends - self._starts)

    def first_bytes(self) -> Ints:
        """Return the first byte of each message, or 0 for an empty message."""
        data = np.frombuffer(self._data, np.uint8)
        firsts: Ints = data.take(self._starts, mode="clip") * (self._ends > self._starts)
        return firsts

    def texts(self) -> tuple[list[bytes], Ints]:
        """Return the distinct values of a string field, and each value's index among them."""
        numbers: dict[bytes, int] = {}
        fields.number_texts(*self.places(), numbers, (rows := np.empty(len(self), np.int32)).data)
        return list(numbers), rows

    def single(self, field: str) -> NDArray[np.uint64]:
        """Return each message's value of a numeric field, or 0 where the field is absent."""
        values: NDArray[np.uint64] = self._table()[0][self._column(field)]
        return values

    def present(self, field: str) -> NDArray[np.bool_]:
        is_present: NDArray[np.bool_] = self._table()[1][self._column(field)].view(bool)
        return is_present

    def repeated(self, field: str) -> Ragged:
        """Return each message's values of a repeated numeric field. Also caches scalar fields."""
        if self._number(field) in self._absent:
            return Ragged(np.zeros(len(self) + 1, np.int64), np.zeros(0, np.uint64))
        return self._read(self._number(field), self._size)

    def _table(self) -> tuple[NDArray[np.uint64], NDArray[np.uint8]]:
        if self._singles is None:
            self._read(_NO_FIELD, 0)
        assert self._singles
        return self._singles

    def _read(self, list_number: int, most_entries: int) -> Ragged:
        columns = _columns_by_number(self._schema.DESCRIPTOR)
        shape = int(columns.max()) + 1, len(self)
        self._singles = np.zeros(shape, np.uint64), np.zeros(shape, np.uint8)
        table, is_present = (cells.ravel().data for cells in self._singles)
        offsets, entries = np.zeros(len(self) + 1, np.int64), np.empty(most_entries, np.uint64)
        cursor, starts, ends = self.places()
        is_skipped = np.zeros(len(columns), np.uint8)
        fields.read(
            cursor,
            starts,
            ends,
            columns.data,
            table,
            is_present,
            list_number,
            offsets.data,
            entries.data,
            is_skipped.data,
        )
        unseen = np.flatnonzero((columns < 0) & (is_skipped == 0))
        self._absent = set(unseen.tolist()) - {list_number}
        entries.resize(offsets[-1], refcheck=False)
        return Ragged(offsets, entries)

    @property
    def _size(self) -> int:
        return int((self._ends - self._starts).sum())

    def places(self) -> tuple[Cursor, memoryview, memoryview]:
        """Return a cursor on the buffer, and the start and end offsets of the messages."""
        return Cursor(self._data), self._starts.data, self._ends.data

    def _number(self, field: str) -> int:
        return self._schema.DESCRIPTOR.fields_by_name[field].number

    def _column(self, field: str) -> int:
        return int(_columns_by_number(self._schema.DESCRIPTOR)[self._number(field)])


@cache
def _columns_by_number(schema: Descriptor) -> NDArray[np.int64]:
    """Map each field number to a column index, or to -1 if the field is not a numeric scalar."""
    no_numbers = FieldDescriptor.TYPE_MESSAGE, FieldDescriptor.TYPE_BYTES
    every = schema.fields
    numbers = [
        field.number for field in every if not field.is_repeated and field.type not in no_numbers
    ]
    columns = np.full(max(field.number for field in every) + 1, -1, np.int64)
    columns[numbers] = range(len(numbers))
    return columns
