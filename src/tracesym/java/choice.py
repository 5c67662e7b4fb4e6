"""Reading R8 and ProGuard maps, and deciding which Android package each map is for."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from tracesym.base.errors import InputError
from tracesym.base.phrases import Arguments, Phrase
from tracesym.java import retrace
from tracesym.java.map_files import MapFile, open_map
from tracesym.java.packages import package_of
from tracesym.java.parse import ParsedMap, parse_map
from tracesym.java.uses import Use
from tracesym.model.notices import Notice
from tracesym.model.renames import UNKNOWN_PACKAGE, RenamedClass, Renames
from tracesym.model.trace import Trace

_MOST_BAD_LINES_LISTED = 10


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


class R8Map(NamedTuple):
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
        self.maps: list[R8Map] = []
        self.report = MapReport()
        self._trace = trace
        self._uses = uses
        self._add_files(files)

    def _add_files(self, files: Iterable[MapFile]) -> None:
        found: list[tuple[MapFile, R8Map]] = []
        for file in files:
            if file.is_found and not self._uses:
                continue
            if (parsed := self._parse(file)) and (package := self._package_for(file, parsed)):
                if file.is_found:
                    found.append((file, R8Map(package, parsed.renames)))
                else:
                    self._adopt(file, R8Map(package, parsed.renames))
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

    def _adopt(self, file: MapFile, chosen: R8Map) -> None:
        self.maps.append(chosen)
        count = len(set(self._changes(chosen)))
        self.report.uses.append(MapUse(str(file.path), chosen.package, count, file.is_found))
        self.report.symbols_matched |= bool(count) and file.is_among_symbols
        if not count:
            owners = sorted({package for use in self._uses for package in use.owner.packages})
            has = f"The trace's Java code is of {', '.join(owners[:8])}. " if owners else ""
            fix = f"{has}Check that the map is of that package and of the build that was recorded."
            self.report.notices.append(Notice("map-unused", f"{file.path} changed no name.", fix))

    def _changes(self, candidate: R8Map) -> Iterator[tuple[Use, object]]:
        for use in self._uses:
            renamed = candidate.renames.get(use.java_class)
            if renamed and use.owner.takes(candidate.package):
                old = ".".join(filter(None, (use.java_class, use.member)))
                if (new := _original_name(renamed, use)) != old:
                    yield use, new

    def _parse(self, file: MapFile) -> ParsedMap | None:
        try:
            parsed = read_map(file, {use.java_class for use in self._uses}.__contains__)
        except InputError:
            if file.is_found:
                return None
            raise
        self.report.notices += bad_line_notices(file, parsed)
        return parsed

    def _package_for(self, file: MapFile, parsed: ParsedMap) -> str | None:
        """Choose a map's package among those whose classes it lists. Return None if ambiguous.

        Prefer packages that contain the map's original classes, and then profiled packages.
        """
        if file.package:
            return file.package
        owners = (use.owner for use in self._uses if use.java_class in parsed.renames)
        candidates = {name for owner in owners for name in owner.packages if owner.takes(name)}
        profiled = {package_of(process) for process in self._trace.processes}
        in_map = {
            c for c in candidates if any(f"{p}.".startswith(f"{c}.") for p in parsed.packages)
        }
        candidates = in_map or candidates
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


def read_map(file: MapFile, is_wanted: Callable[[str], bool]) -> ParsedMap:
    with open_map(file.path) as lines:
        if lines is None:
            raise InputError(f"{file.path}: holds no R8 or ProGuard map")
        parsed = parse_map(lines, is_wanted)
    if not parsed.class_count:
        message = f"{file.path}: not an R8 or ProGuard map: no line reads `original -> name:`"
        raise InputError(message)
    return parsed


def bad_line_notices(file: MapFile, parsed: ParsedMap) -> list[Notice]:
    if not (bad := parsed.bad_lines):
        return []
    numbers = ", ".join(map(str, bad[:_MOST_BAD_LINES_LISTED]))
    unlisted = len(bad) - _MOST_BAD_LINES_LISTED
    more = f" and {unlisted:,} more" if unlisted > 0 else ""
    message = f"{file.path}: cannot read line {numbers}{more}, as part of a map."
    return [Notice("map-bad-lines", message, "The other lines are used.")]
