"""Asking each symbol source in turn for symbol files, and checking and ranking those files."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

from tracesym.base.cache import Cache
from tracesym.base.errors import InputError, SymbolFileError
from tracesym.base.files import StrPath
from tracesym.model.frames import Library, build_id_text
from tracesym.model.symbol_files import Richness
from tracesym.objects.build_id import is_same_build
from tracesym.objects.formats import SymbolFile, inspect
from tracesym.sources import discovery
from tracesym.sources.candidates import (
    Candidate,
    Rejection,
    SymbolSource,
    cause_in,
    failed,
    other_build,
)
from tracesym.sources.folders import PathSource
from tracesym.sources.vdso import RunningVdso


class Sources(NamedTuple):
    given: list[SymbolSource]
    further: list[SymbolSource]
    """Symbol sources to try after `given`: the usual local places, and then debuginfod servers."""
    paths: list[PathSource]
    """The files and folders among the symbol sources that the user named."""
    cache: Cache | None = None

    @property
    def all(self) -> list[SymbolSource]:
        return self.given + self.further


Choice: TypeAlias = Callable[[list[SymbolFile]], tuple[list[SymbolFile], list[Rejection]]]


class Search:
    """A search for symbol files. It tries each source in turn until a library has DWARF."""

    def __init__(self, sources: Sources, libraries: Sequence[Library]) -> None:
        self.rejected: dict[Library, list[Rejection]] = defaultdict(list)
        self.given: set[Library] = set()
        """The libraries that had a symbol file in a source that the user named."""
        self._untried: dict[Library, list[SymbolFile]] = defaultdict(list)
        self._sources = sources
        self._asked: dict[Library, int] = defaultdict(int)
        self._seen: set[tuple[Library, str]] = set()
        self._ask(libraries)

    def narrow(self, library: Library, choose: Choice) -> None:
        self._untried[library], refuted = choose(self._untried[library])
        self.rejected[library] += refuted

    def best(self, library: Library) -> SymbolFile | None:
        """Return the file that `files` will yield next, without asking any more sources."""
        if not (untried := sorted(self._untried[library], key=lambda file: -file.richness)):
            return None
        # A stripped copy of the build has the offsets that a debug-only or Breakpad file lacks.
        layouts = [file.layout for file in (untried[0], *self._untried[library]) if file.layout]
        layouts.sort(key=lambda layout: (layout.is_debug_only, not layout.has_offsets))
        return untried[0]._replace(layout=next(iter(layouts), None))

    def files(self, library: Library) -> Iterator[SymbolFile]:
        """Yield a library's symbol files, most detailed first, asking more sources as needed."""
        while best := self.best(library):
            self._untried[library] = [it for it in self._untried[library] if it.path != best.path]
            yield best
            self._ask([library])

    def poorer_than(self, used: SymbolFile, library: Library) -> list[SymbolFile]:
        return [file for file in self._untried[library] if file.richness < used.richness]

    def companions(self, wanted: Iterable[Library]) -> list[Path]:
        """Find extra debug files, such as a `.dwo`. The caller must check that they match."""
        missing, paths = list(dict.fromkeys(wanted)), []
        for source in self._sources.all:
            if not missing:
                break
            found = [offer for offer in source.find(missing) if offer.file]
            paths += [Path(offer.file) for offer in found if offer.file]
            certain = {offer.library for offer in found if offer.library.build_id}
            missing = [library for library in missing if library not in certain]
        return paths

    def _ask(self, libraries: Sequence[Library]) -> None:
        for number, source in enumerate(self._sources.all):
            wanted = [
                library
                for library in libraries
                if self._asked[library] == number and not self._is_satisfied(library, number)
            ]
            self._asked.update(dict.fromkeys(wanted, number + 1))
            if wanted:
                for candidate in source.find(wanted):
                    self._consider(candidate)
            if number < len(self._sources.given):
                self.given.update(library for library in wanted if self._untried[library])

    def _is_satisfied(self, library: Library, source_number: int) -> bool:
        """Return whether to stop seeking a library's symbols. With no build id, try all sources."""
        files = self._untried[library]
        has_dwarf = any(file.richness == Richness.DWARF for file in files)
        has_offsets = any(file.layout and not file.layout.is_debug_only for file in files)
        # A given source may hold a stripped copy, which has the file offsets.
        is_given = source_number < len(self._sources.given)
        return has_dwarf and bool(library.build_id) and (has_offsets or not is_given)

    def _consider(self, candidate: Candidate) -> None:
        library, origin = candidate.library, candidate.origin or str(candidate.file)
        if candidate.file is None:
            self._reject(candidate._replace(origin=origin))
            return
        cache = self._sources.cache
        try:
            for file in inspect(Path(candidate.file), origin, library.build_id, cache):
                is_checked = library.build_id and file.richness != Richness.OTHER_FORMAT
                if is_checked and not is_same_build(file.build_id, library.build_id):
                    self._reject(other_build(library, file.origin, file.build_id))
                elif self._is_new(library, str(file.path.absolute())):
                    self._untried[library].append(file)
        except SymbolFileError as error:
            self._reject(failed(library, origin, error))

    def _reject(self, candidate: Candidate) -> None:
        library, _, origin, problem, found, _ = candidate
        if self._is_new(library, origin):
            found_text = None if found is None else build_id_text(found)
            rejection = Rejection(origin, problem, found_text, cause_in(candidate))
            self.rejected[library].append(rejection)

    def _is_new(self, library: Library, place: str) -> bool:
        is_new = (library, place) not in self._seen
        self._seen.add((library, place))
        return is_new


def gather(symbols: Iterable[StrPath | SymbolSource], discover: bool, cache: Cache) -> Sources:
    sources = Sources([], [], [], cache)
    for place in symbols:
        if isinstance(place, str | os.PathLike):
            if not os.path.exists(place):
                raise InputError(f"{place}: no such file or folder to take symbols from")
            sources.paths.append(place := PathSource(Path(place), cache))
        sources.given.append(place)
    if discover:
        sources.further.extend(PathSource(folder, cache) for folder in discovery.usual_folders())
        sources.further.extend((discovery.RecordedPaths(), RunningVdso(cache)))
    return sources


def with_servers(sources: Sources, urls: list[str], cache: Cache) -> Sources:
    if not urls:
        return sources
    from tracesym.sources.debuginfod import servers_in

    return sources._replace(further=[*sources.further, *servers_in(urls, cache)])
