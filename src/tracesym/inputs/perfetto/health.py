"""The faults that a recording can have, each with the config change that fixes it."""

from collections import defaultdict
from collections.abc import Callable
from enum import Enum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracesym._proto import packets_pb2 as pb
from tracesym.core.ragged import Ints
from tracesym.model.kinds import Kind
from tracesym.model.notices import Notice
from tracesym.model.recordings import ALLOC_OBJECTS, BEARABLE_LOSS, HeapDump, ProcessId, id_of
from tracesym.model.sample_faults import FaultySamples, SampleFault, sample_notices
from tracesym.model.stack_table import StackTable
from tracesym.model.unwinding import error_marks

_LARGER_BUFFER = (
    "The trace buffer wrapped or overflowed: raise buffers.size_kb, "
    "or set fill_policy: DISCARD or write_into_file: true."
)
_HIT_TIMEOUT, _INVALID_STACK_BOUNDS = 1, 2


class Fault(Enum):
    """A problem in a Perfetto recording, as a message and a fix. Reported in the order below."""

    UNFINISHED = (
        "The trace ends before its recording did, so the last part is missing.",
        "Copy it again once the recording has ended. Raise max_file_size_bytes, if that is set.",
    )
    FLUSH_FAILED = (
        "A data source did not answer when the recording ended, so its last data may be missing.",
        "Raise flush_timeout_ms and data_source_stop_timeout_ms.",
    )
    SEVERAL_RECORDINGS = (
        "Its heap is in several recordings, whose dumps do not add up.",
        "Pass each trace on its own.",
    )
    PACKETS_LOST = ("Profile packets were lost from the trace.", _LARGER_BUFFER)
    BUFFER_FULL = (
        "The trace buffer filled up, so the end of the recording is missing.",
        "Raise buffers.size_kb, or set write_into_file: true.",
    )
    CALLSTACKS_LOST = (
        "{count:,} samples are left out, because their callstacks are not in the trace.",
        _LARGER_BUFFER,
    )
    DUMP_CUT_OFF = (
        "A heap dump is cut off and is left out.",
        "Copy the trace again once the recording has ended, or raise buffers.size_kb.",
    )
    REJECTED_CONCURRENT = (
        "It was not profiled, because another session was profiling it.",
        "Stop the other session (adb shell killall perfetto) and record again.",
    )
    BUFFER_OVERRUN = (
        "The profile ended early: the process overran the profiler's shared buffer.",
        "Raise shmem_size_bytes or sampling_interval_bytes, or set block_client: true.",
    )
    BUFFER_CORRUPTED = (
        "The profile ended early: the profiler's shared buffer was corrupted.",
        "Record again; if it recurs, look for memory corruption in the process.",
    )
    INVALID_STACK_BOUNDS = (
        "The profile ended early: a thread ran outside its stack's known bounds.",
        "Code on a stack of its own, such as a coroutine's, cannot be profiled.",
    )
    GUARDRAIL = (
        "The profile ended early: the profiler reached its own memory or CPU limit.",
        "Raise max_heapprofd_memory_kb, max_heapprofd_cpu_secs or max_daemon_memory_kb.",
    )
    RECORDS_LOST = (
        "The kernel dropped {count:,} records, so samples are missing.",
        "Raise ring_buffer_pages, or lower ring_buffer_read_period_ms or the frequency.",
    )
    UNWINDER_OVERLOADED = (
        "{count:,} of {total:,} samples have no stack, because the unwinder's queue was full.",
        "Raise max_enqueued_footprint_kb, lower the frequency or narrow the scope.",
    )
    SAMPLES_SKIPPED = (
        "{count:,} of {total:,} samples have no stack, because their process could not be read.",
        "Make the app profileable or debuggable. A process that soon exits is missed anyway.",
    )
    SHARDED = (
        "Only one of {count:,} shards of the processes was sampled.",
        "Remove process_shard_count to sample them all.",
    )
    COUNTER_FELL = (
        "A counter fell {count:,} times; those samples weigh 0 in it.",
        "Record with one system-wide counter per CPU.",
    )
    NO_CLOCK = (
        "No clock snapshot links the samples' clock to the trace's, so times may be off.",
        "Leave disable_clock_snapshotting unset.",
    )
    HEAP_GRAPH_INCOMPLETE = (
        "A Java heap graph is incomplete, so objects are missing.",
        "Raise buffers.size_kb and data_source_stop_timeout_ms.",
    )
    SHALLOW_STACKS = (
        "{count:,} of {total:,} stacks have at most two frames, so their callers are missing.",
        "Set user_frames: UNWIND_DWARF, or build everything with -fno-omit-frame-pointer.",
    )
    INTERVAL_RAISED = (
        "Adaptive sampling raised the interval to {count:,} bytes, so figures are coarser.",
        "Raise shmem_size_bytes, or unset adaptive_sampling_shmem_threshold.",
    )
    UNWIND_ERRORS = (
        "{count:,} of {total:,} stacks could not be unwound to their root.",
        "Unless they are very deep or pass through JIT code, build with -funwind-tables, "
        "and keep .eh_frame or .debug_frame in the files that run.",
    )
    STREAMED_ALLOCATIONS = (
        "Allocations were streamed, which records no callstacks.",
        "Remove stream_allocations from heapprofd_config.",
    )

    @property
    def code(self) -> str:
        return self.name.lower().replace("_", "-")


_INVALIDATING = {
    Fault.PACKETS_LOST, Fault.BUFFER_FULL, Fault.DUMP_CUT_OFF, Fault.REJECTED_CONCURRENT,
    Fault.BUFFER_OVERRUN, Fault.BUFFER_CORRUPTED, Fault.INVALID_STACK_BOUNDS, Fault.GUARDRAIL,
    Fault.HEAP_GRAPH_INCOMPLETE, Fault.UNFINISHED, Fault.SEVERAL_RECORDINGS,
}  # fmt: skip
_LOSSES = {Fault.CALLSTACKS_LOST, Fault.RECORDS_LOST}
"""These faults invalidate heap totals, and CPU totals if more than a few samples are lost."""
_BEARABLE_LOSSES = {Fault.UNWINDER_OVERLOADED: BEARABLE_LOSS, Fault.SAMPLES_SKIPPED: 0.5}
"""The share of CPU samples that each fault may affect before the totals count as invalid.

Skipped samples get a high share, since short-lived or unprofileable processes cause them.
"""


class _Key(NamedTuple):
    fault: Fault
    kind: Kind | None
    process: ProcessId | None


class Health:
    """Collects the faults found in a trace, with one count per fault, profile kind and process."""

    def __init__(self) -> None:
        self.sample_count = 0
        self.faulty_samples: list[FaultySamples] = []
        self._counts: dict[_Key, int] = {}
        self._totals: dict[_Key, int] = {}

    def count(
        self,
        fault: Fault,
        kind: Kind | None,
        count: int = 1,
        process: ProcessId | None = None,
        total: int = 0,
    ) -> None:
        key = _Key(fault, kind, process)
        self._totals[key] = self._totals.get(key, 0) + total
        if count:
            self._counts[key] = self._counts.get(key, 0) + count

    def recount(self, fault: Fault, kind: Kind, count: int, process: ProcessId) -> None:
        self._counts.pop(_Key(fault, kind, process), None)
        self.count(fault, kind, count, process)

    def add_faulty_samples(
        self, fault: Fault, event: str, machine_id: int, pids: Ints, tids: Ints, times: Ints
    ) -> None:
        if len(times):
            message, fix = fault.value
            template = Notice(fault.code, message, fix, kind=Kind.CPU)
            described = SampleFault(template, _BEARABLE_LOSSES.get(fault))
            self.faulty_samples.append(
                FaultySamples(described, event, machine_id, pids, tids, times)
            )

    @property
    def rejected(self) -> list[ProcessId]:
        keys = (key for key in self._counts if key.fault is Fault.REJECTED_CONCURRENT)
        return [key.process for key in keys if key.process]

    def add_heap_flags(self, dump: pb.ProfilePacket.ProcessHeapSamples, machine_id: int) -> None:
        """Record a heapprofd dump's error flags. Each packet repeats them, so the latest wins."""
        process = ProcessId(machine_id, dump.pid)
        interval = dump.sampling_interval_bytes
        is_raised = 0 < dump.orig_sampling_interval_bytes < interval
        readings = {
            Fault.REJECTED_CONCURRENT: dump.rejected_concurrent,
            Fault.BUFFER_OVERRUN: dump.buffer_overran or dump.client_error == _HIT_TIMEOUT,
            Fault.BUFFER_CORRUPTED: dump.buffer_corrupted,
            Fault.INVALID_STACK_BOUNDS: dump.client_error == _INVALID_STACK_BOUNDS,
            Fault.GUARDRAIL: dump.hit_guardrail,
            Fault.INTERVAL_RAISED: interval if is_raised else 0,
            Fault.UNWIND_ERRORS: dump.stats.unwinding_errors,
        }
        for fault, count in readings.items():
            if count:
                self._counts[_Key(fault, Kind.HEAP, process)] = int(count)
        self._totals[_Key(Fault.UNWIND_ERRORS, Kind.HEAP, process)] = dump.stats.heap_samples

    def notices(self, name_of: Callable[[ProcessId], str]) -> list[Notice]:
        order = list(Fault)
        keys = sorted(self._counts, key=lambda key: order.index(key.fault))
        counts = ((faulty.fault, len(faulty.times)) for faulty in self.faulty_samples)
        of_samples = sample_notices(counts, self.sample_count)
        return [self._notice(key, name_of) for key in keys] + of_samples

    def _notice(self, key: _Key, name_of: Callable[[ProcessId], str]) -> Notice:
        (fault, kind, process), count = key, self._counts[key]
        message, fix = fault.value
        message = message.format(count=count, total=max(count, self._totals.get(key, 0)))
        is_much = kind is Kind.HEAP or count > BEARABLE_LOSS * self.sample_count
        invalidates_totals = fault in _INVALIDATING or (fault in _LOSSES and is_much)
        notice = Notice(fault.code, message, fix, None, invalidates_totals, kind=kind)
        if process is None:
            return notice
        about = notice._replace(pid=process.pid, process=name_of(process))
        return about.with_prefix(f"Process {process.pid}: ")


class ErrorStacks:
    """Corrects heapprofd's unwind error count, which includes stacks that were fully unwound."""

    def __init__(self, table: StackTable) -> None:
        self._table = table
        self._totals: dict[ProcessId, NDArray[np.int64]] = defaultdict(lambda: np.zeros(2, int))
        """For each process, the counts of samples rightly and wrongly marked as unwind errors."""

    def add(self, dump: HeapDump) -> None:
        marks = error_marks(self._table.stacks, dump.stack_indexes, self._table.frames)
        self._totals[id_of(dump)] += [dump.counters[rows, ALLOC_OBJECTS].sum() for rows in marks]

    def correct(self, health: Health) -> None:
        for process, (cut_short, whole) in self._totals.items():
            if whole:
                health.recount(Fault.UNWIND_ERRORS, Kind.HEAP, int(cut_short), process)
