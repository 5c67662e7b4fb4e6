"""Scanning Perfetto packets, to tell those that need a full parse from those decoded in bulk."""

from tracesym.base import limits
from tracesym.base.errors import MalformedError
from tracesym.core.cursor import Cursor

# Protobuf tags. A tag combines a field number and a wire type.
_LENGTH = 2
_PACKET = 1 << 3 | 2
_FTRACE_EVENTS, _INTERNED_DATA, _PERF_SAMPLE = 1 << 3 | 2, 12 << 3 | 2, 66 << 3 | 2
_FRAME_TIMELINE_EVENT = 76 << 3 | 2
_TRACK_EVENT, _CALLSTACK, _CALLSTACK_IID = 11 << 3 | 2, 55 << 3 | 2, 56 << 3
_SEQUENCE_ID, _SEQUENCE_FLAGS, _MACHINE_ID = 10 << 3, 13 << 3, 98 << 3
_STATE_CLEARED = 1

_UINT32 = 0xFFFFFFFF
_LONGEST_HEADER = 20
_LONGEST_PACKET = limits.PACKET_BYTES


class Run:
    """Consecutive Perfetto packets. `is_plain` means that they can be decoded in bulk.

    In that case they share a packet sequence, none resets its incremental state, and their only
    relevant fields are timestamps, interned data, perf samples, ftrace events, drawn frames, and
    TrackEvents without a callstack.
    """

    def __init__(self, start: int) -> None:
        self.start = self.end = start
        self.is_plain = True
        self.machine_id = self.sequence_id = 0
        self.has_interned_data = self.has_samples = False
        self.has_ftrace = self.has_track_events = self.has_frames = False


class Walker:
    def __init__(self, is_special: bytes) -> None:
        """`is_special[n]` is true if a packet with field number `n` needs a full parse."""
        self._is_special = is_special
        self._packet = Run(0)
        self.is_damaged = False
        """True if the remaining bytes cannot start a trace packet, however much more is read."""
        self.missing_bytes = 0
        """The number of bytes missing from a truncated last packet, or 0 if that is unknown."""

    def runs(self, cursor: Cursor) -> list[Run]:
        """Group consecutive complete packets by whether they can be decoded in bulk together."""
        runs: list[Run] = []
        run, self.missing_bytes = None, 0
        while cursor.position < cursor.end:
            start = cursor.position
            if not self._read_record(cursor):
                break
            packet = self._packet
            if run is None or not _continues(run, packet):
                run = Run(start)
                run.is_plain = packet.is_plain
                run.machine_id, run.sequence_id = packet.machine_id, packet.sequence_id
                runs.append(run)
            run.end = cursor.position
            run.has_interned_data |= packet.has_interned_data
            run.has_samples |= packet.has_samples
            run.has_frames |= packet.has_frames
            run.has_ftrace |= packet.has_ftrace
            run.has_track_events |= packet.has_track_events
        return runs

    def _read_record(self, cursor: Cursor) -> bool:
        """Read one field of Perfetto's Trace message. Return False if truncated or damaged."""
        start = cursor.position
        try:
            tag = cursor.varint()
            if tag & 7 != _LENGTH or tag < 8:
                self._packet.is_plain = False
                cursor.skip_field(tag)
                return True
            size = cursor.varint()
        except MalformedError:
            self.is_damaged = cursor.end - start >= _LONGEST_HEADER or _is_no_tag(cursor, start)
            return False
        self.is_damaged = size > _LONGEST_PACKET
        if self.is_damaged or size > cursor.end - cursor.position:
            self.missing_bytes = 0 if self.is_damaged else size - (cursor.end - cursor.position)
            return False
        outer_end = cursor.narrow(cursor.position + size)
        try:
            self._packet.is_plain = tag == _PACKET and self._read_packet(cursor)
        except MalformedError:  # The full parser will report the error.
            self._packet.is_plain = False
        cursor.widen(outer_end)
        return True

    def _read_packet(self, cursor: Cursor) -> bool:
        """Scan one Perfetto packet, and return whether it can be decoded in bulk."""
        packet, number_count = self._packet, len(self._is_special)
        packet.machine_id = packet.sequence_id = 0
        packet.has_interned_data = packet.has_samples = False
        packet.has_ftrace = packet.has_track_events = packet.has_frames = False
        while cursor.position < cursor.end:
            tag = cursor.varint()
            if tag == _SEQUENCE_ID:
                packet.sequence_id = cursor.varint() & _UINT32
            elif tag == _MACHINE_ID:
                packet.machine_id = cursor.varint() & _UINT32
            elif tag == _SEQUENCE_FLAGS:
                if cursor.varint() & _STATE_CLEARED:
                    return False
            elif tag == _TRACK_EVENT:
                packet.has_track_events = True
                if _has_callstack(cursor):
                    return False
            elif tag >> 3 < number_count and self._is_special[tag >> 3]:
                return False
            else:
                if tag == _PERF_SAMPLE and packet.has_samples:
                    return False
                packet.has_samples |= tag == _PERF_SAMPLE
                packet.has_interned_data |= tag == _INTERNED_DATA
                packet.has_frames |= tag == _FRAME_TIMELINE_EVENT
                packet.has_ftrace |= tag == _FTRACE_EVENTS
                cursor.skip_field(tag)
        return True


def _has_callstack(cursor: Cursor) -> bool:
    """Skip a TrackEvent field, and return whether the event has a callstack."""
    packet_end, has_one = cursor.narrow(cursor.field_end()), False
    try:
        while cursor.position < cursor.end and not has_one:
            tag = cursor.varint()
            has_one = tag == _CALLSTACK or tag == _CALLSTACK_IID
            cursor.skip_field(tag)
    finally:
        cursor.widen(packet_end)
    return has_one


def _continues(run: Run, packet: Run) -> bool:
    if not run.is_plain or not packet.is_plain:
        return run.is_plain == packet.is_plain
    return run.sequence_id == packet.sequence_id and run.machine_id == packet.machine_id


def _is_no_tag(cursor: Cursor, position: int) -> bool:
    cursor.seek(position)
    first = cursor.byte()
    return first < 8 or first & 7 in (3, 4, 6, 7)
