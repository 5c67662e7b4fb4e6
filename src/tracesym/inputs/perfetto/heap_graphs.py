"""Assembling Java heap graphs, each of which may span several Perfetto HeapGraph packets."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracesym._proto import packets_pb2 as pb
from tracesym.base import limits
from tracesym.core.columns import Messages
from tracesym.core.id_map import MISSING, IdMap, id_map_of
from tracesym.core.ragged import Ints, Ragged
from tracesym.inputs.heap_links import Links, root_reasons
from tracesym.inputs.perfetto.context import SequenceReader
from tracesym.inputs.perfetto.health import Fault
from tracesym.model.frames import text_of
from tracesym.model.heap_graph import NO_FIELD, HeapGraph, JavaClass, Objects
from tracesym.model.kinds import Kind

_ROOT_TYPES = (
    "UNKNOWN", "JNI_GLOBAL", "JNI_LOCAL", "JAVA_FRAME", "NATIVE_STACK", "STICKY_CLASS",
    "THREAD_BLOCK", "MONITOR_USED", "THREAD_OBJECT", "INTERNED_STRING", "FINALIZING",
    "DEBUGGER", "REFERENCE_CLEANUP", "VM_INTERNAL", "JNI_MONITOR",
)  # fmt: skip
_ZYGOTE_AND_BOOT_IMAGE = (2, 3)
_KINDS_WITHOUT_FIELDS = (2, 3, 4)  # Reference-free classes, strings and arrays.
_WEAK_KINDS = (9, 10, 11)  # The type kinds of weak, finalizer and phantom references.


class _Objects(NamedTuple):
    """The Java objects in one HeapGraph packet. Ids are renumbered in order of first appearance."""

    mentions: Ints
    types: Ints
    sizes: Ints
    is_shared: NDArray[np.bool_]
    """Whether each object is in the zygote's heap or the boot image."""
    targets: Ragged
    field_ids: Ragged
    internal_ids: Ragged


@dataclass
class _Chain:
    pid: int
    time: int
    next_index: int = 0
    is_complete: bool = True
    objects: list[_Objects] = field(default_factory=list)
    roots: list[tuple[int, Ints]] = field(default_factory=list)
    types: dict[int, pb.HeapGraphType] = field(default_factory=dict)
    fields: dict[int, str] = field(default_factory=dict)
    locations: dict[int, str] = field(default_factory=dict)
    mentions: IdMap = field(default_factory=IdMap)
    type_numbers: IdMap = field(default_factory=IdMap)
    registered_sizes: dict[int, int] = field(default_factory=dict)
    last_id: int = 0
    last_heap_type: int = 0

    def add_objects(self, objects: Messages) -> None:
        raw = objects.repeated("reference_object_id")
        # An object id is either absolute or a delta from the previous id.
        steps = objects.single("id_delta")
        walked = np.cumsum(steps, dtype=np.uint64)
        ids = walked + _carried(objects.single("id") - walked, steps == 0, self.last_id)
        heap_types = _carried(
            objects.single("heap_type_delta"),
            objects.present("heap_type_delta"),
            self.last_heap_type,
        )
        self.last_id, self.last_heap_type = int(ids[-1]), int(heap_types[-1])
        is_set = raw.entries != 0
        referred = (
            raw.entries + np.repeat(objects.single("reference_field_id_base"), raw.lengths) * is_set
        )
        # Number the ids in file order: an object, then its references, then the next object.
        mentions = self.mentions.numbers(np.insert(referred, raw.offsets[:-1], ids))
        own_places = raw.offsets[:-1] + np.arange(len(ids))
        own, sizes = mentions[own_places], objects.single("self_size").view(np.int64).copy()
        registered = objects.single("native_allocation_registry_size_field").view(np.int64)
        self.registered_sizes.update(
            zip(own[registered != 0].tolist(), registered[registered != 0].tolist(), strict=True)
        )
        self.objects.append(
            _Objects(
                own,
                self.type_numbers.numbers(objects.single("type_id")),
                sizes,
                np.isin(heap_types, _ZYGOTE_AND_BOOT_IMAGE),
                Ragged(raw.offsets, np.where(is_set, np.delete(mentions, own_places), MISSING)),
                *(
                    _sparse(objects.repeated(name))
                    for name in ("reference_field_id", "runtime_internal_object_id")
                ),
            )
        )


class HeapGraphReader(SequenceReader):
    kind = Kind.JAVA_HEAP

    _chain: _Chain | None = None

    def read(self, packet: pb.TracePacket) -> None:
        part = packet.heap_graph
        if self._chain and part.HasField("index") and part.index == 0:
            self.finish()
        if self._chain is None:
            self._chain = _Chain(part.pid, self.context.clocks.time_of(packet, self.sequence) or 0)
        chain = self._chain
        chain.is_complete &= not part.HasField("index") or part.index == chain.next_index
        chain.next_index = part.index + 1
        whole = Messages(part.SerializeToString(), pb.HeapGraph)
        if len(objects := whole.inner("objects", pb.HeapGraphObject)):
            chain.add_objects(objects)
        chain.roots += [
            (root.root_type, np.array(root.object_ids[:], np.uint64)) for root in part.roots
        ]
        for java_type in part.types:  # Copy the type, or it would keep its whole packet in memory.
            chain.types[java_type.id] = pb.HeapGraphType.FromString(java_type.SerializeToString())
        # A field's name may start with its type.
        chain.fields |= {s.iid: text_of(s.str).split(" ", 1)[-1] for s in part.field_names}
        chain.locations |= {place.iid: text_of(place.str) for place in part.location_names}
        if not part.continued:
            self._close(chain)

    def finish(self) -> None:
        if self._chain:
            self._chain.is_complete = False
            self._close(self._chain)

    def _close(self, chain: _Chain) -> None:
        self._chain = None
        self.count(Fault.HEAP_GRAPH_INCOMPLETE, not chain.is_complete, chain.pid)
        self.context.emit(_Linker(chain).graph(self.sequence.machine_id))


class _Linker:
    """Numbers a Java heap graph's objects, skipping ids that are referenced but never defined."""

    def __init__(self, chain: _Chain) -> None:
        self._chain = chain
        self._numbers = np.full(len(chain.mentions) + 1, MISSING, np.int32)
        """The object number for each id seen. An extra last item makes index -1 give MISSING."""
        for part in chain.objects:
            self._numbers[part.mentions] = 0
        self._written = np.flatnonzero(self._numbers == 0)
        self._numbers[self._written] = np.arange(len(self._written))
        type_ids = chain.type_numbers.ids()
        self._type_places = np.argsort(np.argsort(type_ids)).astype(np.int32)
        self._types = [
            chain.types.get(iid, pb.HeapGraphType()) for iid in sorted(type_ids.tolist())
        ]
        self._field_indexes = id_map_of(
            np.fromiter(chain.fields, np.uint64), np.arange(len(chain.fields))
        )
        inherited = list(map(self._inherited_fields, self._types))
        self._type_fields = Ragged.from_lengths(
            np.fromiter(map(len, inherited), np.int64),
            np.fromiter(itertools.chain.from_iterable(inherited), np.uint64),
        )

    def graph(self, machine_id: int) -> HeapGraph:
        chain, count = self._chain, len(self._written)
        ids = chain.mentions.ids()[self._written]  # This takes much memory, so it comes first.
        class_indexes = np.zeros(count, np.int32)
        sizes = np.zeros(count, np.int64)
        is_shared = np.zeros(count, bool)
        type_sizes = [java_type.object_size for java_type in self._types]
        usual_sizes = np.array(type_sizes, np.uint64).view(np.int64)
        columns: list[tuple[Ints, ...]] = [(np.zeros(0, np.int32),) * 3]
        chain.objects.reverse()
        while chain.objects:
            part = chain.objects.pop()
            own, types = self._numbers[part.mentions], self._type_places[part.types]
            class_indexes[own], is_shared[own] = types, part.is_shared
            sizes[own] = np.where(part.sizes != 0, part.sizes, usual_sizes[types])
            columns += self._links(part, own, types)
        sources, targets, fields = map(np.concatenate, zip(*columns, strict=True))
        del columns
        links = Links(sources, targets, fields, list(chain.fields.values()))
        is_weak = np.array([java_type.kind in _WEAK_KINDS for java_type in self._types], bool)
        references, field_indexes = links.strong(is_weak[class_indexes])
        registered = {
            int(self._numbers[mention]): size for mention, size in chain.registered_sizes.items()
        }
        zygotes = dict.fromkeys(np.flatnonzero(is_shared).tolist(), "ROOT_VM_INTERNAL")
        objects = Objects(
            class_indexes=class_indexes,
            sizes=sizes,
            native_sizes=links.native_sizes(count, registered),
            references=references,
            field_indexes=field_indexes,
            roots=zygotes | self._roots(),
            read_ids=partial(np.asarray, ids),
        )
        return HeapGraph(
            pid=chain.pid,
            machine_id=machine_id,
            time=chain.time,
            is_complete=chain.is_complete,
            classes=[
                JavaClass(text_of(listed.class_name), chain.locations.get(listed.location_id, ""))
                for listed in self._types
            ],
            field_names=links.field_names,
            object_count=count,
            read_objects=partial(Objects, *objects),
        )

    def _links(self, part: _Objects, own: Ints, types: Ints) -> Iterator[tuple[Ints, ...]]:
        rows, places = np.repeat(np.arange(len(own)), part.targets.lengths), part.targets.depths
        fields = self._fields_at(self._type_fields, types[rows], places)
        if len(part.field_ids):
            is_explicit = part.field_ids.lengths[rows] > 0
            fields = np.where(is_explicit, self._fields_at(part.field_ids, rows, places), fields)
        targets: Ints = self._numbers[part.targets.entries]
        yield own[rows[targets >= 0]], targets[targets >= 0], fields[targets >= 0]
        if len(part.internal_ids):
            sources = np.repeat(own, part.internal_ids.lengths)
            targets = self._numbers_of(part.internal_ids.entries)
            is_set = targets >= 0
            yield sources[is_set], targets[is_set], np.full(is_set.sum(), NO_FIELD, np.int32)

    def _fields_at(self, field_ids: Ragged, rows: Ints, places: Ints) -> Ints:
        fields: Ints = np.full(len(rows), NO_FIELD, np.int32)
        is_listed = places < field_ids.lengths[rows]
        listed = field_ids.entries[(field_ids.offsets[rows] + places)[is_listed]]
        fields[is_listed] = self._field_indexes.lookup(listed)
        return fields

    def _numbers_of(self, ids: Ints) -> Ints:
        return self._numbers[np.where(ids != 0, self._chain.mentions.lookup(ids), MISSING)]

    def _roots(self) -> dict[int, str]:
        return root_reasons(
            (number, f"ROOT_{_ROOT_TYPES[kind if 0 <= kind < len(_ROOT_TYPES) else 0]}")
            for kind, ids in self._chain.roots
            for number in self._numbers_of(ids).tolist()
        )

    def _inherited_fields(self, java_type: pb.HeapGraphType) -> list[int]:
        """Return a Java class's field ids, inherited too. Since Android 12, objects omit them."""
        ids: list[int] = []
        ancestor = None if java_type.kind in _KINDS_WITHOUT_FIELDS else java_type
        seen: set[int] = set()
        while ancestor and ancestor.id not in seen and len(seen) < limits.CLASS_DEPTH:
            seen.add(ancestor.id)
            ids += ancestor.reference_field_id
            ancestor = self._chain.types.get(ancestor.superclass_id or -1)
        return ids


def _carried(
    values: NDArray[np.uint64], is_given: NDArray[np.bool_], first: int
) -> NDArray[np.uint64]:
    """Forward-fill `values` where `is_given` is false, starting from `first`."""
    return np.concatenate((np.array([first], np.uint64), values[is_given]))[np.cumsum(is_given)]


def _sparse(lists: Ragged) -> Ragged:
    """Return the lists, or a Ragged with no rows if all the lists are empty, as is usual."""
    return lists if len(lists.entries) else Ragged.from_lists([])
