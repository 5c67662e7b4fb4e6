"""Resolving each library's frames with the best file that works."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tracesym.errors import SymbolFileError, TracesymError
from tracesym.locate.search import Rejection, Search, SymbolFile
from tracesym.locate.source import SymbolSource
from tracesym.model.frames import Frame, Library, Lines
from tracesym.model.notices import Progress
from tracesym.symbols.addresses import to_vaddr
from tracesym.symbols.symbolizer import Request, Symbolizer


@dataclass
class Resolution:
    """What became of one build of a library."""

    lines: dict[Frame, Lines] = field(default_factory=dict)
    file: SymbolFile | None = None
    rejected: list[Rejection] = field(default_factory=list)
    outside_code: set[Frame] = field(default_factory=set)
    problem: str = ""
    """Damage in `file` that cost some of the answers."""


def group_by_build(frames: Sequence[Frame]) -> dict[Library, list[Frame]]:
    """One build may be loaded from several paths. It goes by the first."""
    builds: dict[bytes | str, Library] = {}
    groups: dict[Library, list[Frame]] = {}
    for frame in frames:
        if frame.mapping:
            library = frame.mapping.library
            library = builds.setdefault(library.build_id or library.path, library)
            groups.setdefault(library, []).append(frame)
    return groups


def resolve(
    groups: dict[Library, list[Frame]],
    sources: Sequence[SymbolSource],
    symbolizer: Symbolizer,
    progress: Progress,
) -> dict[Library, Resolution]:
    libraries = [library for library in groups if library.build_id]
    progress("Looking for symbol files", 0, 0)
    search = Search(sources, libraries)
    resolutions = {}
    done, total = 0, sum(len(groups[library]) for library in libraries)
    for library in libraries:
        progress("Resolving addresses", done, total)
        resolutions[library] = _resolve_library(library, groups[library], search, symbolizer)
        done += len(groups[library])
    return resolutions


def _resolve_library(
    library: Library, frames: list[Frame], search: Search, symbolizer: Symbolizer
) -> Resolution:
    rejected = search.rejected[library]
    attempts = []
    for file in search.files(library):
        try:
            attempts.append(_attempt(library, frames, file, symbolizer))
        except SymbolFileError as error:
            rejected.append(Rejection(file.origin, str(error)))
            continue
        if not attempts[-1].problem:
            break
    if not attempts:  # A symbolizer may have a store of its own.
        attempts.append(_attempt(library, frames, None, symbolizer))
    best = max(reversed(attempts), key=_worth)
    for attempt in attempts:
        if attempt is not best and attempt.file:
            rejected.append(
                Rejection(attempt.file.origin, attempt.problem or _poorer(attempt.file))
            )
    for file in search.unused(library):
        if best.file and file.richness < best.file.richness:
            rejected.append(Rejection(file.origin, _poorer(file)))
    best.rejected = rejected
    return best


def _worth(attempt: Resolution) -> tuple[int, int]:
    return sum(lines[0].line > 0 for lines in attempt.lines.values()), len(attempt.lines)


def _poorer(file: SymbolFile) -> str:
    return f"a poorer copy, with {file.richness.description} only"


def _attempt(
    library: Library, frames: list[Frame], file: SymbolFile | None, symbolizer: Symbolizer
) -> Resolution:
    resolution = Resolution(file=file)
    vaddrs = {}
    for frame in frames:
        assert frame.mapping
        vaddr = to_vaddr(frame.rel_pc, frame.mapping, file.layout) if file else frame.rel_pc
        if vaddr is None:
            resolution.outside_code.add(frame)
        else:
            vaddrs[frame] = vaddr
    lines, resolution.problem = _ask(symbolizer, library, file and file.path, set(vaddrs.values()))
    resolution.lines = {frame: lines[vaddr] for frame, vaddr in vaddrs.items() if lines[vaddr]}
    return resolution


def _ask(
    symbolizer: Symbolizer, library: Library, path: Path | None, vaddrs: set[int]
) -> tuple[dict[int, Lines], str]:
    """Each address's named lines, and the first problem."""
    request = Request(library, path, sorted(vaddrs))
    answers = symbolizer.resolve(request) if vaddrs else ()
    if len(answers) != len(vaddrs):
        raise TracesymError(
            f"{type(symbolizer).__name__} gave {len(answers)} answers "
            f"for {len(vaddrs)} addresses of {library.path}"
        )
    lines = {
        vaddr: tuple([line for line in answer.lines if line.function])
        for vaddr, answer in zip(request.vaddrs, answers, strict=True)
    }
    return lines, next((answer.problem for answer in answers if answer.problem), "")
