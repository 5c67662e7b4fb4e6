"""Joining DWARF's functions and line tables into the chain of inlined calls at each address."""

import numpy as np

from tracesym.base.errors import MalformedError
from tracesym.core.dwarf.addresses import Addresses
from tracesym.core.dwarf.entries import Entry
from tracesym.core.dwarf.line_program import Rows
from tracesym.core.dwarf.line_table import LineTable
from tracesym.core.dwarf.scopes import Scope, ScopeFinder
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
        self._rows_by_origin: dict[tuple[int, int], int] = {}

    def row_of(self, unit: Unit, entry: Entry) -> int:
        """Return the index of a DWARF entry's function, cached for inlined calls (most entries)."""
        origin = entry.abstract_origin
        is_named = entry.name is not None or entry.linkage_name is not None
        if origin is None or is_named or entry.decl_line or entry.specification is not None:
            return self._add(unit, entry)
        key = id(origin.kind), origin.number  # Hashing an Enum is slow.
        row = self._rows_by_origin.get(key)
        if row is None:
            row = self._rows_by_origin[key] = self._add(unit, entry)
        return row

    def forget_units(self) -> None:
        self._origins.clear()
        self._rows_by_origin.clear()

    def _add(self, unit: Unit, entry: Entry) -> int:
        linkage_name, name, start_line = self._describe(unit, entry, 0)
        row = self._rows.setdefault((linkage_name or name, start_line), len(self.names))
        if row == len(self.names):
            self.names.append(linkage_name or name)
            self.start_lines.append(start_line & _UINT32)
        return row

    def _describe(self, unit: Unit, entry: Entry, depth: int) -> tuple[bytes, bytes, int]:
        """Return a DWARF function's linkage name, name and declaration line.

        Missing values come from its specification or abstract origin (DWARF 5, 2.13.2 and 3.3.8).
        """
        if depth == _LONGEST_CHAIN:
            raise MalformedError("entries refer to each other in a circle")
        linkage_name = unit.string(entry.linkage_name)
        name = b"" if linkage_name else unit.string(entry.name)
        line = entry.decl_line
        for reference in (entry.specification, entry.abstract_origin):
            if reference is None or (linkage_name and line):
                continue
            target = unit.target(reference)
            origin = self._origins.get(target)
            if origin is None:
                holder, position = target
                origin = self._describe(holder, holder.entry(position), depth + 1)
                self._origins[target] = origin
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

    def places(self) -> Ints:
        """Return the source locations: function, path, line, discriminator, caller (or NONE)."""
        return np.asarray(self._cells)[: self._size].reshape(-1, _WIDTH)

    def find(self, unit: Unit, table: LineTable | None, addresses: Addresses) -> list[int]:
        """Return the index of the innermost source location at each address, or NONE."""
        self._table, self._path_numbers = table, {}
        self.functions.forget_units()  # Clear first, since a damaged unit raises midway.
        rows = Rows(addresses.count) if table is None else table.rows(addresses)
        scopes = ScopeFinder(unit, addresses).innermost_scopes()
        places = []
        for index in range(addresses.count):
            scope = scopes[index]
            if scope is None and not rows.is_found[index]:
                places.append(NONE)
                continue
            self._describe(unit, scope)
            file = rows.files[index] if rows.is_found[index] else _UNKNOWN_FILE
            places.append(self._add(scope, file, rows.lines[index], rows.discriminators[index]))
        return places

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

    def _describe(self, unit: Unit, innermost: Scope | None) -> None:
        """Record the function and call site of an inlined call and of its callers, once each."""
        unknown = []
        outer = innermost
        while outer is not None and not outer.is_described:
            unknown.append(outer)
            outer = outer.caller
        for scope in reversed(unknown):
            entry = scope.entry
            if scope.caller is not None:
                scope.call = self._add(
                    scope.caller, entry.call_file, entry.call_line, entry.discriminator
                )
            scope.function, scope.is_described = self.functions.row_of(unit, entry), True

    def _add(self, scope: Scope | None, file: int, line: int, discriminator: int) -> int:
        start, path = self._size, self._path_number(file)
        if start + _WIDTH > len(self._cells):
            self._cells = np.concatenate((self._cells, self._cells)).data
        self._cells[start] = 0 if scope is None else scope.function
        self._cells[start + 1] = path
        self._cells[start + 2] = line & _UINT32
        self._cells[start + 3] = discriminator & _UINT32
        self._cells[start + _CALLER] = -1 if scope is None else scope.call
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
