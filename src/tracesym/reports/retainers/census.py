"""A heap graph's objects by class, under their original names."""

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
    """Some objects of one class. What another of them dominates is retained only once."""

    objects: Ints
    self_bytes: int
    retained_bytes: int
    retained_native_bytes: int


class Census:
    def __init__(self, graph: HeapGraph, java: Deobfuscator) -> None:
        self.graph = graph
        self._java = java
        names: Numbering[str] = Numbering()  # Several loaders may have a class of one name.
        self.classes = np.array([names[name] for name in java.class_names(graph)], np.int32)[
            graph.class_indexes
        ]
        self.class_names = list(names)
        order, parents = graph.dominators.reachable.data, graph.dominators.immediate.data
        self._counts = np.ones(len(graph), np.int64)
        """Of the objects that each dominates, itself too."""
        trees.add_up(order, parents, self._counts.data)
        self._starts, free = np.full(len(graph), -1, np.int32), np.zeros(len(graph), np.int32)
        trees.place(order, parents, self._counts.data, self._starts.data, free.data)

    @cached_property
    def field_names(self) -> list[str]:
        return self._java.field_names(self.graph)

    def by_class(self, is_counted: NDArray[np.bool_] | None = None) -> dict[str, Sums]:
        """Of the reachable objects, or of some of them."""
        dominators = self.graph.dominators
        placed = np.empty(len(dominators.reachable), np.int32)
        placed[self._starts[dominators.reachable]] = dominators.reachable
        others = len(self.class_names)
        classes = (
            self.classes[placed]
            if is_counted is None
            else np.where(is_counted[placed], self.classes[placed], others)
        )
        ends, is_outermost = np.zeros(others + 1, np.int64), np.zeros(len(placed), np.uint8)
        trees.mark_outermost(
            column(classes, np.int32), self._counts[placed].data, ends.data, is_outermost.data
        )
        sums = {}
        for index, rows in groups(classes.astype(np.min_scalar_type(others))):
            if index != others:
                objects, outermost = placed[rows], placed[rows[is_outermost[rows] != 0]]
                retained = (
                    int(sizes[outermost].sum())
                    for sizes in (dominators.retained_sizes, dominators.retained_native_sizes)
                )
                sums[self.class_names[index]] = Sums(
                    objects, int(self.graph.sizes[objects].sum()), *retained
                )
        return sums

    def are_within(self, objects: Ints, dominator: int) -> NDArray[np.bool_]:
        places = self._starts[objects] - self._starts[dominator]
        within: NDArray[np.bool_] = (places >= 0) & (places < self._counts[dominator])
        return within

    def are_under(self, dominators: Ints) -> NDArray[np.bool_]:
        """Whether each object is dominated by any of these, other than itself."""
        starts, size = self._starts[dominators], len(self.graph) + 1
        steps = np.bincount(starts + 1, minlength=size) - np.bincount(
            starts + self._counts[dominators], minlength=size
        )
        under: NDArray[np.bool_] = np.cumsum(steps)[self._starts] > 0
        return under
