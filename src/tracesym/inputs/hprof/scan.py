"""One pass over an HPROF file, which gives its objects in pieces."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from tracesym.base.containers import Stream
from tracesym.base.errors import MalformedError
from tracesym.core.cursor import Cursor
from tracesym.core.hprof import INSTANCE, Scanner
from tracesym.core.ragged import Ints, Ragged
from tracesym.inputs.hprof.classes import Classes
from tracesym.inputs.recognize import HPROF_MAGIC

_HEADER_BYTES = len(HPROF_MAGIC) + 2 + 4 + 8
_PIECE_BYTES = 1 << 20


class Piece(NamedTuple):
    """Consecutive HPROF objects other than classes, with the bytes that hold their data."""

    ids: Ints
    class_ids: Ints
    kinds: Ints
    data_starts: Ints
    data_sizes: Ints
    data: bytes

    def take(self, rows: Ints) -> "Piece":
        return Piece._make([*(column[rows] for column in self[:-1]), self.data])

    def numbers_at(self, starts: Ints, dtype: str) -> np.ndarray[Any, Any]:
        """Read a number of the numpy type `dtype` at each of these offsets in the data."""
        count = max(len(self.data) - np.dtype(dtype).itemsize + 1, 0)
        numbers: np.ndarray[Any, Any] = np.ndarray(count, dtype, self.data, strides=(1,))[starts]
        return numbers

    def slots(self, classes: Classes, wanted: Ragged) -> tuple[Ints, Ints, Ints]:
        """Find the `wanted` fields of all instances: the row, the slot and the offset of each."""
        indexes = classes.indexes_of(self.class_ids, self.kinds)
        fits = (self.kinds == INSTANCE) & (self.data_sizes == classes.data_sizes[indexes])
        slots = wanted.take(indexes[instances := np.flatnonzero(fits)])
        rows = np.repeat(instances, slots.lengths)
        return rows, slots.entries, self.data_starts[rows] + classes.field_offsets[slots.entries]


class Scan:
    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        header = Cursor(stream.read(_HEADER_BYTES))
        header.skip_string()
        if (id_size := header.big_endian(4)) not in (4, 8):
            raise MalformedError(f"its ids are of {id_size} bytes")
        self.time = header.big_endian(8) * 10**6 % 2**62
        self.id_size, self.scanner = id_size, Scanner(id_size)
        self.is_cut = False

    def __iter__(self) -> Iterator[Piece]:
        scanner, stream, rest = self.scanner, self._stream, b""
        # Doubling the read size avoids copying a huge object array over and over.
        while not self.is_cut and (data := stream.read(max(_PIECE_BYTES, len(rest)))):
            rows = scanner.scan(cursor := Cursor(data := rest + data))
            ids, class_ids = rows.T[:2].copy()
            kinds, starts, sizes = rows.T[2:].astype(np.int64)
            rest = data[cursor.position :]
            self.is_cut = not stream.skip(scanner.to_skip)
            yield Piece(ids, class_ids, kinds, starts, sizes, data)
        self.is_cut |= bool(rest or stream.fault or scanner.segment_left or scanner.lacks_end)
