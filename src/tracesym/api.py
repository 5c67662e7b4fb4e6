"""The two public functions that connect the layers: `symbolize` and `read`."""

from typing import Unpack

from tracesym.base.threads import limited_to
from tracesym.inputs.formats import Sources, read_input
from tracesym.model.lookups import Symbolizer
from tracesym.model.profile import Profile
from tracesym.model.trace import Trace
from tracesym.symbolized import PprofFile, Symbolized, pprof_file
from tracesym.symbols.session import Session, SymbolOptions, Symbols
from tracesym.symbols.table import SymbolTable


def symbolize(
    trace: Trace,
    symbols: Symbols = (),
    *,
    symbolizer: Symbolizer | str = "builtin",
    **options: Unpack[SymbolOptions],
) -> Symbolized:
    """Name a trace's frames from `symbols`: files, archives, folders or SymbolSources.

    Files are matched by build id. A library with no file is not an error: see `coverage`. Every
    option is off by default, so nothing else is searched, downloaded or cached unless you ask.

    discover: also search the project around the working directory, and the usual debug folders.
    debuginfod: the URLs of debuginfod servers to download symbols from.
    match_by_name: for a library with no build id, use the only suitable file with the same name.
    mappings: R8 or ProGuard maps, each a path or a (package, path) pair.
    source_map: a dict from old prefixes of source paths to their replacements.
    cache: True to use the user's cache folder, or the path of another cache folder.
    jobs: the number of threads for each step of reading and lookup, or for `merge` the number of
        processes. The default is one per core, up to 8. Writers always use that default.
    progress: a function that is called with a task's name, the amount done and the total.
    """
    return Symbolized(trace, SymbolTable(trace, symbolizer, symbols, **options))


def read(
    source: Sources,
    symbols: Symbols = (),
    *,
    symbolizer: Symbolizer | str = "builtin",
    **options: Unpack[SymbolOptions],
) -> Symbolized | PprofFile:
    """Load and symbolize a trace in one call.

    Unlike `load`, this accepts a pprof file or folded stacks. For a perf.data file, it also unwinds
    raw stacks, and names the frames of JITs and of the kernel.
    """
    with Session(symbolizer, symbols, options) as session, limited_to(options.get("jobs")):
        content = read_input(
            source, session.progress, session.files, session.cache, session.look_ahead
        )
        if isinstance(content, Profile):
            return pprof_file(content, session)
        return Symbolized(content, SymbolTable(content, session=session))
