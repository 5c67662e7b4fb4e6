"""DWARF debugging information entries, and the abbreviations that define their layout (7.5.3)."""

from tracesym.base.errors import MalformedError
from tracesym.core.cursor import Cursor
from tracesym.core.dwarf.forms import Form, FormKind, Value, form_in

_TAG_SUBPROGRAM, _TAG_INLINED_SUBROUTINE = 0x2E, 0x1D
_TAG_LEXICAL_BLOCK, _TAG_MODULE, _TAG_NAMESPACE = 0x0B, 0x1E, 0x39

_AT_SIBLING, _AT_NAME = 0x01, 0x03
_AT_LOW_PC, _AT_HIGH_PC, _AT_RANGES = 0x11, 0x12, 0x55
_AT_ABSTRACT_ORIGIN, _AT_DECL_LINE, _AT_SPECIFICATION = 0x31, 0x3B, 0x47
_AT_CALL_FILE, _AT_CALL_LINE, _AT_GNU_DISCRIMINATOR = 0x58, 0x59, 0x2136
_AT_LINKAGE_NAME, _AT_MIPS_LINKAGE_NAME = 0x6E, 0x2007

_FORM_IMPLICIT_CONST = 0x21
_LARGE_CODE = 1 << 12
"""DWARF abbreviation codes below this are kept in a list, since compilers count from 1."""
_UNIT_REFERENCE = FormKind.UNIT_REFERENCE


class Entry:
    """A DWARF entry's addresses, names and source position. A missing attribute is None or 0."""

    def __init__(self) -> None:
        self.low_pc: Value | None = None
        self.high_pc: Value | None = None
        self.ranges: Value | None = None
        self.name: Value | None = None
        self.linkage_name: Value | None = None
        self.abstract_origin: Value | None = None
        self.specification: Value | None = None
        self.sibling = self.decl_line = self.call_file = self.call_line = self.discriminator = 0

    def set(self, attribute: int, value: Value) -> None:
        if attribute == _AT_LOW_PC:
            self.low_pc = value
        elif attribute == _AT_HIGH_PC:
            self.high_pc = value
        elif attribute == _AT_RANGES:
            self.ranges = value
        elif attribute == _AT_NAME:
            self.name = value
        elif attribute == _AT_LINKAGE_NAME or attribute == _AT_MIPS_LINKAGE_NAME:
            self.linkage_name = value
        elif attribute == _AT_ABSTRACT_ORIGIN:
            self.abstract_origin = value
        elif attribute == _AT_SPECIFICATION:
            self.specification = value
        elif attribute == _AT_SIBLING:
            self.sibling = value.number
        elif attribute == _AT_DECL_LINE:
            self.decl_line = value.number
        elif attribute == _AT_CALL_FILE:
            self.call_file = value.number
        elif attribute == _AT_CALL_LINE:
            self.call_line = value.number
        elif attribute == _AT_GNU_DISCRIMINATOR:
            self.discriminator = value.number


class Specification:
    """One attribute of a DWARF abbreviation. `constant` is the value of DW_FORM_implicit_const."""

    attribute: int
    form: Form
    constant: int

    def read(self, cursor: Cursor) -> Value:
        value = self.form.read(cursor)
        value.number |= self.constant
        return value


class Abbreviation:
    """A DWARF abbreviation: the tag and the attribute forms that several entries share.

    Methods that read an entry expect a cursor just past the entry's abbreviation code.
    """

    def __init__(self, cursor: Cursor, forms: dict[int, Form]) -> None:
        """Parse a declaration in `.debug_abbrev`, starting just after its abbreviation code."""
        tag = cursor.varint()
        self.has_children = cursor.byte() != 0
        self.is_function = tag == _TAG_SUBPROGRAM
        self.is_inlined = tag == _TAG_INLINED_SUBROUTINE
        self.has_code = self.can_be_jumped = False
        self._specifications: list[Specification] = []
        self._is_fixed, self._size = True, 0
        is_scope = tag == _TAG_NAMESPACE or tag == _TAG_MODULE or tag == _TAG_LEXICAL_BLOCK
        self._read_specifications(cursor, forms, is_scope)

    def _read_specifications(self, cursor: Cursor, forms: dict[int, Form], is_scope: bool) -> None:
        while True:
            attribute = cursor.varint()
            form_number = cursor.varint()
            if not attribute and not form_number:
                break
            form = forms.get(form_number) or form_in(forms, form_number)
            specification = Specification.__new__(Specification)
            specification.attribute, specification.form, specification.constant = attribute, form, 0
            if form_number == _FORM_IMPLICIT_CONST:
                specification.constant = cursor.signed_varint()
            self._specifications.append(specification)
            self._is_fixed &= form.is_fixed
            self._size += form.size
            if attribute == _AT_HIGH_PC or attribute == _AT_RANGES:
                self.has_code = self.is_function or self.is_inlined
            elif attribute == _AT_SIBLING and form.kind is _UNIT_REFERENCE:
                self.can_be_jumped = self.has_children and not is_scope

    def read(self, cursor: Cursor) -> Entry:
        entry = Entry()
        for specification in self._specifications:
            entry.set(specification.attribute, specification.read(cursor))
        return entry

    def read_all(self, cursor: Cursor) -> dict[int, Value]:
        """Read all of a DWARF entry's attribute values, keyed by attribute number."""
        values = {}
        for specification in self._specifications:
            values[specification.attribute] = specification.read(cursor)
        return values

    def skip(self, cursor: Cursor) -> None:
        if self._is_fixed:
            cursor.skip(self._size)
        else:
            for specification in self._specifications:
                specification.form.skip(cursor)

    def sibling(self, cursor: Cursor) -> int:
        """Return a DWARF entry's DW_AT_sibling, to skip its children. Requires `can_be_jumped`."""
        for specification in self._specifications:
            if specification.attribute == _AT_SIBLING:
                return specification.read(cursor).number
            specification.form.skip(cursor)
        return 0


class Abbreviations:
    """A DWARF abbreviation table. It is scanned lazily, and parses only what is used."""

    def __init__(self, cursor: Cursor, forms: dict[int, Form]) -> None:
        self._cursor = cursor
        self._forms = forms
        self._positions: dict[int, int] = {}
        self._searched = cursor.position
        self._by_code: list[Abbreviation | None] = []
        self._by_large_code: dict[int, Abbreviation] = {}

    def get(self, code: int) -> Abbreviation:
        if code >= _LARGE_CODE:
            if code not in self._by_large_code:
                self._by_large_code[code] = self._read(code)
            return self._by_large_code[code]
        index = code
        while len(self._by_code) <= index:
            self._by_code.append(None)
        abbreviation = self._by_code[index]
        if abbreviation is None:
            abbreviation = self._by_code[index] = self._read(code)
        return abbreviation

    def _read(self, code: int) -> Abbreviation:
        cursor = self._cursor
        while code not in self._positions:
            cursor.seek(self._searched)
            declared = cursor.varint()
            if not declared:
                raise MalformedError(f"abbreviation {code} is not declared")
            position = cursor.position
            _skip_declaration(cursor)
            self._positions.setdefault(declared, position)
            self._searched = cursor.position
        cursor.seek(self._positions[code])
        return Abbreviation(cursor, self._forms)


def _skip_declaration(cursor: Cursor) -> None:
    cursor.varint()  # Skip the tag.
    cursor.skip(1)  # Skip the has-children flag.
    attribute = form = 1
    while attribute or form:
        attribute = cursor.varint()
        form = cursor.varint()
        if form == _FORM_IMPLICIT_CONST:
            cursor.varint()
