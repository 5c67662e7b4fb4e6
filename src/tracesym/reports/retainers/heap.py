"""A Java heap with its classes and fields under their original names, and queries on it."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tracesym.core.ragged import Ints
from tracesym.java.deobfuscator import Deobfuscator
from tracesym.model.heap_graph import HeapGraph, holders_at, transient
from tracesym.model.numbering import Numbering

NO_OBJECTS: Ints = np.zeros(0, np.int32)


class Heap:
    """One Java heap dump. Its graph is freed with this object."""

    def __init__(self, graph: HeapGraph, java: Deobfuscator) -> None:
        self.graph, self._java = transient(graph), java
        names: Numbering[str] = Numbering()  # Classes from different loaders may share a name.
        self._name_indexes = np.array([names[name] for name in java.class_names(graph)], np.int32)
        self.class_names = names.in_order

    @cached_property
    def classes(self) -> Ints:
        """Each object's index into `class_names`."""
        return self._name_indexes[self.graph.class_indexes]

    @cached_property
    def field_names(self) -> list[str]:
        return self._java.field_names(self.graph)

    def class_of(self, number: int) -> str:
        return self.class_names[int(self.classes[number])]

    def class_flags(self, is_wanted: Callable[[str], object]) -> NDArray[np.bool_]:
        return np.array([bool(is_wanted(name)) for name in self.class_names], bool)

    def fields_named(self, *names: str) -> Ints:
        return np.array([at for name in names for at in self._fields_by_name.get(name, ())], int)

    def own_fields(self, java_class: str) -> list[str]:
        """Return the names of the fields that a class declares, without the class."""
        parts = (name.rpartition(".") for name in self._fields_by_name)
        return [field for owner, _, field in parts if owner == java_class]

    def references_by(self, *fields: str) -> Ints:
        """Return the indexes of the references that these fields make."""
        if not len(wanted := self.fields_named(*fields)):
            return NO_OBJECTS
        is_wanted = np.zeros(len(self.field_names) + 1, bool)
        is_wanted[wanted] = True
        return np.flatnonzero(is_wanted[self.graph.field_indexes])

    def links(self, *fields: str) -> tuple[Ints, Ints]:
        """Return the holder and the target of each reference that these fields make."""
        references = self.references_by(*fields)
        return holders_at(self.graph, references), self.graph.references.entries[references]

    def instances_of(self, *names: str) -> Ints:
        """Return the objects of these classes and of their subclasses. Needs an HPROF's records."""
        is_wanted = [not set(lineage).isdisjoint(names) for lineage in self.lineages]
        if not any(is_wanted):
            return NO_OBJECTS
        return np.flatnonzero(np.array(is_wanted)[self.graph.class_indexes])

    def static_value(self, field: str) -> int | None:
        values = self.graph.records.static_values if self.graph.records else {}
        return next((values[at] for at in self.fields_named(field).tolist() if at in values), None)

    @cached_property
    def lineages(self) -> list[list[str]]:
        """The name of each of the graph's classes, followed by the names of its ancestors."""
        assert self.graph.records
        superclasses, names = self.graph.records.superclasses, self._name_indexes.tolist()
        lineages: list[list[str]] = [[] for _ in names]
        for index, lineage in enumerate(lineages):
            while index >= 0:
                lineage.append(self.class_names[names[index]])
                index = superclasses[index]
        return lineages

    @cached_property
    def _fields_by_name(self) -> dict[str, list[int]]:
        indexes: dict[str, list[int]] = {}
        for index, name in enumerate(self.field_names):
            indexes.setdefault(name, []).append(index)
        return indexes
