"""The seam for resolving addresses."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from tracesym.base.errors import Reason
from tracesym.model.frames import Library, Line


class Request(NamedTuple):
    """All the addresses of one build of a library.

    library, file: the build, and its symbol file or None if no source had one.
    vaddrs: distinct and ascending. For an ELF file they are its own addresses, and otherwise as
        recorded. A return address already points into its call.
    companions: what the sources had for an earlier answer's `needs`.
    """

    library: Library
    file: Path | None
    vaddrs: Sequence[int]
    companions: Sequence[Path] = ()


class Answer(NamedTuple):
    """What is known of one address.

    lines: innermost inlined function first; empty if the address has no name.
    problem: set, in any words, if a fault made the answer poorer than it should be.
    needs: other files that would cure the problem, such as a `.dwo`, by build id or else by name.
    cause: the kind of problem; by default INCOMPLETE if there are `needs`, and else DAMAGED.
    checksums: pairs of a source file of `lines` and the MD5 that its text had, where that is known.
    """

    lines: Sequence[Line] = ()
    problem: str = ""
    needs: Sequence[Library] = ()
    cause: Reason | None = None
    checksums: Sequence[tuple[str, bytes]] = ()


class Symbolizer(Protocol):
    """Turns addresses into functions, files and lines.

    Its answers are cached only if it has a `version`: text that changes when its answers do.
    """

    def resolve(self, request: Request) -> Sequence[Answer]:
        """One answer for each address, in order. Raise SymbolFileError to get the next file."""


class SourceRecord(NamedTuple):
    """What a build says of one of its source files."""

    path: str
    md5: bytes = b""
