"""Building the object graph of an HPROF heap dump. Object sizes match Android's ahat tool."""

from array import array
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from tracesym.core.hprof import INSTANCE, OBJECT, OBJECT_ARRAY
from tracesym.core.ragged import Ints, Ragged
from tracesym.inputs.heap_links import NATIVE_FIELDS, Links
from tracesym.inputs.hprof.classes import Classes
from tracesym.inputs.hprof.scan import Piece
from tracesym.model.heap_graph import NO_FIELD, REFERENT, ZOMBIE, Objects

_ABSENT = -1
_BLOCK_ELEMENTS = 1 << 18


class Linker:
    """Takes a dump's objects in order, and appends their references to two growing columns."""

    def __init__(self, classes: Classes, ids: Ints) -> None:
        self._classes = classes
        self._by_id = np.argsort(ids, kind="stable").astype(np.int32)
        self._sorted_ids = ids[self._by_id]
        self._class_indexes = np.zeros(len(ids), np.int32)
        self._sizes, self._offsets = np.zeros(len(ids), np.int64), np.zeros(len(ids) + 1, np.int64)
        self._targets, self._fields = array("i"), array("i")
        self._native_links: list[tuple[Ints, ...]] = []
        self._registered_sizes: dict[int, int] = {}
        self._add_classes()

    def numbers_of(self, ids: Ints) -> Ints:
        """Return the number of the object with each id, or -1 for null and for absent objects."""
        ids = ids.astype(self._sorted_ids.dtype)
        places = np.minimum(self._sorted_ids.searchsorted(ids), len(self._sorted_ids) - 1)
        return np.where(
            (self._sorted_ids[places] == ids) & (ids != 0), self._by_id[places], _ABSENT
        )

    def add(self, first: int, piece: Piece) -> None:
        classes, own = self._classes, slice(first, first + len(piece.ids))
        indexes = self._class_indexes[own] = classes.indexes_of(piece.class_ids, piece.kinds)
        self._sizes[own] = classes.sizes[indexes] + piece.data_sizes * (piece.kinds != INSTANCE)
        rows, slots, starts = piece.slots(classes, classes.registered_sizes)
        sizes = piece.numbers_at(starts, ">i8").tolist()
        self._registered_sizes.update(zip((rows + first).tolist(), sizes, strict=True))

        rows, slots, starts = piece.slots(classes, classes.references)
        targets = self.numbers_of(piece.numbers_at(starts, f">u{self._sorted_ids.itemsize}"))
        fields = classes.all_fields.entries[slots]
        is_native = self._are_of(fields, *NATIVE_FIELDS) & (targets != _ABSENT)
        self._native_links.append((rows[is_native] + first, targets[is_native], fields[is_native]))
        is_weak = self._are_of(fields, REFERENT, ZOMBIE) & classes.are_weak[indexes[rows]]
        targets[is_weak] = _ABSENT
        unloadable = np.flatnonzero(classes.are_unloadable[indexes])
        to_classes = unloadable, indexes[unloadable], np.full(len(unloadable), classes.to_class)
        self._append(own, [(rows, targets, fields), to_classes, *self._elements(piece)])

    def objects(self, roots: dict[int, str], read_ids: Callable[[], Ints]) -> Objects:
        sources, targets, fields = map(np.concatenate, zip(*self._native_links, strict=True))
        native = Links(sources, targets, fields, self._classes.fields.in_order)
        np.cumsum(self._offsets, out=self._offsets)
        return Objects(
            class_indexes=self._class_indexes,
            sizes=self._sizes,
            native_sizes=native.native_sizes(len(self._sorted_ids), self._registered_sizes),
            references=Ragged(self._offsets, np.frombuffer(self._targets, np.int32)),
            field_indexes=np.frombuffer(self._fields, np.int32),
            roots=roots,
            read_ids=read_ids,
        )

    def _add_classes(self) -> None:
        classes, links = self._classes, []
        for number, (dump, statics) in enumerate(zip(classes.dumps, classes.statics, strict=True)):
            self._class_indexes[number] = len(classes.names) + number
            values = sum(classes.value_sizes[kind] for _, kind, _ in statics)
            self._sizes[number] = classes.class_size + values
            links += [(number, value, field) for field, kind, value in statics if kind == OBJECT]
            if classes.are_unloadable[number]:
                links.append((number, dump.loader_id, classes.to_loader))
                if classes.are_unloadable[classes.superclasses[number]]:
                    links.append((number, dump.superclass_id, classes.to_superclass))
        rows, ids, fields = np.array(links, np.uint64).reshape(-1, 3).T
        self._native_links.append((np.zeros(0, np.int32),) * 3)
        self._append(slice(0, len(classes.dumps)), [(rows, self.numbers_of(ids), fields)])

    def _elements(self, piece: Piece) -> list[tuple[Ints, Ints, Ints]]:
        """Return the references of the object arrays, in blocks, since one array may be huge."""
        arrays, size = np.flatnonzero(piece.kinds == OBJECT_ARRAY), self._sorted_ids.itemsize
        offsets = np.concatenate([[0], np.cumsum(piece.data_sizes[arrays] // size)])
        blocks: list[tuple[Ints, Ints, Ints]] = []
        for first in range(0, offsets[-1], _BLOCK_ELEMENTS):
            elements = np.arange(first, min(first + _BLOCK_ELEMENTS, offsets[-1]))
            which = offsets.searchsorted(elements, side="right") - 1
            starts = piece.data_starts[arrays[which]] + (elements - offsets[which]) * size
            targets = self.numbers_of(piece.numbers_at(starts, f">u{size}"))
            rows = arrays[which].astype(np.int32)
            blocks.append((rows, targets, np.broadcast_to(np.int32(NO_FIELD), len(rows))))
        return blocks

    def _append(self, own: slice, parts: list[tuple[Ints, Ints, Ints]]) -> None:
        """Add the references of consecutive objects, given as rows, targets and fields."""
        rows, targets, fields = (
            np.concatenate([part[index][part[1] != _ABSENT].astype(np.int32) for part in parts])
            for index in range(3)
        )
        self._offsets[1:][own] = np.bincount(rows, minlength=own.stop - own.start)
        order = np.argsort(rows.astype(np.int64) << 32 | targets, kind="stable")
        self._targets.frombytes(targets[order].data.cast("B"))
        self._fields.frombytes(fields[order].data.cast("B"))

    def _are_of(self, fields: Ints, *names: str) -> NDArray[np.bool_]:
        return np.isin(fields, [self._classes.fields.get(name, NO_FIELD) for name in names])
