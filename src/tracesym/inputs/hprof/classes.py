"""The classes of a heap dump: their names, and the offset of each field in an instance."""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from tracesym.base import limits
from tracesym.base.errors import MalformedError
from tracesym.core.hprof import LONG, OBJECT, PRIMITIVES, ClassDump, Scanner
from tracesym.core.id_map import id_map_of
from tracesym.core.ragged import Ints, Ragged
from tracesym.model.frames import text_of
from tracesym.model.heap_graph import TO_CLASS, TO_LOADER, TO_SUPERCLASS
from tracesym.model.numbering import Numbering

_WEAK = {
    f"java.lang.ref.{name}"
    for name in ("WeakReference", "PhantomReference", "FinalizerReference", "Finalizer")
}
_PERMANENT_LOADERS = (
    "java.lang.ClassLoader.scl",
    "jdk.internal.loader.ClassLoaders.APP_LOADER",
    "jdk.internal.loader.ClassLoaders.PLATFORM_LOADER",
    "sun.misc.Launcher$ExtClassLoader.instance",
)
"""The static fields that hold the class loaders which live as long as the JVM."""
_ARTS_CLASS_FIELD = "java.lang.Object.shadow$_klass_"
_REGISTERED_SIZE = "libcore.util.NativeAllocationRegistry.size"
_DESCRIPTORS = dict(zip("ZCFDBSIJ", (name for name, _ in PRIMITIVES.values()), strict=True))
_ARRAY = re.compile(r"(\[+)(?:L(.*);|([ZCFDBSIJ]))", re.DOTALL)


class Classes:
    """The heap dump's classes, then one class per primitive array type, then the unknown class."""

    def __init__(self, scanner: Scanner) -> None:
        self._strings, self._class_names = scanner.strings, scanner.class_names
        self.value_sizes = scanner.sizes
        self._by_id = {dump.id: dump for dump in scanner.classes}
        self.dumps = list(self._by_id.values())
        self.names = [self._name(dump.id) for dump in self.dumps]
        self._indexes = id_map_of(np.fromiter(self._by_id, np.uint64), np.arange(len(self.dumps)))
        sizes = {
            name: dump.instance_size for name, dump in zip(self.names, self.dumps, strict=True)
        }
        self.class_size = sizes.get("java.lang.Class", 0)
        self.names += [*(f"{name}[]" for name, _ in PRIMITIVES.values()), ""]
        extra_sizes = [sizes.get(name, 0) for name in self.names[len(self.dumps) :]]
        self.sizes = np.array([dump.instance_size for dump in self.dumps] + extra_sizes, np.int64)
        self.fields: Numbering[str] = Numbering()
        self._own_fields = {
            dump.id: [(self.field(dump, name_id), kind) for name_id, kind in dump.fields]
            for dump in self.dumps
        }
        self.statics = [
            [(self.field(dump, name_id), kind, value) for name_id, kind, value in dump.statics]
            for dump in self.dumps
        ]
        """Each class's static fields, as an index into `fields`, a type and a raw value."""
        self.to_class, self.to_superclass, self.to_loader = (
            self.fields[f"java.lang.Class.{name}"] for name in (TO_CLASS, TO_SUPERCLASS, TO_LOADER)
        )
        superclass_ids = np.array([dump.superclass_id for dump in self.dumps], np.uint64)
        self.superclasses = self._indexes.lookup(superclass_ids).tolist()
        self._lay_out()
        self._strings = {}  # The dump's strings can be many, and are not needed again.

    @cached_property
    def are_unloadable(self) -> NDArray[np.bool_]:
        """Which classes a desktop JVM can unload. ART's dumps already have their references."""
        holders = {self.fields.get(name) for name in _PERMANENT_LOADERS}
        permanent = {value for its in self.statics for field, _, value in its if field in holders}
        flags = np.zeros(len(self.names), bool)
        if _ARTS_CLASS_FIELD not in self.fields:
            flags[: len(self.dumps)] = [it.loader_id not in {0, *permanent} for it in self.dumps]
        return flags

    def indexes_of(self, class_ids: Ints, kinds: Ints) -> Ints:
        indexes = self._indexes.lookup(class_ids)
        indexes[indexes < 0] = len(self.names) - 1
        is_primitive = kinds >= min(PRIMITIVES)
        indexes[is_primitive] = kinds[is_primitive].astype(int) - min(PRIMITIVES) + len(self.dumps)
        return indexes

    def field(self, dump: ClassDump, name_id: int) -> int:
        return self.fields[f"{self._name(dump.id)}.{text_of(self._strings.get(name_id, b''))}"]

    def _lay_out(self) -> None:
        """Compute field offsets. An HPROF instance has its class's fields, then each ancestor's."""
        lists, are_weak, count = [], [], 0
        for dump in self.dumps:
            ancestors = list(self._lineage(dump))
            lists.append(
                [field for ancestor in ancestors for field in self._own_fields[ancestor.id]]
            )
            are_weak.append(any(self._name(ancestor.id) in _WEAK for ancestor in ancestors))
            if (count := count + len(lists[-1])) > limits.CLASS_FIELDS:
                raise MalformedError(
                    f"its classes' fields are past the limit of {limits.CLASS_FIELDS:,}"
                )
        extra = len(self.names) - len(self.dumps)
        self.are_weak = np.array(are_weak + [False] * extra, bool)
        self.all_fields = Ragged.from_lists(
            [[field for field, _ in fields] for fields in lists] + [[]] * extra
        )
        kinds = np.array([kind for fields in lists for _, kind in fields], int)
        widths = np.array([self.value_sizes.get(kind, 0) for kind in range(LONG + 1)])[kinds]
        self.data_sizes = self.all_fields.sums(widths)
        """For each class, the number of data bytes that an instance record must hold."""
        before = np.repeat(np.cumsum(self.data_sizes) - self.data_sizes, self.all_fields.lengths)
        self.field_offsets = np.cumsum(widths) - widths - before
        """Each field's offset in its instance, parallel to `all_fields.entries`."""
        is_size = self.all_fields.entries == self.fields.get(_REGISTERED_SIZE, -1)
        self.references = self.slots(kinds == OBJECT)
        self.registered_sizes = self.slots(is_size & (kinds == LONG))
        self.field_kinds = kinds

    def slots(self, is_wanted: NDArray[np.bool_]) -> Ragged:
        """List, for each class, the positions of the wanted fields in `all_fields.entries`."""
        return Ragged.from_lengths(self.all_fields.sums(is_wanted), np.flatnonzero(is_wanted))

    def _lineage(self, dump: ClassDump) -> Iterator[ClassDump]:
        for _ in range(limits.CLASS_DEPTH):
            yield dump
            if not dump.superclass_id or dump.superclass_id not in self._by_id:
                return
            dump = self._by_id[dump.superclass_id]
        raise MalformedError(f"a class's ancestors are past the limit of {limits.CLASS_DEPTH}")

    def _name(self, class_id: int) -> str:
        return _spelled(self._strings.get(self._class_names.get(class_id, -1), b""))


@lru_cache(maxsize=1 << 12)
def _spelled(raw: bytes) -> str:
    """Return a class name as in source code, which Android uses. Desktop JVMs use descriptors."""
    name = text_of(raw)
    if array := _ARRAY.fullmatch(name):
        name = (_DESCRIPTORS[array[3]] if array[3] else array[2]) + "[]" * len(array[1])
    return name.replace("/", ".")
