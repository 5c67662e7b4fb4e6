"""Finding the class headings in an R8 or ProGuard map, at nearly the speed of reading the map."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import IO

import numpy as np

from tracesym.java.parse import HEADING, MEMBER
from tracesym.model.frames import text_of

_NEWLINE, _COLON, _HASH = b"\n:#"
_USUAL_HEADINGS = re.compile(r"(?:[\w.$-]++ -> [\w.$-]++:(?:\n|$))++", re.ASCII)


@dataclass
class Headings:
    """The names and places of an R8 map's classes, in the order of the file."""

    originals: list[str] = field(default_factory=list)
    obfuscated: list[str] = field(default_factory=list)
    line_numbers: list[int] = field(default_factory=list)
    offsets: list[int] = field(default_factory=list)
    """The byte offset of each class heading in the map, and lastly the size of the map."""
    bad_lines: list[int] = field(default_factory=list)
    """The numbers of the lines that stand where a class heading would, and are not one."""

    def index_and_copy(self, pieces: Iterable[bytes], copy: IO[bytes]) -> None:
        """Record the headings of a map while copying it. Each piece must end with a line feed."""
        line_count = 0
        for piece in pieces:
            letters = np.frombuffer(piece, np.uint8)
            ends = np.flatnonzero(letters == _NEWLINE)
            starts = np.append(0, ends[:-1] + 1)
            # Only a line that is not indented, or that ends in a colon, can be a heading.
            rows = np.flatnonzero((letters[starts] > _HASH) | (letters[ends - 1] == _COLON))
            bounds = zip(starts[rows].tolist(), ends[rows].tolist(), strict=True)
            text = text_of(b"\n".join([piece[start:end] for start, end in bounds]))
            if len(rows):
                self._add(
                    text, (rows + line_count + 1).tolist(), (starts[rows] + copy.tell()).tolist()
                )
            line_count += len(ends)
            copy.write(piece)
        self.offsets.append(copy.tell())

    def _add(self, text: str, line_numbers: list[int], offsets: list[int]) -> None:
        """Record the class headings among the lines of `text`."""
        if _USUAL_HEADINGS.fullmatch(text):  # Nearly every piece of a map takes this quick way.
            words = text.replace(":", "").split()
            self.originals += words[::3]
            self.obfuscated += words[2::3]
            self.line_numbers += line_numbers
            self.offsets += offsets
            return
        for line, number, offset in zip(text.split("\n"), line_numbers, offsets, strict=True):
            if line.lstrip().startswith("#") or MEMBER.match(line):
                continue
            if heading := HEADING.match(line):
                self.originals.append(heading[1])
                self.obfuscated.append(heading[2])
                self.line_numbers.append(number)
                self.offsets.append(offset)
            else:
                self.bad_lines.append(number)
