"""Reading HPROF heap dumps from Android and desktop JVMs. An archive of dumps is a time series."""

from collections.abc import Callable
from pathlib import PurePosixPath

import numpy as np

from tracesym.base.containers import Member, Stream
from tracesym.base.errors import InputError, MalformedError
from tracesym.core.cursor import Cursor
from tracesym.core.hprof import OBJECT_ARRAY, Scanner
from tracesym.core.ragged import runs_of
from tracesym.inputs.hprof.graph import Piece, graph_of
from tracesym.inputs.origin import Opened
from tracesym.inputs.recognize import HPROF_MAGIC
from tracesym.model.heap_graph import HeapGraph
from tracesym.model.notices import Notice
from tracesym.model.recordings import Process
from tracesym.model.stack_table import StackTable
from tracesym.model.trace import Trace

_HEADER_BYTES = len(HPROF_MAGIC) + 2 + 4 + 8
_PIECE_BYTES = 1 << 20
_CUT_OFF = Notice(
    "trace-cut-off",
    "The heap dump is cut short, so objects and roots are missing.",
    "`am dumpheap` may return early: wait until the file stops growing, and pull it again.",
    invalidates_totals=True,
)
_DAMAGED = Notice(
    "trace-damaged",
    "Parts of the heap dump are damaged, and are left out.",
    "Dump it again.",
    invalidates_totals=True,
)
_SEVERAL_RUNS = Notice(
    "several-recordings",
    "The archive has heap dumps in several folders, which may be of different runs.",
    "Pack the dumps of one run in one folder.",
    invalidates_totals=True,
)


def recognizes(first: Member) -> bool:
    return first.head.startswith(HPROF_MAGIC)


def read(opened: Opened) -> Trace:
    notices: list[Notice] = []
    graphs, failures = [], []
    for member in opened.members:
        try:
            graphs.append(_read(member.stream, notices, opened.report))
        except MalformedError as error:
            failures.append(": ".join([*member.names, f"a damaged heap dump: {error}"]))
    if not graphs:
        raise InputError.about(opened.origin.name, failures[0])
    notices += [_DAMAGED._replace(message=f"{failure}. It is left out.") for failure in failures]
    if len({PurePosixPath(*member.names).parent for member in opened.listing}) > 1:
        notices.append(_SEVERAL_RUNS)
    first_time = min(graph.time for graph in graphs)
    return Trace(
        name=opened.origin.name,
        processes=(Process(0, "", {}),),
        heap_graphs=tuple(sorted(graphs, key=lambda graph: graph.time)),
        notices=tuple(dict.fromkeys(notices)),
        start_time=first_time,
        stack_table=StackTable(),
        unix_times=[(first_time, first_time)],
    )


def _read(stream: Stream, notices: list[Notice], report: Callable[[], None]) -> HeapGraph:
    header = Cursor(stream.read(_HEADER_BYTES))
    header.skip_string()
    if (id_size := header.big_endian(4)) not in (4, 8):
        raise MalformedError(f"its ids are of {id_size} bytes")
    time = header.big_endian(8) * 10**6 % 2**62
    scanner, pieces, rest, is_cut = Scanner(id_size), [], b"", False
    # Doubling the read size avoids copying a huge object array over and over.
    while not is_cut and (more := stream.read(max(_PIECE_BYTES, len(rest)))):
        rows = scanner.scan(cursor := Cursor(data := rest + more))
        ids, class_ids, kinds = rows.T[:3]
        starts, sizes = rows.T[3:].astype(np.int64)
        bodies = runs_of(np.frombuffer(data, np.uint8), starts, sizes * (kinds <= OBJECT_ARRAY))
        pieces.append(
            Piece(ids.copy(), class_ids.copy(), kinds.astype(np.uint8), sizes.copy(), bodies)
        )
        rest, is_cut = data[cursor.position :], not stream.skip(scanner.to_skip)
        report()
    is_cut = bool(is_cut or rest or stream.fault or scanner.segment_left or scanner.lacks_end)
    if not scanner.classes:
        raise MalformedError("it ends before its first class" if is_cut else "it holds no classes")
    graph = graph_of(scanner, pieces, time, is_cut)
    if not graph.is_complete:
        notices.append(_CUT_OFF if is_cut else _DAMAGED)
    return graph
