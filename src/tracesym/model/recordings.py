"""What a profiler recorded: processes, heap dumps, samples and Java heap graphs."""

from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tracesym.core.ragged import Ints, distinct_rows
from tracesym.model.frames import Frame
from tracesym.model.heap_graph import HeapGraph
from tracesym.model.kinds import Kind
from tracesym.model.profile import ValueType
from tracesym.model.stack_table import StackTable

NATIVE_HEAP = "libc.malloc"
NAMES_BEFORE_START_UP = ("", "zygote", "zygote64", "usap32", "usap64", "<pre-initialized>")
"""An app that started during the recording may be listed under one of these process names."""
ART_HEAP = "com.android.art"
"""The name of Android's heap of Java allocations. Its counts of frees are meaningless."""
ALLOC_OBJECTS, ALLOC_BYTES, FREED_OBJECTS, FREED_BYTES = range(4)

CPU_TIME = ValueType("cpu", "nanoseconds")
OFF_CPU = ValueType("off-cpu", "nanoseconds")
WEIGHT_THOUSANDTHS = ValueType("weight", "thousandths")
"""Event weights are stored in thousandths, since they are fractions and profiles hold integers."""
NO_CPU = -1
CLOCK_EVENTS = ("cpu-clock", "task-clock")
BEARABLE_LOSS = 0.01
"""Up to this share of CPU samples may be lost. Heaps allow no loss: any sample may be huge."""


class ProcessId(NamedTuple):
    machine_id: int
    pid: int
    program: int = 0


ThreadId: TypeAlias = tuple[ProcessId, int]


class Process(NamedTuple):
    """A process that was profiled.

    pid: the process id on the machine where the process ran.
    name: the process name, or empty if the trace does not give one.
    threads: the thread names, by thread id.
    machine_id: the machine's id, which is 0 unless the trace covers several machines.
    package: the Android package, if the trace lists packages.
    program: 0 for the last program that ran under this pid, 1 for the one before it, and so on.
        Only a perf.data file shows the earlier programs of a process that called `exec`.
    """

    pid: int
    name: str
    threads: dict[int, str]
    machine_id: int = 0
    package: str = ""
    program: int = 0


class HeapChange(NamedTuple):
    """The allocations and frees of one callstack since the previous heap dump.

    callstack: the frames, leaf first.
    allocated_objects, freed_objects: counts of samples, unless every allocation was recorded.
    allocated_bytes, freed_bytes: estimates of the true numbers of bytes.
    """

    callstack: tuple[Frame, ...]
    allocated_objects: int
    allocated_bytes: int
    freed_objects: int
    freed_bytes: int


@dataclass(frozen=True, eq=False, kw_only=True)
class HeapDump:
    """A heap's changes since the previous dump. Dumps 1 to N add up to the heap at dump N.

    pid, machine_id: the process that was dumped.
    recorded_heap: the heap's name in the trace. Android 10 and 11 record no name.
    time: when the dump was written, in nanoseconds of trace time.
    last_activity: when the last allocation was seen. It does not advance while the process is idle.
    sampling_interval: the mean number of bytes between samples.
    at_max: the totals describe the heap at its peak so far, and record no frees.
    from_startup: if false, allocations made before the profiler attached are not seen.
    disconnected: the process had disconnected from the profiler, usually by exiting.
    """

    pid: int
    machine_id: int
    recorded_heap: str
    time: int
    last_activity: int
    sampling_interval: int
    at_max: bool
    from_startup: bool
    disconnected: bool
    stack_table: StackTable = field(repr=False)
    stack_indexes: Ints = field(repr=False)
    counters: NDArray[np.int64] = field(repr=False)
    """For each of `stack_indexes`: allocated objects and bytes, then freed objects and bytes."""

    @property
    def heap(self) -> str:
        """The heap's name, which is `libc.malloc` if none was recorded."""
        return self.recorded_heap or NATIVE_HEAP

    @property
    def allocated_bytes(self) -> int:
        """The bytes allocated since the previous dump."""
        return int(self.counters[:, ALLOC_BYTES].sum())

    @property
    def freed_bytes(self) -> int:
        """The bytes freed since the previous dump."""
        return int(self.counters[:, FREED_BYTES].sum())

    def changes(self) -> list[HeapChange]:
        """Return each callstack's allocations and frees since the previous dump."""
        rows = zip(self.stack_indexes.tolist(), self.counters.tolist(), strict=True)
        return [HeapChange(self.stack_table.callstack(stack), *counts) for stack, counts in rows]


@dataclass(frozen=True, eq=False, kw_only=True)
class Samples:
    """One producer's samples of one event, such as a CPU timer. Each column has a row per sample.

    kind: the kind of profile that the samples make, `cpu` or `event`.
    event: what triggered the samples, such as `cpu-clock` or `sched_switch`.
    period: the amount of the first value type that each sample stands for, or 0 if that varies.
    value_types, values: what was counted, and a column of values for each value type.
    times: when each sample was taken, in nanoseconds of trace time.
    machine_id, pids, tids, cpus: where each sample was taken. An unknown CPU is -1.
    program: the `Process.program` of the sampled processes.
    has_times: false if the profiler did not record when some of the samples were taken.
    is_running: false for a sample whose thread was waiting, or had just begun to wait.
    """

    kind: Kind
    event: str
    machine_id: int
    period: int
    value_types: tuple[ValueType, ...]
    values: NDArray[np.int64] = field(repr=False)
    times: Ints = field(repr=False)
    pids: Ints = field(repr=False)
    tids: Ints = field(repr=False)
    cpus: Ints = field(repr=False)
    is_running: NDArray[np.bool_] = field(repr=False)
    stack_table: StackTable = field(repr=False)
    stack_indexes: Ints = field(repr=False)
    program: int = 0
    has_times: bool = True

    def __len__(self) -> int:
        return len(self.times)

    def callstack(self, row: int) -> tuple[Frame, ...]:
        """Return a sample's frames, leaf first."""
        return self.stack_table.callstack(int(self.stack_indexes[row]))


def is_switch(event: str) -> bool:
    """Return whether a perf event, such as `sched:sched_switch`, fires when a thread stops."""
    return not {"sched_switch", "context-switches", "cs"}.isdisjoint(event.split(":"))


def id_of(holder: Process | HeapDump | HeapGraph) -> ProcessId:
    program = holder.program if isinstance(holder, Process) else 0
    return ProcessId(holder.machine_id, holder.pid, program)


def time_spans(samples: Samples) -> list[tuple[int, int, int, int]]:
    """Return each thread's pid and tid, and the times of its first and last samples."""
    threads, rows = distinct_rows(samples.pids, samples.tids)
    firsts, lasts = np.full(len(threads), 2**63 - 1), np.full(len(threads), -(2**63))
    np.minimum.at(firsts, rows, samples.times)
    np.maximum.at(lasts, rows, samples.times)
    spans = zip(threads, firsts.tolist(), lasts.tolist(), strict=True)
    return [(pid, tid, first, last) for (pid, tid), first, last in spans]
