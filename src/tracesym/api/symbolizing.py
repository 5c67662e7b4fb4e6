"""Naming a trace's frames and writing pprof, with the two calls that wire the layers together."""

from typing import Unpack

from tracesym.inputs.formats import read_input
from tracesym.inputs.origin import Origin, Source
from tracesym.java.choice import MapUse
from tracesym.model.lookups import Symbolizer
from tracesym.model.profile import Profile
from tracesym.model.trace import Trace
from tracesym.outputs.pprof import write_pprof
from tracesym.profiles.selection import select
from tracesym.sources.candidates import Candidate, Rejection, SymbolSource
from tracesym.symbolized import PprofFile, Symbolized, pprof_file
from tracesym.symbols.coverage import Coverage, LibraryCoverage
from tracesym.symbols.session import Session, SymbolOptions, Symbols
from tracesym.symbols.symbolizers import BuiltinSymbolizer
from tracesym.symbols.table import SymbolTable

__all__ = [
    "BuiltinSymbolizer", "Candidate", "Coverage", "LibraryCoverage", "MapUse", "PprofFile",
    "Rejection", "SymbolSource", "SymbolTable", "Symbolized", "read", "select", "symbolize",
    "write_pprof",
]  # fmt: skip


def symbolize(
    trace: Trace,
    symbols: Symbols = (),
    *,
    symbolizer: Symbolizer | str = "builtin",
    **options: Unpack[SymbolOptions],
) -> Symbolized:
    """Name a trace's frames from `symbols`: files, archives, folders or sources.

    Files match by build id. A library with no file is no error: see `coverage`. Each option is off
    unless it is given, so by default nothing else is searched, downloaded or cached.

    discover: also search the project around the working directory, and the usual folders.
    debuginfod: servers to download from.
    match_by_name: for a library with no build id, use the one file of its name that fits.
    mappings: R8 or ProGuard maps, each a path or a pair of a package and a path.
    source_map: new prefixes of source paths, by old.
    cache: True for the user's cache folder, or another folder.
    jobs: the most processes to use. One trace needs only one, so it bears on `merge` alone.
    progress: called with a task's name, the amount done and the total.
    """
    return Symbolized(trace, SymbolTable(trace, symbolizer, symbols, **options))


def read(
    source: Source,
    symbols: Symbols = (),
    *,
    symbolizer: Symbolizer | str = "builtin",
    **options: Unpack[SymbolOptions],
) -> Symbolized | PprofFile:
    """`load` and `symbolize` in one call, which also takes a pprof file."""
    with Session(symbolizer, symbols, options) as session:
        content = read_input(Origin(source), session.progress)
        if isinstance(content, Profile):
            return pprof_file(content, session)
        return Symbolized(content, SymbolTable(content, session=session))
