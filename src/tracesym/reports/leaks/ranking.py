"""Ranking a heap's stacks by sustained growth."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracesym.model.frames import Line
from tracesym.model.notices import Notice
from tracesym.model.numbering import Numbering
from tracesym.model.profile import Location, Profile
from tracesym.model.ragged import Ints, Ragged, sum_by_key
from tracesym.model.recordings import ALLOC_BYTES, FREED_BYTES
from tracesym.profiles.finish import Assembler
from tracesym.profiles.heap import Series
from tracesym.reports.grouping import library_of, line_of
from tracesym.reports.leaks import blame, growth
from tracesym.reports.leaks.growth import Verdict

_MOST_DUMPS = 120


@dataclass(frozen=True, kw_only=True)
class Growth:
    """One stack over the dumps, or several small ones that share the line to blame."""

    verdict: Verdict
    bytes_per_minute: float
    live_bytes: tuple[int, ...]
    """At each dump."""
    function: str
    """The real function that holds the line to blame."""
    line: Line | None
    """The line to blame, which may be of a function inlined there. None if it has no name."""
    library: str
    process: str
    heap: str
    stack_count: int
    stack: tuple[Location, ...] = field(repr=False)
    """Leaf first; the heaviest, if there are several."""


@dataclass(frozen=True)
class Leaks:
    entries: tuple[Growth, ...]
    """Leaks first, the fastest first."""
    dump_count: int
    suppressed: int
    notices: tuple[Notice, ...]


class History(NamedTuple):
    """The stacks of one heap of one process, with a row of live bytes for each."""

    process: str
    heap: str
    locations: Sequence[Location]
    stacks: Ragged
    live: NDArray[np.int64]
    freed: NDArray[np.int64]
    seconds: NDArray[np.float64]
    is_active: NDArray[np.bool_]
    """Whether the process allocated or freed anything since the dump before."""
    interval: int


def history_of(series: Series, numbers: list[int], assembler: Assembler) -> History:
    """At the dumps with these numbers, or at an even choice of them."""
    numbers = numbers[:: -math.ceil(len(numbers) / _MOST_DUMPS)][::-1]
    dumps, chosen = series.dumps[: numbers[-1]], [series.dumps[number - 1] for number in numbers]
    nets = [dump.counters[:, ALLOC_BYTES] - dump.counters[:, FREED_BYTES] for dump in dumps]
    stacks = np.unique(
        np.concatenate([d.stack_indexes[net != 0] for d, net in zip(dumps, nets, strict=True)])
    )
    table = np.zeros(
        (len(stacks), len(numbers) + 1), np.int64
    )  # The last column is what was freed.
    for number, (dump, net) in enumerate(zip(dumps, nets, strict=True), 1):
        places = np.searchsorted(stacks, dump.stack_indexes)
        is_known = np.append(stacks, -1)[places] == dump.stack_indexes
        table[places[is_known], np.searchsorted(numbers, number)] += net[is_known]
        table[places[is_known], -1] += dump.counters[is_known, FREED_BYTES] * (number > numbers[0])
    code = assembler.code(stacks, [series.process])
    rows, table = sum_by_key(_first_alike(code.locations, code.stacks), table)
    return History(
        series.process.name or f"pid {series.process.pid}",
        chosen[0].heap,
        code.locations,
        code.stacks.take(rows),
        np.cumsum(table[:, :-1], axis=1),
        table[:, -1],
        np.array([dump.time - chosen[0].time for dump in chosen]) / 1e9,
        np.diff([dump.last_activity for dump in chosen], prepend=-1) != 0,
        max(dump.sampling_interval for dump in chosen),
    )


def snapshot_of(profile: Profile, sample_type: str) -> History:
    alike = _first_alike(profile.locations, profile.stacks)
    rows, live = sum_by_key(alike, profile.column(sample_type)[:, None])
    process, heap = (
        ", ".join({str(x): 0 for x in profile.labelled(k) if x}) for k in ("process", "heap")
    )
    stacks, one = profile.stacks.take(rows), np.ones(1, bool)
    return History(
        process, heap, profile.locations, stacks, live, live[:, 0] * 0, np.zeros(1), one, 1
    )


def find(
    histories: Sequence[History],
    mine: Sequence[str],
    suppressions: Sequence[re.Pattern[str]],
    everything: bool,
) -> tuple[list[Growth], int]:
    """The entries, ranked, and how many were suppressed."""
    entries, suppressed = [], 0
    for history in histories:
        is_muted = np.array(
            [blame.is_suppressed(each, suppressions) for each in history.locations], bool
        )
        muted_rows = history.stacks.sums(is_muted[history.stacks.entries]) > 0
        judge = _Judge(history, mine)
        for rows, verdict in judge.verdicts(muted_rows):
            if everything or verdict in (Verdict.LEAK, Verdict.LIVE):
                if muted_rows[rows[0]]:
                    suppressed += 1
                else:
                    entries.append(judge.entry(rows, verdict))
    ranks = {verdict: rank for rank, verdict in enumerate(Verdict)}
    entries.sort(
        key=lambda e: (ranks[e.verdict], -e.bytes_per_minute, -e.live_bytes[-1], e.function)
    )
    return entries, suppressed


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
        verdicts = dict(
            zip(changing.tolist(), self._classify(live[changing], freed[changing]), strict=True)
        )
        # Sampling can spread a leak over so many stacks that none stands out, so those get a
        # second hearing together.
        pools: dict[object, list[int]] = defaultdict(list)
        for row, verdict in verdicts.items():
            if verdict in (Verdict.NOISE, Verdict.ONE_OFF) and not is_muted[row]:
                pools[self._culprit(row)[0]].append(row)
        if shared := [rows for rows in pools.values() if len(rows) > 1]:
            sums = (np.array([each[rows].sum(axis=0) for rows in shared]) for each in (live, freed))
            for rows, verdict in zip(shared, self._classify(*sums), strict=True):
                if verdict == Verdict.LEAK:
                    yield rows, verdict
                    for row in rows:
                        del verdicts[row]
        yield from (([row], verdict) for row, verdict in verdicts.items())

    def entry(self, rows: list[int], verdict: Verdict) -> Growth:
        history = self._history
        heaviest = max(rows, key=lambda row: history.live[row, -1])
        location, index = self._culprit(heaviest)
        live = history.live[rows].sum(axis=0)
        return Growth(
            verdict=verdict,
            bytes_per_minute=float(growth.bytes_per_minute(live, history.seconds)),
            live_bytes=tuple(live.tolist()),
            function=location.lines[-1].function if location.lines else line_of(location, None),
            line=location.lines[index] if location.lines else None,
            library=library_of(location, None),
            process=history.process,
            heap=history.heap,
            stack_count=len(rows),
            stack=tuple(history.locations[entry] for entry in history.stacks[heaviest]),
        )

    def _classify(self, live: NDArray[np.int64], freed: NDArray[np.int64]) -> list[Verdict]:
        """A leak pauses while its process is idle, which must not look like levelling off."""
        is_active = self._history.is_active
        shape = live[:, is_active] if is_active.sum() >= growth.FEWEST_DUMPS else live
        return growth.classify(shape, freed, self._history.interval)

    def _culprit(self, row: int) -> tuple[Location, int]:
        """The user's own innermost line; failing that, the allocator's caller."""
        stack = self._history.stacks[row]
        for find_line in self._finders:
            for entry in stack:
                if (index := find_line(entry)) is not None:
                    return self._history.locations[entry], index
        return Location(None, 0, ()), 0


def _first_alike(locations: Sequence[Location], stacks: Ragged) -> Ints:
    """Stacks that read the same are one, though a compiler may have copied a call."""
    numbers: Numbering[object] = Numbering()
    places = [
        tuple(line[:3] for line in each.lines) if any(line.line for line in each.lines) else each
        for each in locations
    ]
    renumbered = np.array([numbers[place] for place in places], np.int32)[stacks.entries]
    return Ragged(stacks.offsets, renumbered).first_equal_rows()
