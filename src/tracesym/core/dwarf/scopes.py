"""Finding the function and the inlined calls that hold each address of a unit."""

import struct
from bisect import bisect_left
from typing import NamedTuple

from tracesym.base import limits
from tracesym.base.errors import MalformedError
from tracesym.core.dwarf.abbreviations import Abbreviation, Values
from tracesym.core.dwarf.encoding import uleb
from tracesym.core.dwarf.ranges import ranges_of
from tracesym.core.dwarf.units import Unit

_read_reference = struct.Struct("<I").unpack_from


class Scope(NamedTuple):
    """A function, or a call that was inlined into `caller`."""

    abbreviation: Abbreviation
    values: Values
    caller: "Scope | None"


class ScopeFinder:
    """Walks a unit once for all its addresses, given ascending."""

    def __init__(self, unit: Unit, vaddrs: list[int], lowest_code_vaddr: int) -> None:
        self._unit = unit
        self._vaddrs = vaddrs
        self._lowest_code_vaddr = lowest_code_vaddr
        self._scopes: list[Scope | None] = [None] * len(vaddrs)

    def innermost_scopes(self) -> list[Scope | None]:
        # Jumping over types and other functions is what makes the walk fast, but gcc defines
        # lambdas and local classes' methods inside them.
        if self._walk_unit(jumps=True) and not all(self._scopes):
            self._walk_unit(jumps=False)
        return self._scopes

    def _walk_unit(self, jumps: bool) -> bool:
        """Visit each function that has code, at any depth. True if any subtree was jumped over."""
        data, abbreviations = self._unit.data, self._unit.abbreviations
        position, end = self._unit.first_child, len(data)
        has_jumped = False
        # By an entry's first byte: the size of the entry, or minus where its sibling is given.
        shortcuts = [1] + [0] * 255
        while position < end:
            shortcut = shortcuts[data[position]]
            if shortcut > 0:
                position += shortcut
                continue
            if shortcut:
                position = _forward(position, _read_reference(data, position - shortcut)[0])
                continue
            code, position = uleb(data, position)
            abbreviation = abbreviations[code]
            jump = jumps and abbreviation.can_be_jumped
            has_jumped |= jump
            if abbreviation.has_code and abbreviation.is_function:
                values, position = abbreviation.read(data, position)
                function = Scope(abbreviation, values, None)
                if self._claim(function) and abbreviation.has_children:
                    position = self._walk_function(function, position)
                elif jump:
                    position = _forward(position, values["sibling"])
            elif jump:
                if code < 0x80 and abbreviation.sibling_offset is not None:
                    shortcuts[code] = -1 - abbreviation.sibling_offset
                position = _forward(position, abbreviation.read(data, position)[0]["sibling"])
            else:
                if code < 0x80 and abbreviation.size is not None:
                    shortcuts[code] = 1 + abbreviation.size
                position = abbreviation.skip(data, position)
        return has_jumped

    def _walk_function(self, function: Scope, position: int) -> int:
        """Visit a function's children, and return the position after them."""
        data, abbreviations = self._unit.data, self._unit.abbreviations
        open_scopes = [function]
        while open_scopes:
            code = data[position]
            if not code:
                open_scopes.pop()
                position += 1
                continue
            code, position = (code, position + 1) if code < 0x80 else uleb(data, position)
            abbreviation = abbreviations[code]
            scope = open_scopes[-1]
            if abbreviation.has_code or (abbreviation.is_inlined and abbreviation.has_children):
                values, position = abbreviation.read(data, position)
                scope = Scope(abbreviation, values, scope if abbreviation.is_inlined else None)
                if not self._claim(scope) and abbreviation.can_be_jumped:
                    position = _forward(position, values["sibling"])
                    continue
            elif abbreviation.size is None:
                position = abbreviation.skip(data, position)
            else:
                position += abbreviation.size
            if abbreviation.has_children:
                open_scopes.append(scope)
                if len(open_scopes) > limits.INLINE_DEPTH:
                    raise MalformedError(f"calls nest past the limit of {limits.INLINE_DEPTH:,}")
        return position

    def _claim(self, scope: Scope) -> bool:
        """Give a scope its addresses. Inner scopes come later, and so take over theirs."""
        vaddrs, has_any = self._vaddrs, False
        for low, high in ranges_of(self._unit, scope.abbreviation, scope.values):
            first = bisect_left(vaddrs, low)
            count = bisect_left(vaddrs, high, first) - first
            if count and low >= self._lowest_code_vaddr:
                self._scopes[first : first + count] = [scope] * count
                has_any = True
        return has_any


def _forward(position: int, sibling: int) -> int:
    if sibling <= position:
        raise MalformedError("an entry's sibling lies before it")
    return sibling
