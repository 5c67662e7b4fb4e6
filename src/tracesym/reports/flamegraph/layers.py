"""Gathering what a flame graph shows: one profile, all of a heap's dumps, or two sides."""

from dataclasses import replace
from itertools import chain
from typing import Unpack, cast

import numpy as np

from tracesym.base.errors import InputError, UsageError
from tracesym.base.files import Destination
from tracesym.model.frames import Line
from tracesym.model.labels import PROCESS, THREAD
from tracesym.model.profile import Kind, Location, Profile
from tracesym.model.trace import Trace
from tracesym.profiles.dumps import graph_series, heap_series
from tracesym.profiles.selection import Choices, select
from tracesym.profiles.sum import ProfileSum
from tracesym.reports.diff import coverage_notices, stable_name
from tracesym.reports.flamegraph.page import Box, Layer, Page, write_page
from tracesym.reports.grouping import function_of, group, library_of
from tracesym.symbolized import Symbolized, profile_of


def write_flamegraph(
    source: Symbolized | Profile,
    destination: Destination,
    *,
    base: Symbolized | Profile | None = None,
    sample_type: str | None = None,
    **choices: Unpack[Choices],
) -> None:
    """Write one HTML page that works offline. It offers every dump unless one is chosen.

    With `base`, what grew since that is red and what shrank is blue.
    """
    if choices.get("dump") == "all":
        del choices["dump"]
    profile = profile_of(source, choices)
    title = profile.name if isinstance(source, Profile) else f"{source.trace.name}: {profile.name}"
    layers = [Layer()] * len(profile.label_sets)
    seconds: list[float] = []
    if base is not None:
        profile, layers = _both_sides(profile_of(base, choices), profile)
    elif isinstance(source, Symbolized) and not choices.keys() & {"dump", "since", "start", "end"}:
        seconds = _dump_seconds(source.trace, profile, choices)
        if seconds:
            profile, layers = _over_the_dumps(source, len(seconds), choices)
    profile = select(profile, sample_type=sample_type)
    name_of = function_of if base is None else stable_name

    def box_of(location: Location, line: Line | None) -> Box:
        if line is None:
            place = f"{location.rel_pc:#x}"
        else:
            place = f"{line.file}:{line.line}" if line.file else ""
        return Box(name_of(location, line), place, library_of(location, line))

    distinct, stack_rows = np.unique(profile.stacks.first_equal_rows(), return_inverse=True)
    boxes, stacks = group(profile.take(distinct), box_of)
    write_page(Page(title, profile, boxes, stacks, stack_rows, layers, seconds), destination)


def _both_sides(old: Profile, new: Profile) -> tuple[Profile, list[Layer]]:
    total = ProfileSum()
    comments = *map(str, coverage_notices(old, new)), *new.comments
    total.add(replace(new, comments=comments), Layer())
    try:
        total.add(old, Layer(is_base=True))
    except InputError as error:
        raise UsageError(f"the base is another kind of profile: {error}") from None
    # A process has another pid in each recording.
    both = total.profile()
    ids = PROCESS.id_key, THREAD.id_key
    label_sets = [tuple(x for x in labels if x.key not in ids) for labels in both.label_sets]
    return replace(both, label_sets=label_sets), cast(list[Layer], total.tags)


def _dump_seconds(trace: Trace, last: Profile, choices: Choices) -> list[float]:
    """When each dump of the longest series was made, if there are several."""
    times = [[0]]
    if last.kind is Kind.JAVA_HEAP:
        times = [[graph.time for graph in series.dumps] for series in graph_series(trace, choices)]
    elif last.kind is Kind.HEAP:
        every = chain.from_iterable(heap_series(trace, choices).values())
        times = [[dump.time for dump in series.dumps] for series in every]
    longest = max(times, key=len)
    return [(time - trace.start_time) / 1e9 for time in longest] if len(longest) > 1 else []


def _over_the_dumps(
    result: Symbolized, count: int, choices: Choices
) -> tuple[Profile, list[Layer]]:
    """Each dump's changes, which are far fewer than its totals."""
    total = ProfileSum()
    for number in range(1, count + 1):
        changes = result.profile(**choices | {"dump": number, "since": number - 1 or None})
        total.add(changes, Layer(dump=number))
    return total.profile(), cast(list[Layer], total.tags)
