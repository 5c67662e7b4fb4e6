"""A trace's distinct frames, and its callstacks as lists of frame indexes."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tracesym.base import limits
from tracesym.base.errors import MalformedError
from tracesym.core.id_map import MISSING, IdMap
from tracesym.core.ragged import Ints, Ragged, first_of_each, runs_of
from tracesym.model.frame_table import FrameTable, Naming
from tracesym.model.frames import Frame, Mapping
from tracesym.model.numbering import Numbering
from tracesym.model.unwinding import error_marks

Weights: TypeAlias = tuple[Ints, NDArray[Any]]
"""A pair of arrays: stack indexes, and the bytes or the sample count of each stack."""


class StackTable:
    """The frames and callstacks of a trace. Both tables only grow, so an index stays valid."""

    def __init__(self) -> None:
        self._mappings: Numbering[Mapping | None] = Numbering([None])
        self._namings: Numbering[Naming] = Numbering([Naming()])
        self._rel_pcs, self._contexts, self._frame_indexes = IdMap(), IdMap(), IdMap()
        """Tables to deduplicate frames, by the ids of the address and the (mapping, name) pair."""
        self._frame_columns: list[NDArray[Any]] = [np.zeros(0, t) for t in (int, np.uint64, int)]
        self._spelled_out: dict[tuple[Frame, ...], int] = {}
        self._frame_objects: list[Frame] = []
        self._count = 0
        self._offsets: Ints = np.zeros(1, np.int64)
        self._entries: Ints = np.zeros(0, np.int32)

    def __getstate__(self) -> dict[str, Any]:
        """Omit the arrays' unused capacity from a pickle, since that memory is uninitialized."""
        stacks, count = self.stacks, len(self._frame_indexes)
        columns = [column[:count] for column in self._frame_columns]
        used = {"_offsets": stacks.offsets, "_entries": stacks.entries, "_frame_columns": columns}
        return vars(self) | used

    @property
    def stacks(self) -> Ragged:
        offsets = self._offsets[: self._count + 1]
        return Ragged(offsets, self._entries[: offsets[-1]])

    @property
    def frames(self) -> FrameTable:
        columns = (column[: len(self._frame_indexes)] for column in self._frame_columns)
        return FrameTable(self._mappings.in_order, self._namings.in_order, *columns)

    def index_of(self, frame: Frame) -> int | None:
        mapping, naming = self._mappings.get(frame.mapping, -1), self._namings.get(frame[2:], -1)  # type: ignore[call-overload]
        if min(mapping, naming) < 0 or not 0 <= frame.rel_pc < 2**64:
            return None
        parts = self._contexts.get(mapping << 32 | naming), self._rel_pcs.get(frame.rel_pc)
        index = MISSING if MISSING in parts else self._frame_indexes.get(parts[0] << 32 | parts[1])
        return None if index == MISSING else index

    def frame(self, index: int) -> Frame:
        """Return the frame at `index`. Frame objects are built on first access."""
        if index >= len(self._frame_objects):
            self._frame_objects += self.frames.take(slice(len(self._frame_objects), None))
        return self._frame_objects[index]

    def callstack(self, index: int) -> tuple[Frame, ...]:
        """Return a callstack's frames, leaf first."""
        return tuple(map(self.frame, self.stacks[index]))

    @cached_property
    def canonical(self) -> Ints:
        """For each stack, the index of the first equal stack. A trace may give a stack many ids.

        Read this only after all the stacks have been added.
        """
        return self.stacks.first_equal_rows()

    def whole_stacks(self, rows: Ints) -> Ragged:
        """Return stacks, minus the ERROR frame of any that unwound fully. Add all stacks first."""
        stacks = self.stacks
        starts = stacks.offsets[rows]
        lengths = stacks.offsets[rows + 1] - starts - self._have_false_marks[rows]
        return runs_of(stacks.entries, starts, lengths)

    @cached_property
    def _have_false_marks(self) -> NDArray[np.bool_]:
        return error_marks(self.stacks, np.arange(self._count), self.frames)[1]

    def frame_shares(self, *measures: Iterable[Weights]) -> NDArray[np.float64]:
        """Return each frame's weighted share of all stack frames, which is 0 only if it is unused.

        Each of `measures`, such as bytes or sample counts, has an equal part in the result.
        """
        stacks = self.stacks
        weights, is_used = np.zeros((2, len(stacks)))
        for measure in measures:
            totals = np.zeros(len(stacks))
            for indexes, amounts in measure:
                np.add.at(totals, indexes, amounts.astype(float))
                is_used[indexes] = 1
            weights += totals / ((totals * stacks.lengths).sum() or 1)
        # Give a used stack of weight 0 a tiny weight, so that its frames count as used.
        # A stack outside a dump_at_max peak has weight 0.
        shares = stacks.entry_weights(np.maximum(weights, is_used * 1e-30), len(self.frames))
        shares /= shares.sum() or 1
        return shares

    def add_frames(self, frames: FrameTable) -> Ints:
        """Add frames and return their indexes. A frame that is already present keeps its index."""
        columns = (
            frames.by_mapping(self._mappings.__getitem__),
            frames.rel_pcs,
            frames.by_naming(self._namings.__getitem__),
        )
        count = len(self._frame_indexes)
        contexts = self._contexts.numbers(columns[0].astype(np.int64) << 32 | columns[2])
        keys = contexts.astype(np.int64) << 32 | self._rel_pcs.numbers(frames.rel_pcs)
        indexes = self._frame_indexes.numbers(keys)
        firsts = first_of_each(indexes)[0]
        for number, column in enumerate(columns):
            new = column[firsts[indexes[firsts] >= count]]
            self._frame_columns[number] = _written(self._frame_columns[number], count, new)
        return indexes

    def add_stack(self, frames: tuple[Frame, ...]) -> int:
        """Return the index of a stack that is given as frames, leaf first. Add the stack if new."""
        if frames not in self._spelled_out:
            indexes = self.add_frames(FrameTable.of(frames))
            stack = Ragged.from_lengths(np.array([len(indexes)]), indexes)
            self._spelled_out[frames] = int(self.add_stacks(stack)[0])
        return self._spelled_out[frames]

    def reserve(self, entry_count: int) -> None:
        """Make room for stacks that will be added in several batches."""
        used = int(self._offsets[self._count])
        self._entries = _with_room(self._entries, used, used + entry_count)

    def add_stacks(self, stacks: Ragged) -> Ints:
        """Append the stacks and return their indexes."""
        if stacks.lengths.max(initial=0) > limits.STACK_FRAMES:
            message = f"a callstack is deeper than the limit of {limits.STACK_FRAMES:,} frames"
            raise MalformedError(message)
        first, used = self._count, int(self._offsets[self._count])
        self._offsets = _written(self._offsets, first + 1, stacks.offsets[1:] + used)
        self._entries = _written(self._entries, used, stacks.entries)
        self._count += len(stacks)
        return np.arange(first, self._count)


def _written(array: Ints, position: int, values: Ints) -> Ints:
    array = _with_room(array, position, end := position + len(values))
    array[position:end] = values
    return array


def _with_room(array: Ints, used: int, wanted: int) -> Ints:
    """Grow the array to hold `wanted` items. Spare capacity takes no memory until it is written."""
    if wanted <= len(array):
        return array
    larger = np.empty(3 * wanted, array.dtype)
    larger[:used] = array[:used]
    return larger
