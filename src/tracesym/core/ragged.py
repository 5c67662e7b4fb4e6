"""Lists of numbers as two columns, because a trace holds millions of frames."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Ints: TypeAlias = NDArray[np.integer[Any]]

# Working on this many entries at a time keeps numpy's temporaries in the CPU's cache.
_BLOCK_ENTRIES = 1 << 18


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
        lengths = self.offsets[rows + 1] - starts
        if 8 * len(rows) > len(self) and (rows[1:] > rows[:-1]).all():  # A mask copies whole runs.
            is_taken = np.zeros(len(self), bool)
            is_taken[rows] = True
            return Ragged.from_lengths(lengths, self.entries[np.repeat(is_taken, self.lengths)])
        taken = Ragged.from_lengths(lengths, np.empty(lengths.sum(), self.entries.dtype))
        for part, block in taken.blocks():
            shifts = np.repeat(starts[part] - block.offsets[:-1], lengths[part])
            block.entries[:] = self.entries.take(shifts + np.arange(len(shifts)))
        return taken

    def expanded(self, parts: "Ragged") -> "Ragged":
        """The stacks with each entry `e` replaced by all of `parts[e]`."""
        sizes = parts.lengths
        return Ragged.joined(
            Ragged.from_lengths(block.sums(sizes[block.entries]), parts.take(block.entries).entries)
            for _, block in self.blocks()
        )

    def compact(self, table_size: int) -> Ints:
        """Renumber the entries in place so that they leave no gaps. Returns their old numbers."""
        is_used = np.zeros(table_size, bool)
        for _, block in self.blocks():
            is_used[block.entries.astype(np.intp)] = True
        if not is_used.all():
            numbers = np.cumsum(is_used, dtype=np.int32) - 1
            for _, block in self.blocks():
                block.entries[:] = numbers.take(block.entries)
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
        for rows, block in self.blocks():
            np.add.at(totals, block.entries, np.repeat(weights[rows].astype(float), block.lengths))
        return totals

    def equal_rows(self, other: "Ragged") -> NDArray[np.bool_]:
        """Whether each stack equals the one in the same row of `other`."""
        equal: NDArray[np.bool_] = self.lengths == other.lengths
        rows = np.flatnonzero(equal)
        ours, theirs = self.take(rows), other.take(rows)
        equal[rows] = ours.sums(ours.entries != theirs.entries) == 0
        return equal

    def first_equal_rows(self) -> Ints:
        """For each stack, the first row that holds the same stack."""
        hashes = np.zeros(len(self), np.uint64)
        for rows, block in self.blocks():
            mixed = ((block.depths << 32) + block.entries + 1).view(np.uint64) * _GOLDEN_RATIO
            hashes[rows] = block.sums((mixed ^ mixed >> np.uint64(29)) * mixed)
        _, firsts, groups = np.unique(hashes, return_index=True, return_inverse=True)
        first_rows = firsts[groups]
        # A hash only proposes: stacks that merely collide stay apart.
        repeats = np.flatnonzero(first_rows != np.arange(len(self)))
        collided = repeats[~self.take(repeats).equal_rows(self.take(first_rows[repeats]))]
        first_rows[collided] = collided
        return first_rows


_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)


def _block_rows(offsets: Ints) -> Iterator[slice]:
    cuts = np.searchsorted(offsets, np.arange(_BLOCK_ENTRIES, offsets[-1], _BLOCK_ENTRIES))
    for start, stop in pairwise(sorted({0, *cuts.tolist(), len(offsets) - 1})):
        yield slice(start, stop)


def sum_by_key(keys: Ints, values: NDArray[np.int64]) -> tuple[Ints, NDArray[np.int64]]:
    """The distinct keys, ascending, and for each the sum of its rows of `values`."""
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    starts = np.flatnonzero(np.concatenate(([True], keys[1:] != keys[:-1]))[: len(keys)])
    return keys[starts], np.add.reduceat(values[order], starts, axis=0)


def distinct_rows(*columns: Ints) -> tuple[list[tuple[int, ...]], Ints]:
    """The distinct rows of a table given by columns, and for each row which of them it is."""
    keys, count = np.zeros(len(columns[0]), np.int64), 1
    for column in columns:
        if count * len(values := np.unique(column)) >= 2**62:
            keys, count = np.unique(keys, return_inverse=True)[1], len(keys)
        keys, count = keys * len(values) + np.searchsorted(values, column), count * len(values)
    _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
    return list(zip(*(column[firsts].tolist() for column in columns), strict=True)), groups


Stacks = Ragged
"""Its public name."""
