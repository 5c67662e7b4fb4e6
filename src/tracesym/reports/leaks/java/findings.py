"""The entries of `leaks` for the Java heap dumps of one process."""

import operator
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tracesym.core.ragged import Ints
from tracesym.java.deobfuscator import Deobfuscator
from tracesym.java.uses import unwrap
from tracesym.model.heap_graph import HeapGraph
from tracesym.model.kinds import Kind
from tracesym.model.labels import process_name
from tracesym.model.profile import JAVA_HEAP_PATH
from tracesym.model.recordings import Process
from tracesym.profiles.draft import process_labels
from tracesym.reports.gate import Judged
from tracesym.reports.leaks import growth
from tracesym.reports.leaks.growth import Verdict
from tracesym.reports.leaks.java import framework
from tracesym.reports.leaks.java.causes import Cause, Causes
from tracesym.reports.leaks.java.ended import can_show_ended_objects, renamed_classes
from tracesym.reports.leaks.java.suppressions import is_suppressed
from tracesym.reports.leaks.java.survey import Amounts, EndedGroup, Link, Stock, Survey
from tracesym.reports.leaks.ranking import Findings, Growth, Retained
from tracesym.reports.retainers.census import by_class
from tracesym.reports.retainers.heap import NO_OBJECTS, Heap
from tracesym.reports.retainers.holds import Hold
from tracesym.reports.retainers.report import is_named, unreached
from tracesym.reports.retainers.steps import RootPath, Step, is_platform_class, likeliest_cut

_HEAP = "java"
_MOST_PATHS = 8


class Options(NamedTuple):
    mine: Sequence[str]
    suppressions: Sequence[re.Pattern[str]]
    everything: bool


def java_findings(
    graphs: Sequence[HeapGraph], process: Process, java: Deobfuscator, options: Options
) -> Findings:
    found = _Series(graphs, process, java, options).findings()
    if not options.suppressions:
        return found
    every = _Series(graphs, process, java, options._replace(suppressions=())).findings()
    left = {(entry.function, way) for entry in found.entries for way in _ways(entry)}
    cut_down = (
        it for it in every.entries if any((it.function, way) not in left for way in _ways(it))
    )
    return found._replace(suppressed=sum(1 for _ in cut_down))


class _Summary(NamedTuple):
    """What is kept of a dump once the next one is read."""

    ended: dict[EndedGroup, tuple[int, int]]
    """The count and the bytes of each group of ended objects."""
    ledger: dict[Stock, Amounts]
    checksum: int


def _summary(survey: Survey, wants_ledger: bool) -> _Summary:
    graph, groups = survey.heap.graph, survey.ended_groups()
    ended = {key: (len(it), int(survey.paths.bytes_under(it).sum())) for key, it in groups}
    checksum = zlib.crc32(graph.sizes.data, zlib.crc32(graph.references.entries.data))
    return _Summary(ended, survey.ledger() if wants_ledger else {}, checksum)


def _way(path: RootPath) -> tuple[Step, ...]:
    """Return the steps that lead to a path's cut. Paths with the same way have the same cause."""
    cut = len(path.steps) if path.cut is None else path.cut
    return path.steps[min(path.first, cut) : cut + 1]


def _ways(entry: Growth) -> set[tuple[Step, ...]]:
    return set(map(_way, entry.paths))


def _without_redundant(paths: list[RootPath]) -> tuple[RootPath, ...]:
    """Drop a longer path if cutting an earlier path breaks it too."""
    ways = list(map(_way, paths))
    return tuple(it for at, it in enumerate(paths) if it.object_count or ways[at] not in ways[:at])


def _by_cause(entries: Iterable[Growth]) -> list[Growth]:
    """List a class of ended objects under a heavier entry whose cuts would free it too."""
    kept: list[Growth] = []
    for entry in sorted(entries, key=lambda it: -it.live_bytes[-1]):
        alike = (at for at, it in enumerate(kept) if it.verdict is entry.verdict)
        at = next((at for at in alike if _ways(entry) <= _ways(kept[at])), None)
        if at is None or entry.other_paths:
            kept.append(entry)
            continue
        chief, own = kept[at], Retained(entry.function, entry.counts[-1])
        kept[at] = replace(
            chief,
            bytes_per_minute=chief.bytes_per_minute + entry.bytes_per_minute,
            live_bytes=tuple(map(operator.add, chief.live_bytes, entry.live_bytes)),
            retains=(*chief.retains, own, *entry.retains),
        )
    return kept


class _Series:
    def __init__(
        self, graphs: Sequence[HeapGraph], process: Process, java: Deobfuscator, options: Options
    ) -> None:
        self._options, self._owner = options, process_labels(process)
        heap = Heap(graphs[-1], java)
        self._judges_growth = len(graphs) > 1 or not can_show_ended_objects(heap)
        # Only one dump is in memory at a time.
        self._summaries = [
            _summary(Survey(Heap(graph, java), options.suppressions), wants_ledger=True)
            for graph in graphs[:-1]
        ]
        self._last = Survey(heap, options.suppressions)
        self._summaries.append(_summary(self._last, self._judges_growth))
        self._seconds = np.array([graph.time - graphs[0].time for graph in graphs]) / 1e9

    def findings(self) -> Findings:
        groups, count = dict(self._last.ended_groups()), len(self._summaries)
        entries = _by_cause(map(self._ended, groups, groups.values()))
        if self._judges_growth:
            leaked = (its for group, its in groups.items() if group.verdict is Verdict.LEAK)
            causes = self._causes(np.concatenate([NO_OBJECTS, *leaked]))
            muted = self._options.suppressions
            causes = (it for it in causes if not is_suppressed(muted, it.java_class))
            ranked = sorted(causes, key=self._rank)
            entries += map(self._growing, ranked)
        heap = self._last.heap
        held = int(heap.graph.sizes.sum(where=self._last.paths.holds <= Hold.SOFT))
        return Findings(
            Judged(process_name(self._owner), Kind.JAVA_HEAP, _HEAP),
            self._owner,
            entries,
            suppressed=0,
            dump_count=count,
            has_enough_dumps=count >= growth.FEWEST_DUMPS or not self._judges_growth,
            is_idle=len({summary.checksum for summary in self._summaries}) == 1,
            notices=(*renamed_classes(heap), *unreached(int(heap.graph.sizes.sum()) - held, held)),
        )

    def _causes(self, leaked: Ints) -> Iterator[Cause]:
        causes = Causes([summary.ledger for summary in self._summaries], self._last)
        if len(self._summaries) < growth.FEWEST_DUMPS:
            return causes.live(self._is_own)
        found = causes.found(self._is_own, leaked)
        return (it for it in found if self._options.everything or it.verdict in growth.REPORTED)

    def _rank(self, cause: Cause) -> tuple[bool, int, int, str]:
        first, last = cause.live_bytes[[0, -1]].tolist()
        return not self._is_own(cause.java_class), first - last, -last, cause.java_class

    def _is_own(self, name: str) -> bool:
        if self._options.mine:
            return any(is_named(name, pattern) for pattern in self._options.mine)
        return not is_platform_class(name)

    def _ended(self, group: EndedGroup, objects: Ints) -> Growth:
        counts, live = np.array([it.ended.get(group, (0, 0)) for it in self._summaries]).T
        nested = self._last.paths.those_under(objects, self._last.every_ended)
        others = [(name, len(its)) for name, its in by_class(self._last.heap, nested)]
        cause = Cause(group.verdict, group.java_class, [], counts, live, others, None)
        return self._entry(cause, objects, group.state)

    def _growing(self, cause: Cause) -> Growth:
        objects = self._last.objects_of(cause.stocks)
        is_known_leak = (self._last.paths.holds[objects] == Hold.FRAMEWORK).all()
        if is_known_leak and cause.verdict in (Verdict.LEAK, Verdict.UNCLEAR):
            cause = cause._replace(verdict=Verdict.FRAMEWORK)
        return self._entry(cause, objects, state="")

    def _entry(self, cause: Cause, objects: Ints, state: str) -> Growth:
        weights = self._last.paths.bytes_under(objects)
        # An ended object is freed only if every path to it is cut.
        paths, other_count = self._last.paths.to(
            objects, weights, _MOST_PATHS, Hold.FRAMEWORK, is_thorough=bool(state)
        )
        if cause.verdict in (Verdict.LEAK, Verdict.UNCLEAR, Verdict.FRAMEWORK):
            marked = [path._replace(cut=self._cut(path, cause.link)) for path in paths]
            paths = _without_redundant(marked)
        other_count += len(paths[_MOST_PATHS:])
        return Growth(
            verdict=cause.verdict,
            bytes_per_minute=float(growth.bytes_per_minute(cause.live_bytes, self._seconds)),
            live_bytes=tuple(cause.live_bytes.tolist()),
            function=cause.java_class,
            line=None,
            library=JAVA_HEAP_PATH,
            process=str(self._owner[0].value),
            heap=_HEAP,
            stack_count=1,
            stack=(),
            counts=tuple(cause.counts.tolist()),
            state=state,
            paths=paths[:_MOST_PATHS],
            other_paths=other_count,
            retains=tuple(map(Retained._make, cause.others)),
        )

    def _cut(self, path: RootPath, link: Link | None) -> int | None:
        """Choose a known leak of the framework, or the reference that grows, or the likeliest."""
        known = framework.leaking_fields(self._last.heap)
        holders = [Link(step.java_class, step.field) for step in path.steps[:-1]]
        for at, (java_class, field) in enumerate(holders):
            if f"{unwrap(java_class)[1]}.{field}" in known:
                return at
        return holders.index(link) if link in holders else likeliest_cut(path)
