"""The classes that keep a Java heap's memory alive, and the fields that hold their objects."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from typing import Unpack

import numpy as np

from tracesym.base.errors import NoProfileError, UsageError
from tracesym.base.phrases import Arguments, Phrase
from tracesym.base.units import amount
from tracesym.model.heap_graph import HeapGraph
from tracesym.model.kinds import Kind
from tracesym.model.notices import Notice
from tracesym.model.profile import Profile
from tracesym.model.trace import Trace
from tracesym.profiles.draft import notices_for, process_labels
from tracesym.profiles.dumps import Series, chosen_dumps, graph_series, no_dump
from tracesym.profiles.selection import FINISHING, Choices, check, misfit, only, unmatched_selectors
from tracesym.reports.retainers.census import Sums, census
from tracesym.reports.retainers.heap import NO_OBJECTS, Heap
from tracesym.reports.retainers.holds import usual_holds
from tracesym.reports.retainers.paths import Found, Paths
from tracesym.reports.retainers.single_objects import JavaObject, described
from tracesym.reports.retainers.steps import RootPath, is_static
from tracesym.symbolized import Symbolized

_MOST_PATHS = 5
_FEW_BYTES = 1 << 20


@dataclass(frozen=True)
class Retainer:
    """The reachable instances of one `java_class`.

    count, self_bytes: the number of instances, and their total shallow size.
    retained_bytes, retained_native_bytes: the Java and native memory that the instances retain.
    paths: the heaviest paths from a GC root to the instances, followed by some longer paths.
    other_paths: the number of shortest paths that are left out.
    """

    java_class: str
    count: int
    self_bytes: int
    retained_bytes: int
    retained_native_bytes: int
    paths: tuple[RootPath, ...]
    other_paths: int = 0


@dataclass(frozen=True)
class Retainers:
    """The result of `retainers`: `rows`, largest first, out of `class_count` matching classes.

    reachable_objects, reachable_bytes: the totals of the whole heap, excluding native bytes.
    unreachable_bytes: the bytes of the objects that no GC root keeps alive.
    objects: the largest single objects of the matching classes, if they were asked for.
    notices: the problems with the recording.
    """

    reachable_objects: int
    reachable_bytes: int
    class_count: int
    rows: tuple[Retainer, ...]
    notices: tuple[Notice, ...] = ()
    unreachable_bytes: int = 0
    objects: tuple[JavaObject, ...] = ()


def retainers(
    content: Symbolized | Profile,
    classes: str | Iterable[str] = (),
    *,
    limit: int | None = None,
    objects: bool = False,
    **choices: Unpack[Choices],
) -> Retainers:
    """Rank a Java heap's classes by the memory that they retain.

    `classes` are globs, with or without the package. `limit` is the maximum number of rows.
    With `objects`, list single objects in place of classes.
    """
    if not isinstance(content, Symbolized):
        raise NoProfileError("a pprof file has no objects or fields; pass the trace or the .hprof")
    if unusable := only(choices, (*FINISHING, "since")):
        flags = Arguments(dict.fromkeys(unusable, ...))
        raise UsageError(Phrase(flags, " does not apply to Java objects"))
    chosen = chosen_dumps(every := selected_series(content.trace, choices), content.trace, choices)
    if len(chosen) != 1:
        raise UsageError("choose one dump") if chosen else no_dump(every, content.trace, choices)
    heaps = [Heap(it.dumps[number - 1], content.table.java) for it, number in chosen.popitem()[1]]
    by_class: dict[str, list[tuple[Heap, Sums]]] = defaultdict(list)
    for heap in heaps:
        for name, sums in census(heap).items():
            by_class[name].append((heap, sums))
    totals = {name: _totals(sums for _, sums in parts) for name, parts in by_class.items()}
    names = _matching(totals, [classes] if isinstance(classes, str) else list(classes))
    names.sort(key=lambda name: (-sum(totals[name][2:]), name))
    paths_of = cache(lambda heap: Paths(heap, usual_holds(heap)))
    rows, largest = [], []
    if objects:
        for heap in heaps:
            parts = [
                sums for name in names for its_heap, sums in by_class[name] if its_heap is heap
            ]
            largest += _largest(heap, paths_of(heap), parts, limit)
        largest.sort(key=lambda found: -found.retained_bytes)
    else:
        for name in names[:limit]:
            found = [_paths_to(paths_of(heap), sums) for heap, sums in by_class[name]]
            paths = sorted((path for it in found for path in it.paths), key=_heaviest_first)
            rows.append(
                Retainer(name, *totals[name], (*paths,), sum(it.other_count for it in found))
            )
    count, size, _, _ = map(sum, zip((0, 0, 0, 0), *totals.values(), strict=True))
    unreachable = sum(int(heap.graph.sizes.sum()) for heap in heaps) - size
    notices = notices_for(content.trace, [Kind.JAVA_HEAP], choices)
    notices += unmatched_selectors(choices, [process_labels(series.process) for series in every])
    notices += (*unreached(unreachable, size),)
    return Retainers(count, size, len(names), (*rows,), notices, unreachable, (*largest[:limit],))


def unreached(unreachable_bytes: int, reachable_bytes: int) -> Iterator[Notice]:
    """Warn if much of a dump has no path from a GC root, and so is in no figure."""
    if unreachable_bytes > max(reachable_bytes // 3, _FEW_BYTES):
        yield Notice(
            "much-unreachable",
            f"{amount(unreachable_bytes, 'bytes')} of the dump is unreachable, and is not counted. "
            "It is garbage, awaits its finalizer, or is held in a way that the dump does not show.",
            "To rule out garbage, dump with `am dumpheap -g`, or with `jcmd` and no `-all`.",
        )


def _heaviest_first(path: RootPath) -> tuple[bool, int]:
    return not path.object_count, -path.retained_bytes


def _paths_to(paths: Paths, sums: Sums) -> Found:
    return paths.to(sums.objects, sums.retained * sums.is_outermost, _MOST_PATHS)


def _largest(heap: Heap, paths: Paths, parts: list[Sums], limit: int | None) -> list[JavaObject]:
    heaviest = [(sums, np.argsort(-sums.retained, kind="stable")[:limit].copy()) for sums in parts]
    objects = np.concatenate([NO_OBJECTS, *(sums.objects[rows] for sums, rows in heaviest)])
    retained = np.concatenate([NO_OBJECTS, *(sums.retained[rows] for sums, rows in heaviest)])
    rows = np.argsort(-retained, kind="stable")[:limit]
    return described(heap, paths, objects[rows], retained[rows])


def selected_series(trace: Trace, choices: Choices) -> list[Series[HeapGraph]]:
    check(choices)
    if not trace.heap_graphs:
        fix = "Record one with android.java_hprof, or with `adb shell am dumpheap`"
        raise NoProfileError.about(trace.name, f"holds no Java heap graph. {fix}")
    if ruling := misfit(choices, Kind.JAVA_HEAP):
        raise UsageError(Phrase("this takes a Java heap graph, which ", ruling, " rules out"))
    return graph_series(trace, choices)


def _totals(parts: Iterable[Sums]) -> tuple[int, int, int, int]:
    rows = ((len(sums.objects), *sums[3:]) for sums in parts)
    count, own, retained, native = map(sum, zip(*rows, strict=True))
    return count, own, retained, native


def is_named(name: str, pattern: str) -> bool:
    """Return whether a glob matches a class's full or simple name. `[]` is literal."""
    short = name.rpartition(".")[2]
    names = (name,) if is_static(name) else (name, short, short.rpartition("$")[2])
    return any(fnmatchcase(it, pattern.replace("[]", "[[]]")) for it in names)


def _matching(names: Iterable[str], patterns: list[str]) -> list[str]:
    found = [name for name in names if not patterns or any(is_named(name, it) for it in patterns)]
    if patterns and not found:
        raise UsageError(f"no reachable object is of a class that matches {' or '.join(patterns)}")
    return found
