"""Reading a trace or a pprof file."""

from typing import Unpack

from tracesym.base import containers, limits
from tracesym.base.errors import InputError
from tracesym.inputs.origin import Origin, Source
from tracesym.inputs.perfetto.contents import Contents
from tracesym.inputs.perfetto.reader import Reader
from tracesym.inputs.perfetto.visitor import ProfileVisitor
from tracesym.inputs.pprof import parse_pprof
from tracesym.inputs.recognize import starts_like_pprof
from tracesym.model.lookups import Symbolizer
from tracesym.model.notices import Progress, no_progress
from tracesym.model.profile import Profile
from tracesym.model.trace import Trace
from tracesym.symbolized import Symbolized
from tracesym.symbols.options import SymbolOptions, Symbols
from tracesym.symbols.session import Resolver
from tracesym.symbols.table import table_from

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
