"""Scanning the records of an HPROF heap dump, one chunk of the file at a time."""

from array import array
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracesym.base.errors import MalformedError
from tracesym.core.cursor import Cursor

_STRING, _LOAD_CLASS, _HEAP_DUMP, _HEAP_DUMP_SEGMENT, _HEAP_DUMP_END = 0x01, 0x02, 0x0C, 0x1C, 0x2C
_CLASS, _INSTANCE, _OBJECT_ARRAY, _PRIMITIVE_ARRAY = 0x20, 0x21, 0x22, 0x23
_ARRAY_WITHOUT_DATA, _HEAP_INFO, _UNREACHABLE, _ROOT_JNI_GLOBAL = 0xC3, 0xFE, 0x90, 0x01

INSTANCE, OBJECT_ARRAY = 0, 1
"""An HPROF object's kind: INSTANCE, OBJECT_ARRAY, or a primitive array's element type."""
OBJECT, BOOLEAN, LONG = 2, 4, 11
PRIMITIVES = {
    4: ("boolean", 1), 5: ("char", 2), 6: ("float", 4), 7: ("double", 8),
    8: ("byte", 1), 9: ("short", 2), 10: ("int", 4), 11: ("long", 8),
}  # fmt: skip
ROOTS = {
    0xFF: ("UNKNOWN", 0), 0x01: ("JNI_GLOBAL", 0), 0x02: ("JNI_LOCAL", 8), 0x03: ("JAVA_FRAME", 8),
    0x04: ("NATIVE_STACK", 4), 0x05: ("STICKY_CLASS", 0), 0x06: ("THREAD_BLOCK", 4),
    0x07: ("MONITOR_USED", 0), 0x08: ("THREAD_OBJECT", 8), 0x89: ("INTERNED_STRING", 0),
    0x8A: ("FINALIZING", 0), 0x8B: ("DEBUGGER", 0), 0x8C: ("REFERENCE_CLEANUP", 0),
    0x8D: ("VM_INTERNAL", 0), 0x8E: ("JNI_MONITOR", 8),
}  # fmt: skip
"""Maps an HPROF GC root's record tag to its name and the bytes to skip after its object id."""

ARRAY_HEAD_BYTES = _ARRAY_HEAD_BYTES = 400
"""This much of a primitive array's data is always in the same chunk as the array's record."""
_COLUMNS, _SMALLEST_OBJECT_BYTES, _HEADER_BYTES = 5, 14, 9
_LONGEST_OVERRUN_BYTES = 1 << 16


class _BadRecordError(Exception):
    """A record has an unknown type or an impossible size. More bytes would not mend it."""


class ClassDump(NamedTuple):
    id: int
    superclass_id: int
    loader_id: int
    instance_size: int
    statics: list[tuple[int, int, int]]
    """The name id, type and value of each static field."""
    fields: list[tuple[int, int]]


class Scanner:
    def __init__(self, id_size: int) -> None:
        self._id_size = id_size
        self.sizes = {OBJECT: id_size} | {kind: size for kind, (_, size) in PRIMITIVES.items()}
        self.strings: dict[int, bytes] = {}
        self.class_names: dict[int, int] = {}
        self.classes: list[ClassDump] = []
        self.roots = array("Q")
        """The object id and then the HPROF record tag of each GC root."""
        self.to_skip = 0
        """The number of bytes to skip after the current chunk, such as the rest of an array."""
        self.segment_left = 0
        self.lacks_end = self.is_damaged = False
        self._count = 0

    def scan(self, cursor: Cursor) -> NDArray[np.uint64]:
        """Read the complete HPROF records, and leave the cursor after the last of them.

        Return a row per object: its id, class id, kind, data offset and data size.
        """
        table = np.empty((cursor.end // _SMALLEST_OBJECT_BYTES + 1) * _COLUMNS, np.uint64)
        self._table, self._count, self.to_skip = table.data, 0, 0
        while cursor.position < cursor.end:
            if not (self._in_segment(cursor) if self.segment_left else self._record(cursor)):
                break
        return table[: self._count].reshape(-1, _COLUMNS)

    def _record(self, cursor: Cursor) -> bool:
        start = cursor.position
        if cursor.end - start < _HEADER_BYTES:
            return False
        tag = cursor.byte()
        cursor.skip(4)  # Skip the timestamp.
        size = cursor.big_endian(4)
        if tag == _HEAP_DUMP or tag == _HEAP_DUMP_SEGMENT:
            self.segment_left, self.lacks_end = size, tag == _HEAP_DUMP_SEGMENT
        elif tag != _STRING and tag != _LOAD_CLASS:
            self.lacks_end &= tag != _HEAP_DUMP_END
            self._pass_over(cursor, size)
        elif size > cursor.end - cursor.position:
            cursor.seek(start)
            return False
        else:
            piece_end = cursor.narrow(cursor.position + size)
            if tag == _STRING:
                string_id = cursor.big_endian(self._id_size)
                self.strings[string_id] = cursor.take(cursor.end - cursor.position)
            else:
                cursor.skip(4)  # Skip the class serial number.
                class_id = cursor.big_endian(self._id_size)
                cursor.skip(4)  # Skip the stack trace serial number.
                self.class_names[class_id] = cursor.big_endian(self._id_size)
            cursor.widen(piece_end)
        return True

    def _in_segment(self, cursor: Cursor) -> bool:
        """Read one sub-record of an HPROF heap dump segment.

        Sub-records have no length field, so damage to one loses the rest of its segment. Some
        writers understate a segment's length, so a sub-record may run a little past its end.
        """
        start = cursor.position
        try:
            data_size = self._heap_record(cursor)
        except _BadRecordError:
            data_size = -1
        except MalformedError:
            cursor.seek(start)
            return False
        if data_size < 0:
            cursor.seek(start)
            self.is_damaged, data_size = True, self.segment_left
        size = cursor.position - start + data_size
        self.segment_left = max(self.segment_left - size, 0)
        self._pass_over(cursor, data_size)
        return True

    def _plausible(self, size: int) -> int:
        if size > self.segment_left + _LONGEST_OVERRUN_BYTES:
            raise _BadRecordError
        return size

    def _heap_record(self, cursor: Cursor) -> int:
        """Read an HPROF sub-record. Return the size of the array data after it, or -1 if bad."""
        tag = cursor.byte()
        if tag == _HEAP_INFO:
            cursor.skip(4 + self._id_size)
            return 0
        own_id = cursor.big_endian(self._id_size)
        if tag == _INSTANCE:
            cursor.skip(4)  # Skip the stack trace serial number, which arrays and classes have too.
            class_id = cursor.big_endian(self._id_size)
            size = cursor.big_endian(4)
            cursor.skip(self._plausible(size))
            self._add(own_id, class_id, INSTANCE, cursor.position - size, size)
        elif tag == _OBJECT_ARRAY:
            cursor.skip(4)
            size = cursor.big_endian(4) * self._id_size
            class_id = cursor.big_endian(self._id_size)
            cursor.skip(self._plausible(size))
            self._add(own_id, class_id, OBJECT_ARRAY, cursor.position - size, size)
        elif tag == _PRIMITIVE_ARRAY or tag == _ARRAY_WITHOUT_DATA:
            cursor.skip(4)
            length = cursor.big_endian(4)
            kind = cursor.byte()
            if kind not in PRIMITIVES:
                return -1
            size = length * self.sizes[kind]
            data_size = self._plausible(size) if tag == _PRIMITIVE_ARRAY else 0
            cursor.after(min(data_size, _ARRAY_HEAD_BYTES))  # Wait for the chunk that has its head.
            self._add(own_id, 0, kind, cursor.position if data_size else 0, size)
            return data_size
        elif tag == _CLASS:
            self.classes.append(self._class(cursor, own_id))
        elif tag in ROOTS:
            cursor.skip(self._id_size if tag == _ROOT_JNI_GLOBAL else ROOTS[tag][1])
            self.roots.extend((own_id, tag))
        elif tag != _UNREACHABLE:
            return -1
        return 0

    def _class(self, cursor: Cursor, own_id: int) -> ClassDump:
        cursor.skip(4)
        superclass_id = cursor.big_endian(self._id_size)
        loader_id = cursor.big_endian(self._id_size)
        cursor.skip(4 * self._id_size)  # Skip the signers, the protection domain and two more ids.
        instance_size = cursor.big_endian(4)
        for _ in range(cursor.big_endian(2)):  # Skip the constant pool.
            cursor.skip(2)
            cursor.skip(self.sizes[self._type(cursor)])
        statics, fields = [], []
        for _ in range(cursor.big_endian(2)):
            name_id = cursor.big_endian(self._id_size)
            kind = self._type(cursor)
            statics.append((name_id, kind, cursor.big_endian(self.sizes[kind])))
        for _ in range(cursor.big_endian(2)):
            name_id = cursor.big_endian(self._id_size)
            fields.append((name_id, self._type(cursor)))
        return ClassDump(own_id, superclass_id, loader_id, instance_size, statics, fields)

    def _type(self, cursor: Cursor) -> int:
        kind = cursor.byte()
        if kind not in self.sizes:
            raise _BadRecordError
        return kind

    def _add(self, own_id: int, class_id: int, kind: int, start: int, size: int) -> None:
        table, at = self._table, self._count
        table[at], table[at + 1], table[at + 2] = own_id, class_id, kind
        table[at + 3], table[at + 4] = start, size
        self._count += _COLUMNS

    def _pass_over(self, cursor: Cursor, size: int) -> None:
        here = size if size < cursor.end - cursor.position else cursor.end - cursor.position
        cursor.skip(here)
        self.to_skip = size - here
