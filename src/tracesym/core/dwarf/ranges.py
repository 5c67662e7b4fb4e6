# cython: wraparound=False, nonecheck=False
"""Finding which requested addresses a DWARF entry or unit covers (DWARF 5, 2.17)."""

from tracesym.base.errors import MalformedError
from tracesym.core.cursor import Cursor
from tracesym.core.dwarf.addresses import Addresses
from tracesym.core.dwarf.entries import Entry
from tracesym.core.dwarf.forms import FormKind
from tracesym.core.dwarf.units import Unit

_RLE_END_OF_LIST, _RLE_BASE_ADDRESSX, _RLE_STARTX_ENDX, _RLE_STARTX_LENGTH = range(4)
_RLE_OFFSET_PAIR, _RLE_BASE_ADDRESS, _RLE_START_END, _RLE_START_LENGTH = range(4, 8)

_UINT64 = 0xFFFFFFFFFFFFFFFF
_CONSTANT, _RANGE_LIST_INDEX = FormKind.CONSTANT, FormKind.RANGE_LIST_INDEX


class Ranges:
    """A reader for the address ranges of the entries in one DWARF unit."""

    def __init__(self, unit: Unit, addresses: Addresses) -> None:
        self._unit = unit
        self._addresses = addresses
        self._lists = Cursor(b"")
        self._has_lists = False

    def covered(self, entry: Entry) -> list[int]:
        """Return the indexes of the requested addresses that lie in a DWARF entry's code."""
        self.cover(entry)
        return self._addresses.covered.used().tolist()

    def cover(self, entry: Entry) -> None:
        """Mark the requested addresses that lie in a DWARF entry's code, and no others."""
        self._addresses.clear()
        if entry.low_pc.kind and entry.high_pc.kind:
            low = self._unit.address(entry.low_pc)
            if entry.high_pc.kind == _CONSTANT:
                self._addresses.cover(low, (low + entry.high_pc.number) & _UINT64)
            else:
                self._addresses.cover(low, self._unit.address(entry.high_pc))
        elif entry.ranges.kind:
            if not self._has_lists:
                self._open_lists()
            if self._unit.version == 5 and entry.ranges.kind == _RANGE_LIST_INDEX:
                self._lists.seek(self._listed_offset(entry.ranges.number))
            else:
                self._lists.seek(entry.ranges.number)
            if self._unit.version == 5:
                self._read_list(self._lists, self._unit)
            else:
                self._read_pairs(self._lists)

    def _listed_offset(self, index: int) -> int:
        """Return an offset from the unit's table of range lists (DWARF 5, 7.28)."""
        base, size = self._unit.rnglists_base, self._unit.offset_size
        self._lists.seek((base + index * size) & _UINT64)
        return (base + self._lists.fixed(size)) & _UINT64

    def _open_lists(self) -> None:
        unit = self._unit
        if unit.version == 5:
            self._lists = unit.units.section("rnglists").cursor(0)
        elif unit.skeleton is not None:
            self._lists = unit.skeleton.units.section("ranges").cursor(unit.skeleton.ranges_base)
        else:
            self._lists = unit.units.section("ranges").cursor(0)
        self._has_lists = True

    def _read_pairs(self, cursor: Cursor) -> None:
        """Read a range list from `.debug_ranges` (section 2.17.3 of DWARF 4)."""
        size, base = self._unit.address_size, self._unit.base_address()
        largest_address = _UINT64 >> (64 - 8 * size)
        while True:
            low = cursor.fixed(size)
            high = cursor.fixed(size)
            if low == 0 and high == 0:
                break
            if low == largest_address:
                base = high
            else:
                self._cover_from(base, low, high)

    def _read_list(self, cursor: Cursor, unit: Unit) -> None:
        """Read a range list from `.debug_rnglists` (DWARF 5, 2.17.3 and 7.25)."""
        base = unit.base_address()
        while True:
            kind = cursor.byte()
            if kind == _RLE_END_OF_LIST:
                break
            if kind == _RLE_BASE_ADDRESSX:
                base = unit.address_at(cursor.varint())
            elif kind == _RLE_STARTX_ENDX:
                low = unit.address_at(cursor.varint())
                self._cover_from(0, low, unit.address_at(cursor.varint()))
            elif kind == _RLE_STARTX_LENGTH:
                low = unit.address_at(cursor.varint())
                self._cover_from(low, 0, cursor.varint())
            elif kind == _RLE_OFFSET_PAIR:
                low = cursor.varint()
                self._cover_from(base, low, cursor.varint())
            elif kind == _RLE_BASE_ADDRESS:
                base = cursor.fixed(unit.address_size)
            elif kind == _RLE_START_END:
                low = cursor.fixed(unit.address_size)
                self._cover_from(0, low, cursor.fixed(unit.address_size))
            elif kind == _RLE_START_LENGTH:
                low = cursor.fixed(unit.address_size)
                self._cover_from(low, 0, cursor.varint())
            else:
                raise MalformedError(f"unknown range list entry {kind}")

    def _cover_from(self, base: int, low: int, high: int) -> None:
        if low <= high <= _UINT64 - base:  # Some linkers give discarded code the largest address.
            self._addresses.cover(base + low, base + high)


def listed_units(cursor: Cursor, addresses: Addresses) -> list[tuple[int, list[int]]]:
    """Read `.debug_aranges` (6.1.2). Return each unit's offset and its addresses' indexes."""
    listed = []
    while cursor.position < cursor.end:
        start = cursor.position
        length, offset_size = cursor.initial_length()
        section_end = cursor.narrow(cursor.after(length))
        cursor.skip(2)  # Skip the version.
        unit_offset = cursor.fixed(offset_size)
        size = cursor.byte()
        cursor.skip(1)  # Skip the segment selector size.
        if size != 4 and size != 8:
            raise MalformedError(f"addresses of {size} bytes")
        while (cursor.position - start) % (2 * size):
            cursor.skip(1)
        addresses.clear()
        while cursor.position < cursor.end:
            low = cursor.fixed(size)
            addresses.cover(low, (low + cursor.fixed(size)) & _UINT64)
        listed.append((unit_offset, addresses.covered.used().tolist()))
        cursor.widen(section_end)
    return listed
