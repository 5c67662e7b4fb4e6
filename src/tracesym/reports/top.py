"""The heaviest functions, lines, libraries, threads or processes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from tracesym.base.errors import UsageError
from tracesym.core.ragged import Ragged
from tracesym.model.frames import Line
from tracesym.model.labels import PROCESS, THREAD
from tracesym.model.numbering import Numbering
from tracesym.model.profile import Location, Profile, ValueType, is_kernel, require_profile
from tracesym.reports.grouping import Grouped, function_of, group, library_of, line_of
from tracesym.reports.runtime_frames import as_reported

_KEYS = {"function": function_of, "line": line_of, "library": library_of}
_MOMENTS = 24


@dataclass(frozen=True)
class TopRow:
    """One row of `top`: the cost of `name` alone (`self`), and with its callees (`total`).

    function, file, line: the parts of `name`, when the rows are source lines.
    is_kernel: whether the row is kernel code.
    process: the process that the row's thread belongs to.
    timeline: a thread's or a process's cost in each equal slice of the samples' time span.
    """

    name: str
    self: int
    total: int
    function: str = ""
    file: str = ""
    line: int = 0
    is_kernel: bool = False
    process: str = ""
    timeline: tuple[int, ...] = ()


@dataclass(frozen=True)
class Top:
    """The result of `top`: the `total` of a `sample_type`, and its `rows`, the largest first.

    span: the times of the first and last samples in seconds, or None if samples have no times.
    """

    sample_type: ValueType
    total: int
    rows: tuple[TopRow, ...]
    span: tuple[float, float] | None = None


def top(
    profile: Profile,
    by: Literal["function", "line", "library", "thread", "process"] = "function",
    *,
    sort: Literal["self", "total"] = "self",
    sample_type: str | None = None,
    charge_callers: bool = True,
    runtime_frames: bool = False,
) -> Top:
    """Rank a profile's functions, lines, libraries, threads or processes by their cost.

    With `charge_callers`, an allocation is attributed to its first frame outside the allocator.
    With `runtime_frames`, ART's interpreter and trampoline frames are not hidden. They are never
    hidden when ranking libraries.
    """
    require_profile(profile)
    if by not in (*_KEYS, "thread", "process"):
        raise UsageError(f"by must be function, line, library, thread or process, not {by!r}")
    if sort not in ("self", "total"):
        raise UsageError(f"sort must be self or total, not {sort!r}")
    profile = as_reported(profile, runtime_frames or by == "library")
    if not profile.column(sample_type).all():
        profile = profile.take(np.flatnonzero(profile.column(sample_type)))
    if by in _KEYS:
        grouped, details = _by_code(profile, _KEYS[by], charge_callers)
    else:
        grouped, details = _by_owner(profile, by, sample_type)
    own, total = grouped.own(values := profile.column(sample_type)), grouped.total(values)
    costs = zip(grouped.keys, own.tolist(), total.tolist(), strict=True)
    rows = [TopRow(*cost, **more) for cost, more in zip(costs, details, strict=True)]
    rows = [row for row in rows if row.self or row.total]
    rows.sort(key=lambda row: (-abs(getattr(row, sort)), -abs(row.self), -abs(row.total), row.name))
    seconds = profile.timeline.times if profile.timeline else np.zeros(0)
    span = (float(seconds.min()), float(seconds.max())) if len(seconds) else None
    return Top(profile.sample_type(sample_type), profile.total(sample_type), tuple(rows), span)


def _by_code(
    profile: Profile, name_of: Callable[[Location, Line | None], str], charge_callers: bool
) -> tuple[Grouped[str], list[dict[str, Any]]]:
    details: dict[str, dict[str, Any]] = {}

    def key_of(location: Location, line: Line | None) -> str:
        if (name := name_of(location, line)) not in details:
            details[name] = {"is_kernel": True}
            if name_of is line_of:
                file, number = (line.file, line.line) if line else ("", 0)
                function = function_of(location, line)
                details[name] |= {"function": function, "file": file, "line": number}
        details[name]["is_kernel"] &= is_kernel(location.mapping)
        return name

    grouped = group(profile, key_of, charge_callers)
    return grouped, [details[name] for name in grouped.keys]


def _by_owner(
    profile: Profile, by: str, sample_type: str | None
) -> tuple[Grouped[str], list[dict[str, Any]]]:
    processes = list(map(PROCESS.title, profile.label_sets))
    titles = list(map(THREAD.title, profile.label_sets)) if by == "thread" else processes
    if titles and not any(titles):
        raise UsageError(f"{profile.name} does not say which {by} each sample belongs to")
    owners: Numbering[tuple[str, str]] = Numbering()
    pairs = zip(titles, processes, strict=True)
    numbers = [owners[title or "unknown", process] for title, process in pairs]
    entries = np.array(numbers, np.int32)[profile.label_rows]
    details: list[dict[str, Any]] = [{"process": process} for _, process in owners]
    if (timeline := profile.timeline) and len(timeline.rows):
        column = profile.sample_types.index(profile.sample_type(sample_type))
        table = np.zeros((len(owners), _MOMENTS), np.int64)
        cells = entries[timeline.rows], timeline.buckets(_MOMENTS)
        np.add.at(table, cells, timeline.values[:, column])
        for its_details, costs in zip(details, table.tolist(), strict=True):
            its_details["timeline"] = tuple(costs)
    stacks = Ragged(np.arange(len(entries) + 1), entries)
    return Grouped([title for title, _ in owners], stacks), details
