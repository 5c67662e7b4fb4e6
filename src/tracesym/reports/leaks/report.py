"""Which heaps and dumps `leaks` looks at."""

import os
from collections.abc import Iterable
from typing import Unpack

from tracesym.base.errors import NoProfileError, UsageError
from tracesym.base.files import StrPath
from tracesym.base.phrases import Phrase
from tracesym.model.notices import Notice, Spoiler
from tracesym.model.profile import HEAP_MEANINGS, HEAP_TYPES, Kind, Profile
from tracesym.model.recordings import ART_HEAP
from tracesym.model.trace import require_stacks
from tracesym.profiles.dumps import heap_series, no_dump, numbers_within
from tracesym.profiles.selection import Choices, check, misfit, part_of
from tracesym.reports.leaks.blame import own_line, read_suppressions
from tracesym.reports.leaks.growth import FEWEST_DUMPS
from tracesym.reports.leaks.history import History, history_of, snapshot_of
from tracesym.reports.leaks.ranking import Leaks, find
from tracesym.symbolized import Symbolized
from tracesym.symbols.table import SymbolTable

_TOO_FEW_DUMPS = Spoiler(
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
    if isinstance(source, Profile):
        histories = [_snapshot(part_of(source, choices))]
    else:
        histories = _histories(source.table, choices)
    globs = [mine] if isinstance(mine, str) else list(mine)
    entries, suppressed = find(histories, globs, patterns, everything)
    counts = [len(history.seconds) for history in histories]
    notices: list[Notice] = [_TOO_FEW_DUMPS] if min(counts) < FEWEST_DUMPS else []
    faults = tuple(dict.fromkeys(fault for history in histories for fault in history.faults))
    locations = (location for history in histories for location in history.locations)
    if globs and all(own_line(location, globs) is None for location in locations):
        message = f"No frame matches {', '.join(globs)}, so the allocator's callers are blamed."
        notices.append(Notice("mine-unmatched", message, "Check the glob, and the symbols."))
    return Leaks(tuple(entries), max(counts), suppressed, tuple(notices), faults)


def _snapshot(profile: Profile) -> History:
    for name, _ in profile.sample_types:
        if HEAP_MEANINGS.get(name) == HEAP_TYPES[-1]:
            return snapshot_of(profile, name)
    raise NoProfileError(f"{profile.name}: has no column of live bytes, such as inuse_space")


def _histories(table: SymbolTable, choices: Choices) -> list[History]:
    check(choices)
    require_stacks(trace := table.trace)
    if ruling := misfit(choices, Kind.HEAP):
        raise UsageError(Phrase("leaks are sought in native heaps, which ", ruling, " rules out"))
    by_heap = heap_series(trace, choices) if Kind.HEAP in trace.kinds else {}
    if not (every := [series for heap in by_heap if heap != ART_HEAP for series in by_heap[heap]]):
        kinds = ", ".join("ART heap" if kind is Kind.HEAP else kind for kind in trace.kinds)
        raise NoProfileError(f"{trace.name}: holds no native heap dumps, only: {kinds}. Try `top`")
    # The dumps up to the chosen one count, from `since` on.
    first, last = choices.get("since") or 1, choices.get("dump")
    histories = []
    for series in every:
        counted = range(first, (last if isinstance(last, int) else len(series.dumps)) + 1)
        if numbers := [n for n in numbers_within(series, trace, choices) if n in counted]:
            is_peak = any(dump.at_max for dump in series.dumps)
            judged = numbers[-1:] if is_peak else numbers
            histories.append(history_of(series, judged, table, choices))
    if not histories:
        raise no_dump(every, trace, choices)
    return histories
