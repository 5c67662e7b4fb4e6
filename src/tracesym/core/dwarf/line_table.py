"""A unit's line table: its header, its files and its program."""

import re
import struct
from typing import Any, NamedTuple

from tracesym.base.errors import MalformedError
from tracesym.core.dwarf import forms
from tracesym.core.dwarf.encoding import Format, cstring, initial_length, uleb, unsigned
from tracesym.core.dwarf.forms import Kind
from tracesym.core.dwarf.line_program import LineProgram, Parameters
from tracesym.core.dwarf.units import Unit
from tracesym.model.frames import text_of

_PATH, _DIRECTORY_INDEX = 1, 2
_ABSOLUTE = re.compile(rb"/|[A-Za-z]:[/\\]|\\\\")


class _Entry(NamedTuple):
    """A file or a folder, whose name is not fetched until it is needed."""

    name: int | bytes = b""
    kind: Kind = Kind.STRING
    folder: int = 0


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


class SourcePaths(dict[int, str]):
    """Paths by file number, joined as llvm-symbolizer joins them. Empty for an unknown number."""

    def __init__(self, unit: Unit, data: bytes, position: int, table_format: Format) -> None:
        self._unit = unit
        self._version = table_format.version
        if self._version == 5:
            self._folders, position = _version_5_entries(data, position, table_format)
            self._files, _ = _version_5_entries(data, position, table_format)
        else:
            self._folders, self._files = _version_4_entries(data, position)

    def __missing__(self, number: int) -> str:
        path = self[number] = text_of(self._joined(number))
        return path

    def _joined(self, number: int) -> bytes:
        name = self._name(self._files, number)
        if not name or _ABSOLUTE.match(name):
            return name
        folder_number = self._files[number].folder
        parts = [self._name(self._folders, folder_number), name]
        is_unit_folder = self._version == 5 and folder_number == 0
        if not is_unit_folder and not _ABSOLUTE.match(parts[0]):
            parts.insert(0, self._unit.root.string("comp_dir"))
        path = b""
        for part in filter(None, parts):
            path += part if not path or path.endswith(b"/") else b"/" + part
        return path

    def _name(self, entries: list[_Entry], number: int) -> bytes:
        if not 0 <= number < len(entries):
            return b""
        return self._unit.string(entries[number].kind, entries[number].name)


def _version_5_entries(
    data: bytes, position: int, table_format: Format
) -> tuple[list[_Entry], int]:
    readers, kinds = [], {}
    field_count, position = unsigned(data, position, 1)
    for _ in range(field_count):
        content, position = uleb(data, position)
        form_number, position = uleb(data, position)
        form = forms.name_of(form_number)
        readers.append((content, forms.reader(form, table_format)))
        kinds[content] = forms.KINDS.get(form, Kind.CONSTANT)
    count, position = uleb(data, position)
    if count and (_PATH not in kinds or kinds.get(_DIRECTORY_INDEX)):
        raise MalformedError("a line table's files have no names, or folders that are no numbers")
    entries = []
    values: dict[int, Any] = {}
    for _ in range(min(count, len(data))):
        for content, reader in readers:
            values[content], position = reader(data, position)
        entries.append(_Entry(values[_PATH], kinds[_PATH], values.get(_DIRECTORY_INDEX, 0)))
    return entries, position


def _version_4_entries(data: bytes, position: int) -> tuple[list[_Entry], list[_Entry]]:
    folders, files = [_Entry()], [_Entry()]  # Both lists count from 1.
    while data[position]:
        name, position = cstring(data, position)
        folders.append(_Entry(name))
    position += 1
    while data[position]:
        name, position = cstring(data, position)
        folder, position = uleb(data, position)
        files.append(_Entry(name, folder=folder))
        position = uleb(data, uleb(data, position)[1])[1]  # Past the time and the size.
    return folders, files
