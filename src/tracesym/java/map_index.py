"""Finding the class headings in an R8 or ProGuard map, at nearly the speed of reading the map."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import IO

import numpy as np

from tracesym.java.parse import HEADING, MEMBER
from tracesym.model.frames import text_of

_NEWLINE, _COLON, _HASH = b"\n:#"
_USUAL_HEADING = re.compile(r"^(?:([\w.$-]++) -> ([\w.$-]++):|(.*))$", re.MULTILINE)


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
            places = (rows + line_count + 1).tolist(), (starts[rows] + copy.tell()).tolist()
            for found in zip(_USUAL_HEADING.findall(text), *places, strict=False):
                self._add(*found)
            line_count += len(ends)
            copy.write(piece)
        self.offsets.append(copy.tell())

    def _add(self, groups: tuple[str, str, str], line_number: int, offset: int) -> None:
        original, obfuscated, other = groups
        if other:
            if other.lstrip().startswith("#") or MEMBER.match(other):
                return
            if not (heading := HEADING.match(other)):
                self.bad_lines.append(line_number)
                return
            original, obfuscated = heading.groups()
        self.originals.append(original)
        self.obfuscated.append(obfuscated)
        self.line_numbers.append(line_number)
        self.offsets.append(offset)
