"""Leaks in Java heaps: growing classes, destroyed Activities and detached Fragments."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from tracesym.core.ragged import picked
from tracesym.model.heap_graph import HeapGraph
from tracesym.model.kinds import Kind
from tracesym.model.labels import process_name
from tracesym.model.profile import JAVA_HEAP_PATH
from tracesym.model.recordings import Process
from tracesym.profiles.draft import process_labels
from tracesym.reports.gate import Judged
from tracesym.reports.leaks import blame, growth
from tracesym.reports.leaks.growth import Verdict
from tracesym.reports.leaks.java_suppressions import cut_by
from tracesym.reports.leaks.ranking import Findings, Growth
from tracesym.reports.retainers.census import Census, Sums
from tracesym.reports.retainers.paths import Paths
from tracesym.reports.retainers.report import is_named
from tracesym.symbols.table import SymbolTable

_HEAP = "java"
_DRIFTING = re.compile(
    r"[a-z]+(\[\])+|java\.lang\.(String|Object(\[\])+|(invoke|ref|reflect)\..*)|java\.util\..*\$.*"
)
_DRIFT_UNIT = 8
"""Strings, arrays and map entries grow even without a leak, so 8 such Java objects count as 1."""
_ARRAY_BYTES_PER_OBJECT = 256
_DESTROYED = "android.app.Activity.mDestroyed"
_FRAGMENTS = (
    "androidx.fragment.app.Fragment",
    "android.support.v4.app.Fragment",
    "android.app.Fragment",
)
_PRIMITIVE_ARRAY = re.compile(r"[a-z]+(\[\])+")


def java_findings(
    graphs: Sequence[HeapGraph],
    process: Process,
    table: SymbolTable,
    mine: Sequence[str],
    suppressions: Sequence[re.Pattern[str]],
    everything: bool,
) -> Findings:
    owner = process_labels(process)
    name, censuses = str(owner[0].value), [Census(graph, table.java) for graph in graphs]
    finder, suppressed = JavaLeaks(censuses, name, mine, suppressions), 0
    entries = finder.entries(everything)
    if suppressions:
        found = JavaLeaks(censuses, name, mine, []).entries(everything)
        suppressed = len({it.function for it in found} - {it.function for it in entries})
    return Findings(
        Judged(process_name(owner), Kind.JAVA_HEAP, _HEAP),
        owner,
        entries,
        suppressed,
        len(graphs),
        has_enough_dumps=len(graphs) >= growth.FEWEST_DUMPS or not finder.judges_growth,
        is_idle=all(_has_same_objects(graphs[0], graph) for graph in graphs[1:]),
    )


def _has_same_objects(one: HeapGraph, other: HeapGraph) -> bool:
    return np.array_equal(one.ids, other.ids) and np.array_equal(one.sizes, other.sizes)


class JavaLeaks:
    """The leak finder for the Java heap graphs of one process."""

    def __init__(
        self,
        censuses: Sequence[Census],
        process: str,
        mine: Sequence[str],
        suppressions: Sequence[re.Pattern[str]],
    ) -> None:
        self._censuses = censuses
        cuts = [cut_by(suppressions, census) for census in censuses]
        self._are_counted = [cut.are_held for cut in cuts]
        self._paths = Paths(censuses[-1], avoided=cuts[-1].references)
        times = np.array([census.graph.time for census in censuses])
        self._seconds = (times - times[0]) / 1e9
        self._process = process
        self._mine = mine

    @property
    def judges_growth(self) -> bool:
        """Whether to look for growing classes: not in a lone dump that has Activity.mDestroyed."""
        last = self._censuses[-1]
        knows_screens = last.graph.recorded is not None and _DESTROYED in last.field_names
        return len(self._censuses) > 1 or not knows_screens

    def entries(self, everything: bool) -> list[Growth]:
        ended = sorted(self._ended(), key=lambda entry: -entry.live_bytes[-1])
        return [*ended, *(self._growing(everything) if self.judges_growth else ())]

    def _ended(self) -> Iterator[Growth]:
        """Yield destroyed Android Activities and detached Fragments that are strongly held."""
        last = self._censuses[-1]
        if last.graph.recorded is None:
            return
        is_detached = np.zeros(len(last.graph), bool)
        for fragment in _FRAGMENTS:
            manager, called = f"{fragment}.mFragmentManager", f"{fragment}.mCalled"
            # A new Fragment has no manager either, but its mCalled field is still false.
            has_begun = _are_true(last, called) | ~_have(last, called)
            is_detached |= _have(last, manager) & ~_are_set(last, manager) & has_begun
        is_held = self._paths.is_strongly_held & self._are_counted[-1]
        is_destroyed = _are_true(last, _DESTROYED)
        for state, is_ended in (("destroyed", is_destroyed), ("detached", is_detached)):
            for name, sums in last.by_class(is_ended & is_held).items():
                yield self._entry(name, Verdict.LEAK, [sums], state)

    def _growing(self, everything: bool) -> Iterator[Growth]:
        """Yield the app's growing Java classes, then the platform's.

        A platform class's figures exclude the objects that the app's leaking classes retain.
        """
        every = list(map(Census.by_class, self._censuses, self._are_counted))
        own = self._verdicts(every, is_own=True)
        leaking = [name for name, verdict in own.items() if verdict is Verdict.LEAK]
        rest = every
        if leaking:
            apart = partial(_apart_from, leaking)
            rest = list(map(apart, self._censuses, every, self._are_counted))
        for verdicts, sums in ((own, every), (self._verdicts(rest, is_own=False), rest)):
            entries = [
                self._entry(name, verdict, [of.get(name) for of in sums])
                for name, verdict in verdicts.items()
                if everything or verdict in growth.REPORTED
            ]
            yield from sorted(
                entries,
                key=lambda e: (e.live_bytes[0] - e.live_bytes[-1], -e.live_bytes[-1], e.function),
            )

    def _verdicts(self, every: list[dict[str, Sums]], is_own: bool) -> dict[str, Verdict]:
        names = [name for name in every[-1] if self._is_own(name) == is_own]
        counts = np.array([[_amount(name, of) for of in every] for name in names], np.int64)
        counts = counts.reshape(len(names), len(every))
        if len(every) < growth.FEWEST_DUMPS:
            has_grown = (counts[:, -1] > counts[:, 0]) | (len(every) == 1 and is_own)
            return dict.fromkeys(compress(names, has_grown), Verdict.LIVE)
        is_changing = np.ptp(counts, axis=1) > 0
        verdicts: dict[str, Verdict] = {}
        drifts = np.array([bool(_DRIFTING.fullmatch(name)) for name in names], bool)
        for unit, is_of_unit in ((1, ~drifts), (_DRIFT_UNIT, drifts)):
            rows = np.flatnonzero(is_changing & is_of_unit)
            shapes = growth.classify(counts[rows], np.zeros(len(rows), np.int64), unit)
            verdicts |= dict(zip(picked(names, rows), shapes, strict=True))
        return verdicts

    def _is_own(self, name: str) -> bool:
        if self._mine:
            return any(is_named(name, pattern) for pattern in self._mine)
        return not (blame.is_platforms(name) or _PRIMITIVE_ARRAY.fullmatch(name))

    def _entry(
        self, name: str, verdict: Verdict, sums: Sequence[Sums | None], state: str = ""
    ) -> Growth:
        assert sums[-1]
        live = np.array([of.retained_bytes + of.retained_native_bytes if of else 0 for of in sums])
        return Growth(
            verdict=verdict,
            bytes_per_minute=float(growth.bytes_per_minute(live, self._seconds[-len(live) :])),
            live_bytes=tuple(live.tolist()),
            function=name,
            line=None,
            library=JAVA_HEAP_PATH,
            process=self._process,
            heap=_HEAP,
            stack_count=1,
            stack=(),
            counts=tuple(len(of.objects) if of else 0 for of in sums),
            state=state,
            paths=tuple(self._paths.to(sums[-1].objects)),
        )


def _amount(name: str, by_class: dict[str, Sums]) -> int:
    """Count a Java class's objects. Arrays also count by size, since one growing array can leak."""
    if name not in by_class:
        return 0
    sums = by_class[name]
    size_in_objects = sums.self_bytes // _ARRAY_BYTES_PER_OBJECT if name.endswith("[]") else 0
    return len(sums.objects) + size_in_objects


def _apart_from(
    names: list[str], census: Census, by_class: dict[str, Sums], is_counted: NDArray[np.bool_]
) -> dict[str, Sums]:
    objects = [by_class[name].objects for name in names if name in by_class]
    is_retained = census.are_under(np.concatenate([np.zeros(0, int), *objects]))
    return census.by_class(is_counted & ~is_retained)


def _fields_named(census: Census, name: str) -> NDArray[np.bool_]:
    return np.array([*(field == name for field in census.field_names), False], bool)


def _have(census: Census, field: str) -> NDArray[np.bool_]:
    assert census.graph.recorded
    class_fields = census.graph.recorded.class_fields
    is_wanted = _fields_named(census, field)[class_fields.entries]
    have: NDArray[np.bool_] = class_fields.sums(is_wanted) > 0
    return have[census.graph.class_indexes]


def _are_set(census: Census, field: str) -> NDArray[np.bool_]:
    graph = census.graph
    return graph.references.sums(_fields_named(census, field)[graph.field_indexes]) > 0


def _are_true(census: Census, field: str) -> NDArray[np.bool_]:
    assert census.graph.recorded
    _, objects, fields = census.graph.recorded
    are_true = np.zeros(len(census.graph), bool)
    are_true[objects[_fields_named(census, field)[fields]]] = True
    return are_true
