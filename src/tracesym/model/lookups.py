"""The seam for resolving addresses."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import starmap
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from tracesym.base.errors import Reason
from tracesym.model.frames import Library, Line, Lines
from tracesym.model.lazy import LazySequence
from tracesym.model.line_columns import LineColumns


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


@dataclass(frozen=True, eq=False, repr=False)
class Answers(LazySequence[Answer]):
    """Many, as columns. `faults` has those with a problem or with needs, less their lines."""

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
    """Turns addresses into functions, files and lines.

    Its answers are cached only if it has a `version`: text that changes when its answers do.
    """

    def resolve(self, request: Request) -> Sequence[Answer]:
        """One answer for each address, in order. Raise SymbolFileError to get the next file."""


class SourceRecord(NamedTuple):
    """What a build says of one of its source files."""

    path: str
    md5: bytes = b""
