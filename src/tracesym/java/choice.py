"""Reading R8 and ProGuard maps, and deciding which Android package each map is for."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from tracesym.base.errors import InputError
from tracesym.base.phrases import Arguments, Phrase
from tracesym.java import retrace
from tracesym.java.map_files import MapFile
from tracesym.java.packages import package_of
from tracesym.java.uses import Use
from tracesym.model.notices import Notice
from tracesym.model.renames import UNKNOWN_PACKAGE, RenamedClass, Renames
from tracesym.model.trace import Trace

if TYPE_CHECKING:
    from tracesym.java.r8_map import R8Map


class MapUse(NamedTuple):
    """The result of applying one R8 or ProGuard map.

    file, package: the map's path, and the app that the map was applied to.
    renamed: how many distinct frames, classes and fields the map renamed.
    is_unverified: the map was found by searching, not named, and may be from another build.
    """

    file: str
    package: str
    renamed: int
    is_unverified: bool

    @property
    def has_package(self) -> bool:
        """Whether the input says which app the map was applied to."""
        return self.package != UNKNOWN_PACKAGE


class PackageMap(NamedTuple):
    package: str
    renames: Renames
    is_packet: bool = False


@dataclass
class MapReport:
    uses: list[MapUse] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    symbols_matched: bool = False
    """Whether a map that was found in the `symbols` paths changed any name."""

    def add(self, other: "MapReport") -> None:
        self.uses = list(dict.fromkeys(self.uses + other.uses))
        self.notices = list(dict.fromkeys(self.notices + other.notices))
        self.symbols_matched |= other.symbols_matched


class MapChoice:
    """The maps to apply: all that the user named, and each found map that no other contradicts."""

    def __init__(self, trace: Trace, uses: set[Use], files: Iterable[MapFile]) -> None:
        self.maps: list[PackageMap] = []
        self.report = MapReport()
        self._trace = trace
        self._uses = uses
        self._add_files(files)

    def _add_files(self, files: Iterable[MapFile]) -> None:
        found: list[tuple[MapFile, PackageMap]] = []
        for file in files:
            if file.is_found and not self._uses:
                continue
            if (chosen := self._read(file)) and file.is_found:
                found.append((file, chosen))
            elif chosen:
                self._adopt(file, chosen)
        settled = {rival.package for rival in self.maps} | self._trace.known.renames.keys()
        for package in sorted({rival.package for _, rival in found} - settled):
            rivals = [(file, rival) for file, rival in found if rival.package == package]
            changes = {frozenset(self._changes(rival[1])): rival for rival in rivals[::-1]}
            changes.pop(frozenset(), None)
            if len(changes) == 1:
                self._adopt(*changes.popitem()[1])
            elif changes:
                names = ", ".join(str(file.path) for file, _ in changes.values())
                message = f"Several maps fit {package} and disagree, so none is used: {names}."
                fix = Phrase("Name one with ", Arguments(mappings=...), ".")
                self.report.notices.append(Notice("several-maps", message, fix))

    def _adopt(self, file: MapFile, chosen: PackageMap) -> None:
        self.maps.append(chosen)
        count = len(set(self._changes(chosen)))
        self.report.uses.append(MapUse(str(file.path), chosen.package, count, file.is_found))
        self.report.symbols_matched |= bool(count) and file.is_among_symbols
        if not count:
            owners = sorted({package for use in self._uses for package in use.owner.packages})
            has = f"The trace's Java code is of {', '.join(owners[:8])}. " if owners else ""
            fix = f"{has}Check that the map is of that package and of the build that was recorded."
            self.report.notices.append(Notice("map-unused", f"{file.path} changed no name.", fix))

    def _changes(self, candidate: PackageMap) -> Iterator[tuple[Use, object]]:
        for use in self._uses:
            renamed = candidate.renames.get(use.java_class)
            if renamed and use.owner.takes(candidate.package):
                old = ".".join(filter(None, (use.java_class, use.member)))
                if (new := _original_name(renamed, use)) != old:
                    yield use, new

    def _read(self, file: MapFile) -> PackageMap | None:
        from tracesym.java.r8_map import open_map

        try:
            with open_map(file.path) as r8_map:
                renames = r8_map.renames({use.java_class for use in self._uses})
        except InputError:
            if file.is_found:
                return None
            raise
        self.report.notices += r8_map.notices()
        package = self._package_for(file, r8_map, renames)
        return PackageMap(package, renames) if package else None

    def _package_for(self, file: MapFile, r8_map: "R8Map", renames: Renames) -> str | None:
        """Choose a map's package among those whose classes it lists. Return None if ambiguous.

        Prefer packages that contain the map's original classes, and then profiled packages.
        """
        if file.package:
            return file.package
        owners = (use.owner for use in self._uses if use.java_class in renames)
        candidates = {name for owner in owners for name in owner.packages if owner.takes(name)}
        profiled = {package_of(process) for process in self._trace.processes}
        candidates = set(filter(r8_map.has_code_of, candidates)) or candidates
        candidates = candidates & profiled or candidates
        if len(candidates) <= 1:
            return candidates.pop() if candidates else UNKNOWN_PACKAGE
        message = f"{file.path} could be the map of {' or '.join(sorted(candidates))}"
        fix = Phrase("Name its package in ", Arguments(mappings=...), ".")
        self.report.notices.append(Notice("map-ambiguous", f"{message}, so it is not used.", fix))
        return None


def _original_name(renamed: RenamedClass, use: Use) -> str:
    if use.line is not None:
        return " ".join(line.function for line in retrace.retrace(renamed, use.member, use.line))
    if use.member:
        return renamed.fields.get(use.member, f"{renamed.original}.{use.member}")
    return renamed.original
