"""The symbol table, which gives the source lines of each frame of a trace."""

from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from functools import cached_property
from typing import Unpack

import numpy as np
from numpy.typing import NDArray

from tracesym.core.ragged import Ints, distinct, picked
from tracesym.java.deobfuscator import Deobfuscator
from tracesym.model.frame_table import Naming
from tracesym.model.frames import Frame, Line, Lines
from tracesym.model.line_columns import FILE, LineColumns
from tracesym.model.lookups import SourceRecord, Symbolizer
from tracesym.model.trace import Trace, require_trace
from tracesym.objects.demangle import demangle
from tracesym.symbols.coverage import Coverage
from tracesym.symbols.session import Session, SymbolOptions, Symbols


class SymbolTable:
    """The symbols that a trace already holds, improved by a symbolizer if one is given.

    The symbolizer is asked once for each distinct build id and address, in one batch per library,
    with the most detailed file among `symbols` that has the library's build id.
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
        self.trace, frames = trace, trace.stack_table.frames
        used = np.flatnonzero(trace.frame_shares)
        known = trace.known.of_frames(frames.take(used))
        known_by_row = {self._row_of(frame): lines for frame, lines in known.items()}
        with nullcontext(session) if session else Session(symbolizer, symbols, options) as session:
            self._named = session.name(frames, used, known_by_row)
        self._source_map = session.source_map
        self.symbols = self._named.lines
        """The source lines of each frame. A frame that only the device named has none here."""
        self.java = Deobfuscator(trace, self._before_renaming(used), session.r8_maps)

    def get(self, frame: Frame) -> Lines:
        """Return a frame's source lines, innermost first, or else any name the device recorded."""
        row = self.trace.stack_table.index_of(frame)
        own = () if row is None else self.symbols[row]
        return self.java.lines(frame) or own or self._device_lines(Naming(*frame[2:]))

    def items(self) -> Iterator[tuple[Frame, Lines]]:
        """Yield each symbolized frame and its source lines, ignoring device-recorded names."""
        frame_at = self.trace.stack_table.frame
        return ((frame_at(row), lines) for row, lines in enumerate(self.symbols) if lines)

    def unrenamed(self, rows: Ints) -> LineColumns:
        """Return the lines of the trace's frames at `rows`, before any R8 map is applied."""
        every, frames = self.symbols.take(rows), self.trace.stack_table.frames.take(rows)
        only_named = np.flatnonzero(frames.are_named & ~every.are_present)
        namings, naming_rows = np.unique(frames.naming_rows[only_named], return_inverse=True)
        named = LineColumns.of(list(map(self._device_lines, picked(frames.namings, namings))))
        return every.replaced(only_named, named.take(naming_rows))

    @cached_property
    def source_records(self) -> dict[tuple[str, str], SourceRecord]:
        """Each source file's original path and MD5, keyed by hex build id and remapped path."""
        records = {}
        for library, resolution in self._named.resolutions.items():
            used = resolution.lines.compacted()
            for path in picked(used.texts, distinct(used.cells[:, FILE])):
                record = SourceRecord(path, resolution.checksums.get(path, b""))
                records[library.build_id_text, self._source_map[path]] = record
        return records

    @cached_property
    def coverage(self) -> Coverage:
        """How many of the whole trace's stack frames have function names, and why others do not."""
        return self.coverage_by(self.trace.frame_shares)

    def coverage_by(self, shares: NDArray[np.float64]) -> Coverage:
        r8_maps = self.java.report(self._named.frames.take(shares > 0))
        coverage = self._named.coverage(shares, r8_maps, counts_device_names=True)
        coverage = replace(coverage, notices=coverage.notices + self._source_map.notices())
        return (
            coverage
            if self.trace.is_system_trace or self.trace.kinds
            else replace(coverage, percent=0)
        )

    def _row_of(self, frame: Frame) -> int:
        row = self.trace.stack_table.index_of(frame)
        assert row is not None
        return row

    def _before_renaming(self, rows: Ints) -> Iterator[tuple[Frame, Lines]]:
        yield from zip(self.trace.stack_table.frames.take(rows), self.unrenamed(rows), strict=True)

    def _device_lines(self, naming: Naming) -> Lines:
        name, file, line = naming
        return self._source_map.apply((Line(demangle(name), file, line, name),)) if name else ()
