"""The plug-in interface for finding symbol files."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from tracesym.base.errors import Reason, SymbolFileError
from tracesym.model.frames import Library, build_id_text
from tracesym.model.lookups import Answer


class Candidate(NamedTuple):
    """A symbol file that a SymbolSource offers for a library, or that it ruled out.

    library, file: the library asked for, and the file, or None if `problem` rules the file out.
        tracesym checks the file's build id. A file in an unknown format is passed on unchecked.
    origin: where the file came from, for use in messages, if that differs from `file`.
    problem, cause: what is wrong, in free text, and its kind, such as `Reason.UNAVAILABLE`.
    build_id: the file's actual build id, if the problem is that the id does not match.
    """

    library: Library
    file: Path | None
    origin: str = ""
    problem: str = ""
    build_id: bytes | None = None
    cause: Reason | None = None


class Rejection(NamedTuple):
    """A file that was considered for a library, and why it was not used.

    file, reason: where the file is, and a description of what is wrong with it.
    build_id: the file's build id, if the file is from another build.
    cause: the kind of fault, or None if the fault is of no known kind.
    """

    file: str
    reason: str
    build_id: str | None = None
    cause: Reason | None = None


class SymbolSource(Protocol):
    """A place that holds symbol files."""

    def find(self, libraries: Sequence[Library]) -> Iterable[Candidate]:
        """Return possible symbol files, in any order. Match a library with no build id by name."""


def other_build(library: Library, origin: str, found: bytes) -> Candidate:
    has = f"has build id {build_id_text(found)}" if found else "has no build id"
    problem = f"another build: it {has}, and the trace wants {library.build_id_text}"
    return Candidate(library, None, origin, problem, found, Reason.OTHER_BUILD)


def failed(library: Library, origin: str, error: SymbolFileError) -> Candidate:
    return Candidate(library, None, origin, str(error), cause=error.cause)


def cause_in(said: Candidate | Answer) -> Reason | None:
    """Return the Reason for a plug-in's problem, inferring it if the plug-in gave none."""
    if isinstance(said, Answer):
        return said.cause or (Reason.INCOMPLETE if said.needs else Reason.DAMAGED)
    return said.cause or (None if said.build_id is None else Reason.OTHER_BUILD)
