"""The hooks that a script overrides to see a trace as it is read."""

from tracesym.inputs.perfetto.heap_dump import HeapDump
from tracesym.inputs.perfetto.heap_graph import HeapGraph
from tracesym.inputs.perfetto.processes import Process
from tracesym.inputs.perfetto.samples import Samples
from tracesym.model.frames import Frame, Lines, Mapping
from tracesym.model.notices import Notice


class ProfileVisitor:
    """Override the hooks you need and pass an instance to `visit`.

    Intern ids never reach a visitor: strings, mappings, frames and callstacks arrive resolved,
    each before anything that uses it. Memory grows with the distinct callstacks, not the trace.
    """

    def on_mapping(self, mapping: Mapping) -> None:
        """A mapping that has a frame, once."""

    def on_frame(self, frame: Frame) -> None:
        """A distinct frame, once."""

    def on_callstack(self, callstack: tuple[Frame, ...]) -> None:
        """A callstack, leaf first, once for each id that the trace gives it."""

    def on_heap_dump(self, dump: HeapDump) -> None:
        """A complete dump of one heap of one process."""

    def on_samples(self, samples: Samples) -> None:
        """The CPU samples or events of one writer and one event, once the last has been read."""

    def on_heap_graph(self, graph: HeapGraph) -> None:
        """A dump of a Java heap."""

    def on_symbols(self, frame: Frame, lines: Lines) -> None:
        """At the end: a frame that the trace's own symbol packets name."""

    def on_process(self, process: Process) -> None:
        """At the end, since names may follow samples: a process that was profiled."""

    def on_notice(self, notice: Notice) -> None:
        """At the end: a fault of the file or the recording."""
