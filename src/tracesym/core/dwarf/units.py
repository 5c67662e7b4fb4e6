"""Units of `.debug_info`, and the values of their entries' attributes."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from typing import NamedTuple

from tracesym.base.errors import MalformedError
from tracesym.core.dwarf.abbreviations import Abbreviation, Abbreviations, Values
from tracesym.core.dwarf.encoding import Format, initial_length, uleb, unsigned
from tracesym.core.dwarf.forms import Kind
from tracesym.core.sections import Section

_COMPILE, _TYPE, _SKELETON, _SPLIT_COMPILE, _SPLIT_TYPE = 1, 2, 4, 5, 6
# Enough for a header and a first entry, unless that has very long inline strings.
_HEAD_BYTES = 1 << 14
_LONGEST_CHAIN = 16


class Entry(NamedTuple):
    """A debugging information entry, with the attributes that lookups use."""

    unit: "Unit"
    abbreviation: Abbreviation
    values: Values

    def string(self, name: str) -> bytes:
        if name not in self.values:
            return b""
        return self.unit.string(self.abbreviation.kinds[name], self.values[name])

    def target(self, name: str) -> tuple["Unit", int]:
        """Where the entry that an attribute refers to lies."""
        kind, offset = self.abbreviation.kinds[name], self.values[name]
        if kind == Kind.UNIT_REFERENCE:
            return self.unit, offset
        if kind not in (Kind.SECTION_REFERENCE, Kind.ALTERNATE_REFERENCE):
            raise MalformedError(f"DW_AT_{name} is not a reference")
        units = self.unit.units
        unit = (units if kind == Kind.SECTION_REFERENCE else units.alternate()).holding(offset)
        return unit, offset - unit.offset


def _no_alternate() -> "Units":
    raise MalformedError("it refers to an alternate debug file, which it does not name")


class Units:
    """The units of one file. `section` gives a section by the name after `.debug_`."""

    def __init__(
        self, section: Callable[[str], Section], alternate: Callable[[], "Units"] = _no_alternate
    ) -> None:
        self.section = cache(section)
        self.alternate = alternate
        self._offsets = [0]
        self._referenced: dict[int, Unit] = {}

    def offsets(self) -> Iterator[int]:
        """Where each unit starts, in order."""
        index = 0
        while (offset := self._offsets[index]) < self.section("info").size:
            index += 1
            if index == len(self._offsets):
                self._find_next()
            yield offset

    def holding(self, offset: int) -> "Unit":
        """The unit with the entry at an offset of the section."""
        while self._offsets[-1] <= offset:
            self._find_next()
        start = self._offsets[bisect_right(self._offsets, offset) - 1]
        if start not in self._referenced:
            self._referenced[start] = Unit(self, start)
        return self._referenced[start]

    def forget(self) -> None:
        """Free the units that were referred to, and with them this file's sections."""
        self._referenced.clear()

    def _find_next(self) -> None:
        offset = self._offsets[-1]
        self._offsets.append(offset + initial_length(self.section("info").read(offset, 12), 0)[0])


class Unit:
    """One unit. Positions count from its start."""

    def __init__(self, units: Units, offset: int, skeleton: "Unit | None" = None) -> None:
        self.units = units
        self.offset = offset
        self.skeleton = skeleton
        """For a split unit, its counterpart in the program, which has the addresses."""
        self.functions: dict[int, tuple[bytes, bytes, int]] = {}
        """What `describe` has worked out, by position."""
        head = units.section("info").read(offset, _HEAD_BYTES)
        self.size, offset_size, position = initial_length(head, 0)
        version, position = unsigned(head, position, 2)
        if not 2 <= version <= 5:
            raise MalformedError(f"unknown DWARF version {version}")
        if version == 5:
            kind, address_size = head[position], head[position + 1]
            table_offset, position = unsigned(head, position + 2, offset_size)
        else:
            table_offset, position = unsigned(head, position, offset_size)
            kind, address_size, position = _COMPILE, head[position], position + 1
        if address_size not in (4, 8):
            raise MalformedError(f"addresses of {address_size} bytes")
        self.format = Format(version, address_size, offset_size)
        self.is_type_unit = kind in (_TYPE, _SPLIT_TYPE)
        self.dwo_id: int | None = None
        if kind in (_SKELETON, _SPLIT_COMPILE):
            self.dwo_id, position = unsigned(head, position, 8)
        position += 8 + offset_size if self.is_type_unit else 0

        self.abbreviations = Abbreviations(units.section("abbrev"), table_offset, self.format)
        code, position = uleb(head, position)
        abbreviation = self.abbreviations[code]
        try:
            values, self.first_child = abbreviation.read(head, position)
        except MalformedError:
            values, self.first_child = abbreviation.read(self.data, position)
        self._root = abbreviation, values
        self.dwo_id = values.get("dwo_id", self.dwo_id)

    @property
    def root(self) -> Entry:
        """Not kept, since a cycle would keep the unit's bytes until the next collection."""
        return Entry(self, *self._root)

    @cached_property
    def data(self) -> bytes:
        return self.units.section("info").read(self.offset, self.size)

    @cached_property
    def base_address(self) -> int:
        if self.skeleton:
            return self.skeleton.base_address
        root = self.root
        if "low_pc" not in root.values:
            return 0
        return self.address(root.abbreviation.kinds["low_pc"], root.values["low_pc"])

    def entry(self, position: int) -> Entry:
        code, position = uleb(self.data, position)
        abbreviation = self.abbreviations[code]
        return Entry(self, abbreviation, abbreviation.read(self.data, position)[0])

    def address(self, kind: Kind, value: int) -> int:
        if kind == Kind.ADDRESS_INDEX_AND_OFFSET:
            return self.address(Kind.ADDRESS_INDEX, value >> 32) + (value & 0xFFFFFFFF)
        if kind != Kind.ADDRESS_INDEX:
            return value
        owner = self.skeleton or self
        if (base := owner.root.values.get("addr_base")) is None:
            raise MalformedError("a unit has indexes of addresses, but no table of them")
        return owner.table_item("addr", base, value, self.format.address_size)

    def string(self, kind: Kind, value: int | bytes) -> bytes:
        if isinstance(value, bytes):
            return value
        if kind == Kind.STRING_INDEX:
            size = self.format.offset_size
            header_size = 2 * size if self.format.version == 5 else 0
            base = self.root.values.get("str_offsets_base", header_size)
            kind, value = Kind.STRING_OFFSET, self.table_item("str_offsets", base, value, size)
        if kind == Kind.STRING_OFFSET:
            return self.units.section("str").string(value)
        if kind == Kind.LINE_STRING_OFFSET:
            return self.units.section("line_str").string(value)
        if kind == Kind.ALTERNATE_STRING_OFFSET:
            return self.units.alternate().section("str").string(value)
        raise MalformedError("a name is not a string")

    def table_item(self, section: str, base: int, index: int, size: int) -> int:
        buffer, start = self.units.section(section).view()
        return unsigned(buffer, start + base + index * size, size)[0]


def describe(entry: Entry, depth: int = 0) -> tuple[bytes, bytes, int]:
    """The linkage name, the plain name and the line of the declaration, each empty if unknown."""
    if depth == _LONGEST_CHAIN:
        raise MalformedError("entries refer to each other in a circle")
    values = entry.values
    linkage_name = entry.string("linkage_name")
    name = b"" if linkage_name else entry.string("name")
    line = values.get("decl_line", 0)
    for attribute in ("specification", "abstract_origin"):
        if attribute in values and not (linkage_name and line):
            unit, position = entry.target(attribute)
            if (origin := unit.functions.get(position)) is None:
                origin = unit.functions[position] = describe(unit.entry(position), depth + 1)
            linkage_name, name = linkage_name or origin[0], name or origin[1]
            line = line or origin[2]
    return linkage_name, name, line
