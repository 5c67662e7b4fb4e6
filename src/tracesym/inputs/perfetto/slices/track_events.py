"""Reading the slices of Perfetto's TrackEvents, including Chrome's legacy events."""

from collections.abc import Callable, Hashable
from typing import NamedTuple

import numpy as np

from tracesym._proto import packets_pb2 as pb
from tracesym.core.columns import Messages
from tracesym.core.cursor import Buffer
from tracesym.core.ragged import Ints, distinct_rows, groups
from tracesym.inputs.perfetto import framing
from tracesym.inputs.perfetto.clocks import MONOTONIC, Clocks, packet_times
from tracesym.inputs.perfetto.processes import ProcessNames
from tracesym.inputs.perfetto.sequence import NEEDS_STATE, STATE_CLEARED, PacketSequence
from tracesym.inputs.perfetto.slices.marks import MarkColumns, Marks, Phase
from tracesym.model.frames import text_of
from tracesym.model.slices import NEVER, Gap, Owner
from tracesym.model.stack_table import StackTable

_BATCH_BYTES = 1 << 18
_NO_SLICE, _WHOLE_SLICE, _NO_TIME = -1, -2, -1
_GLOBAL = 2**64 - 1
"""An explicit track 0 is the global track. This value tells it from an absent track."""
_PHASES_BY_TYPE = {1: Phase.BEGIN, 2: Phase.END, 3: Phase.INSTANT}
_PHASES_BY_LETTER = {
    **dict.fromkeys(b"BbS", Phase.BEGIN),
    **dict.fromkeys(b"EeF", Phase.END),
    **dict.fromkeys(b"iIRn", Phase.INSTANT),
    ord("X"): _WHOLE_SLICE,
}
_ASYNC_LETTERS = list(b"beSFn")


class _Place(NamedTuple):
    """The fields of a TrackEvent that say which track it is on. A field that is absent is 0."""

    track: int
    pid_override: int
    tid_override: int
    async_id: int
    is_async: int
    """The event is one of Chrome's legacy async events, which are paired by `async_id`."""
    is_local: int
    """`async_id` is unique only within the process."""


class TrackEvents:
    """Reads the TrackEvents of one packet sequence in batches, and adds their marks to `marks`."""

    def __init__(self, machine_id: int, clocks: Clocks, names: ProcessNames, marks: Marks) -> None:
        self._clocks, self._process_names, self._marks = clocks, names, marks
        self._sequence = PacketSequence(StackTable(), machine_id)
        self._records = bytearray()
        self._names_by_id: dict[int, int] = {}
        self._microseconds = 0
        """The time of the last legacy event, from which the next one counts its own time."""
        self._is_after_a_loss = False
        self.first_time, self.last_time = NEVER, 0
        self.gaps: list[Gap] = []
        self.timeless_count = 0
        """The number of events whose clock no snapshot ties to the trace's clock."""

    def read_records(self, records: Buffer, has_events: bool) -> None:
        """Queue serialized packets that leave the sequence's defaults and clocks as they are."""
        if has_events or self._sequence.incremental_clocks:
            self._records += records
        if len(self._records) > _BATCH_BYTES:
            self.settle()

    def read_packet(self, packet: pb.TracePacket) -> None:
        sequence, kind = self._sequence, packet.WhichOneof("data")
        is_cleared = packet.sequence_flags & STATE_CLEARED or packet.incremental_state_cleared
        if is_cleared or packet.previous_packet_dropped or packet.HasField("trace_packet_defaults"):
            self.settle()
            if packet.previous_packet_dropped:
                sequence.is_valid = False
                self._is_after_a_loss |= not packet.first_packet_on_sequence and self.last_time > 0
            if is_cleared:
                sequence.is_valid, sequence.defaults = True, pb.TracePacketDefaults()
                self._names_by_id = {}
            if packet.HasField("trace_packet_defaults"):
                sequence.defaults = packet.trace_packet_defaults
        if kind == "track_event" or packet.interned_data or sequence.incremental_clocks:
            self.read_records(framing.record_of(packet), has_events=True)
        if kind == "clock_snapshot":
            self.settle()
            self._clocks.add_snapshot(packet.clock_snapshot, sequence)
        elif kind == "thread_descriptor":
            self._set_thread(packet.thread_descriptor)
        elif kind == "track_descriptor":
            self._read_track(packet.track_descriptor, packet.trusted_pid)

    def _read_track(self, track: pb.TrackDescriptor, real_pid: int) -> None:
        machine_id, thread = self._sequence.machine_id, track.thread
        self._process_names.add_track(track, machine_id)  # A later trace may have reused the uuid.
        if track.HasField("thread"):
            if track.chrome_thread.is_sandboxed_tid or real_pid not in (0, thread.pid):
                self._marks.namespaced.add(Owner(machine_id, thread.pid, thread.tid))
            if self._sequence.is_valid:
                self._set_thread(thread)

    def _set_thread(self, thread: pb.ThreadDescriptor) -> None:
        self.settle()
        self._sequence.thread, self._microseconds = thread, thread.reference_timestamp_us

    def finish(self) -> None:
        self.settle()
        if self._is_after_a_loss:
            self.gaps.append(Gap(self.last_time, NEVER))

    def settle(self) -> None:
        if not self._records:
            return
        packets, self._records = framing.packets_in(bytes(self._records)), bytearray()
        self._intern_names(packets)
        readings = packet_times(packets, self._sequence)
        if not len(events := packets.inner("track_event", pb.TrackEvent)):
            return
        times = self._times(events, *(column[events.holders] for column in readings))
        is_usable = times != _NO_TIME
        if not self._sequence.is_valid:
            is_usable &= packets.single("sequence_flags")[events.holders] & NEEDS_STATE == 0
        if is_usable.any():
            self._note_span(int(times[is_usable].min()), int(times[is_usable].max()))
            self._add_marks(events.part(np.flatnonzero(is_usable)), times[is_usable])

    def _note_span(self, first: int, last: int) -> None:
        if self._is_after_a_loss:
            self.gaps.append(Gap(self.last_time, first))
        self.first_time, self.last_time = min(self.first_time, first), max(self.last_time, last)
        self._is_after_a_loss = False

    def _intern_names(self, packets: Messages) -> None:
        interned = packets.inner("interned_data", pb.InternedData).inner("event_names")
        for entry in (pb.EventName.FromString(interned[row]) for row in range(len(interned))):
            self._names_by_id.setdefault(entry.iid, self._marks.names[text_of(entry.name)])

    def _times(self, events: Messages, readings: Ints, clock_ids: Ints) -> Ints:
        steps, absolute = (
            events.single(field).view(np.int64)
            for field in ("timestamp_delta_us", "timestamp_absolute_us")
        )
        is_step = events.present("timestamp_delta_us")
        microseconds = np.where(is_step, self._microseconds + np.cumsum(steps), absolute)
        self._microseconds += int(steps.sum())
        is_legacy = is_step | (absolute != 0)
        times = np.where(is_legacy, microseconds * 1000, readings)
        for clock_id, rows in groups(np.where(is_legacy, MONOTONIC, clock_ids)):
            if (
                known := self._clocks.trace_times(times[rows], clock_id, self._sequence)
            ) is not None:
                times[rows] = known
            elif not is_legacy[rows].all():
                times[rows], self.timeless_count = _NO_TIME, self.timeless_count + len(rows)
        return np.clip(times, _NO_TIME, NEVER - 1)

    def _add_marks(self, events: Messages, times: Ints) -> None:
        legacy = _legacy_fields(events)
        letters = legacy("phase")
        phases = _looked_up(events.single("type").view(np.int64), _PHASES_BY_TYPE.get, _NO_SLICE)
        phases = np.where(letters, _looked_up(letters, _PHASES_BY_LETTER.get, _NO_SLICE), phases)
        names = self._names(events, legacy("name_iid"))
        usual_track = np.uint64(self._sequence.defaults.track_event_defaults.track_uuid)
        tracks = np.where(events.present("track_uuid"), events.single("track_uuid"), usual_track)
        tracks[events.present("track_uuid") & events.present("type") & (tracks == 0)] = _GLOBAL
        is_async = np.isin(letters, _ASYNC_LETTERS)
        ids = legacy("unscoped_id") | legacy("local_id") | legacy("global_id")
        overrides = legacy("pid_override"), legacy("tid_override")
        pairing = ids * is_async, is_async * 1, (legacy("local_id") != 0) * 1
        places, rows = distinct_rows(tracks, *overrides, *pairing)
        lanes, owners = np.array([self._lane_and_owner(_Place(*it)) for it in places])[rows].T
        whole = phases == _WHOLE_SLICE
        ends = times[whole] + 1000 * np.clip(legacy("duration_us")[whole], 0, 2**50)
        self.last_time = int(ends.max(initial=self.last_time))
        self._marks.add_whole_slices(times[whole], ends, names[whole], owners[whole])
        every = times, lanes, phases, names, owners
        self._marks.add(MarkColumns._make(column[phases >= 0] for column in every))

    def _names(self, events: Messages, legacy_ids: Ints) -> Ints:
        own_ids = events.single("name_iid").view(np.int64)
        ids = np.where(own_ids, own_ids, legacy_ids)
        names = _looked_up(ids.view(np.uint64), self._names_by_id.get, 0)
        texts, rows = (inline := events.inner("name")).texts()
        numbers = np.array([self._marks.names[text_of(text)] for text in texts], np.int64)
        names[inline.holders] = np.where(ids[inline.holders], names[inline.holders], numbers[rows])
        return names

    def _lane_and_owner(self, place: _Place) -> tuple[int, int]:
        machine_id, thread = self._sequence.machine_id, self._sequence.thread
        if place.track:
            pid, tid = self._process_names.owner(machine_id, place.track) or (0, 0)
            tid = tid if self._process_names.is_thread_track(machine_id, place.track) else 0
        elif place.pid_override:
            pid, tid = place.pid_override, place.tid_override
        else:
            pid, tid = thread.pid, place.tid_override or thread.tid
        owner = Owner(machine_id, pid, 0 if place.is_async else tid)
        lane: Hashable = owner if owner.tid else (owner, place.track)
        if place.is_async:
            lane = machine_id, "async", pid if place.is_local else 0, place.async_id
        return self._marks.lanes[lane], self._marks.owners[owner]


def _legacy_fields(events: Messages) -> Callable[[str], Ints]:
    """Return a function that gives a column of a LegacyEvent field, with a row for each event."""
    legacy = events.inner("legacy_event", pb.TrackEvent.LegacyEvent)

    def column(field: str) -> Ints:
        values = np.zeros(len(events), np.int64)
        values[legacy.holders] = legacy.single(field).view(np.int64)
        return values

    return column


def _looked_up(keys: Ints, get: Callable[[int, int], int], default: int) -> Ints:
    distinct, rows = distinct_rows(keys)
    return np.array([get(key, default) for (key,) in distinct], np.int64)[rows]
