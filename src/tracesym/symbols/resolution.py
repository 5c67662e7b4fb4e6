"""Resolving each library's frames with the best file that works."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TypeAlias

from tracesym.base.cache import Cache
from tracesym.base.errors import SymbolFileError
from tracesym.model.frames import Frame, Library, Lines, Mapping
from tracesym.model.lookups import Symbolizer
from tracesym.model.notices import Progress
from tracesym.model.symbol_files import Richness
from tracesym.objects.addresses import to_module_offset, to_vaddr
from tracesym.objects.formats import SymbolFile
from tracesym.sources.order import Sources
from tracesym.sources.search import Rejection, Search
from tracesym.symbols.asking import Asker
from tracesym.symbols.parallel import Crew

Builds: TypeAlias = dict[Library, dict[Frame, Frame]]
"""Each build's frames, each with the frame to look up for it, which is nearly always itself."""


@dataclass
class Resolution:
    """What became of one build of a library."""

    lines: dict[Frame, Lines] = field(default_factory=dict)
    file: SymbolFile | None = None
    is_given: bool = False
    """The sources that the user named had a file for it."""
    rejected: list[Rejection] = field(default_factory=list)
    outside_code: set[Frame] = field(default_factory=set)
    problem: str = ""
    """A fault of `file` that cost some of the answers."""


def group_by_build(frames: Iterable[Frame], stand_ins: dict[Frame, Frame]) -> Builds:
    """One build may be loaded from several paths. It goes by the first."""
    by_mapping: dict[Mapping | None, dict[Frame, Frame]] = defaultdict(dict)
    for frame in frames:
        place = stand_ins.get(frame, frame) if stand_ins else frame
        by_mapping[place.mapping][frame] = place
    firsts: dict[bytes | str, Library] = {}
    builds: Builds = {}
    for mapping, places in by_mapping.items():
        if mapping:
            library = mapping.library
            library = firsts.setdefault(library.build_id or library.path, library)
            builds.setdefault(library, {}).update(places)
    return builds


def places_in_apks(frames: Iterable[Frame], sources: Sources) -> dict[Frame, Frame]:
    from tracesym.symbols.bare_apk import within_apk

    bare = {
        frame: frame.mapping.library
        for frame in frames
        if frame.mapping and _is_bare_apk(frame.mapping.library)
    }
    return within_apk(list(bare), Search(sources, []).companions(bare.values()))


def resolve(
    builds: Builds,
    sources: Sources,
    symbolizer: Symbolizer,
    cache: Cache,
    match_by_name: bool,
    crew: Crew,
    progress: Progress,
) -> dict[Library, Resolution]:
    libraries = [
        library
        for library in builds
        if library.build_id or (match_by_name and _can_go_by_name(library))
    ]
    progress("Looking for symbol files", 0, 0)
    search = Search(sources, libraries)
    asker = Asker(symbolizer, search, cache, crew)
    resolutions = {}
    done, total = 0, sum(len(builds[library]) for library in libraries)
    for library in libraries:
        progress("Resolving addresses", done, total)
        resolutions[library] = _resolve_library(library, builds[library], search, asker)
        done += len(builds[library])
    return resolutions


def _is_bare_apk(library: Library) -> bool:
    return library.path.endswith(".apk") and not library.build_id


def _can_go_by_name(library: Library) -> bool:
    return not (library.is_anonymous or _is_bare_apk(library) or library.path == "/kernel")


def _resolve_library(
    library: Library, places: dict[Frame, Frame], search: Search, asker: Asker
) -> Resolution:
    rejected, untried = search.rejected[library], search.untried[library]
    if not library.build_id:
        from tracesym.symbols.by_name import choose

        untried[:], refuted = choose(untried, list(places.values()))
        rejected += refuted
    attempts = []
    for file in search.files(library):
        try:
            attempts.append(_attempt(library, places, file, asker))
        except SymbolFileError as error:
            rejected.append(Rejection(file.origin, str(error)))
            continue
        if not attempts[-1].problem:
            break
    if not attempts:  # A symbolizer may have a store of its own.
        attempts.append(
            _attempt(library, places, None, asker) if library.build_id else Resolution()
        )
    best = max(reversed(attempts), key=_worth)
    for other in attempts:
        if other is not best and other.file:
            rejected.append(Rejection(other.file.origin, other.problem or _poorer(other.file)))
    poorer = (file for file in untried if best.file and file.richness < best.file.richness)
    best.rejected = rejected + [Rejection(file.origin, _poorer(file)) for file in poorer]
    best.is_given = best.file is not None and library in search.given
    return best


def _worth(attempt: Resolution) -> tuple[int, int]:
    return sum(lines[0].line > 0 for lines in attempt.lines.values()), len(attempt.lines)


def _poorer(file: SymbolFile) -> str:
    return f"a poorer copy, with {file.richness.description} only"


def _attempt(
    library: Library, places: dict[Frame, Frame], file: SymbolFile | None, asker: Asker
) -> Resolution:
    if file is None:
        addresses: list[int | None] = [place.rel_pc for place in places.values()]
    else:
        convert = to_module_offset if file.richness == Richness.BREAKPAD else to_vaddr
        addresses = [
            convert(each.rel_pc, each.mapping, file.layout)
            for each in places.values()
            if each.mapping
        ]
    lines, problem = asker.ask(library, file, {each for each in addresses if each is not None})
    pairs = list(zip(places, addresses, strict=True))
    return Resolution(
        lines={frame: lines[at] for frame, at in pairs if at is not None and lines[at]},
        file=file,
        outside_code={frame for frame, at in pairs if at is None},
        problem=problem,
    )
