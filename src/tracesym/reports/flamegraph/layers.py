"""The data that a flame graph shows: one profile, all of a heap's dumps, or two profiles."""

import os
from dataclasses import replace
from itertools import chain
from typing import Unpack

import numpy as np

from tracesym.base.errors import InputError, UsageError
from tracesym.base.files import Destination
from tracesym.model.kinds import Kind
from tracesym.model.labels import without_ids
from tracesym.model.notices import Notice
from tracesym.model.profile import Profile, Timeline
from tracesym.profiles.dumps import graph_series, heap_series
from tracesym.profiles.finish import finish
from tracesym.profiles.heap import over_the_dumps
from tracesym.profiles.plans import only_plan
from tracesym.profiles.selection import Choices, select
from tracesym.profiles.sum import ProfileSum
from tracesym.reports.comparability import comparison_notices
from tracesym.reports.flamegraph.page import Axis, Page, write_page
from tracesym.reports.runtime_frames import as_reported
from tracesym.symbolized import Symbolized, profile_of

_TIME_STEPS = 1000
_IN_THE_BASE = "In the base: "


def write_flamegraph(
    source: Symbolized | Profile,
    destination: Destination,
    *,
    base: Symbolized | Profile | None = None,
    sample_type: str | None = None,
    title: str | None = None,
    base_title: str | None = None,
    runtime_frames: bool = False,
    **choices: Unpack[Choices],
) -> tuple[Notice, ...]:
    """Write a flame graph as one offline HTML page. By default it includes every heap dump.

    With `base`, what grew since the base is red and what shrank is blue. A title defaults to the
    trace's file name, or to the profile's name. Return the notices that the page shows.
    """
    if choices.get("dump") == "all":
        del choices["dump"]
    seconds: list[float] = []
    if base is not None:
        axis = Axis.SIDES
        profile = _both_sides(profile_of(base, choices), profile_of(source, choices))
    elif isinstance(source, Symbolized) and (seconds := _dump_seconds(source, choices)):
        axis, profile = Axis.DUMPS, _every_dump(source, len(seconds), choices)
    elif (
        (timeline := (profile := profile_of(source, choices)).timeline)
        and len(timeline.times)
        and np.ptp(timeline.times)
    ):
        axis = Axis.TIME
        seconds = [float(timeline.times.min()), float(timeline.times.max()), _TIME_STEPS]
        steps = timeline.buckets(_TIME_STEPS).astype(float)
        profile = replace(profile, timeline=timeline._replace(times=steps))
    else:
        axis, profile = Axis.NONE, _at(profile, np.zeros(len(profile.values)))
    titles = title or _title(source), "" if base is None else base_title or _title(base)
    profile = as_reported(select(profile, sample_type=sample_type), runtime_frames)
    write_page(Page(*titles, profile, axis, seconds), destination)
    return profile.notices


def _title(source: Symbolized | Profile) -> str:
    """Return the flame graph's default title. It omits the trace's folder, as pages get shared."""
    return source.name if isinstance(source, Profile) else os.path.basename(source.trace.name)


def _at(profile: Profile, steps: np.ndarray) -> Profile:
    """Return the profile with each sample at its given step of the flame graph's timeline."""
    timeline = Timeline(steps, np.arange(len(steps)), profile.values, len(steps))
    return replace(profile, timeline=timeline)


def _tagged(total: ProfileSum) -> Profile:
    profile = total.profile()
    return _at(profile, np.array(total.tags, float)[profile.label_rows])


def _both_sides(old: Profile, new: Profile) -> Profile:
    total = ProfileSum()
    total.add(replace(new, notices=(*comparison_notices(old, new), *new.notices)), 1)
    comments = tuple(_IN_THE_BASE + comment for comment in old.comments)
    notices = tuple(notice.with_prefix(_IN_THE_BASE) for notice in old.notices)
    try:
        total.add(replace(old, comments=comments, notices=notices), 0)
    except InputError as error:
        raise UsageError(f"the base is another kind of profile: {error}") from None
    both = _tagged(total)
    return replace(both, label_sets=list(map(without_ids, both.label_sets)))


def _dump_seconds(result: Symbolized, choices: Choices) -> list[float]:
    """Return the dump times of the heap with the most dumps, or [] if just one dump is shown."""
    if any(choices.get(key) is not None for key in ("dump", "since", "start", "end")):
        return []
    trace, kind, times = result.trace, only_plan(result.table, choices).arguments["kind"], [[0]]
    if kind is Kind.JAVA_HEAP:
        times = [[graph.time for graph in series.dumps] for series in graph_series(trace, choices)]
    elif kind is Kind.HEAP:
        every = chain.from_iterable(heap_series(trace, choices).values())
        times = [[dump.time for dump in series.dumps] for series in every]
    longest = max(times, key=len)
    return [(time - trace.start_time) / 1e9 for time in longest] if len(longest) > 1 else []


def _every_dump(result: Symbolized, count: int, choices: Choices) -> Profile:
    """Return one profile that holds each heap dump's change, which is far smaller than totals."""
    if only_plan(result.table, choices).arguments["kind"] is Kind.HEAP:
        return finish(over_the_dumps(result.table, choices), choices)
    total = ProfileSum()
    for number in range(1, count + 1):
        total.add(result.profile(**choices | {"dump": number, "since": number - 1 or None}), number)
    return _tagged(total)
