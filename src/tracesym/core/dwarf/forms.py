"""How attribute values are encoded."""

from collections.abc import Callable
from enum import IntEnum
from functools import cache, partial
from typing import Any, TypeAlias

from elftools.dwarf.enums import ENUM_DW_FORM

from tracesym.base.errors import MalformedError
from tracesym.core.dwarf.encoding import Format, cstring, sleb, uleb, unsigned

Reader: TypeAlias = Callable[[bytes, int], tuple[Any, int]]

NAMES: dict[int, str] = {
    number: name.removeprefix("DW_FORM_")
    for name, number in ENUM_DW_FORM.items()
    if isinstance(number, int)
} | {
    0x04: "block4",
    0x1A: "strx",
    0x1F01: "GNU_addr_index",
    0x1F02: "GNU_str_index",
    0x2001: "LLVM_addrx_offset",
}


class Kind(IntEnum):
    """What a value must be looked up in, if anything."""

    CONSTANT = 0
    ADDRESS = 1
    ADDRESS_INDEX = 2
    STRING = 3
    STRING_OFFSET = 4
    LINE_STRING_OFFSET = 5
    STRING_INDEX = 6
    ALTERNATE_STRING_OFFSET = 7
    UNIT_REFERENCE = 8
    SECTION_REFERENCE = 9
    ALTERNATE_REFERENCE = 10
    RANGE_LIST_INDEX = 11
    ADDRESS_INDEX_AND_OFFSET = 12


KINDS: dict[str, Kind] = {
    form: kind
    for kind, forms in {
        Kind.ADDRESS: "addr",
        Kind.ADDRESS_INDEX: "addrx addrx1 addrx2 addrx3 addrx4 GNU_addr_index",
        Kind.ADDRESS_INDEX_AND_OFFSET: "LLVM_addrx_offset",
        Kind.STRING: "string",
        Kind.STRING_OFFSET: "strp",
        Kind.LINE_STRING_OFFSET: "line_strp",
        Kind.STRING_INDEX: "strx strx1 strx2 strx3 strx4 GNU_str_index",
        Kind.ALTERNATE_STRING_OFFSET: "GNU_strp_alt strp_sup",
        Kind.UNIT_REFERENCE: "ref1 ref2 ref4 ref8 ref_udata",
        Kind.SECTION_REFERENCE: "ref_addr",
        Kind.ALTERNATE_REFERENCE: "GNU_ref_alt ref_sup4 ref_sup8",
        Kind.RANGE_LIST_INDEX: "rnglistx",
    }.items()
    for form in forms.split()
}


@cache
def fixed_sizes(unit_format: Format) -> dict[str, int]:
    version, address_size, offset_size = unit_format
    sizes = [
        (0, "flag_present implicit_const"),
        (1, "data1 flag ref1 strx1 addrx1"),
        (2, "data2 ref2 strx2 addrx2"),
        (3, "strx3 addrx3"),
        (4, "data4 ref4 strx4 addrx4 ref_sup4"),
        (8, "data8 ref8 ref_sig8 ref_sup8"),
        (16, "data16"),
        (address_size, "addr"),
        (offset_size, "strp line_strp sec_offset strp_sup GNU_strp_alt GNU_ref_alt"),
        (address_size if version == 2 else offset_size, "ref_addr"),
    ]
    return {form: size for size, forms in sizes for form in forms.split()}


def name_of(number: int) -> str:
    if number not in NAMES:
        raise MalformedError(f"unknown DWARF form {number:#x}")
    return NAMES[number]


def reader(form: str, unit_format: Format) -> Reader:
    """Reads one value of a form. Blocks are skipped, since no lookup needs one."""
    if (size := fixed_sizes(unit_format).get(form)) is not None:
        return partial(unsigned, size=size)
    if form == "indirect":
        return partial(_indirect, unit_format)
    return _VARIABLE_SIZE.get(form, uleb)


def _skip_block(length_reader: Reader, data: bytes, position: int) -> tuple[int, int]:
    length, position = length_reader(data, position)
    return 0, position + length


def _skip_expression(data: bytes, position: int) -> tuple[int, int]:
    length = data[position]
    return (0, position + 1 + length) if length < 0x80 else _skip_block(uleb, data, position)


def _index_and_offset(data: bytes, position: int) -> tuple[int, int]:
    index, position = uleb(data, position)
    offset, position = unsigned(data, position, 4)
    return index << 32 | offset, position


def _indirect(unit_format: Format, data: bytes, position: int) -> tuple[Any, int]:
    number, position = uleb(data, position)
    if (form := name_of(number)) == "indirect":
        raise MalformedError("an indirect form leads to another")
    return reader(form, unit_format)(data, position)


_VARIABLE_SIZE: dict[str, Reader] = {
    "string": cstring,
    "sdata": sleb,
    "LLVM_addrx_offset": _index_and_offset,
    "exprloc": _skip_expression,
    "block": _skip_expression,
    **{f"block{n}": partial(_skip_block, partial(unsigned, size=n)) for n in (1, 2, 4)},
}
