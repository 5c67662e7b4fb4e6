"""How much of a trace has names, and why the rest has none."""

from dataclasses import dataclass
from math import fsum

from tracesym.base.errors import Reason
from tracesym.base.phrases import Arguments, Phrase
from tracesym.java.choice import MapReport, MapUse
from tracesym.model.frames import Frame, Library
from tracesym.model.notices import Notice
from tracesym.model.symbol_files import Richness
from tracesym.sources.search import Rejection
from tracesym.symbols.session import Resolution

_SYMBOLS, _BY_NAME = Arguments(symbols=...), Arguments(match_by_name=True)
_WANT_A_FILE = (Reason.NO_FILE, Reason.STRIPPED, Reason.OTHER_BUILD)
_SYSTEM_FIX = Phrase(
    "Pass the symbols of the system's own build with ",
    _SYMBOLS,
    " ($ANDROID_PRODUCT_OUT/symbols, or the image's symbols zip), or on Linux use ",
    Arguments(debuginfod=...),
    ".",
)
_UNSTRIPPED = Phrase("Pass the unstripped library with ", _SYMBOLS)
_FIXES = {
    Reason.NO_FILE: Phrase(
        _UNSTRIPPED,
        ". Gradle leaves it under MODULE/build/intermediates/cxx or merged_native_libs.",
    ),
    Reason.STRIPPED: Phrase(
        _UNSTRIPPED,
        ". To keep it in Gradle release builds, set "
        'android.buildTypes.release.ndk.debugSymbolLevel = "FULL"; elsewhere, build with -g.',
    ),
    Reason.OTHER_BUILD: "Pass the symbols of the very build and ABI that was recorded, "
    "or install this build and record again.",
    Reason.NO_BUILD_ID: Phrase(
        "Link with -Wl,--build-id=sha1, and leave the file in place while recording. ",
        Phrase("For this trace, pass the file or its APK with ", _SYMBOLS, " and add ", _BY_NAME),
        ".",
    ),
    Reason.OUTSIDE_CODE: "The file was changed after it was linked, or the recorded load bias is "
    "wrong. Pass the stripped file that ran as well, or record on Android 11 or later.",
    Reason.ANONYMOUS: "No file can name these. For Java, make the app profileable or debuggable, "
    "so that ART describes its JIT code.",
    Reason.DAMAGED: "Copy or build the file again.",
    Reason.INCOMPLETE: Phrase("Pass the missing file, or its folder, with ", _SYMBOLS, "."),
    Reason.NO_SYMBOL: "Nothing, if they are few: linkers add nameless stubs, as in the PLT.",
    Reason.UNAVAILABLE: "Check that the server or store can be reached, and run this again.",
    Reason.UNSUPPORTED: "Pass an ELF or Breakpad file, or choose a symbolizer that reads this one.",
    Reason.INTERNAL_ERROR: "The file may well be sound. Please report this as a bug in tracesym.",
}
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
                return Phrase("it has no build id; ", [*others, Phrase("try ", _BY_NAME)][0])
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
        """What to do about the reason."""
        if self.library.is_system and self.reason in _WANT_A_FILE:
            return _SYSTEM_FIX
        return _FIXES[self.reason] if self.reason else ""


@dataclass(frozen=True)
class Coverage:
    """How well a trace is named.

    percent: the share of stack frames that have a function name, weighted by bytes or samples.
    libraries: the most unnamed weight first.
    symbols_matched: the `symbols` that were passed, as opposed to discovered, served a library.
    mappings, notices: the R8 and ProGuard maps that were applied, and their faults.
    """

    percent: float
    libraries: tuple[LibraryCoverage, ...]
    symbols_matched: bool
    mappings: tuple[MapUse, ...]
    notices: tuple[Notice, ...]


def measure(
    resolutions: dict[Library, Resolution],
    shares: dict[Frame, float],
    unnamed: set[Frame],
    r8_maps: MapReport,
) -> Coverage:
    """Only the frames in `shares` count."""
    libraries = [
        _of_library(library, resolution, its_shares, unnamed & its_shares.keys())
        for library, resolution in resolutions.items()
        if (its_shares := {frame: shares[frame] for frame in resolution.places if frame in shares})
    ]
    libraries.sort(key=lambda row: (-row.unnamed_weight, -row.weight, row.library))
    percent = max(0, round(100 * (1 - fsum(shares[frame] for frame in unnamed)), 9))
    is_matched = r8_maps.symbols_matched or any(found.is_given for found in resolutions.values())
    return Coverage(percent, (*libraries,), is_matched, (*r8_maps.uses,), (*r8_maps.notices,))


def _of_library(
    library: Library, resolution: Resolution, shares: dict[Frame, float], unnamed: set[Frame]
) -> LibraryCoverage:
    file, recorded = resolution.file, next(iter(shares)).mapping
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
        reason=_reason(library, resolution, unnamed) if unnamed else None,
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
