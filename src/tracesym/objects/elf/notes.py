"""Finding an ELF file's build id in its first few kilobytes.

This code runs on every file in a symbol folder, and pyelftools takes 75 times as long per file.
"""

import os
import struct
from collections.abc import Iterator
from typing import IO

from tracesym.base import magics
from tracesym.base.errors import MalformedError

_PT_NOTE, _SHT_NOTE, _NT_GNU_BUILD_ID = 4, 7, 3
_LONGEST_NOTES, _LONGEST_HEADER = 1 << 16, 1024
_MOST_SECTIONS = 1 << 20
_LAYOUTS = {
    magics.ELF + b"\1\1": ("<28xII6xHHHH", "<II8xI", "<4xI8xII"),
    magics.ELF + b"\2\1": ("<32xQQ6xHHHH", "<I4xQ16xQ", "<4xI16xQQ"),
}
"""The struct formats of an ELF file's header, program headers and section headers, by word size."""


def read_build_id(file: IO[bytes]) -> bytes:
    """Return the build id, or b"" if the file has none. Raises MalformedError."""
    for offset, size in _note_areas(file):
        if build_id := _find_in_notes(_read(file, offset, min(size, _LONGEST_NOTES))):
            return build_id
    return b""


def _note_areas(file: IO[bytes]) -> Iterator[tuple[int, int]]:
    head = _read(file, 0, 64)
    if head[:6] not in _LAYOUTS or len(head) < struct.calcsize(_LAYOUTS[head[:6]][0]):
        raise MalformedError("not a whole little-endian ELF file")
    header, segment, section = _LAYOUTS[head[:6]]
    segments_at, sections_at, *sizes = struct.unpack_from(header, head)
    yield from _notes_in_table(file, segment, _PT_NOTE, segments_at, *sizes[:2])
    if sections_at and not sizes[3]:  # A count past 65,279 is stored as the first section's size.
        first = _read(file, sections_at, length := struct.calcsize(section)).ljust(length, b"\0")
        sizes[3] = min(struct.unpack(section, first)[2], _MOST_SECTIONS)
    yield from _notes_in_table(file, section, _SHT_NOTE, sections_at, *sizes[2:])


def _notes_in_table(
    file: IO[bytes], layout: str, note_type: int, start: int, entry_size: int, count: int
) -> list[tuple[int, int]]:
    if not start or not count:
        return []
    fits = struct.calcsize(layout) <= entry_size <= _LONGEST_HEADER
    if not fits or len(table := _read(file, start, entry_size * count)) < entry_size * count:
        raise MalformedError("not a whole little-endian ELF file")
    entries = (struct.unpack_from(layout, table, at) for at in range(0, len(table), entry_size))
    return [(offset, size) for kind, offset, size in entries if kind == note_type]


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


def _read(file: IO[bytes], offset: int, size: int) -> bytes:
    file.seek(min(offset, file.seek(0, os.SEEK_END)))
    return file.read(size)
