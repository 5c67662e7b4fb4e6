"""Lists of numbers as two columns, because a trace holds millions of frames."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from math import prod
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from tracesym.core import rows as loops

Ints: TypeAlias = NDArray[np.integer[Any]]
_Item = TypeVar("_Item")

# Working on this many entries at a time keeps numpy's temporaries in the CPU's cache.
_BLOCK_ENTRIES = 1 << 18
# Up to this many possible keys for each row, a table of them all is quicker than sorting.
_DENSE = 4


@dataclass(frozen=True, eq=False)
class Ragged:
    """A sequence of lists of integers, such as stacks: list `i` is `stacks[i]`.

    offsets: where each list starts in `entries`, and then where the last one ends.
    entries: all the lists, end to end. A stack's are indexes into a table, leaf first.
    """

    offsets: Ints
    entries: Ints

    @staticmethod
    def from_lengths(lengths: Ints, entries: Ints) -> "Ragged":
        """From each list's length, and all their entries."""
        offsets = np.zeros(len(lengths) + 1, np.int64)
        np.cumsum(lengths, out=offsets[1:])
        return Ragged(offsets, entries)

    @staticmethod
    def from_lists(stacks: Sequence[Sequence[int]]) -> "Ragged":
        """From lists of Python integers."""
        lengths = np.fromiter(map(len, stacks), np.int64, len(stacks))
        return Ragged.from_lengths(lengths, np.fromiter(chain.from_iterable(stacks), np.int32))

    @staticmethod
    def joined(parts: Iterable["Ragged"]) -> "Ragged":
        """The lists of each part in turn."""
        parts = list(parts) or [Ragged.from_lists([])]
        lengths = np.concatenate([part.lengths for part in parts])
        return Ragged.from_lengths(lengths, np.concatenate([part.entries for part in parts]))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> list[int]:
        row = range(len(self))[row]
        stack: list[int] = self.entries[self.offsets[row] : self.offsets[row + 1]].tolist()
        return stack

    def __iter__(self) -> Iterator[list[int]]:
        for _, block in self.blocks():
            entries = block.entries.tolist()
            for start, end in pairwise(block.offsets.tolist()):
                yield entries[start:end]

    @property
    def lengths(self) -> Ints:
        """Of each list."""
        return np.diff(self.offsets)

    @property
    def depths(self) -> Ints:
        """Each entry's place in its stack, from 0 at the leaf."""
        return np.arange(len(self.entries)) - np.repeat(self.offsets[:-1], self.lengths)

    def blocks(self) -> Iterator[tuple[slice, "Ragged"]]:
        """The stacks in runs of a modest size, each with the rows that it covers."""
        for rows in _block_rows(self.offsets):
            offsets = self.offsets[rows.start : rows.stop + 1]
            yield rows, Ragged(offsets - offsets[0], self.entries[offsets[0] : offsets[-1]])

    def take(self, rows: Ints) -> "Ragged":
        """The stacks at `rows`, in that order."""
        starts = self.offsets[rows]
        return runs_of(self.entries, starts, self.offsets[rows + 1] - starts)

    def expanded(self, parts: "Ragged") -> "Ragged":
        """The stacks with each entry `e` replaced by all of `parts[e]`."""
        if len(parts.entries) == len(parts) and (parts.lengths == 1).all():
            return Ragged(self.offsets, parts.entries[self.entries])
        pieces = ((block, parts.take(block.entries)) for _, block in self.blocks())
        return Ragged.joined(
            Ragged(taken.offsets[block.offsets], taken.entries) for block, taken in pieces
        )

    def compact(self, table_size: int) -> Ints:
        """Renumber the entries in place so that they leave no gaps. Returns their old numbers."""
        is_used, entries = np.zeros(table_size, np.uint8), column(self.entries, np.int32)
        loops.mark(entries, is_used.data)
        if not is_used.all():
            loops.renumber(entries, (np.cumsum(is_used, dtype=np.int32) - 1).data)
            if entries.obj is not self.entries:
                self.entries[:] = entries
        return np.flatnonzero(is_used)

    def sums(self, per_entry: NDArray[Any]) -> NDArray[Any]:
        """For each stack, the sum of its part of `per_entry`, which lies parallel to `entries`."""
        filled = self.lengths > 0
        sums = np.zeros(len(self), np.uint64 if per_entry.dtype == np.uint64 else np.int64)
        sums[filled] = np.add.reduceat(per_entry, self.offsets[:-1][filled], dtype=sums.dtype)
        return sums

    def entry_weights(self, weights: NDArray[Any], table_size: int) -> NDArray[np.float64]:
        """For each table index, the total of `weights` over its occurrences in the stacks."""
        totals = np.zeros(table_size)
        loops.add_weights(*columns_of(self), column(weights, np.float64), column(totals, float))
        return totals

    def equal_rows(self, other: "Ragged") -> NDArray[np.bool_]:
        """Whether each stack equals the one in the same row of `other`."""
        rows = np.arange(len(self))
        return are_equal(Ragged.joined([self, other]), rows, rows + len(self))

    def first_equal_rows(self) -> Ints:
        """For each stack, the first row that holds the same stack."""
        loops.hash_rows(*columns_of(self), (hashes := np.zeros(len(self), np.uint64)).data)
        firsts, groups = first_of_each(hashes)
        first_rows = firsts[groups]
        # A hash only proposes: stacks that merely collide stay apart.
        repeats = np.flatnonzero(first_rows != np.arange(len(self)))
        collided = repeats[~are_equal(self, repeats, first_rows[repeats])]
        first_rows[collided] = collided
        return first_rows


def column(numbers: NDArray[Any], dtype: DTypeLike = np.int64) -> Any:
    """As the loops take it: a memoryview, of a copy only if the type or the layout differs."""
    return np.ascontiguousarray(numbers, dtype).data


def columns_of(lists: Ragged) -> tuple[memoryview, memoryview]:
    return column(lists.offsets), column(lists.entries, np.int32)


def runs_of(entries: Ints, starts: Ints, lengths: Ints) -> Ragged:
    """Some stretches of a column, as lists."""
    runs = Ragged.from_lengths(lengths, np.empty(lengths.sum(), entries.dtype))
    copy_runs(entries, starts, lengths, runs.entries, runs.offsets[:-1])
    return runs


def only_entries(lists: Ragged, is_kept: NDArray[np.bool_]) -> Ragged:
    """The same lists with only some entries. `is_kept` lies parallel to `entries`."""
    return Ragged.from_lengths(lists.sums(is_kept), lists.entries[is_kept])


def copy_runs(source: Ints, starts: Ints, lengths: Ints, target: Ints, places: Ints) -> None:
    size = source.itemsize
    starts, sizes, places = (
        numbers.astype(np.int64) * size for numbers in (starts, lengths, places)
    )
    raw = np.ascontiguousarray(source).view(np.uint8).data
    loops.copy_runs(raw, starts.data, sizes.data, target.view(np.uint8).data, places.data)


def are_equal(lists: Ragged, rows: Ints, others: Ints) -> NDArray[np.bool_]:
    """Whether each of `rows` holds the same as the corresponding one of `others`."""
    equal = np.zeros(len(rows), np.uint8)
    loops.compare_rows(*columns_of(lists), column(rows), column(others), equal.data)
    return equal.view(bool)


def totals_by_entry(lists: Ragged, weights: Ints, table_size: int) -> NDArray[np.int64]:
    """For each table index, the sum of the weights of the lists that hold it, however often."""
    totals, latest_rows = np.zeros(table_size, np.int64), np.full(table_size, -1, np.int64)
    loops.add_once(*columns_of(lists), column(weights), totals.data, latest_rows.data)
    return totals


def _block_rows(offsets: Ints) -> Iterator[slice]:
    cuts = np.searchsorted(offsets, np.arange(_BLOCK_ENTRIES, offsets[-1], _BLOCK_ENTRIES))
    for start, stop in pairwise(sorted({0, *cuts.tolist(), len(offsets) - 1})):
        yield slice(start, stop)


def sum_by_key(keys: Ints, values: NDArray[np.int64]) -> tuple[Ints, NDArray[np.int64]]:
    """The distinct keys, ascending, and for each the sum of its rows of `values`."""
    firsts, rows = first_of_each(keys)
    totals = np.zeros((len(firsts), *values.shape[1:]), np.int64)
    added, sums = (
        np.ravel(table).view(np.uint64).data
        for table in (values.astype(np.int64, copy=False), totals)
    )
    loops.add_rows(added, prod(values.shape[1:]), column(rows), sums)
    return keys[firsts], totals


def any_in_rows(table: NDArray[Any]) -> NDArray[np.bool_]:
    """`any(axis=1)`, which numpy does slowly where rows are short."""
    has_any = np.zeros(len(table), bool)
    for cells in table.T:
        has_any |= cells != 0
    return has_any


def distinct_rows(*columns: Ints) -> tuple[list[tuple[int, ...]], Ints]:
    """The distinct rows of a table given by columns, and for each row which of them it is."""
    firsts, rows = first_of_each(*columns)
    return list(zip(*(numbers[firsts].tolist() for numbers in columns), strict=True)), rows


def first_of_each(*columns: Ints) -> tuple[Ints, Ints]:
    """Where each distinct row first is, in their sorted order, and which of them each row is."""
    keys, count = np.zeros(len(columns[0]), np.int64), 1
    for numbers in columns:
        if not len(numbers):
            continue
        if (span := int(numbers.max()) - int(numbers.min()) + 1) < 2**31:
            steps = numbers.astype(np.int64) - numbers.min().astype(np.int64)
        else:
            steps, span = _ranks(numbers), len(numbers)
        if count * span >= 2**62:
            keys, count = _ranks(keys), len(keys)
        keys, count = keys * span + steps, count * span
    if count > _DENSE * len(keys):
        keys, count = _ranks(keys), len(keys)
    first_by_key = np.full(count, len(keys))
    loops.first_rows(keys.data, first_by_key.data)
    is_used = first_by_key < len(keys)
    return first_by_key[is_used], (np.cumsum(is_used) - 1).take(keys)


def stable_order(keys: Ints) -> NDArray[np.int64]:
    """A stable argsort of indexes. Sorting each with its place in one number is far quicker."""
    order = keys.astype(np.int64) << 32
    order |= np.arange(len(order), dtype=np.uint32)
    order.sort()
    order &= 0xFFFFFFFF
    return order


def _ranks(numbers: Ints) -> NDArray[np.int64]:
    return np.unique(numbers, return_inverse=True)[1].astype(np.int64, copy=False)


Stacks = Ragged
"""Its public name."""


def groups(keys: Ints) -> Iterator[tuple[int, Ints]]:
    """Each distinct key, in the order of first mention, with the rows that have it."""
    order = np.argsort(keys, kind="stable")
    parts = np.split(order, np.flatnonzero(np.diff(keys[order])) + 1) if len(keys) else []
    return ((int(keys[rows[0]]), rows) for rows in sorted(parts, key=lambda rows: rows[0]))


def picked(items: Sequence[_Item], rows: Ints) -> list[_Item]:
    return list(map(items.__getitem__, rows.tolist()))


def distinct(numbers: NDArray[Any]) -> NDArray[Any]:
    """Ascending. With no other output, np.unique is several times slower, and imports numpy.ma."""
    ascending = np.sort(numbers, axis=None)
    is_new = np.ones(len(ascending), bool)
    is_new[1:] = ascending[1:] != ascending[:-1]
    return ascending.compress(is_new)
