"""A trace held in memory."""

from tracesym.inputs.perfetto.contents import Contents
from tracesym.inputs.perfetto.heap_dump import HeapDump
from tracesym.inputs.perfetto.heap_graph import HeapGraph
from tracesym.inputs.perfetto.processes import Process
from tracesym.inputs.perfetto.samples import Samples
from tracesym.model.frames import Frame, Library
from tracesym.model.notices import Notice


class Trace:
    """The profile data of a trace. `load` makes one."""

    def __init__(self, contents: Contents) -> None:
        self._contents = contents

    def __repr__(self) -> str:
        return f"<Trace {self.name}>"

    @property
    def name(self) -> str:
        """The path it was loaded from, for messages."""
        return self._contents.name

    @property
    def is_archive(self) -> bool:
        """Whether it came in a zip or a tar, and so is written back as a bundle."""
        return self._contents.recording.is_archive

    @property
    def frames(self) -> list[Frame]:
        """The distinct frames that samples use."""
        contents = self._contents
        return [contents.tables.frames[index] for index in contents.used_frames.tolist()]

    @property
    def libraries(self) -> list[Library]:
        """The libraries that samples use."""
        mappings = dict.fromkeys(frame.mapping for frame in self.frames)
        return sorted({mapping.library for mapping in mappings if mapping})

    @property
    def processes(self) -> list[Process]:
        """The processes that were profiled."""
        return list(self._contents.processes.values())

    @property
    def heap_dumps(self) -> list[HeapDump]:
        return list(self._contents.heap_dumps)

    @property
    def samples(self) -> list[Samples]:
        """CPU samples and events with stacks."""
        return list(self._contents.samples)

    @property
    def heap_graphs(self) -> list[HeapGraph]:
        return list(self._contents.heap_graphs)

    @property
    def kinds(self) -> list[str]:
        """The kinds of profile that it holds, of `heap`, `cpu`, `java-heap` and `event`."""
        return self._contents.kinds

    @property
    def notices(self) -> list[Notice]:
        """Faults of the file and of the recording."""
        return list(self._contents.notices)

    @property
    def start_time(self) -> int:
        """In nanoseconds of trace time, which usually counts from boot."""
        return self._contents.start_time

    @property
    def config(self) -> str:
        """The config that recorded it, in protobuf's text form, or nothing."""
        from google.protobuf import text_format
        from google.protobuf.message import DecodeError
        from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import TraceConfig

        try:
            return text_format.MessageToString(TraceConfig.FromString(self._contents.config))
        except DecodeError:
            return ""


def contents_of(trace: Trace) -> Contents:
    if not isinstance(trace, Trace):
        raise TypeError(f"a Trace is needed, as `load` gives, not a {type(trace).__name__}")
    return trace._contents
