"""Reading traced_perf's PerfSamples."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracesym._proto import packets_pb2 as pb
from tracesym.core.columns import Messages
from tracesym.core.cursor import Buffer
from tracesym.core.ragged import Ints
from tracesym.inputs.perfetto import framing
from tracesym.inputs.perfetto.clocks import packet_time
from tracesym.inputs.perfetto.context import Context, SequenceReader
from tracesym.inputs.perfetto.health import Fault
from tracesym.inputs.perfetto.sequence import PacketSequence
from tracesym.model.frames import text_of
from tracesym.model.kinds import Kind
from tracesym.model.profile import ValueType
from tracesym.model.recordings import CLOCK_EVENTS, CPU_TIME, Samples
from tracesym.model.unwinding import error_marks

_BATCH_BYTES = 1 << 21
_UNWIND_ERROR_NONE = 1
_QUEUE_FULL, _NOT_IN_SCOPE = 3, 4
_GUARDRAIL = 1
_SHALLOW_FRAMES = 2
# The names that perf uses for the values of PerfEvents.Counter, starting from 0.
_COUNTERS = (
    "cpu-clock", "cpu-clock", "page-faults", "task-clock", "context-switches", "cpu-migrations",
    "minor-faults", "major-faults", "alignment-faults", "emulation-faults", "cpu-cycles",
    "instructions", "cache-references", "cache-misses", "branch-instructions", "branch-misses",
    "bus-cycles", "stalled-cycles-frontend", "stalled-cycles-backend", "ref-cycles", "dummy",
)  # fmt: skip
_MODIFIERS = {1: "u", 2: "k", 3: "h"}


class Counters(NamedTuple):
    event: str
    value_types: tuple[ValueType, ...]
    """The name and unit of each perf counter. The counter that triggers samples is first."""
    period: int
    """The sampling period, or 0 if the kernel varied the period to hold a frequency."""
    is_switching_out: bool


class _Readings(NamedTuple):
    """Perf counter readings as columns. A reading may have no stack."""

    times: Ints
    cpus: Ints
    pids: Ints
    tids: Ints
    stacks: Ints
    counters: NDArray[np.int64]
    has_counters: NDArray[np.bool_]


class PerfReader(SequenceReader):
    kind = Kind.CPU

    def __init__(self, sequence: PacketSequence, context: Context) -> None:
        super().__init__(sequence, context)
        self._records = bytearray()
        self._streams: dict[Counters, list[_Readings]] = {}
        self._shard_count = 0

    def read(self, packet: pb.TracePacket) -> None:
        time, clock_id = packet_time(packet, self.sequence)
        alone = pb.TracePacket(
            timestamp=time % 2**64, timestamp_clock_id=clock_id, perf_sample=packet.perf_sample
        )
        self.read_records(framing.record_of(alone))

    def read_records(self, records: Buffer) -> None:
        """Queue serialized packets with absolute timestamps. Not all need hold a perf sample."""
        self._records += records
        if len(self._records) > _BATCH_BYTES:
            self.settle()

    def settle(self) -> None:
        if not self._records:
            return
        defaults = self.sequence.defaults.perf_sample_defaults
        self._shard_count = defaults.process_shard_count
        stream = describe(defaults, self.context.config.frequency)
        self._streams.setdefault(stream, []).append(self._decode(stream))
        self._records = bytearray()

    def finish(self) -> None:
        self.count(Fault.SHARDED, self._shard_count if self._shard_count > 1 else 0)
        for stream, batches in self._streams.items():
            readings = _Readings(*map(np.concatenate, zip(*batches, strict=True)))
            if (readings.stacks >= 0).any():
                self.context.emit(self._samples(stream, readings))

    def _decode(self, stream: Counters) -> _Readings:
        counter_count = len(stream.value_types)
        packets = framing.packets_in(self._records)
        columns = packets.inner("perf_sample", pb.PerfSample)
        followers = columns.repeated("follower_counts")  # This call also caches the scalar fields.
        has_stack = columns.present("callstack_iid") & ~columns.present("sample_skipped_reason")
        has_timebase = columns.present("timebase_count")
        lost = columns.single("kernel_records_lost")
        is_reading = (has_stack | has_timebase) & (lost == 0)
        listed = self.sequence.span.callstacks(columns.single("callstack_iid"))
        stacks = np.where(has_stack, listed, -1)
        self._count_losses(columns, has_stack & (stacks < 0), ~is_reading & (lost == 0))

        counters = np.zeros((len(columns), counter_count), np.int64)
        has_counters = np.zeros(counters.shape, bool)
        counters[:, 0], has_counters[:, 0] = columns.single("timebase_count"), has_timebase
        for column in range(1, counter_count):
            rows = has_counters[:, column] = followers.lengths >= column
            counters[rows, column] = followers.entries[followers.offsets[:-1][rows] + column - 1]
        times = packets.single("timestamp")[columns.holders].view(np.int64)
        raw_clock_ids = packets.single("timestamp_clock_id")[columns.holders]
        clock_ids = (raw_clock_ids & 0xFFFFFFFF).view(np.int64)
        usual_clock_id = self.sequence.defaults.timestamp_clock_id
        times = self.trace_times(times, np.where(clock_ids, clock_ids, usual_clock_id))
        cpus, pids, tids = (columns.single(name).astype(np.int32) for name in ("cpu", "pid", "tid"))
        for fault, faulty in self._faulty_rows(columns, stacks).items():
            place = self.sequence.machine_id, pids[faulty], tids[faulty], times[faulty]
            self.context.health.add_faulty_samples(fault, stream.event, *place)
        every = times, cpus, pids, tids, stacks, counters, has_counters
        return _Readings._make(column[is_reading] for column in every)

    def _count_losses(
        self, columns: Messages, lacks_callstack: NDArray[np.bool_], is_event: NDArray[np.bool_]
    ) -> None:
        self.count(Fault.RECORDS_LOST, int(columns.single("kernel_records_lost").sum()))
        self.count(Fault.CALLSTACKS_LOST, int(lacks_callstack.sum()))
        for row in np.flatnonzero(is_event).tolist():
            event = pb.PerfSample.FromString(columns[row]).producer_event
            self.count(Fault.GUARDRAIL, event.source_stop_reason == _GUARDRAIL)

    def _faulty_rows(self, columns: Messages, stacks: Ints) -> dict[Fault, Ints]:
        reasons = columns.single("sample_skipped_reason")
        is_skipped = columns.present("sample_skipped_reason") & (reasons != _NOT_IN_SCOPE)
        failed = np.flatnonzero(
            (columns.single("unwind_error") > _UNWIND_ERROR_NONE) & (stacks >= 0)
        )
        if len(failed):
            table = self.context.tables
            _, is_whole = error_marks(table.stacks, stacks[failed], table.frames)
            failed = failed[~is_whole]
        return {
            Fault.UNWINDER_OVERLOADED: np.flatnonzero(reasons == _QUEUE_FULL),
            Fault.SAMPLES_SKIPPED: np.flatnonzero(is_skipped & (reasons != _QUEUE_FULL)),
            Fault.UNWIND_ERRORS: failed,
        }

    def _samples(self, stream: Counters, readings: _Readings) -> Samples:
        values = np.empty_like(readings.counters)
        for column in range(values.shape[1]):
            # Prefer the period: a counter delta includes time spent idle or in other processes.
            is_nominal = column == 0 and stream.period
            values[:, column] = stream.period if is_nominal else self._differences(readings, column)
        rows = np.flatnonzero(readings.stacks >= 0)
        depths = self.context.tables.stacks.lengths[readings.stacks[rows]]
        if 2 * (shallow := int((depths <= _SHALLOW_FRAMES).sum())) > len(rows) >= 20:
            self.count(Fault.SHALLOW_STACKS, shallow, total=len(rows))
        return Samples(
            kind=Kind.CPU,
            event=stream.event,
            machine_id=self.sequence.machine_id,
            period=stream.period,
            value_types=stream.value_types,
            values=values[rows],
            times=readings.times[rows],
            pids=readings.pids[rows],
            tids=readings.tids[rows],
            cpus=readings.cpus[rows],
            is_running=np.full(len(rows), not stream.is_switching_out),
            stack_indexes=readings.stacks[rows],
            stack_table=self.context.tables,
        )

    def _differences(self, readings: _Readings, column: int) -> NDArray[np.int64]:
        """Return a perf counter's growth since the previous reading on the same CPU.

        The readings are sorted by time first, since traced_perf's unwinding reorders the packets.
        """
        rows = np.flatnonzero(readings.has_counters[:, column])
        rows = rows[np.lexsort((readings.times[rows], readings.cpus[rows]))]
        steps = np.diff(readings.counters[rows, column]) * (np.diff(readings.cpus[rows]) == 0)
        self.count(Fault.COUNTER_FELL, int((steps < 0).sum()))
        differences = np.zeros(len(readings.times), np.int64)
        differences[rows[1:]] = np.maximum(steps, 0)
        return differences


def describe(defaults: pb.PerfSampleDefaults, configured_frequency: int) -> Counters:
    """Return the counters that traced_perf sampled. Android 11 lists none: it uses cpu-clock."""
    timebase = defaults.timebase
    period, value_type = timebase.period, _value_type(timebase)
    event = value_type.name
    if _what_it_counts(timebase) in CLOCK_EVENTS:
        value_type = CPU_TIME
        if frequency := timebase.frequency or configured_frequency:
            period = period or round(1e9 / frequency)
    value_types = value_type, *map(_value_type, defaults.followers)
    return Counters(event, value_types, period % 2**63, _what_it_counts(timebase) == "sched_switch")


def _value_type(event: pb.Timebase | pb.FollowerEvent) -> ValueType:
    counted = _what_it_counts(event)
    letters = "".join(_MODIFIERS.get(modifier, "") for modifier in event.modifiers)
    name = text_of(event.name) or (f"{counted}:{letters}" if letters else counted)
    return ValueType(name, "nanoseconds" if counted in CLOCK_EVENTS else "count")


def _what_it_counts(event: pb.Timebase | pb.FollowerEvent) -> str:
    if event.HasField("tracepoint"):
        return text_of(event.tracepoint.name).replace("/", ":").rpartition(":")[2]
    if event.HasField("raw_event"):
        raw = event.raw_event
        return f"raw.{raw.type:#x}.{raw.config:#x}.{raw.config1:#x}.{raw.config2:#x}"
    is_known = 0 <= event.counter < len(_COUNTERS)
    return _COUNTERS[event.counter] if is_known else f"counter-{event.counter}"
