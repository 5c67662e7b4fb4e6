"""The marks that begin and end slices, collected from every source and then paired."""

import mmap
from collections import deque
from collections.abc import Hashable, Iterator, Mapping
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from tracesym.core import slices as loops
from tracesym.core.ragged import Ints
from tracesym.inputs.perfetto.slices.time_order import Columns, earliest_after, in_time_order
from tracesym.model.numbering import Numbering
from tracesym.model.slices import NEVER, Owner, Slices

_MARK = np.dtype(
    [("times", "i8"), ("lanes", "i4"), ("phases", "u1"), ("names", "i4"), ("owners", "i4")]
)
_LEAST_MAPPED = 1 << 16


class Phase(IntEnum):
    BEGIN, BEGIN_UNLESS_OPEN, END, INSTANT = loops.PHASES


class MarkColumns(NamedTuple):
    times: Ints
    lanes: Ints
    """An end mark closes the latest open slice in the same lane, such as the same thread."""
    phases: Ints
    names: Ints
    owners: Ints


def _stored(marks: MarkColumns) -> MarkColumns:
    """Pack marks tightly. A large batch is mapped, as malloc would keep its memory when freed."""
    size = len(marks.times) * _MARK.itemsize
    rows = np.frombuffer(mmap.mmap(-1, size) if size > _LEAST_MAPPED else bytearray(size), _MARK)
    for name, column in marks._asdict().items():
        rows[name] = column
    return MarkColumns._make(rows[name] for name in marks._fields)


class Marks:
    """Marks in any order. Their names, owners and lanes are numbered by the three tables."""

    def __init__(self) -> None:
        self.names: Numbering[str] = Numbering([""])
        self.owners: Numbering[Owner] = Numbering()
        self.lanes: Numbering[Hashable] = Numbering()
        self.namespaced: set[Owner] = set()
        """The threads whose tids are from a pid namespace, and so are not the scheduler's."""
        self._batches: deque[tuple[MarkColumns, int | None]] = deque()
        """Batches of marks, each with the id of the machine whose ftrace it is from, if any."""
        self._whole_slices: list[Columns] = []

    def add(self, marks: MarkColumns, ftrace_machine: int | None = None) -> None:
        if len(marks.times):
            self._batches.append((_stored(marks), ftrace_machine))

    def add_whole_slices(self, starts: Ints, ends: Ints, names: Ints, owners: Ints) -> None:
        if len(starts):
            self._whole_slices.append((starts, ends, names.astype("i4"), owners.astype("i4")))

    def paired(self, ftrace_since: Mapping[int, int]) -> Slices:
        """Pair the marks into slices, and free them. Skip ftrace's marks before `ftrace_since`."""
        cut_times = self._cut_times()
        most = sum(np.count_nonzero(batch.phases != Phase.END) for batch, _ in self._batches)
        starts, ends = np.empty((2, most), np.int64)
        names, owners, outer = (np.empty(most, np.int32) for _ in range(3))
        innermost, count = np.full(len(self.lanes), -1, np.int32), 0
        for marks in map(MarkColumns._make, in_time_order(self._drained(ftrace_since))):
            ends[count : count + np.count_nonzero(marks.phases != Phase.END)] = NEVER
            opens_one = np.zeros(len(marks.times), np.uint8)
            events = marks.times.data, marks.lanes.data, marks.phases.data, marks.names.data
            slices = innermost.data, outer.data, ends.data, names.data
            loops.pair(*events, count, *slices, opens_one.data)
            rows = np.flatnonzero(opens_one)
            new, count = slice(count, count + len(rows)), count + len(rows)
            starts[new], owners[new] = marks.times[rows], marks.owners[rows]
        columns = [column[:count] for column in (starts, ends, names, owners)]
        if self._whole_slices:
            columns = list(map(np.concatenate, zip(columns, *self._whole_slices, strict=True)))
            outer_first = np.lexsort((-columns[1], columns[0]))
            columns = [column[outer_first] for column in columns]
        return Slices(
            names=self.names.in_order,
            owners=self.owners.in_order,
            starts=columns[0],
            ends=columns[1],
            name_rows=columns[2],
            owner_rows=columns[3],
            cut_times=cut_times,
            namespaced=self.namespaced,
        )

    def _cut_times(self) -> dict[Owner, int]:
        """Return the last time of each thread that has only TrackEvents.

        Perfetto often loses a thread's last TrackEvent, which would have ended a slice.
        """
        last_times = np.zeros(len(self.owners), np.int64)
        for batch, machine in self._batches:
            np.maximum.at(last_times, batch.owners, batch.times if machine is None else NEVER)
        for _, ends, _, owners in self._whole_slices:
            np.maximum.at(last_times, owners, ends)
        by_owner = zip(self.owners.in_order, last_times.tolist(), strict=True)
        return {owner: time for owner, time in by_owner if owner.tid and time < NEVER}

    def _drained(self, ftrace_since: Mapping[int, int]) -> Iterator[tuple[Columns, int]]:
        first_times = np.array([batch.times.min() for batch, _ in self._batches], np.int64)
        for settled_until in earliest_after(first_times).tolist():
            batch, machine = self._batches.popleft()
            is_kept = batch.times >= (0 if machine is None else ftrace_since[machine])
            yield [column[is_kept] for column in batch], settled_until
