"""ftrace bundles in bulk. A bundle holds a stretch of one CPU's events, in time order."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from google.protobuf.message import Message
from numpy.typing import NDArray

from tracesym._proto import packets_pb2 as pb
from tracesym.base.errors import MalformedError
from tracesym.core.columns import Messages
from tracesym.core.cursor import Buffer
from tracesym.core.ragged import Ints
from tracesym.inputs.perfetto import framing
from tracesym.inputs.perfetto.clocks import BOOTTIME, MONOTONIC_RAW, Clocks
from tracesym.inputs.perfetto.sequence import PacketSequence
from tracesym.inputs.perfetto.slices.replay import Piece
from tracesym.model.slices import NEVER
from tracesym.model.stack_table import StackTable

_BATCH_BYTES = 1 << 20
_RAW_FTRACE_CLOCK = 4
_PACKET_FLAGS = "previous_packet_dropped", "first_packet_on_sequence"
_PREVIOUS_ENDS = "previous_bundle_end_timestamp", "last_read_event_timestamp"


class Compact(NamedTuple):
    """The compact scheduler events of one kind: each event's time, and the index of its bundle."""

    times: Ints
    bundles: Ints


class Bundles:
    """Consecutive ftrace bundles of one machine. All times that this gives are trace times."""

    def __init__(self, records: bytes, machine_id: int, clocks: Clocks, shift: int | None) -> None:
        """`shift` is the previous batch's `last_shift`."""
        self.machine_id, self._clocks = machine_id, clocks
        self._sequence = PacketSequence(StackTable(), machine_id)
        self._packets = framing.packets_in(records)
        self._bundles = self._packets.inner("ftrace_events", pb.FtraceEventBundle)
        self.cpus = self._bundles.single("cpu").astype(np.int32)
        self.events = self._bundles.inner("event", pb.FtraceEvent)
        self.compact = self._bundles.inner("compact_sched", pb.FtraceEventBundle.CompactSched)
        self._shifts = self._shifts_to_boottime(shift)
        self.last_shift = shift if self._shifts is None else int(self._shifts[-1])

    def __len__(self) -> int:
        return len(self._bundles)

    @property
    def follow_lost_events(self) -> NDArray[np.bool_]:
        """Whether the kernel overwrote some of its CPU's events just before each bundle."""
        return self._bundles.single("lost_events").astype(bool)

    @property
    def follow_lost_packets(self) -> NDArray[np.bool_]:
        """Whether the trace buffer lost bundles of any CPU just before each bundle."""
        dropped, first = map(self._packets.single, _PACKET_FLAGS)
        are_after_a_loss: NDArray[np.bool_] = (dropped != 0) & (first == 0)
        return are_after_a_loss[self._bundles.holders]

    @property
    def complete_from(self) -> Ints:
        """The time from which each bundle has all of its CPU's events, or 0 if it does not say."""
        times = np.maximum(*map(self._bundles.single, _PREVIOUS_ENDS))
        return np.where(times, self._trace_times(times, np.arange(len(self))), 0)

    @cached_property
    def event_times(self) -> Ints:
        return self._trace_times(self.events.single("timestamp"), self.events.holders)

    @cached_property
    def compact_switches(self) -> Compact:
        return self._compact("switch_timestamp")

    @cached_property
    def compact_wakings(self) -> Compact:
        return self._compact("waking_timestamp")

    @property
    def has_switches(self) -> bool:
        return bool(len(self.compact_switches.times) or len(self.events.inner("sched_switch")))

    @property
    def has_wakings(self) -> bool:
        return bool(len(self.compact_wakings.times) or len(self.events.inner("sched_waking")))

    def spans(self) -> tuple[Ints, Ints]:
        """Return each bundle's first and last event times, or NEVER and 0 if it has no events."""
        firsts, lasts = np.full(len(self), NEVER), np.zeros(len(self), np.int64)
        plain = self.event_times, self.events.holders
        for times, bundles in (plain, self.compact_switches, self.compact_wakings):
            starts = np.flatnonzero(np.diff(bundles, prepend=-1))
            rows = bundles[starts]
            firsts[rows] = np.minimum(firsts[rows], np.minimum.reduceat(times, starts))
            lasts[rows] = np.maximum(lasts[rows], np.maximum.reduceat(times, starts))
        return firsts, lasts

    def events_of(self, field: str, schema: type[Message]) -> tuple[Messages, Ints]:
        """Return the ftrace events of one kind, and their times."""
        found = self.events.inner(field, schema)
        return found, self.event_times[found.holders]

    def _compact(self, field: str) -> Compact:
        steps = self.compact.repeated(field)
        sums = np.concatenate([np.zeros(1, np.uint64), np.cumsum(steps.entries, dtype=np.uint64)])
        times = sums[1:] - np.repeat(sums[steps.offsets[:-1]], steps.lengths)
        bundles = np.repeat(self.compact.holders, steps.lengths)
        return Compact(self._trace_times(times, bundles), bundles)

    def _trace_times(self, raw: NDArray[np.uint64], bundles: Ints) -> Ints:
        times, clock_id = raw.view(np.int64), BOOTTIME
        if (ftrace_clocks := self._bundles.single("ftrace_clock")).any():
            if (ftrace_clocks == _RAW_FTRACE_CLOCK).all():
                clock_id = MONOTONIC_RAW
            elif self._shifts is None:
                raise MalformedError("its ftrace events are on a clock not tied to BOOTTIME")
            else:
                times = times + self._shifts[bundles]
        converted = self._clocks.trace_times(times, clock_id, self._sequence)
        return np.clip(times if converted is None else converted, 0, NEVER - 1)

    def _shifts_to_boottime(self, earlier: int | None) -> Ints | None:
        """Return what to add to each bundle's times, if they are on one of the kernel's clocks."""
        if not len(known := np.flatnonzero(self._bundles.present("boot_timestamp"))):
            return None if earlier is None else np.full(len(self), earlier)
        shifts = self._bundles.single("boot_timestamp") - self._bundles.single("ftrace_timestamp")
        latest = np.maximum(known.searchsorted(np.arange(len(self)), side="right") - 1, 0)
        return shifts.view(np.int64)[known[latest]]


class BundleQueue:
    """Gathers ftrace packets into batches that are large enough to decode quickly."""

    def __init__(self, clocks: Clocks) -> None:
        self._clocks = clocks
        self._records, self._machine_id = bytearray(), 0
        self._shifts: dict[int, int | None] = {}

    def add(self, piece: Piece) -> Iterator[Bundles]:
        """Queue any ftrace packets of `piece`. Yield the queued batch first, if it is full."""
        content, machine_id = piece.content, piece.sequence.machine_id
        if isinstance(content, framing.Batch) and content.run.has_ftrace:
            records: Buffer = content.records
        elif isinstance(content, pb.TracePacket) and content.ftrace_events:
            records = framing.record_of(content)
        else:
            return
        if machine_id != self._machine_id or len(self._records) > _BATCH_BYTES:
            yield from self.flush()
        self._records += records
        self._machine_id = machine_id

    def flush(self) -> Iterator[Bundles]:
        if self._records:
            records, self._records = bytes(self._records), bytearray()
            shift = self._shifts.get(self._machine_id)
            yield (bundles := Bundles(records, self._machine_id, self._clocks, shift))
            self._shifts[self._machine_id] = bundles.last_shift
