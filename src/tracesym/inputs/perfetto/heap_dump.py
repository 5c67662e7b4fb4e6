"""One dump of one heap, and the bookkeeping that turns heapprofd's counters into it."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracesym.model.frames import Frame
from tracesym.model.ragged import Ints
from tracesym.model.stack_table import Tables

NATIVE_HEAP = "libc.malloc"
ALLOC_OBJECTS, ALLOC_BYTES, FREED_OBJECTS, FREED_BYTES = range(4)


class HeapChange(NamedTuple):
    """What one callstack did between the previous dump and this one."""

    callstack: tuple[Frame, ...]
    """Leaf first."""
    allocated_objects: int
    allocated_bytes: int
    freed_objects: int
    freed_bytes: int


@dataclass(frozen=True, eq=False, kw_only=True)
class HeapDump:
    """A dump holds what changed since the previous one, so the first N add up to dump N."""

    pid: int
    machine_id: int
    recorded_heap: str
    """The heap's name in the trace. Android 10 and 11 give none."""
    time: int
    """When it was written, in nanoseconds of trace time."""
    last_activity: int
    """When the last allocation was seen. This stands still while the process is idle."""
    sampling_interval: int
    at_max: bool
    """The totals are those of the heap's peak so far, with nothing freed."""
    from_startup: bool
    """If false, allocations made before the profiler attached are not seen."""
    disconnected: bool
    """The process had gone, usually by exiting."""
    _tables: Tables = field(repr=False)
    stack_indexes: Ints = field(repr=False)
    counters: NDArray[np.int64] = field(repr=False)
    """A row for each of `stack_indexes`, with the four numbers of a `HeapChange`."""

    @property
    def heap(self) -> str:
        return self.recorded_heap or NATIVE_HEAP

    @property
    def allocated_bytes(self) -> int:
        """Since the previous dump."""
        return int(self.counters[:, ALLOC_BYTES].sum())

    @property
    def freed_bytes(self) -> int:
        """Since the previous dump."""
        return int(self.counters[:, FREED_BYTES].sum())

    def changes(self) -> list[HeapChange]:
        """The columns as objects."""
        rows = zip(self.stack_indexes.tolist(), self.counters.tolist(), strict=True)
        return [HeapChange(self._tables.callstack(stack), *counters) for stack, counters in rows]


class Ledger:
    """The latest counters of each callstack of one heap.

    heapprofd's counters are running totals, but it forgets a callstack that has nothing live and
    was idle. If that callstack returns, it counts from zero again.
    """

    def __init__(self) -> None:
        self._stacks: Ints = np.zeros(0, np.int32)
        self._counters = np.zeros((0, 4), np.int64)
        self._is_retired = np.zeros(0, bool)
        self._peak_time = 0

    def add_totals(
        self, stacks: Ints, counters: NDArray[np.int64], is_complete: bool
    ) -> tuple[Ints, NDArray[np.int64]]:
        """Record a dump, given with its stacks distinct and ascending, and return the changes."""
        is_new = self._admit(stacks)
        rows = np.searchsorted(self._stacks, stacks)
        changes = counters - self._counters[rows]
        restarted = self._is_retired[rows] | (changes < 0).any(axis=1)
        changes[restarted] = counters[restarted]
        self._counters[rows] = counters
        if is_complete:
            self._is_retired |= self._counters[:, ALLOC_BYTES] == self._counters[:, FREED_BYTES]
        self._is_retired[rows] = False
        kept = changes.any(axis=1) | is_new
        return stacks[kept], changes[kept]

    def add_peak(
        self, stacks: Ints, counters: NDArray[np.int64], peak_time: int
    ) -> tuple[Ints, NDArray[np.int64]]:
        """Record a dump_at_max dump, and return the changes.

        A new peak replaces the old. While the peak stands, stacks that were freed since drop out
        of the dumps, though they were part of it.
        """
        is_new = self._admit(stacks)
        is_same_peak = peak_time != 0 and peak_time == self._peak_time
        peak = self._counters.copy() if is_same_peak else np.zeros_like(self._counters)
        peak[np.searchsorted(self._stacks, stacks)] = counters
        changes, self._counters, self._peak_time = peak - self._counters, peak, peak_time
        kept = changes.any(axis=1) | np.isin(self._stacks, stacks[is_new])
        return self._stacks[kept], changes[kept]

    def _admit(self, stacks: Ints) -> NDArray[np.bool_]:
        places = np.searchsorted(self._stacks, stacks)
        is_new: NDArray[np.bool_] = np.append(self._stacks, -1)[places] != stacks
        places = places[is_new]
        self._stacks = np.insert(self._stacks, places, stacks[is_new])
        self._counters = np.insert(self._counters, places, 0, axis=0)
        self._is_retired = np.insert(self._is_retired, places, False)
        return is_new
