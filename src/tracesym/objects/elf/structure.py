"""An ELF file's headers, as pyelftools reads them."""

from typing import IO, TYPE_CHECKING, Any, NamedTuple

from elftools.common.exceptions import ELFError
from elftools.elf.constants import SH_FLAGS

from tracesym.base.errors import MalformedError
from tracesym.core.sections import Searchable, Section
from tracesym.model.frames import text_of

if TYPE_CHECKING:
    from elftools.elf.elffile import ELFFile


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


def structure_of(file: IO[bytes], content: Searchable) -> Structure:
    """Read only an ELF file's headers. pyelftools' sections would parse possibly absent content."""
    try:
        elf = _opened(file)
        programs = _table(elf, elf.structs.Elf_Phdr, "e_phoff", "e_phentsize", elf.num_segments())
        headers = _table(elf, elf.structs.Elf_Shdr, "e_shoff", "e_shentsize", elf.num_sections())
        names_at = headers[elf.get_shstrndx()].sh_offset if headers else 0
    except (ELFError, IndexError, OverflowError, ValueError, OSError) as error:
        raise MalformedError("its ELF headers are cut off or impossible") from error
    names = Section(content, min(names_at, len(content)))
    fields = "sh_type", "sh_flags", "sh_addr", "sh_offset", "sh_size", "sh_link"
    sections = [
        SectionHeader(text_of(names.string(it.sh_name)), *map(it.get, fields)) for it in headers
    ]
    loads = [program for program in programs if program.p_type == "PT_LOAD"]
    return Structure(elf["e_machine"], elf.elfclass == 64, loads, sections)


def is_cut_short(file: IO[bytes]) -> bool:
    """Return whether an ELF file is truncated, judging by its section headers, which come last."""
    try:
        elf = _opened(file)
        return bool(elf["e_shoff"] + elf["e_shnum"] * elf["e_shentsize"] > elf.stream_len)
    except (ELFError, OverflowError, ValueError, OSError):
        return True


def _opened(file: IO[bytes]) -> "ELFFile":
    # This import takes 30 ms, and a run with cached headers does not need it.
    from elftools.elf.elffile import ELFFile

    return ELFFile(file)


def _table(elf: "ELFFile", layout: Any, start: str, entry_size: str, count: int) -> list[Any]:
    from elftools.common.utils import struct_parse

    if not elf[start] or not count:
        return []
    if elf[entry_size] < layout.sizeof() or elf[start] + count * elf[entry_size] > elf.stream_len:
        raise ELFError("a table of headers does not fit")
    return [
        struct_parse(layout, elf.stream, elf[start] + n * elf[entry_size]) for n in range(count)
    ]
