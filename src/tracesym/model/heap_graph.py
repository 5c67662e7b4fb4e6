"""A dump of a Java heap, with the references by which objects keep other objects alive."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np

from tracesym.core import trees
from tracesym.core.dominators import dominator_tree
from tracesym.core.ragged import Ints, Ragged, columns_of

NO_FIELD = -1
REFERENT = "java.lang.ref.Reference.referent"
ZOMBIE = "java.lang.ref.FinalizerReference.zombie"
"""ART moves an unreachable object to this field until the object's finalizer has run."""
TO_CLASS, TO_SUPERCLASS, TO_LOADER = "<class>", "<superclass>", "<loader>"
"""The names of the references that a JVM keeps without a field."""

Value: TypeAlias = bool | int | float | str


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


class Objects(NamedTuple):
    """The columns of a heap graph, which HeapGraph documents."""

    class_indexes: Ints
    sizes: Ints
    native_sizes: Ints
    references: Ragged
    field_indexes: Ints
    roots: dict[int, str]
    read_ids: Callable[[], Ints]


class Contents(NamedTuple):
    """The contents of some Java objects, by object number."""

    fields: dict[int, dict[int, Value]]
    """Each object's fields, by index into `field_names`. A reference is given as an object id."""
    references: set[int]
    """The indexes of the fields that are references."""
    arrays: dict[int, bytes]
    """The first bytes of each primitive array."""


class Records(Protocol):
    """The facts about a Java heap that only an HPROF file records."""

    superclasses: list[int]
    """The index of each class's superclass, or -1."""
    static_values: dict[int, int]
    """The raw value of each static field, by index into `field_names`."""

    def contents(self, objects: Ints, fields: Ints | None = None) -> Contents:
        """Read the given fields, or else all fields, of these objects from the file."""


@dataclass(frozen=True, eq=False, kw_only=True)
class HeapGraph:
    """A dump of a Java heap. Objects are numbered in the order that the dump first mentions them.

    pid, machine_id: the process that was dumped.
    time: when the dump was made, in nanoseconds of trace time.
    is_complete: false if some of the dump's packets were lost.
    classes: the dump's classes.
    field_names: the names of the fields, each as `Class.field`.

    The objects of an `.hprof` file are read from the file when they are first used.
    """

    pid: int
    machine_id: int
    time: int
    is_complete: bool
    classes: list[JavaClass] = field(repr=False)
    field_names: list[str] = field(repr=False)
    object_count: int = field(repr=False)
    read_objects: Callable[[], Objects] = field(repr=False)
    records: Records | None = field(default=None, repr=False)

    def __len__(self) -> int:
        return self.object_count

    @cached_property
    def _objects(self) -> Objects:
        return self.read_objects()

    @property
    def class_indexes(self) -> Ints:
        """Each object's index into `classes`."""
        return self._objects.class_indexes

    @property
    def sizes(self) -> Ints:
        """Each object's own size."""
        return self._objects.sizes

    @property
    def native_sizes(self) -> Ints:
        """The native bytes that are freed with each object."""
        return self._objects.native_sizes

    @property
    def references(self) -> Ragged:
        """For each object, the objects that it keeps alive, in ascending order."""
        return self._objects.references

    @property
    def field_indexes(self) -> Ints:
        """The index into `field_names` of each reference in `references.entries`, or -1."""
        return self._objects.field_indexes

    @property
    def roots(self) -> dict[int, str]:
        """The root type of each GC root, such as `ROOT_JNI_GLOBAL`, by object number."""
        return self._objects.roots

    @cached_property
    def ids(self) -> Ints:
        """Each object's id in the dump."""
        return self._objects.read_ids()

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
        return dominators_of(self)


def dominators_of(graph: HeapGraph) -> Dominators:
    roots = np.fromiter(graph.roots, np.int32, len(graph.roots))
    reachable, immediate = dominator_tree(graph.references, inverted(graph, False), roots)
    totals = np.zeros((2, len(graph)), np.int64)
    for total, own in zip(totals, (graph.sizes, graph.native_sizes), strict=True):
        if own.any():
            total[reachable] = own[reachable]
            trees.add_up(reachable.data, immediate.data, total.data)
    return Dominators(reachable, immediate, *totals)


def transient(graph: HeapGraph) -> HeapGraph:
    """Return a copy of a graph, so that what is read and computed for it is freed with the copy."""
    return replace(graph)


def inverted(graph: HeapGraph, by_reference: bool) -> Ragged:
    """List the objects that refer to each object, or with `by_reference`, those references."""
    places = np.zeros(len(graph) + 2, np.int32)
    found = np.empty(len(graph.references.entries), np.int32)
    trees.invert(*columns_of(graph.references), places.data, found.data, by_reference)
    return Ragged(places[:-1], found)


def holders_at(graph: HeapGraph, references: Ints) -> Ints:
    """Return the object that holds each reference, given as an index into `references.entries`."""
    return graph.references.offsets.searchsorted(references, side="right") - 1
