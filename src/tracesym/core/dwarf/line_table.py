"""A unit's line table: its header, its files and its program."""

import struct

from tracesym.base.errors import MalformedError
from tracesym.core.dwarf.encoding import Format, initial_length, unsigned
from tracesym.core.dwarf.line_program import LineProgram, Parameters
from tracesym.core.dwarf.source_paths import SourcePaths
from tracesym.core.dwarf.units import Unit


class LineTable:
    def __init__(self, unit: Unit) -> None:
        section, offset = unit.units.section("line"), unit.root.values["stmt_list"]
        size, offset_size, position = initial_length(section.read(offset, 12), 0)
        if len(data := section.read(offset, size)) < size:
            raise MalformedError("a line table is cut off")
        version, position = unsigned(data, position, 2)
        if not 2 <= version <= 5:
            raise MalformedError(f"unknown line table version {version}")
        header_size, position = unsigned(data, position + (2 if version == 5 else 0), offset_size)
        program, instruction_size = data[position + header_size :], data[position]
        position += 3 if version >= 4 else 2
        line_base, line_range, first_special = struct.unpack_from("bBB", data, position)
        files_at = position + 2 + first_special
        parameters = Parameters(
            instruction_size, line_base, line_range, data[position + 3 : files_at]
        )
        self.program = LineProgram(program, parameters)
        table_format = Format(version, unit.format.address_size, offset_size)
        self.paths = SourcePaths(unit, data, files_at, table_format)
