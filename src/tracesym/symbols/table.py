"""Each frame's lines."""

import os
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import TypeAlias, TypedDict, Unpack

from tracesym.cache import Cache
from tracesym.files import StrPath
from tracesym.formats.demangle import demangle
from tracesym.java.deobfuscator import Deobfuscator
from tracesym.locate.maps import MapArgument, gather_maps
from tracesym.locate.source import SymbolSource
from tracesym.locate.sources import gather
from tracesym.model.frames import Frame, Library, Line, Lines, is_poorer
from tracesym.model.notices import Progress, no_progress
from tracesym.symbols import coverage, resolution
from tracesym.symbols.registry import symbolizer_named
from tracesym.symbols.source_map import SourceMap
from tracesym.symbols.symbolizer import Symbolizer
from tracesym.trace.trace import Contents, Trace

Symbols: TypeAlias = StrPath | Iterable[StrPath | SymbolSource]


class SymbolOptions(TypedDict, total=False):
    """The keywords of `symbolize`. Each is off unless it is given."""

    discover: bool
    """Also search the Gradle project around the working directory, and the usual folders."""
    debuginfod: str | Iterable[str]
    """Servers to download from."""
    match_by_name: bool
    """For a library with no build id, use the one file of its name that fits."""
    mappings: StrPath | Iterable[MapArgument]
    """R8 or ProGuard maps: each a path, or a pair of a package and a path."""
    source_map: Mapping[str, str]
    """New prefixes of source paths, by old."""
    cache: bool | StrPath
    """True for the user's cache folder, or another folder."""
    progress: Progress


class SymbolTable:
    """The symbols that a trace already holds, improved by a symbolizer if one is given.

    The symbolizer is asked once for each distinct build id and address, in one batch per library,
    with the richest file among `symbols` that has the library's build id.
    """

    def __init__(
        self,
        trace: Trace,
        symbolizer: Symbolizer | str | None = None,
        symbols: Symbols = (),
        **options: Unpack[SymbolOptions],
    ) -> None:
        if unknown := options.keys() - SymbolOptions.__annotations__.keys():
            raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
        symbols = [symbols] if isinstance(symbols, str | os.PathLike) else list(symbols)
        named = options.get("mappings", ())
        places = [Path(each) for each in symbols if isinstance(each, str | os.PathLike)]
        named = [named] if isinstance(named, str | os.PathLike) else named
        maps = list(gather_maps(named, places, options.get("discover", False)))
        self._contents = Contents.of(trace)
        self._frames = trace.frames
        self._lines = self._contents.symbols.of_frames(self._frames)
        self._builds: resolution.Builds | None = None
        self._resolutions: dict[Library, resolution.Resolution] = {}
        if symbolizer is not None:
            chosen = symbolizer_named(symbolizer) if isinstance(symbolizer, str) else symbolizer
            self._resolve(chosen, symbols, options)
        if prefixes := options.get("source_map"):
            source_map = SourceMap(prefixes)
            self._lines = {frame: source_map.apply(lines) for frame, lines in self._lines.items()}
        recorded = ((frame, self._recorded(frame)) for frame in self._frames)
        self._java = Deobfuscator(self._contents, recorded, maps)

    def get(self, frame: Frame) -> Lines:
        """A frame's lines, innermost first. With no symbols, the device's name, or none."""
        return self._java.lines(frame) or self._recorded(frame)

    def items(self) -> Iterator[tuple[Frame, Lines]]:
        """The frames that symbols name, as opposed to the device, with their lines."""
        return iter(self._lines.items())

    @cached_property
    def coverage(self) -> coverage.Coverage:
        shares = self._contents.frame_shares[self._contents.used_frames].tolist()
        return coverage.measure(
            self._builds or resolution.group_by_build(self._frames, {}),
            self._resolutions,
            dict(zip(self._frames, shares, strict=True)),
            unnamed={frame for frame in self._frames if not frame.name} - self._lines.keys(),
            maps=self._java.choice,
            has_profile=bool(self._contents.kinds),
        )

    def _recorded(self, frame: Frame) -> Lines:
        if lines := self._lines.get(frame):
            return lines
        if not frame.name:
            return ()
        return (Line(demangle(frame.name), frame.file, frame.line, frame.name),)

    def _resolve(
        self,
        symbolizer: Symbolizer,
        symbols: Iterable[StrPath | SymbolSource],
        options: SymbolOptions,
    ) -> None:
        servers, by_name = options.get("debuginfod", ()), options.get("match_by_name", False)
        with Cache.opened(options.get("cache", False)) as cache:
            sources = gather(
                symbols,
                options.get("discover", False),
                servers.split() if isinstance(servers, str) else servers,
                cache,
            )
            stand_ins = resolution.places_in_apks(self._frames, sources) if by_name else {}
            self._builds = resolution.group_by_build(self._frames, stand_ins)
            progress = options.get("progress", no_progress)
            self._resolutions = resolution.resolve(
                self._builds, sources, symbolizer, cache, by_name, progress
            )
        for resolved in self._resolutions.values():
            for frame, lines in resolved.lines.items():
                if frame not in self._lines or not is_poorer(lines, than=self._lines[frame]):
                    self._lines[frame] = lines


def deobfuscator_of(table: SymbolTable) -> Deobfuscator:
    """For the layers above. It is no part of the public API."""
    return table._java
