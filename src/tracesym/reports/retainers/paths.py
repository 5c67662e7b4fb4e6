"""The paths by which GC roots hold Java objects, field by field."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracesym.core import trees
from tracesym.core.id_map import IdMap
from tracesym.core.ragged import Ints, Ragged
from tracesym.model.heap_graph import NO_FIELD, holders_at, inverted
from tracesym.model.heap_search import Costs, breadth_first
from tracesym.reports.retainers.heap import Heap
from tracesym.reports.retainers.holds import Hold
from tracesym.reports.retainers.steps import RootPath, Step, is_static

_DETOURS = 2
_MOST_STEPS = 40
_HOLDERS_TRIED, _OBJECTS_TRIED = 12, 20
_LINKS_READ = 1000


class Found(NamedTuple):
    paths: tuple[RootPath, ...]
    other_count: int
    """The number of distinct shortest paths that are left out of `paths`."""


class Paths:
    def __init__(self, heap: Heap, costs: Costs) -> None:
        self._heap, self._costs, graph = heap, costs, heap.graph
        search = breadth_first(graph, costs)
        self.order, self.parents, self.holds = search.order, search.parents, search.costs()
        """`holds` has the weakest Hold on each object's path, or 255 if it has no path."""
        self.fields = (
            graph.field_indexes[search.edges] if len(graph.field_indexes) else search.edges
        )
        """For each Java object, the field that refers to it on its shortest path from a GC root."""
        self.fields[self.parents < 0] = NO_FIELD

    def inherited(self, values: Ints, is_top_first: bool) -> Ints:
        """Copy each parent's value to its children with -1. `is_top_first` overwrites the rest."""
        trees.inherit(self.order.data, self.parents.data, values.data, is_top_first)
        return values

    @cached_property
    def _folding(self) -> tuple[Ints, Ints, Ints]:
        """Each object's depth, the head of the chain that it repeats, and a hash of its path."""
        count = len(self.fields)
        folding = np.zeros(count, np.int32), np.zeros(count, np.int32), np.zeros(count, np.uint64)
        inputs = self.order, self.parents, self._heap.classes, self.fields
        trees.fold_chains(*(column.data for column in (*inputs, *folding)))
        return folding

    def to(
        self,
        objects: Ints,
        weights: Ints,
        most: int,
        weakest: Hold = Hold.SOFT,
        is_thorough: bool = False,
    ) -> Found:
        """Return the `most` heaviest paths to `objects`, which retain `weights` bytes each.

        Longer paths follow, since the shortest path may not be the cause of a leak. They use
        no hold that is weaker than `weakest`. `is_thorough` finds them all, for 20 objects.
        """
        shapes = IdMap().numbers(self._folding[2][objects])
        counts, sums = np.bincount(shapes), np.bincount(shapes, weights).astype(np.int64)
        heaviest = np.lexsort((-counts, -sums))[:most].tolist()
        examples = [int(objects[np.where(shapes == it, weights, -1).argmax()]) for it in heaviest]
        figures: dict[tuple[str, tuple[Step, ...]], tuple[int, int]] = {}
        for example, shape in zip(examples, heaviest, strict=True):
            count, size = figures.get(path := self._path(self._links_to(example)), (0, 0))
            figures[path] = count + int(counts[shape]), size + int(sums[shape])
        paths = [RootPath(*path, *its_figures) for path, its_figures in figures.items()]
        paths.sort(key=lambda path: -path.retained_bytes)
        if is_thorough:
            for target in objects[np.argsort(-weights, kind="stable")][:_OBJECTS_TRIED].tolist():
                paths += list(self._other_paths(target, weakest, paths))
        else:
            paths += islice(self._other_paths(examples[0], weakest, paths), _DETOURS)
        return Found(tuple(paths), len(counts) - len(heaviest))

    def bytes_under(self, objects: Ints) -> Ints:
        """Return the bytes under each object. An object under another of `objects` gets 0."""
        under: Ints = self._subtree_bytes[objects]
        under *= self._tops(objects)[objects] == objects
        return under

    def those_under(self, tops: Ints, objects: Ints) -> Ints:
        """Return the firmly held `objects` whose paths go through one of `tops`."""
        its_tops = self._tops(tops)[objects]
        under: Ints = objects[
            (its_tops >= 0) & (its_tops != objects) & (self.holds[objects] < Hold.SOFT)
        ]
        return under

    def _tops(self, objects: Ints) -> Ints:
        """Return the first of `objects` on the path of every object in the heap, or -1."""
        tops = np.full(len(self.parents), -1, np.int32)
        tops[objects] = objects
        return self.inherited(tops, is_top_first=True)

    @cached_property
    def _subtree_bytes(self) -> Ints:
        totals = self._heap.graph.sizes + self._heap.graph.native_sizes
        totals *= self.holds < Hold.SOFT
        trees.add_up(self.order.data, self.parents.data, totals.data)
        return totals

    def shortest(self, target: int) -> RootPath:
        return RootPath(*self._path(self._links_to(target)), 1)

    def _other_paths(self, target: int, weakest: Hold, known: list[RootPath]) -> Iterator[RootPath]:
        seen = {path.steps[path.first :] for path in known}
        for links in self._detours(target, weakest):
            path = RootPath(*self._path(links), 0)
            if path.steps[path.first :] not in seen:
                seen.add(path.steps[path.first :])
                yield path

    def _links_to(self, target: int) -> list[tuple[int, int, bool]]:
        """Return a GC root path, root first, as (object, field to it, whether it ends a chain)."""
        parents, links = self.parents, []
        while target >= 0:
            head = int(self._folding[1][target])
            links.append((target, int(self.fields[target]), head != target))
            target = head if head != target else int(parents[target])
            if len(links) == _MOST_STEPS and target >= 0 and parents[target] >= 0:
                target, links[-1] = int(self._roots[target]), (links[-1][0], NO_FIELD, True)
        return links[::-1]

    def _path(self, links: list[tuple[int, int, bool]]) -> tuple[str, tuple[Step, ...]]:
        heap = self._heap
        steps: list[Step] = []
        for (holder, _, _), (held, field, is_repeated) in pairwise([*links, (0, NO_FIELD, False)]):
            name = heap.class_of(holder)
            is_element = name.endswith("[]") and len(steps) + 1 < len(links)
            is_chain = is_repeated and field != NO_FIELD
            fields = self._fields_of_chain(holder, held) if is_chain else [field]
            labels = (heap.field_names[it].rpartition(".")[2] for it in fields if it != NO_FIELD)
            label = "|".join(sorted(set(labels)))
            steps.append(Step(name, "[]" if is_element else label, is_repeated))
        return heap.graph.roots[links[0][0]], tuple(steps)

    def _fields_of_chain(self, head: int, last: int) -> list[int]:
        """Return the fields that link a chain of Java objects, such as a list's `next`.

        Only links near `last` are read, and only those from objects of the same class as `head`.
        """
        classes, fields = self._heap.classes, []
        for _ in range(_LINKS_READ):
            if last == head or (holder := int(self.parents[last])) < 0:
                break
            fields += [int(self.fields[last])] if classes[holder] == classes[head] else []
            last = holder
        return fields

    def _detours(self, target: int, weakest: Hold) -> Iterator[list[tuple[int, int, bool]]]:
        """Yield other GC root paths to `target`, ordered by how near it they join the shortest."""
        links, graph = self._links_to(target), self._heap.graph
        for place in reversed(range(len(links))):
            joint, ahead = links[place][0], {link[0] for link in links[place:]}
            if is_static(self._heap.class_of(joint)) and joint != target:
                return  # How a class is held says nothing about what its static fields hold.
            references = self._incoming.entries[slice(*self._incoming.offsets[joint : joint + 2])]
            holders = holders_at(graph, references)
            holds = np.maximum(self.holds[holders], self._costs.references[references])
            is_same = holders == self.parents[joint]
            is_same &= graph.field_indexes[references] == self.fields[joint]
            rows = np.flatnonzero((holds <= weakest) & ~is_same)
            rows = rows[~self._are_just_under(holders[rows], joint)]
            nearest_first = np.lexsort((self._folding[0][holders[rows]], holds[rows]))
            for row in rows[nearest_first][:_HOLDERS_TRIED]:
                before = self._links_to(int(holders[row]))
                if ahead.isdisjoint(link[0] for link in before):
                    joining = joint, int(graph.field_indexes[references[row]]), False
                    yield [*before, joining, *links[place + 1 :]]

    def _are_just_under(self, objects: Ints, top: int) -> NDArray[np.bool_]:
        """Return whether `top` is among the last steps of each object's path."""
        is_under: NDArray[np.bool_] = objects == top
        for _ in range(_MOST_STEPS):
            objects = np.where(objects >= 0, self.parents[objects], objects)
            is_under |= objects == top
        return is_under

    @cached_property
    def _incoming(self) -> Ragged:
        return inverted(self._heap.graph, by_reference=True)

    @cached_property
    def _roots(self) -> Ints:
        """The GC root that each object's path starts from."""
        return self.inherited(np.arange(len(self.parents), dtype=np.int32), is_top_first=True)
