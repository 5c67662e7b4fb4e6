"""The three kinds of header of a little-endian ELF file, of either word size."""

import os
import struct
from collections.abc import Iterator
from typing import IO, NamedTuple

from tracesym.base import magics
from tracesym.base.errors import MalformedError

PT_LOAD, PT_NOTE = 1, 4
SHT_SYMTAB, SHT_NOTE, SHT_NOBITS, SHT_DYNSYM = 2, 7, 8, 11
EM_ARM, EM_AARCH64, EM_RISCV = 40, 183, 243
_PF_X = 1
_SHF_ALLOC, _SHF_EXECINSTR, _SHF_COMPRESSED = 0x2, 0x4, 0x800
_SHN_XINDEX = 0xFFFF


class ProgramHeader(NamedTuple):
    kind: int
    flags: int
    file_offset: int
    vaddr: int
    file_size: int
    size: int
    alignment: int

    @property
    def is_code(self) -> bool:
        return bool(self.flags & _PF_X)


class SectionHeader(NamedTuple):
    name: str
    name_offset: int
    kind: int
    flags: int
    vaddr: int
    file_offset: int
    size: int
    link: int

    @property
    def is_code(self) -> bool:
        return bool(self.flags & _SHF_EXECINSTR)

    @property
    def is_loaded(self) -> bool:
        return bool(self.flags & _SHF_ALLOC)

    @property
    def is_compressed(self) -> bool:
        return bool(self.flags & _SHF_COMPRESSED)

    @property
    def has_bytes(self) -> bool:
        return self.kind != SHT_NOBITS and self.size > 0


class _Table(NamedTuple):
    offset: int
    entry_size: int
    length: int


class Headers:
    """Each table is read only when it is asked for. Bad bytes raise MalformedError."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._file_size = file.seek(0, os.SEEK_END)
        head = self.read(0, 64)
        self.is_64_bit = head[4:5] == b"\x02"
        layout = struct.Struct("<18xH12xQQ6xHHHHH" if self.is_64_bit else "<18xH8xII6xHHHHH")
        if head[:6] not in (magics.ELF + b"\1\1", magics.ELF + b"\2\1") or len(head) < layout.size:
            raise MalformedError("not a whole little-endian ELF file")
        self.machine, programs_at, sections_at, *sizes, self._names_index = layout.unpack_from(head)
        self._programs, self._sections = (
            _Table(programs_at, *sizes[:2]),
            _Table(sections_at, *sizes[2:]),
        )

    @property
    def is_cut_short(self) -> bool:
        """The section headers come last."""
        offset, entry_size, length = self._sections
        return offset + entry_size * length > self._file_size

    def read(self, offset: int, size: int) -> bytes:
        self._file.seek(min(offset, self._file_size))
        return self._file.read(size)

    def programs(self) -> list[ProgramHeader]:
        if self.is_64_bit:
            return [ProgramHeader(*row) for row in self._rows(self._programs, "<IIQQ8xQQQ")]
        rows = self._rows(self._programs, "<III4xIIII")
        return [ProgramHeader(kind, flags, *place, align) for kind, *place, flags, align in rows]  # type: ignore[call-arg]

    def sections(self) -> list[SectionHeader]:
        """Without their names. With very many, the first one holds their count."""
        table, layout = self._sections, "<IIQQQQI" if self.is_64_bit else "<7I"
        if table.offset and not table.length:
            (first,) = self._rows(table._replace(length=1), layout)
            table = table._replace(length=SectionHeader("", *first).size)
        return [SectionHeader("", *row) for row in self._rows(table, layout)]

    def names_section(self, sections: list[SectionHeader]) -> SectionHeader:
        index = sections[0].link if self._names_index == _SHN_XINDEX else self._names_index
        if index >= len(sections):
            raise MalformedError("there is no section of the sections' names")
        return sections[index]

    def _rows(self, table: _Table, layout: str) -> Iterator[tuple[int, ...]]:
        offset, entry_size, length = table
        if not offset or not length:
            return iter(())
        if entry_size < struct.calcsize(layout) or entry_size > 1024:
            raise MalformedError("its ELF headers are of an impossible size")
        if offset + entry_size * length > self._file_size:
            raise MalformedError("its ELF headers are cut off")
        padded = f"{layout}{entry_size - struct.calcsize(layout)}x"
        return struct.iter_unpack(padded, self.read(offset, entry_size * length))
