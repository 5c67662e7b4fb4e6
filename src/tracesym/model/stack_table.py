"""The trace-wide tables of frames and callstacks, which outlive every intern id."""

import numpy as np
from google.protobuf.message import DecodeError

from tracesym.base import limits
from tracesym.model.frames import Frame
from tracesym.model.ragged import Ints, Stacks


class Tables:
    """Both tables only grow, so an index stays valid."""

    def __init__(self) -> None:
        self.frames: list[Frame] = []
        self._frame_indexes: dict[Frame, int] = {}
        self._spelled_out: dict[tuple[Frame, ...], int] = {}
        self._count = 0
        self._offsets: Ints = np.zeros(1, np.int64)
        self._entries: Ints = np.zeros(0, np.int32)

    @property
    def stacks(self) -> Stacks:
        offsets = self._offsets[: self._count + 1]
        return Stacks(offsets, self._entries[: offsets[-1]])

    def callstack(self, index: int) -> tuple[Frame, ...]:
        """A callstack's frames, leaf first."""
        return tuple(self.frames[entry] for entry in self.stacks[index])

    def add_frame(self, frame: Frame) -> int:
        index = self._frame_indexes.setdefault(frame, len(self.frames))
        if index == len(self.frames):
            self.frames.append(frame)
        return index

    def add_stack(self, frames: tuple[Frame, ...]) -> int:
        """For a stack that is written out in full wherever it is used. Leaf first."""
        if frames not in self._spelled_out:
            stack = Stacks.from_lists([[self.add_frame(frame) for frame in frames]])
            self._spelled_out[frames] = int(self.add_stacks(stack)[0])
        return self._spelled_out[frames]

    def add_stacks(self, stacks: Stacks) -> Ints:
        """Append the stacks and return their indexes."""
        if stacks.lengths.max(initial=0) > limits.STACK_FRAMES:
            raise DecodeError(
                f"a callstack is deeper than the limit of {limits.STACK_FRAMES:,} frames"
            )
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


class IdMap:
    """Intern ids to table indexes, looked up by the million."""

    def __init__(self) -> None:
        self._ids: Ints = np.zeros(0, np.uint64)
        self._indexes: Ints = np.zeros(0, np.int32)

    def update(self, ids: Ints, indexes: Ints) -> None:
        """Give ids their indexes, replacing any that they had."""
        if not len(ids):
            return
        all_ids = np.concatenate((self._ids, ids.astype(np.uint64)))
        order = np.argsort(all_ids, kind="stable")
        all_ids = all_ids[order]
        is_last = np.concatenate((all_ids[1:] != all_ids[:-1], [True]))[: len(all_ids)]
        self._ids = all_ids[is_last]
        self._indexes = np.concatenate((self._indexes, indexes.astype(np.int32)))[order[is_last]]

    def lookup(self, ids: Ints) -> Ints:
        """Each id's index, or -1."""
        if not len(self._ids):
            return np.full(len(ids), -1, np.int32)
        largest = max(int(self._ids[-1]), int(ids.max(initial=0)))
        if largest < 8 * len(ids):  # Writers count up from 1, so a plain table usually pays.
            table = np.full(largest + 1, -1, np.int32)
            table[self._ids.astype(np.intp)] = self._indexes
            return table[ids]
        ids = ids.astype(np.uint64)
        places = np.minimum(np.searchsorted(self._ids, ids), len(self._ids) - 1)
        return np.where(self._ids[places] == ids, self._indexes[places], np.int32(-1))
