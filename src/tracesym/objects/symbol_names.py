"""Using a file's symbol table to supply the function and file names that its DWARF lacks."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np

from tracesym.core.ragged import any_in_rows, distinct_rows
from tracesym.model.line_columns import TEXTS
from tracesym.model.lookups import Answers
from tracesym.model.numbering import Numbering
from tracesym.objects.demangle import demangle, shorten


class Symbol(NamedTuple):
    name: str
    file: str
    """The source file of a local symbol, without its folder."""
    vaddr: int
    others: frozenset[str] = frozenset()
    """All the names at the symbol's address, if the linker may have folded identical functions."""


class _Naming(NamedTuple):
    """The function and file names of the non-inlined function at an address, ordered as TEXTS."""

    function: str
    file: str
    system_name: str
    keeps_line: bool = True


def with_symbols(answers: Answers, symbols: Sequence[Symbol | None]) -> Answers:
    """Name the non-inlined function at each address from the symbol table.

    The symbol table names compiler-made clones, and functions that DWARF omits.
    """
    lines, listed = answers.lines, Numbering[Symbol | None]([None])
    symbol_rows = np.fromiter(map(listed.__getitem__, symbols), np.int64, len(symbols))
    rows = np.flatnonzero(symbol_rows)
    cells = lines.take(rows).outermost()
    keys, key_rows = distinct_rows(*cells[:, TEXTS].T, symbol_rows[rows])
    texts, changes = Numbering(lines.texts), []
    for *numbers, symbol_row in keys:
        function, file, system_name = map(lines.texts.__getitem__, numbers)
        symbol = cast(Symbol, listed.in_order[symbol_row])
        naming = _named(_Naming(function, file, system_name), symbol)
        changes.append([*map(texts.__getitem__, naming[:3]), naming.keeps_line])
    table = np.array(changes, np.int64).reshape(-1, len(_Naming._fields))[key_rows]
    new_texts, loses_line = table[:, :-1], table[:, -1] == 0
    differs = any_in_rows(new_texts != cells[:, TEXTS]) | loses_line
    cells[loses_line] = 0
    cells[:, TEXTS] = new_texts
    lines = replace(lines, texts=texts.in_order).with_outermost(rows[differs], cells[differs])
    return replace(answers, lines=lines)


def _named(outer: _Naming, symbol: Symbol) -> _Naming:
    if outer.system_name == symbol.name and outer.file:
        return outer
    if outer.system_name in symbol.others and outer.function != demangle(symbol.name):
        return outer  # Keep DWARF's name: it says which folded function owns the lines.
    is_folded = len(set(map(demangle, symbol.others))) > 1 and not _is_assembly(outer.file)
    if is_folded and not outer.function:
        outer = _Naming("", "", "", keeps_line=False)  # The line could be from any folded function.
    # Without linkage names (-gline-tables-only), only the bare name tells folded functions apart.
    alike = [other for other in symbol.others if _bare(other) == _bare(outer.system_name)]
    name = symbol.name
    if name not in alike and alike and outer.system_name not in symbol.others:
        name = alike[0] if len(set(map(demangle, alike))) == 1 else outer.system_name
    return _Naming(demangle(name), outer.file or symbol.file, name, outer.keeps_line)


def _bare(name: str) -> str:
    return shorten(demangle(name)).rpartition("::")[2]


def _is_assembly(file: str) -> bool:
    """Return whether a file is assembly source, where one function often has several names."""
    return file.endswith((".s", ".S", ".asm"))
