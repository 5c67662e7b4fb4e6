"""Each frame's lines."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from os import PathLike
from pathlib import Path

from tracesym.files import StrPath
from tracesym.formats.demangle import demangle
from tracesym.locate.folders import PathSource
from tracesym.locate.source import SymbolSource
from tracesym.model.frames import Frame, Line, Lines, is_poorer
from tracesym.model.notices import Progress, no_progress
from tracesym.symbols import coverage, resolution
from tracesym.symbols.symbolizer import Symbolizer
from tracesym.trace.trace import Contents, Trace


class SymbolTable:
    """The symbols that a trace already holds, improved by a symbolizer if one is given.

    The symbolizer is asked once for each distinct build id and address, in one batch per library,
    with the richest file among `symbols` that has the library's build id.
    """

    def __init__(
        self,
        trace: Trace,
        symbolizer: Symbolizer | None = None,
        symbols: Iterable[StrPath | SymbolSource] = (),
        *,
        progress: Progress = no_progress,
    ) -> None:
        self._contents = Contents.of(trace)
        frames = trace.frames
        self._lines = self._contents.symbols.of_frames(frames)
        self._groups = resolution.group_by_build(frames)
        self._resolutions = {}
        if symbolizer is not None:
            sources = [PathSource(Path(s)) if isinstance(s, str | PathLike) else s for s in symbols]
            self._resolutions = resolution.resolve(self._groups, sources, symbolizer, progress)
        for resolved in self._resolutions.values():
            for frame, lines in resolved.lines.items():
                if not is_poorer(lines, than=self._lines.get(frame, ())):
                    self._lines[frame] = lines

    def get(self, frame: Frame) -> Lines:
        """A frame's lines, innermost first. With no symbols, the device's name, or none."""
        if lines := self._lines.get(frame):
            return lines
        if not frame.name:
            return ()
        return (Line(demangle(frame.name), frame.file, frame.line, frame.name),)

    def items(self) -> Iterator[tuple[Frame, Lines]]:
        """The frames that symbols name, as opposed to the device, with their lines."""
        return iter(self._lines.items())

    @cached_property
    def coverage(self) -> coverage.Coverage:
        contents = self._contents
        used = contents.used_frames
        frames = [contents.tables.frames[index] for index in used.tolist()]
        shares = dict(zip(frames, contents.frame_shares[used].tolist(), strict=True))
        return coverage.measure(
            self._groups, self._resolutions, shares, lambda f: bool(f.name) or f in self._lines
        )
