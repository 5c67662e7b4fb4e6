"""Gathering what a flame graph shows: one profile, all of a heap's dumps, or two sides."""

from dataclasses import replace
from typing import Unpack

import numpy as np

from tracesym.base.errors import InputError, UsageError
from tracesym.base.files import Destination
from tracesym.model.frames import Line
from tracesym.model.profile import Kind, Label, Location, Profile
from tracesym.profiles.refinement import refined, select
from tracesym.profiles.selection import Choices
from tracesym.profiles.sum import ProfileSum
from tracesym.reports.diff import coverage_notices, stable_name
from tracesym.reports.flamegraph.page import BASE, DUMP, Site, write_page
from tracesym.reports.grouping import function_of, group, library_of
from tracesym.symbolized import Symbolized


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
    profile = _profile_of(source, choices)
    title = profile.name if isinstance(source, Profile) else f"{source.trace.name}: {profile.name}"
    seconds: list[float] = []
    if base is not None:
        profile = _both_sides(_profile_of(base, choices), profile)
    elif isinstance(source, Symbolized) and not choices.keys() & {"dump", "since", "start", "end"}:
        profile, seconds = _over_the_dumps(source, profile, choices)
    profile = select(profile, sample_type=sample_type)
    name_of = function_of if base is None else stable_name

    def site_of(location: Location, line: Line | None) -> Site:
        place = (
            f"{line.file}:{line.line}"
            if line and line.file
            else f"{location.rel_pc:#x}" * (not line)
        )
        return Site(name_of(location, line), place, library_of(location, line))

    distinct, stack_rows = np.unique(profile.stacks.first_equal_rows(), return_inverse=True)
    sites, stacks = group(profile.take(distinct), site_of)
    write_page(profile, sites, stacks, stack_rows, destination, title=title, dump_seconds=seconds)


def _profile_of(source: Symbolized | Profile, choices: Choices) -> Profile:
    return refined(source, choices) if isinstance(source, Profile) else source.profile(**choices)


def _labelled(profile: Profile, label: Label) -> Profile:
    return replace(profile, label_sets=[(*labels, label) for labels in profile.label_sets])


def _both_sides(old: Profile, new: Profile) -> Profile:
    total = ProfileSum()
    total.add(replace(new, comments=(*map(str, coverage_notices(old, new)), *new.comments)))
    try:
        total.add(_labelled(old, Label(BASE, 1)))
    except InputError as error:
        raise UsageError(f"the base is another kind of profile: {error}") from None
    # A process has another pid in each recording.
    both = total.profile()
    return replace(
        both,
        label_sets=[
            tuple(x for x in each if x.key not in ("pid", "tid")) for each in both.label_sets
        ],
    )


def _over_the_dumps(
    result: Symbolized, last: Profile, choices: Choices
) -> tuple[Profile, list[float]]:
    """Each dump's changes, which are far fewer than its totals, and when each dump was made."""
    times: dict[int | str | None, list[int]] = {pid: [] for pid in last.labelled("pid")}
    heaps, trace = set(last.labelled("heap")), result.trace
    dumps = [(dump.pid, dump.time) for dump in trace.heap_dumps if dump.heap in heaps]
    if last.kind is Kind.JAVA_HEAP:
        dumps = sorted((graph.pid, graph.time) for graph in trace.heap_graphs)
    for pid, time in dumps:
        times.get(pid, []).append(time)
    if len(longest := max(times.values(), key=len, default=[])) < 2:
        return last, []
    total = ProfileSum()
    for number in range(1, len(longest) + 1):
        changes = result.profile(**choices | {"dump": number, "since": number - 1 or None})
        total.add(_labelled(changes, Label(DUMP, number)))
    return total.profile(), [(time - trace.start_time) / 1e9 for time in longest]
