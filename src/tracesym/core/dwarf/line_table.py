"""The header of a DWARF unit's line table, with its directories and files (6.2.4)."""

from tracesym.base.errors import MalformedError
from tracesym.core.cursor import Cursor
from tracesym.core.dwarf.addresses import Addresses
from tracesym.core.dwarf.entries import Value
from tracesym.core.dwarf.forms import Format, FormKind, Forms, forms_of
from tracesym.core.dwarf.line_program import LineProgram, Parameters, Rows
from tracesym.core.dwarf.units import Unit
from tracesym.core.vector import Vector

_LNCT_PATH, _LNCT_DIRECTORY_INDEX, _LNCT_MD5 = 1, 2, 5
_CONSTANT, _STRING = FormKind.CONSTANT, FormKind.STRING
_USUAL_FILES = 128


class Files:
    """The files or directories of a line table, as parallel lists. No name is read until needed."""

    def __init__(self) -> None:
        self.name_kinds = Vector(_USUAL_FILES)
        self.names = Vector(_USUAL_FILES)
        self.folders = Vector(_USUAL_FILES)
        self.md5s = Vector(_USUAL_FILES)
        """The position of each file's MD5 in the line table, or 0 if it has none."""
        self.count = 0

    def add(self, name_kind: int, name: int, folder: int, md5: int) -> None:
        self.name_kinds.append(name_kind)
        self.names.append(name)
        self.folders.append(folder)
        self.md5s.append(md5)
        self.count += 1


class LineTable:
    def __init__(self, unit: Unit, offset: int) -> None:
        self._unit = unit
        section = unit.units.section("line")
        self._cursor = Cursor(section.window(offset, section.table_size(offset)))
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
        if self._version == 5:
            forms = forms_of(Format(self._version, self._unit.address_size, offset_size))
            self._folders = _described_list(cursor, forms)
            self._files = _described_list(cursor, forms)
        else:
            self._folders = _plain_list(cursor, False)
            self._files = _plain_list(cursor, True)

    def rows(self, addresses: Addresses) -> Rows:
        self._cursor.seek(self._program_start)
        return LineProgram(self._parameters, addresses).run(self._cursor)

    def path(self, number: int) -> bytes:
        """Return a source file's path as llvm-symbolizer builds it, or b"" if it is unknown."""
        name = self._name(self._files, number)
        if not name or _is_absolute(name):
            return name
        folder_number = self._files.folders.items[number]
        folder = self._name(self._folders, folder_number)
        is_unit_folder = self._version == 5 and folder_number == 0
        if not is_unit_folder and not _is_absolute(folder):
            folder = _joined(self._unit.string(self._unit.comp_dir), folder)
        return _joined(folder, name)

    def md5(self, number: int) -> bytes:
        """Return the MD5 of a source file at compile time, or b"" if none was recorded."""
        if number >= self._files.count or not self._files.md5s.items[number]:
            return b""
        self._cursor.seek(self._files.md5s.items[number])
        return self._cursor.take(16)

    def _name(self, files: Files, number: int) -> bytes:
        if number >= files.count:
            return b""
        name = Value(files.name_kinds.items[number], files.names.items[number])
        if name.kind != _STRING:
            return self._unit.string(name)
        self._cursor.seek(name.number)
        return self._cursor.string()


def _is_absolute(path: bytes) -> bool:
    """Return whether a path is absolute on Unix or on Windows."""
    has_drive = path[1:3] in (b":/", b":\\") and path[:1].isalpha()
    return has_drive or path.startswith((b"/", b"\\\\"))


def _joined(folder: bytes, name: bytes) -> bytes:
    if not folder or not name or folder.endswith(b"/"):
        return folder + name
    return folder + b"/" + name


def _described_list(cursor: Cursor, forms: Forms) -> Files:
    """Read a DWARF 5 file or directory list, which starts with the format of its items."""
    contents, item_forms = [], []
    for _ in range(cursor.byte()):
        contents.append(cursor.varint())
        item_forms.append(forms.checked(cursor.varint()))
    count = cursor.varint()
    if count > cursor.end - cursor.position or (count and _LNCT_PATH not in contents):
        raise MalformedError("a line table's files are cut off, or have no names")
    files = Files()
    for _ in range(count):
        name_kind = name = folder = md5 = 0
        for index in range(len(contents)):
            content, form = contents[index], forms.actual(item_forms[index], cursor)
            start = cursor.position
            number = forms.read(form, cursor)
            if content == _LNCT_PATH:
                name_kind, name = forms.kinds[form], number
            elif content == _LNCT_DIRECTORY_INDEX:
                if forms.kinds[form] != _CONSTANT:
                    raise MalformedError("a line table's folders are not numbers")
                folder = number
            elif content == _LNCT_MD5 and forms.sizes[form] == 16:
                md5 = start
        files.add(name_kind, name, folder, md5)
    return files


def _plain_list(cursor: Cursor, is_of_files: bool) -> Files:
    """Read a DWARF 2 to 4 file or directory list. Items count from 1; an empty name ends it."""
    files = Files()
    files.add(0, 0, 0, 0)
    while True:
        name, folder = cursor.position, 0
        cursor.skip_string()
        if cursor.position == name + 1:
            return files
        if is_of_files:
            folder = cursor.varint()
            cursor.varint()  # Skip the modification time.
            cursor.varint()  # Skip the file size.
        files.add(_STRING, name, folder, 0)
