"""Mapping an obfuscated method, and its line number if known, to the original methods."""

from collections.abc import Iterable
from itertools import groupby

from tracesym.model.frames import Line, Lines
from tracesym.model.renames import Method, RenamedClass

DEDUPED = " [DEDUPED]"
"""The suffix that dex2oat adds to a method whose compiled code is shared with other methods."""


def retrace(renamed: RenamedClass, method: str, line: int) -> Lines:
    """Return the original methods, innermost first. An ambiguous name is `a | b`, with no line."""
    if method.endswith(DEDUPED) and method not in renamed.methods:
        *inlined, outer = retrace(renamed, method.partition(DEDUPED)[0], line)
        return *inlined, outer._replace(function=outer.function + DEDUPED)
    # A map may omit methods that kept their names.
    if not (entries := renamed.methods.get(method)):
        return (Line(f"{renamed.original}.{method}", renamed.file, line),)
    chains = _covering(entries, line)
    answers = {_lines_of(chain, line) for chain in chains}
    if len(answers) == 1:
        return answers.pop()
    # Without a decisive line number, only the outer method is known, not its inlined calls.
    real = [_written(chain)[-1] for chain in chains or _chains(entries)]
    files = {entry.file for entry in real}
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


def _chains(entries: Iterable[Method]) -> list[list[Method]]:
    """Group adjacent entries with the same line range, if they have one, into inline chains."""
    chains = []
    for bounds, run in groupby(entries, key=lambda entry: (entry.first, entry.last)):
        chain = list(run)
        chains += [[entry] for entry in chain] if bounds == (None, None) else [chain]
    return chains


def _covering(entries: Iterable[Method], line: int) -> list[list[Method]]:
    chains = [chain for chain in _chains(entries) if chain[0].covers(line)]
    ranged = [chain for chain in chains if (chain[0].first, chain[0].last) != (None, None)]
    return (ranged or chains) if line else []


def _lines_of(chain: list[Method], line: int) -> Lines:
    return tuple(Line(entry.name, entry.file, entry.source_line(line)) for entry in _written(chain))


def _written(chain: list[Method]) -> list[Method]:
    """Return an inline chain without its outermost method, if R8 synthesized that method."""
    return chain[:-1] if len(chain) > 1 and chain[-1].is_synthesized else chain
