"""The keywords that say where symbols are and how to resolve them."""

from collections.abc import Iterable, Mapping
from typing import TypeAlias, TypedDict

from tracesym.base.files import StrPath
from tracesym.java.map_files import MapArgument
from tracesym.model.notices import Progress
from tracesym.sources.candidates import SymbolSource

Symbols: TypeAlias = StrPath | SymbolSource | Iterable[StrPath | SymbolSource]


class SymbolOptions(TypedDict, total=False):
    """Each is off unless it is given."""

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
    jobs: int
    """The most processes to use. They are safe to start from any script."""
    progress: Progress
