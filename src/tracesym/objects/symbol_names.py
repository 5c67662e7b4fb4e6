"""Completing what DWARF says of an address with the file's symbol table."""

from typing import NamedTuple

from tracesym.model.frames import Line
from tracesym.model.lookups import Answer
from tracesym.objects.demangle import demangle, shorten


class Symbol(NamedTuple):
    name: str
    file: str
    """The source file of a local symbol, without its folder."""
    vaddr: int
    others: frozenset[str] = frozenset()
    """All the names at its address, if the linker may have folded identical functions."""


def with_symbol(answer: Answer, symbol: Symbol | None) -> Answer:
    """The symbol table names the real function: it knows clones, and names that DWARF omits."""
    outer = answer.lines[-1] if answer.lines else Line("")
    if symbol is None or (outer.system_name == symbol.name and outer.file):
        return answer
    if outer.system_name in symbol.others and outer.function != demangle(symbol.name):
        return answer  # Of functions that were folded into one, the lines are this one's.
    is_folded = len(set(map(demangle, symbol.others))) > 1 and not _is_assembly(outer.file)
    if is_folded and not outer.function:
        outer = Line("")  # Nothing says which of them the line is of.
    # Without linkage names, as from -gline-tables-only, only the bare name tells them apart.
    alike = [other for other in symbol.others if _bare(other) == _bare(outer.system_name)]
    name, file = symbol.name, outer.file or symbol.file
    if name not in alike and alike and outer.system_name not in symbol.others:
        name = alike[0] if len(set(map(demangle, alike))) == 1 else outer.system_name
    outer = Line(demangle(name), file, outer.line, name, *outer[4:])
    return Answer((*answer.lines[:-1], outer), *answer[1:])


def _bare(name: str) -> str:
    return shorten(demangle(name)).rpartition("::")[2]


def _is_assembly(file: str) -> bool:
    """There, one function often has several names."""
    return file.endswith((".s", ".S", ".asm"))
