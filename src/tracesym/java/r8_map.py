"""An R8 or ProGuard map, which parses a class only when that class is asked for."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import IO

from tracesym.base.errors import InputError
from tracesym.base.files import temporary_copy
from tracesym.java.map_files import pieces_of_map
from tracesym.java.map_index import Headings
from tracesym.java.parse import parse_class, source_file_in
from tracesym.model.frames import text_of
from tracesym.model.notices import Notice
from tracesym.model.renames import RenamedClass, Renames

_IDS = re.compile(r"^# *pg_map_(?:id: *|hash: *\S+ +)(\S+)", re.MULTILINE)
_VERSION = re.compile(r"""^\s*#(?=.*r8\.mapping).*version["']?\s*:\s*["']?(\d{1,9})""", re.M)
_BYTES_BEFORE_THE_MEMBERS = 4096
_MOST_BAD_LINES_LISTED = 10


class EmptyMapError(InputError):
    """An R8 map has nothing but comments, as when a build renamed nothing."""


class R8Map:
    """A map's classes, by obfuscated name. Create an R8Map with `open_map`."""

    def __init__(self, path: Path, copy: IO[bytes], headings: Headings) -> None:
        self.path = path
        self._copy = copy
        self._originals, self._obfuscated = headings.originals, headings.obfuscated
        self._offsets, self._line_numbers = headings.offsets, headings.line_numbers
        self._loaded: dict[str, RenamedClass] = {}
        self._files: dict[str, str] = {}
        self._bad_lines: set[int] = set(headings.bad_lines)

    def get(self, obfuscated: str) -> RenamedClass | None:
        if (index := self._by_obfuscated.get(obfuscated)) is None:
            return None
        if obfuscated not in self._loaded:
            _, *lines = self._text(*self._offsets[index : index + 2]).split("\n")
            self._loaded[obfuscated], bad = parse_class(self._originals[index], lines, self.file_of)
            self._bad_lines.update(self._line_numbers[index] + 1 + place for place in bad)
        return self._loaded[obfuscated]

    def original_name(self, obfuscated: str) -> str | None:
        index = self._by_obfuscated.get(obfuscated)
        return None if index is None else self._originals[index]

    def renames(self, wanted: Iterable[str] | None = None) -> Renames:
        """Return the `wanted` classes that the map has, or by default all of its classes."""
        names = self._by_obfuscated if wanted is None else sorted(wanted)
        return {name: renamed for name in names if (renamed := self.get(name))}

    def file_of(self, original: str) -> str:
        """Return the source file of a class, given its original name, or an empty string."""
        if original not in self._files:
            self._files[original] = ""
            if (index := self._by_original.get(original)) is not None:
                start, end = self._offsets[index : index + 2]
                text = self._text(start, min(end, start + _BYTES_BEFORE_THE_MEMBERS))
                self._files[original] = source_file_in(text)
        return self._files[original]

    @cached_property
    def ids(self) -> list[str]:
        """The id and the hash that R8 wrote at the top of the map, if it wrote them."""
        return _IDS.findall(self._text(0, self._offsets[0]))

    @cached_property
    def version(self) -> int:
        """The major version of the format that the map declares, or 0 if it declares none."""
        return int(found[1]) if (found := _VERSION.search(self._text(0, self._offsets[0]))) else 0

    def has_code_of(self, package: str) -> bool:
        """Return whether an original class lies in a Java package, or in one below that."""
        return any(f"{own}.".startswith(f"{package}.") for own in self._packages)

    def notices(self) -> list[Notice]:
        """Report the lines that could not be read, among the headings and the classes asked for."""
        if not (bad := sorted(self._bad_lines)):
            return []
        numbers = ", ".join(map(str, bad[:_MOST_BAD_LINES_LISTED]))
        unlisted = len(bad) - _MOST_BAD_LINES_LISTED
        more = f" and {unlisted:,} more" if unlisted > 0 else ""
        message = f"{self.path}: cannot read line {numbers}{more}, as part of a map."
        return [Notice("map-bad-lines", message, "The other lines are used.")]

    @cached_property
    def _packages(self) -> set[str]:
        return {original.rpartition(".")[0] for original in self._originals}

    @cached_property
    def _by_original(self) -> dict[str, int]:
        return dict(zip(self._originals, range(len(self._originals)), strict=True))

    @cached_property
    def _by_obfuscated(self) -> dict[str, int]:
        """A name that two classes share, as in two maps that were joined, is left out."""
        indexes = dict(zip(self._obfuscated, range(len(self._obfuscated)), strict=True))
        if len(indexes) < len(self._obfuscated):
            pairs = set(zip(self._obfuscated, self._originals, strict=True))
            counts = Counter(name for name, _ in pairs)
            for name in (name for name, count in counts.items() if count > 1):
                self._bad_lines.add(self._line_numbers[indexes.pop(name)])
        return indexes

    def _text(self, start: int, end: int) -> str:
        self._copy.seek(start)
        return text_of(self._copy.read(end - start))


@contextmanager
def open_map(path: Path) -> Iterator[R8Map]:
    """Index a map. Classes are read from a temporary copy, so the file may be packed or rebuilt."""
    headings = Headings()
    with temporary_copy(partial(headings.index_and_copy, pieces_of_map(path))) as copy:
        if not headings.originals:
            cause = "not an R8 or ProGuard map: no line reads `original -> name:`"
            is_empty = not headings.bad_lines and copy.tell() < _BYTES_BEFORE_THE_MEMBERS
            raise (EmptyMapError if is_empty else InputError)(f"{path}: {cause}")
        yield R8Map(path, copy, headings)
