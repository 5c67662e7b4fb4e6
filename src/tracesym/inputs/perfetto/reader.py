"""Walking a trace's packets and handing each to the code that understands it."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
from google.protobuf.message import DecodeError

from tracesym._proto import packets_pb2 as pb
from tracesym.base import limits
from tracesym.base.containers import Member
from tracesym.base.errors import MalformedError
from tracesym.core.ragged import distinct_rows
from tracesym.inputs.origin import Origin
from tracesym.inputs.perfetto import framing, stored_symbols
from tracesym.inputs.perfetto.clocks import advance_incremental_clock
from tracesym.inputs.perfetto.context import Context, SequenceReader
from tracesym.inputs.perfetto.ftrace_names import thread_names
from tracesym.inputs.perfetto.health import ErrorStacks, Fault
from tracesym.inputs.perfetto.heap_dumps import HeapReader
from tracesym.inputs.perfetto.heap_graphs import HeapGraphReader
from tracesym.inputs.perfetto.perf_samples import PerfReader
from tracesym.inputs.perfetto.recording import Recording, blaming
from tracesym.inputs.perfetto.sequence import NEEDS_STATE, STATE_CLEARED, Writer
from tracesym.inputs.perfetto.stack_sources import (
    StackSampleReader,
    StreamingProfileReader,
    TrackEventReader,
)
from tracesym.model.recordings import HeapDump, HeapGraph, ProcessId, Samples
from tracesym.model.stack_table import StackTable
from tracesym.model.trace import KnownSymbols, Trace

_ALWAYS_WITH_STACKS = ("perf_sample", "stack_sample", "streaming_profile_packet")
_PROFILE_READERS: dict[str, type[SequenceReader]] = {
    "heap_graph": HeapGraphReader,
    "perf_sample": PerfReader,
    "profile_packet": HeapReader,
    "stack_sample": StackSampleReader,
    "streaming_profile_packet": StreamingProfileReader,
    "track_event": TrackEventReader,
}


class Reader:
    """One pass over one trace. Each dump and batch of samples goes to `emit` once it is whole."""

    def __init__(
        self,
        origin: Origin,
        tables: StackTable,
        emit: Callable[[HeapDump | Samples | HeapGraph], None],
    ) -> None:
        self._recording = Recording(origin)
        self.context = Context(self._emit, tables)
        self._pass_on = emit
        self._expander = framing.Expander(origin.size)
        self._sampled_threads: set[tuple[ProcessId, int]] = set()
        self._has_ftrace = False
        self._error_stacks = ErrorStacks(tables)
        self._grand_total = 0.0
        self._known = KnownSymbols()
        self._sequences: dict[tuple[int, int], Writer] = {}
        """By machine and id. Each member of an archive has its own."""
        self._config = b""
        self._profiled: set[ProcessId] = set()
        self._first_times: list[int] = []
        self._readers: dict[Writer, dict[str, SequenceReader]] = {}

    def read(self, members: Iterable[Member], progress: Callable[[], None]) -> Trace:
        """The trace, without what has been emitted."""
        with blaming(self._recording.origin):
            for batches in self._recording.read(members):
                self._sequences = {}
                for batch in batches:
                    self._read_packets(batch)
                    progress()
                for sequence in self._sequences.values():
                    self._end_sequence(sequence)
            nameless = self.context.names.nameless(self._sampled_threads)
            if nameless and self._has_ftrace:
                found = thread_names(self._recording, nameless)
                self.context.names.add_scheduled(self._sampled_threads, found)
        return self._trace()

    def _read_packets(self, packets: Iterable[pb.TracePacket], is_inner: bool = False) -> None:
        sequences, readers = self._sequences, self._readers
        for packet in packets:
            kind = packet.WhichOneof("data")
            if kind in framing.COMPRESSED:
                if is_inner:
                    raise MalformedError("a compressed packet holds another")
                self._read_packets(pb.Trace.FromString(self._expander.expand(packet)).packet, True)
                continue
            key = packet.machine_id, packet.trusted_packet_sequence_id
            if (sequence := sequences.get(key)) is None:
                sequence = sequences[key] = Writer(self.context.tables, packet.machine_id)
                readers[sequence] = {}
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
            if not kind:
                continue
            if flags & NEEDS_STATE and not sequence.is_valid:
                self.context.health.count(Fault.CALLSTACKS_LOST, kind in _ALWAYS_WITH_STACKS)
            elif reader := readers[sequence].get(kind):
                reader.read(packet)
            elif kind in _PROFILE_READERS:
                readers[sequence][kind] = _PROFILE_READERS[kind](sequence, self.context)
                readers[sequence][kind].read(packet)
            else:
                self._read_metadata(kind, packet, sequence)

    def _read_metadata(self, kind: str, packet: pb.TracePacket, sequence: Writer) -> None:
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
                self.context.health.add_config(pb.TraceConfig.FromString(self._config))
            case "streaming_allocation":
                self.context.health.count(Fault.STREAMED_ALLOCATIONS)
            case "packages_list":
                names.add_packages(packet.packages_list, machine_id)
            case "process_tree":
                time = self.context.clocks.time_of(packet, sequence) or 0
                names.add_tree(packet.process_tree, machine_id, time)
            case "frame_timeline_event":
                for _, start in packet.frame_timeline_event.ListFields():
                    names.mention(ProcessId(machine_id, start.pid), packet.timestamp)
            case "process_descriptor":
                names.add_process(packet.process_descriptor, machine_id)
            case "thread_descriptor":
                sequence.thread = packet.thread_descriptor
                names.add_thread(sequence.thread, machine_id)
            case "track_descriptor":
                names.add_track(track := packet.track_descriptor, machine_id)
                sequence.thread = track.thread if track.HasField("thread") else sequence.thread

    def _clear(self, sequence: Writer, is_new_writer: bool) -> None:
        # After two traces were concatenated, the second counts from zero.
        (self._end_sequence if is_new_writer else self._settle)(sequence)
        sequence.clear()

    def _settle(self, sequence: Writer) -> None:
        sequence.span.resolve()
        for reader in self._readers[sequence].values():
            reader.settle()
        for span, symbols in sequence.frame_symbols:
            stored_symbols.add_frame(self._known, symbols, span, sequence.history)
        sequence.frame_symbols.clear()

    def _end_sequence(self, sequence: Writer) -> None:
        self._settle(sequence)
        readers, self._readers[sequence] = self._readers[sequence], {}
        for reader in readers.values():
            reader.finish()
        has_profile = readers.keys() - {"track_event"} or sequence.history.frames
        self.context.health.count(Fault.PACKETS_LOST, bool(sequence.lost_packets and has_profile))

    def _emit(self, recorded: HeapDump | Samples | HeapGraph) -> None:
        if isinstance(recorded, Samples):
            latest_first = np.argsort(recorded.times)[::-1]
            pids, times = recorded.pids[latest_first], recorded.times[latest_first]
            first_times = dict(zip(pids.tolist(), times.tolist(), strict=True))
            for pid, tid in distinct_rows(recorded.pids, recorded.tids)[0]:
                self._sampled_threads.add((ProcessId(recorded.machine_id, pid), tid))
        else:
            first_times = {recorded.pid: recorded.time}
        for pid, time in first_times.items():
            self.context.names.mention(key := ProcessId(recorded.machine_id, pid), time)
            self._profiled.add(key)
            self._first_times.append(time)
        self._grand_total += _magnitude(recorded)
        if self._grand_total > limits.TOTAL_COUNT:
            raise MalformedError("its sizes or counts add up past the limit of 2^62")
        if not isinstance(recorded, HeapGraph):
            self._error_stacks.add(recorded)
        self._pass_on(recorded)

    def _trace(self) -> Trace:
        recording, clocks, health = self._recording, self.context.clocks, self.context.health
        recording.id_histories = {key: writer.history for key, writer in self._sequences.items()}
        self._error_stacks.correct(health)
        processes = self.context.names.processes(self._profiled)
        if len(processes) == 1 and not processes[0].name:
            processes = [processes[0]._replace(name=health.only_target)]
        return Trace(
            name=recording.origin.name,
            processes=processes,
            notices=recording.notices + health.notices(bool(processes), recording.is_whole),
            start_time=min(self._first_times + clocks.snapshot_times(), default=0),
            is_archive=recording.is_archive,
            stack_table=self.context.tables,
            known=self._known,
            unix_times=clocks.unix_times(),
            config_text=partial(_config_text, self._config),
            recording=recording,
        )


def _magnitude(recorded: HeapDump | Samples | HeapGraph) -> float:
    if isinstance(recorded, HeapGraph):
        columns = [recorded.sizes, recorded.native_sizes]
    else:
        columns = [recorded.values if isinstance(recorded, Samples) else recorded.counters]
    return sum(float(np.abs(column.astype(float)).sum()) for column in columns)


def _config_text(config: bytes) -> str:
    from google.protobuf import text_format
    from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import TraceConfig

    try:
        return text_format.MessageToString(TraceConfig.FromString(config))
    except DecodeError:
        return ""
