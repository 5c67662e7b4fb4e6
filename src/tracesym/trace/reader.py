"""Walking a trace's packets and handing each to the code that understands it."""

from collections.abc import Callable, Iterable

from google.protobuf.message import DecodeError

from tracesym._proto import packets_pb2 as pb
from tracesym.errors import InputError
from tracesym.model.frames import Mapping
from tracesym.model.notices import Progress
from tracesym.trace import framing
from tracesym.trace.clocks import Clocks, advance_incremental_clock
from tracesym.trace.health import Health
from tracesym.trace.heap import HeapReader
from tracesym.trace.origin import Source
from tracesym.trace.processes import ProcessNames
from tracesym.trace.recording import Recording
from tracesym.trace.sequence import NEEDS_STATE, STATE_CLEARED, Sequence
from tracesym.trace.stored_symbols import StoredSymbols
from tracesym.trace.tables import Tables
from tracesym.trace.visitor import ProfileVisitor

_COMPRESSED = ("compressed_packets", "zstd_compressed_packets")


class Reader:
    """One pass over one trace."""

    def __init__(self, source: Source, visitor: ProfileVisitor) -> None:
        self.recording = Recording(source)
        self.tables = Tables()
        self.clocks = Clocks()
        self.symbols = StoredSymbols(self.tables)
        self.sequences: dict[tuple[int, int], Sequence] = {}
        """By machine and id. Each member of an archive has its own; these are the last one's."""
        self.config = b""
        self._visitor = visitor
        self._announcer = _Announcer(self.tables, visitor)
        self._health = Health()
        self._names = ProcessNames()
        self._profiled: dict[tuple[int, int], None] = {}
        self._heaps: dict[Sequence, HeapReader] = {}
        self._handlers: dict[str | None, Callable[[pb.TracePacket, Sequence], None]] = {
            "clock_snapshot": lambda p, s: self.clocks.add_snapshot(p.clock_snapshot, s),
            "module_symbols": lambda p, s: self.symbols.add_module(p.module_symbols, s.machine_id),
            "process_tree": lambda p, s: self._names.add_tree(p.process_tree, s.machine_id),
            "process_descriptor": lambda p, s: self._on_process(p.process_descriptor, s),
            "thread_descriptor": lambda p, s: self._on_thread(p.thread_descriptor, s),
            "streaming_allocation": lambda p, s: self._health.count("streamed-allocations"),
            "profile_packet": self._on_profile,
            "profiled_frame_symbols": self._on_frame_symbols,
            "trace_config": self._on_config,
            "track_descriptor": self._on_track,
        }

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
        handlers, sequences = self._handlers, self.sequences
        for packet in packets:
            kind = packet.WhichOneof("data")
            if kind in _COMPRESSED:
                if is_inner:
                    raise DecodeError("a compressed packet holds another")
                self._read_packets(pb.Trace.FromString(framing.expand(packet)).packet, True)
                continue
            key = packet.machine_id, packet.trusted_packet_sequence_id
            if (sequence := sequences.get(key)) is None:
                sequence = sequences[key] = Sequence(self.tables, *key)
            flags = packet.sequence_flags
            if flags & STATE_CLEARED or packet.incremental_state_cleared:
                self._clear(sequence, is_new_writer=packet.first_packet_on_sequence)
            elif packet.previous_packet_dropped:
                sequence.invalidate()
            sequence.has_begun = True
            if packet.HasField("trace_packet_defaults"):
                sequence.defaults = packet.trace_packet_defaults
            if interned_data := packet.interned_data:
                sequence.intern(interned_data)
            if sequence.incremental_clocks:
                advance_incremental_clock(packet, sequence)
            if kind and (sequence.is_valid or not flags & NEEDS_STATE):
                handlers[kind](packet, sequence)

    def _clear(self, sequence: Sequence, is_new_writer: bool) -> None:
        if is_new_writer:  # Two traces were concatenated, and the second counts from zero.
            self._end_sequence(sequence)
        self._apply_frame_symbols(sequence)
        sequence.clear()

    def _end_sequence(self, sequence: Sequence) -> None:
        self._apply_frame_symbols(sequence)
        if heap := self._heaps.pop(sequence, None):
            heap.finish()
            if sequence.lost_packets:
                self._health.count("packets-lost")

    def _on_profile(self, packet: pb.TracePacket, sequence: Sequence) -> None:
        if sequence not in self._heaps:
            self._heaps[sequence] = HeapReader(sequence, self.tables, self.clocks, self._health)
        for dump in self._heaps[sequence].read(packet):
            self._profiled[dump.machine_id, dump.pid] = None
            self._announcer.catch_up()
            self._visitor.on_heap_dump(dump)

    def _on_frame_symbols(self, packet: pb.TracePacket, sequence: Sequence) -> None:
        span = sequence.span
        sequence.frame_symbols.append((span, packet.profiled_frame_symbols))

    def _apply_frame_symbols(self, sequence: Sequence) -> None:
        sequence.span.resolve()
        for span, symbols in sequence.frame_symbols:
            self.symbols.add_frame(symbols, span, sequence.history)
        sequence.frame_symbols.clear()

    def _on_config(self, packet: pb.TracePacket, sequence: Sequence) -> None:
        self.config = packet.trace_config
        self._health.add_config(pb.TraceConfig.FromString(self.config))

    def _on_track(self, packet: pb.TracePacket, sequence: Sequence) -> None:
        self._on_process(packet.track_descriptor.process, sequence)
        self._on_thread(packet.track_descriptor.thread, sequence)

    def _on_process(self, process: pb.ProcessDescriptor, sequence: Sequence) -> None:
        self._names.add_process(process, sequence.machine_id)

    def _on_thread(self, thread: pb.ThreadDescriptor, sequence: Sequence) -> None:
        self._names.add_thread(thread, sequence.machine_id)

    def _finish(self) -> None:
        self._announcer.catch_up()
        if _overrides(self._visitor, "on_symbols"):
            for frame, lines in self.symbols.of_frames(self.tables.frames).items():
                self._visitor.on_symbols(frame, lines)
        for key in self._profiled:
            process = self._names.process(*key)
            if not process.name and len(self._profiled) == 1:
                process = process._replace(name=self._health.only_target)
            self._visitor.on_process(process)
        faults = self._health.notices(bool(self._profiled), self.recording.is_whole)
        for notice in self.recording.notices + faults:
            self._visitor.on_notice(notice)


class _Announcer:
    """Tells a visitor of the mappings, frames and callstacks that it has not yet seen."""

    def __init__(self, tables: Tables, visitor: ProfileVisitor) -> None:
        self._tables = tables
        self._visitor = visitor
        self._mappings: set[Mapping] = set()
        self._frame_count = 0
        self._stack_count = 0

    def catch_up(self) -> None:
        tables, visitor = self._tables, self._visitor
        if _overrides(visitor, "on_mapping") or _overrides(visitor, "on_frame"):
            for frame in tables.frames[self._frame_count :]:
                if frame.mapping and frame.mapping not in self._mappings:
                    self._mappings.add(frame.mapping)
                    visitor.on_mapping(frame.mapping)
                visitor.on_frame(frame)
        if _overrides(visitor, "on_callstack"):
            for index in range(self._stack_count, len(tables.stacks)):
                visitor.on_callstack(tables.callstack(index))
        self._frame_count, self._stack_count = len(tables.frames), len(tables.stacks)


def _overrides(visitor: ProfileVisitor, hook: str) -> bool:
    """Making objects for a hook that ignores them would cost more than the whole read."""
    return getattr(getattr(visitor, hook), "__func__", None) is not getattr(ProfileVisitor, hook)
