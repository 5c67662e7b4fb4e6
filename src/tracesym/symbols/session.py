"""One run's sources, symbolizer, cache and workers, applied to a set of frames."""

import os
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple, Self

from tracesym.base.cache import Cache
from tracesym.java.map_files import gather_maps
from tracesym.model.frames import Frame, Library, Lines, is_poorer
from tracesym.model.lookups import Symbolizer
from tracesym.model.notices import no_progress
from tracesym.sources.order import gather
from tracesym.symbols import resolution
from tracesym.symbols.options import SymbolOptions, Symbols
from tracesym.symbols.parallel import Crew
from tracesym.symbols.source_map import SourceMap
from tracesym.symbols.symbolizers import symbolizer_named


class Resolved(NamedTuple):
    lines: dict[Frame, Lines]
    builds: resolution.Builds
    resolutions: dict[Library, resolution.Resolution]


class Resolver:
    """The arguments are checked at once, so that a typo does not wait for a long read."""

    def __init__(
        self, symbolizer: Symbolizer | str | None, symbols: Symbols, options: SymbolOptions
    ) -> None:
        if unknown := options.keys() - SymbolOptions.__annotations__.keys():
            raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
        self._options = options
        self._symbolizer = (
            symbolizer_named(symbolizer) if isinstance(symbolizer, str) else symbolizer
        )
        symbols = (
            list(symbols)
            if isinstance(symbols, Iterable) and not isinstance(symbols, str)
            else [symbols]
        )
        named, servers = options.get("mappings", ()), options.get("debuginfod", ())
        discover = options.get("discover", False)
        self.progress = options.get("progress", no_progress)
        self.maps = list(
            gather_maps(
                [named] if isinstance(named, str | os.PathLike) else named,
                [Path(each) for each in symbols if isinstance(each, str | os.PathLike)],
                discover,
            )
        )
        with ExitStack() as stack:
            self._cache = stack.enter_context(Cache.opened(options.get("cache", False)))
            urls = servers.split() if isinstance(servers, str) else servers
            self._sources = gather(symbols, discover, urls, self._cache)
            self.crew = stack.enter_context(Crew(options.get("jobs", 1)))
            self._cleanup = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._cleanup.close()

    def resolve(self, frames: Sequence[Frame], known: dict[Frame, Lines]) -> Resolved:
        """`known` is what the frames have already, which only an answer as good replaces."""
        by_name = self._options.get("match_by_name", False)
        stand_ins = resolution.places_in_apks(frames, self._sources) if by_name else {}
        builds, resolutions = resolution.group_by_build(frames, stand_ins), {}
        if self._symbolizer is not None:
            resolutions = resolution.resolve(
                builds,
                self._sources,
                self._symbolizer,
                self._cache,
                by_name,
                self.crew,
                self.progress,
            )
        lines: dict[Frame, Lines] = {}
        for each in resolutions.values():
            lines |= each.lines
        for frame, old in known.items():
            if frame not in lines or is_poorer(lines[frame], than=old):
                lines[frame] = old
        if prefixes := self._options.get("source_map"):
            source_map = SourceMap(prefixes)
            lines = {frame: source_map.apply(each) for frame, each in lines.items()}
        return Resolved(lines, builds, resolutions)
