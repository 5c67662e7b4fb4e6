"""Trees over the objects of a Java heap: the shortest paths from the GC roots, and subtrees."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracesym.core import trees
from tracesym.core.ragged import Ints, columns_of
from tracesym.model.heap_graph import HeapGraph

UNREACHED = -2


class Costs(NamedTuple):
    """The cost of each reference, and of each of `graph.roots`. Cheaper ones are followed first."""

    references: NDArray[np.uint8]
    roots: NDArray[np.uint8]

    @staticmethod
    def none(graph: HeapGraph) -> "Costs":
        sizes = len(graph.references.entries), len(graph.roots)
        return Costs(*(np.zeros(size, np.uint8) for size in sizes))


class Traversal(NamedTuple):
    """Each object's path from a GC root. The path's highest cost is minimized, then its length."""

    order: Ints
    parents: Ints
    """Each object's predecessor on its path, or -1 for a root, or UNREACHED."""
    edges: Ints
    """The index of the last reference on each object's path."""
    counts: list[int]
    """For each cost, how many objects of `order` have a path of at most that cost."""

    def costs(self) -> NDArray[np.uint8]:
        """Return the highest cost on each object's path, or 255 if no path reaches it."""
        costs = np.full(len(self.parents), 255, np.uint8)
        for cost, objects in enumerate(np.split(self.order, self.counts[:-1])):
            costs[objects] = cost
        return costs


def breadth_first(graph: HeapGraph, costs: Costs | None = None) -> Traversal:
    """Find each object's path, visiting roots in class name order, as Perfetto does."""
    costs = costs or Costs.none(graph)
    roots = np.fromiter(graph.roots, np.int32, len(graph.roots))
    names = sorted({listed.name for listed in graph.classes})
    ranks = {name: rank for rank, name in enumerate(names)}
    class_ranks = np.array([ranks[listed.name] for listed in graph.classes], int)
    by_name = np.lexsort((roots, class_ranks[graph.class_indexes[roots]]))
    order, parents = np.zeros(len(graph), np.int32), np.full(len(graph), UNREACHED, np.int32)
    edges, counts, count = np.zeros(len(graph), np.int32), [], 0
    for cost in range(max(int(column.max(initial=0)) for column in costs) + 1):
        new = roots[by_name[costs.roots[by_name] == cost]]
        new = new[parents[new] == UNREACHED]
        if len(new) or (costs.references == cost).any():
            order[count : count + len(new)], parents[new] = new, -1
            lists = *columns_of(graph.references), costs.references.data, cost
            count = trees.spread(*lists, order.data, count + len(new), parents.data, edges.data)
        counts.append(count)
    return Traversal(order[:count], parents, edges, counts)


class Forest:
    """A forest in preorder, so that each subtree is one range. `order` has parents first."""

    def __init__(self, order: Ints, parents: Ints) -> None:
        self.sizes = np.ones(len(parents), np.int32)
        """The number of vertices in each vertex's subtree."""
        trees.count_below(order.data, parents.data, self.sizes.data)
        self.places, free = np.full(len(parents), -1, np.int32), np.zeros(len(parents), np.int32)
        trees.place(order.data, parents.data, self.sizes.data, self.places.data, free.data)

    def outermost(self, vertices: Ints) -> NDArray[np.bool_]:
        """Return whether each of `vertices` has no other of them above it."""
        order = np.argsort(places := self.places[vertices])
        reach = np.maximum.accumulate((places + self.sizes[vertices])[order])
        is_outermost = np.ones(len(vertices), bool)
        is_outermost[order[1:]] = places[order[1:]] >= reach[:-1]
        return is_outermost
