"""Building the object graph of an HPROF heap dump. Object sizes match Android's ahat tool."""

from typing import Any, NamedTuple

import numpy as np

from tracesym.core.hprof import INSTANCE, OBJECT, OBJECT_ARRAY, ROOTS, Scanner
from tracesym.core.id_map import IdMap
from tracesym.core.ragged import Ints, Ragged
from tracesym.inputs.heap_links import Links, root_reasons
from tracesym.inputs.hprof.classes import Classes
from tracesym.model.heap_graph import NO_FIELD, HeapGraph, JavaClass, Values


class Piece(NamedTuple):
    """A batch of HPROF objects other than classes. Primitive arrays have empty `bodies`."""

    ids: Ints
    class_ids: Ints
    kinds: Ints
    data_sizes: Ints
    bodies: Ragged


def graph_of(scanner: Scanner, pieces: list[Piece], time: int, is_cut: bool) -> HeapGraph:
    """Build the heap graph, emptying `pieces` on the way to free memory."""
    classes, numbers = Classes(scanner), IdMap()
    numbers.numbers(np.array([dump.id for dump in classes.dumps], np.uint64))
    numbered = [numbers.numbers(piece.ids) for piece in pieces]
    linker = _Linker(scanner, classes, numbers)
    while pieces:
        linker.add(pieces.pop(), numbered.pop())
    sources, targets, fields = map(np.concatenate, zip(*linker.links[::-1], strict=True))
    links = Links(sources, targets, fields, classes.fields.in_order)
    is_weak = np.append(classes.are_weak, np.zeros(len(classes.dumps), bool))[linker.class_indexes]
    references, field_indexes = links.strong(is_weak)
    roots = [
        (numbers.get(own_id), f"ROOT_{ROOTS[tag][0]}") for own_id, tag in scanner.roots if own_id
    ]
    if is_cut:  # The GC roots may be cut off. Static fields reach most of what they would.
        roots += [(number, "ROOT_UNKNOWN") for number in range(len(classes.dumps))]
    statics = [f"java.lang.Class<{name}>" for name in classes.names[: len(classes.dumps)]]
    class_fields = Ragged.joined([classes.all_fields, Ragged.from_lists([[]] * len(statics))])
    return HeapGraph(
        pid=0,
        machine_id=0,
        time=time,
        is_complete=not (is_cut or scanner.is_damaged or linker.has_misfits),
        classes=list(map(JavaClass, classes.names + statics)),
        field_names=links.field_names,
        class_indexes=linker.class_indexes,
        sizes=linker.sizes,
        native_sizes=links.native_sizes(len(numbers), linker.registered_sizes),
        references=references,
        field_indexes=field_indexes,
        roots=root_reasons(roots),
        ids=numbers.ids(),
        recorded=Values(class_fields, *map(np.concatenate, zip(*linker.truths, strict=True))),
    )


class _Linker:
    """Resolves the references between HPROF objects. Class objects get the lowest numbers."""

    def __init__(self, scanner: Scanner, classes: Classes, numbers: IdMap) -> None:
        self._classes = classes
        self._numbers = numbers
        self._id_type = np.dtype(f">u{scanner.sizes[OBJECT]}")
        self.class_indexes = np.zeros(len(numbers), np.int32)
        self.sizes = np.zeros(len(numbers), np.int64)
        self.links: list[tuple[Ints, Ints, Ints]] = []
        self.truths: list[tuple[Ints, Ints]] = [(np.zeros(0, np.int32), np.zeros(0, np.int32))]
        self.registered_sizes: dict[int, int] = {}
        self.has_misfits = False
        statics = []
        for number, dump in enumerate(classes.dumps):
            self.class_indexes[number] = len(classes.names) + number
            self.sizes[number] = classes.class_size + sum(
                scanner.sizes[kind] for _, kind, _ in dump.statics
            )
            statics += [
                (number, value, classes.field(dump, name_id))
                for name_id, kind, value in dump.statics
                if kind == OBJECT and value
            ]
        self._link(*np.array(statics, np.uint64).reshape(-1, 3).T)

    def add(self, piece: Piece, own: Ints) -> None:
        classes, (_, class_ids, kinds, data_sizes, bodies) = self._classes, piece
        indexes = self.class_indexes[own] = classes.indexes_of(class_ids, kinds)
        self.sizes[own] = classes.sizes[indexes] + data_sizes * (kinds != INSTANCE)

        arrays = np.flatnonzero(kinds == OBJECT_ARRAY)
        elements = bodies.take(arrays)
        holders = np.repeat(own[arrays], elements.lengths // self._id_type.itemsize)
        self._link(holders, elements.entries.view(self._id_type), np.full(len(holders), NO_FIELD))

        fits = data_sizes == classes.data_sizes[indexes]
        self.has_misfits |= bool((~fits & (kinds == INSTANCE)).any())
        instances = np.flatnonzero(fits & (kinds == INSTANCE))

        def values_of(wanted: Ragged, dtype: np.dtype[Any]) -> tuple[Ints, Ints, Ints]:
            """Read the `wanted` fields of all instances, as columns: object, value and field."""
            slots = wanted.take(indexes[instances])
            rows = np.repeat(instances, slots.lengths)
            starts = bodies.offsets[rows] + classes.field_offsets[slots.entries]
            raw = bodies.entries[starts[:, None] + np.arange(dtype.itemsize)]
            return own[rows], raw.view(dtype).ravel(), classes.all_fields.entries[slots.entries]

        self._link(*values_of(classes.references, self._id_type))
        objects, values, fields = values_of(classes.booleans, np.dtype("u1"))
        self.truths.append((objects[values != 0], fields[values != 0]))
        objects, values, _ = values_of(classes.registered_sizes, np.dtype(">i8"))
        self.registered_sizes.update(zip(objects.tolist(), values.tolist(), strict=True))

    def _link(self, sources: Ints, target_ids: Ints, fields: Ints) -> None:
        """Add references, skipping null (id 0) and targets that are absent from the dump."""
        targets = self._numbers.lookup(target_ids)
        is_set = (target_ids != 0) & (targets >= 0)
        self.links.append(
            (sources[is_set].astype(np.int32), targets[is_set], fields[is_set].astype(np.int32))
        )
