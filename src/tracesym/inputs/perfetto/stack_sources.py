"""Reading stacks from Perfetto's StreamingProfilePacket (Chrome), StackSample and TrackEvent."""

import math
from typing import NamedTuple

import numpy as np

from tracesym._proto import packets_pb2 as pb
from tracesym.core.ragged import distinct
from tracesym.inputs.perfetto.clocks import MONOTONIC, packet_time
from tracesym.inputs.perfetto.context import Context, SequenceReader
from tracesym.inputs.perfetto.health import Fault
from tracesym.inputs.perfetto.interning import Span
from tracesym.inputs.perfetto.sequence import PacketSequence
from tracesym.model.frames import Frame, text_of
from tracesym.model.kinds import Kind
from tracesym.model.profile import ValueType
from tracesym.model.recordings import CLOCK_EVENTS, CPU_TIME, NO_CPU, WEIGHT_THOUSANDTHS, Samples

_UNITS = {1: "nanoseconds", 4: "bytes"}
_INTERNED = -1


class _Stream(NamedTuple):
    event: str
    value_types: tuple[ValueType, ...] = ()


class _Row(NamedTuple):
    time: int
    clock_id: int
    callstack_id: int
    stack: int = _INTERNED
    pid: int = 0
    tid: int = 0
    cpu: int = NO_CPU
    is_running: bool = True
    track: int = 0
    is_cut_short: bool = False


class _RowReader(SequenceReader):
    """Collects Perfetto samples, and converts them to columns while their intern ids are valid."""

    kind = Kind.CPU

    def __init__(self, sequence: PacketSequence, context: Context) -> None:
        super().__init__(sequence, context)
        self._rows: dict[_Stream, list[list[int]]] = {}
        self._tables: dict[_Stream, list[np.ndarray]] = {}

    def add(self, stream: _Stream, row: _Row, *values: int) -> None:
        self._rows.setdefault(stream, []).append([number % 2**64 for number in (*row, *values)])

    def inline_stack(self, message: pb.StackSample | pb.TrackEvent) -> int:
        frames = [
            Frame(None, 0, text_of(f.function_name), text_of(f.source_file), f.line_number)
            for f in reversed(message.callstack.frames)
        ]
        return self.context.tables.add_stack(tuple(frames)) if frames else _INTERNED

    def settle(self) -> None:
        for stream, rows in self._rows.items():
            table = np.array(rows, np.uint64).view(np.int64)
            times, clock_ids, callstack_ids, stacks = table.T[:4]
            times[:] = self.trace_times(times, clock_ids)
            interned = stacks == _INTERNED
            ids = callstack_ids[interned].view(np.uint64)
            stacks[interned] = self.sequence.span.callstacks(ids)
            self.count(Fault.CALLSTACKS_LOST, int((stacks < 0).sum()))
            self._tables.setdefault(stream, []).append(table[stacks >= 0])
        self._rows = {}

    def finish(self) -> None:
        machine_id = self.sequence.machine_id
        for stream, tables in self._tables.items():
            if not len(table := np.concatenate(tables)):
                continue
            columns = table.T[: len(_Row._fields)]
            times, _, _, stacks, pids, tids, cpus, is_running, tracks, is_cut_short = columns
            for track in distinct(tracks[tracks != 0]).tolist():
                if owner := self.context.names.owner(machine_id, track % 2**64):
                    pids[tracks == track], tids[tracks == track] = owner
            for tid in distinct(tids[(pids == 0) & (tids != 0)]).tolist():
                pids[(pids == 0) & (tids == tid)] = self.context.names.pid_of(machine_id, tid)
            failed = is_cut_short != 0
            place = machine_id, pids[failed], tids[failed], times[failed]
            self.context.health.add_faulty_samples(Fault.UNWIND_ERRORS, stream.event, *place)
            samples = Samples(
                kind=self.kind,
                event=stream.event,
                machine_id=machine_id,
                period=0,
                value_types=stream.value_types,
                values=table[:, len(_Row._fields) :],
                times=times,
                pids=pids,
                tids=tids,
                cpus=cpus,
                is_running=is_running != 0,
                stack_indexes=stacks,
                stack_table=self.context.tables,
            )
            self.context.emit(samples)


class StreamingProfileReader(_RowReader):
    """Reads Chrome's CPU samples. Their times are deltas that restart at each ThreadDescriptor."""

    _thread: pb.ThreadDescriptor | None = None
    _microseconds = 0

    def read(self, packet: pb.TracePacket) -> None:
        thread, profile = self.sequence.thread, packet.streaming_profile_packet
        if thread is not self._thread and (not self._thread or thread.reference_timestamp_us):
            self._thread, self._microseconds = thread, thread.reference_timestamp_us
        steps = profile.timestamp_delta_us
        self.count(Fault.CALLSTACKS_LOST, abs(len(steps) - len(profile.callstack_iid)))
        for callstack_id, step in zip(profile.callstack_iid, steps, strict=False):
            self._microseconds += step
            time = self._microseconds * 1000
            row = _Row(time, MONOTONIC, callstack_id, pid=thread.pid, tid=thread.tid)
            self.add(_Stream("chrome-sampler"), row)


class StackSampleReader(_RowReader):
    def read(self, packet: pb.TracePacket) -> None:
        sample = packet.stack_sample
        stack = self.inline_stack(sample)
        if stack == _INTERNED and not sample.HasField("callstack_iid"):
            return
        span = self.sequence.span
        task = span.tasks.get(sample.task_context_iid, sample.task_context)
        execution = span.executions.get(sample.execution_context_iid, sample.execution_context)
        is_running = any(map(sample.HasField, ("execution_context", "execution_context_iid")))
        cpu = execution.cpu if execution.HasField("cpu") else NO_CPU
        time, clock_id = packet_time(packet, self.sequence)
        row = _Row(time, clock_id, sample.callstack_iid, stack, task.pid, task.tid, cpu, is_running)
        row = row._replace(is_cut_short=bool(sample.unwind_error or sample.unwind_error_iid))

        defaults = self.sequence.defaults.stack_sample_defaults
        counters = _counters(sample, defaults, span)
        value_types, values = [], []
        weights = sample.primary_weight, *sample.follower_weights
        for counter, weight in zip(counters, weights, strict=False):
            if counter.name or weight:
                value_type = _value_type(counter)
                is_cpu_time = counter is counters[0] and value_type.name in CLOCK_EVENTS
                value_types.append(CPU_TIME if is_cpu_time else value_type)
                values.append(weight * (counter.unit_multiplier or 1))
        event = text_of(counters[0].name or defaults.source) or "stack-sample"
        self.add(_Stream(event, tuple(value_types)), row, *values)


class TrackEventReader(_RowReader):
    kind = Kind.EVENT

    def read(self, packet: pb.TracePacket) -> None:
        event = packet.track_event
        if not event.HasField("callstack") and not event.HasField("callstack_iid"):
            return
        track = event.track_uuid or self.sequence.defaults.track_event_defaults.track_uuid
        thread, stack = self.sequence.thread, self.inline_stack(event)
        time, clock_id = packet_time(packet, self.sequence)
        row = _Row(time, clock_id, event.callstack_iid, stack, thread.pid, thread.tid, track=track)
        weight = event.callstack_weight * 1000
        if event.HasField("callstack_weight") and math.isfinite(weight):
            self.add(_Stream("track-event", (WEIGHT_THOUSANDTHS,)), row, round(weight))
        else:
            self.add(_Stream("track-event"), row)


def _counters(
    sample: pb.StackSample, defaults: pb.StackSampleDefaults, span: Span
) -> list[pb.StackSample.CounterDescriptor]:
    """Return a StackSample's counters: its own, else the interned ones, else the defaults."""
    primary = span.counters.get(sample.primary_descriptor_iid, defaults.primary_descriptor)
    unknown = pb.StackSample.CounterDescriptor()
    interned = [span.counters.get(iid, unknown) for iid in sample.follower_descriptor_iids]
    return [
        sample.primary_descriptor if sample.HasField("primary_descriptor") else primary,
        *(sample.follower_descriptors or interned or defaults.follower_descriptors),
    ]


def _value_type(counter: pb.StackSample.CounterDescriptor) -> ValueType:
    unit = _UNITS.get(counter.unit) or text_of(counter.unit_str) or "count"
    return ValueType(text_of(counter.name) or "weight", unit)
