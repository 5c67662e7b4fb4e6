"""The data that a flame graph shows: one profile, all of a heap's dumps, or two profiles."""

import os
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, Unpack, cast

import numpy as np

from tracesym.base.errors import InputError, UsageError
from tracesym.base.files import Destination
from tracesym.base.phrases import Arguments, Phrase, spelled
from tracesym.model.kinds import Kind
from tracesym.model.labels import PROCESS, without_ids
from tracesym.model.notices import Notice
from tracesym.model.profile import Profile, Timeline
from tracesym.model.slices import DrawnFrame, Startup
from tracesym.profiles.draft import process_labels
from tracesym.profiles.dumps import Series, graph_series, heap_series
from tracesym.profiles.finish import finish
from tracesym.profiles.heap import over_the_dumps
from tracesym.profiles.plans import only_plan
from tracesym.profiles.selection import Choices, only, select
from tracesym.profiles.sum import ProfileSum
from tracesym.profiles.time_steps import landmarks, time_edges
from tracesym.reports.comparability import comparison_notices
from tracesym.reports.diff import sampling_variances
from tracesym.reports.flamegraph.leak_marks import LeakMarks
from tracesym.reports.flamegraph.page import Axis, Mark, Page, write_page
from tracesym.reports.runtime_frames import as_reported
from tracesym.symbolized import Symbolized, profile_of

_TIME_STEPS = 1000
_IN_THE_BASE = "In the base: "
_LEAKS_NOT_MARKED = "Leaks are marked only over several dumps; `tracesym leaks` may find some."
_SELECTING = "process", "thread", "dump", "since", "start", "end", "during", "focus", "kernel"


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
    titles = title or _title(source), "" if base is None else base_title or _title(base)
    if base is not None:
        page = _both_sides(profile_of(base, choices), profile_of(source, choices))
    elif isinstance(source, Symbolized) and (dumps := _dump_seconds(source, choices)):
        page = _every_dump(source, dumps, choices)
    else:
        page = _over_time(profile_of(source, choices), source)
    profile = as_reported(select(page.profile, sample_type=sample_type), runtime_frames)
    if profile.kind in (Kind.HEAP, Kind.JAVA_HEAP) and page.axis is Axis.NONE:
        profile = replace(profile, comments=(*profile.comments, _LEAKS_NOT_MARKED))
    page = page._replace(
        profile=profile,
        made_with=_selecting_options(choices),
        is_by_dominators=choices.get("tree") == "dominators",
    )
    write_page(page, *titles, destination)
    return profile.notices


def _selecting_options(choices: Choices) -> str:
    """The values of `ignore` and `hide` are left out, since they would reveal hidden names."""
    shown = {key: value for key, value in only(choices, _SELECTING).items() if value is not None}
    secret = {key: "..." for key in ("ignore", "hide") if choices.get(key)}
    return spelled(Phrase(Arguments(shown | secret))) if shown or secret else ""


def _over_time(profile: Profile, source: Symbolized | Profile) -> Page:
    timeline = profile.timeline
    if not (timeline and len(timeline.times) and np.ptp(timeline.times)):
        return Page(_at(profile, np.zeros(len(profile.values))), Axis.NONE)
    trace = source.trace if isinstance(source, Symbolized) else None
    found, origin = (landmarks(trace.slices), trace.start_time) if trace else ([], 0)
    if (edges := timeline.edges) is None:
        bounds = timeline.times.min(), timeline.times.max()
        first, last = (origin + round(1e9 * float(time)) for time in bounds)
        edges = (time_edges(first, last + 1, _TIME_STEPS, found) - origin) / 1e9
    steps = np.clip(edges.searchsorted(timeline.times, "right") - 1, 0, len(edges) - 2)
    titles = {PROCESS.of(labels)[1]: PROCESS.title(labels) for labels in profile.label_sets}
    marks = [_mark(it, origin, titles[it.pid]) for it in found if it.pid in titles]
    return Page(
        replace(profile, timeline=timeline._replace(times=steps.astype(float))),
        Axis.TIME,
        edges.tolist(),
        marks=[it for it in dict.fromkeys(marks) if it.end > edges[0] and it.start < edges[-1]],
    )


def _mark(landmark: Startup | DrawnFrame, origin: int, process: str) -> Mark:
    start, end = ((time - origin) / 1e9 for time in (landmark.start, landmark.end))
    if isinstance(landmark, Startup):
        title = f"{landmark.type} start-up of {landmark.package}".strip()
        return Mark(start, end, title, process, is_startup=True)
    return Mark(
        start, end, f"missed frame {landmark.token} of {process}", process, is_startup=False
    )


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


def _both_sides(old: Profile, new: Profile) -> Page:
    total = ProfileSum()
    total.add(replace(new, notices=(*comparison_notices(old, new), *new.notices)), 1)
    comments = tuple(_IN_THE_BASE + comment for comment in old.comments)
    notices = tuple(notice.with_prefix(_IN_THE_BASE) for notice in old.notices)
    try:
        total.add(replace(old, comments=comments, notices=notices), 0)
    except InputError as error:
        raise UsageError(f"the base is another kind of profile: {error}") from None
    both = _tagged(total)
    assert both.timeline
    variances = np.zeros(both.values.shape)
    for step, side in enumerate((old, new)):
        rows = np.flatnonzero(both.timeline.times == step)
        part = replace(both.take(rows), period=side.period)
        for index, column in enumerate(both.sample_types):
            variances[rows, index] = sampling_variances(part, column.name)
    both = replace(both, label_sets=list(map(without_ids, both.label_sets)))
    return Page(both, Axis.SIDES, variances=variances)


def _dump_seconds(result: Symbolized, choices: Choices) -> list[tuple[str, list[float]]]:
    """Return each process's title and dump times, or [] if just one dump is shown."""
    if any(choices.get(key) is not None for key in ("dump", "since", "start", "end")):
        return []
    trace, kind = result.trace, only_plan(result.table, choices).arguments["kind"]
    every: Sequence[Series[Any]] = []
    if kind is Kind.JAVA_HEAP:
        every = graph_series(trace, choices)
    elif kind is Kind.HEAP:
        every = list(chain.from_iterable(heap_series(trace, choices).values()))
    if all(len(series.dumps) < 2 for series in every):
        return []
    return [
        (
            PROCESS.title(process_labels(process)),
            [(it.time - trace.start_time) / 1e9 for it in dumps],
        )
        for process, dumps in every
    ]


def _every_dump(result: Symbolized, dumps: list[tuple[str, list[float]]], choices: Choices) -> Page:
    """The page holds each heap dump's change, which is far smaller than each dump's totals."""
    kind = cast(Kind, only_plan(result.table, choices).arguments["kind"])
    leaks, seconds = LeakMarks(result, kind, choices), max((it for _, it in dumps), key=len)
    if kind is Kind.HEAP:
        profile = finish(over_the_dumps(result.table, choices), choices)
    else:
        total = ProfileSum()
        for number in range(1, len(seconds) + 1):
            change = result.profile(**choices | {"dump": number, "since": number - 1 or None})
            total.add(change, number)
        profile = replace(_tagged(total), name=kind.value)
    return Page(
        replace(profile, notices=profile.notices + leaks.notices),
        Axis.DUMPS,
        seconds,
        dumps,
        leaks=leaks.listed,
        leak_count=leaks.count,
        leak_rows=leaks.of_samples(profile),
    )
