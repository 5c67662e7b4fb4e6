"""From an obfuscated method, and perhaps a line, to the original methods."""

from collections.abc import Iterable
from itertools import groupby

from tracesym.model.frames import Line, Lines
from tracesym.model.renames import Method, RenamedClass

DEDUPED = " [DEDUPED]"
"""What dex2oat adds to a method whose code other methods share."""


def retrace(renamed: RenamedClass, method: str, line: int) -> Lines:
    """Innermost first. Several candidates make one name, joined by ` | `, and no line."""
    if method.endswith(DEDUPED) and method not in renamed.methods:
        *inlined, outer = retrace(renamed, method.partition(DEDUPED)[0], line)
        return *inlined, outer._replace(function=outer.function + DEDUPED)
    if not (entries := renamed.methods.get(method)):  # A map may leave out what kept its name.
        return (Line(f"{renamed.original}.{method}", renamed.file, line),)
    chains = _covering(entries, line)
    answers = {_lines_of(chain, line) for chain in chains}
    if len(answers) == 1:
        return answers.pop()
    # With no line, only the method that really exists is known, not what was inlined there.
    real = [_written(chain)[-1] for chain in chains or _chains(entries)]
    files = {entry.file for entry in real}
    names = {name for entry in real for name in entry.name.split(" | ")}
    return (Line(" | ".join(sorted(names)), files.pop() if len(files) == 1 else ""),)


def is_outline(renamed: RenamedClass, method: str) -> bool:
    return any(entry.is_outline for entry in renamed.methods.get(method, ()))


def line_of_outlined_code(
    renamed: RenamedClass, method: str, line: int, outline_line: int
) -> int | None:
    """The caller's own obfuscated line for code that it had moved into an outline."""
    for entry in renamed.methods.get(method, ()):
        if entry.outline_positions and entry.covers(line):
            return entry.outline_positions.get(outline_line)
    return None


def _chains(entries: Iterable[Method]) -> list[list[Method]]:
    """Consecutive entries with one range are an inline chain. Those with none stand alone."""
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
    """Without the method that R8 made up to hold the others."""
    return chain[:-1] if len(chain) > 1 and chain[-1].is_synthesized else chain
