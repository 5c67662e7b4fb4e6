"""An ELF file's headers, as pyelftools reads them."""

import os
from functools import cache, lru_cache
from typing import IO, TYPE_CHECKING, Any, NamedTuple

from elftools.elf.constants import SH_FLAGS, SHN_INDICES

from tracesym.base import magics
from tracesym.base.errors import MalformedError
from tracesym.core.sections import Section
from tracesym.model.frames import text_of
from tracesym.objects.mapped import Searchable

if TYPE_CHECKING:
    from elftools.elf.structs import ELFStructs

_HEADER_BYTES, _MANY_SEGMENTS = 64, 0xFFFF
_REMEMBERED_BYTES = 1 << 13


class SectionHeader(NamedTuple):
    name: str
    kind: str | int
    flags: int
    vaddr: int
    file_offset: int
    size: int
    link: int

    @property
    def is_code(self) -> bool:
        return bool(self.flags & SH_FLAGS.SHF_EXECINSTR)

    @property
    def is_loaded(self) -> bool:
        return bool(self.flags & SH_FLAGS.SHF_ALLOC)

    @property
    def is_compressed(self) -> bool:
        return bool(self.flags & SH_FLAGS.SHF_COMPRESSED)

    @property
    def has_bytes(self) -> bool:
        return self.kind != "SHT_NOBITS" and self.size > 0


class Structure(NamedTuple):
    machine: str | int
    is_64_bit: bool
    loads: list[Any]
    """The ELF program headers of type PT_LOAD."""
    sections: list[SectionHeader]


def structure_of(content: Searchable) -> Structure:
    """Read only an ELF file's headers. pyelftools' ELFFile would import its DWARF reader too."""
    structs, header = _header(content[:_HEADER_BYTES])

    def table(layout: Any, start: int, entry_size: int, count: int) -> list[Any]:
        if not start or not count:
            return []
        if entry_size < layout.sizeof() or start + count * entry_size > len(content):
            raise _impossible()
        parse = _remembered if count * entry_size <= _REMEMBERED_BYTES else _parsed
        return parse(layout, bytes(content[start : start + count * entry_size]), entry_size)

    segment_count, section_count, names_index = header.e_phnum, header.e_shnum, header.e_shstrndx
    # A number that is too large for the file's header is stored in the first section's header.
    for first in table(structs.Elf_Shdr, header.e_shoff, header.e_shentsize, 1):
        segment_count = first.sh_info if segment_count == _MANY_SEGMENTS else segment_count
        section_count = section_count or first.sh_size
        names_index = first.sh_link if names_index == SHN_INDICES.SHN_XINDEX else names_index
    programs = table(structs.Elf_Phdr, header.e_phoff, header.e_phentsize, segment_count)
    headers = table(structs.Elf_Shdr, header.e_shoff, header.e_shentsize, section_count)
    if headers and names_index >= len(headers):
        raise _impossible()
    names = Section(content, min(headers[names_index].sh_offset if headers else 0, len(content)))
    fields = "sh_type", "sh_flags", "sh_addr", "sh_offset", "sh_size", "sh_link"
    sections = [
        SectionHeader(text_of(names.string(it.sh_name)), *map(it.get, fields)) for it in headers
    ]
    loads = [program for program in programs if program.p_type == "PT_LOAD"]
    return Structure(header.e_machine, structs.elfclass == 64, loads, sections)


def is_cut_short(file: IO[bytes]) -> bool:
    """Return whether an ELF file is truncated, judging by its section headers, which come last."""
    file.seek(0)
    try:
        _, header = _header(file.read(_HEADER_BYTES))
    except MalformedError:
        return True
    return bool(header.e_shoff + header.e_shnum * header.e_shentsize > file.seek(0, os.SEEK_END))


def _header(head: bytes | bytearray) -> tuple["ELFStructs", Any]:
    from elftools.construct import ConstructError

    if not head.startswith((magics.ELF + b"\1\1", magics.ELF + b"\2\1")):
        raise _impossible()
    structs = _structs(32 if head[4] == 1 else 64)
    try:
        return structs, structs.Elf_Ehdr.parse(bytes(head))
    except ConstructError as error:
        raise _impossible() from error


@cache
def _structs(word_bits: int) -> "ELFStructs":
    # This import takes 10 ms, and a run with cached headers does not need it.
    from elftools.elf.structs import ELFStructs

    structs = ELFStructs(little_endian=True, elfclass=word_bits)
    structs.create_basic_structs()
    structs.create_advanced_structs()
    return structs


def _parsed(layout: Any, table: bytes, entry_size: int) -> list[Any]:
    return [layout.parse(table[at : at + entry_size]) for at in range(0, len(table), entry_size)]


_remembered = lru_cache(maxsize=64)(_parsed)
"""A run opens each file several times, and pyelftools takes 2 ms to parse its headers."""


def _impossible() -> MalformedError:
    return MalformedError("its ELF headers are cut off or impossible")
