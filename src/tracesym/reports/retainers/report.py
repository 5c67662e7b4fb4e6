"""Which classes keep a Java heap's memory alive, and through which fields."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from typing import Unpack

from tracesym.base.errors import NoProfileError, UsageError
from tracesym.base.phrases import Arguments, Phrase
from tracesym.model.heap_graph import HeapGraph
from tracesym.model.kinds import Kind
from tracesym.model.notices import Notice
from tracesym.model.profile import Profile
from tracesym.model.trace import Trace
from tracesym.profiles.draft import notices_for, process_labels
from tracesym.profiles.dumps import Series, chosen_dumps, graph_series, no_dump
from tracesym.profiles.selection import FINISHING, Choices, check, misfit, only, unmatched_selectors
from tracesym.reports.retainers.census import Census, Sums
from tracesym.reports.retainers.paths import Paths, RootPath
from tracesym.symbolized import Symbolized


@dataclass(frozen=True)
class Retainer:
    """The reachable instances of one `java_class`.

    count, self_bytes: how many there are, and their own size.
    retained_bytes, retained_native_bytes: what would be freed with them.
    paths: the commonest few from a root, and then some longer ones.
    """

    java_class: str
    count: int
    self_bytes: int
    retained_bytes: int
    retained_native_bytes: int
    paths: tuple[RootPath, ...]


@dataclass(frozen=True)
class Retainers:
    """The `rows`, largest first, of `class_count` classes that were selected.

    reachable_objects, reachable_bytes: of the whole heap, without native bytes.
    notices: the faults of the recording.
    """

    reachable_objects: int
    reachable_bytes: int
    class_count: int
    rows: tuple[Retainer, ...]
    notices: tuple[Notice, ...] = ()


def retainers(
    content: Symbolized | Profile,
    classes: str | Iterable[str] = (),
    *,
    limit: int | None = None,
    **choices: Unpack[Choices],
) -> Retainers:
    """`classes` are globs, with their packages or without. `limit` is the most rows to give."""
    if not isinstance(content, Symbolized):
        raise NoProfileError("a pprof file has no objects or fields; pass the trace or the .hprof")
    if unusable := only(choices, (*FINISHING, "since")):
        raise UsageError(
            Phrase(Arguments(dict.fromkeys(unusable, ...)), " does not apply to objects")
        )
    chosen = chosen_dumps(every := selected_series(content.trace, choices), content.trace, choices)
    if len(chosen) != 1:
        raise UsageError("choose one dump") if chosen else no_dump(every, content.trace, choices)
    by_class: dict[str, list[tuple[Census, Sums]]] = defaultdict(list)
    for series, number in chosen.popitem()[1]:
        census = Census(series.dumps[number - 1], content.table.java)
        for name, sums in census.by_class().items():
            by_class[name].append((census, sums))
    totals = {name: _totals(sums for _, sums in parts) for name, parts in by_class.items()}
    names = _matching(totals, [classes] if isinstance(classes, str) else list(classes))
    names.sort(key=lambda name: (-sum(totals[name][2:]), name))
    paths_of = cache(Paths)
    rows = [
        Retainer(
            name,
            *totals[name],
            tuple(
                path
                for census, sums in by_class[name]
                for path in paths_of(census).to(sums.objects)
            ),
        )
        for name in names[:limit]
    ]
    count, size, _, _ = map(sum, zip((0, 0, 0, 0), *totals.values(), strict=True))
    owners = [process_labels(series.process) for series in every]
    notices = notices_for(content.trace, [Kind.JAVA_HEAP], choices)
    notices += unmatched_selectors(choices, owners)
    return Retainers(count, size, len(names), tuple(rows), notices)


def selected_series(trace: Trace, choices: Choices) -> list[Series[HeapGraph]]:
    check(choices)
    if not trace.heap_graphs:
        fix = "Record one with android.java_hprof, or with `adb shell am dumpheap`"
        raise NoProfileError.about(trace.name, f"holds no Java heap graph. {fix}")
    if ruling := misfit(choices, Kind.JAVA_HEAP):
        raise UsageError(Phrase("this takes a Java heap graph, which ", ruling, " rules out"))
    return graph_series(trace, choices)


def _totals(parts: Iterable[Sums]) -> tuple[int, int, int, int]:
    count, own, retained, native = map(
        sum, zip(*((len(sums.objects), *sums[1:]) for sums in parts), strict=True)
    )
    return count, own, retained, native


def is_named(name: str, pattern: str) -> bool:
    """Brackets are an array's, and no part of a glob."""
    pattern = pattern.replace("[]", "[[]]")
    return fnmatchcase(name, pattern) or (
        not name.endswith(">") and fnmatchcase(name.rpartition(".")[2], pattern)
    )


def _matching(names: Iterable[str], patterns: list[str]) -> list[str]:
    found = [
        name for name in names if not patterns or any(is_named(name, glob) for glob in patterns)
    ]
    if patterns and not found:
        raise UsageError(f"no reachable object is of a class that matches {' or '.join(patterns)}")
    return found
