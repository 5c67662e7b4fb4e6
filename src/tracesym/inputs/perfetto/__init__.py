"""Perfetto's traces. Intern ids end here: what comes out has frames and callstacks."""

from dataclasses import replace

from tracesym.base.containers import Member
from tracesym.inputs.origin import Opened, Origin, Source
from tracesym.inputs.perfetto.reader import Reader
from tracesym.inputs.perfetto.visitor import Announcer, ProfileVisitor
from tracesym.inputs.recognize import starts_like_trace
from tracesym.model.heap_graph import HeapGraph
from tracesym.model.recordings import HeapDump, Samples
from tracesym.model.stack_table import StackTable
from tracesym.model.trace import Trace


def recognizes(first: Member) -> bool:
    """Any archive is taken, since its first member may be a stray file."""
    return bool(first.names) or starts_like_trace(first.head)


def read(opened: Opened) -> Trace:
    recorded: list[HeapDump | Samples | HeapGraph] = []
    trace = Reader(opened.origin, StackTable(), recorded.append).read(opened.members, opened.report)
    return replace(
        trace,
        heap_dumps=[dump for dump in recorded if isinstance(dump, HeapDump)],
        samples=[samples for samples in recorded if isinstance(samples, Samples)],
        heap_graphs=[graph for graph in recorded if isinstance(graph, HeapGraph)],
    )


def visit(source: Source, visitor: ProfileVisitor) -> None:
    """Stream a Perfetto trace through a visitor. `source` is anything that `load` takes."""
    announcer = Announcer(table := StackTable(), visitor)
    with Origin(source).unwrapped() as opened:
        trace = Reader(opened.origin, table, announcer.announce).read(opened.members, opened.report)
    announcer.catch_up()
    for frame, lines in trace.known.of_frames(table.frames).items():
        visitor.on_symbols(frame, lines)
    for process in trace.processes:
        visitor.on_process(process)
    for notice in trace.notices:
        visitor.on_notice(notice)
