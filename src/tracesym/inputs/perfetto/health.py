"""Faults of the recording, each with the change of config that cures it."""

import re
from collections import defaultdict
from enum import Enum

import numpy as np
from numpy.typing import NDArray

from tracesym._proto import packets_pb2 as pb
from tracesym.model.frames import text_of
from tracesym.model.notices import Notice
from tracesym.model.recordings import ALLOC_OBJECTS, BEARABLE_LOSS, HeapDump, Samples
from tracesym.model.stack_table import StackTable
from tracesym.model.unwinding import error_marks

_LARGER_BUFFER = (
    "The trace buffer wrapped or overflowed: raise buffers.size_kb, "
    "or set fill_policy: DISCARD or write_into_file: true."
)
_HIT_TIMEOUT, _INVALID_STACK_BOUNDS = 1, 2


class Fault(Enum):
    """Each is a message and a fix, in the order that they are reported."""

    PACKETS_LOST = ("Profile packets were lost from the trace.", _LARGER_BUFFER)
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
        "{count:,} samples have no stack, because the unwinder's queue was full.",
        "Raise max_enqueued_footprint_kb, lower the frequency or narrow the scope.",
    )
    SAMPLES_SKIPPED = (
        "{count:,} samples have no stack, because their process could not be read.",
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


_SPOILING = {
    Fault.PACKETS_LOST, Fault.DUMP_CUT_OFF, Fault.BUFFER_OVERRUN, Fault.BUFFER_CORRUPTED,
    Fault.INVALID_STACK_BOUNDS, Fault.GUARDRAIL, Fault.HEAP_GRAPH_INCOMPLETE,
}  # fmt: skip
_LOSSES = {Fault.CALLSTACKS_LOST, Fault.RECORDS_LOST, Fault.UNWINDER_OVERLOADED}

_ONLY_DUMP_CUT_OFF = Notice(Fault.DUMP_CUT_OFF.code, "Its only dump is cut off, if it had one.")


class Health:
    """Collects faults while a trace is read, each once per process."""

    def __init__(self) -> None:
        self.configured_interval = 0
        self.configured_frequency = 0
        self.sample_count = 0
        self._targets: list[str] = []
        self._data_sources: list[str] = []
        self._counts: dict[tuple[Fault, int | None], int] = {}
        self._totals: dict[tuple[Fault, int | None], int] = {}

    def count(self, fault: Fault, count: int = 1, pid: int | None = None, total: int = 0) -> None:
        self._totals[fault, pid] = self._totals.get((fault, pid), 0) + total
        if count:
            self._counts[fault, pid] = self._counts.get((fault, pid), 0) + count

    def recount(self, fault: Fault, count: int, pid: int | None) -> None:
        self._counts.pop((fault, pid), None)
        self.count(fault, count, pid)

    def add_config(self, config: pb.TraceConfig) -> None:
        for source in config.data_sources:
            self._data_sources.append(text_of(source.config.name))
            perf = source.config.perf_event_config
            self.configured_frequency = (
                perf.timebase.frequency or perf.sampling_frequency or self.configured_frequency
            )
            heapprofd = source.config.heapprofd_config
            self.configured_interval = heapprofd.sampling_interval_bytes or self.configured_interval
            self._targets += [*map(text_of, heapprofd.process_cmdline), *map(str, heapprofd.pid)]

    @property
    def only_target(self) -> str:
        """The name of the process to profile, if the config names exactly one."""
        is_name = len(self._targets) == 1 and not re.search(r"^\d+$|\*", self._targets[0])
        return self._targets[0] if is_name and "linux.perf" not in self._data_sources else ""

    def add_heap_flags(self, dump: pb.ProfilePacket.ProcessHeapSamples) -> None:
        """These are repeated in each part and each dump, so the latest replaces the others."""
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
        self._counts.update({(fault, dump.pid): int(n) for fault, n in readings.items() if n})
        self._totals[Fault.UNWIND_ERRORS, dump.pid] = dump.stats.heap_samples

    def notices(self, has_profile: bool, is_whole: bool) -> list[Notice]:
        notices = []
        order = list(Fault)
        for fault, pid in sorted(self._counts, key=lambda key: order.index(key[0])):
            message, fix = fault.value
            count = self._counts[fault, pid]
            total = max(count, self._totals.get((fault, pid), 0))
            message = message.format(count=count, total=total)
            message = message if pid is None else f"Process {pid}: {message}"
            is_much = pid is not None or count > BEARABLE_LOSS * self.sample_count
            invalidates = fault in _SPOILING or (fault in _LOSSES and is_much)
            notices.append(Notice(fault.code, message, fix, pid, invalidates))
        if not has_profile and not notices:
            notices += self._why_no_profile() if is_whole else [_ONLY_DUMP_CUT_OFF]
        return notices

    def _why_no_profile(self) -> list[Notice]:
        if "android.heapprofd" in self._data_sources:
            wanted = f" ({', '.join(self._targets)})" if self._targets else ""
            message = f"heapprofd was configured, but no process matched its targets{wanted}."
            fix = "Check process_cmdline against `adb shell ps -A`, and that the app is "
            fix += "profileable or debuggable and runs during the recording."
            return [Notice("no-process-matched", message, fix)]
        if {"linux.perf", "android.java_hprof"} & set(self._data_sources):
            message = "A profiler was configured, but no process matched its targets."
            fix = "Check target_cmdline or process_cmdline, that the app is profileable or "
            fix += "debuggable, and for linux.perf that callstack_sampling is set."
            return [Notice("no-process-matched", message, fix)]
        message = f"The trace was recorded with {', '.join(self._data_sources)} only."
        fix = "Add android.heapprofd, android.java_hprof or linux.perf to the config."
        return [Notice("no-profiler", message, fix)] if self._data_sources else []


class ErrorStacks:
    """A profiler counts a stack as failed even if it reached the start of its thread."""

    def __init__(self, table: StackTable) -> None:
        self._table = table
        self._totals: dict[int | None, NDArray[np.int64]] = defaultdict(lambda: np.zeros(2, int))
        """Samples that are truly and falsely marked; by pid for heaps, as their faults are."""

    def add(self, recorded: HeapDump | Samples) -> None:
        pid, counts = None, np.ones(len(recorded.stack_indexes), np.int64)
        if isinstance(recorded, HeapDump):
            pid, counts = recorded.pid, recorded.counters[:, ALLOC_OBJECTS]
        marks = error_marks(self._table.stacks, recorded.stack_indexes, self._table.frames)
        self._totals[pid] += [counts[is_marked].sum() for is_marked in marks]

    def correct(self, health: Health) -> None:
        for pid, (cut_short, whole) in self._totals.items():
            if whole:
                health.recount(Fault.UNWIND_ERRORS, int(cut_short), pid)
