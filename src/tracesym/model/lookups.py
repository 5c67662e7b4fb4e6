"""The plug-in interface for resolving addresses to functions and source lines."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import starmap
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from tracesym.base.errors import Reason
from tracesym.core.ragged import Ints
from tracesym.model.frames import Library, Line, Lines
from tracesym.model.lazy import LazySequence
from tracesym.model.line_columns import LineColumns


class Request(NamedTuple):
    """A request to a symbolizer to resolve all the addresses of one build of a library.

    library, file: the build, and its symbol file or None if no source had one.
    vaddrs: the distinct addresses, ascending. They are virtual addresses for an ELF file, and
        otherwise as recorded. A return address has already been moved into its call instruction.
    companions: extra debug files, such as a `.dwo`, that an earlier Answer listed in `needs`.
    """

    library: Library
    file: Path | None
    vaddrs: Sequence[int]
    companions: Sequence[Path] = ()


class Answer(NamedTuple):
    """A symbolizer's result for one address.

    lines: the functions at the address, innermost inlined first; empty if the address has no name.
    problem: a free-text description of any fault that made the answer less complete.
    needs: other files that would fix the problem, such as a `.dwo`, by build id or else by name.
    cause: the kind of problem. The default is INCOMPLETE if there are `needs`, otherwise DAMAGED.
    checksums: (path, MD5) pairs for the source files in `lines` whose checksums are known.
    """

    lines: Sequence[Line] = ()
    problem: str = ""
    needs: Sequence[Library] = ()
    cause: Reason | None = None
    checksums: Sequence[tuple[str, bytes]] = ()


@dataclass(frozen=True, eq=False, repr=False)
class Answers(LazySequence[Answer]):
    """Symbolizer results as columns. `faults` holds the Answers that report a problem or a need."""

    lines: LineColumns
    faults: dict[int, Answer] = field(default_factory=dict)
    checksums: dict[str, bytes] = field(default_factory=dict)

    @staticmethod
    def of(answers: Sequence[Answer]) -> "Answers":
        if isinstance(answers, Answers):
            return answers
        faults = {
            row: answer._replace(lines=(), checksums=())
            for row, answer in enumerate(answers)
            if answer.problem or answer.needs
        }
        checksums = dict(pair for answer in answers for pair in answer.checksums)
        named = [tuple(line for line in answer.lines if line.function) for answer in answers]
        return Answers(LineColumns.of(named), faults, checksums)

    def __len__(self) -> int:
        return len(self.lines)

    def take(self, rows: Ints) -> "Answers":
        faults: dict[int, Answer] = {}
        if self.faults:
            numbered = enumerate(rows.tolist())
            faults = {new: self.faults[old] for new, old in numbered if old in self.faults}
        return Answers(self.lines.take(rows), faults, self.checksums)

    def replaced(self, rows: list[int], others: "Answers") -> "Answers":
        lines = self.lines.replaced(np.array(rows), others.lines)
        faults = {row: self.faults[row] for row in self.faults.keys() - rows}
        faults |= {rows[row]: fault for row, fault in others.faults.items()}
        return Answers(lines, faults, self.checksums | others.checksums)

    def _make_objects(self) -> list[Answer]:
        def answer(row: int, lines: Lines) -> Answer:
            files = dict.fromkeys(line.file for line in lines if line.file in self.checksums)
            checksums = tuple((file, self.checksums[file]) for file in files)
            return self.faults.get(row, Answer())._replace(lines=lines, checksums=checksums)

        return list(starmap(answer, enumerate(self.lines)))


class Symbolizer(Protocol):
    """A plug-in that turns addresses into functions, files and lines.

    Answers are cached only if the symbolizer has a `version` string that changes when they do.
    """

    def resolve(self, request: Request) -> Sequence[Answer]:
        """Return an Answer per address, in order. Raise SymbolFileError to try the next file."""


class SourceRecord(NamedTuple):
    """The path and the checksum that a build's debug information records for a source file."""

    path: str
    md5: bytes = b""
