"""Completing what DWARF says of an address with the file's symbol table."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tracesym.core.ragged import picked
from tracesym.model.frames import Line, Lines
from tracesym.model.line_columns import FILE, SYSTEM_NAME
from tracesym.model.lookups import Answers
from tracesym.objects.demangle import demangle, shorten


class Symbol(NamedTuple):
    name: str
    file: str
    """The source file of a local symbol, without its folder."""
    vaddr: int
    others: frozenset[str] = frozenset()
    """All the names at its address, if the linker may have folded identical functions."""


def with_symbols(answers: Answers, symbols: Sequence[Symbol | None]) -> Answers:
    """The symbol table names the real function: it knows clones, and names that DWARF omits."""
    lines = answers.lines
    names = picked(lines.texts, lines.outermost(SYSTEM_NAME))
    outer = zip(symbols, names, lines.outermost(FILE).tolist(), strict=True)
    rows = np.flatnonzero(
        [symbol is not None and not (file and name == symbol.name) for symbol, name, file in outer]
    )
    named = map(_with_symbol, lines.take(rows), filter(None, picked(symbols, rows)))
    return replace(answers, lines=lines.replaced(rows, list(named)))


def _with_symbol(lines: Lines, symbol: Symbol) -> Lines:
    outer = lines[-1] if lines else Line("")
    if outer.system_name in symbol.others and outer.function != demangle(symbol.name):
        return lines  # Of functions that were folded into one, the lines are this one's.
    is_folded = len(set(map(demangle, symbol.others))) > 1 and not _is_assembly(outer.file)
    if is_folded and not outer.function:
        outer = Line("")  # Nothing says which of them the line is of.
    # Without linkage names, as from -gline-tables-only, only the bare name tells them apart.
    alike = [other for other in symbol.others if _bare(other) == _bare(outer.system_name)]
    name, file = symbol.name, outer.file or symbol.file
    if name not in alike and alike and outer.system_name not in symbol.others:
        name = alike[0] if len(set(map(demangle, alike))) == 1 else outer.system_name
    return *lines[:-1], Line(demangle(name), file, outer.line, name, *outer[4:])


def _bare(name: str) -> str:
    return shorten(demangle(name)).rpartition("::")[2]


def _is_assembly(file: str) -> bool:
    """There, one function often has several names."""
    return file.endswith((".s", ".S", ".asm"))
