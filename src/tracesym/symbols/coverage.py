"""How much of a trace has names, and why the rest has none."""

from dataclasses import dataclass
from enum import StrEnum
from math import fsum

from tracesym.java.choice import MapReport, MapUse
from tracesym.model.frames import Frame, Library
from tracesym.model.notices import Notice
from tracesym.model.symbol_files import Richness
from tracesym.sources.search import Rejection
from tracesym.symbols.resolution import Resolution
from tracesym.symbols.session import Resolved


class Reason(StrEnum):
    """Why some of a library's frames have no name."""

    NO_FILE = "no-file"
    STRIPPED = "stripped"
    OTHER_BUILD = "other-build"
    NO_BUILD_ID = "no-build-id"
    OUTSIDE_CODE = "outside-code"
    ANONYMOUS = "anonymous"
    DAMAGED = "damaged"
    INCOMPLETE = "incomplete"
    NO_SYMBOL = "no-symbol"


_WANT_A_FILE = (Reason.NO_FILE, Reason.STRIPPED, Reason.OTHER_BUILD)
_SYSTEM_FIX = (
    "Pass the symbols of the system's own build with -s ($ANDROID_PRODUCT_OUT/symbols, or the "
    "image's symbols zip), or on Linux use --debuginfod."
)
_FIXES = {
    Reason.NO_FILE: "Pass the unstripped library with -s. Gradle leaves it under "
    "MODULE/build/intermediates/cxx or merged_native_libs.",
    Reason.STRIPPED: "Pass the unstripped library with -s. To keep it in Gradle release builds, "
    'set android.buildTypes.release.ndk.debugSymbolLevel = "FULL"; elsewhere, build with -g.',
    Reason.OTHER_BUILD: "Pass the symbols of the very build and ABI that was recorded, "
    "or install this build and record again.",
    Reason.NO_BUILD_ID: "Link with -Wl,--build-id=sha1, and leave the file in place while "
    "recording. For this trace, pass the file or its APK with -s and add --match-by-name.",
    Reason.OUTSIDE_CODE: "The file was changed after it was linked, or the recorded load bias is "
    "wrong. Pass the stripped file that ran as well, or record on Android 11 or later.",
    Reason.ANONYMOUS: "No file can name these. For Java, make the app profileable or debuggable, "
    "so that ART describes its JIT code.",
    Reason.DAMAGED: "Copy or build the file again.",
    Reason.INCOMPLETE: "Pass the missing file, or its folder, with -s.",
    Reason.NO_SYMBOL: "Nothing, if they are few: linkers add nameless stubs, as in the PLT.",
}


@dataclass(frozen=True, kw_only=True)
class LibraryCoverage:
    """Weights are shares of the whole trace's stack frames, from 0 to 1."""

    library: Library
    weight: float
    unnamed_weight: float
    addresses: int
    named_addresses: int
    file: str | None
    """The symbol file that was used."""
    file_holds: str | None
    """Such as `DWARF` or `symbol table`."""
    is_unverified: bool
    """The file was matched by name, since the trace has no build id to check it against."""
    problem: str
    """A fault of the file, such as damage or a missing `.dwo`."""
    rejected: tuple[Rejection, ...]
    reason: Reason | None
    """None if every frame has a name."""

    @property
    def explanation(self) -> str:
        """The reason, in words."""
        if self.reason is None:
            return ""
        others = [f"{r.file} is {r.reason}" for r in self.rejected if r.build_id is not None]
        faults = [f"{self.file}: {self.problem}"] if self.problem else []
        faults += [f"{r.file}: {r.reason}" for r in self.rejected if r.is_damaged]
        refuted = [f"{r.file}: {r.reason}" for r in self.rejected]
        return {
            Reason.NO_FILE: f"no file has build id {self.library.build_id_text}",
            Reason.STRIPPED: f"only a stripped copy was found: {self.file}",
            Reason.OTHER_BUILD: "".join(others[:1]),
            Reason.NO_BUILD_ID: "it has no build id; " + [*refuted, "try --match-by-name"][0],
            Reason.OUTSIDE_CODE: f"addresses lie outside the code of {self.file}",
            Reason.ANONYMOUS: "JIT or anonymous memory, with no file behind it",
            Reason.DAMAGED: "".join(faults[:1]),
            Reason.INCOMPLETE: "".join(faults[:1]),
            Reason.NO_SYMBOL: f"{self.file} has no symbol at those addresses",
        }[self.reason]

    @property
    def fix(self) -> str:
        """What to do about the reason."""
        if self.library.is_system and self.reason in _WANT_A_FILE:
            return _SYSTEM_FIX
        return _FIXES[self.reason] if self.reason else ""


@dataclass(frozen=True)
class Coverage:
    """The share of stack frames that have a function name, weighted by bytes or samples."""

    percent: float
    libraries: tuple[LibraryCoverage, ...]
    """The most unnamed weight first."""
    symbols_matched: bool
    """Whether the `symbols` that were passed, as opposed to those discovered, served a library."""
    mappings: tuple[MapUse, ...]
    """The R8 and ProGuard maps that were applied."""
    notices: tuple[Notice, ...]
    """Faults of the maps."""


def measure(
    resolved: Resolved,
    shares: dict[Frame, float],
    maps: MapReport,
    has_profile: bool,
) -> Coverage:
    named, builds, resolutions = resolved
    unnamed = {frame for frame in shares.keys() - named.keys() if not frame.name}
    libraries = []
    for library, frames in builds.items():
        resolution = resolutions.get(library, Resolution())
        its_unnamed = list(unnamed & frames.keys())
        recorded = next(iter(frames)).mapping
        libraries.append(
            LibraryCoverage(
                library=library,
                weight=fsum(map(shares.__getitem__, frames)),
                unnamed_weight=fsum(map(shares.__getitem__, its_unnamed)),
                addresses=len(frames),
                named_addresses=len(frames) - len(its_unnamed),
                file=resolution.file and resolution.file.origin,
                file_holds=resolution.file and resolution.file.richness.description,
                is_unverified=bool(resolution.file and recorded and not recorded.library.build_id),
                problem=resolution.problem,
                rejected=tuple(resolution.rejected),
                reason=_reason(library, resolution, its_unnamed) if its_unnamed else None,
            )
        )
    libraries.sort(key=lambda each: (-each.unnamed_weight, -each.weight, each.library))
    percent = round(100 * (1 - fsum(shares[frame] for frame in unnamed)), 9) if has_profile else 0
    is_matched = any(each.is_given for each in resolutions.values())
    is_matched |= maps.symbols_matched
    return Coverage(
        max(0, percent), tuple(libraries), is_matched, tuple(maps.uses), tuple(maps.notices)
    )


def _reason(library: Library, resolution: Resolution, unnamed: list[Frame]) -> Reason:
    if resolution.file:
        if resolution.problem:
            is_incomplete = resolution.problem.startswith(Reason.INCOMPLETE)
            return Reason.INCOMPLETE if is_incomplete else Reason.DAMAGED
        if 2 * len(resolution.outside_code.intersection(unnamed)) >= len(unnamed):
            return Reason.OUTSIDE_CODE
        if resolution.file.richness >= Richness.SYMBOL_TABLE:
            return Reason.NO_SYMBOL
    if library.is_anonymous:
        return Reason.ANONYMOUS
    if any(rejection.is_damaged for rejection in resolution.rejected):
        return Reason.DAMAGED
    if resolution.file:
        return Reason.STRIPPED
    if not library.build_id:
        return Reason.NO_BUILD_ID
    if any(rejection.build_id is not None for rejection in resolution.rejected):
        return Reason.OTHER_BUILD
    return Reason.NO_FILE
