"""The objects of a Java heap grouped by class, with the bytes that each class retains."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracesym.core.ragged import Ints, stable_order
from tracesym.model.heap_graph import dominators_of
from tracesym.model.heap_search import Forest
from tracesym.reports.retainers.heap import Heap


class Sums(NamedTuple):
    """Java objects of one class, and their total sizes. Jointly retained bytes count once."""

    objects: Ints
    retained: Ints
    """The Java and native bytes that each of the objects retains."""
    is_outermost: NDArray[np.bool_]
    """Whether each of the objects is dominated by no other object of the class."""
    self_bytes: int
    retained_bytes: int
    retained_native_bytes: int


def by_class(heap: Heap, objects: Ints) -> Iterator[tuple[str, Ints]]:
    """Yield each class's name, and those of `objects` that are of the class."""
    classes = heap.classes[objects]
    ends = np.cumsum(np.bincount(classes, minlength=len(heap.class_names)))
    parts = np.split(objects[stable_order(classes)], ends[:-1])
    return (named for named in zip(heap.class_names, parts, strict=True) if len(named[1]))


def census(heap: Heap) -> dict[str, Sums]:
    """Sum the sizes of the reachable objects by class."""
    dominators, sums = dominators_of(heap.graph), {}
    forest = Forest(dominators.reachable, dominators.immediate)
    for name, objects in by_class(heap, dominators.reachable):
        outermost = objects[is_outermost := forest.outermost(objects)]
        sums[name] = Sums(
            objects,
            dominators.retained_sizes[objects] + dominators.retained_native_sizes[objects],
            is_outermost,
            int(heap.graph.sizes[objects].sum()),
            int(dominators.retained_sizes[outermost].sum()),
            int(dominators.retained_native_sizes[outermost].sum()),
        )
    return sums
