"""The periods of time that `during`, `start` and `end` select, for each thread."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from fnmatch import translate
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracesym.base.phrases import Arguments, Phrase
from tracesym.core.ragged import Ints, distinct_rows, groups
from tracesym.model.notices import Notice
from tracesym.model.provenance import Provenance
from tracesym.model.recordings import ProcessId
from tracesym.model.slices import NEVER, Owner, Slices, Startup, without_counter
from tracesym.model.trace import Trace
from tracesym.profiles import slice_advice
from tracesym.profiles.selection import Choices, patterns_of, window

STARTUP, JANK = "startup", "jank"
_BEARABLE_UNFINISHED = 0.05
_STARTUP_IS_CUT = Notice(
    "startup-cut",
    "The selected time range holds only a part of a start-up.",
    "Widen the range.",
    invalidates_totals=True,
)


class Spans(NamedTuple):
    """Spans of trace time, each from its start up to, but not including, its end."""

    starts: Ints
    ends: Ints

    def within(self, first: int, last: int) -> "Spans":
        """Cut the spans to a range, and merge them so that they ascend and do not overlap."""
        starts, ends = np.maximum(self.starts, first), np.minimum(self.ends, last)
        order = np.flatnonzero(starts < ends)
        order = order[np.argsort(starts[order], kind="stable")]
        starts, reach = starts[order], np.maximum.accumulate(ends[order])
        is_first = np.ones(len(starts), bool)
        is_first[1:] = starts[1:] > reach[:-1]
        return Spans(starts[is_first], reach[np.roll(is_first, -1)])

    def first_inside(self, times: Ints) -> Ints:
        """Return the first moment in these merged spans at or after each time, or else NEVER."""
        following = np.append(self.starts, NEVER)[self.ends.searchsorted(times, side="right")]
        firsts: Ints = np.maximum(times, following)
        return firsts

    def overlaps(self, others: "Spans") -> Ints:
        """Return how much of each of `others` lies in these merged spans."""
        before = np.concatenate([[0], np.cumsum(self.ends - self.starts)])

        def covered_until(times: Ints) -> Ints:
            rows = self.ends.searchsorted(times, side="right")
            covered: Ints = before[rows] + np.maximum(
                times - np.append(self.starts, NEVER)[rows], 0
            )
            return covered

        return covered_until(others.ends) - covered_until(others.starts)


class Periods:
    """The selected times. Spans belong to one thread, to a process (tid 0), or to all (pid 0)."""

    def __init__(self, trace: Trace, choices: Choices) -> None:
        first, last = window(choices, trace)
        self._first, self._last = (min(max(time, 0), NEVER) for time in (first, last))
        self._selectors = patterns_of(choices.get("during"))
        self._trace = trace
        self._spans: dict[Owner, list[Spans]] = defaultdict(list)
        for selector in self._selectors:
            for owner, spans in _selected(selector, trace.slices):
                self._spans[owner].append(spans)

    def of_thread(self, thread: Owner) -> Spans:
        """Return a thread's selected times as merged spans."""
        starts, ends = self._unmerged([thread])
        ends = np.where(ends == NEVER, self._cut_time(thread), ends)
        return Spans(starts, ends).within(self._first, self._last)

    def by_thread(self, machine_id: int, pids: Ints, tids: Ints) -> Iterator[tuple[Spans, Ints]]:
        """Yield the selected times of each thread in the columns, with the thread's rows."""
        threads, thread_rows = distinct_rows(pids, tids)
        for thread, rows in groups(thread_rows):
            yield self.of_thread(Owner(machine_id, *threads[thread])), rows

    def hold(self, machine_id: int, pids: Ints, tids: Ints, times: Ints) -> NDArray[np.bool_]:
        """Return whether each sample, given as columns, was taken at a selected time."""
        is_held = (self._first <= times) & (times <= self._last)
        if self._selectors:
            for spans, rows in self.by_thread(machine_id, pids, tids):
                is_held[rows] = spans.first_inside(times[rows]) == times[rows]
        return is_held

    def described(self, provenance: Provenance, threads: Collection[Owner]) -> Provenance:
        """Add the selected start-ups of the threads' processes to a profile's provenance."""
        startups = self._startups(threads)
        types = ", ".join(sorted(startup.type for startup in startups))
        length = sum(it.end - it.start for it in startups)
        return provenance._replace(startups=types, startup_nanos=length)

    def notices(self, threads: Collection[Owner], since: int = NEVER) -> Iterator[Notice]:
        """Warn of unfinished selected slices, and of lost events that may change the selection.

        `since` is when a profile's earliest slice or wait began. Any later loss can change it.
        """
        if since == NEVER and not self._selectors:
            return
        spans, first, last = self._unmerged(threads), self._first, self._last
        is_selected = (spans.starts < last) & (spans.ends > first)
        if self._selectors and (count := int((is_selected & (spans.ends == NEVER)).sum())):
            yield _unfinished(count, int(is_selected.sum()), self._selectors)
        if STARTUP in self._selectors:
            yield from self._trace.slices.startups_left_out(self._trace.start_time, first, last)
        if any(it.start < first or it.end > last for it in self._startups(threads)):
            yield _STARTUP_IS_CUT
        if self._selectors == [STARTUP]:
            first = max(first, int(spans.starts.min(initial=NEVER)))
            last = min(last, int(spans.ends.max(initial=0)))
        yield from self._trace.slices.losses(self._trace.start_time, min(first, since), last)

    def _cut_time(self, thread: Owner) -> int:
        return self._trace.slices.cut_times.get(thread, NEVER) if self._selectors else NEVER

    def _startups(self, threads: Collection[Owner]) -> list[Startup]:
        if STARTUP not in self._selectors:
            return []
        processes = {thread.process for thread in threads}
        return [
            it
            for it in self._trace.slices.startups
            if ProcessId(it.machine_id, it.pid) in processes
            and it.start < self._last
            and it.end > self._first
        ]

    def _unmerged(self, threads: Iterable[Owner]) -> Spans:
        if not self._selectors:
            return Spans(np.array([0]), np.array([NEVER]))
        owners = {
            owner for it in threads for owner in (it, it._replace(tid=0), it._replace(pid=0, tid=0))
        }
        none = Spans(*np.zeros((2, 0), np.int64))
        parts = [spans for owner in owners for spans in self._spans.get(owner, ())]
        return Spans(*map(np.concatenate, zip(none, *parts, strict=True)))


def _selected(selector: str, slices: Slices) -> Iterator[tuple[Owner, Spans]]:
    """Return the spans that one value of `during` selects. Raise UsageError if there are none."""
    if selector in (STARTUP, JANK):
        startups = (it for it in slices.startups if it.pid)
        late = (it for it in slices.frames if it.is_missed_by_app)
        found = [*startups] if selector == STARTUP else [*late]
        if selector == STARTUP and not found:
            raise slice_advice.no_startup(slices)
        if selector == JANK and not slices.frames:
            raise slice_advice.no_frames()
        table = np.array([(it.machine_id, it.pid, it.start, it.end) for it in found], np.int64)
        table = table.reshape(-1, 4).T
        processes, owner_rows = distinct_rows(*table[:2])
        owners, spans = [Owner(machine, pid, 0) for machine, pid in processes], Spans(*table[2:])
    else:
        if not len(rows := _rows_named(selector, slices)):
            raise slice_advice.no_such_slice(selector, slices)
        owners, owner_rows = list(slices.owners), slices.owner_rows[rows]
        spans = Spans(slices.starts[rows], slices.ends[rows])
    for owner, rows in groups(owner_rows):
        yield owners[owner], Spans(spans.starts[rows], spans.ends[rows])


def _rows_named(glob: str, slices: Slices) -> Ints:
    """An exact name is not treated as a glob. A name matches with or without its counter."""
    rows = slices.rows_named(lambda name: glob in (name, without_counter(name)))
    for pattern in (glob, glob.replace("[", "[[]")):  # Many of Android's names have brackets.
        if not len(rows):
            matches = re.compile(translate(pattern)).match
            rows = slices.rows_named(partial(_is_match, matches))
    return rows[slices.ends[rows] > slices.starts[rows]]


def _is_match(matches: Callable[[str], object], name: str) -> object:
    return matches(name) or matches(without_counter(name))


def _unfinished(count: int, total: int, selectors: list[str]) -> Notice:
    message = Phrase(
        f"{count:,} of the {total:,} slices that ",
        Arguments(during=selectors),
        " selects never end.",
    )
    is_much = count > _BEARABLE_UNFINISHED * total
    return Notice(
        "selection-unfinished",
        message,
        "Record for longer, and check that the app did not crash.",
        None,
        is_much,
    )
