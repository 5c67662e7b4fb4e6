# cython: wraparound=False, nonecheck=False
"""The encodings of DWARF attribute values (7.5.5 and 7.5.6)."""

from enum import IntEnum, auto
from functools import cache
from typing import NamedTuple

from tracesym.base.errors import MalformedError
from tracesym.core.cursor import Cursor


class Format(NamedTuple):
    """The header fields that determine the sizes of a DWARF unit's values."""

    version: int
    address_size: int
    offset_size: int


class FormKind(IntEnum):
    """The table or section, if any, in which a DWARF attribute's value must be looked up."""

    ABSENT = 0
    CONSTANT = auto()
    ADDRESS = auto()
    ADDRESS_INDEX = auto()
    ADDRESS_INDEX_AND_OFFSET = auto()
    STRING = auto()
    STRING_OFFSET = auto()
    LINE_STRING_OFFSET = auto()
    STRING_INDEX = auto()
    ALTERNATE_STRING_OFFSET = auto()
    UNIT_REFERENCE = auto()
    SECTION_REFERENCE = auto()
    ALTERNATE_REFERENCE = auto()
    RANGE_LIST_INDEX = auto()


# The encodings of values. A form's size is the width of a fixed number, or of a block's length
# prefix. A block with size 0 has a LEB128 length.
_FIXED, _UNSIGNED, _SIGNED, _STRING, _BLOCK, _INDIRECT, _INDEX_AND_OFFSET = range(7)


class Forms:
    """Reads attribute values. Every method but `checked` expects the number of a known form."""

    def __init__(self, rows: dict[int, tuple[FormKind, int, int]]) -> None:
        self._count = max(rows) + 1
        self.kinds = bytearray(self._count)
        self.sizes = bytearray(self._count)
        self._encodings = bytearray(self._count)
        for form, row in rows.items():
            self.kinds[form], self._encodings[form], self.sizes[form] = row

    def checked(self, form: int) -> int:
        if form >= self._count or not self.kinds[form]:
            raise MalformedError(f"unknown DWARF form {form:#x}")
        return form

    def is_fixed(self, form: int) -> bool:
        return self._encodings[form] == _FIXED

    def actual(self, form: int, cursor: Cursor) -> int:
        """Return the form of the value at the cursor. DW_FORM_indirect stores that form there."""
        if self._encodings[form] == _INDIRECT:
            form = self.checked(cursor.varint())
            if self._encodings[form] == _INDIRECT:
                raise MalformedError("an indirect form leads to another")
        return form

    def read(self, form: int, cursor: Cursor) -> int:
        """Read a value of an `actual` form. For an inline string, return the string's position."""
        encoding, start = self._encodings[form], cursor.position
        if encoding == _FIXED and self.sizes[form] <= 8:
            return cursor.fixed(self.sizes[form])
        if encoding == _UNSIGNED:
            return cursor.varint()
        if encoding == _SIGNED:
            return cursor.signed_varint()
        if encoding == _INDEX_AND_OFFSET:
            index = cursor.varint() & 0x7FFFFFFF
            return index << 32 | cursor.fixed(4)
        self.skip(form, cursor)  # Lookups never need a block or a 16-byte number.
        return start if encoding == _STRING else 0

    def skip(self, form: int, cursor: Cursor) -> None:
        encoding, size = self._encodings[form], self.sizes[form]
        if encoding == _FIXED:
            cursor.skip(size)
        elif encoding == _UNSIGNED or encoding == _SIGNED:
            cursor.varint()
        elif encoding == _STRING:
            cursor.skip_string()
        elif encoding == _BLOCK:
            cursor.skip(cursor.fixed(size) if size else cursor.varint())
        else:
            self.read(self.actual(form, cursor), cursor)


@cache
def forms_of(unit_format: Format) -> Forms:
    """Return the DWARF forms: those of Table 7.6, and the GNU and LLVM extensions."""
    version, address, offset = unit_format
    rows = {
        0x01: (FormKind.ADDRESS, _FIXED, address),  # DW_FORM_addr
        0x03: (FormKind.CONSTANT, _BLOCK, 2),  # DW_FORM_block2
        0x04: (FormKind.CONSTANT, _BLOCK, 4),  # DW_FORM_block4
        0x05: (FormKind.CONSTANT, _FIXED, 2),  # DW_FORM_data2
        0x06: (FormKind.CONSTANT, _FIXED, 4),  # DW_FORM_data4
        0x07: (FormKind.CONSTANT, _FIXED, 8),  # DW_FORM_data8
        0x08: (FormKind.STRING, _STRING, 0),  # DW_FORM_string
        0x09: (FormKind.CONSTANT, _BLOCK, 0),  # DW_FORM_block
        0x0A: (FormKind.CONSTANT, _BLOCK, 1),  # DW_FORM_block1
        0x0B: (FormKind.CONSTANT, _FIXED, 1),  # DW_FORM_data1
        0x0C: (FormKind.CONSTANT, _FIXED, 1),  # DW_FORM_flag
        0x0D: (FormKind.CONSTANT, _SIGNED, 0),  # DW_FORM_sdata
        0x0E: (FormKind.STRING_OFFSET, _FIXED, offset),  # DW_FORM_strp
        0x0F: (FormKind.CONSTANT, _UNSIGNED, 0),  # DW_FORM_udata
        # DW_FORM_ref_addr
        0x10: (FormKind.SECTION_REFERENCE, _FIXED, address if version == 2 else offset),
        0x11: (FormKind.UNIT_REFERENCE, _FIXED, 1),  # DW_FORM_ref1
        0x12: (FormKind.UNIT_REFERENCE, _FIXED, 2),  # DW_FORM_ref2
        0x13: (FormKind.UNIT_REFERENCE, _FIXED, 4),  # DW_FORM_ref4
        0x14: (FormKind.UNIT_REFERENCE, _FIXED, 8),  # DW_FORM_ref8
        0x15: (FormKind.UNIT_REFERENCE, _UNSIGNED, 0),  # DW_FORM_ref_udata
        0x16: (FormKind.CONSTANT, _INDIRECT, 0),  # DW_FORM_indirect
        0x17: (FormKind.CONSTANT, _FIXED, offset),  # DW_FORM_sec_offset
        0x18: (FormKind.CONSTANT, _BLOCK, 0),  # DW_FORM_exprloc
        0x19: (FormKind.CONSTANT, _FIXED, 0),  # DW_FORM_flag_present
        0x1A: (FormKind.STRING_INDEX, _UNSIGNED, 0),  # DW_FORM_strx
        0x1B: (FormKind.ADDRESS_INDEX, _UNSIGNED, 0),  # DW_FORM_addrx
        0x1C: (FormKind.ALTERNATE_REFERENCE, _FIXED, 4),  # DW_FORM_ref_sup4
        0x1D: (FormKind.ALTERNATE_STRING_OFFSET, _FIXED, offset),  # DW_FORM_strp_sup
        0x1E: (FormKind.CONSTANT, _FIXED, 16),  # DW_FORM_data16
        0x1F: (FormKind.LINE_STRING_OFFSET, _FIXED, offset),  # DW_FORM_line_strp
        0x20: (FormKind.CONSTANT, _FIXED, 8),  # DW_FORM_ref_sig8
        0x21: (FormKind.CONSTANT, _FIXED, 0),  # DW_FORM_implicit_const
        0x22: (FormKind.CONSTANT, _UNSIGNED, 0),  # DW_FORM_loclistx
        0x23: (FormKind.RANGE_LIST_INDEX, _UNSIGNED, 0),  # DW_FORM_rnglistx
        0x24: (FormKind.ALTERNATE_REFERENCE, _FIXED, 8),  # DW_FORM_ref_sup8
        0x25: (FormKind.STRING_INDEX, _FIXED, 1),  # DW_FORM_strx1
        0x26: (FormKind.STRING_INDEX, _FIXED, 2),  # DW_FORM_strx2
        0x27: (FormKind.STRING_INDEX, _FIXED, 3),  # DW_FORM_strx3
        0x28: (FormKind.STRING_INDEX, _FIXED, 4),  # DW_FORM_strx4
        0x29: (FormKind.ADDRESS_INDEX, _FIXED, 1),  # DW_FORM_addrx1
        0x2A: (FormKind.ADDRESS_INDEX, _FIXED, 2),  # DW_FORM_addrx2
        0x2B: (FormKind.ADDRESS_INDEX, _FIXED, 3),  # DW_FORM_addrx3
        0x2C: (FormKind.ADDRESS_INDEX, _FIXED, 4),  # DW_FORM_addrx4
        0x1F01: (FormKind.ADDRESS_INDEX, _UNSIGNED, 0),  # DW_FORM_GNU_addr_index
        0x1F02: (FormKind.STRING_INDEX, _UNSIGNED, 0),  # DW_FORM_GNU_str_index
        0x1F20: (FormKind.ALTERNATE_REFERENCE, _FIXED, offset),  # DW_FORM_GNU_ref_alt
        0x1F21: (FormKind.ALTERNATE_STRING_OFFSET, _FIXED, offset),  # DW_FORM_GNU_strp_alt
        # DW_FORM_LLVM_addrx_offset
        0x2001: (FormKind.ADDRESS_INDEX_AND_OFFSET, _INDEX_AND_OFFSET, 0),
    }
    return Forms(rows)
