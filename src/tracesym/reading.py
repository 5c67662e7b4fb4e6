"""Reading a trace or a pprof file."""

from typing import Unpack

from tracesym.inputs.formats import read_input
from tracesym.inputs.origin import Origin, Source
from tracesym.model.lookups import Symbolizer
from tracesym.model.profile import Profile
from tracesym.symbolized import Symbolized
from tracesym.symbols.session import Session, SymbolOptions, Symbols
from tracesym.symbols.table import SymbolTable

_LONG_READ_BYTES = 8 << 20


def read(
    source: Source,
    symbols: Symbols = (),
    *,
    symbolizer: Symbolizer | str = "builtin",
    **options: Unpack[SymbolOptions],
) -> Symbolized | Profile:
    """`load` and `symbolize` in one call, which also takes a pprof file and gives its Profile."""
    with Session(symbolizer, symbols, options) as session:
        content = read_input(Origin(source), session.progress)
        if isinstance(content, Profile):
            return content
        return Symbolized(content, SymbolTable(content, session=session))
