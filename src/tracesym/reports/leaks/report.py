"""Finding what keeps growing."""

import os
from collections.abc import Iterable
from typing import Unpack

from tracesym.base.errors import NoProfileError, UsageError
from tracesym.base.files import StrPath
from tracesym.model.notices import Notice
from tracesym.model.profile import HEAP_MEANINGS, HEAP_TYPES, Profile
from tracesym.model.recordings import ART_HEAP
from tracesym.model.trace import require_stacks
from tracesym.profiles.finish import Assembler
from tracesym.profiles.heap import select_series
from tracesym.profiles.refinement import refined
from tracesym.profiles.selection import Choices, Selection
from tracesym.reports.leaks import ranking as analysis
from tracesym.reports.leaks.blame import own_line
from tracesym.reports.leaks.growth import FEWEST_DUMPS
from tracesym.reports.leaks.ranking import History, Leaks
from tracesym.reports.leaks.suppressions import read_suppressions
from tracesym.symbolized import Symbolized

_TOO_FEW_DUMPS = Notice(
    "too-few-dumps",
    f"A leak cannot be told from memory in use with fewer than {FEWEST_DUMPS} dumps, nor with "
    "dump_at_max, which records only the peak. This is what is live.",
    "Record ten dumps or more, without dump_at_max: heap_profile -c 5000, or "
    "continuous_dump_config { dump_interval_ms: 5000 }.",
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
    that is whatever is not the system's. `suppressions` are LeakSanitizer's files.
    """
    if not isinstance(source, Symbolized | Profile):
        raise TypeError(f"what `read` gives is needed, not a {type(source).__name__}")
    files = [suppressions] if isinstance(suppressions, str | os.PathLike) else suppressions
    patterns = [pattern for path in files for pattern in read_suppressions(path)]
    histories = (
        [_snapshot(refined(source, choices))]
        if isinstance(source, Profile)
        else _histories(source, choices)
    )
    globs = [mine] if isinstance(mine, str) else list(mine)
    entries, suppressed = analysis.find(histories, globs, patterns, everything)
    counts = [len(history.seconds) for history in histories]
    notices = (_TOO_FEW_DUMPS,) * (min(counts) < FEWEST_DUMPS)
    locations = (location for history in histories for location in history.locations)
    if globs and all(own_line(location, globs) is None for location in locations):
        message = f"No frame matches {', '.join(globs)}, so the allocator's callers are blamed."
        notices += (Notice("mine-unmatched", message, "Check the glob, and the symbols."),)
    return Leaks(tuple(entries), max(counts), suppressed, notices)


def _snapshot(profile: Profile) -> History:
    for name, _ in profile.sample_types:
        if HEAP_MEANINGS.get(name) == HEAP_TYPES[-1]:
            return analysis.snapshot_of(profile, name)
    raise NoProfileError(f"{profile.name}: has no column of live bytes, such as inuse_space")


def _histories(result: Symbolized, choices: Choices) -> list[History]:
    trace, selection = result.trace, Selection(**choices)
    require_stacks(trace)
    if flag := selection.refuses("heap"):
        raise UsageError(f"leaks are looked for in native heaps, to which {flag} does not apply")
    assembler = Assembler(trace, result.table, selection)
    by_heap = select_series(assembler, selection) if "heap" in trace.kinds else {}
    if not (every := [s for heap, each in by_heap.items() if heap != ART_HEAP for s in each]):
        kinds = ", ".join(
            kind.replace("heap", "ART heap") if kind == "heap" else kind for kind in trace.kinds
        )
        raise NoProfileError(
            f"{trace.name}: holds no native heap dumps, only: {kinds}. Try `tracesym top`"
        )
    # The dumps up to the chosen one count, from `since` on.
    window = Selection(dump="all", start=selection.start, end=selection.end)
    last = selection.dump if isinstance(selection.dump, int) else float("inf")
    histories = []
    for series in every:
        numbers = window.dump_numbers(series.times, trace.start_time)
        if numbers := [number for number in numbers if (selection.since or 1) <= number <= last]:
            is_peak = any(dump.at_max for dump in series.dumps)
            histories.append(
                analysis.history_of(series, numbers[-1:] if is_peak else numbers, assembler)
            )
    if not histories:
        raise selection.no_dump(every[0].times, trace.start_time)
    return histories
