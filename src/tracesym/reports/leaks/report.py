"""The `leaks` function, which judges every selected heap and combines the findings."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Unpack

from tracesym.base.errors import NoProfileError, UsageError
from tracesym.base.files import StrPath
from tracesym.base.phrases import Arguments, Phrase, listed
from tracesym.model.kinds import Kind
from tracesym.model.labels import process_name
from tracesym.model.notices import NO_EFFECT, Notice
from tracesym.model.profile import HEAP_TYPES, Locations, Profile
from tracesym.model.trace import Trace
from tracesym.profiles.draft import notices_for, process_labels
from tracesym.profiles.filters import Patterns, compiled, matches_any, unmatched
from tracesym.profiles.selection import Choices, only, part_of, unmatched_selectors
from tracesym.reports.leaks.blame import own_line, read_suppressions
from tracesym.reports.leaks.doubts import doubts_about
from tracesym.reports.leaks.growth import Verdict
from tracesym.reports.leaks.heaps import Heaps, selected_heaps
from tracesym.reports.leaks.history import History, history_of, snapshot_of, with_hidden
from tracesym.reports.leaks.java.findings import Options, java_findings
from tracesym.reports.leaks.ranking import Findings, Growth, Leaks, native_findings
from tracesym.symbolized import Symbolized
from tracesym.symbols.table import SymbolTable


def leaks(
    source: Symbolized | Profile,
    *,
    mine: str | Iterable[str] = (),
    suppressions: StrPath | Iterable[StrPath] = (),
    everything: bool = False,
    **choices: Unpack[Choices],
) -> Leaks:
    """Find the callstacks that grow steadily over a trace's dumps, in every selected heap.

    In a Java heap, find what grows, and in an .hprof file also the objects that are still held
    after their end, such as destroyed Activities. With `everything`, list everything that changes.
    `mine` has globs for the libraries, source files or functions that may be blamed; the default is
    all but system code. `suppressions` are the paths of LeakSanitizer suppression files.
    """
    if not isinstance(source, Symbolized | Profile):
        raise TypeError(f"expected the result of `read`, not a {type(source).__name__}")
    files = [suppressions] if isinstance(suppressions, str | os.PathLike) else suppressions
    patterns = [pattern for path in files for pattern in read_suppressions(path)]
    globs = [mine] if isinstance(mine, str) else list(mine)
    # Hide frames last, since hiding could merge a leaking callstack with other callstacks.
    unhidden = only(choices, choices.keys() - {"hide"})
    java: list[Findings] = []
    if isinstance(source, Profile):
        profile = part_of(source, unhidden)
        histories, faults, notices = [_snapshot(profile)], profile.notices, []
    else:
        heaps, table = selected_heaps(source.trace, choices), source.table
        histories = native_histories(heaps, table, unhidden)
        for (process, dumps), numbers in heaps.java:
            if graphs := [dumps[number - 1] for number in numbers]:
                options = Options(globs, patterns, everything)
                java.append(java_findings(graphs, process, table.java, options))
        owners = [process_labels(process) for process, _ in heaps.processes]
        faults = notices_for(source.trace, heaps.kinds, choices)
        faults += unmatched_selectors(choices, owners)
        notices = [*heaps.notices, *_outside_the_selection(heaps)]
        notices += _early_ends(heaps, source.trace)
    filters = only(choices, ("focus", "ignore"))
    if filters and not any(len(history.stacks) for history in histories):
        raise UsageError(Phrase("no allocation is left after ", Arguments(dict(filters))))
    notices += [*_unmatched_everywhere(histories), *_unmatched_globs(histories, globs)]
    if hide := compiled("hide", choices.get("hide")):
        notices += _unmatched_hidings(histories, hide)
        histories = [with_hidden(history, hide) for history in histories]
        if not any(history.stacks.entries.size for history in histories):
            raise UsageError(Phrase("no frame is left after ", Arguments(hide=choices["hide"])))
    native = [native_findings(history, globs, patterns, everything) for history in histories]
    every = native + java
    suppressed = sum(found.suppressed for found in every)
    if patterns and not suppressed:
        notices.append(Notice(NO_EFFECT, "The suppressions match nothing that would be listed."))
    return Leaks(
        entries=_ranked(native, java),
        dump_count=max(found.dump_count for found in every),
        suppressed=suppressed,
        notices=(*doubts_about(every), *(it for found in java for it in found.notices), *notices),
        faults=faults,
        kind=Kind.HEAP if native else Kind.JAVA_HEAP,
        judged=tuple(found.judged for found in every),
    )


def _snapshot(profile: Profile) -> History:
    for column in profile.sample_types:
        if profile.meaning_of(column) == HEAP_TYPES[-1]:
            return snapshot_of(profile, column.name)
    raise NoProfileError(f"{profile.name}: has no column of live bytes, such as inuse_space")


def native_histories(heaps: Heaps, table: SymbolTable, choices: Choices) -> list[History]:
    histories = []
    for series, numbers in heaps.native:
        if numbers:
            is_peak = any(dump.at_max for dump in series.dumps)
            judged = numbers[-1:] if is_peak else numbers
            histories.append(history_of(series, judged, table, choices))
    return histories


def _ranked(native: list[Findings], java: list[Findings]) -> tuple[Growth, ...]:
    """Sort by verdict, leaks first. Within each come callstacks, fastest first, then classes."""
    stacks = [entry for found in native for entry in found.entries]
    stacks.sort(key=lambda it: (-it.bytes_per_minute, -it.live_bytes[-1], it.function))
    classes = [entry for found in java for entry in found.entries]
    return tuple(sorted(stacks + classes, key=lambda entry: list(Verdict).index(entry.verdict)))


def _outside_the_selection(heaps: Heaps) -> Iterator[Notice]:
    unjudged = [process for process, has_dumps in heaps.processes if not has_dumps]
    names = [str(process_labels(process)[0].value) for process in unjudged]
    if names:
        message = f"A heap of {listed(names)} was not judged, since none of its dumps is selected."
        fix = Phrase("Select more dumps, or choose the others with ", Arguments(process=...), ".")
        yield Notice("heap-not-judged", message, fix, invalidates_totals=True)


def _early_ends(heaps: Heaps, trace: Trace) -> Iterator[Notice]:
    """Warn if a heap's dumps stop early. A test may exit on purpose, so CI can still pass."""
    for (process, dumps), _ in heaps.native:
        seen, whole = ((end - trace.start_time) / 1e9 for end in (dumps[-1].time, trace.end_time))
        if seen < whole / 2:
            name = process_name(process_labels(process))
            message = f"The dumps of {name} end after {seen:.0f} of {whole:.0f} seconds."
            yield Notice("ended-early", message, "Check that it did not crash.")


def _unmatched_everywhere(histories: Sequence[History]) -> Iterator[Notice]:
    """Yield a warning for each frame filter, such as `focus`, that matches in none of the heaps."""
    for notice in dict.fromkeys(notice for history in histories for notice in history.unmatched):
        if all(notice in history.unmatched for history in histories):
            yield notice


def _unmatched_hidings(histories: Sequence[History], patterns: Patterns) -> Iterator[Notice]:
    for pattern in patterns:
        if not any(matches_any(Locations.of(it.locations), pattern) for it in histories):
            yield unmatched("hide", pattern)


def _unmatched_globs(histories: Sequence[History], globs: list[str]) -> Iterator[Notice]:
    locations = (location for history in histories for location in history.locations)
    if histories and globs and all(own_line(location, globs) is None for location in locations):
        message = f"No frame matches {', '.join(globs)}, so the allocator's callers are blamed."
        yield Notice("mine-unmatched", message, "Check the glob, and the symbols.")
