"""The objects of a Java heap dump grouped by class, with deobfuscated class names."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracesym.core import trees
from tracesym.core.ragged import Ints, column, groups
from tracesym.java.deobfuscator import Deobfuscator
from tracesym.model.heap_graph import HeapGraph
from tracesym.model.numbering import Numbering


class Sums(NamedTuple):
    """Java objects of one class, and their total sizes. Jointly retained bytes count once."""

    objects: Ints
    self_bytes: int
    retained_bytes: int
    retained_native_bytes: int


class Census:
    def __init__(self, graph: HeapGraph, java: Deobfuscator) -> None:
        self.graph = graph
        self._java = java
        names: Numbering[str] = Numbering()  # Classes from different loaders may share a name.
        name_indexes = np.array([names[name] for name in java.class_names(graph)], np.int32)
        self.classes = name_indexes[graph.class_indexes]
        self.class_names = list(names)
        order, parents = graph.dominators.reachable.data, graph.dominators.immediate.data
        self._counts = np.ones(len(graph), np.int64)
        """The size of each Java object's subtree in the dominator tree, including the object."""
        trees.add_up(order, parents, self._counts.data)
        self._starts, free = np.full(len(graph), -1, np.int32), np.zeros(len(graph), np.int32)
        trees.place(order, parents, self._counts.data, self._starts.data, free.data)

    @cached_property
    def field_names(self) -> list[str]:
        return self._java.field_names(self.graph)

    def by_class(self, is_counted: NDArray[np.bool_] | None = None) -> dict[str, Sums]:
        """Sum the sizes of reachable Java objects by class. `is_counted` can limit the objects."""
        dominators = self.graph.dominators
        placed = np.empty(len(dominators.reachable), np.int32)
        placed[self._starts[dominators.reachable]] = dominators.reachable
        others = len(self.class_names)
        classes = self.classes[placed]
        if is_counted is not None:
            classes = np.where(is_counted[placed], classes, others)
        ends, is_outermost = np.zeros(others + 1, np.int64), np.zeros(len(placed), np.uint8)
        counts = self._counts[placed]
        trees.mark_outermost(column(classes, np.int32), counts.data, ends.data, is_outermost.data)
        sums = {}
        for index, rows in groups(classes.astype(np.min_scalar_type(others))):
            if index != others:
                objects, outermost = placed[rows], placed[rows[is_outermost[rows] != 0]]
                own = int(self.graph.sizes[objects].sum())
                retained = int(dominators.retained_sizes[outermost].sum())
                native = int(dominators.retained_native_sizes[outermost].sum())
                sums[self.class_names[index]] = Sums(objects, own, retained, native)
        return sums

    def are_within(self, objects: Ints, dominator: int) -> NDArray[np.bool_]:
        places = self._starts[objects] - self._starts[dominator]
        within: NDArray[np.bool_] = (places >= 0) & (places < self._counts[dominator])
        return within

    def are_under(self, dominators: Ints) -> NDArray[np.bool_]:
        """Return whether each Java object lies below one of `dominators` in the dominator tree."""
        starts, size = self._starts[dominators], len(self.graph) + 1
        ends = starts + self._counts[dominators]
        steps = np.bincount(starts + 1, minlength=size) - np.bincount(ends, minlength=size)
        under: NDArray[np.bool_] = np.cumsum(steps)[self._starts] > 0
        return under
