"""The tracing service's reports of whether and how the recording ended."""

from enum import Enum, auto

from tracesym._proto import packets_pb2 as pb

_FLUSH_FAILED = 2


class _Stage(Enum):
    STARTED = auto()
    STOPPED = auto()
    WRITTEN = auto()


class Lifecycle:
    """Tracks the tracing service's events: started, stopped, and finally all data written."""

    def __init__(self) -> None:
        self.start_time = self.end_time = 0
        self.start_count = 0
        """The number of recordings in the trace, which is more than 1 if several were joined."""
        self.wrapped_buffers: set[int] = set()
        """The indexes of the Perfetto trace buffers that filled up and overwrote old data."""
        self.full_buffers: set[int] = set()
        """The indexes of the Perfetto trace buffers that filled up and discarded new data."""
        self.has_failed_flush = False
        self._has_lost_an_end = False
        self._stage = _Stage.WRITTEN  # A trace not written by the service has no lifecycle events.

    @property
    def is_finished(self) -> bool:
        return self._stage is _Stage.WRITTEN and not self._has_lost_an_end

    def add_event(self, event: pb.TracingServiceEvent, time: int) -> None:
        if event.tracing_started:
            self._has_lost_an_end = not self.is_finished  # An earlier trace may be concatenated.
            self._stage, self.start_count = _Stage.STARTED, self.start_count + 1
            self.start_time = min(self.start_time or time, time)
        elif event.tracing_disabled:
            self._stage, self.end_time = _Stage.STOPPED, max(self.end_time, time)
        elif event.read_tracing_buffers_completed and self._stage is _Stage.STOPPED:
            self._stage = _Stage.WRITTEN

    def add_stats(self, stats: pb.TraceStats) -> None:
        self.has_failed_flush |= stats.final_flush_outcome == _FLUSH_FAILED
        buffers = list(enumerate(stats.buffer_stats))
        self.full_buffers |= {index for index, buffer in buffers if buffer.chunks_discarded}
        self.wrapped_buffers |= {index for index, buffer in buffers if buffer.chunks_overwritten}
        if self._stage is _Stage.STOPPED:
            self._stage = _Stage.WRITTEN
