"""Reading a trace or a pprof file."""

from typing import Unpack

from tracesym.inputs.formats import read_input
from tracesym.inputs.origin import Origin, Source
from tracesym.model.lookups import Symbolizer
from tracesym.model.profile import Profile
from tracesym.model.trace import Trace
from tracesym.symbolized import Symbolized
from tracesym.symbols.options import SymbolOptions, Symbols
from tracesym.symbols.session import Resolver
from tracesym.symbols.table import table_from

_LONG_READ_BYTES = 8 << 20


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
        content = read_input(origin, resolver.progress)
        return (
            Symbolized(content, table_from(content, resolver))
            if isinstance(content, Trace)
            else content
        )
