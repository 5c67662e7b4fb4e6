"""Converting timestamps from any clock to the trace's primary clock."""

from collections import defaultdict, deque
from collections.abc import Hashable
from itertools import pairwise
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from tracesym._proto import packets_pb2 as pb
from tracesym.core.columns import Messages
from tracesym.inputs.perfetto.sequence import PacketSequence

REALTIME = 1
MONOTONIC = 3
MONOTONIC_COARSE = 4
MONOTONIC_RAW = 5
BOOTTIME = 6
_PRIVATE_TO_SEQUENCE = range(64, 128)
_INT64_MAX = 2**63 - 1

Clock: TypeAlias = Hashable
Times: TypeAlias = NDArray[np.int64]


class Clocks:
    """The clock snapshots of a trace. A snapshot holds simultaneous readings of several clocks."""

    def __init__(self) -> None:
        self._primary = BOOTTIME
        self._ties: dict[Clock, dict[Clock, list[tuple[int, int]]]] = defaultdict(dict)
        self._units: dict[Clock, int] = {}

    def add_snapshot(self, snapshot: pb.ClockSnapshot, sequence: PacketSequence) -> None:
        if not sequence.machine_id:
            self._primary = snapshot.primary_trace_clock or self._primary
        readings = {}
        for entry in snapshot.clocks:
            clock = _clock(entry.clock_id, sequence)
            self._units[clock] = entry.unit_multiplier_ns or 1
            readings[clock] = entry.timestamp * self._units[clock] & _INT64_MAX
            if entry.is_incremental:
                sequence.incremental_clocks[entry.clock_id] = entry.timestamp
        for source, source_reading in readings.items():
            for target, target_reading in readings.items():
                self._ties[source].setdefault(target, []).append((source_reading, target_reading))

    def add_sync(self, sync: pb.RemoteClockSync, machine_id: int) -> None:
        """Record how a remote machine's clocks relate to the tracing host's clocks.

        The two machines took turns to read their clocks, so each host reading is paired with the
        midpoint of the remote readings before and after it.
        """
        for first, second in pairwise(sync.synced_clocks):
            snapshots = first.client_clocks, first.host_clocks, second.client_clocks
            before, host, after = (
                {entry.clock_id: entry.timestamp & _INT64_MAX for entry in snapshot.clocks}
                for snapshot in snapshots
            )
            for clock_id in sorted(before.keys() & host.keys() & after.keys()):
                remote, local = (machine_id, clock_id), (0, clock_id)
                there, here = (before[clock_id] + after[clock_id]) // 2, host[clock_id]
                self._ties[remote].setdefault(local, []).append((there, here))

    def snapshot_times(self) -> list[int]:
        """Return the time of each clock snapshot. Perfetto takes one when tracing starts."""
        primary = 0, self._primary
        return sorted(reading for reading, _ in self._ties[primary].get(primary, ()))

    def trace_times(self, times: Times, clock_id: int, sequence: PacketSequence) -> Times | None:
        """Convert times to the trace's clock, or return None if no snapshots relate the clocks."""
        source = _clock(clock_id or BOOTTIME, sequence)
        nanoseconds = times * np.int64(self._units.get(source, 1) & _INT64_MAX)
        # If nothing links a remote machine to the host, fall back to that machine's trace clock.
        for target in ((0, self._primary), _clock(self._primary, sequence)):
            if (converted := self._convert(nanoseconds, source, target)) is not None:
                return converted
        return None if clock_id else nanoseconds

    def trace_time(self, time: int, clock_id: int, sequence: PacketSequence) -> int | None:
        times = self.trace_times(np.array([time & _INT64_MAX]), clock_id, sequence)
        return None if times is None else int(times[0])

    def time_of(self, packet: pb.TracePacket, sequence: PacketSequence) -> int | None:
        if not packet.HasField("timestamp"):
            return None
        return self.trace_time(*packet_time(packet, sequence), sequence)

    def unix_times(self) -> list[tuple[int, int]]:
        """Return the trace time and the Unix time of each clock snapshot."""
        moments = self.snapshot_times()
        times = self._convert(np.array(moments, np.int64), (0, self._primary), (0, REALTIME))
        return [] if times is None else list(zip(moments, times.tolist(), strict=True))

    def _convert(self, times: Times, source: Clock, target: Clock) -> Times | None:
        route = self._route(source, target)
        if route is None:
            return None
        for step in route:
            sources, targets = np.array(sorted(self._ties[source][step])).T
            latest = np.maximum(np.searchsorted(sources, times, side="right") - 1, 0)
            times, source = times - sources[latest] + targets[latest], step
        return times

    def _route(self, source: Clock, target: Clock) -> list[Clock] | None:
        routes: dict[Clock, list[Clock]] = {source: []}
        queue = deque([source])
        while queue and target not in routes:
            clock = queue.popleft()
            for neighbour in self._ties.get(clock, ()):
                if neighbour not in routes:
                    routes[neighbour] = [*routes[clock], neighbour]
                    queue.append(neighbour)
        return routes.get(target)


def _clock(clock_id: int, sequence: PacketSequence) -> Clock:
    return (sequence if clock_id in _PRIVATE_TO_SEQUENCE else sequence.machine_id), clock_id


def packet_time(packet: pb.TracePacket, sequence: PacketSequence) -> tuple[int, int]:
    """Return a packet's timestamp and clock id. Clock id 0 means BOOTTIME."""
    clock_id = packet.timestamp_clock_id or sequence.defaults.timestamp_clock_id
    return sequence.incremental_clocks.get(clock_id, packet.timestamp), clock_id


def packet_times(packets: Messages, sequence: PacketSequence) -> tuple[Times, Times]:
    """Return many packets' timestamps and clock ids, and advance the incremental clocks."""
    times = packets.single("timestamp").astype(np.int64)
    clock_ids = packets.single("timestamp_clock_id").astype(np.uint32).astype(np.int64)
    clock_ids[clock_ids == 0] = sequence.defaults.timestamp_clock_id
    for clock_id, reading in sequence.incremental_clocks.items():
        if len(rows := np.flatnonzero(clock_ids == clock_id)):
            times[rows] = np.cumsum(times[rows]) + (reading & _INT64_MAX)
            sequence.incremental_clocks[clock_id] = int(times[rows[-1]])
    return times, clock_ids


def advance_incremental_clock(packet: pb.TracePacket, sequence: PacketSequence) -> None:
    clock_id = packet.timestamp_clock_id or sequence.defaults.timestamp_clock_id
    if clock_id in sequence.incremental_clocks:
        sequence.incremental_clocks[clock_id] += packet.timestamp
