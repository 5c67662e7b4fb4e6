"""The ranking of a heap's callstacks by sustained growth."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracesym.model.frames import Line
from tracesym.model.kinds import Kind
from tracesym.model.labels import Labels
from tracesym.model.notices import Notice
from tracesym.model.profile import Location
from tracesym.reports.gate import Gate, Judged, decide
from tracesym.reports.grouping import library_of, line_of
from tracesym.reports.leaks import blame, growth
from tracesym.reports.leaks.growth import Verdict
from tracesym.reports.leaks.history import History
from tracesym.reports.leaks.trend import FEWEST_SAMPLES
from tracesym.reports.retainers.steps import RootPath

_THRESHOLD = "no leak"
_FEWEST_CREEPING_STACKS = 8


class Retained(NamedTuple):
    """The `object_count` objects of a `java_class` that leak along with an entry of `leaks`."""

    java_class: str
    object_count: int


@dataclass(frozen=True, kw_only=True)
class Growth:
    """An entry of `leaks`: one callstack, or several small callstacks that grow only as a sum.

    verdict, bytes_per_minute: whether the growth is a leak, and its rate.
    live_bytes: the bytes that were live at each dump.
    function, library: the non-inlined function that contains the line to blame, and its library.
    line: the line to blame, which may be in an inlined function, or None if the frame is unnamed.
    process, heap: the process and the heap that the memory belongs to.
    stack_count, stack: the number of callstacks in the entry, and the heaviest one, leaf first.
    callers: the names of the callers of `function`, without ART's interpreter and trampolines.

    In a Java heap an entry is one cause: `function` is the class that leaks, and `live_bytes`
    include what leaks with it.

    counts, paths: the class's instance count at each dump, and root paths in the last dump.
    other_paths, retains: how many paths are left out, and the other classes that leak with it.
    state: why the objects should be gone: `destroyed`, `detached`, `cleared` or `watched`.
    """

    verdict: Verdict
    bytes_per_minute: float
    live_bytes: tuple[int, ...]
    function: str
    line: Line | None
    library: str
    process: str
    heap: str
    stack_count: int
    stack: tuple[Location, ...] = field(repr=False)
    callers: tuple[str, ...] = ()
    counts: tuple[int, ...] = ()
    state: str = ""
    paths: tuple[RootPath, ...] = field(default=(), repr=False)
    other_paths: int = 0
    retains: tuple[Retained, ...] = ()


@dataclass(frozen=True)
class Leaks:
    """The result of `leaks`.

    kind: `java-heap` if only Java heaps were judged, and otherwise `heap`.
    judged: the heaps that were checked.
    entries: the growing callstacks and classes, with leaks first and the fastest leak on top.
    dump_count, suppressed: how many dumps were judged, and how many entries were suppressed.
    notices, faults: reasons to doubt the leak analysis, and problems with the recording.
    """

    entries: tuple[Growth, ...]
    dump_count: int
    suppressed: int
    notices: tuple[Notice, ...]
    faults: tuple[Notice, ...] = ()
    kind: Kind = Kind.HEAP
    judged: tuple[Judged, ...] = ()

    @property
    def summary(self) -> str:
        """A short description of the result, such as `2 leaks over 17 dumps`."""
        count = sum(entry.verdict is Verdict.LEAK for entry in self.entries)
        found = {0: "no leak", 1: "1 leak"}.get(count, f"{count:,} leaks")
        if not count and any(entry.verdict is Verdict.UNCLEAR for entry in self.entries):
            found = "no clear leak"
        is_doubtful = any(notice.invalidates_totals for notice in self.notices)
        if self.kind is Kind.JAVA_HEAP and self.dump_count == 1 and not (count or is_doubtful):
            found = "no leaked screen, Service or ViewModel"
        if known := sum(entry.verdict is Verdict.FRAMEWORK for entry in self.entries):
            found = f"{found if count else 'no leak'} in the app, and {known:,} in Android itself,"
        dumps = f"over {self.dump_count} dumps" if self.dump_count > 1 else "in 1 dump"
        return f"{found} {dumps}"

    @property
    def gate(self) -> Gate:
        """The CI verdict. It passes if nothing leaks and the recording could have shown a leak."""
        has_failed = any(entry.verdict is Verdict.LEAK for entry in self.entries)
        return decide(_THRESHOLD, self.summary, self.judged, has_failed, self.faults + self.notices)


class Findings(NamedTuple):
    """The leaks and other growth that were found in one heap of one process."""

    judged: Judged
    owner: Labels
    """The pprof labels that identify the process that the heap belongs to."""
    entries: list[Growth]
    suppressed: int
    dump_count: int
    has_enough_dumps: bool
    is_idle: bool
    is_peak: bool = False
    notices: tuple[Notice, ...] = ()


def native_findings(
    history: History, mine: Sequence[str], suppressions: Sequence[re.Pattern[str]], everything: bool
) -> Findings:
    flags = [blame.is_suppressed(location, suppressions) for location in history.locations]
    muted_rows = history.stacks.sums(np.array(flags, bool)[history.stacks.entries]) > 0
    judge, entries, suppressed = _Judge(history, mine), [], 0
    for rows, verdict in judge.verdicts(muted_rows):
        if everything or verdict in growth.REPORTED:
            if muted_rows[rows[0]]:
                suppressed += 1
            else:
                entries.append(judge.entry(rows, verdict))
    dump_count = len(history.seconds)
    return Findings(
        Judged(history.process, Kind.HEAP, history.heap),
        history.owner,
        entries,
        suppressed,
        dump_count,
        has_enough_dumps=dump_count >= growth.FEWEST_DUMPS,
        is_idle=history.is_active.sum() < growth.FEWEST_DUMPS or not history.has_changed,
        is_peak=history.is_peak,
    )


def native_leaks(history: History, most: int) -> Iterator[tuple[Growth | None, list[int]]]:
    """Yield the rows of each leak's callstacks, with an entry for each of the `most` fastest."""
    judge, rates = _Judge(history, mine=()), growth.bytes_per_minute(history.live, history.seconds)
    verdicts = judge.verdicts(np.zeros(len(history.stacks), bool))
    leaks = [rows for rows, verdict in verdicts if verdict is Verdict.LEAK]
    for place, rows in enumerate(sorted(leaks, key=lambda rows: -sum(map(rates.item, rows)))):
        yield judge.entry(rows, Verdict.LEAK) if place < most else None, rows


class _Judge:
    def __init__(self, history: History, mine: Sequence[str]) -> None:
        self._history = history
        self._finders = (
            cache(lambda entry: blame.own_line(history.locations[entry], mine)),
            cache(lambda entry: blame.first_outside_allocator(history.locations[entry])),
            lambda entry: 0,
        )

    def verdicts(self, is_muted: NDArray[np.bool_]) -> Iterator[tuple[list[int], Verdict]]:
        live, freed = self._history.live, self._history.freed
        if live.shape[1] < growth.FEWEST_DUMPS:
            yield from (([row], Verdict.LIVE) for row in np.flatnonzero(live[:, -1] > 0).tolist())
            return
        changing = np.flatnonzero(np.ptp(live, axis=1) > 0)
        shapes = self._classify(live[changing], freed[changing])
        verdicts = dict(zip(changing.tolist(), shapes, strict=True))
        # Sampling can spread a leak over so many callstacks that none stands out. Callstacks that
        # blame the same location are therefore summed and judged again.
        pools: dict[object, list[int]] = defaultdict(list)
        for row, verdict in verdicts.items():
            if verdict in (Verdict.NOISE, Verdict.ONE_OFF) and not is_muted[row]:
                pools[self._culprit(row)[0]].append(row)
        if shared := [rows for rows in pools.values() if len(rows) > 1]:
            sums = (np.array([of[rows].sum(axis=0) for rows in shared]) for of in (live, freed))
            for rows, verdict in zip(shared, self._classify(*sums), strict=True):
                if verdict is Verdict.LEAK:
                    yield rows, verdict
                    for row in rows:
                        del verdicts[row]
        if creeping := self._creeping(verdicts, is_muted):
            yield creeping, Verdict.UNCLEAR
            verdicts = {row: verdicts[row] for row in verdicts.keys() - creeping}
        yield from (([row], verdict) for row, verdict in sorted(verdicts.items()))

    def entry(self, rows: list[int], verdict: Verdict) -> Growth:
        history = self._history
        heaviest = max(rows, key=lambda row: history.live[row, -1])
        location, index = self._culprit(heaviest)
        live = history.live[rows].sum(axis=0)
        # For a leak that follows a start-up peak, measure the rate at which its floor rises.
        is_falling = verdict is Verdict.LEAK and live[-1] < live[0]
        rising = np.minimum.accumulate(live[::-1])[::-1] if is_falling else live
        stack = tuple(history.locations[entry] for entry in history.stacks[heaviest])
        return Growth(
            verdict=verdict,
            bytes_per_minute=float(growth.bytes_per_minute(rising, history.seconds)),
            live_bytes=tuple(live.tolist()),
            function=location.lines[-1].function if location.lines else line_of(location, None),
            line=location.lines[index] if location.lines else None,
            library=library_of(location, None),
            process=history.process,
            heap=history.heap,
            stack_count=len(rows),
            stack=stack,
            callers=blame.callers_of(location, stack),
        )

    def _creeping(self, verdicts: dict[int, Verdict], is_muted: NDArray[np.bool_]) -> list[int]:
        """Return callstacks that together make the heap grow steadily, though none leaks alone."""
        live, freed, interval = self._history.live, self._history.freed, self._history.interval
        rows = [row for row in verdicts if not is_muted[row]]
        if any(verdicts[row] in growth.REPORTED for row in rows):
            return []
        grown = [row for row in rows if live[row, -1] > live[row, 0]]
        total = live[rows].sum(axis=0, keepdims=True)
        if total[0, -1] < FEWEST_SAMPLES * interval:
            # The heap is so small compared with the interval that sampling would hide any leak.
            steps = np.diff(total[0])
            is_rising = (steps > 0).sum() >= growth.FEWEST_DUMPS and (steps >= 0).all()
            return grown if is_rising and steps[-len(steps) // 3 :].any() else []
        verdict = self._classify(total, freed[rows].sum(keepdims=True))[0]
        return grown if verdict is Verdict.LEAK and len(grown) >= _FEWEST_CREEPING_STACKS else []

    def _classify(self, live: NDArray[np.int64], freed: NDArray[np.int64]) -> list[Verdict]:
        """Judge growth, skipping dumps of an idle process so a paused leak does not look level."""
        is_active = self._history.is_active
        shape = live[:, is_active] if is_active.sum() >= growth.FEWEST_DUMPS else live
        return growth.classify(shape, freed, self._history.interval, self._history.has_exited)

    def _culprit(self, row: int) -> tuple[Location, int]:
        """Return a leak's line to blame: the innermost user code, or the allocator's caller."""
        stack = self._history.stacks[row]
        for find_line in self._finders:
            for entry in stack:
                if (index := find_line(entry)) is not None:
                    return self._history.locations[entry], index
        return Location(None, 0, ()), 0
