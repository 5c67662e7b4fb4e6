"""Asking the sources, checking what they offer, and ranking it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tracesym.errors import SymbolFileError
from tracesym.locate.source import Candidate, SymbolSource, other_build
from tracesym.model.frames import Library
from tracesym.model.symbol_files import Layout, Richness


class SymbolFile(NamedTuple):
    """A candidate that has been opened and has the right build id."""

    path: Path
    origin: str
    richness: Richness
    layout: Layout


class Rejection(NamedTuple):
    """A file that was considered for a library, and why it was not used."""

    file: str
    reason: str
    build_id: str | None = None
    """In hex, if it is another build."""

    @property
    def is_damaged(self) -> bool:
        return self.reason.startswith(("damaged", "cannot read"))


class Search:
    """Sources are asked in order, each only for what still has no file with DWARF."""

    def __init__(self, sources: Sequence[SymbolSource], libraries: Sequence[Library]) -> None:
        self.rejected: dict[Library, list[Rejection]] = defaultdict(list)
        self._sources = sources
        self._asked = dict.fromkeys(libraries, 0)
        self._untried: dict[Library, list[SymbolFile]] = {library: [] for library in libraries}
        self._seen: set[tuple[Library, str]] = set()
        self._ask(libraries)

    def files(self, library: Library) -> Iterator[SymbolFile]:
        """The library's files, richest first. Taking another asks further sources if need be."""
        untried = self._untried[library]
        while untried:
            best = max(untried, key=lambda file: file.richness)
            untried.remove(best)
            # A stripped twin knows the offsets that a debug-only file has lost.
            twins = (file.layout for file in (best, *untried) if not file.layout.is_debug_only)
            yield best._replace(layout=next(twins, best.layout))
            self._ask([library])

    def unused(self, library: Library) -> list[SymbolFile]:
        return self._untried[library]

    def _ask(self, libraries: Sequence[Library]) -> None:
        for number, source in enumerate(self._sources):
            wanted = [
                library
                for library in libraries
                if self._asked[library] == number and not self._has_dwarf(library)
            ]
            self._asked |= dict.fromkeys(wanted, number + 1)
            for candidate in source.find(wanted) if wanted else ():
                self._consider(candidate)

    def _has_dwarf(self, library: Library) -> bool:
        return any(file.richness == Richness.DWARF for file in self._untried[library])

    def _consider(self, candidate: Candidate) -> None:
        library, origin = candidate.library, candidate.origin or str(candidate.file)
        if (library, origin) in self._seen:
            return
        self._seen.add((library, origin))
        if candidate.file is not None:
            candidate = self._inspect(library, Path(candidate.file), origin)
        if candidate.problem:
            found = None if candidate.build_id is None else candidate.build_id.hex()
            self.rejected[library].append(Rejection(origin, candidate.problem, found))

    def _inspect(self, library: Library, path: Path, origin: str) -> Candidate:
        from tracesym.formats.elf import open_elf

        try:
            with open_elf(path) as elf:
                if elf.build_id != library.build_id:
                    return other_build(library, origin, elf.build_id)
                file = SymbolFile(path, origin, elf.richness, elf.layout)
        except SymbolFileError as error:
            return Candidate(library, None, origin, str(error))
        self._untried[library].append(file)
        return Candidate(library, path, origin)
