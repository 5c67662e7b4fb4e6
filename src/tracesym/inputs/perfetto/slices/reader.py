"""The pass over a Perfetto trace that reads its slices, and the pass that reads thread states."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from tracesym.core.ragged import Ints
from tracesym.inputs.perfetto import framing
from tracesym.inputs.perfetto.clocks import Clocks
from tracesym.inputs.perfetto.config import Config
from tracesym.inputs.perfetto.ftrace_names import add_thread_names
from tracesym.inputs.perfetto.lifecycle import Lifecycle
from tracesym.inputs.perfetto.processes import ProcessNames
from tracesym.inputs.perfetto.recording import Recording, blaming
from tracesym.inputs.perfetto.slices.atrace import read_atrace
from tracesym.inputs.perfetto.slices.bundles import BundleQueue, Bundles
from tracesym.inputs.perfetto.slices.frames import FrameTimeline
from tracesym.inputs.perfetto.slices.losses import FtraceCoverage
from tracesym.inputs.perfetto.slices.marks import Marks
from tracesym.inputs.perfetto.slices.replay import Piece, SequenceId, replay
from tracesym.inputs.perfetto.slices.scheduler import Scheduler
from tracesym.inputs.perfetto.slices.startups import with_startups
from tracesym.inputs.perfetto.slices.time_order import Columns, earliest_after, in_time_order
from tracesym.inputs.perfetto.slices.track_events import TrackEvents
from tracesym.model.notices import NO_WAKINGS, Notice
from tracesym.model.recordings import Process, ProcessId
from tracesym.model.slices import NEVER, DrawnFrames, Gap, Slices, StateChanges

_SEVERAL_RECORDINGS = Notice(
    "several-recordings",
    "The trace holds several recordings, so a slice of one may seem to last into the next.",
    "Pass each trace on its own.",
    invalidates_totals=True,
)
_NO_WAKINGS = Notice(
    NO_WAKINGS,
    "The trace does not say when threads woke, so their wait for a CPU counts as sleeping.",
    'Add ftrace_events: "sched/sched_waking" to the config.',
)


@dataclass(frozen=True)
class SliceSource:
    """A trace that was loaded, and what the first pass over it learned that slices need."""

    recording: Recording
    clocks: Clocks
    names: ProcessNames
    lifecycle: Lifecycle
    config: Config

    def __call__(self) -> Slices:
        with blaming(self.recording.origin):
            return _SlicePass(self).read()

    def state_changes(
        self, first_times: Ints, since: dict[int, int], tasks: Ints
    ) -> Iterator[StateChanges]:
        """Read the state changes of `tasks` from each machine's time `since` on, as a stream."""
        scheduler = Scheduler()

        def wanted(bundles: Bundles) -> Columns:
            changes = scheduler.changes(bundles)
            is_covered = changes.times >= since[bundles.machine_id]
            rows = np.flatnonzero(np.isin(changes.tasks, tasks) & is_covered)
            return [column[rows] for column in changes]

        with blaming(self.recording.origin):
            limits = earliest_after(first_times).tolist()
            batches = zip(map(wanted, self._bundles()), limits, strict=True)
            yield from map(StateChanges._make, in_time_order(batches))

    def _bundles(self) -> Iterator[Bundles]:
        queue = BundleQueue(self.clocks)
        for piece in replay(self.recording):
            yield from queue.add(piece)
        yield from queue.flush()


class _SlicePass:
    def __init__(self, source: SliceSource) -> None:
        self._source = source
        self._marks, self._coverage = Marks(), FtraceCoverage()
        self._frames = FrameTimeline(source.clocks)
        self._sequences: dict[SequenceId, TrackEvents] = {}
        self._sdk_versions: dict[int, int] = {}
        self._part = 0
        self._has_switches = self._has_wakings = False

    def read(self) -> Slices:
        queue = BundleQueue(self._source.clocks)
        for piece in replay(self._source.recording):
            for bundles in queue.add(piece):
                self._read_bundles(bundles)
            self._read_piece(piece)
        for bundles in queue.flush():
            self._read_bundles(bundles)
        for sequence in self._sequences.values():
            sequence.finish()
        return self._slices()

    def _read_bundles(self, bundles: Bundles) -> None:
        self._coverage.add(bundles)
        read_atrace(bundles, self._source.names, self._marks)
        self._has_switches = self._has_switches or bundles.has_switches
        self._has_wakings = self._has_wakings or bundles.has_wakings

    def _read_piece(self, piece: Piece) -> None:
        (sequence_id, content), source = piece, self._source
        if sequence_id.part != self._part:
            self._part = sequence_id.part
            for sequence in self._sequences.values():
                sequence.settle()
        if sequence_id not in self._sequences:
            context = source.clocks, source.names, self._marks
            self._sequences[sequence_id] = TrackEvents(sequence_id.machine_id, *context)
        sequence = self._sequences[sequence_id]
        if isinstance(content, framing.Batch):
            is_needed = content.run.has_track_events or content.run.has_interned_data
            sequence.read_records(content.records, is_needed)
            if content.run.has_frames:
                self._frames.read(content.records, sequence_id.machine_id)
        elif content.HasField("frame_timeline_event"):
            self._frames.read(framing.record_of(content), sequence_id.machine_id)
        else:
            if sdk_version := content.system_info.android_sdk_version:
                self._sdk_versions[sequence_id.machine_id] = sdk_version
            sequence.read_packet(content)

    def _slices(self) -> Slices:
        source, coverage, sequences = self._source, self._coverage, self._sequences.values()
        start = 0 if source.config.keeps_earlier_ftrace else source.lifecycle.start_time
        since = {machine: max(start, time) for machine, time in coverage.complete_from.items()}
        slices, frames = self._marks.paired(ftrace_since=since), self._frames.frames()
        end_time = max([coverage.last_time, *(sequence.last_time for sequence in sequences)])
        state_changes = partial(source.state_changes, coverage.first_times(), since)
        slices = replace(
            slices,
            frames=frames,
            processes=self._processes(slices, frames),
            end_time=end_time,
            gaps=[gap for gap in self._gaps(end_time) if gap.end > start],
            notices=list(self._notices()),
            state_changes=state_changes if self._has_switches else None,
        )
        return with_startups(slices, self._sdk_versions)

    def _processes(self, slices: Slices, frames: DrawnFrames) -> dict[ProcessId, Process]:
        source, last_seen = self._source, np.full(len(slices.owners), -1)
        np.maximum.at(last_seen, slices.owner_rows, slices.starts)
        in_use = zip(slices.owners, last_seen.tolist(), strict=True)
        threads = {(owner.process, owner.tid): time for owner, time in in_use if time >= 0}
        if self._coverage.last_time:
            add_thread_names(source.names, source.recording, threads)
        keys = sorted({*frames.processes, *(process for process, _ in threads)})
        return {key: source.names.process(key) for key in keys}

    def _gaps(self, end_time: int) -> Iterator[Gap]:
        config, lifecycle = self._source.config, self._source.lifecycle
        yield from (*self._coverage.gaps, *self._frames.gaps)
        for sequence in self._sequences.values():
            yield from sequence.gaps
        complete_from = max(self._coverage.complete_from.values(), default=0)
        if complete_from > lifecycle.start_time:
            yield Gap(0, complete_from)
        elif any(map(config.may_hold_slices, lifecycle.wrapped_buffers)):
            firsts = [it.first_time for it in self._sequences.values() if it.last_time]
            yield Gap(0, max(self._coverage.last_cpu_start, min(firsts, default=0)))
        if any(map(config.may_hold_slices, lifecycle.full_buffers)):
            yield Gap(min(self._coverage.first_cpu_end, end_time), NEVER)

    def _notices(self) -> Iterator[Notice]:
        if self._source.lifecycle.start_count > 1:
            yield _SEVERAL_RECORDINGS
        if self._has_switches and not self._has_wakings:
            yield _NO_WAKINGS
        if count := sum(sequence.timeless_count for sequence in self._sequences.values()):
            message = f"{count:,} TrackEvents are left out: no clock snapshot gives their times."
            fix = "Leave disable_clock_snapshotting unset, and raise buffers.size_kb."
            yield Notice("no-clock", message, fix, invalidates_totals=True)
