"""The reasons why finding no leak may not mean that there is none."""

from collections.abc import Iterator, Sequence

from tracesym.base.phrases import Arguments, Phrase, listed
from tracesym.model.kinds import Kind
from tracesym.model.notices import Notice
from tracesym.reports.leaks.growth import FEWEST_DUMPS, Verdict
from tracesym.reports.leaks.ranking import Findings

_TOO_FEW_DUMPS = {
    Kind.HEAP: (
        f"A leak cannot be told from memory in use with fewer than {FEWEST_DUMPS} dumps, nor with "
        "dump_at_max, which records only the peak. This is what is live.",
        "Record ten dumps or more, without dump_at_max: heap_profile -c 5000, or "
        "continuous_dump_config { dump_interval_ms: 5000 }.",
    ),
    Kind.JAVA_HEAP: (
        f"Growth cannot be told from memory in use with fewer than {FEWEST_DUMPS} Java heap "
        "graphs. This is what is live, or what grew.",
        "Record five or more, with continuous_dump_config, or put several .hprof files in one zip.",
    ),
}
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
    unclear = [
        it.function for found in every for it in found.entries if it.verdict is Verdict.UNCLEAR
    ]
    if unclear:
        yield Notice(
            "too-short",
            f"The recording is too short to tell whether the growth in {listed(unclear)} goes on.",
            "Record for two or three times as long, with the same work throughout.",
            invalidates_totals=True,
        )


def _too_few_dumps(every: Sequence[Findings]) -> Iterator[Notice]:
    for kind, (message, fix) in _TOO_FEW_DUMPS.items():
        short = [it.judged for it in every if it.judged.kind is kind and not it.has_enough_dumps]
        if short:
            notice = Notice("too-few-dumps", message, fix, invalidates_totals=True)
            heaps = listed(f"{judged.heap} of {judged.process}" for judged in short)
            yield notice.with_prefix(f"In {heaps}: ") if len(short) < len(every) else notice


def _idle_processes(every: Sequence[Findings]) -> Iterator[Notice]:
    """A process was idle if none of its heaps shows that it worked."""
    series = [found for found in every if found.dump_count >= FEWEST_DUMPS]
    active = {found.owner for found in series if not found.is_idle}
    if idle := [found.judged.process for found in series if found.owner not in active]:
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
