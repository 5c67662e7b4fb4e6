"""Reporting the share of a trace's frames that have names, and why the other frames have none."""

from dataclasses import dataclass, field
from math import fsum
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracesym.base.errors import Reason
from tracesym.base.phrases import Phrase
from tracesym.core.ragged import Ints
from tracesym.java.choice import MapReport, MapUse
from tracesym.java.uses import is_java_code
from tracesym.model.frame_table import FrameTable
from tracesym.model.frames import KERNEL_PATH, Library
from tracesym.model.line_columns import LineColumns, have_lines
from tracesym.model.notices import Notice
from tracesym.model.symbol_files import Richness
from tracesym.sources.candidates import Rejection
from tracesym.symbols.advice import BY_NAME, JAVA_ENDINGS, fix_for
from tracesym.symbols.resolution import Resolution, SearchSummary

_ONLY_STRIPPED = Notice(
    "only-stripped",
    "Every file that was passed and matches is stripped, so it adds no lines and few names.",
    "Pass the unstripped files of the same build.",
)
_FAULTS = (Reason.INTERNAL_ERROR, Reason.DAMAGED, Reason.UNSUPPORTED, Reason.UNAVAILABLE)
"""The reasons why a symbol file that might match was unusable, the most informative first."""


@dataclass(frozen=True, kw_only=True)
class LibraryCoverage:
    """How many frames of one library build have function names, and why the others have none.

    library: the build of the library.
    weight, unnamed_weight: the library's share of all stack frames, and its unnamed share (0 to 1).
    addresses, named_addresses: how many distinct frames the library has, and how many are named.
    file, file_holds: the symbol file that was used, and what is in it, such as `DWARF`.
    is_unverified: the file's build id could not be checked against the trace's.
    problem: a fault in the symbol file, such as damage or a missing `.dwo`.
    rejected: the other files that were considered.
    reason: why some frames have no name, or None if all have one.
    lacks_lines: the library is native code with names but no lines, which a better file would give.
    """

    library: Library
    weight: float
    unnamed_weight: float
    addresses: int
    named_addresses: int
    file: str | None
    file_holds: str | None
    is_unverified: bool
    problem: str
    rejected: tuple[Rejection, ...]
    reason: Reason | None
    lacks_lines: bool = False
    _fix: str = field(default="", repr=False)
    _was_sought_by_name: bool = field(default=False, repr=False)

    @property
    def explanation(self) -> str:
        """A description of why some frames have no name, or an empty string if all have names."""
        alike = [f"{r.file}: {r.reason}" for r in self.rejected if r.cause is self.reason]
        others = [f"{r.file}: {r.reason}" for r in self.rejected if r.cause is None]
        match self.reason:
            case None:
                return ""
            case Reason.NO_FILE:
                missing = f"no file has build id {self.library.build_id_text}"
                return "; ".join([missing, *others[:1]])
            case Reason.STRIPPED if self.file:
                return f"only a stripped copy was found: {self.file}"
            case Reason.OTHER_BUILD if not self.problem:
                other = next(r for r in self.rejected if r.cause is self.reason)
                return f"{other.file} is {other.reason}"
            case Reason.NO_BUILD_ID if self.library.path == KERNEL_PATH:
                return "its build id was not recorded"
            case Reason.NO_BUILD_ID:
                by_name = self._was_sought_by_name
                step = "no file has its name" if by_name else Phrase("try ", BY_NAME)
                return Phrase("it has no build id; ", [*others, step][0])
            case Reason.OUTSIDE_CODE:
                return f"addresses lie outside the code of {self.file}"
            case Reason.ANONYMOUS:
                return "JIT or anonymous memory, with no file behind it"
            case Reason.NO_SYMBOL:
                return f"{self.file} has no symbol at those addresses"
        if self.problem:
            return f"{self.file}: {self.problem}" if self.file else self.problem
        return "".join(alike[:1])

    @property
    def fix(self) -> str:
        """Advice on how to fix the missing names, the file's problem or the missing lines."""
        return self._fix


@dataclass(frozen=True)
class Coverage:
    """How many of a trace's stack frames have function names, overall and for each library.

    percent: the share of stack frames that have a function name, weighted by bytes or samples.
    libraries: the coverage of each library, in descending order of unnamed weight.
    symbols_matched: the `symbols` that were passed (not those discovered) matched some library.
    mappings: the R8 and ProGuard maps that were applied.
    notices: warnings about the maps and the symbols.
    unused: the files that were passed but could not be read, or that match no library.
    """

    percent: float
    libraries: tuple[LibraryCoverage, ...]
    symbols_matched: bool
    mappings: tuple[MapUse, ...]
    notices: tuple[Notice, ...]
    unused: tuple[Rejection, ...] = ()


class _Tally(NamedTuple):
    """Each frame's weight, and whether it has a name and a line number, stored as columns."""

    frames: FrameTable
    shares: NDArray[np.float64]
    is_named: NDArray[np.bool_]
    has_line: NDArray[np.bool_]


class NamedFrames(NamedTuple):
    """Symbolized frames: their source lines, and which symbol files were used or rejected."""

    frames: FrameTable
    lines: LineColumns
    resolutions: dict[Library, Resolution]
    search_summary: SearchSummary

    def coverage(
        self, shares: NDArray[np.float64], r8_maps: MapReport, counts_device_names: bool = False
    ) -> Coverage:
        """Report how many frames have names, weighted by `shares`. A share of 0 omits the frame."""
        is_named, has_line = self.lines.are_present, have_lines(self.lines)
        if counts_device_names:
            is_named = is_named | self.frames.are_named
            has_line |= self.frames.by_naming(lambda naming: naming.line > 0)
        tally = _Tally(self.frames, shares, is_named, has_line)
        libraries = [
            _of_library(library, resolution, tally, self.search_summary)
            for library, resolution in self.resolutions.items()
            if shares[resolution.rows].any()
        ]
        libraries.sort(key=lambda row: (-row.unnamed_weight, -row.weight, row.library))
        percent = max(0, round(100 * (1 - fsum(shares[~is_named].tolist())), 9))
        given = [it.file.richness for it in self.resolutions.values() if it.is_given and it.file]
        notices = list(r8_maps.notices)
        if given and max(given) <= Richness.DYNAMIC_SYMBOLS:
            notices.append(_ONLY_STRIPPED)
        maps = [Path(use.file) for use in r8_maps.uses]
        unused = tuple(
            rejection
            for rejection in self.search_summary.unused
            if not any(path.is_relative_to(rejection.file) for path in maps)
        )
        is_matched = (
            r8_maps.symbols_matched or bool(given) or self.search_summary.has_used_given_file
        )
        return Coverage(percent, (*libraries,), is_matched, (*r8_maps.uses,), (*notices,), unused)


def _of_library(
    library: Library, resolution: Resolution, tally: _Tally, search_summary: SearchSummary
) -> LibraryCoverage:
    rows = resolution.rows[tally.shares[resolution.rows] > 0]
    unnamed = rows[~tally.is_named[rows]]
    file, recorded = resolution.file, tally.frames[int(rows[0])].mapping
    reason = _reason(library, resolution, unnamed) if len(unnamed) else None
    is_other_code = library.is_anonymous or library.is_pseudo or is_java_code(library.path)
    is_native = (library.build_id or not is_other_code) and not library.name.endswith(JAVA_ENDINGS)
    lacks_lines = bool(is_native and len(unnamed) < len(rows) and not tally.has_line[rows].any())
    to_mend = reason or resolution.cause
    if lacks_lines and to_mend in (None, Reason.NO_SYMBOL):
        to_mend = Reason.STRIPPED if file else _reason(library, resolution, unnamed)
    has_ids = file and recorded and recorded.library.build_id and file.build_id
    is_verified = has_ids or resolution.is_proven
    fix = fix_for(library, to_mend, bool(file and file.is_go), search_summary) if to_mend else ""
    return LibraryCoverage(
        library=library,
        weight=fsum(tally.shares[rows].tolist()),
        unnamed_weight=fsum(tally.shares[unnamed].tolist()),
        addresses=len(rows),
        named_addresses=len(rows) - len(unnamed),
        file=file and file.origin,
        file_holds=file and file.richness.description,
        is_unverified=bool(file and recorded and not is_verified),
        problem=resolution.problem,
        rejected=tuple(resolution.rejected),
        reason=reason,
        lacks_lines=lacks_lines,
        _fix=fix,
        _was_sought_by_name=search_summary.matches_by_name,
    )


def _reason(library: Library, resolution: Resolution, unnamed: Ints) -> Reason:
    if resolution.cause:
        return resolution.cause
    if resolution.file:
        if 2 * len(set(unnamed.tolist()).intersection(resolution.outside_code)) >= len(unnamed):
            return Reason.OUTSIDE_CODE
        if resolution.file.richness >= Richness.SYMBOL_TABLE:
            return Reason.NO_SYMBOL
    if library.is_anonymous:
        return Reason.ANONYMOUS
    causes = {rejection.cause for rejection in resolution.rejected}
    if fault := next((fault for fault in _FAULTS if fault in causes), None):
        return fault
    if resolution.file:
        return Reason.STRIPPED
    if not library.build_id:
        return Reason.NO_BUILD_ID
    return Reason.OTHER_BUILD if Reason.OTHER_BUILD in causes else Reason.NO_FILE
