"""Lists of integers stored as two flat arrays, because a trace holds millions of frames."""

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
# With up to this many possible keys per row, a table of all keys is faster than sorting.
_DENSE = 4


@dataclass(frozen=True, eq=False)
class Ragged:
    """A sequence of lists of integers, such as stacks: list `i` is `stacks[i]`.

    offsets: the start of each list in `entries`, followed by the end of the last list.
    entries: all the lists, concatenated. A stack's entries are indexes into a table, leaf first.
    """

    offsets: Ints
    entries: Ints

    @staticmethod
    def from_lengths(lengths: Ints, entries: Ints) -> "Ragged":
        """Build the lists from their lengths and their concatenated entries."""
        offsets = np.zeros(len(lengths) + 1, np.int64)
        np.cumsum(lengths, out=offsets[1:])
        return Ragged(offsets, entries)

    @staticmethod
    def from_lists(stacks: Sequence[Sequence[int]]) -> "Ragged":
        """Build the lists from sequences of Python integers."""
        lengths = np.fromiter(map(len, stacks), np.int64, len(stacks))
        return Ragged.from_lengths(lengths, np.fromiter(chain.from_iterable(stacks), np.int32))

    @staticmethod
    def joined(parts: Iterable["Ragged"]) -> "Ragged":
        """Concatenate the lists of all the parts, in order."""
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
        """The length of each list."""
        return np.diff(self.offsets)

    @property
    def depths(self) -> Ints:
        """The position of each entry in its stack, where the leaf is 0."""
        return np.arange(len(self.entries)) - np.repeat(self.offsets[:-1], self.lengths)

    def blocks(self) -> Iterator[tuple[slice, "Ragged"]]:
        """Yield (slice of rows, stacks in those rows), in blocks that fit the CPU's cache."""
        for rows in _block_rows(self.offsets):
            offsets = self.offsets[rows.start : rows.stop + 1]
            yield rows, Ragged(offsets - offsets[0], self.entries[offsets[0] : offsets[-1]])

    def take(self, rows: Ints) -> "Ragged":
        """Return the stacks at `rows`, in that order."""
        starts = self.offsets[rows]
        return runs_of(self.entries, starts, self.offsets[rows + 1] - starts)

    def expanded(self, parts: "Ragged") -> "Ragged":
        """Return the stacks with each entry `e` replaced by the list `parts[e]`."""
        if len(parts.entries) == len(parts) and (parts.lengths == 1).all():
            return Ragged(self.offsets, parts.entries[self.entries])
        pieces = ((block, parts.take(block.entries)) for _, block in self.blocks())
        return Ragged.joined(
            Ragged(taken.offsets[block.offsets], taken.entries) for block, taken in pieces
        )

    def compact(self, table_size: int) -> Ints:
        """Renumber the entries in place to skip unused numbers. Return the old numbers in use."""
        is_used, entries = np.zeros(table_size, np.uint8), column(self.entries, np.int32)
        loops.mark(entries, is_used.data)
        if not is_used.all():
            loops.renumber(entries, (np.cumsum(is_used, dtype=np.int32) - 1).data)
            if entries.obj is not self.entries:
                self.entries[:] = entries
        return np.flatnonzero(is_used)

    def sums(self, per_entry: NDArray[Any]) -> NDArray[Any]:
        """Return each stack's sum of `per_entry`, an array parallel to `entries`."""
        filled = self.lengths > 0
        sums = np.zeros(len(self), np.uint64 if per_entry.dtype == np.uint64 else np.int64)
        sums[filled] = np.add.reduceat(per_entry, self.offsets[:-1][filled], dtype=sums.dtype)
        return sums

    def entry_weights(self, weights: NDArray[Any], table_size: int) -> NDArray[np.float64]:
        """For each entry value, sum the weights of the stacks that hold it, once per occurrence."""
        totals = np.zeros(table_size)
        loops.add_weights(*columns_of(self), column(weights, np.float64), column(totals, float))
        return totals

    def equal_rows(self, other: "Ragged") -> NDArray[np.bool_]:
        """Return whether each stack equals the stack in the same row of `other`."""
        rows = np.arange(len(self))
        return are_equal(Ragged.joined([self, other]), rows, rows + len(self))

    def first_equal_rows(self) -> Ints:
        """Return, for each stack, the first row that holds an equal stack."""
        loops.hash_rows(*columns_of(self), (hashes := np.zeros(len(self), np.uint64)).data)
        firsts, groups = first_of_each(hashes)
        first_rows = firsts[groups]
        # Compare the contents, so that different stacks with the same hash stay separate.
        repeats = np.flatnonzero(first_rows != np.arange(len(self)))
        collided = repeats[~are_equal(self, repeats, first_rows[repeats])]
        first_rows[collided] = collided
        return first_rows


def column(numbers: NDArray[Any], dtype: DTypeLike = np.int64) -> Any:
    """Return an array as a memoryview, copying only if the type or the layout must change."""
    return np.ascontiguousarray(numbers, dtype).data


def columns_of(lists: Ragged) -> tuple[memoryview, memoryview]:
    return column(lists.offsets), column(lists.entries, np.int32)


def runs_of(entries: Ints, starts: Ints, lengths: Ints) -> Ragged:
    """Return the slices of `entries` with the given starts and lengths, as lists."""
    runs = Ragged.from_lengths(lengths, np.empty(lengths.sum(), entries.dtype))
    copy_runs(entries, starts, lengths, runs.entries, runs.offsets[:-1])
    return runs


def only_entries(lists: Ragged, is_kept: NDArray[np.bool_]) -> Ragged:
    """Filter the entries of each list. `is_kept` has one flag for each of `lists.entries`."""
    return Ragged.from_lengths(lists.sums(is_kept), lists.entries[is_kept])


def copy_runs(source: Ints, starts: Ints, lengths: Ints, target: Ints, places: Ints) -> None:
    size = source.itemsize
    starts, sizes, places = (
        numbers.astype(np.int64) * size for numbers in (starts, lengths, places)
    )
    raw = np.ascontiguousarray(source).view(np.uint8).data
    loops.copy_runs(raw, starts.data, sizes.data, target.view(np.uint8).data, places.data)


def are_equal(lists: Ragged, rows: Ints, others: Ints) -> NDArray[np.bool_]:
    """Return, for each `i`, whether `lists[rows[i]]` equals `lists[others[i]]`."""
    equal = np.zeros(len(rows), np.uint8)
    loops.compare_rows(*columns_of(lists), column(rows), column(others), equal.data)
    return equal.view(bool)


def totals_by_entry(lists: Ragged, weights: Ints, table_size: int) -> NDArray[np.int64]:
    """For each entry value, sum the weights of the lists that hold it, once per list."""
    totals, latest_rows = np.zeros(table_size, np.int64), np.full(table_size, -1, np.int64)
    loops.add_once(*columns_of(lists), column(weights), totals.data, latest_rows.data)
    return totals


def _block_rows(offsets: Ints) -> Iterator[slice]:
    cuts = np.searchsorted(offsets, np.arange(_BLOCK_ENTRIES, offsets[-1], _BLOCK_ENTRIES))
    for start, stop in pairwise(sorted({0, *cuts.tolist(), len(offsets) - 1})):
        yield slice(start, stop)


def sum_by_key(keys: Ints, values: NDArray[np.int64]) -> tuple[Ints, NDArray[np.int64]]:
    """Return the distinct keys in ascending order, and the sum of each key's rows of `values`."""
    firsts, rows = first_of_each(keys)
    return keys[firsts], sum_into_rows(rows, values, len(firsts))


def sum_into_rows(rows: Ints, values: NDArray[np.int64], row_count: int) -> NDArray[np.int64]:
    """Return a table of totals, in which each row of `values` is added to its row in `rows`."""
    totals = np.zeros((row_count, *values.shape[1:]), np.int64)
    added, sums = (
        np.ravel(table).view(np.uint64).data
        for table in (values.astype(np.int64, copy=False), totals)
    )
    loops.add_rows(added, prod(values.shape[1:]), column(rows), sums)
    return totals


def any_in_rows(table: NDArray[Any]) -> NDArray[np.bool_]:
    """Return `table.any(axis=1)`, which numpy computes slowly when rows are short."""
    has_any = np.zeros(len(table), bool)
    for cells in table.T:
        has_any |= cells != 0
    return has_any


def distinct_rows(*columns: Ints) -> tuple[list[tuple[int, ...]], Ints]:
    """Return the distinct rows of a table given as columns, and each row's index among them."""
    firsts, rows = first_of_each(*columns)
    return list(zip(*(numbers[firsts].tolist() for numbers in columns), strict=True)), rows


def first_of_each(*columns: Ints) -> tuple[Ints, Ints]:
    """Return where each distinct row first occurs, and each row's index among the distinct rows.

    The distinct rows are in sorted order.
    """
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
    """Return a stable argsort of 32-bit keys, by a far faster sort of packed (key, index) pairs."""
    order = keys.astype(np.int64) << 32
    order |= np.arange(len(order), dtype=np.uint32)
    order.sort()
    order &= 0xFFFFFFFF
    return order


def _ranks(numbers: Ints) -> NDArray[np.int64]:
    return np.unique(numbers, return_inverse=True)[1].astype(np.int64, copy=False)


Stacks = Ragged
"""The public name of `Ragged`."""


def groups(keys: Ints) -> Iterator[tuple[int, Ints]]:
    """Yield each distinct key, in order of first appearance, with the rows that have the key."""
    order = np.argsort(keys, kind="stable")
    parts = np.split(order, np.flatnonzero(np.diff(keys[order])) + 1) if len(keys) else []
    return ((int(keys[rows[0]]), rows) for rows in sorted(parts, key=lambda rows: rows[0]))


def picked(items: Sequence[_Item], rows: Ints) -> list[_Item]:
    return list(map(items.__getitem__, rows.tolist()))


def distinct(numbers: NDArray[Any]) -> NDArray[Any]:
    """Return the sorted distinct values. np.unique is several times slower and imports numpy.ma."""
    ascending = np.sort(numbers, axis=None)
    is_new = np.ones(len(ascending), bool)
    is_new[1:] = ascending[1:] != ascending[:-1]
    return ascending.compress(is_new)
