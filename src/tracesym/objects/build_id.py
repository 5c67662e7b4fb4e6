"""Build ids: reading one from an ELF file's first few kilobytes, and comparing two."""

import struct
from collections.abc import Iterator
from typing import IO

from tracesym.base.errors import MalformedError
from tracesym.model.frames import is_breakpad_id
from tracesym.objects.elf_headers import PT_NOTE, SHT_NOTE, Headers

_NT_GNU_BUILD_ID = 3
_UUID_BYTES = 16
_LONGEST_NOTES = 1 << 16


def read_build_id(file: IO[bytes]) -> bytes | None:
    """The id; empty if there is none; None if this is no little-endian ELF file."""
    try:
        for offset, size in _note_areas(headers := Headers(file)):
            if build_id := _find_in_notes(headers.read(offset, min(size, _LONGEST_NOTES))):
                return build_id
    except MalformedError:
        return None
    return b""


def _note_areas(headers: Headers) -> Iterator[tuple[int, int]]:
    for segment in headers.programs():
        if segment.kind == PT_NOTE:
            yield segment.file_offset, segment.file_size
    for section in headers.sections():
        if section.kind == SHT_NOTE:
            yield section.file_offset, section.size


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


def breakpad_ids(build_id: bytes) -> set[bytes]:
    """Return each form that Breakpad may give a build id. A Mach-O UUID keeps its byte order."""
    as_uuid = {build_id.hex().upper().encode() + b"0"} if len(build_id) == _UUID_BYTES else set()
    return {breakpad_id(build_id)} | as_uuid


def is_same_build(one: bytes, other: bytes) -> bool:
    """Ids must be equal, unless one is in Breakpad's shorter form."""
    if is_breakpad_id(one) or is_breakpad_id(other):
        return bool(one and other and breakpad_ids(one) & breakpad_ids(other))
    return bool(one) and one == other
