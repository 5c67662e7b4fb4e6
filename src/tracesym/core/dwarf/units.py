# cython: nonecheck=False
"""DWARF units (DWARF 5, 7.5.1), and the strings, addresses and entries that they refer to."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cache

from tracesym.base.errors import MalformedError
from tracesym.core.cursor import Buffer, Cursor
from tracesym.core.dwarf.abbreviations import Abbreviations
from tracesym.core.dwarf.entries import Entry, EntryReader, Value
from tracesym.core.dwarf.forms import Format, FormKind, forms_of
from tracesym.core.sections import Section

_UT_COMPILE, _UT_TYPE, _UT_SKELETON, _UT_SPLIT_COMPILE, _UT_SPLIT_TYPE = 1, 2, 4, 5, 6

_AT_STMT_LIST, _AT_COMP_DIR = 0x10, 0x1B
_AT_STR_OFFSETS_BASE, _AT_ADDR_BASE, _AT_RNGLISTS_BASE, _AT_DWO_NAME = 0x72, 0x73, 0x74, 0x76
_AT_GNU_DWO_NAME, _AT_GNU_DWO_ID, _AT_GNU_RANGES_BASE, _AT_GNU_ADDR_BASE = range(0x2130, 0x2134)

_UINT32, _UINT64 = 0xFFFFFFFF, 0xFFFFFFFFFFFFFFFF
_ADDRESS_INDEX = FormKind.ADDRESS_INDEX
_ADDRESS_INDEX_AND_OFFSET = FormKind.ADDRESS_INDEX_AND_OFFSET
_STRING_OFFSET, _LINE_STRING_OFFSET = FormKind.STRING_OFFSET, FormKind.LINE_STRING_OFFSET
_STRING, _UNIT_REFERENCE = FormKind.STRING, FormKind.UNIT_REFERENCE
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
        self._data: Buffer | None = None
        self._entries: EntryReader | None = None
        self._addresses = Cursor(b"")
        self._has_addresses = False
        self._strings: dict[str, Cursor] = {}
        self.size = units.section("info").table_size(offset)
        head = Cursor(units.section("info").window(offset, min(self.size, _HEAD_BYTES)))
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
        reader, self.root = EntryReader(cursor, self.abbreviations), Entry()
        self.abbreviations.select(cursor.varint())
        position = cursor.position
        reader.read(self.root)
        self.first_child = cursor.position
        cursor.seek(position)
        values = reader.read_all()
        numbers = {attribute: value.number for attribute, value in values.items()}
        self.comp_dir = values.get(_AT_COMP_DIR, Value())
        self.dwo_name = values.get(_AT_DWO_NAME) or values.get(_AT_GNU_DWO_NAME, Value())
        self.is_skeleton = self.dwo_name.kind != 0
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
            self._data = self.units.section("info").window(self.offset, self.size)
        return Cursor(self._data, position)

    def entry(self, position: int) -> Entry:
        if self._entries is None:
            self._entries = EntryReader(self.cursor(0), self.abbreviations)
        self._entries.cursor.seek(position)
        self.abbreviations.select(self._entries.cursor.varint())
        entry = Entry()
        self._entries.read(entry)
        return entry

    def target(self, reference: Value) -> tuple["Unit", int]:
        """Follow a DWARF reference. Return the target entry's unit, and its position there."""
        if reference.kind == _UNIT_REFERENCE:
            return self, reference.number
        if reference.kind == FormKind.SECTION_REFERENCE:
            unit = self.units.holding(reference.number)
        elif reference.kind == FormKind.ALTERNATE_REFERENCE:
            unit = self.units.alternate().holding(reference.number)
        else:
            raise MalformedError("an entry's origin is not a reference")
        return unit, reference.number - unit.offset

    def base_address(self) -> int:
        if self.skeleton is not None:
            return self.skeleton.base_address()
        return self.address(self.root.low_pc) if self.root.low_pc.kind else 0

    def address(self, value: Value) -> int:
        if value.kind == _ADDRESS_INDEX:
            return self.address_at(value.number)
        if value.kind == _ADDRESS_INDEX_AND_OFFSET:
            return (self.address_at(value.number >> 32) + (value.number & _UINT32)) & _UINT64
        return value.number

    def address_at(self, index: int) -> int:
        """Return an address from this unit's table in `.debug_addr` (DWARF 5, 7.27)."""
        if not self._has_addresses:
            self._open_addresses()
        self._addresses.seek((index * self.address_size) & _UINT64)
        return self._addresses.fixed(self.address_size)

    def _open_addresses(self) -> None:
        owner = self.skeleton or self
        if owner.addr_base is None:
            raise MalformedError("a unit has indexes of addresses, but no table of them")
        self._addresses = owner.units.section("addr").cursor(owner.addr_base)
        self._has_addresses = True

    def string(self, value: Value) -> bytes:
        """Return the text of a value of one of this unit's entries, or b"" if it is absent."""
        if not value.kind:
            return b""
        if value.kind == _STRING_OFFSET:
            return self._string_in("str", value.number)
        if value.kind == _STRING:
            return self.cursor(value.number).string()
        if value.kind == _LINE_STRING_OFFSET:
            return self._string_in("line_str", value.number)
        if value.kind == FormKind.STRING_INDEX:  # The table is that of DWARF 5, 7.26.
            position = (self.str_offsets_base + value.number * self.offset_size) & _UINT64
            offset = self.units.section("str_offsets").number(position, self.offset_size)
            return self._string_in("str", offset)
        if value.kind == FormKind.ALTERNATE_STRING_OFFSET:
            return self.units.alternate().section("str").string(value.number)
        raise MalformedError("a name is not a string")

    def _string_in(self, section: str, offset: int) -> bytes:
        if section not in self._strings:
            self._strings[section] = self.units.section(section).cursor(0)
        strings = self._strings[section]
        if offset >= strings.end:
            raise MalformedError(f"no string at offset {offset:#x}")
        strings.seek(offset)
        return strings.string()
