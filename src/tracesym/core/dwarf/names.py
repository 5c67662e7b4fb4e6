"""A function's name and first line, which its entry often leaves to others."""

from tracesym.base.errors import MalformedError
from tracesym.core.dwarf.units import Entry

_LONGEST_CHAIN = 16


def describe(entry: Entry, depth: int = 0) -> tuple[bytes, bytes, int]:
    """The linkage name, the plain name and the line of the declaration, each empty if unknown."""
    if depth == _LONGEST_CHAIN:
        raise MalformedError("entries refer to each other in a circle")
    values = entry.values
    linkage_name = entry.string("linkage_name")
    name = b"" if linkage_name else entry.string("name")
    line = values.get("decl_line", 0)
    for attribute in ("specification", "abstract_origin"):
        if attribute in values and not (linkage_name and line):
            unit, position = entry.target(attribute)
            if (origin := unit.functions.get(position)) is None:
                origin = unit.functions[position] = describe(unit.entry(position), depth + 1)
            linkage_name, name, line = (
                linkage_name or origin[0],
                name or origin[1],
                line or origin[2],
            )
    return linkage_name, name, line
