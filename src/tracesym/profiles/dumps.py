"""Choosing among the dumps of native and Java heaps."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import compress
from typing import Generic, NamedTuple, TypeVar

from tracesym.base.errors import UsageError
from tracesym.model.heap_graph import HeapGraph
from tracesym.model.labels import Label
from tracesym.model.recordings import HeapDump, Process, id_of
from tracesym.model.trace import Trace
from tracesym.profiles.draft import process_labels
from tracesym.profiles.selection import Choices, matching, window

_Dump = TypeVar("_Dump", HeapDump, HeapGraph)


class Series(NamedTuple, Generic[_Dump]):
    """The dumps of one heap of one process. Dumps are numbered from 1."""

    process: Process
    dumps: list[_Dump]


def heap_series(trace: Trace, choices: Choices) -> dict[str, list[Series[HeapDump]]]:
    """Return the selected native heap dumps, grouped by heap name and then by process."""
    every = _of_the_process(trace, trace.heaps, choices, "heap dump")
    labels = [(Label("heap", series.dumps[0].heap),) for series in every]
    by_heap = defaultdict(list)
    for series in compress(every, matching(choices.get("heap"), labels, "heap", "heap dump")):
        by_heap[series.dumps[0].heap].append(series)
    return by_heap


def graph_series(trace: Trace, choices: Choices) -> list[Series[HeapGraph]]:
    by_process = defaultdict(list)
    for graph in sorted(trace.heap_graphs, key=lambda graph: graph.time):
        by_process[id_of(graph)].append(graph)
    return _of_the_process(trace, by_process.values(), choices, "heap graph")


def numbers_within(series: Series[_Dump], trace: Trace, choices: Choices) -> list[int]:
    """Return the 1-based numbers of the heap dumps that lie in the selected time range."""
    first, last = window(choices, trace)
    return [number for number, dump in enumerate(series.dumps, 1) if first <= dump.time <= last]


def chosen_dumps(
    every: Iterable[Series[_Dump]], trace: Trace, choices: Choices
) -> dict[int, list[tuple[Series[_Dump], int]]]:
    """Group the selected heap dumps by profile. The key is the dump number, or 0 for `last`."""
    wanted, since = choices.get("dump", "last"), choices.get("since") or 0
    chosen = defaultdict(list)
    for series in every:
        numbers = [number for number in numbers_within(series, trace, choices) if number > since]
        for number in numbers[-1:] if wanted == "last" else numbers:
            if wanted in ("last", "all", number):
                chosen[0 if wanted == "last" else number].append((series, number))
    return dict(sorted(chosen.items()))


def no_dump(every: Iterable[Series[_Dump]], trace: Trace, choices: Choices) -> UsageError:
    dumps = max((series.dumps for series in every), key=len)
    first, last = ((dumps[index].time - trace.start_time) / 1e9 for index in (0, -1))
    held = f"from 1, at {first:.3f}s, to {len(dumps)}, at {last:.3f}s"
    if since := choices.get("since"):
        held += f", and the chosen one must follow dump {since}"
    return UsageError(f"no dump is selected: the dumps run {held}")


def _of_the_process(
    trace: Trace, groups: Iterable[list[_Dump]], choices: Choices, what: str
) -> list[Series[_Dump]]:
    every = [Series(trace.process_by_id[id_of(dumps[0])], dumps) for dumps in groups]
    labels = [process_labels(series.process) for series in every]
    return list(compress(every, matching(choices.get("process"), labels, "process", what)))
