"""A function's source text, with the cost beside each line, as pprof's -list counts it."""

import os
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeVar, Unpack

import numpy as np

from tracesym.base.files import StrPath
from tracesym.base.phrases import Arguments, Phrase
from tracesym.base.text import decoded_lines
from tracesym.core.ragged import Ints
from tracesym.model.frames import Line
from tracesym.model.lookups import SourceRecord
from tracesym.model.notices import Notice
from tracesym.model.profile import Location, Profile, ValueType
from tracesym.profiles.selection import Choices
from tracesym.reports.grouping import Grouped, function_of, functions_matching, group
from tracesym.reports.runtime_frames import as_reported
from tracesym.sources.source_files import Found, SourceFiles
from tracesym.symbolized import Symbolized, profile_of

_Key = TypeVar("_Key", bound=Hashable)
_MARGIN, _LONGEST_GAP = 2, 30
_SUPPLY = Phrase(
    "Pass the folder of the sources with ", Arguments(source_dirs=...), ", rewrite the path with ",
    Arguments(source_map=...), ", or use ", Arguments(debuginfod=...), ".",
)  # fmt: skip


class SourceLine(NamedTuple):
    """A source line: its number (`line`), own cost (`self`), `total` cost, and `text` if known."""

    line: int
    self: int
    total: int
    text: str | None


@dataclass(frozen=True)
class SourceFunction:
    """The part of one function that is in one source file, including its inlined copies.

    name, file: the function's name, and the path of its source file as the profile records it.
    shown_file: the file or URL that the text was read from, or None if no source was found.
    self, total: the function's own cost, and its cost including all that it calls or inlines.
    lines: the source lines in ascending order. Line 0 has the cost of code with no line number.
    """

    name: str
    file: str
    shown_file: str | None
    self: int
    total: int
    lines: tuple[SourceLine, ...]


@dataclass(frozen=True)
class Listing:
    """The result of `source`: matching `functions`, heaviest first, and the profile's `total`.

    notices: problems with the recording, and source files that are missing or may have changed.
    """

    sample_type: ValueType
    total: int
    functions: tuple[SourceFunction, ...]
    notices: tuple[Notice, ...]


class _Place(NamedTuple):
    function: str
    file: str
    line: int


def source(
    content: Symbolized | Profile,
    function: str,
    *,
    source_dirs: StrPath | Iterable[StrPath] = (),
    discover: bool = False,
    debuginfod: str | Iterable[str] = (),
    sample_type: str | None = None,
    runtime_frames: bool = False,
    **choices: Unpack[Choices],
) -> Listing:
    """Return the source of each matching function, with the cost of each line.

    `content` is the result of `read`. `function` is an exact name, or else a regular expression.
    A source file is looked for under `source_dirs`, at its recorded path, in the project around
    the working directory (with `discover`), and then on the `debuginfod` servers.
    """
    folders = [source_dirs] if isinstance(source_dirs, str | os.PathLike) else source_dirs
    servers = debuginfod.split() if isinstance(debuginfod, str) else debuginfod
    files = SourceFiles(folders, discover, servers)
    records = content.table.source_records if isinstance(content, Symbolized) else {}
    profile = as_reported(profile_of(content, choices), runtime_frames)
    profile = profile.take(np.flatnonzero(profile.column(sample_type)))
    origins: dict[tuple[str, str], tuple[int, str]] = {}

    def place_of(location: Location, line: Line | None) -> _Place:
        name, (_, file, number, _, start, *_) = function_of(location, line), line or Line("")
        build_id = location.mapping.build_id if location.mapping else ""
        origins.setdefault((name, file), (start, build_id))
        return _Place(name, file, number)

    by_line, values = group(profile, place_of), profile.column(sample_type)
    costs = _costs(by_line, values)
    wanted = functions_matching(function, {place.function for place in costs})
    lines: dict[tuple[str, str], dict[int, tuple[int, int]]] = defaultdict(dict)
    for (name, file, number), cost in costs.items():
        if name in wanted:
            lines[name, file][number] = cost
    totals = _costs(by_line.regrouped(lambda place: place[:2]), values)
    functions, notices = [], list(profile.notices)
    for name, file in sorted(lines, key=lambda key: (-abs(totals.get(key, (0, 0))[1]), key)):
        start, build_id = origins[name, file]
        record = records.get((build_id, file), SourceRecord(file))
        found = files.find(_in_package(name, file), record, build_id) if file else Found(None)
        texts = _texts(found)
        notices += _notices(name, file, found, is_too_short=max(lines[name, file]) > len(texts))
        listed = tuple(_listed(lines[name, file], start, texts))
        own, total = totals.get((name, file), (0, 0))
        functions.append(SourceFunction(name, file, found.origin or None, own, total, listed))
    chosen, total = profile.sample_type(sample_type), profile.total(sample_type)
    return Listing(chosen, total, tuple(functions), tuple(dict.fromkeys(notices)))


def _costs(grouped: Grouped[_Key], values: Ints) -> dict[_Key, tuple[int, int]]:
    owns, totals = grouped.own(values).tolist(), grouped.total(values).tolist()
    rows = zip(grouped.keys, owns, totals, strict=True)
    return {key: (own, total) for key, own, total in rows if own or total}


def _in_package(function: str, file: str) -> str:
    """Prefix a bare Java or Kotlin file name with the folders of its method's package."""
    if "/" in file or not file.endswith((".java", ".kt")):
        return file
    return "/".join([*function.partition(" ")[0].split(".")[:-2], file])


def _texts(found: Found) -> list[str]:
    """Split a file only at line ends, as compilers do. `str.splitlines` splits at more places."""
    return list(decoded_lines([found.content or b""]))


def _listed(
    costs: dict[int, tuple[int, int]], start: int, texts: list[str]
) -> Iterator[SourceLine]:
    """Yield a function's source up to just past its last sampled line, skipping long gaps."""
    numbers = set(costs)
    marks = sorted(number for number in (*costs, start) if 0 < number <= len(texts))
    for mark, following in zip(marks, [*marks[1:], None], strict=False):
        is_near = following is not None and following - mark <= _LONGEST_GAP
        numbers.update(range(mark, following if following and is_near else mark + _MARGIN + 1))
        if mark != start:
            numbers.update(range(max(mark - _MARGIN, start if 0 < start < mark else 1), mark))
    for number in sorted(number for number in numbers if number in costs or number <= len(texts)):
        text = texts[number - 1] if 0 < number <= len(texts) else None
        yield SourceLine(number, *costs.get(number, (0, 0)), text)


def _notices(function: str, file: str, found: Found, is_too_short: bool) -> list[Notice]:
    if not file:
        fix = Phrase("Pass its unstripped library with ", Arguments(symbols=...), ".")
        return [Notice("no-lines", f"{function} has no file or line.", fix)]
    if found.content is None:
        why = f": {found.doubt}" if found.doubt else ""
        return [Notice("no-source", f"{file} was not found{why}.", _SUPPLY)]
    if found.is_changed or is_too_short:
        why = "its checksum differs" if found.is_changed else "it is too short"
        message = f"{found.origin} has changed since it was compiled: {why}."
        message += " Costs may be misplaced."
        return [Notice("source-changed", message, "Check out the version that was built.")]
    if found.doubt:
        message = f"{found.origin} is shown for {file}, but {found.doubt}."
        return [Notice("source-unsure", message, _SUPPLY)]
    return []
