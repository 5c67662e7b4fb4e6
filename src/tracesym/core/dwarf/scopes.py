# cython: wraparound=False, nonecheck=False
"""Finding the function and the inlined calls that contain each address of a DWARF unit (3.3)."""

from array import array

from tracesym.base import limits
from tracesym.base.errors import MalformedError
from tracesym.core.cursor import Cursor
from tracesym.core.dwarf.addresses import Addresses
from tracesym.core.dwarf.entries import Entry, EntryReader
from tracesym.core.dwarf.forms import FormKind
from tracesym.core.dwarf.ranges import Ranges
from tracesym.core.dwarf.units import Unit
from tracesym.core.vector import Vector

try:
    import cython
except ImportError:
    from tracesym.core import uncompiled as cython

_DEEPEST = limits.INLINE_DEPTH
_UNIT_REFERENCE = FormKind.UNIT_REFERENCE
_USUAL_SCOPES, _USUAL_DEPTH = 512, 64


class Scopes:
    """Functions and inlined calls, as parallel lists. Scope 0 stands for no function."""

    def __init__(self, address_count: int) -> None:
        self.innermost = memoryview(array("Q", bytes(8 * address_count)))
        """The scope of each requested address."""
        self.callers = Vector(_USUAL_SCOPES)
        """The scope that each call was inlined into, or 0 for a function."""
        self.origins = Vector(_USUAL_SCOPES)
        """The position in the unit of the entry that names each scope's function."""
        self.call_files = Vector(_USUAL_SCOPES)
        self.call_lines = Vector(_USUAL_SCOPES)
        self.discriminators = Vector(_USUAL_SCOPES)
        self.add(Entry(), 0, 0)

    def add(self, entry: Entry, position: int, caller: int) -> int:
        """Add the scope of the entry at `position`, and return the scope's index."""
        is_named = entry.name.kind or entry.linkage_name.kind or entry.specification.kind
        if entry.abstract_origin.kind == _UNIT_REFERENCE and not is_named and not entry.decl_line:
            position = entry.abstract_origin.number  # Many inlined calls then share one origin.
        self.callers.append(caller)
        self.origins.append(position)
        self.call_files.append(entry.call_file)
        self.call_lines.append(entry.call_line)
        self.discriminators.append(entry.discriminator)
        return self.callers.size - 1


class ScopeFinder:
    """Finds the innermost function or inlined call at each address, by walking a DWARF unit."""

    def __init__(self, unit: Unit, addresses: Addresses) -> None:
        self._unit = unit
        self._entries = EntryReader(self._unit.cursor(0), self._unit.abbreviations)
        self._abbreviation = self._unit.abbreviations
        self._entry = Entry()
        self._addresses = addresses
        self._ranges = Ranges(unit, addresses)
        self._scopes = Scopes(addresses.count)
        self._open_scopes = Vector(_USUAL_DEPTH)
        self._open_bounds = Vector(_USUAL_DEPTH)
        """For each open entry, the scope whose addresses its children may take."""

    def run(self) -> Scopes:
        """Find the scopes. An address's scope never depends on the other requested addresses."""
        # Skipping the children of types and other functions makes the walk fast. But gcc defines
        # lambdas and methods of local classes there, so walk in full if an address is not found.
        with cython.nogil:
            if self._walk_unit(self._entries.cursor, True) and not self._has_found_all():
                self._walk_unit(self._entries.cursor, False)
        return self._scopes

    def _walk_unit(self, cursor: Cursor, jumps: bool) -> bool:
        """Visit each function with code in a DWARF unit. Return whether any subtree was skipped.

        Of functions that a linker folded, the last one wins. The full walk fills only the addresses
        that the jumping walk left.
        """
        cursor.seek(self._unit.first_child)
        has_jumped, first_scope = False, self._scopes.callers.size
        while cursor.position < cursor.end:
            position = cursor.position
            if not self._entries.begin():
                continue
            jump = jumps and self._abbreviation.can_be_jumped
            has_jumped |= jump
            if self._abbreviation.is_function and self._abbreviation.has_code:
                self._entries.read(self._entry)
                first_child, sibling = cursor.position, self._entry.sibling
                if self._claim(first_scope, True):
                    self._walk_function(cursor, self._scopes.add(self._entry, position, 0))
                cursor.seek(first_child)  # The children may include functions with other addresses.
                if jump:
                    _jump(cursor, sibling)
            elif jump:
                _jump(cursor, self._entries.sibling())
            else:
                self._entries.skip()
        return has_jumped

    def _walk_function(self, cursor: Cursor, function: int) -> None:
        """Visit every DWARF entry nested in a function, to find its inlined calls."""
        if self._abbreviation.has_children:
            self._open(function, function)
        while self._open_scopes.size:
            position, depth = cursor.position, self._open_scopes.size
            if not self._entries.begin():
                self._open_scopes.size = self._open_bounds.size = depth - 1
                continue
            scope, bound = self._open_scopes.items[depth - 1], self._open_bounds.items[depth - 1]
            is_inlined = self._abbreviation.is_inlined
            has_children = self._abbreviation.has_children
            if self._abbreviation.has_code or (is_inlined and has_children):
                self._entries.read(self._entry)
                has_addresses = self._claim(bound, False)
                if not has_addresses and self._abbreviation.can_be_jumped:
                    _jump(cursor, self._entry.sibling)
                    continue
                if has_addresses or has_children:
                    scope = self._scopes.add(self._entry, position, scope if is_inlined else 0)
                if self._abbreviation.can_be_jumped:
                    bound = scope  # A lookup of only other addresses would skip these children.
            else:
                self._entries.skip()
            if has_children:
                self._open(scope, bound)

    def _open(self, scope: int, bound: int) -> None:
        self._open_scopes.append(scope)
        self._open_bounds.append(bound)
        if self._open_scopes.size > _DEEPEST:
            raise MalformedError(f"calls nest past the limit of {_DEEPEST:,}")

    def _claim(self, first_scope: int, takes_unfound: bool) -> bool:
        """Give the current entry's addresses to the next scope. Return whether there were any.

        An address moves only if its scope is `first_scope` or later, or if it has no scope and
        `takes_unfound` is set.
        """
        self._ranges.cover(self._entry)
        has_claimed = False
        for row in range(self._addresses.covered.size):
            index = self._addresses.covered.items[row]
            owner = self._scopes.innermost[index]
            if owner >= first_scope or (takes_unfound and not owner):
                self._scopes.innermost[index], has_claimed = self._scopes.callers.size, True
        return has_claimed

    def _has_found_all(self) -> bool:
        index = 0
        while index < self._addresses.count and self._scopes.innermost[index]:
            index += 1
        return index == self._addresses.count


def _jump(cursor: Cursor, sibling: int) -> None:
    if sibling <= cursor.position:
        raise MalformedError("an entry's sibling lies before it")
    cursor.seek(sibling)
