"""A trace's distinct frames, and its callstacks in terms of them."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tracesym.base import limits
from tracesym.base.errors import MalformedError
from tracesym.core.ragged import Ints, Ragged
from tracesym.model.frames import Frame

Weights: TypeAlias = tuple[Ints, NDArray[Any]]
"""Indexes of stacks, and the bytes or samples of each."""


class StackTable:
    """Both tables only grow, so an index stays valid."""

    def __init__(self) -> None:
        self.frames: list[Frame] = []
        self._frame_indexes: dict[Frame, int] = {}
        self._spelled_out: dict[tuple[Frame, ...], int] = {}
        self._count = 0
        self._offsets: Ints = np.zeros(1, np.int64)
        self._entries: Ints = np.zeros(0, np.int32)

    @property
    def stacks(self) -> Ragged:
        offsets = self._offsets[: self._count + 1]
        return Ragged(offsets, self._entries[: offsets[-1]])

    def callstack(self, index: int) -> tuple[Frame, ...]:
        """A callstack's frames, leaf first."""
        return tuple(self.frames[entry] for entry in self.stacks[index])

    @cached_property
    def canonical(self) -> Ints:
        """Once all are in: for each stack, the first equal one. A writer may give one many ids."""
        return self.stacks.first_equal_rows()

    def frame_shares(self, *measures: Iterable[Weights]) -> dict[Frame, float]:
        """Each used frame's share of all stack frames. The measures count alike."""
        stacks = self.stacks
        weights, is_used = np.zeros((2, len(stacks)))
        for measure in measures:
            totals = np.zeros(len(stacks))
            for indexes, amounts in measure:
                np.add.at(totals, indexes, amounts.astype(float))
                is_used[indexes] = 1
            weights += totals / ((totals * stacks.lengths).sum() or 1)
        # A trifle marks a stack that is used but weighs nothing, as outside a dump_at_max peak.
        shares = stacks.entry_weights(np.maximum(weights, is_used * 1e-30), len(self.frames))
        shares /= shares.sum() or 1
        pairs = zip(self.frames, shares.tolist(), strict=True)
        return {frame: share for frame, share in pairs if share}

    def add_frame(self, frame: Frame) -> int:
        index = self._frame_indexes.setdefault(frame, len(self.frames))
        if index == len(self.frames):
            self.frames.append(frame)
        return index

    def add_stack(self, frames: tuple[Frame, ...]) -> int:
        """For a stack that is written out in full wherever it is used. Leaf first."""
        if frames not in self._spelled_out:
            stack = Ragged.from_lists([[self.add_frame(frame) for frame in frames]])
            self._spelled_out[frames] = int(self.add_stacks(stack)[0])
        return self._spelled_out[frames]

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
    end = position + len(values)
    if end > len(array):
        larger = np.empty(2 * end, array.dtype)
        larger[:position] = array[:position]
        array = larger
    array[position:end] = values
    return array
