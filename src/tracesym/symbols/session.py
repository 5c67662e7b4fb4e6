"""Resolving frames: each library's with the best file that works."""

import os
from collections import abc, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeAlias, TypedDict

from tracesym.base.cache import Cache
from tracesym.base.errors import Reason, SymbolFileError, TracesymError
from tracesym.base.files import StrPath
from tracesym.java.map_files import MapArgument, gather_maps
from tracesym.model.frames import Frame, Library, Lines, Mapping
from tracesym.model.lookups import Answer, Request, Symbolizer
from tracesym.model.notices import Progress, no_progress
from tracesym.objects.formats import SymbolFile
from tracesym.sources.candidates import Rejection, SymbolSource, cause_in
from tracesym.sources.search import Search, gather
from tracesym.symbols import by_name
from tracesym.symbols.source_map import SourceMap
from tracesym.symbols.symbolizers import AnswerCache, BuiltinSymbolizer, symbolizer_named

Symbols: TypeAlias = StrPath | SymbolSource | Iterable[StrPath | SymbolSource]


class SymbolOptions(TypedDict, total=False):
    """The keywords that `symbolize` describes."""

    discover: bool
    debuginfod: str | Iterable[str]
    match_by_name: bool
    mappings: StrPath | Iterable[MapArgument]
    source_map: abc.Mapping[str, str]
    cache: bool | StrPath
    jobs: int
    progress: Progress


@dataclass
class Resolution:
    """What became of one build of a library."""

    places: dict[Frame, Frame]
    """Its frames, each with the frame to look up for it, which is nearly always itself."""
    lines: dict[Frame, Lines] = field(default_factory=dict)
    file: SymbolFile | None = None
    is_given: bool = False
    """The sources that the user named had a file for it."""
    rejected: list[Rejection] = field(default_factory=list)
    outside_code: set[Frame] = field(default_factory=set)
    problem: str = ""
    """With `cause`, a fault that cost some of the answers."""
    cause: Reason | None = None


class Circumstances(NamedTuple):
    """What advice must allow for."""

    matches_by_name: bool = False
    has_servers: bool = False
    unused: tuple[Rejection, ...] = ()


class Session(ExitStack):
    """One run's sources, symbolizer and cache. A wrong argument fails here, before a long read."""

    def __init__(
        self, symbolizer: Symbolizer | str | None, symbols: Symbols, options: SymbolOptions
    ) -> None:
        super().__init__()
        if unknown := options.keys() - SymbolOptions.__annotations__.keys():
            raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
        self.progress = options.get("progress", no_progress)
        self.source_map = SourceMap(options.get("source_map") or {})
        self._jobs = options.get("jobs", 1)
        self._match_by_name = options.get("match_by_name", False)
        if isinstance(symbolizer, str):
            symbolizer = symbolizer_named(symbolizer)
        self._symbolizer = symbolizer
        if isinstance(symbols, str) or not isinstance(symbols, Iterable):
            symbols = [symbols]
        places = list(symbols)
        paths = [Path(place) for place in places if isinstance(place, str | os.PathLike)]
        discover, servers = options.get("discover", False), options.get("debuginfod", ())
        self.r8_maps = list(gather_maps(options.get("mappings", ()), paths, discover))
        self._cache = self.enter_context(Cache.opened(options.get("cache", False)))
        urls = servers.split() if isinstance(servers, str) else list(servers)
        self._has_servers = bool(urls)
        self._sources = gather(places, discover, urls, self._cache)

    def resolve(self, frames: Sequence[Frame]) -> dict[Library, Resolution]:
        stand_ins = by_name.places_in_apks(frames, self._sources) if self._match_by_name else {}
        resolutions = _by_build(frames, stand_ins)
        if self._symbolizer is None:
            return resolutions
        wanted = [
            library
            for library in resolutions
            if library.build_id or (self._match_by_name and by_name.can_match(library))
        ]
        self.progress("Looking for symbol files", 0, 0)
        search = Search(self._sources, wanted)
        done, total = 0, sum(len(resolutions[library].places) for library in wanted)
        for library in wanted:
            self.progress("Resolving addresses", done, total)
            resolutions[library] = self._best(library, resolutions[library].places, search)
            done += len(resolutions[library].places)
        return resolutions

    def circumstances(self, libraries: Iterable[Library]) -> Circumstances:
        wanted = [library for library in libraries if library.build_id or self._match_by_name]
        paths = self._sources.paths if self._symbolizer else []
        unused = tuple(rejection for path in paths for rejection in path.unused(wanted))
        return Circumstances(self._match_by_name, self._has_servers, unused)

    def _best(self, library: Library, places: dict[Frame, Frame], search: Search) -> Resolution:
        if not library.build_id:
            search.narrow(library, partial(by_name.choose, frames=list(places.values())))
        attempts, rejected = [], search.rejected[library]
        for file in search.files(library):
            try:
                attempts.append(self._attempt(library, places, file, search))
            except SymbolFileError as error:
                rejected.append(Rejection(file.origin, str(error), cause=error.cause))
                continue
            if not attempts[-1].problem:
                break
        if not attempts and library.build_id:  # A symbolizer may have a store of its own.
            attempts.append(self._attempt(library, places, None, search))
        best = max(reversed(attempts), key=_worth, default=Resolution(places))
        for other in attempts:
            if other is not best and other.file:
                reason = other.problem or _poorer(other.file)
                rejected.append(Rejection(other.file.origin, reason, cause=other.cause))
        poorer = search.poorer_than(best.file, library) if best.file else []
        best.rejected = rejected + [Rejection(file.origin, _poorer(file)) for file in poorer]
        best.is_given = best.file is not None and library in search.given
        return best

    def _attempt(
        self, library: Library, places: dict[Frame, Frame], file: SymbolFile | None, search: Search
    ) -> Resolution:
        is_chosen = file is None or file.format.TAKES_ANY_SYMBOLIZER
        symbolizer = self._symbolizer if is_chosen and self._symbolizer else BuiltinSymbolizer()
        addresses = _addresses(places, file)
        lines = (cache := AnswerCache(self._cache, symbolizer, file)).load()
        vaddrs = sorted(set(addresses.values()) - lines.keys())
        request = Request(library, file and file.path, vaddrs, jobs=self._jobs)
        answers = _paired(symbolizer, request, symbolizer.resolve(request)) if vaddrs else {}
        if companions := search.companions(n for answer in answers.values() for n in answer.needs):
            lacking = [vaddr for vaddr, answer in answers.items() if answer.needs]
            request = request._replace(vaddrs=lacking, companions=companions)
            answers |= _paired(symbolizer, request, symbolizer.resolve(request))
        for vaddr, answer in answers.items():
            lines[vaddr] = tuple([line for line in answer.lines if line.function])
        faulty = next((answer for answer in answers.values() if answer.problem), None)
        if answers and not faulty:
            cache.store(lines)
        return Resolution(
            places,
            {frame: lines[vaddr] for frame, vaddr in addresses.items() if lines[vaddr]},
            file,
            outside_code=places.keys() - addresses.keys(),
            problem=faulty.problem if faulty else "",
            cause=cause_in(faulty) if faulty else None,
        )


def lines_in(resolutions: dict[Library, Resolution]) -> dict[Frame, Lines]:
    found: dict[Frame, Lines] = {}
    for resolution in resolutions.values():
        found |= resolution.lines
    return found


def _by_build(frames: Iterable[Frame], stand_ins: dict[Frame, Frame]) -> dict[Library, Resolution]:
    """One build may be loaded from several paths. It goes by the first."""
    by_mapping: dict[Mapping | None, dict[Frame, Frame]] = defaultdict(dict)
    for frame in frames:
        place = stand_ins.get(frame, frame) if stand_ins else frame
        by_mapping[place.mapping][frame] = place
    firsts: dict[bytes | str, Library] = {}
    builds: dict[Library, Resolution] = {}
    for mapping, places in by_mapping.items():
        if mapping:
            library = mapping.library
            library = firsts.setdefault(library.build_id or library.path, library)
            builds.setdefault(library, Resolution({})).places.update(places)
    return builds


def _addresses(places: dict[Frame, Frame], file: SymbolFile | None) -> dict[Frame, int]:
    """Of the frames that lie within the file's code."""
    if file is None:
        return {frame: place.rel_pc for frame, place in places.items()}
    address_of, layout = file.format.address_of, file.layout
    return {
        frame: address
        for frame, place in places.items()
        if place.mapping
        and (address := address_of(place.rel_pc, place.mapping, layout)) is not None
    }


def _paired(
    symbolizer: Symbolizer, request: Request, answers: Sequence[Answer]
) -> dict[int, Answer]:
    if len(answers) != len(request.vaddrs):
        asked = f"{len(request.vaddrs)} addresses of {request.library.path}"
        raise TracesymError(f"{type(symbolizer).__name__} gave {len(answers)} answers for {asked}")
    return dict(zip(request.vaddrs, answers, strict=True))


def _worth(attempt: Resolution) -> tuple[int, int]:
    return sum(lines[0].line > 0 for lines in attempt.lines.values()), len(attempt.lines)


def _poorer(file: SymbolFile) -> str:
    return f"a poorer copy, with {file.richness.description} only"
