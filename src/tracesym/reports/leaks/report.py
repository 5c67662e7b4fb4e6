"""Which heaps and dumps `leaks` looks at."""

import os
import re
from collections.abc import Iterable
from typing import Any, Unpack

from tracesym.base.errors import NoProfileError, UsageError
from tracesym.base.files import StrPath
from tracesym.base.phrases import Arguments, Phrase
from tracesym.model.kinds import Kind
from tracesym.model.notices import Notice
from tracesym.model.profile import HEAP_MEANINGS, HEAP_TYPES, Profile
from tracesym.model.recordings import ART_HEAP
from tracesym.model.trace import Trace, require_stacks
from tracesym.profiles.draft import notices_for, process_labels
from tracesym.profiles.dumps import Series, heap_series, no_dump, numbers_within
from tracesym.profiles.filters import PATTERNS, compiled
from tracesym.profiles.selection import Choices, check, misfit, only, part_of
from tracesym.reports.leaks.blame import own_line, read_suppressions
from tracesym.reports.leaks.growth import FEWEST_DUMPS, Verdict
from tracesym.reports.leaks.history import History, history_of, snapshot_of, with_hidden
from tracesym.reports.leaks.java import JavaLeaks
from tracesym.reports.leaks.ranking import Growth, Leaks, find
from tracesym.reports.retainers.census import Census
from tracesym.reports.retainers.report import selected_series
from tracesym.symbolized import Symbolized
from tracesym.symbols.table import SymbolTable

_TOO_FEW_DUMPS = Notice(
    "too-few-dumps",
    f"A leak cannot be told from memory in use with fewer than {FEWEST_DUMPS} dumps, nor with "
    "dump_at_max, which records only the peak. This is what is live.",
    "Record ten dumps or more, without dump_at_max: heap_profile -c 5000, or "
    "continuous_dump_config { dump_interval_ms: 5000 }.",
    invalidates_totals=True,
)
_TOO_FEW_GRAPHS = Notice(
    _TOO_FEW_DUMPS.code,
    f"Growth cannot be told from memory in use with fewer than {FEWEST_DUMPS} Java heap graphs. "
    "This is what is live, or what grew.",
    "Record five or more, with continuous_dump_config, or put several .hprof files in one zip.",
    invalidates_totals=True,
)


def leaks(
    source: Symbolized | Profile,
    *,
    mine: str | Iterable[str] = (),
    suppressions: StrPath | Iterable[StrPath] = (),
    everything: bool = False,
    **choices: Unpack[Choices],
) -> Leaks:
    """The stacks that grow steadily over a trace's dumps; with `everything`, all that change.

    `mine` has globs for the libraries, source files or functions that may be blamed. By default
    that is whatever is not the system's. In a Java heap it is classes that grow, and in an .hprof
    also the Activities and Fragments that should be gone. `suppressions` are LeakSanitizer's files.
    """
    if not isinstance(source, Symbolized | Profile):
        raise TypeError(f"what `read` gives is needed, not a {type(source).__name__}")
    files = [suppressions] if isinstance(suppressions, str | os.PathLike) else suppressions
    patterns = [pattern for path in files for pattern in read_suppressions(path)]
    globs = [mine] if isinstance(mine, str) else list(mine)
    if isinstance(source, Symbolized) and _is_for_java(source.trace, choices):
        return _java_leaks(source.table, globs, patterns, everything, choices)
    # Hiding comes last, since it would merge a leak with the stacks that then read the same.
    unhidden = only(choices, choices.keys() - {"hide"})
    if isinstance(source, Profile):
        histories = [_snapshot(part_of(source, unhidden))]
    else:
        histories = _histories(source.table, unhidden)
    if (filters := only(choices, ("focus", "ignore"))) and not any(
        len(h.stacks) for h in histories
    ):
        raise UsageError(Phrase("no allocation is left after ", Arguments(dict(filters))))
    if hide := compiled("hide", choices.get("hide")):
        histories = [with_hidden(history, hide) for history in histories]
    entries, suppressed = find(histories, globs, patterns, everything)
    counts = [len(history.seconds) for history in histories]
    notices: list[Notice] = [_TOO_FEW_DUMPS] if min(counts) < FEWEST_DUMPS else []
    faults = tuple(dict.fromkeys(fault for history in histories for fault in history.faults))
    locations = (location for history in histories for location in history.locations)
    if globs and all(own_line(location, globs) is None for location in locations):
        message = f"No frame matches {', '.join(globs)}, so the allocator's callers are blamed."
        notices.append(Notice("mine-unmatched", message, "Check the glob, and the symbols."))
    return Leaks(tuple(entries), max(counts), suppressed, tuple(notices), faults)


def _is_for_java(trace: Trace, choices: Choices) -> bool:
    if kind := choices.get("kind"):
        return kind == Kind.JAVA_HEAP
    has_native = any(dump.heap != ART_HEAP and len(dump.counters) for dump in trace.heap_dumps)
    return bool(trace.heap_graphs) and not has_native


def _java_leaks(
    table: SymbolTable,
    mine: list[str],
    suppressions: list[re.Pattern[str]],
    everything: bool,
    choices: Choices,
) -> Leaks:
    entries: list[Growth] = []
    counts, processes, is_too_short, suppressed = [], [], False, 0
    if filters := only(choices, PATTERNS):
        raise UsageError(
            Phrase(Arguments(dict.fromkeys(filters, ...)), " does not apply to objects")
        )
    for series in (every := selected_series(table.trace, choices)):
        if graphs := [
            series.dumps[number - 1] for number in _numbers(series, table.trace, choices)
        ]:
            name = str(process_labels(series.process)[0].value)
            censuses = [Census(graph, table.java) for graph in graphs]
            kept = (finder := JavaLeaks(censuses, name, mine, suppressions)).entries(everything)
            if suppressions:
                found = JavaLeaks(censuses, name, mine, []).entries(everything)
                suppressed += len({it.function for it in found} - {it.function for it in kept})
            entries += kept
            is_too_short |= len(graphs) < FEWEST_DUMPS and finder.judges_growth
            counts.append(len(graphs))
            processes.append(series.process)
    if not counts:
        raise no_dump(every, table.trace, choices)
    entries.sort(key=lambda entry: list(Verdict).index(entry.verdict))
    notices, faults = (
        (_TOO_FEW_GRAPHS,) if is_too_short else (),
        notices_for(table.trace, [Kind.JAVA_HEAP], choices, list(map(process_labels, processes))),
    )
    return Leaks(tuple(entries), max(counts), suppressed, notices, faults, Kind.JAVA_HEAP)


def _numbers(series: Series[Any], trace: Trace, choices: Choices) -> list[int]:
    """The dumps up to the chosen one count, from `since` on."""
    first, last = choices.get("since") or 1, choices.get("dump")
    counted = range(first, (last if isinstance(last, int) else len(series.dumps)) + 1)
    return [number for number in numbers_within(series, trace, choices) if number in counted]


def _snapshot(profile: Profile) -> History:
    for name, _ in profile.sample_types:
        if HEAP_MEANINGS.get(name) == HEAP_TYPES[-1]:
            return snapshot_of(profile, name)
    raise NoProfileError(f"{profile.name}: has no column of live bytes, such as inuse_space")


def _histories(table: SymbolTable, choices: Choices) -> list[History]:
    check(choices)
    require_stacks(trace := table.trace)
    if ruling := misfit(choices, Kind.HEAP):
        raise UsageError(Phrase("leaks are sought in heaps, which ", ruling, " rules out"))
    by_heap = heap_series(trace, choices) if Kind.HEAP in trace.kinds else {}
    if not (every := [series for heap in by_heap if heap != ART_HEAP for series in by_heap[heap]]):
        kinds = ", ".join("ART heap" if kind is Kind.HEAP else kind for kind in trace.kinds)
        raise NoProfileError(f"{trace.name}: holds no native heap dumps, only: {kinds}. Try `top`")
    histories = []
    for series in every:
        if numbers := _numbers(series, trace, choices):
            is_peak = any(dump.at_max for dump in series.dumps)
            judged = numbers[-1:] if is_peak else numbers
            histories.append(history_of(series, judged, table, choices))
    if not histories:
        raise no_dump(every, trace, choices)
    return histories
