"""Walking a trace's packets and handing each to the code that understands it."""

from collections.abc import Iterable

import numpy as np
from google.protobuf.message import DecodeError

from tracesym._proto import packets_pb2 as pb
from tracesym.base.errors import InputError
from tracesym.inputs.origin import Origin
from tracesym.inputs.perfetto import framing
from tracesym.inputs.perfetto.announcer import Announcer, overrides
from tracesym.inputs.perfetto.clocks import advance_incremental_clock
from tracesym.inputs.perfetto.context import Context, SequenceReader
from tracesym.inputs.perfetto.heap_dump import HeapDump
from tracesym.inputs.perfetto.heap_dumps import HeapReader
from tracesym.inputs.perfetto.heap_graph import HeapGraph
from tracesym.inputs.perfetto.heap_graphs import HeapGraphReader
from tracesym.inputs.perfetto.perf_samples import PerfReader
from tracesym.inputs.perfetto.recording import Recording
from tracesym.inputs.perfetto.samples import Samples
from tracesym.inputs.perfetto.sequence import NEEDS_STATE, STATE_CLEARED, Sequence
from tracesym.inputs.perfetto.stack_sources import (
    StackSampleReader,
    StreamingProfileReader,
    TrackEventReader,
)
from tracesym.inputs.perfetto.stored_symbols import StoredSymbols
from tracesym.inputs.perfetto.visitor import ProfileVisitor
from tracesym.model.notices import Progress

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
    """One pass over one trace."""

    def __init__(self, origin: Origin, visitor: ProfileVisitor) -> None:
        self.recording = Recording(origin)
        self.context = Context(self._emit)
        self.symbols = StoredSymbols(self.context.tables)
        self.sequences: dict[tuple[int, int], Sequence] = {}
        """By machine and id. Each member of an archive has its own; these are the last one's."""
        self.config = b""
        self._visitor = visitor
        self._announcer = Announcer(self.context.tables, visitor)
        self._profiled: set[tuple[int, int]] = set()
        self._readers: dict[Sequence, dict[str, SequenceReader]] = {}

    def read(self, progress: Progress) -> None:
        try:
            for batches in self.recording.read(progress):
                self.sequences = {}
                for batch in batches:
                    self._read_packets(batch)
                for sequence in self.sequences.values():
                    self._end_sequence(sequence)
        except DecodeError as error:
            raise InputError(f"{self.recording.origin.name}: damaged: {error}") from error
        self._finish()

    def _read_packets(self, packets: Iterable[pb.TracePacket], is_inner: bool = False) -> None:
        sequences, readers = self.sequences, self._readers
        for packet in packets:
            kind = packet.WhichOneof("data")
            if kind in framing.COMPRESSED:
                if is_inner:
                    raise DecodeError("a compressed packet holds another")
                self._read_packets(pb.Trace.FromString(framing.expand(packet)).packet, True)
                continue
            key = packet.machine_id, packet.trusted_packet_sequence_id
            if (sequence := sequences.get(key)) is None:
                sequence = sequences[key] = Sequence(self.context.tables, *key)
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
                self.context.health.count("callstacks-lost", kind in _ALWAYS_WITH_STACKS)
            elif reader := readers[sequence].get(kind):
                reader.read(packet)
            elif kind in _PROFILE_READERS:
                readers[sequence][kind] = _PROFILE_READERS[kind](sequence, self.context)
                readers[sequence][kind].read(packet)
            else:
                self._read_metadata(kind, packet, sequence)

    def _read_metadata(self, kind: str, packet: pb.TracePacket, sequence: Sequence) -> None:
        names, machine_id = self.context.names, sequence.machine_id
        match kind:
            case "profiled_frame_symbols":
                span = sequence.span
                sequence.frame_symbols.append((span, packet.profiled_frame_symbols))
            case "module_symbols":
                self.symbols.add_module(packet.module_symbols, machine_id)
            case "deobfuscation_mapping":
                self.symbols.add_renames(packet.deobfuscation_mapping)
            case "clock_snapshot":
                self.context.clocks.add_snapshot(packet.clock_snapshot, sequence)
            case "trace_config":
                self.config = packet.trace_config
                self.context.health.add_config(pb.TraceConfig.FromString(self.config))
            case "streaming_allocation":
                self.context.health.count("streamed-allocations")
            case "packages_list":
                names.add_packages(packet.packages_list, machine_id)
            case "process_tree":
                time = self.context.clocks.time_of(packet, sequence) or 0
                names.add_tree(packet.process_tree, machine_id, time)
            case "frame_timeline_event":
                for _, start in packet.frame_timeline_event.ListFields():
                    names.mention(machine_id, start.pid, packet.timestamp)
            case "process_descriptor":
                names.add_process(packet.process_descriptor, machine_id)
            case "thread_descriptor":
                sequence.thread = packet.thread_descriptor
                names.add_thread(sequence.thread, machine_id)
            case "track_descriptor":
                names.add_track(track := packet.track_descriptor, machine_id)
                sequence.thread = track.thread if track.HasField("thread") else sequence.thread

    def _clear(self, sequence: Sequence, is_new_writer: bool) -> None:
        # After two traces were concatenated, the second counts from zero.
        (self._end_sequence if is_new_writer else self._settle)(sequence)
        sequence.clear()

    def _settle(self, sequence: Sequence) -> None:
        sequence.span.resolve()
        for reader in self._readers[sequence].values():
            reader.settle()
        for span, symbols in sequence.frame_symbols:
            self.symbols.add_frame(symbols, span, sequence.history)
        sequence.frame_symbols.clear()

    def _end_sequence(self, sequence: Sequence) -> None:
        self._settle(sequence)
        readers, self._readers[sequence] = self._readers[sequence], {}
        for reader in readers.values():
            reader.finish()
        has_profile = readers.keys() - {"track_event"} or sequence.history.frames
        self.context.health.count("packets-lost", bool(sequence.lost_packets and has_profile))

    def _emit(self, profile: HeapDump | Samples | HeapGraph) -> None:
        self._announcer.catch_up()
        if isinstance(profile, Samples):
            latest_first = np.argsort(profile.times)[::-1]
            pids, times = profile.pids[latest_first].tolist(), profile.times[latest_first].tolist()
            first_times = dict(zip(pids, times, strict=True))
            self._visitor.on_samples(profile)
        elif isinstance(profile, HeapDump):
            first_times = {profile.pid: profile.time}
            self._visitor.on_heap_dump(profile)
        else:
            first_times = {profile.pid: profile.time}
            self._visitor.on_heap_graph(profile)
        for pid, time in first_times.items():
            self.context.names.mention(profile.machine_id, pid, time)
            self._profiled.add((profile.machine_id, pid))

    def _finish(self) -> None:
        visitor, health = self._visitor, self.context.health
        self._announcer.catch_up()
        if overrides(visitor, "on_symbols"):
            for frame, lines in self.symbols.of_frames(self.context.tables.frames).items():
                visitor.on_symbols(frame, lines)
        for process in self.context.names.processes(self._profiled):
            is_the_target = not process.name and len(self._profiled) == 1
            visitor.on_process(
                process._replace(name=health.only_target) if is_the_target else process
            )
        faults = health.notices(bool(self._profiled), self.recording.is_whole)
        for notice in self.recording.notices + faults:
            visitor.on_notice(notice)
