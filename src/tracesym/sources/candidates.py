"""The seam for finding symbol files."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from tracesym.base.errors import Reason, SymbolFileError
from tracesym.model.frames import Library, build_id_text
from tracesym.model.lookups import Answer


class Candidate(NamedTuple):
    """A file that may serve a library, or one that looked as if it might.

    library, file: what was asked for, and the file, or None if `problem` rules it out. tracesym
        checks its build id. One of a format that it cannot read goes to the symbolizer unchecked.
    origin: where it came from, for people, if that is not `file`.
    problem, cause: what is wrong, in any words, and its kind, such as `Reason.UNAVAILABLE`.
    build_id: the id that it has instead of the wanted one, if that is the problem.
    """

    library: Library
    file: Path | None
    origin: str = ""
    problem: str = ""
    build_id: bytes | None = None
    cause: Reason | None = None


class Rejection(NamedTuple):
    """A file that was considered for a library, and why it was not used.

    file, reason: where it is, and what is wrong with it, in words.
    build_id: the id that it has, if it is of another build.
    cause: the kind of fault, if it is of a known kind.
    """

    file: str
    reason: str
    build_id: str | None = None
    cause: Reason | None = None


class SymbolSource(Protocol):
    """A place that holds symbol files."""

    def find(self, libraries: Sequence[Library]) -> Iterable[Candidate]:
        """Candidates for any of the libraries, in any order. One with no build id goes by name."""


def other_build(library: Library, origin: str, found: bytes) -> Candidate:
    has = f"has build id {build_id_text(found)}" if found else "has no build id"
    problem = f"another build: it {has}, and the trace wants {library.build_id_text}"
    return Candidate(library, None, origin, problem, found, Reason.OTHER_BUILD)


def failed(library: Library, origin: str, error: SymbolFileError) -> Candidate:
    return Candidate(library, None, origin, str(error), cause=error.cause)


def cause_in(said: Candidate | Answer) -> Reason | None:
    """Return the cause that a plug-in gave, or else the one that its other fields imply."""
    if isinstance(said, Answer):
        return said.cause or (Reason.INCOMPLETE if said.needs else Reason.DAMAGED)
    return said.cause or (None if said.build_id is None else Reason.OTHER_BUILD)
