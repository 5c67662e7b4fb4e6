"""Lines as columns, so that each distinct one is encoded only once."""

from array import array
from collections.abc import Sequence
from itertools import chain, count
from typing import Any, TypeVar

import numpy as np

from tracesym.core.id_map import IdMap
from tracesym.core.ragged import Ints, Ragged, picked
from tracesym.model.frames import Line, Lines

_Item = TypeVar("_Item")


class LineColumns:
    def __init__(self, every: Sequence[Lines]) -> None:
        chains, self._rows = _by_identity(every)
        lines, entries = _by_identity(list(chain.from_iterable(chains)))
        self._chains = Ragged.from_lengths(np.fromiter(map(len, chains), np.int64), entries)
        cells: list[Any] = list(chain.from_iterable(lines))
        self.fields = columns = [
            cells[index :: len(Line._fields)] for index in range(len(Line._fields))
        ]
        self.functions, self.files, self.lines, self.system_names = columns[:4]
        self.start_lines, self.discriminators, self.columns = columns[4:]

    def chains(self) -> Ragged:
        """For each tuple that was given, its rows of the columns."""
        return self._chains.take(self._rows)

    def spread(self, encoded: Ragged) -> Ragged:
        """From the bytes of each row of the columns, those of each tuple that was given."""
        return self._chains.expanded(encoded).take(self._rows)


def numbers_of(values: Sequence[int], bits: int = 64) -> Ints:
    """As a field of that many bits holds them."""
    mask = (1 << bits) - 1
    try:
        return np.frombuffer(array("Q", values), np.uint64) & np.uint64(mask)
    except OverflowError:  # One is negative.
        return np.array([value & mask for value in values], np.uint64)


def numbered(keys: Sequence[_Item], first: int = 0) -> tuple[list[_Item], Ints]:
    """The distinct keys, and each key's number."""
    numbers = dict(zip(dict.fromkeys(keys), count(first)))
    return list(numbers), np.fromiter(map(numbers.__getitem__, keys), np.int64, len(keys))


def _by_identity(items: Sequence[_Item]) -> tuple[list[_Item], Ints]:
    """Frames share their lines, and hashing those would cost as much as encoding them."""
    rows = IdMap().numbers(np.fromiter(map(id, items), np.uint64, len(items)))
    is_first = np.diff(np.maximum.accumulate(rows), prepend=-1) > 0
    return picked(items, np.flatnonzero(is_first)), rows
