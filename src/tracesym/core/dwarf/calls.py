"""Joining DWARF's functions and line tables into the chain of inlined calls at each address."""

import numpy as np

from tracesym.base.errors import MalformedError
from tracesym.core.dwarf.line_program import Rows
from tracesym.core.dwarf.line_table import LineTable
from tracesym.core.dwarf.scopes import Scopes
from tracesym.core.dwarf.units import Unit
from tracesym.core.ragged import Ints, Ragged

NONE = -1
_WIDTH, _CALLER = 5, 4
_LONGEST_CHAIN = 16
_UINT32 = 0xFFFFFFFF
_UNKNOWN_FILE = 0xFFFFFFFFFFFFFFFF


class Functions:
    """The functions that a DWARF lookup found, as parallel lists. Index 0 means unknown."""

    def __init__(self) -> None:
        self.names = [b""]
        """Each function's linkage name, or its plain name if it has no linkage name."""
        self.start_lines = [0]
        self._rows: dict[tuple[bytes, int], int] = {(b"", 0): 0}
        self._origins: dict[tuple[Unit, int], tuple[bytes, bytes, int]] = {}
        self._rows_by_position: dict[int, int] = {}

    def row_of(self, unit: Unit, position: int) -> int:
        """Return the index of the function that the unit's entry at `position` describes."""
        row = self._rows_by_position.get(position)
        if row is None:
            linkage_name, name, start_line = self._describe(unit, position, 0)
            row = self._rows.setdefault((linkage_name or name, start_line), len(self.names))
            if row == len(self.names):
                self.names.append(linkage_name or name)
                self.start_lines.append(start_line & _UINT32)
            self._rows_by_position[position] = row
        return row

    def forget_units(self) -> None:
        self._origins.clear()
        self._rows_by_position.clear()

    def _describe(self, unit: Unit, position: int, depth: int) -> tuple[bytes, bytes, int]:
        """Return a DWARF function's linkage name, name and declaration line.

        Missing values come from its specification or abstract origin (DWARF 5, 2.13.2 and 3.3.8).
        """
        if depth == _LONGEST_CHAIN:
            raise MalformedError("entries refer to each other in a circle")
        entry = unit.entry(position)
        linkage_name = unit.string(entry.linkage_name)
        name = b"" if linkage_name else unit.string(entry.name)
        line = entry.decl_line
        for reference in (entry.specification, entry.abstract_origin):
            if not reference.kind or (linkage_name and line):
                continue
            target = unit.target(reference)
            origin = self._origins.get(target)
            if origin is None:
                origin = self._origins[target] = self._describe(target[0], target[1], depth + 1)
            linkage_name, name = linkage_name or origin[0], name or origin[1]
            line = line or origin[2]
        return linkage_name, name, line


class Calls:
    """A table of the source locations that a DWARF lookup found. Callers precede their callees."""

    def __init__(self) -> None:
        self.functions = Functions()
        self.paths = {b"": 0}
        """The number assigned to each source file path."""
        self.checksums: dict[bytes, bytes] = {}
        self._cells = np.empty(1 << 12, np.int64).data
        self._size = 0
        self._table: LineTable | None = None
        self._path_numbers: dict[int, int] = {}
        """Maps a file number in the current DWARF line table to the file's number in `paths`."""
        self._scope_functions = self._scope_calls = np.empty(0, np.int64).data
        """The function, or NONE if not yet known, and the call site of each current scope."""

    def places(self) -> Ints:
        """Return the source locations: function, path, line, discriminator, caller (or NONE)."""
        return np.asarray(self._cells)[: self._size].reshape(-1, _WIDTH)

    def add_unit(self, unit: Unit, table: LineTable | None, rows: Rows, scopes: Scopes) -> Ints:
        """Return the index of the innermost source location at each address, or NONE."""
        self._table, self._path_numbers = table, {}
        self.functions.forget_units()  # Clear first, since a damaged unit raises midway.
        self._scope_functions = np.full(scopes.callers.size, NONE, np.int64).data
        self._scope_calls = np.full(scopes.callers.size, NONE, np.int64).data
        self._scope_functions[0] = 0
        places = np.full(len(scopes.innermost), NONE, np.int64).data
        for index in range(len(places)):
            scope = scopes.innermost[index]
            if scope or rows.is_found[index]:
                self._add_callers(unit, scopes, scope)
                file = rows.files[index] if rows.is_found[index] else _UNKNOWN_FILE
                places[index] = self._add(
                    scope, file, rows.lines[index], rows.discriminators[index]
                )
        return np.asarray(places)

    def chains(self, innermost: memoryview) -> Ragged:
        """Return a list for each source location: its own index, then its callers' indexes."""
        offsets = np.zeros(len(innermost) + 1, np.int64).data
        for index in range(len(innermost)):
            place, end = innermost[index], offsets[index]
            while place >= 0:
                place, end = self._cells[place * _WIDTH + _CALLER], end + 1
            offsets[index + 1] = end
        entries = np.empty(offsets[len(innermost)], np.int32).data
        for index in range(len(innermost)):
            place = innermost[index]
            for entry in range(offsets[index], offsets[index + 1]):
                entries[entry], place = place, self._cells[place * _WIDTH + _CALLER]
        return Ragged(np.asarray(offsets), np.asarray(entries))

    def _add_callers(self, unit: Unit, scopes: Scopes, scope: int) -> None:
        """Record the function and call site of an inlined call and of its callers, once each."""
        unknown = []
        while self._scope_functions[scope] < 0:
            unknown.append(scope)
            scope = scopes.callers.items[scope]
        for scope in reversed(unknown):
            caller = scopes.callers.items[scope]
            if caller:
                file, line = scopes.call_files.items[scope], scopes.call_lines.items[scope]
                discriminator = scopes.discriminators.items[scope]
                self._scope_calls[scope] = self._add(caller, file, line, discriminator)
            self._scope_functions[scope] = self.functions.row_of(unit, scopes.origins.items[scope])

    def _add(self, scope: int, file: int, line: int, discriminator: int) -> int:
        start, path = self._size, self._path_number(file)
        if start + _WIDTH > len(self._cells):
            self._cells = np.concatenate((self._cells, self._cells)).data
        self._cells[start] = self._scope_functions[scope]
        self._cells[start + 1] = path
        self._cells[start + 2] = line & _UINT32
        self._cells[start + 3] = discriminator & _UINT32
        self._cells[start + _CALLER] = self._scope_calls[scope]
        self._size += _WIDTH
        return start // _WIDTH

    def _path_number(self, file: int) -> int:
        if self._table is None:
            return 0
        number = self._path_numbers.get(file)
        if number is None:
            path, md5 = self._table.path(file), self._table.md5(file)
            number = self._path_numbers[file] = self.paths.setdefault(path, len(self.paths))
            if any(md5):
                self.checksums[path] = md5
        return number
