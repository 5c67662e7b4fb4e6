"""What a system trace says over time: named slices, thread states, start-ups and drawn frames."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracesym.base.phrases import counted
from tracesym.core.ragged import Ints, distinct_rows, picked
from tracesym.core.slices import STATES
from tracesym.model.lazy import LazySequence
from tracesym.model.notices import Notice
from tracesym.model.recordings import Process, ProcessId

NEVER = 2**63 - 1
"""The end time of a slice that was still open when the recording stopped."""

_APP_DEADLINE, _APP_JITTER, _DROPPED = 64, 4096, 1024
_BY_THE_COMPOSITOR = 2 | 4 | 8 | 16 | 32
_COUNTER = re.compile(
    r"""(?<=[^\s:=])(?:\ \#?-?\d+ | \#\d+ | \ \(owner\ tid:\ \d+\))$
      | (?<=\ -\ resynced)\ to\ \d+\ .*
      | \ \(\d+\)(?=\ at\ )  # ART's `monitor contention` names the tid of the lock's owner.
      | [~-]~?[\w-]{22}==  # Android puts random text in the path of each install.""",
    re.VERBOSE,
)


def without_counter(name: str) -> str:
    """Drop a trailing counter, as in `DrawFrames 17`. Keep a number after `:` or `=`."""
    return _COUNTER.sub("", name)


class ThreadState(IntEnum):
    """What a thread is doing. WOKEN makes a thread runnable, unless it is already running."""

    RUNNING, RUNNABLE, SLEEPING, BLOCKED, EXITED, WOKEN = STATES


class StateChanges(NamedTuple):
    """Columns that say when threads entered each ThreadState. A task is as `task_of` gives it."""

    times: Ints
    tasks: Ints
    states: NDArray[np.uint8]


def task_of(machine_id: int, tids: Ints) -> Ints:
    """Return a number for each thread that is unique among all machines."""
    return tids.astype(np.int64) & 0xFFFFFFFF | machine_id % 2**31 << 32


class Owner(NamedTuple):
    """The thread that a slice ran on. An async slice has tid 0, and a global one has pid 0 too."""

    machine_id: int
    pid: int
    tid: int

    @property
    def process(self) -> ProcessId:
        return ProcessId(self.machine_id, self.pid)


class Slice(NamedTuple):
    """A span of time that a program gave a `name`, with atrace or TrackEvent.

    start, end: the slice's times, in nanoseconds of trace time. `end` is None if it never ended.
    machine_id, pid, tid: where the slice ran. An async slice has no thread, and so its tid is 0.
    """

    name: str
    start: int
    end: int | None
    machine_id: int
    pid: int
    tid: int


class Startup(NamedTuple):
    """The start-up of an Android app, from the launch request to the app's first frame.

    package, type: the app, and `cold`, `warm` or `hot`. The type is empty if it is unknown.
    start, end: the start-up's times, in nanoseconds of trace time.
    machine_id, pid: the app's process. The pid is 0 if the trace does not show the process.
    """

    package: str
    type: str
    start: int
    end: int
    machine_id: int
    pid: int


class DrawnFrame(NamedTuple):
    """A frame that an app drew on one of its layers, as SurfaceFlinger reports it.

    machine_id, pid, token: the app's process, and the frame's number, which its layers share.
    start, end: when the app began and finished the frame, in nanoseconds of trace time.
    jank_type: SurfaceFlinger's set of bits that say why the frame was late.
    """

    machine_id: int
    pid: int
    token: int
    start: int
    end: int
    jank_type: int

    @property
    def is_missed_by_app(self) -> bool:
        """Whether the frame was late, and the app is to blame."""
        return bool(self.jank_type & (_APP_DEADLINE | _APP_JITTER))

    @property
    def is_missed(self) -> bool:
        """Whether the frame was dropped, or was late through the app or the compositor."""
        return self.is_missed_by_app or bool(self.jank_type & (_BY_THE_COMPOSITOR | _DROPPED))


class DrawnFrames(LazySequence[DrawnFrame]):
    """Frames that are stored as a table with a row for each."""

    def __init__(self, table: Ints) -> None:
        self._table = table

    def __len__(self) -> int:
        return len(self._table)

    @property
    def processes(self) -> list[ProcessId]:
        return [ProcessId(*key) for key in distinct_rows(*self._table.T[:2])[0]]

    def _make_objects(self) -> list[DrawnFrame]:
        return list(map(DrawnFrame._make, self._table.tolist()))


class Gap(NamedTuple):
    """A span of trace time in which events were lost."""

    start: int
    end: int


def _no_rows() -> Ints:
    return np.zeros(0, np.int64)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Slices:
    """A trace's slices. Iterating gives each Slice, in order of start.

    startups, frames: the app start-ups, and the frames that apps drew.
    processes: the processes that have slices or frames, by machine id and pid.
    """

    names: Sequence[str] = ()
    owners: Sequence[Owner] = ()
    starts: Ints = field(default_factory=_no_rows)
    ends: Ints = field(default_factory=_no_rows)
    name_rows: Ints = field(default_factory=_no_rows)
    owner_rows: Ints = field(default_factory=_no_rows)
    startups: Sequence[Startup] = ()
    frames: Sequence[DrawnFrame] = ()
    processes: Mapping[ProcessId, Process] = field(default_factory=dict)
    end_time: int = 0
    """The time of the last event."""
    cut_times: Mapping[Owner, int] = field(default_factory=dict)
    """When to cut the unfinished slices of a thread whose last events may be missing."""
    namespaced: Collection[Owner] = ()
    """The threads whose tids are not the scheduler's, so that their states are unknown."""
    unfinished_startups: Sequence[int] = ()
    """The start times of the start-ups that had not ended when the recording stopped."""
    gaps: Sequence[Gap] = ()
    notices: Sequence[Notice] = ()
    state_changes: Callable[[Ints], Iterable[StateChanges]] | None = None
    """Reads the given tasks' state changes in time order. None if there are no scheduler events."""

    def __len__(self) -> int:
        return len(self.starts)

    def __iter__(self) -> Iterator[Slice]:
        return self.at(np.arange(len(self)))

    def at(self, rows: Ints) -> Iterator[Slice]:
        names, owners = picked(self.names, self.name_rows[rows]), self.owner_rows[rows]
        times = self.starts[rows].tolist(), self.ends[rows].tolist()
        for name, start, end, owner in zip(names, *times, picked(self.owners, owners), strict=True):
            yield Slice(name, start, None if end == NEVER else end, *owner)

    def rows_named(self, is_wanted: Callable[[str], object]) -> Ints:
        are_wanted = np.fromiter(map(bool, map(is_wanted, self.names)), bool, len(self.names))
        return np.flatnonzero(are_wanted[self.name_rows])

    def cut_time(self, owner: Owner) -> int:
        """Return the time up to which a slice that never ends is known to have lasted."""
        return self.cut_times.get(owner, self.end_time)

    def faults(self, trace_start: int) -> list[Notice]:
        unfinished = self.startups_left_out(trace_start, 0, NEVER)
        return [*self.notices, *unfinished, *self.losses(trace_start, 0, NEVER)]

    def startups_left_out(self, trace_start: int, first: int, last: int) -> Iterator[Notice]:
        if times := [time for time in self.unfinished_startups if first <= time < last]:
            seconds = (min(times) - trace_start) / 1e9
            message = f"A start-up that began at {seconds:.3f}s never ends, and is left out."
            fix = "Record for longer, and check that the app did not hang."
            yield Notice("startup-unfinished", message, fix, invalidates_totals=True)

    def losses(self, trace_start: int, first: int, last: int) -> Iterator[Notice]:
        """Warn of lost events. The totals are invalid if some were lost from `first` to `last`."""
        if not self.gaps:
            return
        relevant = [gap for gap in self.gaps if gap.start < last and gap.end > first]
        start, end = (time - trace_start for time in min(relevant or self.gaps))
        since = f"{start / 1e9:.3f}s" if start > 0 else "the start"
        until = "the end" if end == NEVER - trace_start else f"{end / 1e9:.3f}s"
        more = f", and in {counted(len(self.gaps) - 1, 'more place')}" if self.gaps[1:] else ""
        effect = "so slices may be missing or too long" if relevant else "outside the selected time"
        message = f"Trace events were lost from {since} to {until}{more}, {effect}."
        fix = "Raise buffers.size_kb and ftrace_config.buffer_size_kb, or record fewer events."
        yield Notice("events-lost", message, fix, invalidates_totals=bool(relevant))

    @property
    def has_thread_slices(self) -> bool:
        on_threads = np.array([owner.tid != 0 for owner in self.owners], bool)
        return bool((on_threads[self.owner_rows] & (self.ends > self.starts)).any())
