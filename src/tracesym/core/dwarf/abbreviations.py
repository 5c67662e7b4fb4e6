# cython: wraparound=False, nonecheck=False
"""DWARF abbreviations, which give the tag and the attribute forms that entries share (7.5.3)."""

from tracesym.base.errors import MalformedError
from tracesym.core.cursor import Cursor
from tracesym.core.dwarf.forms import FormKind, Forms
from tracesym.core.vector import Vector

_TAG_SUBPROGRAM, _TAG_INLINED_SUBROUTINE = 0x2E, 0x1D
_TAG_LEXICAL_BLOCK, _TAG_MODULE, _TAG_NAMESPACE = 0x0B, 0x1E, 0x39
_AT_SIBLING, _AT_HIGH_PC, _AT_RANGES = 0x01, 0x12, 0x55
_FORM_IMPLICIT_CONST = 0x21
_UNIT_REFERENCE = FormKind.UNIT_REFERENCE

_LARGE_CODE = 1 << 14
"""A code below this is a list index, since compilers count from 1. Larger codes are renumbered."""
_USUAL_CODES, _USUAL_SPECIFICATIONS = 512, 1024

# These are the cells of a parsed abbreviation, and the bits of its _TRAITS cell.
_TRAITS, _SIZE, _FIRST, _END, _CELL_COUNT = range(5)
_HAS_CHILDREN, _IS_FUNCTION, _IS_INLINED, _HAS_CODE, _CAN_BE_JUMPED, _IS_FIXED = 1, 2, 4, 8, 16, 32


class Abbreviations:
    """A DWARF abbreviation table. It is scanned lazily, and parses only what is used.

    The public fields describe the abbreviation that `select` chose last.
    """

    def __init__(self, cursor: Cursor, forms: Forms) -> None:
        self.forms = forms
        self.has_children = self.is_function = self.is_inlined = self.has_code = False
        self.can_be_jumped = False
        """Whether an entry's DW_AT_sibling may be used to skip the entry's children."""
        self.is_fixed, self.size = False, 0
        """Whether all entries have one size, and that size."""
        self.attributes = Vector(_USUAL_SPECIFICATIONS)
        self.attribute_forms = Vector(_USUAL_SPECIFICATIONS)
        self.constants = Vector(_USUAL_SPECIFICATIONS)
        """The value of each attribute whose form is DW_FORM_implicit_const, or else 0."""
        self.first = self.end = 0
        """The range of the selected abbreviation's attributes in the three lists above."""
        self._cursor = cursor
        self._searched = cursor.position
        self._positions = Vector(_USUAL_CODES)
        """The position of each code's declaration, or 0 if the scan has not reached it."""
        self._cell_ends = Vector(_USUAL_CODES)
        """Where each code's cells end in `_cells`, or 0 if it has not been parsed."""
        self._cells = Vector(_USUAL_CODES)
        self._large_codes: dict[int, int] = {}

    def select(self, code: int) -> None:
        slot = self._slot(code)
        if not self._cell_ends.items[slot]:
            self._find(code, slot)
            self._parse()
            self._cell_ends.items[slot] = self._cells.size
        start = self._cell_ends.items[slot] - _CELL_COUNT
        traits = self._cells.items[start + _TRAITS]
        self.has_children = traits & _HAS_CHILDREN != 0
        self.is_function = traits & _IS_FUNCTION != 0
        self.is_inlined = traits & _IS_INLINED != 0
        self.has_code = traits & _HAS_CODE != 0
        self.can_be_jumped = traits & _CAN_BE_JUMPED != 0
        self.is_fixed = traits & _IS_FIXED != 0
        self.size = self._cells.items[start + _SIZE]
        self.first, self.end = self._cells.items[start + _FIRST], self._cells.items[start + _END]

    def _slot(self, code: int) -> int:
        """Return a code's index in `_positions` and `_cell_ends`, and make both lists that long."""
        slot = code if code < _LARGE_CODE else self._large_slot(code)
        while self._cell_ends.size <= slot:
            self._positions.append(0)
            self._cell_ends.append(0)
        return slot

    def _large_slot(self, code: int) -> int:
        return self._large_codes.setdefault(code, _LARGE_CODE + len(self._large_codes))

    def _find(self, code: int, slot: int) -> None:
        """Move the cursor to a code's declaration. If a code is declared twice, the first wins."""
        while not self._positions.items[slot]:
            self._cursor.seek(self._searched)
            declared = self._cursor.varint()
            if not declared:
                raise MalformedError(f"abbreviation {code} is not declared")
            declared_slot, position = self._slot(declared), self._cursor.position
            _skip_declaration(self._cursor)
            if not self._positions.items[declared_slot]:
                self._positions.items[declared_slot] = position
            self._searched = self._cursor.position
        self._cursor.seek(self._positions.items[slot])

    def _parse(self) -> None:
        """Parse the declaration at the cursor, and append its cells."""
        tag = self._cursor.varint()
        has_children = self._cursor.byte() != 0
        is_scope = tag == _TAG_NAMESPACE or tag == _TAG_MODULE or tag == _TAG_LEXICAL_BLOCK
        traits, size, first = _IS_FIXED, 0, self.attributes.size
        if has_children:
            traits |= _HAS_CHILDREN
        if tag == _TAG_SUBPROGRAM:
            traits |= _IS_FUNCTION
        elif tag == _TAG_INLINED_SUBROUTINE:
            traits |= _IS_INLINED
        while True:
            attribute = self._cursor.varint()
            form = self._cursor.varint()
            if not attribute and not form:
                break
            self._add_specification(attribute, self.forms.checked(form))
            size += self.forms.sizes[form]
            if not self.forms.is_fixed(form):
                traits &= ~_IS_FIXED
            if attribute == _AT_HIGH_PC or attribute == _AT_RANGES:
                if traits & (_IS_FUNCTION | _IS_INLINED):
                    traits |= _HAS_CODE
            elif attribute == _AT_SIBLING and self.forms.kinds[form] == _UNIT_REFERENCE:
                traits |= _CAN_BE_JUMPED if has_children and not is_scope else 0
        self._cells.append(traits)
        self._cells.append(size)
        self._cells.append(first)
        self._cells.append(self.attributes.size)

    def _add_specification(self, attribute: int, form: int) -> None:
        constant = self._cursor.signed_varint() if form == _FORM_IMPLICIT_CONST else 0
        self.attributes.append(attribute)
        self.attribute_forms.append(form)
        self.constants.append(constant)


def _skip_declaration(cursor: Cursor) -> None:
    cursor.varint()  # Skip the tag.
    cursor.skip(1)  # Skip the has-children flag.
    attribute = form = 1
    while attribute or form:
        attribute = cursor.varint()
        form = cursor.varint()
        if form == _FORM_IMPLICIT_CONST:
            cursor.varint()
