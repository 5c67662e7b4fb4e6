"""How much of a trace has names, and why the rest has none."""

from collections.abc import Container
from dataclasses import dataclass, field
from math import fsum
from pathlib import Path

from tracesym.base.errors import Reason
from tracesym.base.phrases import Phrase
from tracesym.java.choice import MapReport, MapUse
from tracesym.model.frames import Frame, Library
from tracesym.model.notices import Notice
from tracesym.model.symbol_files import Richness
from tracesym.sources.candidates import Rejection
from tracesym.symbols.advice import BY_NAME, JAVA_ENDINGS, fix_for
from tracesym.symbols.session import Circumstances, Resolution

_ONLY_STRIPPED = Notice(
    "only-stripped",
    "Every file that was passed and matches is stripped, so it adds no lines and few names.",
    "Pass the unstripped files of the same build.",
)
_FAULTS = (Reason.INTERNAL_ERROR, Reason.DAMAGED, Reason.UNSUPPORTED, Reason.UNAVAILABLE)
"""What keeps a file that may be the right one from being used, the most telling first."""


@dataclass(frozen=True, kw_only=True)
class LibraryCoverage:
    """How well one build of a library is named.

    library: the build.
    weight, unnamed_weight: its shares of all the stack frames, from 0 to 1.
    addresses, named_addresses: how many distinct frames it has.
    file, file_holds: the symbol file that was used, and what is in it, such as `DWARF`.
    is_unverified: the file's build id could not be checked against the trace's.
    problem: a fault of the file, such as damage or a missing `.dwo`.
    rejected: the other files that were considered.
    reason: why some frames have no name, or None if all have one.
    lacks_lines: it is native code with names but no lines, which a better file would give.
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
        """The reason, in words."""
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
            case Reason.NO_BUILD_ID:
                step = (
                    "no file has its name" if self._was_sought_by_name else Phrase("try ", BY_NAME)
                )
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
        """What to do about the reason, the problem or the lack of lines."""
        return self._fix


@dataclass(frozen=True)
class Coverage:
    """How well a trace is named.

    percent: the share of stack frames that have a function name, weighted by bytes or samples.
    libraries: the most unnamed weight first.
    symbols_matched: the `symbols` that were passed, as opposed to discovered, served a library.
    mappings, notices: the R8 and ProGuard maps that were applied, and faults of
        the maps and symbols.
    unused: the files that were passed but could not be read, or that match no library.
    """

    percent: float
    libraries: tuple[LibraryCoverage, ...]
    symbols_matched: bool
    mappings: tuple[MapUse, ...]
    notices: tuple[Notice, ...]
    unused: tuple[Rejection, ...] = ()


def measure(
    resolutions: dict[Library, Resolution],
    shares: dict[Frame, float],
    unnamed: set[Frame],
    r8_maps: MapReport,
    circumstances: Circumstances,
    with_lines: Container[Frame],
) -> Coverage:
    """Only the frames in `shares` count."""
    libraries = [
        _of_library(
            library, resolution, its_shares, unnamed & its_shares.keys(), circumstances, with_lines
        )
        for library, resolution in resolutions.items()
        if (its_shares := {frame: shares[frame] for frame in resolution.places if frame in shares})
    ]
    libraries.sort(key=lambda row: (-row.unnamed_weight, -row.weight, row.library))
    percent = max(0, round(100 * (1 - fsum(shares[frame] for frame in unnamed)), 9))
    is_matched = r8_maps.symbols_matched or any(found.is_given for found in resolutions.values())
    notices = list(r8_maps.notices)
    given = [found.file.richness for found in resolutions.values() if found.is_given and found.file]
    if given and max(given) <= Richness.DYNAMIC_SYMBOLS:
        notices.append(_ONLY_STRIPPED)
    maps = [Path(use.file) for use in r8_maps.uses]
    unused = [
        rejection
        for rejection in circumstances.unused
        if not any(path.is_relative_to(rejection.file) for path in maps)
    ]
    return Coverage(percent, (*libraries,), is_matched, (*r8_maps.uses,), (*notices,), (*unused,))


def _of_library(
    library: Library,
    resolution: Resolution,
    shares: dict[Frame, float],
    unnamed: set[Frame],
    circumstances: Circumstances,
    with_lines: Container[Frame],
) -> LibraryCoverage:
    file, recorded = resolution.file, next(iter(shares)).mapping
    reason = _reason(library, resolution, unnamed) if unnamed else None
    is_native = library.build_id and not library.name.endswith(JAVA_ENDINGS)
    lacks_lines = bool(is_native and len(unnamed) < len(shares)) and not any(
        f in with_lines for f in shares
    )
    to_mend = reason or resolution.cause
    if lacks_lines and to_mend in (None, Reason.NO_SYMBOL):
        to_mend = Reason.STRIPPED if file else _reason(library, resolution, unnamed)
    return LibraryCoverage(
        library=library,
        weight=fsum(shares.values()),
        unnamed_weight=fsum(shares[frame] for frame in unnamed),
        addresses=len(shares),
        named_addresses=len(shares) - len(unnamed),
        file=file and file.origin,
        file_holds=file and file.richness.description,
        is_unverified=bool(file and recorded and not (recorded.library.build_id and file.build_id)),
        problem=resolution.problem,
        rejected=tuple(resolution.rejected),
        reason=reason,
        lacks_lines=lacks_lines,
        _fix=fix_for(library, to_mend, bool(file and file.is_go), circumstances) if to_mend else "",
        _was_sought_by_name=circumstances.matches_by_name,
    )


def _reason(library: Library, resolution: Resolution, unnamed: set[Frame]) -> Reason:
    if resolution.cause:
        return resolution.cause
    if resolution.file:
        if 2 * len(resolution.outside_code & unnamed) >= len(unnamed):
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
