"""Looking up addresses in a Mach-O image's DWARF, with its symbol table filling the gaps."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from tracesym.base.errors import MalformedError
from tracesym.core.dwarf.units import Units
from tracesym.core.ragged import Ints
from tracesym.core.sections import CompressedSection, Section, decode_zlib, pieces_of
from tracesym.model.frames import text_of
from tracesym.model.lookups import Answers
from tracesym.objects.dwarf import DwarfLookup
from tracesym.objects.macho.images import Image
from tracesym.objects.mapped import Searchable
from tracesym.objects.symbol_names import Symbol, with_symbols

_FIELDS = [("name", "<u4"), ("type", "u1"), ("section", "u1"), ("flags", "<u2")]
_DEBUGGING_OR_KIND, _IN_A_SECTION = 0xEE, 0x0E


def answers(image: Image, content: Searchable, vaddrs: Sequence[int]) -> Answers:
    def dwarf_section(name: str) -> Section:
        if found := image.section(f"__debug_{name}"):
            return _part(image, content, found.offset, found.size)
        if found := image.section(f"__zdebug_{name}"):  # Go's linker compresses DWARF.
            return _decompressed(_part(image, content, found.offset, found.size))
        return Section()

    lowest = min((segment.vaddr for segment in image.layout.code), default=0)
    found = DwarfLookup(Units(dwarf_section), vaddrs, lowest).answers()
    return with_symbols(found, _symbols(image, content, vaddrs))


def _part(image: Image, content: Searchable, offset: int, size: int) -> Section:
    if image.start + offset + size > len(content):
        raise MalformedError("a section lies past the end of the file")
    return Section(content, image.start + offset, size)


def _decompressed(packed: Section) -> Section:
    """Decode a `__zdebug` section: `ZLIB`, an eight-byte size, and then the compressed content."""
    size = int.from_bytes(packed.read(4, 8), "big")
    return CompressedSection(partial(pieces_of, packed.read, 12, packed.size), size, decode_zlib)


def _symbols(image: Image, content: Searchable, vaddrs: Sequence[int]) -> list[Symbol | None]:
    """Return the symbol at each address. A Mach-O symbol ends at the next symbol or function."""
    offset, length, strings_offset, strings_size = image.symbol_table
    entry = np.dtype([*_FIELDS, ("value", "<u8" if image.is_64_bit else "<u4")])
    size = length * entry.itemsize
    table = np.frombuffer(_part(image, content, offset, size).read(0, size), entry)
    table = table[table["type"] & _DEBUGGING_OR_KIND == _IN_A_SECTION]
    table = table[np.argsort(table["value"], kind="stable")]
    values, wanted = table["value"].astype(np.uint64), np.array(vaddrs, np.uint64)
    strings = _part(image, content, strings_offset, strings_size)
    starts = _function_starts(image, content)
    function_starts = starts[starts.searchsorted(wanted, "right") - 1].tolist()

    def symbol_at(vaddr: int, end: int, function_start: int) -> Symbol | None:
        if not end or (value := int(values[end - 1])) < function_start:
            return None  # The function's own symbol was stripped.
        number = int(table["section"][end - 1])
        if not any(0 <= vaddr - it.vaddr < it.size for it in image.sections[number - 1 : number]):
            return None
        offsets = table["name"][values.searchsorted(np.uint64(value)) : end].tolist()
        names = [text_of(strings.string(offset)).removeprefix("_") for offset in offsets]
        return Symbol(names[-1], "", value, frozenset(names if len(names) > 1 else ()))

    return list(
        map(symbol_at, vaddrs, values.searchsorted(wanted, "right").tolist(), function_starts)
    )


def _function_starts(image: Image, content: Searchable) -> Ints:
    """Return 0 followed by each function's start address. A stripped file keeps these addresses."""
    cursor, starts = _part(image, content, *image.function_starts).cursor(0), [0]
    vaddr = image.base_vaddr
    while cursor.position < cursor.end and (step := cursor.varint()):
        vaddr = min(vaddr + step, 2**64 - 1)
        starts.append(vaddr if image.is_64_bit else vaddr & ~1)  # Bit 0 marks Thumb code.
    return np.array(starts, np.uint64)
