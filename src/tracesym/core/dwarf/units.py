"""DWARF units (DWARF 5, 7.5.1), and the strings, addresses and entries that they refer to."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cache

from tracesym.base.errors import MalformedError
from tracesym.core.cursor import Cursor
from tracesym.core.dwarf.entries import Abbreviations, Entry
from tracesym.core.dwarf.forms import Format, FormKind, Value, forms_of
from tracesym.core.sections import Section

_UT_COMPILE, _UT_TYPE, _UT_SKELETON, _UT_SPLIT_COMPILE, _UT_SPLIT_TYPE = 1, 2, 4, 5, 6

_AT_STMT_LIST, _AT_COMP_DIR = 0x10, 0x1B
_AT_STR_OFFSETS_BASE, _AT_ADDR_BASE, _AT_RNGLISTS_BASE, _AT_DWO_NAME = 0x72, 0x73, 0x74, 0x76
_AT_GNU_DWO_NAME, _AT_GNU_DWO_ID, _AT_GNU_RANGES_BASE, _AT_GNU_ADDR_BASE = range(0x2130, 0x2134)

_UINT64 = 0xFFFFFFFFFFFFFFFF
_ADDRESS_INDEX, _ADDRESS_INDEX_AND_OFFSET = (
    FormKind.ADDRESS_INDEX,
    FormKind.ADDRESS_INDEX_AND_OFFSET,
)
_STRING_OFFSET, _UNIT_REFERENCE = FormKind.STRING_OFFSET, FormKind.UNIT_REFERENCE
# This size fits a unit's header and first entry, unless the entry has very long inline strings.
_HEAD_BYTES = 1 << 14


def _no_alternate() -> "Units":
    raise MalformedError("it refers to an alternate debug file, which it does not name")


class Units:
    """The DWARF units of one file. `section(name)` returns the section `.debug_<name>`."""

    def __init__(
        self, section: Callable[[str], Section], alternate: Callable[[], "Units"] = _no_alternate
    ) -> None:
        self.section = cache(section)
        self.alternate = alternate
        self._offsets = [0]
        self._referenced: dict[int, Unit] = {}

    def offsets(self) -> Iterator[int]:
        """Yield the offset of each unit in `.debug_info`, in order."""
        index = 0
        while (offset := self._offsets[index]) < self.section("info").size:
            index += 1
            if index == len(self._offsets):
                self._find_next()
            yield offset

    def holding(self, offset: int) -> "Unit":
        """Return the DWARF unit that contains an offset in `.debug_info`."""
        while self._offsets[-1] <= offset:
            self._find_next()
        start = self._offsets[bisect_right(self._offsets, offset) - 1]
        if start not in self._referenced:
            self._referenced[start] = Unit(self, start)
        return self._referenced[start]

    def forget(self) -> None:
        """Drop the cached DWARF units, so that this file's sections can be freed."""
        self._referenced.clear()

    def _find_next(self) -> None:
        offset = self._offsets[-1]
        self._offsets.append(offset + self.section("info").table_size(offset))


class Unit:
    """One DWARF unit. Positions are relative to the start of the unit."""

    def __init__(self, units: Units, offset: int, skeleton: "Unit | None" = None) -> None:
        self.units = units
        self.offset = offset
        self.skeleton = skeleton
        """For a unit of split DWARF, its skeleton unit in the binary, which holds the addresses."""
        self.dwo_id: int | None = None
        self._data: bytes | None = None
        self._entries: Cursor | None = None
        self._addresses: Cursor | None = None
        self._strings: Cursor | None = None
        self.size = units.section("info").table_size(offset)
        head = Cursor(units.section("info").read(offset, min(self.size, _HEAD_BYTES)))
        self._read_header(head)
        root_position = head.position
        try:
            self._read_root(head, root_position)
        except MalformedError:
            self._read_root(self.cursor(0), root_position)

    def _read_header(self, cursor: Cursor) -> None:
        _, offset_size = cursor.initial_length()
        version = cursor.fixed(2)
        if not 2 <= version <= 5:
            raise MalformedError(f"unknown DWARF version {version}")
        if version == 5:
            kind = cursor.byte()
            address_size = cursor.byte()
            table_offset = cursor.fixed(offset_size)
        else:
            kind = _UT_COMPILE
            table_offset = cursor.fixed(offset_size)
            address_size = cursor.byte()
        if address_size not in (4, 8):
            raise MalformedError(f"addresses of {address_size} bytes")
        if kind in (_UT_SKELETON, _UT_SPLIT_COMPILE):
            self.dwo_id = cursor.fixed(8)
        elif kind in (_UT_TYPE, _UT_SPLIT_TYPE):
            cursor.skip(8 + offset_size)
        self.version, self.address_size, self.offset_size = version, address_size, offset_size
        forms = forms_of(Format(version, address_size, offset_size))
        self.abbreviations = Abbreviations(self.units.section("abbrev").cursor(table_offset), forms)

    def _read_root(self, cursor: Cursor, position: int) -> None:
        cursor.seek(position)
        abbreviation = self.abbreviations.get(cursor.varint())
        position = cursor.position
        self.root = abbreviation.read(cursor)
        self.first_child = cursor.position
        cursor.seek(position)
        values = abbreviation.read_all(cursor)
        numbers = {attribute: value.number for attribute, value in values.items()}
        self.comp_dir = values.get(_AT_COMP_DIR)
        self.dwo_name = values.get(_AT_DWO_NAME) or values.get(_AT_GNU_DWO_NAME)
        self.dwo_id = numbers.get(_AT_GNU_DWO_ID, self.dwo_id)
        self.stmt_list = numbers.get(_AT_STMT_LIST)
        self.addr_base = numbers.get(_AT_ADDR_BASE, numbers.get(_AT_GNU_ADDR_BASE))
        self.ranges_base = numbers.get(_AT_GNU_RANGES_BASE, 0)
        # A split unit omits both base attributes: its tables start just after their headers.
        header_size = 2 * self.offset_size if self.version == 5 else 0
        self.str_offsets_base = numbers.get(_AT_STR_OFFSETS_BASE, header_size)
        self.rnglists_base = numbers.get(_AT_RNGLISTS_BASE, header_size + 4)

    def cursor(self, position: int) -> Cursor:
        if self._data is None:
            self._data = self.units.section("info").read(self.offset, self.size)
        return Cursor(self._data, position)

    def entry(self, position: int) -> Entry:
        if self._entries is None:
            self._entries = self.cursor(0)
        self._entries.seek(position)
        return self.abbreviations.get(self._entries.varint()).read(self._entries)

    def target(self, reference: Value) -> tuple["Unit", int]:
        """Follow a DWARF reference. Return the target entry's unit, and its position there."""
        if reference.kind is _UNIT_REFERENCE:
            return self, reference.number
        if reference.kind is FormKind.SECTION_REFERENCE:
            unit = self.units.holding(reference.number)
        elif reference.kind is FormKind.ALTERNATE_REFERENCE:
            unit = self.units.alternate().holding(reference.number)
        else:
            raise MalformedError("an entry's origin is not a reference")
        return unit, reference.number - unit.offset

    def base_address(self) -> int:
        if self.skeleton is not None:
            return self.skeleton.base_address()
        return 0 if self.root.low_pc is None else self.address(self.root.low_pc)

    def address(self, value: Value) -> int:
        if value.kind is _ADDRESS_INDEX:
            return self.address_at(value.number)
        if value.kind is _ADDRESS_INDEX_AND_OFFSET:
            return (self.address_at(value.number >> 32) + (value.number & 0xFFFFFFFF)) & _UINT64
        return value.number

    def address_at(self, index: int) -> int:
        """Return an address from this unit's table in `.debug_addr` (DWARF 5, 7.27)."""
        if self._addresses is None:
            owner = self.skeleton or self
            if owner.addr_base is None:
                raise MalformedError("a unit has indexes of addresses, but no table of them")
            self._addresses = owner.units.section("addr").cursor(owner.addr_base)
        self._addresses.seek((index * self.address_size) & _UINT64)
        return self._addresses.fixed(self.address_size)

    def string(self, value: Value | None) -> bytes:
        if value is None:
            return b""
        if value.kind is _STRING_OFFSET:
            return self._string_at(value.number)
        if value.kind is FormKind.STRING:
            return value.text
        if value.kind is FormKind.STRING_INDEX:
            offset = self.table_item("str_offsets", self.str_offsets_base, value.number)
            return self._string_at(offset)
        if value.kind is FormKind.LINE_STRING_OFFSET:
            return self.units.section("line_str").string(value.number)
        if value.kind is FormKind.ALTERNATE_STRING_OFFSET:
            return self.units.alternate().section("str").string(value.number)
        raise MalformedError("a name is not a string")

    def _string_at(self, offset: int) -> bytes:
        if self._strings is None:
            self._strings = self.units.section("str").cursor(0)
        if offset >= self._strings.end:
            raise MalformedError(f"no string at offset {offset:#x}")
        self._strings.seek(offset)
        return self._strings.string()

    def table_item(self, section: str, base: int, index: int) -> int:
        """Return an item from a table of string or range list offsets (DWARF 5, 7.26 and 7.28)."""
        return self.units.section(section).number(base + index * self.offset_size, self.offset_size)
