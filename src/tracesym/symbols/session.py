"""Resolving each library's frames with the best symbol file that works."""

import os
from collections import abc
from collections.abc import Iterable
from concurrent.futures import Future
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TypeAlias, TypedDict

import numpy as np

from tracesym.base import threads
from tracesym.base.cache import Cache
from tracesym.base.errors import SymbolFileError, UsageError
from tracesym.base.files import StrPath
from tracesym.core.ragged import Ints
from tracesym.java.map_files import MapArgument, gather_maps
from tracesym.model.frame_table import FramePreview, FrameTable
from tracesym.model.frames import Library, Lines, choose_lines
from tracesym.model.line_columns import LineColumns, have_lines
from tracesym.model.lookups import Symbolizer
from tracesym.model.notices import Progress, no_progress
from tracesym.objects import elf
from tracesym.objects.formats import SymbolFile
from tracesym.sources.candidates import Rejection, SymbolSource
from tracesym.sources.search import Search, gather, with_servers
from tracesym.symbols import by_name
from tracesym.symbols.coverage import NamedFrames
from tracesym.symbols.early import MOST_LIBRARIES_AT_ONCE, EarlyLookups
from tracesym.symbols.local_files import FileOptions, LocalFiles
from tracesym.symbols.lookup import Lookup
from tracesym.symbols.resolution import Resolution, SearchSummary, blanks_by_build
from tracesym.symbols.source_map import SourceMap
from tracesym.symbols.symbolizers import BuiltinSymbolizer

Symbols: TypeAlias = StrPath | SymbolSource | Iterable[StrPath | SymbolSource]


class SymbolOptions(TypedDict, total=False):
    """The keyword arguments that control symbol lookup. `symbolize` documents each of them."""

    discover: bool
    debuginfod: str | Iterable[str]
    match_by_name: bool
    mappings: StrPath | Iterable[MapArgument]
    source_map: abc.Mapping[str, str]
    cache: bool | StrPath
    jobs: int
    progress: Progress


class Session(ExitStack):
    """One run's symbol sources, symbolizer and cache. Bad options fail before a trace loads."""

    def __init__(
        self, symbolizer: Symbolizer | str | None, symbols: Symbols, options: SymbolOptions
    ) -> None:
        super().__init__()
        if unknown := options.keys() - SymbolOptions.__annotations__.keys():
            raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
        self.progress = options.get("progress", no_progress)
        self._jobs = options.get("jobs")
        self.source_map = SourceMap(options.get("source_map") or {})
        self._match_by_name = options.get("match_by_name", False)
        if isinstance(symbolizer, str):
            symbolizer = _symbolizer_named(symbolizer)
        self._symbolizer = symbolizer
        places = as_list(symbols)
        paths = [Path(place) for place in places if isinstance(place, str | os.PathLike)]
        discover, servers = options.get("discover", False), options.get("debuginfod", ())
        self.r8_maps = list(gather_maps(options.get("mappings", ()), paths, discover))
        self.cache = self.enter_context(Cache.opened(options.get("cache", False)))
        urls = servers.split() if isinstance(servers, str) else list(servers)
        self._has_servers = bool(urls)
        local = gather(places, discover, self.cache)
        self.files = LocalFiles(lambda: local, discover, self._match_by_name)
        self._sources = with_servers(local, urls, self.cache)
        self._early = self.enter_context(EarlyLookups(local, self.cache))
        self.file_options = FileOptions(
            list(map(Path.absolute, paths)),
            discover,
            self._match_by_name,
            options.get("cache", False),
        )

    def look_ahead(self, preview: FramePreview) -> None:
        """Start to look up the frames that `name` will probably be asked for."""
        if self._uses_threads:
            self._early.start(preview)

    @property
    def _uses_threads(self) -> bool:
        # Only BuiltinSymbolizer itself is known to be thread-safe. A subclass may not be.
        return type(self._symbolizer) is BuiltinSymbolizer and threads.job_count() > 1

    def name(
        self,
        frames: FrameTable,
        rows: Ints,
        known: dict[int, Lines],
        only_file: SymbolFile | None = None,
    ) -> NamedFrames:
        """Symbolize the frames at `rows`. A frame keeps its `known` lines if the new ones say less.

        If `only_file` is given, that file names every frame, and no other file is searched for.
        """
        with threads.limited_to(self._jobs):
            resolutions = self._resolve(frames, rows, only_file)
        lines, known_rows = _lines_in(resolutions, len(frames)), np.fromiter(known, int, len(known))
        chosen = map(choose_lines, lines.take(known_rows), known.values())
        lines = self.source_map.apply_to_all(lines.replaced(known_rows, list(chosen)))
        return NamedFrames(frames, lines, resolutions, self._search_summary(resolutions))

    def _resolve(
        self, frames: FrameTable, rows: Ints, only_file: SymbolFile | None
    ) -> dict[Library, Resolution]:
        self._early.wait_for_search()
        places = frames.take(rows)
        if self._match_by_name and (moved := by_name.better_places(places, self._sources)):
            places = FrameTable.of(moved.get(frame, frame) for frame in places)
        resolutions = blanks_by_build(rows, places)
        self._early.keep_only(resolutions)
        if self._symbolizer is None:
            return resolutions
        if only_file:
            search = Search(self._sources, [])
            return {
                library: self._lookup(library, blank, only_file).resolution(search)
                for library, blank in resolutions.items()
            }
        wanted = [
            library
            for library in resolutions
            if library.build_id or (self._match_by_name and by_name.can_match(library))
        ]
        for library in self.files.findings.proven.keys() & resolutions.keys():
            search = self.files.search_for_proven(library)
            resolutions[library] = self._best(library, resolutions[library], search)
        wanted = [library for library in wanted if library not in self.files.findings.proven]
        self.progress("Looking for symbol files", 0, 0)
        blanks = {library: resolutions[library] for library in wanted}
        return resolutions | self._searched(blanks)

    def _searched(self, blanks: dict[Library, Resolution]) -> dict[Library, Resolution]:
        """Resolve each library. Threads read its best file, and this thread asks the sources."""
        search, resolutions = Search(self._sources, list(blanks)), {}
        for library, blank in blanks.items():
            if not library.build_id:
                search.narrow(library, partial(by_name.choose, frames=list(blank.places)))
        done, total = 0, sum(len(blank.places) for blank in blanks.values())
        with threads.running(MOST_LIBRARIES_AT_ONCE) as pool:
            started = {
                library: pool.submit(self._lookup, library, blank, file)
                for library, blank in blanks.items()
                if self._uses_threads and (file := search.best(library)) and file.format is elf
            }
            for library, blank in blanks.items():
                self.progress("Resolving addresses", done, total)
                resolutions[library] = self._best(
                    library, blank, search, started.pop(library, None)
                )
                done += len(blank.places)
        self.progress("Resolving addresses", done, total)
        return resolutions

    def _search_summary(self, libraries: Iterable[Library]) -> SearchSummary:
        wanted = [library for library in libraries if library.build_id or self._match_by_name]
        paths = self._sources.paths if self._symbolizer else []
        used = [file.absolute() for file in self.files.findings.used]
        idle = [
            source
            for source in paths
            if not any(file.is_relative_to(source.root.absolute()) for file in used)
        ]
        unused = tuple(rejection for source in idle for rejection in source.unused(wanted))
        has_used = len(idle) < len(paths)
        return SearchSummary(
            self._match_by_name, self._has_servers, unused, has_used, self.files.findings.unlisted
        )

    def _best(
        self,
        library: Library,
        blank: Resolution,
        search: Search,
        started: Future[Lookup] | None = None,
    ) -> Resolution:
        """Try a library's files, the best first. `started` is the lookup in the best file."""
        attempts, rejected = [], search.rejected[library]
        for file in search.files(library):
            future, started = started, None
            try:
                lookup = threads.result_of(future) if future else self._lookup(library, blank, file)
                attempts.append(lookup.resolution(search))
            except SymbolFileError as error:
                rejected.append(Rejection(file.origin, str(error), cause=error.cause))
                continue
            if not attempts[-1].problem:
                break
        if not attempts and library.build_id:  # A symbolizer may find symbols without a file.
            attempts.append(self._lookup(library, blank, None).resolution(search))
        best = max(reversed(attempts), key=_worth) if len(attempts) > 1 else [*attempts, blank][0]
        for other in attempts:
            if other is not best and other.file:
                reason = other.problem or _poorer(other.file)
                rejected.append(Rejection(other.file.origin, reason, cause=other.cause))
        poorer = search.poorer_than(best.file, library) if best.file else []
        best.rejected = rejected + [Rejection(file.origin, _poorer(file)) for file in poorer]
        best.is_proven = library in self.files.findings.proven
        best.is_given = best.file is not None and library in search.given
        return best

    def _lookup(self, library: Library, blank: Resolution, file: SymbolFile | None) -> Lookup:
        is_chosen = file is None or file.format.TAKES_ANY_SYMBOLIZER
        symbolizer = self._symbolizer if is_chosen and self._symbolizer else BuiltinSymbolizer()
        lookup = Lookup(symbolizer, self.cache, library, blank, file)
        lookup.run(self._early if self._uses_threads else symbolizer)
        return lookup


def as_list(symbols: Symbols) -> list[StrPath | SymbolSource]:
    if isinstance(symbols, str) or not isinstance(symbols, Iterable):
        return [symbols]
    return list(symbols)


def _lines_in(resolutions: dict[Library, Resolution], frame_count: int) -> LineColumns:
    found = [it for it in resolutions.values() if it.lines.chains.entries.size]
    if not found:
        return LineColumns.blank(frame_count)
    rows = np.concatenate([resolution.rows for resolution in found])
    lines = LineColumns.joined(resolution.lines for resolution in found)
    return LineColumns.blank(frame_count).replaced(rows, lines)


def _symbolizer_named(name: str) -> Symbolizer:
    if name == "builtin":
        return BuiltinSymbolizer()
    if name == "llvm":
        from tracesym.symbols.llvm import LlvmSymbolizer

        return LlvmSymbolizer()
    from importlib.metadata import entry_points  # This import takes 25 ms, so it is deferred.

    registered = entry_points(group="tracesym.symbolizers")
    if name not in registered.names:
        names = ", ".join(["builtin", "llvm", *sorted(registered.names)])
        raise UsageError(f"no symbolizer is named {name}; there are: {names}")
    try:
        symbolizer: Symbolizer = registered[name].load()()
    except ImportError as error:
        raise UsageError(f"the symbolizer {name} cannot be loaded: {error}") from error
    return symbolizer


def _worth(attempt: Resolution) -> tuple[int, int]:
    lines = attempt.lines
    return int(have_lines(lines).sum()), int(lines.are_present.sum())


def _poorer(file: SymbolFile) -> str:
    return f"a poorer copy, with {file.richness.description} only"
