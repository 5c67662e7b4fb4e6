"""The chain of calls at each address of a unit: its scopes, joined with its line table's rows."""

from tracesym.base.errors import MalformedError
from tracesym.core.dwarf.addresses import Addresses
from tracesym.core.dwarf.entries import Entry
from tracesym.core.dwarf.line_program import Rows
from tracesym.core.dwarf.line_table import LineTable
from tracesym.core.dwarf.scopes import Scope, ScopeFinder
from tracesym.core.dwarf.units import Unit

NONE = -1
_LONGEST_CHAIN = 16
_UINT32 = 0xFFFFFFFF
_UNKNOWN_FILE = 0xFFFFFFFFFFFFFFFF


class Functions:
    """The table of the functions that a lookup has met, as columns. Row 0 is the unknown one."""

    def __init__(self) -> None:
        self.names = [b""]
        """The linkage name, or failing that the plain one."""
        self.start_lines = [0]
        self._rows: dict[tuple[bytes, int], int] = {(b"", 0): 0}
        self._origins: dict[tuple[Unit, int], tuple[bytes, bytes, int]] = {}

    def row_of(self, unit: Unit, entry: Entry) -> int:
        linkage_name, name, start_line = self._describe(unit, entry, 0)
        row = self._rows.setdefault((linkage_name or name, start_line), len(self.names))
        if row == len(self.names):
            self.names.append(linkage_name or name)
            self.start_lines.append(start_line)
        return row

    def forget_units(self) -> None:
        self._origins.clear()

    def _describe(self, unit: Unit, entry: Entry, depth: int) -> tuple[bytes, bytes, int]:
        """What an entry leaves out, its declaration or its abstract origin has (2.13.2, 3.3.8)."""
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
    """A table of places in functions, as columns. A place comes after that of its caller."""

    def __init__(self, functions: Functions) -> None:
        self.function_rows: list[int] = []
        self.files: list[int] = []
        self.lines: list[int] = []
        self.discriminators: list[int] = []
        self.callers: list[int] = []
        """The place at which the function was inlined, or NONE."""
        self.innermost: list[int] = []
        """For each address, its place, or NONE."""
        self._functions = functions
        self._described: dict[Scope | None, tuple[int, int]] = {None: (0, NONE)}
        """A scope's function, and the place that called it."""

    def find(self, unit: Unit, table: LineTable | None, addresses: Addresses) -> None:
        rows = Rows(addresses.count) if table is None else table.rows(addresses)
        scopes = ScopeFinder(unit, addresses).innermost_scopes()
        for index in range(addresses.count):
            scope = scopes[index]
            if scope is None and not rows.is_found[index]:
                self.innermost.append(NONE)
                continue
            self._describe(unit, scope)
            file = rows.files[index] if rows.is_found[index] else _UNKNOWN_FILE
            place = self._add(scope, file, rows.lines[index], rows.discriminators[index])
            self.innermost.append(place)
        self._functions.forget_units()

    def _describe(self, unit: Unit, innermost: Scope | None) -> None:
        """Neighbouring addresses share most of their callers, which are described only once."""
        unknown = []
        outer = innermost
        while outer is not None and outer not in self._described:
            unknown.append(outer)
            outer = outer.caller
        for scope in reversed(unknown):
            entry, call = scope.entry, NONE
            if scope.caller is not None:
                call = self._add(
                    scope.caller, entry.call_file, entry.call_line, entry.discriminator
                )
            self._described[scope] = self._functions.row_of(unit, entry), call

    def _add(self, scope: Scope | None, file: int, line: int, discriminator: int) -> int:
        function_row, caller = self._described[scope]
        self.function_rows.append(function_row)
        self.files.append(file)
        self.lines.append(line & _UINT32)
        self.discriminators.append(discriminator)
        self.callers.append(caller)
        return len(self.callers) - 1
