"""Walking a Perfetto trace, and passing each packet to the reader for its kind of data."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import cast

import numpy as np

from tracesym._proto import packets_pb2 as pb
from tracesym.base import limits
from tracesym.base.errors import MalformedError
from tracesym.core.ragged import distinct
from tracesym.inputs.origin import Opened
from tracesym.inputs.perfetto import framing, stored_symbols
from tracesym.inputs.perfetto.clocks import advance_incremental_clock, packet_times
from tracesym.inputs.perfetto.config import config_text
from tracesym.inputs.perfetto.context import Context, SequenceReader
from tracesym.inputs.perfetto.ftrace_names import add_thread_names
from tracesym.inputs.perfetto.health import ErrorStacks, Fault
from tracesym.inputs.perfetto.heap_dumps import HeapReader
from tracesym.inputs.perfetto.heap_graphs import HeapGraphReader
from tracesym.inputs.perfetto.lifecycle import Lifecycle
from tracesym.inputs.perfetto.perf_samples import PerfReader
from tracesym.inputs.perfetto.recording import Recording, blaming
from tracesym.inputs.perfetto.sequence import NEEDS_STATE, STATE_CLEARED, PacketSequence
from tracesym.inputs.perfetto.stack_sources import (
    StackSampleReader,
    StreamingProfileReader,
    TrackEventReader,
)
from tracesym.model.heap_graph import HeapGraph
from tracesym.model.kinds import Kind
from tracesym.model.notices import Notice
from tracesym.model.recordings import (
    ART_HEAP,
    NAMES_BEFORE_START_UP,
    HeapDump,
    Process,
    ProcessId,
    Samples,
    ThreadId,
    id_of,
    time_spans,
)
from tracesym.model.slices import Slices
from tracesym.model.stack_table import StackTable
from tracesym.model.trace import KnownSymbols, Trace

_ALWAYS_WITH_STACKS = ("perf_sample", "stack_sample", "streaming_profile_packet")
_ONLY_DUMP_CUT_OFF = Notice(Fault.DUMP_CUT_OFF.code, "Any heap dump in the trace is cut off.")
_PROFILE_READERS: dict[str, type[SequenceReader]] = {
    "heap_graph": HeapGraphReader,
    "perf_sample": PerfReader,
    "profile_packet": HeapReader,
    "stack_sample": StackSampleReader,
    "streaming_profile_packet": StreamingProfileReader,
    "track_event": TrackEventReader,
}


class Reader:
    """One pass over a trace. Each dump or batch of samples is passed to `emit` once complete."""

    def __init__(
        self,
        opened: Opened,
        tables: StackTable,
        emit: Callable[[HeapDump | Samples | HeapGraph], None],
    ) -> None:
        self._opened = opened
        self._recording = Recording(opened)
        self._machine_of: Callable[[int], int] = int
        """Converts a machine id in the current archive member to an id in the whole trace."""
        self.context = Context(self._emit, tables)
        self._pass_on = emit
        self._expander = framing.Expander(opened.origin.size)
        self._sampled_threads: dict[ThreadId, int] = {}
        """The time of the last sample of each sampled thread."""
        self._has_ftrace = self._has_track_events = self._has_frames = False
        self._error_stacks = ErrorStacks(tables)
        self._grand_total = 0.0
        self._known = KnownSymbols()
        self._sequences: dict[tuple[int, int], PacketSequence] = {}
        """The current archive member's packet sequences, keyed by machine id and sequence id."""
        self._config = b""
        self._profiled: dict[Kind, set[ProcessId]] = defaultdict(set)
        self._lifecycle = Lifecycle()
        self._member_count = 0
        self._recordings_by_heap: dict[tuple[ProcessId, str], set[int]] = defaultdict(set)
        """For each heap, the numbers of the archive members that contain dumps of that heap."""
        self._first_times: list[int] = []
        self._readers: dict[PacketSequence, dict[str, SequenceReader]] = {}

    def read(self) -> Trace:
        """Read the trace. The result omits the dumps and samples that were passed to `emit`."""
        with blaming(self._recording.origin):
            for member, batches in self._recording.read(self._opened.members):
                self._machine_of = partial(self._recording.manifest.machine_id, member)
                self._sequences, self._member_count = {}, self._member_count + 1
                for batch in batches:
                    self._read_batch(batch)
                    self._opened.report()
                for sequence in self._sequences.values():
                    self._end_sequence(sequence)
            if self._has_ftrace:
                add_thread_names(self.context.names, self._recording, self._sampled_threads)
        # This reference cycle would keep the whole trace in memory until a garbage collection.
        del self.context.emit
        return self._trace()

    def _read_batch(self, batch: framing.Batch, is_inner: bool = False) -> None:
        if batch.run.is_plain:
            self._read_plain(batch)
        for packet in batch.packets:
            if packet.WhichOneof("data") not in framing.COMPRESSED:
                self._read_packet(packet)
                continue
            if is_inner:
                raise MalformedError("a compressed packet holds another")
            for inner in framing.batches_in(self._expander.expand(packet)):
                self._read_batch(inner, is_inner=True)

    def _read_plain(self, batch: framing.Batch) -> None:
        """Read perf samples, interned data, ftrace and slices in bulk: most of a large trace."""
        records, run, _ = batch
        sequence = self._sequence(run.machine_id, run.sequence_id)
        needs_state = run.has_interned_data or run.has_samples
        has_timed_samples = run.has_samples and sequence.incremental_clocks
        if has_timed_samples or (needs_state and not sequence.is_valid):
            for packet in pb.Trace.FromString(bytes(records)).packet:
                self._read_packet(packet)
            return
        sequence.has_begun = True
        self._has_ftrace |= run.has_ftrace
        self._has_track_events |= run.has_track_events
        if run.has_frames:
            self._has_frames = True
            self.context.names.mention_drawing(records, sequence.machine_id)
        if sequence.incremental_clocks:
            packet_times(framing.packets_in(records), sequence)
        if run.has_interned_data:
            sequence.intern_from(records)
        if run.has_samples:
            cast(PerfReader, self._reader(sequence, "perf_sample")).read_records(records)

    def _read_packet(self, packet: pb.TracePacket) -> None:
        sequence = self._sequence(packet.machine_id, packet.trusted_packet_sequence_id)
        flags = packet.sequence_flags
        if flags & STATE_CLEARED or packet.incremental_state_cleared:
            self._clear(sequence, is_new_writer=packet.first_packet_on_sequence)
        elif packet.previous_packet_dropped:
            sequence.invalidate()
        sequence.has_begun = True
        if packet.HasField("trace_packet_defaults"):
            self._settle(sequence)
            sequence.defaults = packet.trace_packet_defaults
        if interned_data := packet.interned_data:
            sequence.intern(interned_data)
        if sequence.incremental_clocks:
            advance_incremental_clock(packet, sequence)
        if not (kind := packet.WhichOneof("data")):
            return
        self._has_track_events |= kind == "track_event"
        if flags & NEEDS_STATE and not sequence.is_valid:
            self.context.health.count(Fault.CALLSTACKS_LOST, Kind.CPU, kind in _ALWAYS_WITH_STACKS)
        elif kind in _PROFILE_READERS:
            self._reader(sequence, kind).read(packet)
        else:
            self._read_metadata(kind, packet, sequence)

    def _sequence(self, machine_id: int, sequence_id: int) -> PacketSequence:
        if (key := (machine_id, sequence_id)) not in self._sequences:
            self._sequences[key] = PacketSequence(self.context.tables, self._machine_of(machine_id))
            self._readers[self._sequences[key]] = {}
        return self._sequences[key]

    def _reader(self, sequence: PacketSequence, kind: str) -> SequenceReader:
        if kind not in (readers := self._readers[sequence]):
            readers[kind] = _PROFILE_READERS[kind](sequence, self.context)
        return readers[kind]

    def _read_metadata(self, kind: str, packet: pb.TracePacket, sequence: PacketSequence) -> None:
        names, machine_id = self.context.names, sequence.machine_id
        match kind:
            case "profiled_frame_symbols":
                span = sequence.span
                sequence.frame_symbols.append((span, packet.profiled_frame_symbols))
            case "module_symbols":
                stored_symbols.add_module(self._known, packet.module_symbols, machine_id)
            case "deobfuscation_mapping":
                stored_symbols.add_renames(self._known, packet.deobfuscation_mapping)
            case "clock_snapshot":
                self.context.clocks.add_snapshot(packet.clock_snapshot, sequence)
            case "remote_clock_sync":
                self.context.clocks.add_sync(packet.remote_clock_sync, machine_id)
            case "ftrace_events":
                self._has_ftrace = True
            case "art_process_metadata":
                names.add_art_metadata(packet.art_process_metadata, machine_id)
            case "trace_config":
                self._config = packet.trace_config
                self.context.config.add(pb.TraceConfig.FromString(self._config))
            case "trace_stats":
                self._lifecycle.add_stats(packet.trace_stats)
            case "service_event":
                time = self.context.clocks.time_of(packet, sequence) or 0
                self._lifecycle.add_event(packet.service_event, time)
            case "streaming_allocation":
                self.context.health.count(Fault.STREAMED_ALLOCATIONS, Kind.HEAP)
            case "packages_list":
                names.add_packages(packet.packages_list, machine_id)
            case "process_tree":
                time = self.context.clocks.time_of(packet, sequence) or 0
                names.add_tree(packet.process_tree, machine_id, time)
            case "frame_timeline_event":
                self._has_frames = True
                names.mention_drawing(framing.record_of(packet), machine_id)
            case "process_descriptor":
                names.add_process(packet.process_descriptor, machine_id)
            case "thread_descriptor":
                sequence.thread = packet.thread_descriptor
                names.add_thread(sequence.thread, machine_id)
            case "track_descriptor":
                names.add_track(track := packet.track_descriptor, machine_id)
                sequence.thread = track.thread if track.HasField("thread") else sequence.thread

    def _clear(self, sequence: PacketSequence, is_new_writer: bool) -> None:
        # A new writer means that a second trace was concatenated, whose counters start from zero.
        (self._end_sequence if is_new_writer else self._settle)(sequence)
        sequence.clear()

    def _settle(self, sequence: PacketSequence) -> None:
        sequence.span.resolve()
        for reader in self._readers[sequence].values():
            reader.settle()
        for span, symbols in sequence.frame_symbols:
            stored_symbols.add_frame(self._known, symbols, span, sequence.history)
        sequence.frame_symbols.clear()

    def _end_sequence(self, sequence: PacketSequence) -> None:
        self._settle(sequence)
        readers, self._readers[sequence] = self._readers[sequence], {}
        for reader in readers.values():
            reader.finish()
        if sequence.lost_packets:
            kinds: list[Kind | None] = [it.kind for it in readers.values() if it.kind != Kind.EVENT]
            if not kinds and len(sequence.history.frames):
                kinds = [None]  # The sequence has frames, but their kind of profile is unknown.
            for kind in kinds:
                self.context.health.count(Fault.PACKETS_LOST, kind)

    def _emit(self, recorded: HeapDump | Samples | HeapGraph) -> None:
        if isinstance(recorded, Samples):
            self.context.health.sample_count += len(recorded)
            first_times: dict[int, int] = {}
            for pid, tid, first, last in time_spans(recorded):
                first_times[pid] = min(first, first_times.get(pid, first))
                thread = ProcessId(recorded.machine_id, pid), tid
                self._sampled_threads[thread] = max(last, self._sampled_threads.get(thread, last))
        else:
            first_times = {recorded.pid: recorded.time}
        for pid, time in first_times.items():
            self.context.names.mention(key := ProcessId(recorded.machine_id, pid), time)
            self._profiled[_kind_of(recorded)].add(key)
            self._first_times.append(time)
        self._grand_total += _magnitude(recorded)
        if self._grand_total > limits.TOTAL_COUNT:
            raise MalformedError("its sizes or counts add up past the limit of 2^62")
        if isinstance(recorded, HeapDump):
            self._error_stacks.add(recorded)
            self._recordings_by_heap[id_of(recorded), recorded.heap].add(self._member_count)
        self._pass_on(recorded)

    def _trace(self) -> Trace:
        recording, clocks, health = self._recording, self.context.clocks, self.context.health
        recording.id_histories = {key: writer.history for key, writer in self._sequences.items()}
        names, profiled = self.context.names, set().union(*self._profiled.values())
        processes = names.processes(profiled)
        target = self.context.config.only_target
        if target and len(processes) == 1 and processes[0].name in NAMES_BEFORE_START_UP:
            processes = [processes[0]._replace(name=target)]
        sampled = {
            ProcessId(faulty.machine_id, pid)
            for faulty in health.faulty_samples
            for pid in distinct(faulty.pids).tolist()
        }
        return Trace(
            name=recording.origin.name,
            processes=tuple(processes),
            notices=(*recording.notices, *self._notices(processes)),
            faulty_samples=health.faulty_samples,
            stackless_processes=list(map(names.process, sampled - profiled)),
            missing_heaps=self._missing_heaps(),
            end_time=self._lifecycle.end_time,
            start_time=min(self._first_times + clocks.snapshot_times(), default=0),
            is_archive=recording.is_archive,
            stack_table=self.context.tables,
            known=self._known,
            unix_times=clocks.unix_times(),
            config_text=partial(config_text, self._config),
            recording=recording,
            read_slices=self._slice_source() if self._may_have_slices else Slices,
            is_system_trace=self._is_system_trace,
        )

    def _slice_source(self) -> Callable[[], Slices]:
        from tracesym.inputs.perfetto.slices.reader import SliceSource

        clocks, names, config = self.context.clocks, self.context.names, self.context.config
        return SliceSource(self._recording, clocks, names, self._lifecycle, config)

    @property
    def _may_have_slices(self) -> bool:
        return self._has_ftrace or self._has_track_events or self._has_frames

    @property
    def _is_system_trace(self) -> bool:
        return self._may_have_slices and not self._profiled and not self.context.config.has_profiler

    def _notices(self, processes: list[Process]) -> list[Notice]:
        config, health, names = self.context.config, self.context.health, self.context.names
        self._error_stacks.correct(health)
        has_data = processes or self._is_system_trace
        if has_data and self._recording.is_whole and not self._lifecycle.is_finished:
            health.count(Fault.UNFINISHED, kind=None)
        health.count(Fault.FLUSH_FAILED, None, self._lifecycle.has_failed_flush)
        for buffer in self._lifecycle.full_buffers:
            for kind in config.kinds_in(buffer):
                health.count(Fault.BUFFER_FULL, kind)
        for (process, _), recordings in self._recordings_by_heap.items():
            health.count(Fault.SEVERAL_RECORDINGS, Kind.HEAP, len(recordings) - 1, process)
        own_names = {id_of(process): process.name for process in processes}
        notices = health.notices(lambda key: own_names.get(key) or names.process(key).name)
        if self._is_system_trace:
            return notices
        if not processes:
            is_whole = self._recording.is_whole
            return notices or (config.why_no_profile() if is_whole else [_ONLY_DUMP_CUT_OFF])
        by_kind = {kind: names.processes(keys) for kind, keys in self._profiled.items()}
        # A process that heapprofd rejected already has a notice, so do not report it as missing.
        by_kind[Kind.HEAP] = [*by_kind.get(Kind.HEAP, ()), *map(names.process, health.rejected)]
        return [*notices, *config.missing_targets(by_kind)]

    def _missing_heaps(self) -> list[str]:
        """Return the configured heaps that have no dump. Ignore ART's: many processes lack it."""
        dumped = {heap for _, heap in self._recordings_by_heap} | {ART_HEAP}
        return [heap for heap in dict.fromkeys(self.context.config.heaps) if heap not in dumped]


def _kind_of(recorded: HeapDump | Samples | HeapGraph) -> Kind:
    if isinstance(recorded, Samples):
        return recorded.kind
    return Kind.HEAP if isinstance(recorded, HeapDump) else Kind.JAVA_HEAP


def _magnitude(recorded: HeapDump | Samples | HeapGraph) -> float:
    if isinstance(recorded, HeapGraph):
        columns = [recorded.sizes, recorded.native_sizes]
    else:
        columns = [recorded.values if isinstance(recorded, Samples) else recorded.counters]
    return sum(float(np.abs(column.astype(float)).sum()) for column in columns)
