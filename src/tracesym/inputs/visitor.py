"""The hooks that a script overrides to see a trace as it is read."""

from tracesym.inputs import perfetto
from tracesym.inputs.formats import as_trace, opened_input
from tracesym.inputs.origin import Origin, Source
from tracesym.inputs.perfetto.reader import Reader
from tracesym.model.frames import Frame, Lines, Mapping
from tracesym.model.heap_graph import HeapGraph
from tracesym.model.notices import Notice
from tracesym.model.recordings import HeapDump, Process, Samples
from tracesym.model.stack_table import StackTable


class ProfileVisitor:
    """Override the hooks you need and pass an instance to `visit`.

    Intern ids never reach a visitor: strings, mappings, frames and callstacks arrive resolved,
    each before anything that uses it. Memory grows with the distinct callstacks and the CPU
    samples, and not with the rest of the trace.
    """

    def on_mapping(self, mapping: Mapping) -> None:
        """Receive a memory mapping. Called once for each mapping that contains a frame."""

    def on_frame(self, frame: Frame) -> None:
        """Receive a frame. Called once for each distinct frame."""

    def on_callstack(self, callstack: tuple[Frame, ...]) -> None:
        """Receive a callstack, leaf first. Called once for each callstack id in the trace."""

    def on_heap_dump(self, dump: HeapDump) -> None:
        """Receive a complete dump of one heap of one process."""

    def on_samples(self, samples: Samples) -> None:
        """Receive, in one call, all the samples that one trace writer recorded for one event."""

    def on_heap_graph(self, graph: HeapGraph) -> None:
        """Receive a dump of a Java heap."""

    def on_symbols(self, frame: Frame, lines: Lines) -> None:
        """Receive a frame's source lines, if the trace stores them, after the whole trace."""

    def on_process(self, process: Process) -> None:
        """Receive a profiled process. Called after the whole trace, since names may come late."""

    def on_notice(self, notice: Notice) -> None:
        """Receive a problem in the file or the recording. Called after the whole trace."""


class Announcer:
    """Calls a visitor's hooks for the mappings, frames and callstacks that it has not yet seen."""

    def __init__(self, tables: StackTable, visitor: ProfileVisitor) -> None:
        self._tables = tables
        self._visitor = visitor
        self._mappings: set[Mapping] = set()
        self._frame_count = self._stack_count = 0

    def catch_up(self) -> None:
        tables, visitor = self._tables, self._visitor
        for frame in tables.frames.take(slice(self._frame_count, None)):
            if frame.mapping and frame.mapping not in self._mappings:
                self._mappings.add(frame.mapping)
                visitor.on_mapping(frame.mapping)
            visitor.on_frame(frame)
        # Unless the hook is overridden, skip building callstacks: it costs more than the read.
        if getattr(visitor.on_callstack, "__func__", None) is not ProfileVisitor.on_callstack:
            for index in range(self._stack_count, len(tables.stacks)):
                visitor.on_callstack(tables.callstack(index))
        self._frame_count, self._stack_count = len(tables.frames), len(tables.stacks)

    def announce(self, recorded: HeapDump | Samples | HeapGraph) -> None:
        self.catch_up()
        match recorded:
            case HeapDump():
                self._visitor.on_heap_dump(recorded)
            case Samples():
                self._visitor.on_samples(recorded)
            case HeapGraph():
                self._visitor.on_heap_graph(recorded)


def visit(source: Source, visitor: ProfileVisitor) -> None:
    """Pass a trace through a visitor. `source` is anything that `load` takes.

    A Perfetto trace is streamed. The other formats are read whole first.
    """
    with opened_input(Origin(source)) as (input_format, opened):
        if input_format is perfetto:
            announcer = Announcer(table := StackTable(), visitor)
            trace = Reader(opened, table, announcer.announce).read()
        else:
            trace = as_trace(input_format.read(opened), opened.origin.name)
            announcer = Announcer(trace.stack_table, visitor)
            for samples in trace.samples:
                announcer.announce(samples)
            for graph in trace.heap_graphs:
                announcer.announce(graph)
    announcer.catch_up()
    for frame, lines in trace.known.of_frames(trace.stack_table.frames).items():
        visitor.on_symbols(frame, lines)
    for process in trace.processes:
        visitor.on_process(process)
    for notice in (*opened.notices, *trace.notices):
        visitor.on_notice(notice)
