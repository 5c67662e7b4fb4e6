"""The addresses that an entry or a unit covers."""

import struct
from collections.abc import Iterator
from typing import TypeAlias

from tracesym.base.errors import MalformedError
from tracesym.core.dwarf.abbreviations import Abbreviation, Values
from tracesym.core.dwarf.encoding import initial_length, uleb, unsigned
from tracesym.core.dwarf.forms import Kind
from tracesym.core.dwarf.units import Unit
from tracesym.core.sections import Section

Range: TypeAlias = tuple[int, int]

_PAIRS = {4: struct.Struct("<II"), 8: struct.Struct("<QQ")}
_END_OF_LIST, _BASE_ADDRESSX, _STARTX_ENDX, _STARTX_LENGTH = range(4)
_OFFSET_PAIR, _BASE_ADDRESS, _START_END, _START_LENGTH = range(4, 8)


def ranges_of(unit: Unit, abbreviation: Abbreviation, values: Values) -> list[Range]:
    kinds = abbreviation.kinds
    if "high_pc" in values and "low_pc" in values:
        low, high = unit.address(kinds["low_pc"], values["low_pc"]), values["high_pc"]
        is_length = kinds["high_pc"] == Kind.CONSTANT
        return [(low, low + high if is_length else unit.address(kinds["high_pc"], high))]
    if "ranges" not in values:
        return []
    offset = values["ranges"]
    if unit.format.version < 5:
        return _version_4_list(unit, offset)
    if kinds["ranges"] == Kind.RANGE_LIST_INDEX:
        size = unit.format.offset_size
        header_size = 2 * size + 4
        base = unit.root.values.get("rnglists_base", header_size)
        offset = base + unit.table_item("rnglists", base, offset, size)
    return _version_5_list(unit, offset)


def _version_4_list(unit: Unit, offset: int) -> list[Range]:
    if unit.skeleton:
        offset += unit.skeleton.root.values.get("ranges_base", 0)
    data, start = (unit.skeleton or unit).units.section("ranges").view()
    pair = _PAIRS[unit.format.address_size]
    new_base_mark = (1 << 8 * unit.format.address_size) - 1
    ranges, base, position = [], unit.base_address, start + offset
    while (bounds := pair.unpack_from(data, position)) != (0, 0):
        if bounds[0] == new_base_mark:
            base = bounds[1]
        else:
            ranges.append((base + bounds[0], base + bounds[1]))
        position += pair.size
    return ranges


def _version_5_list(unit: Unit, offset: int) -> list[Range]:
    data, start = unit.units.section("rnglists").view()
    address_size = unit.format.address_size
    ranges, base, position = [], unit.base_address, start + offset
    while (kind := data[position]) != _END_OF_LIST:
        if kind == _OFFSET_PAIR:
            low, position = uleb(data, position + 1)
            high, position = uleb(data, position)
            ranges.append((base + low, base + high))
            continue
        if kind > _START_LENGTH:
            raise MalformedError(f"unknown range list entry {kind}")
        if kind >= _BASE_ADDRESS:
            low, position = unsigned(data, position + 1, address_size)
        else:
            index, position = uleb(data, position + 1)
            low = unit.address(Kind.ADDRESS_INDEX, index)
        if kind in (_BASE_ADDRESS, _BASE_ADDRESSX):
            base = low
        elif kind == _START_END:
            high, position = unsigned(data, position, address_size)
            ranges.append((low, high))
        else:
            number, position = uleb(data, position)
            is_index = kind == _STARTX_ENDX
            ranges.append(
                (low, unit.address(Kind.ADDRESS_INDEX, number) if is_index else low + number)
            )
    return ranges


def listed_unit_ranges(aranges: Section) -> Iterator[tuple[int, list[Range]]]:
    """Each unit's offset and ranges, as `.debug_aranges` lists them."""
    data = aranges.read(0, aranges.size)
    start = 0
    while start < len(data):
        end, offset_size, position = initial_length(data, start)
        unit_offset, position = unsigned(data, position + 2, offset_size)
        if (pair := _PAIRS.get(data[position])) is None:
            raise MalformedError(f"addresses of {data[position]} bytes")
        first = position + 2 + (start - position - 2) % pair.size
        pairs = pair.iter_unpack(data[first:end])
        yield unit_offset, [(low, low + length) for low, length in pairs if length]
        start = end
