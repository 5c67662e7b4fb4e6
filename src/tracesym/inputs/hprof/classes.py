"""The classes of a heap dump: their names, and the offset of each field in an instance."""

import re
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from tracesym.base import limits
from tracesym.base.errors import MalformedError
from tracesym.core.hprof import BOOLEAN, LONG, OBJECT, PRIMITIVES, ClassDump, Scanner
from tracesym.core.id_map import id_map_of
from tracesym.core.ragged import Ints, Ragged
from tracesym.model.frames import text_of
from tracesym.model.numbering import Numbering

_WEAK = {
    f"java.lang.ref.{name}"
    for name in ("WeakReference", "PhantomReference", "FinalizerReference", "Finalizer")
}
_REGISTERED_SIZE = "libcore.util.NativeAllocationRegistry.size"
_DESCRIPTORS = dict(zip("ZCFDBSIJ", (name for name, _ in PRIMITIVES.values()), strict=True))
_ARRAY = re.compile(r"(\[+)(?:L(.*);|([ZCFDBSIJ]))", re.DOTALL)


class Classes:
    """The heap dump's classes, then one class per primitive array type, then the unknown class."""

    def __init__(self, scanner: Scanner) -> None:
        self._scanner = scanner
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
        self._lay_out()

    def indexes_of(self, class_ids: Ints, kinds: Ints) -> Ints:
        indexes = self._indexes.lookup(class_ids)
        indexes[indexes < 0] = len(self.names) - 1
        is_primitive = kinds >= min(PRIMITIVES)
        indexes[is_primitive] = kinds[is_primitive].astype(int) - min(PRIMITIVES) + len(self.dumps)
        return indexes

    def field(self, dump: ClassDump, name_id: int) -> int:
        return self.fields[
            f"{self._name(dump.id)}.{text_of(self._scanner.strings.get(name_id, b''))}"
        ]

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
        widths = np.array([self._scanner.sizes.get(kind, 0) for kind in range(LONG + 1)])[kinds]
        self.data_sizes = self.all_fields.sums(widths)
        """For each class, the number of data bytes that an instance record must hold."""
        before = np.repeat(np.cumsum(self.data_sizes) - self.data_sizes, self.all_fields.lengths)
        self.field_offsets = np.cumsum(widths) - widths - before
        """Each field's offset in its instance, parallel to `all_fields.entries`."""
        is_size = self.all_fields.entries == self.fields.get(_REGISTERED_SIZE, -1)
        # Each of these lists, per class, the positions of some fields in `all_fields.entries`.
        self.references, self.booleans, self.registered_sizes = (
            Ragged.from_lengths(self.all_fields.sums(is_wanted), np.flatnonzero(is_wanted))
            for is_wanted in (kinds == OBJECT, kinds == BOOLEAN, is_size & (kinds == LONG))
        )

    def _lineage(self, dump: ClassDump) -> Iterator[ClassDump]:
        for _ in range(limits.CLASS_DEPTH):
            yield dump
            if not dump.superclass_id or dump.superclass_id not in self._by_id:
                return
            dump = self._by_id[dump.superclass_id]
        raise MalformedError(f"a class's ancestors are past the limit of {limits.CLASS_DEPTH}")

    def _name(self, class_id: int) -> str:
        return _spelled(self._scanner.strings.get(self._scanner.class_names.get(class_id, -1), b""))


@lru_cache(maxsize=1 << 12)
def _spelled(raw: bytes) -> str:
    """Return a class name as in source code, which Android uses. Desktop JVMs use descriptors."""
    name = text_of(raw)
    if array := _ARRAY.fullmatch(name):
        name = (_DESCRIPTORS[array[3]] if array[3] else array[2]) + "[]" * len(array[1])
    return name.replace("/", ".")
