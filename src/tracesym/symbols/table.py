"""Each frame's lines."""

from collections.abc import Iterator
from functools import cached_property
from typing import Unpack

from tracesym.java.deobfuscator import Deobfuscator
from tracesym.model.frames import Frame, Line, Lines
from tracesym.model.lookups import Symbolizer
from tracesym.model.trace import Trace, require_trace
from tracesym.objects.demangle import demangle
from tracesym.symbols import coverage
from tracesym.symbols.options import SymbolOptions, Symbols
from tracesym.symbols.session import Resolver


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
        with Resolver(symbolizer, symbols, options) as resolver:
            self._fill(trace, resolver)

    def get(self, frame: Frame) -> Lines:
        """A frame's lines, innermost first. With no symbols, the device's name, or none."""
        return self._java.lines(frame) or self._recorded(frame)

    def items(self) -> Iterator[tuple[Frame, Lines]]:
        """The frames that symbols name, as opposed to the device, with their lines."""
        return iter(self._resolved.lines.items())

    @cached_property
    def coverage(self) -> coverage.Coverage:
        maps, has_profile = self._java.choice.report, bool(self._trace.kinds)
        return coverage.measure(self._resolved, self._trace.frame_shares, maps, has_profile)

    def _fill(self, trace: Trace, resolver: Resolver) -> None:
        require_trace(trace)
        self._trace, self._frames = trace, trace.frames
        self._resolved = resolver.resolve(self._frames, self._trace.known.of_frames(self._frames))
        recorded = ((frame, self._recorded(frame)) for frame in self._frames)
        self._java = Deobfuscator(self._trace, recorded, resolver.maps)

    def _recorded(self, frame: Frame) -> Lines:
        if lines := self._resolved.lines.get(frame):
            return lines
        if not frame.name:
            return ()
        return (Line(demangle(frame.name), frame.file, frame.line, frame.name),)


# For the layers above. These are no part of the public API.


def table_from(trace: Trace, resolver: Resolver) -> SymbolTable:
    table = SymbolTable.__new__(SymbolTable)
    table._fill(trace, resolver)
    return table


def deobfuscator_of(table: SymbolTable) -> Deobfuscator:
    return table._java
