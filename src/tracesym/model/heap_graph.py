"""A dump of a Java heap, and which of its objects keep which alive."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracesym.core import trees
from tracesym.core.dominators import dominator_tree
from tracesym.core.ragged import Ints, Ragged, columns_of, stable_order

NO_FIELD = -1
REFERENT = "java.lang.ref.Reference.referent"


class JavaClass(NamedTuple):
    """A class in a heap graph.

    name: as recorded, so perhaps obfuscated.
    location: the file that it was loaded from.
    """

    name: str
    location: str = ""


class Reference(NamedTuple):
    """The object that is held (`target`), and the `field` as `Class.field`, or none in an array."""

    target: int
    field: str


@dataclass(frozen=True, eq=False)
class Dominators:
    """One object dominates another if every path from a root to that passes through it.

    reachable: the objects that a root leads to, each after those that dominate it.
    immediate: each object's nearest dominator, or -1 if it has none.
    retained_sizes, retained_native_sizes: the bytes of each object and all that it dominates.
    """

    reachable: Ints
    immediate: Ints
    retained_sizes: Ints
    retained_native_sizes: Ints


class Values(NamedTuple):
    """What only an HPROF file says."""

    class_fields: Ragged
    """Each class's fields, inherited ones too, as indexes of `field_names`."""
    true_objects: Ints
    true_fields: Ints
    """Pairs of an object and a boolean field of it that is true."""


@dataclass(frozen=True, eq=False, kw_only=True)
class HeapGraph:
    """A dump of a Java heap. Objects are numbered in the order that it first mentions them.

    pid, machine_id: its process.
    time: when it was made, in nanoseconds of trace time.
    is_complete: false if packets of it were lost.
    classes, class_indexes: its classes, and each object's place among them.
    field_names: each as `Class.field`.
    sizes, native_sizes: each object's own bytes, and the native ones that are freed with it.
    references: for each object, those that it keeps alive, ascending.
    roots: why each root is one, such as `ROOT_JNI_GLOBAL`.
    ids: each object's id in the dump.
    """

    pid: int
    machine_id: int
    time: int
    is_complete: bool
    classes: list[JavaClass] = field(repr=False)
    field_names: list[str] = field(repr=False)
    class_indexes: Ints = field(repr=False)
    sizes: Ints = field(repr=False)
    native_sizes: Ints = field(repr=False)
    references: Ragged = field(repr=False)
    roots: dict[int, str] = field(repr=False)
    ids: Ints = field(default_factory=lambda: np.zeros(0, np.uint64), repr=False)
    field_indexes: Ints = field(default_factory=lambda: np.zeros(0, np.int32), repr=False)
    """For each of `references.entries`, its place in `field_names`, or NO_FIELD."""
    recorded: Values | None = field(default=None, repr=False)

    def __len__(self) -> int:
        return len(self.sizes)

    def references_of(self, number: int) -> list[Reference]:
        """What an object keeps alive, and through which fields."""
        start, end = self.references.offsets[number : number + 2]
        pairs = zip(self.references[number], self.field_indexes[start:end].tolist(), strict=True)
        return [
            Reference(target, "" if at == NO_FIELD else self.field_names[at])
            for target, at in pairs
        ]

    @cached_property
    def dominators(self) -> Dominators:
        """Soft references are followed; weak, phantom and finalizer ones are not."""
        roots = np.fromiter(self.roots, np.int32, len(self.roots))
        reachable, immediate = dominator_tree(self.references, holders_of(self)[0], roots)
        totals = np.zeros((2, len(self)), np.int64)
        for total, own in zip(totals, (self.sizes, self.native_sizes), strict=True):
            if own.any():
                total[reachable] = own[reachable]
                trees.add_up(reachable.data, immediate.data, total.data)
        return Dominators(reachable, immediate, *totals)


class Traversal(NamedTuple):
    """The shortest paths from the roots."""

    order: Ints
    parents: Ints
    """-1 for a root."""
    edges: Ints
    """The place among the references of the one that leads to each object."""
    first_count: int
    """How many were reached before any deferred reference was followed."""


def breadth_first(graph: HeapGraph, deferred: NDArray[np.bool_] | None = None) -> Traversal:
    """The roots go by their classes' names, as in Perfetto."""
    roots = np.fromiter(graph.roots, np.int32, len(graph.roots))
    ranks = {
        name: rank for rank, name in enumerate(sorted({listed.name for listed in graph.classes}))
    }
    class_ranks = np.array([ranks[listed.name] for listed in graph.classes], int)
    order, parents = np.zeros(len(graph), np.int32), np.full(len(graph), -2, np.int32)
    order[: len(roots)], parents[roots] = (
        roots[np.lexsort((roots, class_ranks[graph.class_indexes[roots]]))],
        -1,
    )
    edges, counts = np.zeros(len(graph), np.int64), [len(roots)]
    none = np.zeros(len(graph.references.entries), bool)
    for barred in (deferred, none) if deferred is not None and deferred.any() else (none,):
        lists = *columns_of(graph.references), barred.view(np.uint8).data
        counts.append(trees.spread(*lists, order.data, counts[-1], parents.data, edges.data))
    return Traversal(order[: counts[-1]], parents, edges, counts[1])


def holders_of(graph: HeapGraph) -> tuple[Ragged, Ints]:
    """For each object those that refer to it, and those references' places."""
    references = graph.references
    edges = stable_order(references.entries)
    sources = np.repeat(np.arange(len(graph), dtype=np.int32), references.lengths)
    return Ragged.from_lengths(
        np.bincount(references.entries, minlength=len(graph)), sources[edges]
    ), edges
