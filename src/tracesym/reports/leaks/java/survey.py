"""One Java heap dump, examined for leaks: which objects count, and which reference owns each."""

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from tracesym.core.id_map import IdMap
from tracesym.core.ragged import Ints
from tracesym.model.heap_graph import NO_FIELD
from tracesym.model.numbering import Numbering
from tracesym.reports.leaks.growth import Verdict
from tracesym.reports.leaks.java.ended import ended_objects
from tracesym.reports.leaks.java.framework import mark_known_leaks
from tracesym.reports.leaks.java.suppressions import is_suppressed, suppressed_references
from tracesym.reports.retainers.census import by_class
from tracesym.reports.retainers.heap import NO_OBJECTS, Heap
from tracesym.reports.retainers.holds import Hold, usual_holds
from tracesym.reports.retainers.paths import Paths
from tracesym.reports.retainers.steps import is_collection

NONE = -1
_HALF = 1 << 32
_Value = TypeVar("_Value", bound=Hashable)


class Numbered(NamedTuple, Generic[_Value]):
    values: list[_Value]
    numbers: Ints
    """Each object's index into `values`, or NONE."""


class Owner(NamedTuple):
    """The last reference on an object's path that is not inside a collection, such as `Bus.all`."""

    java_class: str
    field: str


class Stock(NamedTuple):
    """The objects of one class that have the same owner. These are followed from dump to dump."""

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
        self.heap, self.ended = heap, ended_objects(heap)
        self.every_ended = np.concatenate([NO_OBJECTS, *self.ended.values()])
        costs, offsets = usual_holds(heap), heap.graph.references.offsets
        mark_known_leaks(heap, costs)
        if suppressions:
            is_hit = suppressed_references(suppressions, heap)
            costs.references[is_hit & (costs.references < Hold.SUPPRESSED)] = Hold.SUPPRESSED
        for number in self.every_ended.tolist():
            own = costs.references[offsets[number] : offsets[number + 1]]
            np.maximum(own, np.uint8(Hold.ENDED_OBJECT), out=own)
        self.paths = Paths(heap, costs)
        self._is_muted = heap.class_flags(lambda name: is_suppressed(suppressions, name))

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
        """Each object's Owner. A chain of objects of one class has a single owner."""
        heap, parents = self.heap, self.paths.parents
        holders = np.where(parents < 0, heap.classes, heap.classes[parents])
        is_plain = ~heap.class_flags(is_collection)
        has_its_own = (parents == -1) | (is_plain[holders] & (holders != heap.classes))
        fields = ["", *(name.rpartition(".")[2] for name in heap.field_names)]
        owners = numbered(
            has_its_own,
            holders,
            self.paths.fields - NO_FIELD,
            lambda holder, field: Owner(heap.class_names[holder], fields[field]),
        )
        self.paths.inherited(owners.numbers, is_top_first=False)
        return owners

    @cached_property
    def stocks(self) -> Numbered[Stock]:
        """Each object's Stock, unless the object does not count as growth."""
        is_counted = (self.paths.holds <= Hold.FRAMEWORK) & ~self._is_muted[self.heap.classes]
        is_counted[self.every_ended] = False
        (owners, numbers), names = self.owners, self.heap.class_names
        return numbered(
            is_counted,
            numbers,
            self.heap.classes,
            lambda owner, at: Stock(owners[owner], names[at]),
        )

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
