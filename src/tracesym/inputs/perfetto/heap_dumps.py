"""Assembling heapprofd's heap dumps, each of which may span several ProfilePackets."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracesym._proto import packets_pb2 as pb
from tracesym.base.errors import MalformedError
from tracesym.core.columns import Messages
from tracesym.core.id_map import MISSING, IdMap
from tracesym.core.ragged import Ints, any_in_rows, first_of_each
from tracesym.inputs.perfetto.clocks import MONOTONIC_COARSE
from tracesym.inputs.perfetto.context import Context, SequenceReader
from tracesym.inputs.perfetto.health import Fault
from tracesym.inputs.perfetto.interning import Span
from tracesym.inputs.perfetto.sequence import PacketSequence
from tracesym.model.frames import text_of
from tracesym.model.kinds import Kind
from tracesym.model.recordings import ALLOC_BYTES, ALLOC_OBJECTS, FREED_BYTES, HeapDump

_COUNTER_FIELDS = ("alloc_count", "self_allocated", "free_count", "self_freed")


class _Part(NamedTuple):
    """The samples of a heap dump that arrived in one packet."""

    span: Span
    callstack_ids: Ints
    counters: NDArray[np.int64]
    at_max: bool


@dataclass
class _OpenDump:
    header: pb.ProfilePacket.ProcessHeapSamples
    time: int | None
    parts: list[_Part] = field(default_factory=list)


class HeapReader(SequenceReader):
    """Reads heapprofd's dumps. A dump is built at its last packet, as callstacks come late."""

    kind = Kind.HEAP

    def __init__(self, sequence: PacketSequence, context: Context) -> None:
        super().__init__(sequence, context)
        self._ledgers: dict[tuple[int, bytes], Ledger] = {}
        self._next_index = 0
        self._start_chain()

    def read(self, packet: pb.TracePacket) -> None:
        profile = packet.profile_packet
        if profile.HasField("index"):
            if profile.index > self._next_index:
                self._is_complete = False
                self.count(Fault.PACKETS_LOST, profile.index - self._next_index)
            self._next_index = profile.index + 1
        if profile.strings or profile.mappings or profile.frames or profile.callstacks:
            self._android10_span.add_android10_tables(profile)
        for samples in profile.process_dumps:
            self.context.health.add_heap_flags(samples, self.sequence.machine_id)
            if not samples.rejected_concurrent:
                self._add_part(samples, packet)
        if not profile.continued and not self._is_rejection(profile):
            for dump in self._open.values():
                self.context.emit(self._close(dump))
            self._start_chain()

    def finish(self) -> None:
        for pid, _, _ in self._open:
            self.count(Fault.DUMP_CUT_OFF, pid=pid)

    def _start_chain(self) -> None:
        self._open: dict[tuple[int, bytes, int], _OpenDump] = {}
        self._android10_span = self.sequence.new_span()
        self._is_complete = True

    @staticmethod
    def _is_rejection(profile: pb.ProfilePacket) -> bool:
        dumps = profile.process_dumps
        return not profile.HasField("index") and len(dumps) == 1 and dumps[0].rejected_concurrent

    def _add_part(
        self, samples: pb.ProfilePacket.ProcessHeapSamples, packet: pb.TracePacket
    ) -> None:
        key = samples.pid, samples.heap_name, samples.timestamp
        if key not in self._open:
            self._open[key] = _OpenDump(samples, self.context.clocks.time_of(packet, self.sequence))
        columns = Messages(samples.SerializeToString(), type(samples)).inner(
            "samples", pb.ProfilePacket.HeapSample
        )
        counters = np.zeros((len(columns), 4), np.int64)
        if at_max := bool(columns.present("self_max").any()):
            counters[:, ALLOC_BYTES] = columns.single("self_max")
            if samples.orig_sampling_interval_bytes:  # Android 11 and older miscount objects.
                counters[:, ALLOC_OBJECTS] = columns.single("self_max_count")
        else:
            for column, name in enumerate(_COUNTER_FIELDS):
                counters[:, column] = columns.single(name)
        if counters.min(initial=0) < 0:
            raise MalformedError("a size or a count is past the limit of 2^62")
        part = _Part(self.sequence.span, columns.single("callstack_id"), counters, at_max)
        self._open[key].parts.append(part)

    def _close(self, dump: _OpenDump) -> HeapDump:
        header = dump.header
        stacks, counters = self._resolve(dump)
        ledger = self._ledgers.setdefault((header.pid, header.heap_name), Ledger())
        if at_max := any(part.at_max for part in dump.parts):
            stacks, counters = ledger.add_peak(stacks, counters, header.timestamp)
        else:
            stacks, counters = ledger.add_totals(stacks, counters, self._is_complete)
        own = self.context.clocks.trace_time(header.timestamp, MONOTONIC_COARSE, self.sequence)
        time = (own or 0) if dump.time is None else dump.time
        return HeapDump(
            pid=header.pid,
            machine_id=self.sequence.machine_id,
            recorded_heap=text_of(header.heap_name),
            time=time,
            last_activity=time if own is None else own,
            sampling_interval=header.sampling_interval_bytes
            or self.context.config.sampling_interval,
            at_max=at_max,
            from_startup=header.from_startup,
            disconnected=header.disconnected,
            stack_table=self.context.tables,
            stack_indexes=stacks,
            counters=counters,
        )

    def _resolve(self, dump: _OpenDump) -> tuple[Ints, NDArray[np.int64]]:
        """Return the dump's distinct stacks in ascending order, and their counters."""
        stacks = np.concatenate([self._stacks_of(part) for part in dump.parts])
        counters = np.concatenate([part.counters for part in dump.parts])
        if lost := np.count_nonzero(stacks < 0):
            self.count(Fault.CALLSTACKS_LOST, int(lost), dump.header.pid)
        # A repeated stack means that a lost packet merged two dumps, so keep the later entry.
        latest = len(stacks) - 1 - first_of_each(stacks[::-1])[0]
        latest = latest[stacks[latest] >= 0]
        return stacks[latest], counters.take(latest, axis=0)

    def _stacks_of(self, part: _Part) -> Ints:
        _ = self.sequence.span  # Reading `span` parses the data interned since the samples came.
        own = self._android10_span.callstacks(part.callstack_ids)
        return np.where(own >= 0, own, part.span.callstacks(part.callstack_ids))


class Ledger:
    """The latest counters of each callstack of one heap.

    heapprofd's counters are running totals, but heapprofd forgets an idle callstack that has no
    live allocations. If that callstack returns, its counters restart from zero.
    """

    def __init__(self) -> None:
        self._rows = IdMap()
        self._stacks: Ints = np.zeros(0, np.int32)
        self._counters = np.zeros((0, 4), np.int64)
        self._is_retired = np.zeros(0, bool)
        self._peak_time = 0

    def add_totals(
        self, stacks: Ints, counters: NDArray[np.int64], is_complete: bool
    ) -> tuple[Ints, NDArray[np.int64]]:
        """Record a heap dump's running totals, and return how each stack's counters changed.

        `stacks` must be distinct and ascending.
        """
        rows, is_new = self._admit(stacks)
        changes = counters - self._counters.take(rows, axis=0)
        restarted = self._is_retired[rows] | any_in_rows(changes < 0)
        changes[restarted] = counters[restarted]
        self._counters[rows] = counters
        if is_complete:
            self._is_retired |= self._counters[:, ALLOC_BYTES] == self._counters[:, FREED_BYTES]
        self._is_retired[rows] = False
        kept = any_in_rows(changes) | is_new
        return stacks[kept], changes.compress(kept, axis=0)

    def add_peak(
        self, stacks: Ints, counters: NDArray[np.int64], peak_time: int
    ) -> tuple[Ints, NDArray[np.int64]]:
        """Record a dump of a heap's peak (`dump_at_max`), and return the counters' changes.

        A new peak replaces the old peak. While the peak is unchanged, later dumps omit the stacks
        that have been freed since, although those stacks were part of the peak.
        """
        rows, is_new = self._admit(stacks)
        is_same_peak = peak_time != 0 and peak_time == self._peak_time
        peak = self._counters.copy() if is_same_peak else np.zeros_like(self._counters)
        peak[rows] = counters
        changes, self._counters, self._peak_time = peak - self._counters, peak, peak_time
        is_kept = any_in_rows(changes)
        is_kept[rows[is_new]] = True
        kept = np.flatnonzero(is_kept)[np.argsort(self._stacks[is_kept])]
        return self._stacks[kept], changes[kept]

    def _admit(self, stacks: Ints) -> tuple[Ints, NDArray[np.bool_]]:
        """Give new stacks zeroed counters. Return each stack's index in them, and if it is new."""
        rows = self._rows.lookup(stacks)
        is_new = rows == MISSING
        if count := int(is_new.sum()):
            rows[is_new] = np.arange(count) + len(self._stacks)
            self._rows.update(stacks[is_new], rows[is_new])
            self._stacks = np.concatenate((self._stacks, stacks[is_new]))
            self._counters = np.concatenate((self._counters, np.zeros((count, 4), np.int64)))
            self._is_retired = np.concatenate((self._is_retired, np.zeros(count, bool)))
        return rows, is_new
