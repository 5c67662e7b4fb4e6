"""The classes that keep a Java heap's memory alive, and the fields that hold their objects."""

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

    count, self_bytes: the number of instances, and their total shallow size.
    retained_bytes, retained_native_bytes: the Java and native memory that the instances retain.
    paths: the most common paths from a GC root to the instances, followed by some longer paths.
    """

    java_class: str
    count: int
    self_bytes: int
    retained_bytes: int
    retained_native_bytes: int
    paths: tuple[RootPath, ...]


@dataclass(frozen=True)
class Retainers:
    """The result of `retainers`: `rows`, largest first, out of `class_count` matching classes.

    reachable_objects, reachable_bytes: the totals of the whole heap, excluding native bytes.
    notices: the problems with the recording.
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
    """Rank a Java heap's classes by the memory that they retain.

    `classes` are globs, with or without the package. `limit` is the maximum number of rows.
    """
    if not isinstance(content, Symbolized):
        raise NoProfileError("a pprof file has no objects or fields; pass the trace or the .hprof")
    if unusable := only(choices, (*FINISHING, "since")):
        flags = Arguments(dict.fromkeys(unusable, ...))
        raise UsageError(Phrase(flags, " does not apply to Java objects"))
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
    rows = []
    for name in names[:limit]:
        paths = (path for census, of in by_class[name] for path in paths_of(census).to(of.objects))
        rows.append(Retainer(name, *totals[name], tuple(paths)))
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
    rows = ((len(sums.objects), *sums[1:]) for sums in parts)
    count, own, retained, native = map(sum, zip(*rows, strict=True))
    return count, own, retained, native


def is_named(name: str, pattern: str) -> bool:
    """Return whether a glob matches a class, with or without its package. `[]` is literal."""
    pattern = pattern.replace("[]", "[[]]")
    return fnmatchcase(name, pattern) or (
        not name.endswith(">") and fnmatchcase(name.rpartition(".")[2], pattern)
    )


def _matching(names: Iterable[str], patterns: list[str]) -> list[str]:
    found = [name for name in names if not patterns or any(is_named(name, it) for it in patterns)]
    if patterns and not found:
        raise UsageError(f"no reachable object is of a class that matches {' or '.join(patterns)}")
    return found
