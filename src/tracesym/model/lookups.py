"""The seam for resolving addresses."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from tracesym.model.frames import Library, Line


class Request(NamedTuple):
    """All the addresses of one build of a library."""

    library: Library
    file: Path | None
    """Its symbol file, or None if no source had one."""
    vaddrs: Sequence[int]
    """Distinct ELF addresses, ascending. A return address already points into its call."""
    companions: Sequence[Path] = ()
    """What the sources had for an earlier answer's `needs`."""


class Answer(NamedTuple):
    """What is known of one address."""

    lines: Sequence[Line] = ()
    """Innermost inlined function first; empty if the address has no name."""
    problem: str = ""
    """Set if a fault of the file made the answer poorer than it should be."""
    needs: Sequence[Library] = ()
    """Other files that would cure the problem, such as a `.dwo`, by build id or else by name."""


class Symbolizer(Protocol):
    """Turns addresses into functions, files and lines.

    Its answers are cached only if it has a `version`: text that changes when its answers do.
    """

    def resolve(self, request: Request) -> Sequence[Answer]:
        """One answer for each address, in order. Raise SymbolFileError to get the next file."""
