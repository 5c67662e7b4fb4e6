"""An HPROF heap dump. Its classes and ids are kept, and the rest is read again on request."""

import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager

import numpy as np

from tracesym.base.containers import Stream
from tracesym.base.errors import MalformedError
from tracesym.core.hprof import ARRAY_HEAD_BYTES, INSTANCE, OBJECT, OBJECT_ARRAY, ROOTS
from tracesym.core.ragged import Ints, Ragged, distinct_rows, groups
from tracesym.inputs.heap_links import root_reasons
from tracesym.inputs.hprof.classes import Classes
from tracesym.inputs.hprof.linker import Linker
from tracesym.inputs.hprof.scan import Piece, Scan
from tracesym.model.heap_graph import Contents, HeapGraph, JavaClass, Objects

_NUMPY_TYPES = {4: "?", 5: ">u2", 6: ">f4", 7: ">f8", 8: "i1", 9: ">i2", 10: ">i4", 11: ">i8"}
"""The numpy type of each of HPROF's primitive types."""


class Dump:
    """Objects are numbered in the file's order, after the classes."""

    def __init__(
        self,
        stream: Stream,
        reopen: Callable[[], AbstractContextManager[Stream]],
        report: Callable[[], None],
    ) -> None:
        self._reopen = reopen
        scan, shapes, self._count = Scan(stream), set(), 0
        self._packed_ids: list[bytes] = []
        """The steps between the ids of each piece's objects, compressed."""
        self._id_type = np.dtype(f"u{scan.id_size}")
        for piece in scan:
            steps = np.diff(piece.ids, prepend=np.uint64(0)).astype(self._id_type)
            self._packed_ids.append(zlib.compress(steps.data, 1))
            self._count += len(steps)
            rows = np.flatnonzero(piece.kinds == INSTANCE)
            shapes.update(distinct_rows(piece.class_ids[rows], piece.data_sizes[rows])[0])
            report()
        if not scan.scanner.classes:
            cause = "it ends before its first class" if scan.is_cut else "it holds no classes"
            raise MalformedError(cause)
        self._classes = classes = Classes(scan.scanner)
        self._roots = np.array(scan.scanner.roots, np.uint64).reshape(-1, 2)
        class_ids, sizes = np.array(list(shapes), np.uint64).reshape(-1, 2).T
        fitting = classes.data_sizes[classes.indexes_of(class_ids, np.full(len(sizes), INSTANCE))]
        self.time, self.is_cut = scan.time, scan.is_cut
        self.is_damaged = bool(scan.scanner.is_damaged or (fitting != sizes.view(np.int64)).any())
        self.superclasses = classes.superclasses + [-1] * len(classes.names)
        self.static_values = {field: value for its in classes.statics for field, _, value in its}

    def graph(self) -> HeapGraph:
        names = self._classes.names
        statics = [f"java.lang.Class<{name}>" for name in names[: len(self._classes.dumps)]]
        return HeapGraph(
            pid=0,
            machine_id=0,
            time=self.time,
            is_complete=not (self.is_cut or self.is_damaged),
            classes=list(map(JavaClass, names + statics)),
            field_names=self._classes.fields.in_order,
            object_count=len(self._classes.dumps) + self._count,
            read_objects=self._objects,
            records=self,
        )

    def contents(self, objects: Ints, fields: Ints | None = None) -> Contents:
        classes, found = self._classes, Contents({it: {} for it in objects.tolist()}, set(), {})
        entries = classes.all_fields.entries
        wanted = classes.slots(np.isin(entries, entries if fields is None else fields))
        found.references.update(entries[classes.field_kinds == OBJECT].tolist())
        for number in objects[objects < len(classes.dumps)].tolist():
            for field, kind, raw in classes.statics[number]:
                raw_bytes = raw.to_bytes(classes.value_sizes[kind])
                found.fields[number][field] = np.frombuffer(raw_bytes, self._type(kind))[0].item()
                found.references.update([field] if kind == OBJECT else [])
        objects = np.sort(objects[objects >= len(classes.dumps)])
        for first, whole in self._pieces() if len(objects) else ():
            numbers = objects[slice(*objects.searchsorted([first, first + len(whole.ids)]))]
            self._read(whole.take(numbers - first), numbers, wanted, found)
            if first + len(whole.ids) > objects[-1]:
                break
        return found

    def _read(self, piece: Piece, numbers: Ints, wanted: Ragged, found: Contents) -> None:
        rows, slots, starts = piece.slots(self._classes, wanted)
        values = np.empty(len(slots), object)
        for kind, its in groups(self._classes.field_kinds[slots]):
            values[its] = piece.numbers_at(starts[its], self._type(kind)).tolist()
        columns = numbers[rows], self._classes.all_fields.entries[slots], values
        for number, field, value in zip(*(column.tolist() for column in columns), strict=True):
            found.fields[number][field] = value
        for row in np.flatnonzero((piece.kinds > OBJECT_ARRAY) & (piece.data_starts > 0)):
            start, size = piece.data_starts[row], min(piece.data_sizes[row], ARRAY_HEAD_BYTES)
            found.arrays[int(numbers[row])] = piece.data[start : start + size]

    def _type(self, kind: int) -> str:
        return _NUMPY_TYPES.get(kind, f">u{self._id_type.itemsize}")

    def _pieces(self) -> Iterator[tuple[int, Piece]]:
        """Read the file again. Yield each piece with the number of its first object."""
        first = len(self._classes.dumps)
        with self._reopen() as stream:
            for piece in Scan(stream):
                yield first, piece
                first += len(piece.ids)

    def _ids(self) -> Ints:
        steps = (np.frombuffer(zlib.decompress(it), self._id_type) for it in self._packed_ids)
        of_classes = np.array([dump.id for dump in self._classes.dumps], self._id_type)
        return np.concatenate([of_classes, *(np.cumsum(it, dtype=self._id_type) for it in steps)])

    def _objects(self) -> Objects:
        linker = Linker(self._classes, self._ids())
        for first, piece in self._pieces():
            linker.add(first, piece)
        ids, tags = self._roots.T
        names = {tag: f"ROOT_{name}" for tag, (name, _) in ROOTS.items()}
        roots = list(
            zip(linker.numbers_of(ids).tolist(), map(names.__getitem__, tags.tolist()), strict=True)
        )
        if self.is_cut:  # The GC roots may be cut off. Static fields reach most of what they would.
            roots += [(number, "ROOT_UNKNOWN") for number in range(len(self._classes.dumps))]
        return linker.objects(root_reasons(roots), self._ids)
