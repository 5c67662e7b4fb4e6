"""The source lines of many addresses, as columns, since a trace has hundreds of thousands."""

from array import array
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, count
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from tracesym.core.id_map import IdMap, first_mentions
from tracesym.core.ragged import Ints, Ragged, only_entries, picked, runs_of
from tracesym.model.frames import Line, Lines
from tracesym.model.lazy import LazySequence
from tracesym.model.numbering import Numbering

FUNCTION, FILE, LINE, SYSTEM_NAME, START_LINE, DISCRIMINATOR, COLUMN = FIELDS = range(7)
"""The column number of each Line field in `LineColumns.cells`."""
TEXTS = [FUNCTION, FILE, SYSTEM_NAME]

_Item = TypeVar("_Item")
_line_of = partial(tuple.__new__, Line)  # This is several times as fast as calling Line.


@dataclass(frozen=True, eq=False, repr=False)
class LineColumns(LazySequence[Lines]):
    """The source lines of many addresses, as columns. Inlining gives an address several lines.

    chains, rows: address `i` has the rows of `cells` that `chains[rows[i]]` lists.
    texts: the distinct strings, starting with the empty string.
    cells: a row for each line, and a column for each of FIELDS. The TEXTS columns index `texts`.
    """

    texts: Sequence[str]
    cells: NDArray[np.int64]
    chains: Ragged
    rows: Ints

    @staticmethod
    def of(every: Sequence[Lines]) -> "LineColumns":
        if isinstance(every, LineColumns):
            return every
        chains, rows = _by_identity(every)
        lines, entries = _by_identity(list(chain.from_iterable(chains)))
        texts, cells = Numbering([""]), np.empty((len(lines), len(FIELDS)), np.int64)
        values: list[Any] = list(chain.from_iterable(lines))
        for field in FIELDS:
            column = values[field :: len(FIELDS)]
            numbers = [*map(texts.__getitem__, column)] if field in TEXTS else column
            cells[:, field] = _signed(numbers)
        lengths = np.fromiter(map(len, chains), np.int64, len(chains))
        return LineColumns(list(texts), cells, Ragged.from_lengths(lengths, entries), rows)

    @staticmethod
    def blank(size: int) -> "LineColumns":
        cells = np.zeros((0, len(FIELDS)), np.int64)
        return LineColumns([""], cells, Ragged.from_lists([[]]), np.zeros(size, np.int32))

    @staticmethod
    def joined(parts: Iterable["LineColumns"]) -> "LineColumns":
        """Concatenate LineColumns. If only one has lines, the result shares its `cells` array."""
        parts = list(parts)
        # The largest part's strings keep their indexes.
        largest = max(parts, key=lambda part: len(part.cells))
        is_alone = len(largest.cells) == sum(len(part.cells) for part in parts)
        texts = {} if is_alone else dict(zip(largest.texts, count()))
        cells = largest.cells if is_alone else np.concatenate([part.cells for part in parts])
        chains, rows, first_line, first_chain = [], [], 0, 0
        for part in parts:
            if part is not largest and not is_alone:
                numbers = np.array([texts.setdefault(t, len(texts)) for t in part.texts], np.int64)
                for field in TEXTS:
                    cells[first_line:, field][: len(part.cells)] = numbers[part.cells[:, field]]
            chains.append(Ragged(part.chains.offsets, part.chains.entries + first_line))
            rows.append(part.rows + first_chain)
            first_line, first_chain = first_line + len(part.cells), first_chain + len(part.chains)
        every_text = largest.texts if is_alone else list(texts)
        return LineColumns(every_text, cells, Ragged.joined(chains), np.concatenate(rows))

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, rows: Ints | NDArray[np.bool_]) -> "LineColumns":
        return replace(self, rows=self.rows[rows])

    def replaced(self, rows: Ints, others: Sequence[Lines]) -> "LineColumns":
        """Return a copy in which the addresses at `rows` have the source lines in `others`."""
        if not len(rows):
            return self
        sources = np.arange(len(self))
        sources[rows] = len(self) + np.arange(len(rows))
        return LineColumns.joined([self, LineColumns.of(others)]).take(sources)

    def changed(self, change: Callable[[Lines], Lines]) -> "LineColumns":
        """Return a copy with `change` applied to each address's lines, once if they are shared."""
        distinct, rows = first_mentions(self.rows)
        return LineColumns.of(list(map(change, replace(self, rows=distinct)))).take(rows)

    def only(self, is_kept: NDArray[np.bool_]) -> "LineColumns":
        """Return a copy with only the source lines that `is_kept`, a mask over `cells`, marks."""
        if is_kept.all():
            return self
        return replace(self, chains=only_entries(self.chains, is_kept[self.chains.entries]))

    def compacted(self) -> "LineColumns":
        """Return a copy without the source lines that no address uses, ordered by first use."""
        used_chains, rows = first_mentions(self.rows)
        chains = self.chains.take(used_chains)
        used_lines, entries = first_mentions(chains.entries)
        cells = self.cells.take(used_lines, axis=0)
        return LineColumns(self.texts, cells, Ragged(chains.offsets, entries), rows)

    @property
    def are_present(self) -> NDArray[np.bool_]:
        """Whether each address has at least one source line."""
        are_present: NDArray[np.bool_] = (self.chains.lengths > 0)[self.rows]
        return are_present

    def have(self, is_wanted: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Return whether each address has a source line in `is_wanted`, a mask over `cells`."""
        have: NDArray[np.bool_] = (self.chains.sums(is_wanted[self.chains.entries]) > 0)[self.rows]
        return have

    def have_any(self, field: int) -> NDArray[np.bool_]:
        """Return whether each address has a source line with a nonzero value in `field`."""
        return self.have(self.cells[:, field] != 0)

    def innermost(self, field: int) -> Ints:
        """Return one field of each address's innermost inlined line, or 0 if it has no lines."""
        return self._at(self.chains.offsets[:-1], self.cells[:, field])

    def outermost(self) -> NDArray[np.int64]:
        """Return the fields of each address's outermost line, or zeros if it has no lines."""
        return self._at(self.chains.offsets[1:] - 1, self.cells)

    def with_outermost(self, rows: Ints, cells: NDArray[np.int64]) -> "LineColumns":
        """Return a copy in which `cells` set the outermost line of each address at `rows`."""
        chains = self.rows[rows]
        lengths = np.maximum(self.chains.lengths[chains] - 1, 0)
        inner = runs_of(self.chains.entries, self.chains.offsets[chains], lengths)
        new_lines = len(self.cells) + np.arange(len(rows))
        entries = np.insert(inner.entries, inner.offsets[1:], new_lines)
        new_rows = self.rows.astype(np.int64)
        new_rows[rows] = len(self.chains) + np.arange(len(rows))
        every = Ragged.joined([self.chains, Ragged.from_lengths(lengths + 1, entries)])
        return LineColumns(self.texts, np.concatenate((self.cells, cells)), every, new_rows)

    def spread(self, encoded: Ragged) -> Ragged:
        """Given the `encoded` bytes of each source line, concatenate them for each address."""
        return self.chains.take(self.rows).expanded(encoded)

    def _at(self, places: Ints, cells: NDArray[np.int64]) -> NDArray[np.int64]:
        """Return one source line's fields per address. `places` indexes `chains.entries`."""
        values, present = np.zeros((len(self), *cells.shape[1:]), np.int64), self.are_present
        values[present] = cells[self.chains.entries[places[self.rows[present]]]]
        return values

    def _make_objects(self) -> list[Lines]:
        used = self.compacted()
        columns = [
            picked(self.texts, column) if field in TEXTS else column.tolist()
            for field, column in enumerate(used.cells.T)
        ]
        line_at = list(map(_line_of, zip(*columns, strict=True))).__getitem__
        return picked([tuple(map(line_at, rows)) for rows in used.chains], used.rows)


def have_lines(every: LineColumns) -> NDArray[np.bool_]:
    return every.innermost(LINE) > 0


def _by_identity(items: Sequence[_Item]) -> tuple[list[_Item], Ints]:
    """Deduplicate by identity, since hashing source lines would cost as much as encoding them."""
    rows = IdMap().numbers(np.fromiter(map(id, items), np.uint64, len(items)))
    is_first = np.diff(np.maximum.accumulate(rows), prepend=-1) > 0
    return picked(items, np.flatnonzero(is_first)), rows


def _signed(values: Sequence[int]) -> Ints:
    """Convert integers to an int64 array, wrapping any that do not fit."""
    try:
        return np.frombuffer(array("q", values), np.int64)
    except OverflowError:
        return np.array([value % 2**64 for value in values], np.uint64).view(np.int64)
