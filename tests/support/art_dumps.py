"""Small heap dumps as ART writes them, for what a desktop JVM cannot show."""

import struct

OBJECT, BOOLEAN = 2, 4
STICKY_CLASS, JNI_GLOBAL, VM_INTERNAL = 0x05, 0x01, 0x8D


def record(tag, body, size=None):
    return struct.pack(">BII", tag, 0, len(body) if size is None else size) + body


class Dump:
    def __init__(self):
        self._head, self._strings, self._classes, self._last_id = b"", {}, {}, 0x1000
        self.heap = b""
        self.add_class("java.lang.Object", None)
        self.add_class("android.app.Activity", fields=["mDestroyed?"])
        self.add_class("a.Main", "android.app.Activity")

    def add_class(self, name, parent="java.lang.Object", fields=(), **statics):
        """A field whose name ends in `?` is a boolean, and any other is a reference."""
        own, (parent_id, inherited) = self._new_id(), self._classes.get(parent, (0, []))
        name_id, self._classes[name] = self._string(name), (own, [*fields, *inherited])
        self._head += record(2, struct.pack(">4I", own, own, 0, name_id))
        self.heap += struct.pack(">B3I20xIHH", 0x20, own, 0, parent_id, 16, 0, len(statics))
        for field, value in statics.items():
            self.heap += struct.pack(">IBI", self._string(field), OBJECT, value)
        self.heap += struct.pack(">H", len(fields))
        for field in fields:
            kind = BOOLEAN if field.endswith("?") else OBJECT
            self.heap += struct.pack(">IB", self._string(field.rstrip("?")), kind)
        self.add_root(STICKY_CLASS, own)

    def new(self, name, **values):
        class_id, fields = self._classes[name]
        data = b"".join(
            struct.pack(">B" if field.endswith("?") else ">I", values.get(field.rstrip("?"), 0))
            for field in fields
        )
        self.heap += struct.pack(">B4I", 0x21, own := self._new_id(), 0, class_id, len(data)) + data
        return own

    def destroyed(self):
        return self.new("a.Main", mDestroyed=1)

    def add_root(self, tag, own):
        self.heap += struct.pack(">BI", tag, own) + bytes(4 if tag == JNI_GLOBAL else 0)

    def content(self, *earlier_segments):
        header = b"JAVA PROFILE 1.0.3\0" + struct.pack(">IQ", 4, 1)
        segments = b"".join(earlier_segments) + record(0x1C, self.heap)
        return header + self._head + segments + record(0x2C, b"")

    def _new_id(self):
        self._last_id += 16
        return self._last_id

    def _string(self, text):
        if text not in self._strings:
            self._strings[text] = len(self._strings) + 1
            self._head += record(1, struct.pack(">I", self._strings[text]) + text.encode())
        return self._strings[text]
