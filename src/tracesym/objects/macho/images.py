"""The headers and load commands of a Mach-O file."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO, NamedTuple

from tracesym.base.errors import MalformedError
from tracesym.base.magics import MACHO_32, MACHO_64, UNIVERSAL_32, UNIVERSAL_64
from tracesym.model.symbol_files import Layout, Richness, Segment

_FIRST_JAVA_VERSION = 45
"""A Java class file shares the universal magic, with its version in place of the image count."""
_SLICES = {UNIVERSAL_32: struct.Struct(">8xII4x"), UNIVERSAL_64: struct.Struct(">8xQQ8x")}
_SYMTAB, _DYSYMTAB, _UUID, _FUNCTION_STARTS = 0x2, 0xB, 0x1B, 0x26
_SEGMENTS = {
    0x1: (struct.Struct("<8x16sII16xI4x"), struct.Struct("<16s16xIII12xI8x")),
    0x19: (struct.Struct("<8x16sQQ24xI4x"), struct.Struct("<16s16xQQI12xI12x")),
}
"""For each segment command, the structs of (name, address, size, section count) and a section."""
_ARCHITECTURES = {0x7: "i386", 0xC: "armv7", 0x1000007: "x86_64", 0x100000C: "arm64"}
_VARIANTS = {(0xC, 11): "armv7s", (0x1000007, 8): "x86_64h", (0x100000C, 2): "arm64e"}
_HAS_INSTRUCTIONS = 0x80000400
_PAGE_BYTES = 0x1000


class SectionHeader(NamedTuple):
    name: bytes
    vaddr: int
    size: int
    offset: int
    flags: int

    @property
    def is_code(self) -> bool:
        return bool(self.flags & _HAS_INSTRUCTIONS)


class SymbolTablePlace(NamedTuple):
    offset: int = 0
    length: int = 0
    strings_offset: int = 0
    strings_size: int = 0


@dataclass
class Image:
    """One architecture's part of a Mach-O file. Its offsets are relative to `start`."""

    start: int
    is_64_bit: bool
    architecture: str
    uuid: bytes = b""
    base_vaddr: int = 0
    sections: list[SectionHeader] = field(default_factory=list)
    symbol_table: SymbolTablePlace = field(default_factory=SymbolTablePlace)
    local_symbol_count: int = 0
    function_starts: tuple[int, int] = (0, 0)
    """The offset and the size of the LC_FUNCTION_STARTS data."""

    def section(self, name: str) -> SectionHeader | None:
        """Return the named section, or None. Mach-O truncates section names to 16 bytes."""
        return next((it for it in self.sections if it.name == name.encode()[:16]), None)

    @property
    def richness(self) -> Richness:
        if self.section("__debug_info") or self.section("__zdebug_info"):
            return Richness.DWARF
        # Apple's strip leaves one local symbol as a marker.
        return Richness.SYMBOL_TABLE if self.local_symbol_count > 1 else Richness.DYNAMIC_SYMBOLS

    @property
    def layout(self) -> Layout:
        """The code layout. `__TEXT` is mapped from the image's first byte, also for a dSYM."""
        code = (it for it in self.sections if it.is_code and it.vaddr >= self.base_vaddr)
        segments = (
            Segment(it.vaddr, it.vaddr - self.base_vaddr, it.size, _PAGE_BYTES) for it in code
        )
        return Layout(tuple(segments), is_debug_only=False, base_vaddr=self.base_vaddr)


def images_in(file: IO[bytes]) -> list[Image]:
    starts = [start for start in _starts(file) if _read(file, start, 4) in (MACHO_32, MACHO_64)]
    try:
        return [_image(file, start) for start in starts]
    except struct.error as error:
        raise MalformedError("a load command is cut off") from error


def _starts(file: IO[bytes]) -> list[int]:
    if (entry := _SLICES.get(_read(file, 0, 4))) is None:
        return [0]
    if (count := int.from_bytes(_read(file, 4, 4))) >= _FIRST_JAVA_VERSION:
        return []
    return [start for start, _ in entry.iter_unpack(_read(file, 8, count * entry.size))]


def _image(file: IO[bytes], start: int) -> Image:
    magic, cpu, variant = struct.unpack("<4sIB", _read(file, start, 9))
    architecture = _VARIANTS.get((cpu, variant)) or _ARCHITECTURES.get(cpu, "")
    image = Image(start, magic == MACHO_64, architecture)
    count, size = struct.unpack("<II", _read(file, start + 16, 8))
    commands = _read(file, start + (32 if image.is_64_bit else 28), size)
    for kind, command in _commands(commands, count):
        if kind == _UUID:
            (image.uuid,) = struct.unpack_from("8x16s", command)
        elif kind == _SYMTAB:
            image.symbol_table = SymbolTablePlace._make(struct.unpack_from("<8x4I", command))
        elif kind == _DYSYMTAB:
            (image.local_symbol_count,) = struct.unpack_from("<12xI", command)
        elif kind == _FUNCTION_STARTS:
            image.function_starts = struct.unpack_from("<8xII", command)
        elif kind in _SEGMENTS:
            segment, section = _SEGMENTS[kind]
            name, vaddr, _, section_count = segment.unpack_from(command)
            if name.rstrip(b"\0") == b"__TEXT":
                image.base_vaddr = vaddr
            for index in range(section_count):
                name, *rest = section.unpack_from(command, segment.size + index * section.size)
                image.sections.append(SectionHeader(name.rstrip(b"\0"), *rest))
    return image


def _commands(commands: bytes, count: int) -> Iterator[tuple[int, bytes]]:
    position = 0
    for _ in range(count):
        kind, size = struct.unpack_from("<II", commands, position)
        if size < 8:
            raise MalformedError("a load command has no size")
        yield kind, commands[position : position + size]
        position += size


def _read(file: IO[bytes], offset: int, size: int) -> bytes:
    if offset + size > file.seek(0, 2):
        raise MalformedError("a Mach-O header is cut off")
    file.seek(offset)
    return file.read(size)
