"""Reading the frames that apps drew, from SurfaceFlinger's frame timeline."""

from array import array

import numpy as np

from tracesym._proto import packets_pb2 as pb
from tracesym.core.cursor import Buffer
from tracesym.inputs.perfetto import framing
from tracesym.inputs.perfetto.clocks import Clocks, packet_times
from tracesym.inputs.perfetto.sequence import PacketSequence
from tracesym.model.slices import DrawnFrame, DrawnFrames, Gap
from tracesym.model.stack_table import StackTable

_START_FIELDS = "cookie", "pid", "token", "jank_type"


class FrameTimeline:
    def __init__(self, clocks: Clocks) -> None:
        self._clocks = clocks
        self._open: dict[tuple[int, int], DrawnFrame] = {}
        """The frames that have begun but not ended, by machine id and cookie."""
        self._ended = array("q")
        self._last_time = 0
        self.gaps: list[Gap] = []

    def read(self, records: Buffer, machine_id: int) -> None:
        packets, sequence = framing.packets_in(records), PacketSequence(StackTable(), machine_id)
        events = packets.inner("frame_timeline_event", pb.FrameTimelineEvent)
        readings, clock_ids = (column[events.holders] for column in packet_times(packets, sequence))
        times = self._clocks.trace_times(readings, int(clock_ids[0]), sequence)
        # SurfaceFlinger writes the time 0 if it does not know the time.
        times = np.where(readings, readings if times is None else times, 0)
        if self._last_time and packets.single("previous_packet_dropped").any():
            self.gaps.append(Gap(self._last_time, max(int(times.max()), self._last_time + 1)))
        self._last_time = int(times.max(initial=self._last_time))
        starts = events.inner("actual_surface_frame_start", pb.FrameTimelineEvent.SurfaceFrameStart)
        columns = (starts.single(field).view(np.int64).tolist() for field in _START_FIELDS)
        rows = zip(times[starts.holders].tolist(), *columns, strict=True)
        for time, cookie, pid, token, jank_type in rows:
            frame = DrawnFrame(machine_id, pid, token, time, time, jank_type)
            self._open[machine_id, cookie] = frame
        ends = events.inner("frame_end", pb.FrameTimelineEvent.FrameEnd)
        cookies = ends.single("cookie").view(np.int64).tolist()
        for time, cookie in zip(times[ends.holders].tolist(), cookies, strict=True):
            if (begun := self._open.pop((machine_id, cookie), None)) and 0 < begun.start <= time:
                self._ended.extend(begun._replace(end=time))

    def frames(self) -> DrawnFrames:
        return DrawnFrames(np.array(self._ended).reshape(-1, len(DrawnFrame._fields)))
