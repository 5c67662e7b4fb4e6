"""Build ids: reading one from an ELF file's first few kilobytes, and comparing two.

Searching a symbol folder reads every file's, and pyelftools takes fifty times as long.
"""

import os
import struct
from collections.abc import Callable, Iterator
from typing import IO, NamedTuple

from tracesym.base.errors import MalformedError
from tracesym.model.frames import is_breakpad_id

ELF_MAGIC = b"\x7fELF"
_PT_NOTE, _SHT_NOTE, _NT_GNU_BUILD_ID = 4, 7, 3
_LONGEST_NOTES = 1 << 16


class _Layout(NamedTuple):
    header: struct.Struct  # Offsets of both tables; then entry size and count of each.
    segment: struct.Struct  # Type, offset, size.
    section: struct.Struct  # Type, offset, size.


_LAYOUTS = {
    b"\x01\x01": _Layout(*map(struct.Struct, ("<28xII6xHHHH", "<II8xI", "<4xI8xII"))),
    b"\x02\x01": _Layout(*map(struct.Struct, ("<32xQQ6xHHHH", "<I4xQ16xQ", "<4xI16xQQ"))),
}


def read_build_id(file: IO[bytes]) -> bytes | None:
    """The id; empty if there is none; None if this is no little-endian ELF file."""

    def read(offset: int, size: int) -> bytes:
        file.seek(min(offset, file_size))
        return file.read(size)

    file_size = file.seek(0, os.SEEK_END)
    header = read(0, 64)
    layout = _LAYOUTS.get(header[4:6])
    if not header.startswith(ELF_MAGIC) or layout is None:
        return None
    try:
        for offset, size in _note_areas(read, header, layout):
            if build_id := _find_in_notes(read(offset, min(size, _LONGEST_NOTES))):
                return build_id
    except (MalformedError, struct.error):
        return None
    return b""


def is_cut_short(file: IO[bytes]) -> bool:
    """Of a file that has a build id. Its section headers come last."""
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    header = file.read(64)
    _, table_at, _, _, entry_size, count = _LAYOUTS[header[4:6]].header.unpack_from(header)
    return bool(table_at + entry_size * count > size)


def _note_areas(
    read: Callable[[int, int], bytes], header: bytes, layout: _Layout
) -> Iterator[tuple[int, int]]:
    fields: tuple[int, ...] = layout.header.unpack_from(header)
    for entry, wanted, table_at, entry_size, count in (
        (layout.segment, _PT_NOTE, fields[0], fields[2], fields[3]),
        (layout.section, _SHT_NOTE, fields[1], fields[4], fields[5]),
    ):
        table = read(table_at, min(entry_size, 64) * count)
        for index in range(count):
            kind, offset, size = entry.unpack_from(table, index * entry_size)
            if kind == wanted:
                yield offset, size


def _find_in_notes(notes: bytes) -> bytes:
    position = 0
    while position + 12 <= len(notes):
        name_size, size, kind = struct.unpack_from("<III", notes, position)
        name_at = position + 12
        value_at = name_at + (name_size + 3 & ~3)
        if kind == _NT_GNU_BUILD_ID and notes[name_at:value_at] == b"GNU\0":
            if value_at + size > len(notes):
                raise MalformedError("the build id is cut off")
            return notes[value_at : value_at + size]
        position = value_at + (size + 3 & ~3)
    return b""


def breakpad_id(build_id: bytes) -> bytes:
    """The 33 characters by which Breakpad and Chrome know a build."""
    if is_breakpad_id(build_id):
        return build_id.upper()
    raw = build_id[:16].ljust(16, b"\0")
    return (raw[3::-1] + raw[5:3:-1] + raw[7:5:-1] + raw[8:]).hex().upper().encode() + b"0"


def is_same_build(one: bytes, other: bytes) -> bool:
    """Ids must be equal, unless one is in Breakpad's shorter form."""
    is_short = is_breakpad_id(one) or is_breakpad_id(other)
    is_equal = breakpad_id(one) == breakpad_id(other) if is_short else one == other
    return bool(one and other) and (is_equal)
