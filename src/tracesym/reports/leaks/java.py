"""Leaks in Java heaps: classes that keep growing, and screens that outlive their end."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from tracesym.core.ragged import picked
from tracesym.java.deobfuscator import Deobfuscator
from tracesym.java.uses import unwrap
from tracesym.model.heap_graph import HeapGraph
from tracesym.reports.leaks import blame, growth
from tracesym.reports.leaks.growth import Verdict
from tracesym.reports.leaks.ranking import Growth
from tracesym.reports.retainers.census import Census, Sums
from tracesym.reports.retainers.paths import Paths, Step
from tracesym.reports.retainers.report import is_named

_DESTROYED = "android.app.Activity.mDestroyed"
_FRAGMENTS = (
    "androidx.fragment.app.Fragment",
    "android.support.v4.app.Fragment",
    "android.app.Fragment",
)
_PRIMITIVE_ARRAY = re.compile(r"[a-z]+(\[\])+")


class JavaLeaks:
    """Of one process's graphs."""

    def __init__(
        self, graphs: Sequence[HeapGraph], java: Deobfuscator, process: str, mine: Sequence[str]
    ) -> None:
        self._censuses = [Census(graph, java) for graph in graphs]
        self._paths = Paths(self._censuses[-1])
        self._seconds = np.array([graph.time - graphs[0].time for graph in graphs]) / 1e9
        self._process = process
        self._mine = mine

    @property
    def knows_screens(self) -> bool:
        """Whether the last graph alone can show a leak."""
        last = self._censuses[-1]
        return last.graph.recorded is not None and _DESTROYED in last.field_names

    def ended(self) -> Iterator[Growth]:
        """Destroyed Activities and detached Fragments that are still strongly held."""
        last = self._censuses[-1]
        if last.graph.recorded is None:
            return
        is_detached = np.zeros(len(last.graph), bool)
        for fragment in _FRAGMENTS:
            manager, called = f"{fragment}.mFragmentManager", f"{fragment}.mCalled"
            # One that is only new has no manager either, but none of its methods was called yet.
            has_begun = _are_true(last, called) | ~_have(last, called)
            is_detached |= _have(last, manager) & ~_are_set(last, manager) & has_begun
        for state, is_ended in (
            ("destroyed", _are_true(last, _DESTROYED)),
            ("detached", is_detached),
        ):
            for name, sums in last.by_class(is_ended & self._paths.is_strongly_held).items():
                yield self._entry(name, Verdict.LEAK, [sums], state)

    def growing(self, everything: bool) -> Iterator[Growth]:
        """The app's own first. The platform's count only what the app's leaks do not retain."""
        every = [census.by_class() for census in self._censuses]
        own = self._verdicts(every, is_own=True)
        leaking = [name for name, verdict in own.items() if verdict is Verdict.LEAK]
        rest = every
        if leaking:
            rest = [
                census.by_class(
                    ~census.are_under(
                        np.concatenate(
                            [
                                np.zeros(0, int),
                                *(sums[name].objects for name in leaking if name in sums),
                            ]
                        )
                    )
                )
                for census, sums in zip(self._censuses, every, strict=True)
            ]
        for verdicts, sums in ((own, every), (self._verdicts(rest, is_own=False), rest)):
            wanted = [
                name
                for name, verdict in verdicts.items()
                if everything or verdict in (Verdict.LEAK, Verdict.LIVE)
            ]
            entries = [
                self._entry(name, verdicts[name], [of.get(name) for of in sums]) for name in wanted
            ]
            yield from sorted(
                entries,
                key=lambda e: (e.live_bytes[0] - e.live_bytes[-1], -e.live_bytes[-1], e.function),
            )

    def _verdicts(self, every: list[dict[str, Sums]], is_own: bool) -> dict[str, Verdict]:
        names = [name for name in every[-1] if self._is_own(name) == is_own]
        counts = np.array(
            [[len(of[name].objects) if name in of else 0 for of in every] for name in names],
            np.int64,
        )
        counts = counts.reshape(len(names), len(every))
        if len(every) < growth.FEWEST_DUMPS:
            has_grown = (counts[:, -1] > counts[:, 0]) | (len(every) == 1 and is_own)
            return dict.fromkeys(compress(names, has_grown), Verdict.LIVE)
        changing = np.flatnonzero(np.ptp(counts, axis=1) > 0)
        verdicts = growth.classify(counts[changing], np.zeros(len(changing), np.int64), interval=1)
        return dict(zip(picked(names, changing), verdicts, strict=True))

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
            library="[java heap]",
            process=self._process,
            heap="java",
            stack_count=1,
            stack=(),
            counts=tuple(len(of.objects) if of else 0 for of in sums),
            state=state,
            paths=tuple(self._paths.to(sums[-1].objects)),
        )


def is_suppressed(entry: Growth, patterns: Sequence[re.Pattern[str]]) -> bool:
    """By its class, or by a class or a field on each of its paths."""

    def is_hit(steps: Iterable[Step]) -> bool:
        names = [f"{unwrap(step.java_class)[1]}.{step.field}".removesuffix(".") for step in steps]
        return any(pattern.search(name) for pattern in patterns for name in names)

    return all(is_hit(path.steps) for path in entry.paths if path.object_count)


def _fields_named(census: Census, name: str) -> NDArray[np.bool_]:
    return np.array([*(field == name for field in census.field_names), False], bool)


def _have(census: Census, field: str) -> NDArray[np.bool_]:
    assert census.graph.recorded
    class_fields = census.graph.recorded.class_fields
    have: NDArray[np.bool_] = (
        class_fields.sums(_fields_named(census, field)[class_fields.entries]) > 0
    )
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
