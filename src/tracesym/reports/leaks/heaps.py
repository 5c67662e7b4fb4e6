"""Selects the heaps and heap dumps to check for leaks."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

from tracesym.base.errors import NoProfileError, UsageError
from tracesym.base.phrases import Arguments, Phrase, joined
from tracesym.model.heap_graph import HeapGraph
from tracesym.model.kinds import Kind
from tracesym.model.notices import Notice
from tracesym.model.recordings import ART_HEAP, HeapDump, Process, id_of
from tracesym.model.trace import Trace, require_stacks
from tracesym.profiles.dumps import Series, graph_series, heap_series, no_dump, numbers_within
from tracesym.profiles.filters import PATTERNS
from tracesym.profiles.selection import Choices, check, misfit, only
from tracesym.reports.leaks.doubts import ART_ALLOCATIONS_NOT_JUDGED, JAVA_HEAP_NOT_JUDGED

_Dump = TypeVar("_Dump", HeapDump, HeapGraph)


class Heaps(NamedTuple):
    """The native and Java heaps to check for leaks, each with the numbers of the dumps to use."""

    kinds: list[Kind]
    """The heap kinds (native, Java) that the user's options allow, even if the trace has none."""
    native: list[tuple[Series[HeapDump], list[int]]]
    java: list[tuple[Series[HeapGraph], list[int]]]
    notices: list[Notice]
    """Warnings about the heaps that were selected but cannot be checked for leaks."""

    @property
    def processes(self) -> list[tuple[Process, bool]]:
        """The process of each heap, and whether the user's options select any dump of the heap."""
        native = [(series.process, bool(numbers)) for series, numbers in self.native]
        return native + [(series.process, bool(numbers)) for series, numbers in self.java]


def selected_heaps(trace: Trace, choices: Choices) -> Heaps:
    """Return the heaps to check for leaks. If there are none, raise an error that says why."""
    check(choices)
    require_stacks(trace)
    kinds = [kind for kind in (Kind.HEAP, Kind.JAVA_HEAP) if not misfit(choices, kind)]
    if not kinds:
        ruling = misfit(choices, Kind.HEAP) or ""
        raise UsageError(Phrase("finding leaks needs a heap, which ", ruling, " rules out"))
    objections: list[str] = []

    def series_of(kind: Kind, select: Callable[[], list[Series[_Dump]]]) -> list[Series[_Dump]]:
        try:
            return select() if kind in kinds and kind in trace.kinds else []
        except UsageError as error:
            objections.append(str(error))
            return []

    dumped = series_of(Kind.HEAP, lambda: _joined(heap_series(trace, choices).values()))
    java = series_of(Kind.JAVA_HEAP, lambda: graph_series(trace, choices))
    native, notices = [series for series in dumped if series.dumps[0].heap != ART_HEAP], []
    graphed = {id_of(series.process) for series in java}
    if any(it.dumps[0].heap == ART_HEAP and id_of(it.process) not in graphed for it in dumped):
        notices.append(ART_ALLOCATIONS_NOT_JUDGED)
    if Kind.HEAP in kinds and not choices.get("heap") and not choices.get("process"):
        notices += map(_heap_without_data, trace.missing_heaps)
    if java and (filters := only(choices, PATTERNS)):
        flags = Arguments(dict.fromkeys(filters, ...))
        objections.append(Phrase("Java objects have no stack frames for ", flags, " to match"))
        java = []
        notices.append(JAVA_HEAP_NOT_JUDGED)
    if not dumped and choices.get("heap") and Kind.JAVA_HEAP in trace.kinds and not objections:
        objections.append(Phrase(Arguments(heap=...), " chooses a native heap, and there is none"))
    if not native and not java:
        raise UsageError(joined("; ", objections)) if objections else _no_heap(trace, choices)
    numbered = _numbered(native, trace, choices), _numbered(java, trace, choices)
    heaps = Heaps(kinds, *numbered, notices)
    if not any(has_dumps for _, has_dumps in heaps.processes):
        raise no_dump(native, trace, choices) if native else no_dump(java, trace, choices)
    return heaps


def _heap_without_data(heap: str) -> Notice:
    return Notice(
        "heap-not-judged",
        f"The config asks for the heap {heap}, but the trace has no dump of it.",
        Phrase("Check its name in the config, or choose another with ", Arguments(heap=...), "."),
        invalidates_totals=True,
    )


def _joined(groups: Iterable[list[Series[HeapDump]]]) -> list[Series[HeapDump]]:
    return [series for group in groups for series in group]


def _numbered(
    every: list[Series[_Dump]], trace: Trace, choices: Choices
) -> list[tuple[Series[_Dump], list[int]]]:
    """Pair each heap with the numbers of its dumps that lie between options `since` and `dump`."""
    first, last = choices.get("since") or 1, choices.get("dump")

    def is_counted(number: int) -> bool:
        return first <= number and (not isinstance(last, int) or number <= last)

    return [(it, list(filter(is_counted, numbers_within(it, trace, choices)))) for it in every]


def _no_heap(trace: Trace, choices: Choices) -> NoProfileError:
    if choices.get("kind") == Kind.JAVA_HEAP:
        fix = "Record one with android.java_hprof, or with `adb shell am dumpheap`"
        return NoProfileError.about(trace.name, f"holds no Java heap graph. {fix}")
    kinds = ", ".join("ART heap" if kind is Kind.HEAP else kind for kind in trace.kinds)
    return NoProfileError.about(trace.name, f"holds no native heap dumps, only: {kinds}. Try `top`")
