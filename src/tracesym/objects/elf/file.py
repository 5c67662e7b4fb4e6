"""An ELF file's segments and sections."""

import io
import lzma
import os
import struct
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO

from elftools.elf.constants import P_FLAGS

from tracesym.base import limits
from tracesym.base.errors import MalformedError
from tracesym.core import sections
from tracesym.core.sections import CompressedSection, Section
from tracesym.model.symbol_files import Layout, Richness, Segment
from tracesym.objects.elf.notes import read_build_id
from tracesym.objects.elf.structure import SectionHeader, structure_of
from tracesym.objects.mapped import Searchable, mapped

_DECODERS = {1: sections.decode_zlib, 2: sections.decode_zstd}


class Elf:
    """A little-endian ELF file, of either word size."""

    def __init__(self, file: IO[bytes], content: Searchable) -> None:
        self._file = file
        self._file_lock = threading.Lock()
        self._content = content
        self.build_id = read_build_id(file)
        self.machine, self.is_64_bit, self._loads, self.headers = structure_of(content)
        self._by_name = {header.name: header for header in self.headers if header.has_bytes}

    @property
    def layout(self) -> Layout:
        is_debug_only = any(header.is_code and not header.has_bytes for header in self.headers)
        is_debug_only &= not any(header.is_code and header.has_bytes for header in self.headers)
        code = []
        previous_end = 0
        for load in self._loads:
            vaddr, offset, size = load.p_vaddr, load.p_offset, load.p_memsz
            alignment = max(load.p_align, 1)
            if is_debug_only:
                # A linker puts a segment at the first offset that is congruent to its address.
                offset = previous_end + (vaddr - previous_end) % alignment
                previous_end = offset + size
            if load.p_flags & P_FLAGS.PF_X:
                code.append(Segment(vaddr, offset, size, alignment))
        base = self._loads[0].p_vaddr if self._loads else 0
        text = next((header.vaddr for header in self.headers if header.name == ".text"), None)
        layout = Layout(tuple(code), is_debug_only, base, True, self.lowest_code_vaddr, text)
        if all(layout.holds(header.vaddr) for header in self._code_sections):
            return layout
        # Some tools write debug files whose program headers are missing or empty, so use sections.
        code = [Segment(s.vaddr, s.file_offset, s.size, 1) for s in self._code_sections]
        lowest = min(header.vaddr for header in self.headers if header.is_loaded)
        return Layout(tuple(code), is_debug_only, lowest & ~0xFFF, has_offsets=not is_debug_only)

    @property
    def _code_sections(self) -> list[SectionHeader]:
        return [
            header for header in self.headers if header.is_code and header.is_loaded and header.size
        ]

    @property
    def richness(self) -> Richness:
        if self.has(".debug_info") or self.has(".zdebug_info"):
            return Richness.DWARF
        if self.has(".symtab"):
            return Richness.SYMBOL_TABLE
        return Richness.MINI_DEBUG_INFO if self.has(".gnu_debugdata") else Richness.DYNAMIC_SYMBOLS

    @property
    def is_from_a_folding_linker(self) -> bool:
        """True if the linker was lld, mold or gold, which can fold identical functions."""
        tools = self.section(".comment").read(0, 1 << 16)
        return b"LLD" in tools or b"mold" in tools or self.has(".note.gnu.gold-version")

    @property
    def is_go(self) -> bool:
        return self.has(".go.buildinfo") or self.has(".note.go.buildid")

    @property
    def debug_link(self) -> tuple[str, int] | None:
        """The name and the CRC of the separate debug file, from `.gnu_debuglink`."""
        if not (link := self.section(".gnu_debuglink")).size:
            return None
        name = os.fsdecode(link.string(0))
        return name, int.from_bytes(link.read(max(link.size - 4, 0), 4), "little")

    def mini_debug_info(self) -> "Elf | None":
        """Return the small ELF file of symbols that Android and Fedora embed in stripped files."""
        if not (packed := self.section(".gnu_debugdata")).size:
            return None
        try:
            decoder = lzma.LZMADecompressor()
            content = decoder.decompress(packed.read(0, packed.size), limits.MINI_DEBUG_INFO_BYTES)
        except lzma.LZMAError as error:
            raise MalformedError(f".gnu_debugdata: {error}") from error
        return Elf(io.BytesIO(content), content)

    @property
    def lowest_code_vaddr(self) -> int:
        return min((header.vaddr for header in self.headers if header.is_code), default=0)

    def has(self, name: str) -> bool:
        return name in self._by_name

    def section(self, name: str) -> Section:
        """Return the named section, or an empty section if the file has none of that name."""
        if header := self._by_name.get(name):
            return self.section_of(header)
        if header := self._by_name.get(name.replace(".debug_", ".zdebug_")):
            size = int.from_bytes(self.section_of(header).read(4, 8), "big")
            return self._compressed(header, 12, size, sections.decode_zlib)
        return Section()

    def section_of(self, header: SectionHeader) -> Section:
        if header.file_offset + header.size > len(self._content):
            raise MalformedError(f"{header.name} runs past the end of the file")
        if not header.is_compressed:
            return Section(self._content, header.file_offset, header.size)
        preamble = struct.Struct("<I4xQ8x" if self.is_64_bit else "<II4x")
        if header.size < preamble.size:
            raise MalformedError(f"{header.name} is too short to be compressed")
        codec, size = preamble.unpack(self._read(header.file_offset, preamble.size))
        if codec not in _DECODERS:
            raise MalformedError(f"{header.name} has the unknown compression type {codec}")
        return self._compressed(header, preamble.size, size, _DECODERS[codec])

    def _compressed(
        self, header: SectionHeader, preamble: int, size: int, decoder: sections.Decoder
    ) -> Section:
        start, end = header.file_offset + preamble, header.file_offset + header.size
        return CompressedSection(partial(sections.pieces_of, self._read, start, end), size, decoder)

    def _read(self, offset: int, size: int) -> bytes:
        """Read from the file directly, since reading through mmap would keep the pages resident."""
        with self._file_lock:
            self._file.seek(offset)
            return self._file.read(size)


@contextmanager
def open_elf(path: Path) -> Iterator[Elf]:
    """Open an ELF file. Damage found while the file is open raises SymbolFileError."""
    with mapped(path) as (file, content):
        yield Elf(file, content)
