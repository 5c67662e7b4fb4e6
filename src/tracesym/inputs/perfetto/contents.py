"""Everything that was read from a trace, for the layers above. `Trace` is its public face."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tracesym.base.errors import NoProfileError
from tracesym.inputs.origin import Origin
from tracesym.inputs.perfetto.heap_dump import ALLOC_BYTES, HeapDump
from tracesym.inputs.perfetto.heap_graph import HeapGraph
from tracesym.inputs.perfetto.processes import Process
from tracesym.inputs.perfetto.reader import Reader
from tracesym.inputs.perfetto.samples import Samples
from tracesym.inputs.perfetto.visitor import ProfileVisitor
from tracesym.model.frames import Frame
from tracesym.model.notices import Notice, Progress, no_progress
from tracesym.model.ragged import Ints


class _Collector(ProfileVisitor):
    def __init__(self) -> None:
        self.heap_dumps: list[HeapDump] = []
        self.samples: list[Samples] = []
        self.heap_graphs: list[HeapGraph] = []
        self.processes: list[Process] = []
        self.notices: list[Notice] = []

    def on_heap_dump(self, dump: HeapDump) -> None:
        self.heap_dumps.append(dump)

    def on_samples(self, samples: Samples) -> None:
        self.samples.append(samples)

    def on_heap_graph(self, graph: HeapGraph) -> None:
        self.heap_graphs.append(graph)

    def on_process(self, process: Process) -> None:
        self.processes.append(process)

    def on_notice(self, notice: Notice) -> None:
        self.notices.append(notice)


class Contents:
    def __init__(self, origin: Origin, progress: Progress = no_progress) -> None:
        collected = _Collector()
        reader = Reader(origin, collected)
        reader.read(progress)
        self.name = reader.recording.origin.name
        self.recording = reader.recording
        self.tables = reader.context.tables
        self.clocks = reader.context.clocks
        self.symbols = reader.symbols
        self.config = reader.config
        self.id_histories = {key: sequence.history for key, sequence in reader.sequences.items()}
        self.heap_dumps = collected.heap_dumps
        self.samples = collected.samples
        self.heap_graphs = collected.heap_graphs
        self.processes = {(p.machine_id, p.pid): p for p in collected.processes}
        self.notices = collected.notices

    @cached_property
    def start_time(self) -> int:
        times = [self.clocks.first_snapshot, *(int(each.times.min()) for each in self.samples)]
        times += [dump.time for dumps in (self.heap_dumps, self.heap_graphs) for dump in dumps]
        return min((time for time in times if time is not None), default=0)

    @property
    def kinds(self) -> list[str]:
        held = {
            "heap": any(len(dump.stack_indexes) for dump in self.heap_dumps),
            "cpu": any(each.kind == "cpu" for each in self.samples),
            "java-heap": bool(self.heap_graphs),
            "event": any(each.kind == "event" for each in self.samples),
        }
        return [kind for kind, is_held in held.items() if is_held]

    @cached_property
    def used_frames(self) -> Ints:
        """The indexes of the frames that samples use."""
        return np.flatnonzero(self.frame_shares > 0)

    @cached_property
    def frame_shares(self) -> NDArray[np.float64]:
        """Each frame's share of all stack frames, by bytes or samples. Both kinds count alike."""
        stacks = self.tables.stacks
        by_bytes, by_samples, is_used = np.zeros((3, len(stacks)))
        for dump in self.heap_dumps:
            by_bytes[dump.stack_indexes] += dump.counters[:, ALLOC_BYTES]
            is_used[dump.stack_indexes] = 1
        for samples in self.samples:
            np.add.at(by_samples, samples.stack_indexes, 1)
        weights = sum(
            each / ((each * stacks.lengths).sum() or 1) for each in (by_bytes, by_samples)
        )
        # A trifle marks a stack that is used but weighs nothing, as outside a dump_at_max peak.
        shares = stacks.entry_weights(np.maximum(weights, is_used * 1e-30), len(self.tables.frames))
        shares /= shares.sum() or 1
        return shares

    def frames_of(self, process: Process) -> set[Frame]:
        """The frames that one process's samples use."""
        stacks: list[Ints] = [np.zeros(0, np.intp)]
        for dump in self.heap_dumps:
            if (dump.machine_id, dump.pid) == (process.machine_id, process.pid):
                stacks.append(dump.stack_indexes)
        for samples in self.samples:
            if samples.machine_id == process.machine_id:
                stacks.append(samples.stack_indexes[samples.pids == process.pid])
        taken = self.tables.stacks.take(np.unique(np.concatenate(stacks)))
        return {
            self.tables.frames[index] for index in taken.compact(len(self.tables.frames)).tolist()
        }

    def require_profile(self) -> None:
        if not self.kinds:
            reasons = "".join(f"\n  {notice}" for notice in self.notices)
            raise NoProfileError(f"{self.name}: holds no usable profile.{reasons}")
