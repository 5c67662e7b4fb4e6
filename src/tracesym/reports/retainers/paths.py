"""The paths by which GC roots hold Java objects, field by field."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracesym.core import trees
from tracesym.core.ragged import Ints, Ragged
from tracesym.model.heap_graph import NO_FIELD, REFERENT, breadth_first, holders_of
from tracesym.reports.retainers.census import Census

_COMMONEST, _OTHERS = 3, 2
_MOST_STEPS = 40
_HOLDERS_TRIED = 12
_LINKS_READ = 1000


class Step(NamedTuple):
    """An object on a path from a GC root.

    java_class: the object's class. `java.lang.Class<NAME>` holds the static fields of NAME.
    field: the field that holds the next object: `[]` in an array, and empty at the path's end or
        if unknown. A repeated step may have several fields, such as `left|right`.
    is_repeated: whether this step stands for a chain of similar steps, such as a linked list.
    """

    java_class: str
    field: str
    is_repeated: bool = False


class RootPath(NamedTuple):
    """The `steps` from a GC `root`, such as `ROOT_JNI_GLOBAL`, to an object.

    object_count: how many objects have this as their shortest path; 0 for a longer alternative.
    """

    root: str
    steps: tuple[Step, ...]
    object_count: int


def is_static(java_class: str) -> bool:
    return java_class.startswith("java.lang.Class<")


class Paths:
    def __init__(self, census: Census, avoided: NDArray[np.bool_] | bool = False) -> None:
        """Find shortest GC root paths, using weak and `avoided` references as a last resort."""
        self._census, graph = census, census.graph
        is_referent = np.array([*(name == REFERENT for name in graph.field_names), False], bool)
        self._search = breadth_first(graph, is_referent[graph.field_indexes] | avoided)
        order, parents, edges, _ = self._search
        fields = np.append(graph.field_indexes, np.int32(NO_FIELD)).astype(np.int32)
        self._fields = fields[np.where(parents >= 0, edges, -1)]
        """For each Java object, the field that refers to it on its shortest path from a GC root."""
        self._depths, self._heads = np.zeros((2, len(graph)), np.int32)
        self._shapes = np.zeros(len(graph), np.uint64)
        inputs = order, parents, census.classes, self._fields
        outputs = self._depths, self._heads, self._shapes
        trees.fold_chains(*(column.data for column in (*inputs, *outputs)))

    @cached_property
    def is_strongly_held(self) -> NDArray[np.bool_]:
        is_held = np.zeros(len(self._depths), bool)
        is_held[self._search.order[: self._search.first_count]] = True
        return is_held

    def to(self, objects: Ints) -> list[RootPath]:
        """Return the commonest GC root paths to `objects`, and one to the object that retains most.

        A few longer paths follow, since the shortest path may not be the cause of a leak.
        """
        retained = self._census.graph.dominators.retained_sizes[objects]
        objects = objects[np.argsort(-retained, kind="stable")]
        _, firsts, counts = np.unique(self._shapes[objects], return_index=True, return_counts=True)
        commonest = np.lexsort((firsts, -counts))[:_COMMONEST]
        if firsts[commonest].all():  # None of these paths leads to object 0, the heaviest.
            commonest = np.append(commonest, firsts.argmin())
        examples = objects[firsts[commonest]].tolist()
        paths = {
            self._path(self._links_to(one)): count
            for one, count in zip(examples, counts[commonest].tolist(), strict=True)
        }
        for path in map(self._path, self._detours(examples[0])):
            paths.setdefault(path, 0)
            if len(paths) == len(examples) + _OTHERS:
                break
        return [RootPath(root, steps, count) for (root, steps), count in paths.items()]

    def _links_to(self, target: int) -> list[tuple[int, int, bool]]:
        """Return a GC root path, root first, as (object, field to it, whether it ends a chain)."""
        parents, links = self._search.parents, []
        while target >= 0:
            head = int(self._heads[target])
            links.append((target, int(self._fields[target]), head != target))
            target = head if head != target else int(parents[target])
            if len(links) == _MOST_STEPS and target >= 0 and parents[target] >= 0:
                target, links[-1] = int(self._roots[target]), (links[-1][0], NO_FIELD, True)
        return links[::-1]

    def _path(self, links: list[tuple[int, int, bool]]) -> tuple[str, tuple[Step, ...]]:
        census = self._census
        steps: list[Step] = []
        for (holder, _, _), (held, field, is_repeated) in pairwise([*links, (0, NO_FIELD, False)]):
            name = census.class_names[census.classes[holder]]
            is_element = name.endswith("[]") and len(steps) + 1 < len(links)
            is_chain = is_repeated and field != NO_FIELD
            fields = self._fields_of_chain(holder, held) if is_chain else [field]
            labels = (census.field_names[it].rpartition(".")[2] for it in fields if it != NO_FIELD)
            label = "|".join(sorted(set(labels)))
            steps.append(Step(name, "[]" if is_element else label, is_repeated))
        return census.graph.roots[links[0][0]], tuple(steps)

    def _fields_of_chain(self, head: int, last: int) -> list[int]:
        """Return the fields that link a chain of Java objects, such as a list's `next`.

        Only links near `last` are read, and only those from objects of the same class as `head`.
        """
        classes, fields = self._census.classes, []
        for _ in range(_LINKS_READ):
            if last == head or (holder := int(self._search.parents[last])) < 0:
                break
            fields += [int(self._fields[last])] if classes[holder] == classes[head] else []
            last = holder
        return fields

    def _detours(self, target: int) -> Iterator[list[tuple[int, int, bool]]]:
        """Yield other GC root paths to `target`, ordered by how near it they join the shortest."""
        links, (holders, edges), graph = self._links_to(target), self._holders, self._census.graph
        for place in reversed(range(len(links))):
            joint, ahead = links[place][0], {link[0] for link in links[place:]}
            if is_static(self._census.class_names[self._census.classes[joint]]) and joint != target:
                return  # How a class is held says nothing about what its static fields hold.
            rows = np.arange(holders.offsets[joint], holders.offsets[joint + 1])
            sources, parents = holders.entries[rows], self._search.parents
            is_usable = (parents[sources] > -2) & ~self._census.are_within(sources, joint)
            is_other = (edges[rows] != self._search.edges[joint]) | (parents[joint] < 0)
            rows = rows[is_usable & is_other]
            nearest_first = np.argsort(self._depths[holders.entries[rows]], kind="stable")
            for row in rows[nearest_first][:_HOLDERS_TRIED]:
                before = self._links_to(int(holders.entries[row]))
                if ahead.isdisjoint(link[0] for link in before):
                    joining = joint, int(graph.field_indexes[edges[row]]), False
                    yield [*before, joining, *links[place + 1 :]]

    @cached_property
    def _holders(self) -> tuple[Ragged, Ints]:
        return holders_of(self._census.graph)

    @cached_property
    def _roots(self) -> Ints:
        """Each Java object's GC root, found by pointer jumping: each round doubles the reach."""
        parents = self._search.parents
        roots: Ints = np.where(parents >= 0, parents, np.arange(len(parents), dtype=np.int32))
        for _ in range(int(self._depths.max()).bit_length()):
            roots = roots[roots]
        return roots
