"""Notices about recordings that could have missed a leak."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from tracesym.base.phrases import Arguments, Phrase, listed
from tracesym.model.kinds import Kind
from tracesym.model.notices import Notice
from tracesym.reports.leaks.growth import FEWEST_DUMPS, Verdict
from tracesym.reports.leaks.ranking import Findings

_TOO_FEW_DUMPS = Notice(
    "too-few-dumps",
    f"With fewer than {FEWEST_DUMPS} dumps, a leak cannot be told from memory in use.",
    "Record or select ten dumps or more, as `tracesym record heap` does.",
    invalidates_totals=True,
)
_TOO_FEW_GRAPHS = _TOO_FEW_DUMPS._replace(
    message=f"With fewer than {FEWEST_DUMPS} Java heap graphs, growth cannot be told from "
    "memory in use.",
    fix="Take five dumps or more with `tracesym record java-heap`, or pass several .hprof files.",
)
_ONLY_THE_PEAK = _TOO_FEW_DUMPS._replace(
    message="dump_at_max records only the heap's peak, which cannot show a leak.",
    fix="Record ten dumps or more, without dump_at_max.",
)
ART_ALLOCATIONS_NOT_JUDGED = Notice(
    "heap-not-judged",
    "The Java allocations of com.android.art cannot show a leak, since no frees are recorded.",
    Phrase(
        "Record android.java_hprof too, or choose the native heap with ", Arguments(heap=...), "."
    ),
    invalidates_totals=True,
)
JAVA_HEAP_NOT_JUDGED = Notice(
    "heap-not-judged",
    "The Java heap was not judged, since filters do not apply to objects.",
    Phrase("Leave the filters out, or add ", Arguments(kind=Kind.HEAP), "."),
    invalidates_totals=True,
)


def doubts_about(every: Sequence[Findings]) -> Iterator[Notice]:
    yield from _too_few_dumps(every)
    yield from _idle_processes(every)
    entries = (entry for found in every for entry in found.entries)
    unclear = [entry.function for entry in entries if entry.verdict is Verdict.UNCLEAR]
    if unclear:
        yield Notice(
            "too-short",
            f"The recording is too short to tell whether the growth in {listed(unclear)} goes on.",
            "Record for two or three times as long, with the same work throughout.",
            invalidates_totals=True,
        )


def _too_few_dumps(every: Sequence[Findings]) -> Iterator[Notice]:
    short: dict[Notice, list[str]] = defaultdict(list)
    for found in every:
        if not found.has_enough_dumps:
            process, kind, heap = found.judged
            notice = _TOO_FEW_GRAPHS if kind is Kind.JAVA_HEAP else _TOO_FEW_DUMPS
            short[_ONLY_THE_PEAK if found.is_peak else notice].append(f"{heap} of {process}")
    for notice, heaps in short.items():
        yield notice.with_prefix(f"In {listed(heaps)}: ") if len(heaps) < len(every) else notice


def _idle_processes(every: Sequence[Findings]) -> Iterator[Notice]:
    """Report the processes that show no activity in any of their heaps."""
    series = [found for found in every if found.dump_count >= FEWEST_DUMPS]
    active = {found.owner for found in series if not found.is_idle}
    idle = [found.judged.process or "the process" for found in series if found.owner not in active]
    if idle:
        yield Notice(
            "process-idle",
            f"Next to nothing was allocated between the dumps of {listed(idle)}, "
            "so a leak could not have shown.",
            Phrase(
                "Check that the test runs during the recording, or choose another process with ",
                Arguments(process=...),
                ".",
            ),
            invalidates_totals=True,
        )
