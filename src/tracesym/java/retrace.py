"""Mapping an obfuscated method, and its line number if known, to the original methods."""

from collections.abc import Iterable
from itertools import groupby
from typing import TypeAlias

from tracesym.model.frames import Line, Lines
from tracesym.model.renames import Method, RenamedClass

DEDUPED = " [DEDUPED]"
"""The suffix that dex2oat adds to a method whose compiled code is shared with other methods."""
_NO_FILE = "R8$$SyntheticClass"

Chain: TypeAlias = list[Method]
"""The R8 map's entries for one range of lines: the inlined methods, innermost first."""


def retrace(renamed: RenamedClass, method: str, line: int) -> Lines:
    """Return the original methods, innermost first. An ambiguous name is `a | b`, with no line."""
    if method.endswith(DEDUPED) and method not in renamed.methods:
        *inlined, outer = retrace(renamed, method.partition(DEDUPED)[0], line)
        return *inlined, outer._replace(function=outer.function + DEDUPED)
    # A map may omit methods that kept their names.
    if not (entries := renamed.methods.get(method)):
        return (Line(f"{renamed.original}.{method}", _real_file(renamed.file), line),)
    chains = covering(entries, line) if line else []
    answers = {_lines_of(chain, line) for chain in chains}
    if len(answers) == 1:
        return answers.pop()
    # Without a decisive line number, only the outer method is known, not its inlined calls.
    real = [_written(chain)[-1] for chain in chains or chains_of(entries)]
    files = {_real_file(entry.file) for entry in real}
    names = {name for entry in real for name in entry.name.split(" | ")}
    return (Line(" | ".join(sorted(names)), files.pop() if len(files) == 1 else ""),)


def is_outline(renamed: RenamedClass, method: str) -> bool:
    return any(entry.is_outline for entry in renamed.methods.get(method, ()))


def line_of_outlined_code(
    renamed: RenamedClass, method: str, line: int, outline_line: int
) -> int | None:
    """Return the caller's obfuscated line that matches a line in an R8 outline, or None."""
    for entry in renamed.methods.get(method, ()):
        if entry.outline_positions and entry.covers(line):
            return entry.outline_positions.get(outline_line)
    return None


def chains_of(entries: Iterable[Method]) -> list[Chain]:
    """Group adjacent entries with the same line range, if they have one, into inline chains."""
    chains = []
    for bounds, run in groupby(entries, key=lambda entry: (entry.first, entry.last)):
        chain = list(run)
        chains += [[entry] for entry in chain] if bounds == (None, None) else [chain]
    return chains


def covering(entries: Iterable[Method], line: int) -> list[Chain]:
    """Return the inline chains whose range holds a line, or else the entries with no range."""
    chains = [chain for chain in chains_of(entries) if chain[0].covers(line)]
    return [chain for chain in chains if chain[0].has_range] or chains


def _lines_of(chain: Chain, line: int) -> Lines:
    return tuple(Line(it.name, _real_file(it.file), it.source_line(line)) for it in _written(chain))


def _real_file(file: str) -> str:
    return "" if file == _NO_FILE else file


def _written(chain: Chain) -> Chain:
    """Return an inline chain without its outermost method, if R8 synthesized that method."""
    return chain[:-1] if len(chain) > 1 and chain[-1].is_synthesized else chain
