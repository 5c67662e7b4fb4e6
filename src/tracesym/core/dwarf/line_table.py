"""The header of a DWARF unit's line table, with its directories and files (6.2.4)."""

import re

from tracesym.base.errors import MalformedError
from tracesym.core.cursor import Cursor
from tracesym.core.dwarf.addresses import Addresses
from tracesym.core.dwarf.forms import Form, Format, FormKind, Value, form_in, forms_of
from tracesym.core.dwarf.line_program import LineProgram, Parameters, Rows
from tracesym.core.dwarf.units import Unit

_LNCT_PATH, _LNCT_DIRECTORY_INDEX, _LNCT_MD5 = 1, 2, 5
_FORM_STRING = 0x08
_ABSOLUTE = re.compile(rb"/|[A-Za-z]:[/\\]|\\\\")


class File:
    """A file or directory in a DWARF line table. The name is not read until it is needed."""

    def __init__(self) -> None:
        self.name: Value | None = None
        self.folder = 0
        self.md5 = b""


class LineTable:
    def __init__(self, unit: Unit, offset: int) -> None:
        self._unit = unit
        section = unit.units.section("line")
        self._cursor = Cursor(section.read(offset, section.table_size(offset)))
        self._read_header(self._cursor)

    def _read_header(self, cursor: Cursor) -> None:
        length, offset_size = cursor.initial_length()
        if length > cursor.end - cursor.position:
            raise MalformedError("a line table is cut off")
        self._version = cursor.fixed(2)
        if not 2 <= self._version <= 5:
            raise MalformedError(f"unknown line table version {self._version}")
        if self._version == 5:
            cursor.skip(2)  # Skip address_size and segment_selector_size.
        header_length = cursor.fixed(offset_size)
        self._program_start = cursor.after(header_length)
        minimum_instruction_length = cursor.byte()
        if self._version >= 4:
            cursor.skip(1)  # Skip maximum_operations_per_instruction.
        cursor.skip(1)  # Skip default_is_stmt.
        line_base = int.from_bytes(cursor.take(1), signed=True)
        line_range = cursor.byte()
        opcode_lengths = cursor.take(max(cursor.byte(), 1) - 1)
        self._parameters = Parameters(
            minimum_instruction_length, line_base, line_range, opcode_lengths
        )
        forms = forms_of(Format(self._version, self._unit.address_size, offset_size))
        if self._version == 5:
            self._folders = _described_list(cursor, forms)
            self._files = _described_list(cursor, forms)
        else:
            self._folders = _plain_list(cursor, forms[_FORM_STRING], False)
            self._files = _plain_list(cursor, forms[_FORM_STRING], True)

    def rows(self, addresses: Addresses) -> Rows:
        self._cursor.seek(self._program_start)
        return LineProgram(self._parameters, addresses).run(self._cursor)

    def path(self, number: int) -> bytes:
        """Return a source file's path as llvm-symbolizer builds it, or b"" if it is unknown."""
        name = self._name(self._files, number)
        if not name or _ABSOLUTE.match(name):
            return name
        folder_number = self._files[number].folder
        parts = [self._name(self._folders, folder_number), name]
        is_unit_folder = self._version == 5 and folder_number == 0
        if not is_unit_folder and not _ABSOLUTE.match(parts[0]):
            parts.insert(0, self._unit.string(self._unit.comp_dir))
        path = b""
        for part in filter(None, parts):
            path += part if not path or path.endswith(b"/") else b"/" + part
        return path

    def md5(self, number: int) -> bytes:
        """Return the MD5 of a source file at compile time, or b"" if none was recorded."""
        return self._files[number].md5 if number < len(self._files) else b""

    def _name(self, files: list[File], number: int) -> bytes:
        return self._unit.string(files[number].name) if number < len(files) else b""


def _described_list(cursor: Cursor, forms: dict[int, Form]) -> list[File]:
    """Read a DWARF 5 file or directory list, which starts with the format of its items."""
    contents, item_forms = [], []
    for _ in range(cursor.byte()):
        contents.append(cursor.varint())
        item_forms.append(form_in(forms, cursor.varint()))
    count = cursor.varint()
    if count > cursor.end - cursor.position or (count and _LNCT_PATH not in contents):
        raise MalformedError("a line table's files are cut off, or have no names")
    files = []
    for _ in range(count):
        file = File()
        for index in range(len(contents)):
            form = item_forms[index]
            if contents[index] == _LNCT_PATH:
                file.name = form.read(cursor)
            elif contents[index] == _LNCT_DIRECTORY_INDEX:
                if form.kind is not FormKind.CONSTANT:
                    raise MalformedError("a line table's folders are not numbers")
                file.folder = form.read(cursor).number
            elif contents[index] == _LNCT_MD5 and form.size == 16:
                file.md5 = cursor.take(16)
            else:
                form.skip(cursor)
        files.append(file)
    return files


def _plain_list(cursor: Cursor, string: Form, is_of_files: bool) -> list[File]:
    """Read a DWARF 2 to 4 file or directory list. Items count from 1; an empty name ends it."""
    files = [File()]
    while True:
        file = File()
        file.name = string.read(cursor)
        if not file.name.text:
            return files
        if is_of_files:
            file.folder = cursor.varint()
            cursor.varint()  # Skip the modification time.
            cursor.varint()  # Skip the file size.
        files.append(file)
