"""One Java heap dump, examined for leaks: which objects count, and which reference owns each."""

import re
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from tracesym.core.id_map import IdMap
from tracesym.core.ragged import Ints
from tracesym.model.heap_graph import NO_FIELD
from tracesym.model.numbering import Numbering
from tracesym.reports.leaks.growth import Verdict
from tracesym.reports.leaks.java.ended import detached_views_and_live_screens, ended_objects
from tracesym.reports.leaks.java.framework import hold_animated_objects, mark_known_leaks
from tracesym.reports.leaks.java.suppressions import is_suppressed, suppressed_references
from tracesym.reports.retainers.census import by_class
from tracesym.reports.retainers.heap import NO_OBJECTS, Heap
from tracesym.reports.retainers.holds import Hold, usual_holds
from tracesym.reports.retainers.paths import Paths
from tracesym.reports.retainers.steps import is_collection

NONE = -1
_HALF = 1 << 32
_BOOKKEEPING = {"java.lang.ref.Finalizer", "java.lang.ref.FinalizerReference"}
"""The runtime keeps these for other objects, so they grow only if those objects do."""
_Value = TypeVar("_Value", bound=Hashable)


class Numbered(NamedTuple, Generic[_Value]):
    values: list[_Value]
    numbers: Ints
    """Each object's index into `values`, or NONE."""


class Link(NamedTuple):
    """A reference that is not inside a collection, such as `Bus.all`. A root has no `field`."""

    java_class: str
    field: str


class Owner(NamedTuple):
    """The two references on an object's path that say whose the object is."""

    anchor: Link
    """The last reference from a class, a root, or an object that is the only one of its class."""
    last: Link

    def without_anchor(self, links: Collection[Link]) -> "Owner":
        return Owner(self.last, self.last) if self.last in links else self


class Stock(NamedTuple):
    """The objects of one class that have the same Owner. Stocks are compared across dumps."""

    owner: Owner
    java_class: str


class Amounts(NamedTuple):
    objects: int
    bytes: int
    references: int


class EndedGroup(NamedTuple):
    verdict: Verdict
    state: str
    java_class: str


class Survey:
    def __init__(self, heap: Heap, suppressions: Sequence[re.Pattern[str]]) -> None:
        self.heap, self.ended, self._suppressions = heap, ended_objects(heap), suppressions
        hold_animated_objects(heap)
        self.paths = self._paths(self.every_ended)
        views, screens = detached_views_and_live_screens(heap, self.ended)
        if len(views := views[self.paths.holds[views] < Hold.ENDED_OBJECT]) and len(screens):
            holds = self._paths(np.concatenate([self.every_ended, screens])).holds[views]
            kept = views[holds == Hold.ENDED_OBJECT]  # Only live screens hold these views.
            self.ended = {state: np.setdiff1d(its, kept) for state, its in self.ended.items()}
            self.paths = self._paths(self.every_ended)
        self._is_muted = heap.class_flags(lambda name: is_suppressed(suppressions, name))

    @property
    def every_ended(self) -> Ints:
        return np.concatenate([NO_OBJECTS, *self.ended.values()])

    def _paths(self, avoided: Ints) -> Paths:
        """Find paths that go through the `avoided` objects only if there is no other way."""
        costs, offsets = usual_holds(self.heap), self.heap.graph.references.offsets
        mark_known_leaks(self.heap, costs)
        # A running thread is a root by itself, and no program can take it out of its group.
        costs.references[self.heap.references_by("java.lang.ThreadGroup.threads")] = Hold.SOFT
        if self._suppressions:
            is_hit = suppressed_references(self._suppressions, self.heap)
            costs.references[is_hit & (costs.references < Hold.SUPPRESSED)] = Hold.SUPPRESSED
        for number in avoided.tolist():
            own = costs.references[offsets[number] : offsets[number + 1]]
            np.maximum(own, np.uint8(Hold.ENDED_OBJECT), out=own)
        return Paths(self.heap, costs)

    def ended_groups(self) -> Iterator[tuple[EndedGroup, Ints]]:
        """Yield the ended objects that are held, other than through another ended object."""
        for state, ended in self.ended.items():
            holds = self.paths.holds[objects := ended[~self._is_muted[self.heap.classes[ended]]]]
            leaks, known = objects[holds < Hold.FRAMEWORK], objects[holds == Hold.FRAMEWORK]
            for verdict, held in ((Verdict.LEAK, leaks), (Verdict.FRAMEWORK, known)):
                for java_class, members in by_class(self.heap, held):
                    yield EndedGroup(verdict, state, java_class), members

    @cached_property
    def owners(self) -> Numbered[Owner]:
        heap, parents = self.heap, self.paths.parents
        links, lasts = self._last_links()
        live_classes = heap.classes[self.paths.holds < Hold.SOFT]
        is_unique = np.bincount(live_classes, minlength=len(heap.class_names)) == 1
        del live_classes
        anchors = np.where((parents == -1) | is_unique[heap.classes[parents]], lasts, NONE)
        self.paths.inherited(lasts, is_top_first=False)
        self.paths.inherited(anchors, is_top_first=False)
        return numbered(lasts != NONE, anchors, lasts, lambda a, b: Owner(links[a], links[b]))

    def _last_links(self) -> Numbered[Link]:
        """Number the reference to each object, unless a collection or a chain's node makes it."""
        heap, parents = self.heap, self.paths.parents
        holders = np.where(parents < 0, heap.classes, heap.classes[parents])
        declarers, _, fields = zip(
            *(it.rpartition(".") for it in ["", *heap.field_names]), strict=True
        )
        field_rows = self.paths.fields - NO_FIELD
        is_inside = heap.class_flags(is_collection)[holders] | (holders == heap.classes)
        is_inside |= np.array(list(map(is_collection, declarers)))[field_rows]
        return numbered(
            (parents == -1) | ((parents >= 0) & ~is_inside),
            holders,
            field_rows,
            lambda holder, field: Link(heap.class_names[holder], fields[field]),
        )

    @cached_property
    def stocks(self) -> Numbered[Stock]:
        """Each object's Stock, unless the object does not count as growth."""
        is_bookkeeping = self.heap.class_flags(_BOOKKEEPING.__contains__)[self.heap.classes]
        is_counted = (self.paths.holds <= Hold.FRAMEWORK) & ~is_bookkeeping
        is_counted[self.every_ended] = False
        (owners, numbers), names = self.owners, self.heap.class_names
        return numbered(
            is_counted,
            numbers,
            self.heap.classes,
            lambda owner, at: Stock(owners[owner], names[at]),
        )

    def drop_anchors(self, links: Collection[Link]) -> None:
        """Give all the objects under each of these references one Owner."""
        owners, numbers = self.owners
        merged: Numbering[Owner] = Numbering()
        new_numbers = np.array(
            [*(merged[it.without_anchor(links)] for it in owners), NONE], np.int32
        )
        self.owners = Numbered(merged.in_order, new_numbers[numbers])
        del self.stocks

    def objects_of(self, stocks: list[int]) -> Ints:
        is_wanted = np.zeros(len(self.stocks.values) + 1, bool)
        is_wanted[stocks] = True
        return np.flatnonzero(is_wanted[self.stocks.numbers]).astype(np.int32)

    def ledger(self) -> dict[Stock, Amounts]:
        graph, (stocks, numbers) = self.heap.graph, self.stocks
        sums = np.zeros((3, len(stocks) + 1), np.int64)
        np.add.at(sums[0], numbers, 1)
        np.add.at(sums[1], numbers, graph.sizes)
        np.add.at(sums[1], numbers, graph.native_sizes)
        np.add.at(sums[2], numbers, graph.references.lengths)
        return dict(zip(stocks, map(Amounts._make, sums.T[:NONE].tolist()), strict=True))


def numbered(
    is_wanted: NDArray[np.bool_], firsts: Ints, seconds: Ints, make: Callable[[int, int], _Value]
) -> Numbered[_Value]:
    """Number the values that `make` gives for each wanted object's pair of numbers."""
    keys = firsts[is_wanted].astype(np.int64)
    keys *= _HALF
    keys += seconds[is_wanted]
    rows = (pairs := IdMap()).numbers(keys)
    values: Numbering[_Value] = Numbering()
    of_pairs = [values[make(*divmod(key, _HALF))] for key in pairs.ids().tolist()]
    numbers = np.full(len(is_wanted), NONE, np.int32)
    numbers[is_wanted] = np.array(of_pairs, np.int32)[rows]
    return Numbered(values.in_order, numbers)
