"""A trace held in memory."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tracesym.errors import NoProfileError
from tracesym.model.frames import Frame, Library
from tracesym.model.notices import Notice, Progress, no_progress
from tracesym.model.stacks import Ints
from tracesym.trace.heap_dump import ALLOC_BYTES, HeapDump
from tracesym.trace.origin import Source
from tracesym.trace.processes import Process
from tracesym.trace.reader import Reader
from tracesym.trace.visitor import ProfileVisitor


class _Collector(ProfileVisitor):
    def __init__(self) -> None:
        self.heap_dumps: list[HeapDump] = []
        self.processes: list[Process] = []
        self.notices: list[Notice] = []

    def on_heap_dump(self, dump: HeapDump) -> None:
        self.heap_dumps.append(dump)

    def on_process(self, process: Process) -> None:
        self.processes.append(process)

    def on_notice(self, notice: Notice) -> None:
        self.notices.append(notice)


class Trace:
    """The profile data of a trace. `load` makes one."""

    def __init__(self, contents: "Contents") -> None:
        self._contents = contents

    def __repr__(self) -> str:
        return f"<Trace {self.name}>"

    @property
    def name(self) -> str:
        """The path it was loaded from, for messages."""
        return self._contents.name

    @property
    def is_archive(self) -> bool:
        """Whether it came in a zip or a tar, and so is written back as a bundle."""
        return self._contents.recording.is_archive

    @property
    def frames(self) -> list[Frame]:
        """The distinct frames that samples use."""
        contents = self._contents
        return [contents.tables.frames[index] for index in contents.used_frames.tolist()]

    @property
    def libraries(self) -> list[Library]:
        """The libraries that samples use."""
        mappings = dict.fromkeys(frame.mapping for frame in self.frames)
        return sorted({mapping.library for mapping in mappings if mapping})

    @property
    def processes(self) -> list[Process]:
        """The processes that were profiled."""
        return list(self._contents.processes.values())

    @property
    def heap_dumps(self) -> list[HeapDump]:
        return list(self._contents.heap_dumps)

    @property
    def notices(self) -> list[Notice]:
        """Faults of the file and of the recording."""
        return list(self._contents.notices)

    @property
    def start_time(self) -> int:
        """In nanoseconds of trace time, which usually counts from boot."""
        return self._contents.start_time

    @property
    def config(self) -> str:
        """The config that recorded it, in protobuf's text form, or nothing."""
        from google.protobuf import text_format
        from google.protobuf.message import DecodeError
        from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import TraceConfig

        try:
            return text_format.MessageToString(TraceConfig.FromString(self._contents.config))
        except DecodeError:
            return ""


class Contents:
    """Everything read from a trace, for the layers above. `Trace` is its public face."""

    def __init__(self, source: Source, progress: Progress = no_progress) -> None:
        collected = _Collector()
        reader = Reader(source, collected)
        reader.read(progress)
        self.name = reader.recording.origin.name
        self.recording = reader.recording
        self.tables = reader.tables
        self.clocks = reader.clocks
        self.symbols = reader.symbols
        self.config = reader.config
        self.id_histories = {key: sequence.history for key, sequence in reader.sequences.items()}
        self.heap_dumps = collected.heap_dumps
        self.processes = {(p.machine_id, p.pid): p for p in collected.processes}
        self.notices = collected.notices

    @staticmethod
    def of(trace: Trace) -> "Contents":
        return trace._contents

    @cached_property
    def start_time(self) -> int:
        times = [self.clocks.first_snapshot, *(dump.time for dump in self.heap_dumps)]
        return min((time for time in times if time is not None), default=0)

    @cached_property
    def used_frames(self) -> Ints:
        """The indexes of the frames that samples use."""
        return np.flatnonzero(self._frame_weights > 0)

    @property
    def frame_shares(self) -> NDArray[np.float64]:
        """Each frame's share of all stack frames, weighted by allocated bytes."""
        shares: NDArray[np.float64] = self._frame_weights / (self._frame_weights.sum() or 1)
        return shares

    @cached_property
    def _frame_weights(self) -> NDArray[np.float64]:
        stacks = self.tables.stacks
        weights = np.zeros(len(stacks))
        is_used = np.zeros(len(stacks), bool)
        for dump in self.heap_dumps:
            weights[dump.stack_indexes] += dump.counters[:, ALLOC_BYTES]
            is_used[dump.stack_indexes] = True
        # A trifle marks a stack that is used but weighs nothing, as outside a dump_at_max peak.
        weights = np.maximum(weights, is_used * 1e-30)
        return stacks.entry_weights(weights, len(self.tables.frames))

    def require_profile(self) -> None:
        if not len(self.used_frames):
            reasons = "".join(f"\n  {notice}" for notice in self.notices)
            raise NoProfileError(f"{self.name}: holds no usable profile.{reasons}")
