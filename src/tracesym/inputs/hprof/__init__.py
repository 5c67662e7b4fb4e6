"""Reading HPROF heap dumps from Android and desktop JVMs. Several dumps are a time series."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import PurePosixPath

from tracesym.base.containers import Member, Names, Stream
from tracesym.base.errors import InputError, MalformedError
from tracesym.inputs.hprof.dump import Dump
from tracesym.inputs.origin import Opened, Origin
from tracesym.inputs.recognize import HPROF_MAGIC
from tracesym.model.heap_graph import HeapGraph
from tracesym.model.notices import Notice
from tracesym.model.recordings import Process
from tracesym.model.stack_table import StackTable
from tracesym.model.trace import Trace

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
    seen: list[Names] = []
    graphs, failures = [], []
    for member in opened.members:
        reopen = partial(_reopened, opened.origin, member.names, seen.count(member.names))
        seen.append(member.names)
        try:
            dump = Dump(member.stream, reopen, opened.report)
        except MalformedError as error:
            failures.append(": ".join([*member.names, f"a damaged heap dump: {error}"]))
            continue
        graphs.append(dump.graph())
        if dump.is_cut or dump.is_damaged:
            notices.append(_CUT_OFF if dump.is_cut else _DAMAGED)
    if not graphs:
        raise InputError.about(opened.origin.name, failures[0])
    notices += map(left_out, failures)
    if len({PurePosixPath(*member.names).parent for member in opened.listing}) > 1:
        notices.append(_SEVERAL_RUNS)
    return series_of(opened.origin.name, graphs, notices)


def series_of(name: str, graphs: Sequence[HeapGraph], notices: Iterable[Notice]) -> Trace:
    first_time = min(graph.time for graph in graphs)
    return Trace(
        name=name,
        processes=(Process(0, "", {}),),
        heap_graphs=tuple(sorted(graphs, key=lambda graph: graph.time)),
        notices=tuple(dict.fromkeys(notices)),
        start_time=first_time,
        stack_table=StackTable(),
        unix_times=[(first_time, first_time)],
    )


def left_out(failure: str) -> Notice:
    return _DAMAGED._replace(message=f"{failure}. It is left out.")


@contextmanager
def _reopened(origin: Origin, names: Names, earlier_count: int) -> Iterator[Stream]:
    """Open a heap dump again. In an archive, `earlier_count` dumps before it have the same path."""
    with origin.unwrapped() as opened:
        namesakes = (it for it in opened.members if it.names == names and recognizes(it))
        yield next(islice(namesakes, earlier_count, None)).stream
