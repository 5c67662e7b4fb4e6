"""Putting the sources in the order that they are asked."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from tracesym.base.cache import Cache
from tracesym.base.errors import InputError
from tracesym.base.files import StrPath
from tracesym.sources import discovery
from tracesym.sources.candidates import SymbolSource
from tracesym.sources.folders import PathSource


class Sources(NamedTuple):
    given: list[SymbolSource]
    further: list[SymbolSource]
    """Those discovered, and then servers."""

    @property
    def all(self) -> list[SymbolSource]:
        return self.given + self.further


def gather(
    symbols: Iterable[StrPath | SymbolSource], discover: bool, servers: Iterable[str], cache: Cache
) -> Sources:
    sources = Sources([], [])
    for place in symbols:
        if isinstance(place, str | os.PathLike):
            if not os.path.exists(place):
                raise InputError(f"{place}: no such file or folder to take symbols from")
            place = PathSource(Path(place), cache)
        sources.given.append(place)
    if discover:
        sources.further.extend(PathSource(folder, cache) for folder in discovery.usual_folders())
        sources.further.append(discovery.RecordedPaths())
    for url in servers:
        from tracesym.sources.debuginfod import Debuginfod

        sources.further.append(Debuginfod(url, cache))
    return sources
