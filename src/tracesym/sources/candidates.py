"""The seam for finding symbol files."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from tracesym.model.frames import Library


class Candidate(NamedTuple):
    """A file that may serve a library, or one that looked as if it might."""

    library: Library
    file: Path | None
    """tracesym checks its build id. None if `problem` rules it out."""
    origin: str = ""
    """Where it came from, for people, if that is not `file`."""
    problem: str = ""
    build_id: bytes | None = None
    """The id that it has instead of the wanted one, if that is the problem."""


class SymbolSource(Protocol):
    """A place that holds symbol files."""

    def find(self, libraries: Sequence[Library]) -> Iterable[Candidate]:
        """Candidates for any of the libraries, in any order. One with no build id goes by name."""


def other_build(library: Library, origin: str, found: bytes) -> Candidate:
    has = f"has build id {Library('', found).build_id_text}" if found else "has no build id"
    problem = f"another build: it {has}, and the trace wants {library.build_id_text}"
    return Candidate(library, None, origin, problem, found)
