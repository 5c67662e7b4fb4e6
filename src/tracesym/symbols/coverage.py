"""How much of a trace has names, and why the rest has none."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

from tracesym.locate.search import Rejection
from tracesym.model.frames import Frame, Library
from tracesym.model.symbol_files import Richness
from tracesym.symbols.resolution import Resolution


class Reason(StrEnum):
    """Why some of a library's frames have no name."""

    NO_FILE = "no-file"
    STRIPPED = "stripped"
    OTHER_BUILD = "other-build"
    NO_BUILD_ID = "no-build-id"
    OUTSIDE_CODE = "outside-code"
    ANONYMOUS = "anonymous"
    DAMAGED = "damaged"
    NO_SYMBOL = "no-symbol"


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
    problem: str
    """Damage in that file."""
    rejected: tuple[Rejection, ...]
    reason: Reason | None
    """None if every frame has a name."""

    @property
    def explanation(self) -> str:
        """The reason, in words."""
        if self.reason is None:
            return ""
        others = [f"{r.file} is {r.reason}" for r in self.rejected if r.build_id is not None]
        damaged = [f"{self.file}: {self.problem}"] if self.problem else []
        damaged += [f"{r.file}: {r.reason}" for r in self.rejected if r.is_damaged]
        return {
            Reason.NO_FILE: f"no file has build id {self.library.build_id_text}",
            Reason.STRIPPED: f"only a stripped copy was found: {self.file}",
            Reason.OTHER_BUILD: "".join(others[:1]),
            Reason.NO_BUILD_ID: "it has no build id",
            Reason.OUTSIDE_CODE: f"addresses lie outside the code of {self.file}",
            Reason.ANONYMOUS: "JIT or anonymous memory, with no file behind it",
            Reason.DAMAGED: "".join(damaged[:1]),
            Reason.NO_SYMBOL: f"{self.file} has no symbol at those addresses, as in PLT stubs",
        }[self.reason]


@dataclass(frozen=True)
class Coverage:
    """The share of stack frames that have a function name, weighted by bytes or samples."""

    percent: float
    libraries: tuple[LibraryCoverage, ...]
    """The most unnamed weight first."""


def measure(
    groups: dict[Library, list[Frame]],
    resolutions: dict[Library, Resolution],
    shares: dict[Frame, float],
    is_named: Callable[[Frame], bool],
) -> Coverage:
    libraries = []
    for library, frames in groups.items():
        resolution = resolutions.get(library, Resolution())
        unnamed = [frame for frame in frames if not is_named(frame)]
        libraries.append(
            LibraryCoverage(
                library=library,
                weight=sum(shares[frame] for frame in frames),
                unnamed_weight=sum(shares[frame] for frame in unnamed),
                addresses=len(frames),
                named_addresses=len(frames) - len(unnamed),
                file=resolution.file and resolution.file.origin,
                file_holds=resolution.file and resolution.file.richness.description,
                problem=resolution.problem,
                rejected=tuple(resolution.rejected),
                reason=_reason(library, resolution, unnamed) if unnamed else None,
            )
        )
    libraries.sort(key=lambda each: (-each.unnamed_weight, -each.weight, each.library))
    unnamed_share = sum(each.unnamed_weight for each in libraries) + sum(
        share for frame, share in shares.items() if not frame.mapping and not is_named(frame)
    )
    return Coverage(max(0, round(100 * (1 - unnamed_share), 9)) if shares else 0, tuple(libraries))


def _reason(library: Library, resolution: Resolution, unnamed: list[Frame]) -> Reason:
    if resolution.file:
        if resolution.problem:
            return Reason.DAMAGED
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
