"""Perfetto's incremental state: the interned data and defaults that a writer's packets share."""

from tracesym._proto import packets_pb2 as pb
from tracesym.core.columns import Messages
from tracesym.core.cursor import Buffer
from tracesym.inputs.perfetto import framing
from tracesym.inputs.perfetto.interning import IdHistory, Span
from tracesym.model.stack_table import StackTable

STATE_CLEARED = 1
NEEDS_STATE = 2
_BATCH_BYTES = 1 << 19


class PacketSequence:
    """A Perfetto writer's incremental state. Valid from a reset until packets are lost."""

    def __init__(self, tables: StackTable, machine_id: int) -> None:
        self.machine_id = machine_id
        self.history = IdHistory()
        self.is_valid = False
        self.has_begun = False
        self.lost_packets = False
        self.defaults = pb.TracePacketDefaults()
        self.thread = pb.ThreadDescriptor()
        """The thread that wrote the packets. It survives resets of Perfetto's incremental state."""
        self.incremental_clocks: dict[int, int] = {}
        """The latest reading of each incremental clock, whose timestamps are stored as deltas."""
        self.frame_symbols: list[tuple[Span, pb.ProfiledFrameSymbols]] = []
        """ProfiledFrameSymbols messages that the reader has not processed yet."""
        self._tables = tables
        self._span = self.new_span()
        self._interned = bytearray()

    @property
    def span(self) -> Span:
        """The data interned since Perfetto's incremental state was last reset, fully parsed."""
        self._parse_interned()
        return self._span

    def new_span(self) -> Span:
        return Span(self._tables, self.history, self.machine_id)

    def clear(self) -> None:
        self.span.resolve()
        self._span = self.new_span()
        self.defaults = pb.TracePacketDefaults()
        self.is_valid = True

    def invalidate(self) -> None:
        self._parse_interned()
        self.lost_packets |= self.has_begun  # The service also flags a sequence's first packet.
        self.is_valid = False

    def intern(self, interned_data: bytes) -> None:
        if self.is_valid:
            self.intern_from(framing.record_of(pb.TracePacket(interned_data=interned_data)))
        else:
            self.history.note_strings(interned := pb.InternedData.FromString(interned_data))
            self._keep_frame_symbols(interned)

    def intern_from(self, records: Buffer) -> None:
        """Queue packets of interned data, since one parse of many merged messages is far faster."""
        self._interned += records
        if len(self._interned) > _BATCH_BYTES:
            self._parse_interned()

    def _parse_interned(self) -> None:
        if self._interned:
            records, self._interned = self._interned, bytearray()
            content = (
                framing.packets_in(records).inner("interned_data").contents().entries.tobytes()
            )
            interned = pb.InternedData.FromString(content)
            self.history.note_strings(interned)
            self._span.add_interned_data(interned, Messages(content, pb.InternedData))
            self._keep_frame_symbols(interned)

    def _keep_frame_symbols(self, interned: pb.InternedData) -> None:
        self.frame_symbols += ((self._span, entry) for entry in interned.profiled_frame_symbols)
