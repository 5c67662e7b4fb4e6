"""The heaviest functions, lines, libraries or threads."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from tracesym.base.errors import UsageError
from tracesym.core.ragged import Ragged
from tracesym.model.labels import THREAD
from tracesym.model.numbering import Numbering
from tracesym.model.profile import Profile, ValueType, require_profile
from tracesym.reports.grouping import Grouped, function_of, group, library_of, line_of

_KEYS = {"function": function_of, "line": line_of, "library": library_of}


class TopRow(NamedTuple):
    """What one `name` costs on its own (`self`), and in `total` with all that it calls."""

    name: str
    self: int
    total: int


@dataclass(frozen=True)
class Top:
    """The `total` of one `sample_type`, and all its `rows`, the largest `self` first."""

    sample_type: ValueType
    total: int
    rows: tuple[TopRow, ...]


def top(
    profile: Profile,
    by: Literal["function", "line", "library", "thread"] = "function",
    *,
    sample_type: str | None = None,
    charge_callers: bool = True,
) -> Top:
    """With `charge_callers`, an allocation goes to its first frame outside the allocator."""
    require_profile(profile)
    if by != "thread" and by not in _KEYS:
        raise UsageError(f"by must be function, line, library or thread, not {by!r}")
    if not profile.column(sample_type).all():
        profile = profile.take(np.flatnonzero(profile.column(sample_type)))
    grouped = _by_thread(profile) if by == "thread" else group(profile, _KEYS[by], charge_callers)
    own, total = grouped.own(values := profile.column(sample_type)), grouped.total(values)
    rows = [row for row in map(TopRow, grouped.keys, own.tolist(), total.tolist()) if any(row[1:])]
    rows.sort(key=lambda row: (-abs(row.self), -abs(row.total), row.name))
    return Top(profile.sample_type(sample_type), profile.total(sample_type), tuple(rows))


def _by_thread(profile: Profile) -> Grouped[str]:
    titles = list(map(THREAD.title, profile.label_sets))
    if titles and not any(titles):
        raise UsageError(f"{profile.name} does not say which thread each sample is of")
    names: Numbering[str] = Numbering()
    numbers = [names[title or "unknown"] for title in titles]
    entries = np.array(numbers, np.int32)[profile.label_rows]
    return Grouped(list(names), Ragged(np.arange(len(entries) + 1), entries))
