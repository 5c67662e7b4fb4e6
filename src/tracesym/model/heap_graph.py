"""A dump of a Java heap, with the references by which objects keep other objects alive."""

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

    name: the class name as recorded, which may be obfuscated.
    location: the file that the class was loaded from.
    """

    name: str
    location: str = ""


class Reference(NamedTuple):
    """A Java reference to object `target`. `field` is `Class.field`, or empty for an array slot."""

    target: int
    field: str


@dataclass(frozen=True, eq=False)
class Dominators:
    """A heap's dominator tree. Object A dominates B if every path from a root to B goes through A.

    reachable: the objects reachable from a root, each listed after its dominators.
    immediate: each object's nearest dominator, or -1 if it has none.
    retained_sizes, retained_native_sizes: the bytes of each object and all that it dominates.
    """

    reachable: Ints
    immediate: Ints
    retained_sizes: Ints
    retained_native_sizes: Ints


class Values(NamedTuple):
    """The facts about a Java heap that only an HPROF file records."""

    class_fields: Ragged
    """Each class's fields, including inherited fields, as indexes into `field_names`."""
    true_objects: Ints
    true_fields: Ints
    """The boolean fields that are true: field `true_fields[i]` of object `true_objects[i]`."""


@dataclass(frozen=True, eq=False, kw_only=True)
class HeapGraph:
    """A dump of a Java heap. Objects are numbered in the order that the dump first mentions them.

    pid, machine_id: the process that was dumped.
    time: when the dump was made, in nanoseconds of trace time.
    is_complete: false if some of the dump's packets were lost.
    classes, class_indexes: the dump's classes, and each object's index into `classes`.
    field_names: the names of the fields, each as `Class.field`.
    sizes, native_sizes: each object's own size, and the native bytes that are freed with it.
    references: for each object, the objects that it keeps alive, in ascending order.
    roots: the root type of each GC root, such as `ROOT_JNI_GLOBAL`, by object number.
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
    """The index into `field_names` of each reference in `references.entries`, or NO_FIELD."""
    recorded: Values | None = field(default=None, repr=False)

    def __len__(self) -> int:
        return len(self.sizes)

    def references_of(self, number: int) -> list[Reference]:
        """Return the objects that an object keeps alive, each with the field that refers to it."""
        start, end = self.references.offsets[number : number + 2]
        pairs = zip(self.references[number], self.field_indexes[start:end].tolist(), strict=True)
        return [
            Reference(target, "" if at == NO_FIELD else self.field_names[at])
            for target, at in pairs
        ]

    @cached_property
    def dominators(self) -> Dominators:
        """The dominator tree. It follows Java's soft references, not weak, phantom or finalizer."""
        roots = np.fromiter(self.roots, np.int32, len(self.roots))
        reachable, immediate = dominator_tree(self.references, holders_of(self)[0], roots)
        totals = np.zeros((2, len(self)), np.int64)
        for total, own in zip(totals, (self.sizes, self.native_sizes), strict=True):
            if own.any():
                total[reachable] = own[reachable]
                trees.add_up(reachable.data, immediate.data, total.data)
        return Dominators(reachable, immediate, *totals)


class Traversal(NamedTuple):
    """The shortest path from a GC root to each object of a Java heap."""

    order: Ints
    parents: Ints
    """Each object's predecessor on its shortest path, or -1 for a root."""
    edges: Ints
    """For each object, the index of the last reference on its shortest path from a GC root."""
    first_count: int
    """How many objects the traversal reached without following a reference marked `deferred`."""


def breadth_first(graph: HeapGraph, deferred: NDArray[np.bool_] | None = None) -> Traversal:
    """Find each object's shortest path, visiting roots in class name order, as Perfetto does."""
    roots = np.fromiter(graph.roots, np.int32, len(graph.roots))
    names = sorted({listed.name for listed in graph.classes})
    ranks = {name: rank for rank, name in enumerate(names)}
    class_ranks = np.array([ranks[listed.name] for listed in graph.classes], int)
    order, parents = np.zeros(len(graph), np.int32), np.full(len(graph), -2, np.int32)
    order[: len(roots)] = roots[np.lexsort((roots, class_ranks[graph.class_indexes[roots]]))]
    parents[roots] = -1
    edges, counts = np.zeros(len(graph), np.int64), [len(roots)]
    none = np.zeros(len(graph.references.entries), bool)
    passes = [deferred, none] if deferred is not None and deferred.any() else [none]
    for barred in passes:
        lists = *columns_of(graph.references), barred.view(np.uint8).data
        counts.append(trees.spread(*lists, order.data, counts[-1], parents.data, edges.data))
    return Traversal(order[: counts[-1]], parents, edges, counts[1])


def holders_of(graph: HeapGraph) -> tuple[Ragged, Ints]:
    """Return the objects that refer to each object, and the indexes of those references."""
    references = graph.references
    edges = stable_order(references.entries)
    sources = np.repeat(np.arange(len(graph), dtype=np.int32), references.lengths)
    counts = np.bincount(references.entries, minlength=len(graph))
    return Ragged.from_lengths(counts, sources[edges]), edges
