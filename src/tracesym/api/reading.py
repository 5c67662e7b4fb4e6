"""Reading a trace or a pprof file."""

from typing import Unpack

from tracesym import containers, limits
from tracesym.api.symbolized import Symbolized
from tracesym.errors import InputError
from tracesym.formats.pprof import parse_pprof
from tracesym.model.notices import Progress, no_progress
from tracesym.model.profile import Profile
from tracesym.symbols.options import SymbolOptions, Symbols
from tracesym.symbols.resolver import Resolver
from tracesym.symbols.symbolizer import Symbolizer
from tracesym.symbols.table import table_from
from tracesym.trace.contents import Contents
from tracesym.trace.origin import Origin, Source
from tracesym.trace.reader import Reader
from tracesym.trace.recognize import starts_like_pprof
from tracesym.trace.trace import Trace
from tracesym.trace.visitor import ProfileVisitor

_LONG_READ_BYTES = 8 << 20


def load(source: Source, *, progress: Progress = no_progress) -> Trace:
    """Read a trace from a path, bytes, a binary file or a `perfetto` Trace message.

    It may be wrapped in gzip, zstd, zip or tar. One that is cut short loads as far as it is
    whole, and `notices` says so. Raises InputError if it is no trace.
    """
    return Trace(Contents(Origin(source), progress))


def visit(source: Source, visitor: ProfileVisitor) -> None:
    """Stream a trace through a visitor. `source` is anything that `load` takes."""
    Reader(Origin(source), visitor).read(no_progress)


def read(
    source: Source,
    symbols: Symbols = (),
    *,
    symbolizer: Symbolizer | str = "builtin",
    **options: Unpack[SymbolOptions],
) -> Symbolized | Profile:
    """`load` and `symbolize` in one call, which also takes a pprof file and gives its Profile."""
    with Resolver(symbolizer, symbols, options) as resolver:
        if (origin := Origin(source)).size > _LONG_READ_BYTES:
            resolver.crew.warm_up()
        content = read_origin(origin, resolver.progress)
        return (
            Symbolized(content, table_from(content, resolver))
            if isinstance(content, Trace)
            else content
        )


def read_origin(origin: Origin, progress: Progress = no_progress) -> Trace | Profile:
    with origin.opened() as file:
        members = containers.members(file, origin.name)
        if (first := next(members, None)) and not first.names and starts_like_pprof(first.head):
            data = first.stream.read(limits.PPROF_BYTES + 1)
            if len(data) > limits.PPROF_BYTES:
                raise InputError(
                    f"{origin.name}: past the limit of {limits.PPROF_BYTES >> 30} GiB for pprof"
                )
            if first.stream.fault:
                raise InputError(f"{origin.name}: cut short or damaged: {first.stream.fault}")
            return parse_pprof(data, origin.name)
    return Trace(Contents(origin, progress))
