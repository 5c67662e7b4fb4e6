"""Each frame's lines."""

from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from functools import cached_property
from typing import Unpack

from tracesym.java.deobfuscator import Deobfuscator
from tracesym.model.frames import Frame, Line, Lines, better
from tracesym.model.lookups import Symbolizer
from tracesym.model.trace import Trace, require_trace
from tracesym.objects.demangle import demangle
from tracesym.symbols.coverage import Coverage, measure
from tracesym.symbols.session import Session, SymbolOptions, Symbols, lines_in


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
        *,
        session: Session | None = None,
        **options: Unpack[SymbolOptions],
    ) -> None:
        require_trace(trace)
        self.trace, frames = trace, trace.frames
        self.keeps_error_marks = False
        """Even on stacks that are whole, as traceconv does."""
        with nullcontext(session) if session else Session(symbolizer, symbols, options) as session:
            self._resolutions = session.resolve(frames)
            self._circumstances = session.circumstances(self._resolutions)
        self._source_map = session.source_map
        found = lines_in(self._resolutions)
        for frame, known in trace.known.of_frames(frames).items():
            found[frame] = better(found.get(frame, ()), known)
        self._lines = {frame: self._source_map.apply(lines) for frame, lines in found.items()}
        recorded = ((frame, self._before_renaming(frame)) for frame in frames)
        self.java = Deobfuscator(trace, recorded, session.r8_maps)

    def get(self, frame: Frame) -> Lines:
        """A frame's lines, innermost first. With no symbols, the device's name, or none."""
        return self.java.lines(frame) or self._before_renaming(frame)

    def items(self) -> Iterator[tuple[Frame, Lines]]:
        """The frames that symbols name, as opposed to the device, with their lines."""
        return iter(self._lines.items())

    @cached_property
    def coverage(self) -> Coverage:
        """Of the whole trace."""
        return self.coverage_by(self.trace.frame_shares)

    def coverage_by(self, shares: dict[Frame, float]) -> Coverage:
        unnamed = {frame for frame in shares.keys() - self._lines.keys() if not frame.name}
        with_lines = {frame for frame, lines in self._lines.items() if lines and lines[0].line}
        with_lines.update(frame for frame in shares if frame.line)
        report = self.java.choice.report
        coverage = measure(
            self._resolutions, shares, unnamed, report, self._circumstances, with_lines
        )
        return coverage if self.trace.kinds else replace(coverage, percent=0)

    def _before_renaming(self, frame: Frame) -> Lines:
        if (lines := self._lines.get(frame, ())) or not frame.name:
            return lines
        line = Line(demangle(frame.name), frame.file, frame.line, frame.name)
        return self._source_map.apply((line,))
