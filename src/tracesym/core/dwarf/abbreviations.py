"""Abbreviations, each compiled once into a plan for reading or skipping its entries."""

import re
import struct
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from elftools.dwarf.enums import ENUM_DW_AT, ENUM_DW_TAG

from tracesym.base.errors import MalformedError
from tracesym.core.dwarf import forms
from tracesym.core.dwarf.encoding import Format, sleb, uleb
from tracesym.core.dwarf.forms import Kind
from tracesym.core.sections import Section

Values: TypeAlias = dict[str, Any]

# The attributes that lookups use. Vendors' forerunners go by the standard's names.
_ATTRIBUTES: dict[int, str] = {
    ENUM_DW_AT[f"DW_AT_{name}"]: name.removeprefix("GNU_").removeprefix("MIPS_")
    for name in (
        "sibling", "low_pc", "high_pc", "ranges",
        "name", "linkage_name", "MIPS_linkage_name", "decl_line",
        "abstract_origin", "specification", "call_file", "call_line", "GNU_discriminator",
        "stmt_list", "comp_dir", "str_offsets_base", "addr_base", "rnglists_base",
        "dwo_name", "GNU_dwo_name", "GNU_dwo_id", "GNU_addr_base", "GNU_ranges_base",
    )
}  # fmt: skip
_TEXTS = ("", "name", "linkage_name", "comp_dir", "dwo_name")
_SUBPROGRAM = ENUM_DW_TAG["DW_TAG_subprogram"]
_INLINED = ENUM_DW_TAG["DW_TAG_inlined_subroutine"]
_SCOPES = {ENUM_DW_TAG[f"DW_TAG_{name}"] for name in ("namespace", "module", "lexical_block")}
_STRUCT_CODES = {1: "B", 2: "H", 4: "I", 8: "Q"}

_NUMBER, _NONZERO = rb"[\x80-\xff]*+[\x00-\x7f]", rb"[\x80-\xff]*+[\x01-\x7f]"
_DECLARATION = re.compile(
    # A code; then a tag, a flag for children, and attributes with forms. 0x21 has a value too.
    rb"(%b)(%b[\x00\x01](?:%b(?:\x21%b|%b))*+)\x00\x00"
    % (_NONZERO, _NUMBER, _NONZERO, _NUMBER, _NONZERO)
)


class _Step(NamedTuple):
    """Attributes of fixed sizes, and then perhaps one that takes a reader."""

    fixed: struct.Struct
    names: tuple[str, ...]
    reader: forms.Reader | None
    reader_name: str


class Abbreviation:
    """The shape that many entries share."""

    def __init__(self, declaration: bytes, unit_format: Format) -> None:
        tag, position = uleb(declaration, 0)
        self.has_children = bool(declaration[position])
        self.kinds: dict[str, Kind] = {}
        self._constants: Values = {}
        self._steps = list(self._plan(declaration, position + 1, unit_format))
        self._skips = [(step.fixed.size, step.reader) for step in self._steps]
        has_code = "ranges" in self.kinds or "high_pc" in self.kinds
        self.is_inlined = tag == _INLINED
        self.is_function = tag == _SUBPROGRAM
        self.has_code = has_code and (self.is_function or self.is_inlined)
        self.can_be_jumped = (
            self.has_children
            and self.kinds.get("sibling") == Kind.UNIT_REFERENCE
            and tag not in _SCOPES
        )
        first = self._steps[0]
        self.size = None if first.reader else first.fixed.size
        """Of an entry's attributes, if all entries have the same."""
        self.sibling_offset = None
        """Of a four-byte sibling reference, if all entries have it in the same place."""
        if self.size is not None and first.names[-1:] == ("sibling",):
            self.sibling_offset = self.size - 4 if first.fixed.format.endswith("I") else None

    def read(self, data: bytes, position: int) -> tuple[Values, int]:
        values = self._constants.copy()
        for fixed, names, reader, reader_name in self._steps:
            if names:
                values.update(zip(names, fixed.unpack_from(data, position)))  # noqa: B905
            position += fixed.size
            if reader:
                values[reader_name], position = reader(data, position)
        return values, position

    def skip(self, data: bytes, position: int) -> int:
        for size, reader in self._skips:
            position = reader(data, position + size)[1] if reader else position + size
        return position

    def _plan(self, declaration: bytes, position: int, unit_format: Format) -> Iterator[_Step]:
        sizes = forms.fixed_sizes(unit_format)
        layout, names = "<", []
        while position < len(declaration):
            attribute, position = uleb(declaration, position)
            form_number, position = uleb(declaration, position)
            name, form = _ATTRIBUTES.get(attribute, ""), forms.name_of(form_number)
            size = sizes.get(form)
            self.kinds[name] = forms.KINDS.get(form, Kind.CONSTANT)
            if form == "string" and name not in _TEXTS:
                raise MalformedError(f"DW_AT_{name} is not a number")
            if form == "implicit_const":
                self._constants[name], position = sleb(declaration, position)
            elif size is not None and not name:
                layout += f"{size}x"
            elif size in _STRUCT_CODES:
                layout += _STRUCT_CODES[size]
                names.append(name)
            else:
                yield _Step(struct.Struct(layout), (*names,), forms.reader(form, unit_format), name)
                layout, names = "<", []
        yield _Step(struct.Struct(layout), (*names,), None, "")


# Units of one program mostly declare the same abbreviations, under other codes.
_compiled = lru_cache(maxsize=1 << 14)(Abbreviation)


class Abbreviations(dict[int, Abbreviation]):
    """One table, by code. It is split and compiled only as far as it is used."""

    def __init__(self, section: Section, offset: int, unit_format: Format) -> None:
        self._buffer, start = section.view()
        self._position = start + offset
        self._format = unit_format
        self._declarations: dict[int, bytes] = {}

    def __missing__(self, code: int) -> Abbreviation:
        while code not in self._declarations:
            if not (match := _DECLARATION.match(self._buffer, self._position)):
                raise MalformedError(f"abbreviation {code} is not declared")
            self._declarations[uleb(match[1], 0)[0]] = bytes(match[2])
            self._position = match.end()
        abbreviation = self[code] = _compiled(self._declarations[code], self._format)
        return abbreviation
