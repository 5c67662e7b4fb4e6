# cython: wraparound=False, nonecheck=False
"""DWARF debugging information entries (7.5.2)."""

from tracesym.core.cursor import Cursor
from tracesym.core.dwarf.abbreviations import Abbreviations

_AT_SIBLING, _AT_NAME = 0x01, 0x03
_AT_LOW_PC, _AT_HIGH_PC, _AT_RANGES = 0x11, 0x12, 0x55
_AT_ABSTRACT_ORIGIN, _AT_DECL_LINE, _AT_SPECIFICATION = 0x31, 0x3B, 0x47
_AT_CALL_FILE, _AT_CALL_LINE, _AT_GNU_DISCRIMINATOR = 0x58, 0x59, 0x2136
_AT_LINKAGE_NAME, _AT_MIPS_LINKAGE_NAME = 0x6E, 0x2007


class Value:
    """The value of a DWARF attribute. `kind` is a FormKind, which is 0 if the value is absent."""

    def __init__(self, kind: int = 0, number: int = 0) -> None:
        self.kind, self.number = kind, number

    def set(self, kind: int, number: int) -> None:
        self.kind, self.number = kind, number


class Entry:
    """A DWARF entry's addresses, names and source position. One Entry serves many entries."""

    def __init__(self) -> None:
        self.low_pc, self.high_pc, self.ranges = Value(), Value(), Value()
        self.name, self.linkage_name = Value(), Value()
        self.abstract_origin, self.specification = Value(), Value()
        self.clear()

    def clear(self) -> None:
        self.low_pc.kind = self.high_pc.kind = self.ranges.kind = 0
        self.name.kind = self.linkage_name.kind = 0
        self.abstract_origin.kind = self.specification.kind = 0
        self.sibling = self.decl_line = self.call_file = self.call_line = self.discriminator = 0

    def set(self, attribute: int, kind: int, number: int) -> None:
        if attribute == _AT_LOW_PC:
            self.low_pc.set(kind, number)
        elif attribute == _AT_HIGH_PC:
            self.high_pc.set(kind, number)
        elif attribute == _AT_RANGES:
            self.ranges.set(kind, number)
        elif attribute == _AT_NAME:
            self.name.set(kind, number)
        elif attribute == _AT_LINKAGE_NAME or attribute == _AT_MIPS_LINKAGE_NAME:
            self.linkage_name.set(kind, number)
        elif attribute == _AT_ABSTRACT_ORIGIN:
            self.abstract_origin.set(kind, number)
        elif attribute == _AT_SPECIFICATION:
            self.specification.set(kind, number)
        elif attribute == _AT_SIBLING:
            self.sibling = number
        elif attribute == _AT_DECL_LINE:
            self.decl_line = number
        elif attribute == _AT_CALL_FILE:
            self.call_file = number
        elif attribute == _AT_CALL_LINE:
            self.call_line = number
        elif attribute == _AT_GNU_DISCRIMINATOR:
            self.discriminator = number


class EntryReader:
    """Reads a unit's entries. After `begin`, call one of `read`, `read_all`, `skip`, `sibling`."""

    def __init__(self, cursor: Cursor, abbreviations: Abbreviations) -> None:
        self.cursor = cursor
        self.abbreviation = abbreviations
        """The table, with the abbreviation of the current entry selected."""
        self._forms = self.abbreviation.forms
        self._value = Value()

    def begin(self) -> bool:
        """Read an entry's abbreviation code. Return False for 0, which ends a list of children."""
        code = self.cursor.varint()
        if code:
            self.abbreviation.select(code)
        return code != 0

    def read(self, entry: Entry) -> None:
        entry.clear()
        for index in range(self.abbreviation.first, self.abbreviation.end):
            self._read_value(index)
            attribute = self.abbreviation.attributes.items[index]
            entry.set(attribute, self._value.kind, self._value.number)

    def read_all(self) -> dict[int, Value]:
        """Read all of the entry's values, keyed by attribute number."""
        values = {}
        for index in range(self.abbreviation.first, self.abbreviation.end):
            self._read_value(index)
            attribute = self.abbreviation.attributes.items[index]
            values[attribute] = Value(self._value.kind, self._value.number)
        return values

    def skip(self) -> None:
        if self.abbreviation.is_fixed:
            self.cursor.skip(self.abbreviation.size)
        else:
            for index in range(self.abbreviation.first, self.abbreviation.end):
                self._forms.skip(self.abbreviation.attribute_forms.items[index], self.cursor)

    def sibling(self) -> int:
        """Read up to the entry's DW_AT_sibling, and return it. Requires `can_be_jumped`."""
        for index in range(self.abbreviation.first, self.abbreviation.end):
            if self.abbreviation.attributes.items[index] == _AT_SIBLING:
                self._read_value(index)
                return self._value.number
            self._forms.skip(self.abbreviation.attribute_forms.items[index], self.cursor)
        return 0

    def _read_value(self, index: int) -> None:
        form = self._forms.actual(self.abbreviation.attribute_forms.items[index], self.cursor)
        number = self._forms.read(form, self.cursor) | self.abbreviation.constants.items[index]
        self._value.set(self._forms.kinds[form], number)
