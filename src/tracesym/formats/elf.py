"""An ELF file's segments and sections."""

import io
import mmap
import struct
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from elftools.common.exceptions import ELFError
from elftools.elf.constants import P_FLAGS, SH_FLAGS
from elftools.elf.elffile import ELFFile

from tracesym.errors import SymbolFileError, cause_of
from tracesym.formats import sections
from tracesym.formats.build_id import read_build_id
from tracesym.formats.sections import Buffer, CompressedSection, Section
from tracesym.model.symbol_files import Layout, Richness, Segment

DAMAGE = (ArithmeticError, ELFError, LookupError, TypeError, ValueError, struct.error)
"""What parsing nonsense raises."""

_DECODERS = {1: sections.decode_zlib, 2: sections.decode_zstd}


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
    def has_bytes(self) -> bool:
        return self.kind != "SHT_NOBITS" and self.size > 0


class Elf:
    """A little-endian ELF file, of either word size."""

    def __init__(self, file: IO[bytes], content: Buffer) -> None:
        self._file = file
        self._content = content
        if (build_id := read_build_id(file)) is None:
            raise ValueError("not a whole little-endian ELF file")
        self.build_id = build_id
        elf = ELFFile(file)
        self.is_64_bit: bool = elf.elfclass == 64
        self.machine: str | int = elf["e_machine"]
        self.headers = [self._header(elf, index) for index in range(elf.num_sections())]
        self._by_name = {header.name: header for header in self.headers if header.has_bytes}
        self._loads = [segment.header for segment in elf.iter_segments("PT_LOAD")]

    @staticmethod
    def from_bytes(content: bytes) -> "Elf":
        return Elf(io.BytesIO(content), content)

    @property
    def layout(self) -> Layout:
        is_debug_only = any(header.is_code and not header.has_bytes for header in self.headers)
        is_debug_only &= not any(header.is_code and header.has_bytes for header in self.headers)
        code = []
        previous_end = 0
        for load in self._loads:
            vaddr, offset, size = load["p_vaddr"], load["p_offset"], load["p_memsz"]
            alignment = max(load["p_align"], 1)
            if is_debug_only:
                # A linker puts a segment at the first offset that is congruent to its address.
                offset = previous_end + (vaddr - previous_end) % alignment
                previous_end = offset + size
            if load["p_flags"] & P_FLAGS.PF_X:
                code.append(Segment(vaddr, offset, size, alignment))
        base = self._loads[0]["p_vaddr"] if self._loads else 0
        return Layout(tuple(code), is_debug_only, base)

    @property
    def richness(self) -> Richness:
        if self.has(".debug_info") or self.has(".zdebug_info"):
            return Richness.DWARF
        return Richness.SYMBOL_TABLE if self.has(".symtab") else Richness.DYNAMIC_SYMBOLS

    @property
    def lowest_code_vaddr(self) -> int:
        return min((header.vaddr for header in self.headers if header.is_code), default=0)

    def has(self, name: str) -> bool:
        return name in self._by_name

    def section(self, name: str) -> Section:
        """The section of that name, which is empty if the file has none."""
        if header := self._by_name.get(name):
            return self.section_of(header)
        if header := self._by_name.get(name.replace(".debug_", ".zdebug_")):
            (size,) = struct.unpack(">4xQ", self._read(header.file_offset, 12))
            return self._compressed(header, 12, size, sections.decode_zlib)
        return Section()

    def section_of(self, header: SectionHeader) -> Section:
        if header.file_offset + header.size > len(self._content):
            raise ValueError(f"{header.name} runs past the end of the file")
        if not header.flags & SH_FLAGS.SHF_COMPRESSED:
            return Section(self._content, header.file_offset, header.size)
        preamble = struct.Struct("<I4xQ8x" if self.is_64_bit else "<II4x")
        codec, size = preamble.unpack(self._read(header.file_offset, preamble.size))
        if codec not in _DECODERS:
            raise ValueError(f"{header.name} has the unknown compression type {codec}")
        return self._compressed(header, preamble.size, size, _DECODERS[codec])

    def _compressed(
        self, header: SectionHeader, preamble: int, size: int, decoder: sections.Decoder
    ) -> Section:
        start, end = header.file_offset + preamble, header.file_offset + header.size
        return CompressedSection(partial(sections.pieces_of, self._read, start, end), size, decoder)

    def _read(self, offset: int, size: int) -> bytes:
        """Unlike the memory map, this leaves nothing resident."""
        self._file.seek(offset)
        return self._file.read(size)

    @staticmethod
    def _header(elf: ELFFile, index: int) -> SectionHeader:
        # get_section would also parse hash tables, relocations and the like.
        raw = elf._get_section_header(index)
        if raw is None:
            raise ValueError("the section headers are cut off")
        fields = ("sh_type", "sh_flags", "sh_addr", "sh_offset", "sh_size", "sh_link")
        return SectionHeader(elf._get_section_name(raw), *(raw[field] for field in fields))


@contextmanager
def open_elf(path: Path) -> Iterator[Elf]:
    """Damage that is met while the file is open becomes a SymbolFileError."""
    try:
        with ExitStack() as stack:
            file = stack.enter_context(path.open("rb"))
            content = stack.enter_context(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
            yield Elf(file, content)
    except OSError as error:
        raise SymbolFileError(f"cannot read: {cause_of(error)}") from error
    except DAMAGE as error:
        raise SymbolFileError(f"damaged: {cause_of(error)}") from error
