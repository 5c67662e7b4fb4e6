"""A recording in memory, whichever format it came in."""

from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tracesym.base.errors import NoProfileError
from tracesym.base.phrases import LINE_BREAK, joined
from tracesym.core.ragged import Ints, distinct, picked
from tracesym.model.frames import Frame, Library, Line, Lines, is_poorer
from tracesym.model.heap_graph import HeapGraph
from tracesym.model.kinds import Kind
from tracesym.model.notices import Notice
from tracesym.model.recordings import ALLOC_BYTES, HeapDump, Process, ProcessId, Samples, id_of
from tracesym.model.renames import Renames
from tracesym.model.sample_faults import FaultySamples
from tracesym.model.slices import Slices
from tracesym.model.stack_table import StackTable

_NO_PROFILER = (
    "It is a system trace, with no stack samples. "
    "Add android.heapprofd, android.java_hprof or linux.perf to the config."
)


@dataclass
class KnownSymbols:
    by_frame: dict[Frame, Lines] = field(default_factory=dict)
    by_address: dict[tuple[int, Library, int], Lines] = field(default_factory=dict)
    """Source lines stored in the trace, keyed by machine id, library and relative address."""
    renames: dict[str, Renames] = field(default_factory=dict)
    """The original names of obfuscated Java code that the trace stores, by Android package."""

    def at_address(self, frame: Frame) -> Lines:
        if not self.by_address or (mapping := frame.mapping) is None:
            return ()
        return self.by_address.get((mapping.machine_id, mapping.library, frame.rel_pc), ())

    def of_frames(self, frames: Iterable[Frame]) -> dict[Frame, Lines]:
        """Return the source lines that the trace stores for each frame.

        Lines stored by address win, as in the Perfetto UI, unless those stored by frame say more.
        """
        if not self.by_frame and not self.by_address:
            return {}
        known = {}
        for frame in frames:
            at_address, own = self.at_address(frame), self.by_frame.get(frame, ())
            differs = at_address and without_details(own) != at_address
            if differs and not is_poorer(at_address, than=own):
                known[frame] = at_address
            elif own:
                known[frame] = own
        return known


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Trace:
    """The profile data of a recording, as `load` returns it.

    name: the path that the trace was loaded from, for use in messages.
    processes: the processes that were profiled.
    heap_dumps, samples, heap_graphs: the native heap dumps, CPU and event samples, and Java heaps.
    notices: warnings about faults in the file and in the recording.
    start_time: when recording began, in nanoseconds of trace time, which usually counts from boot.
    is_archive: the trace came in a zip or a tar, and so is written back as a tar with its symbols.
    """

    name: str
    processes: tuple[Process, ...] = ()
    heap_dumps: tuple[HeapDump, ...] = ()
    samples: tuple[Samples, ...] = ()
    heap_graphs: tuple[HeapGraph, ...] = ()
    notices: tuple[Notice, ...] = ()
    start_time: int = 0
    is_archive: bool = False
    end_time: int = 0
    """When the recording stopped, in trace time, or 0 if that is unknown."""
    exited_pids: Collection[int] = ()
    missing_heaps: Sequence[str] = ()
    """The heaps that the Perfetto config asked to profile, but that have no dump in the trace."""
    stack_table: StackTable
    faulty_samples: Sequence[FaultySamples] = ()
    """The samples that lost all or part of their stacks. `notices` gives their total counts."""
    stackless_processes: Sequence[Process] = ()
    """The processes that were sampled, but none of whose samples has a stack."""
    known: KnownSymbols = field(default_factory=KnownSymbols)
    unix_times: Sequence[tuple[int, int]] = ()
    """Pairs of a trace time and the matching Unix time, in ascending order."""
    config_text: Callable[[], str] = str
    recording: object | None = None
    """The data needed to copy the input file and append symbols, if its format allows that."""
    read_slices: Callable[[], Slices] = Slices
    is_system_trace: bool = False
    """The trace may hold slices, and was not configured to hold any other kind of profile."""

    def __repr__(self) -> str:
        return f"<Trace {self.name}>"

    @property
    def config(self) -> str:
        """The config that recorded the trace, in protobuf's text format, or an empty string."""
        return self.config_text()

    @cached_property
    def slices(self) -> Slices:
        """The trace's slices, start-ups and frames. The first use reads the file again."""
        return self.read_slices()

    @property
    def kinds(self) -> list[Kind]:
        """The kinds of profile in the trace. `slices` is listed only if there is no other kind."""
        if self.is_system_trace:
            return [Kind.SLICES] if self.slices.has_thread_slices else []
        held = {samples.kind for samples in self.samples}
        if any(len(dump.stack_indexes) for dump in self.heap_dumps):
            held.add(Kind.HEAP)
        if self.heap_graphs:
            held.add(Kind.JAVA_HEAP)
        return [kind for kind in Kind if kind in held]

    @property
    def heaps(self) -> list[list[HeapDump]]:
        """The dumps of each heap of each process. `dump=N` selects the dump at index N - 1."""
        heaps: dict[tuple[ProcessId, str], list[HeapDump]] = {}
        for dump in self.heap_dumps:
            heaps.setdefault((id_of(dump), dump.heap), []).append(dump)
        return list(heaps.values())

    @property
    def frames(self) -> list[Frame]:
        """The distinct frames that samples use."""
        return list(self.stack_table.frames.take(self.frame_shares > 0))

    @property
    def libraries(self) -> list[Library]:
        """The libraries that samples use."""
        used = self.stack_table.frames.take(self.frame_shares > 0)
        mappings = picked(used.mappings, distinct(used.mapping_rows))
        return sorted({mapping.library for mapping in mappings if mapping})

    @cached_property
    def process_by_id(self) -> dict[ProcessId, Process]:
        return {id_of(process): process for process in (*self.stackless_processes, *self.processes)}

    @cached_property
    def frame_shares(self) -> NDArray[np.float64]:
        return shares_of(self, self.heap_dumps, [samples.stack_indexes for samples in self.samples])


def shares_of(trace: Trace, dumps: Iterable[HeapDump], sampled: list[Ints]) -> NDArray[np.float64]:
    """Return each frame's share of stack frames, by bytes in `dumps` and by count in `sampled`."""
    by_bytes = [(dump.stack_indexes, dump.counters[:, ALLOC_BYTES]) for dump in dumps]
    return trace.stack_table.frame_shares(by_bytes, [(stacks, np.ones(1)) for stacks in sampled])


def unix_time(trace: Trace, trace_time: int) -> int:
    """Convert a trace time to Unix time. Return 0 if the trace has no Unix times."""
    if not trace.unix_times:
        return 0
    latest = bisect_right(trace.unix_times, trace_time, key=lambda pair: pair[0]) - 1
    then, unix_then = trace.unix_times[max(latest, 0)]
    return unix_then + trace_time - then


def require_trace(value: object) -> None:
    if not isinstance(value, Trace):
        raise TypeError(f"a Trace is needed, as `load` gives, not a {type(value).__name__}")


def require_stacks(trace: Trace) -> None:
    if trace.is_system_trace or not trace.kinds:
        lines = ["holds no usable profile.", *map(str, trace.notices)]
        lines += [_NO_PROFILER] if trace.is_system_trace else []
        raise NoProfileError.about(trace.name, joined(LINE_BREAK, lines))


def without_details(lines: Lines) -> Lines:
    """Reduce source lines to the fields of Perfetto's ModuleSymbols: function, file and line."""
    return tuple(Line(line.function, line.file, line.line) for line in lines)
