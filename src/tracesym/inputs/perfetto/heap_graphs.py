"""Reading chains of HeapGraph packets."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracesym._proto import packets_pb2 as pb
from tracesym.core.columns import Messages
from tracesym.core.ragged import Ints, Ragged
from tracesym.inputs.perfetto.context import SequenceReader
from tracesym.inputs.perfetto.health import Fault
from tracesym.model.frames import text_of
from tracesym.model.heap_graph import HeapGraph, JavaClass

_ROOT_TYPES = (
    "UNKNOWN", "JNI_GLOBAL", "JNI_LOCAL", "JAVA_FRAME", "NATIVE_STACK", "STICKY_CLASS",
    "THREAD_BLOCK", "MONITOR_USED", "THREAD_OBJECT", "INTERNED_STRING", "FINALIZING",
    "DEBUGGER", "REFERENCE_CLEANUP", "VM_INTERNAL", "JNI_MONITOR",
)  # fmt: skip
_ROOT_PRECEDENCE = {"ROOT_STICKY_CLASS": 3, "ROOT_JNI_GLOBAL": 2, "ROOT_JNI_LOCAL": 1}
_ZYGOTE_AND_BOOT_IMAGE = (2, 3)
_KINDS_WITHOUT_FIELDS = (2, 3, 4)  # No references, strings and arrays.
_WEAK_KINDS = (9, 10, 11)  # Weak, finalizer and phantom references.
_REFERENT = "java.lang.ref.Reference.referent"
_CLEANER = "sun.misc.Cleaner"
_REGISTRY = "libcore.util.NativeAllocationRegistry$CleanerThunk.this$0"
_NULL = -1


@dataclass
class _Chain:
    pid: int
    time: int
    next_index: int = 0
    is_complete: bool = True
    objects: list[Messages] = field(default_factory=list)
    roots: list[pb.HeapGraphRoot] = field(default_factory=list)
    types: dict[int, pb.HeapGraphType] = field(default_factory=dict)
    fields: dict[int, str] = field(default_factory=dict)
    locations: dict[int, str] = field(default_factory=dict)


class HeapGraphReader(SequenceReader):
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
        chain.objects.append(
            Messages(part.SerializeToString(), pb.HeapGraph).inner("objects", pb.HeapGraphObject)
        )
        chain.roots += part.roots
        chain.types |= {java_type.id: java_type for java_type in part.types}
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
        self.context.health.count(Fault.HEAP_GRAPH_INCOMPLETE, not chain.is_complete, chain.pid)
        self.context.emit(_Linker(chain).graph(self.sequence.machine_id))


class _Fields(NamedTuple):
    """Each object's references by position: the objects, null included, and the fields' ids."""

    targets: Ragged
    field_ids: Ragged


class _Linker:
    """Turns a chain's ids into object numbers. A row is an object as it was written."""

    def __init__(self, chain: _Chain) -> None:
        self._chain = chain
        own, raw = self._object_ids(), self._repeated("reference_object_id")
        bases = np.repeat(self._single("reference_field_id_base"), raw.lengths)
        referred = np.where(raw.entries != 0, raw.entries + bases, raw.entries)
        self._internal = self._repeated("runtime_internal_object_id")
        # An object is mentioned before its references are, and those before the next object.
        mentions = np.insert(referred, raw.offsets[:-1], own)
        mentions = np.concatenate((mentions, self._internal.entries))
        self._ids, places = np.unique(mentions, return_inverse=True)
        firsts = np.full(len(self._ids), len(mentions))
        np.minimum.at(firsts, places, np.arange(len(mentions)))
        is_written = np.zeros(len(self._ids), bool)
        own_mentions = raw.offsets[:-1] + np.arange(len(own))
        own_places = places[own_mentions]
        is_written[own_places] = True
        written = np.flatnonzero(is_written)
        self._count = len(written)
        self._numbers = np.full(len(self._ids), _NULL)
        self._numbers[written[np.argsort(firsts[written])]] = np.arange(self._count)
        self._row_numbers = self._numbers[own_places]
        self._rows = np.zeros(self._count, np.intp)
        self._rows[self._row_numbers] = np.arange(len(own))
        targets_at = np.delete(places, own_mentions)[: len(referred)]
        targets = Ragged(raw.offsets, np.where(referred != 0, self._numbers[targets_at], _NULL))
        self._fields = _Fields(targets, self._repeated("reference_field_id"))
        type_ids, self._row_types = np.unique(self._single("type_id"), return_inverse=True)
        self._types = [chain.types.get(iid, pb.HeapGraphType()) for iid in type_ids.tolist()]

    def graph(self, machine_id: int) -> HeapGraph:
        chain = self._chain
        sizes = self._single("self_size")
        usual_sizes = np.array([java_type.object_size for java_type in self._types], np.uint64)
        sizes = np.where(sizes > 0, sizes, usual_sizes[self._row_types])
        return HeapGraph(
            pid=chain.pid,
            machine_id=machine_id,
            time=chain.time,
            is_complete=chain.is_complete,
            classes=[
                JavaClass(text_of(listed.class_name), chain.locations.get(listed.location_id, ""))
                for listed in self._types
            ],
            field_names=list(chain.fields.values()),
            class_indexes=self._row_types[self._rows],
            sizes=sizes[self._rows].view(np.int64),
            native_sizes=self._native_sizes(),
            references=self._strong_references(),
            roots=self._roots(),
        )

    def _single(self, name: str) -> NDArray[np.uint64]:
        return np.concatenate([columns.single(name) for columns in self._chain.objects])

    def _repeated(self, name: str) -> Ragged:
        return Ragged.joined(columns.repeated(name) for columns in self._chain.objects)

    def _object_ids(self) -> NDArray[np.uint64]:
        """Each is given whole, or as a step from the one before."""
        steps = self._single("id_delta")
        walked = np.cumsum(steps, dtype=np.uint64)
        ids: NDArray[np.uint64] = walked + _carried(self._single("id") - walked, steps == 0)
        return ids

    def _numbers_of(self, ids: Ints) -> Ints:
        if not self._count:
            return np.full(len(ids), _NULL)
        places = np.minimum(np.searchsorted(self._ids, ids), len(self._ids) - 1)
        return np.where((self._ids[places] == ids) & (ids != 0), self._numbers[places], _NULL)

    def _roots(self) -> dict[int, str]:
        roots: dict[int, str] = {}
        for root in self._chain.roots:
            name = _ROOT_TYPES[root.root_type if 0 <= root.root_type < len(_ROOT_TYPES) else 0]
            rank = _ROOT_PRECEDENCE.get(reason := f"ROOT_{name}", 0)
            for number in self._numbers_of(np.array(root.object_ids[:], np.uint64)).tolist():
                if number not in roots or rank > _ROOT_PRECEDENCE.get(roots[number], 0):
                    roots[number] = reason
        roots.pop(_NULL, None)
        is_given = np.concatenate([part.present("heap_type_delta") for part in self._chain.objects])
        heap_types = _carried(self._single("heap_type_delta"), is_given)
        is_shared = np.isin(heap_types, _ZYGOTE_AND_BOOT_IMAGE)
        return dict.fromkeys(self._row_numbers[is_shared].tolist(), "ROOT_VM_INTERNAL") | roots

    def _strong_references(self) -> Ragged:
        targets = self._fields.targets
        entries = targets.entries.copy()
        is_weak = np.array([java_type.kind in _WEAK_KINDS for java_type in self._types], bool)
        for row in np.flatnonzero(is_weak[self._row_types]).tolist():
            if (place := self._place_of(row, _REFERENT)) is not None:
                entries[place] = _NULL
        sources = np.concatenate(
            [np.repeat(self._row_numbers, lists.lengths) for lists in (targets, self._internal)]
        )
        entries = np.concatenate((entries, self._numbers_of(self._internal.entries)))
        pairs = np.sort((sources * self._count + entries)[entries != _NULL])
        sources, entries = np.divmod(pairs, self._count or 1)
        return Ragged.from_lengths(np.bincount(sources, minlength=self._count), entries)

    def _native_sizes(self) -> Ints:
        """A live Cleaner ties an object to a NativeAllocationRegistry, which knows the size."""
        sizes = np.zeros(self._count, np.int64)
        registered = self._single("native_allocation_registry_size_field").view(np.int64) & ~1
        are_cleaners = [text_of(java_type.class_name) == _CLEANER for java_type in self._types]
        is_cleaner = np.array(are_cleaners, bool)
        for cleaner in self._row_numbers[is_cleaner[self._row_types]].tolist():
            referent = self._follow(cleaner, _REFERENT)
            registry = self._follow(self._follow(cleaner, f"{_CLEANER}.thunk"), _REGISTRY)
            has_run = self._follow(cleaner, f"{_CLEANER}.next") == cleaner
            if _NULL not in (referent, registry) and not has_run:
                sizes[referent] += registered[self._rows[registry]]
        return sizes

    def _follow(self, number: int, field_name: str) -> int:
        place = None if number == _NULL else self._place_of(int(self._rows[number]), field_name)
        return _NULL if place is None else int(self._fields.targets.entries[place])

    def _place_of(self, row: int, field_name: str) -> int | None:
        """Where among all references an object's field is."""
        targets, field_ids = self._fields
        ids = field_ids[row] or self._inherited_fields(self._types[self._row_types[row]])
        places = range(targets.offsets[row], targets.offsets[row + 1])
        names = map(self._chain.fields.get, ids)
        named = zip(places, names, strict=False)
        return next((place for place, name in named if name == field_name), None)

    def _inherited_fields(self, java_type: pb.HeapGraphType) -> list[int]:
        """From Android 12, an object leaves its fields' names to its class and superclasses."""
        ids: list[int] = []
        seen = set()
        ancestor = None if java_type.kind in _KINDS_WITHOUT_FIELDS else java_type
        while ancestor and ancestor.id not in seen:
            seen.add(ancestor.id)
            ids += ancestor.reference_field_id
            ancestor = self._chain.types.get(ancestor.superclass_id or -1)
        return ids


def _carried(values: NDArray[np.uint64], is_given: NDArray[np.bool_]) -> NDArray[np.uint64]:
    """Each given value holds until the next. Before the first it is 0."""
    return np.concatenate((np.zeros(1, np.uint64), values[is_given]))[np.cumsum(is_given)]
