"""Finding the function and the inlined calls that contain each address of a DWARF unit (3.3)."""

from tracesym.base import limits
from tracesym.base.errors import MalformedError
from tracesym.core.cursor import Cursor
from tracesym.core.dwarf.addresses import Addresses
from tracesym.core.dwarf.entries import Entry
from tracesym.core.dwarf.ranges import Ranges
from tracesym.core.dwarf.units import Unit

_DEEPEST = limits.INLINE_DEPTH


class Scope:
    """A function, or a call that was inlined into `caller`."""

    def __init__(self, entry: Entry, caller: "Scope | None") -> None:
        self.entry = entry
        self.caller = caller
        self.is_described = False
        self.function, self.call = 0, -1
        """Indexes of the function (in `Functions`) and call site (in `Calls`), set by `Calls`."""


class ScopeFinder:
    """Finds the innermost function or inlined call at each address, by walking a DWARF unit."""

    def __init__(self, unit: Unit, addresses: Addresses) -> None:
        self._unit = unit
        self._ranges = Ranges(unit, addresses)
        self._scopes: list[Scope | None] = [None] * addresses.count

    def innermost_scopes(self) -> list[Scope | None]:
        # Skipping the children of types and other functions makes the walk fast. But gcc defines
        # lambdas and methods of local classes there, so walk in full if an address is not found.
        if self._walk_unit(True) and not all(self._scopes):
            self._walk_unit(False)
        return self._scopes

    def _walk_unit(self, jumps: bool) -> bool:
        """Visit each function with code in a DWARF unit. Return whether any subtree was skipped."""
        cursor = self._unit.cursor(self._unit.first_child)
        has_jumped = False
        while cursor.position < cursor.end:
            code = cursor.varint()
            if code == 0:  # Code 0 ends a list of children.
                continue
            abbreviation = self._unit.abbreviations.get(code)
            jump = jumps and abbreviation.can_be_jumped
            has_jumped |= jump
            if abbreviation.is_function and abbreviation.has_code:
                function = Scope(abbreviation.read(cursor), None)
                if self._claim(function) and abbreviation.has_children:
                    self._walk_function(function, cursor)
                elif jump:
                    _jump(cursor, function.entry.sibling)
            elif jump:
                _jump(cursor, abbreviation.sibling(cursor))
            else:
                abbreviation.skip(cursor)
        return has_jumped

    def _walk_function(self, function: Scope, cursor: Cursor) -> None:
        """Visit every DWARF entry nested in a function, to find its inlined calls."""
        open_scopes = [function]
        while open_scopes:
            code = cursor.varint()
            if code == 0:
                open_scopes.pop()
                continue
            abbreviation = self._unit.abbreviations.get(code)
            scope = open_scopes[-1]
            if abbreviation.has_code or (abbreviation.is_inlined and abbreviation.has_children):
                scope = Scope(abbreviation.read(cursor), scope if abbreviation.is_inlined else None)
                if not self._claim(scope) and abbreviation.can_be_jumped:
                    _jump(cursor, scope.entry.sibling)
                    continue
            else:
                abbreviation.skip(cursor)
            if abbreviation.has_children:
                open_scopes.append(scope)
                if len(open_scopes) > _DEEPEST:
                    raise MalformedError(f"calls nest past the limit of {_DEEPEST:,}")

    def _claim(self, scope: Scope) -> bool:
        """Assign a function or inlined call to its addresses. Nested calls overwrite it later."""
        covered = self._ranges.covered(scope.entry)
        for index in covered:
            self._scopes[index] = scope
        return len(covered) > 0


def _jump(cursor: Cursor, sibling: int) -> None:
    if sibling <= cursor.position:
        raise MalformedError("an entry's sibling lies before it")
    cursor.seek(sibling)
