"""The pprof files that traceconv writes: their names, sample types and choice of dumps."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import groupby

import numpy as np

from tracesym import Profile, Symbolized
from tracesym.base.files import StrPath, writing
from tracesym.model.profile import traceconv_types
from tracesym.model.recordings import ART_HEAP, NATIVE_HEAP
from tracesym.outputs.pprof import serialized
from tracesym.profiles.dumps import graph_series
from tracesym.profiles.selection import Choices
from tracesym.profiles.sum import ProfileSum


def named_profiles(
    result: Symbolized, kind: str, pid: int | None, times: Collection[int], annotations: bool
) -> Iterator[tuple[str, Profile]]:
    """Yield each pprof file's name (no `.pb`) and profile. Empty `times` means all heap dumps."""
    style = Choices(annotations=annotations, all_error_marks=True)
    if kind == "cpu":
        chosen = _perf_profiles(result, pid, style)
    elif kind == "heap":
        chosen = _heap_profiles(result, pid, times, style)
    else:
        chosen = _java_heap_profiles(result, pid, times)
    for number, (pattern, profile) in enumerate(chosen, 1):
        yield pattern.replace("#", str(number), 1), profile


def write_plain_pprof(profile: Profile, path: StrPath) -> None:
    with writing(path) as stream:
        stream.writelines(serialized(profile))


def _heap_profiles(
    result: Symbolized, pid: int | None, times: Collection[int], style: Choices
) -> Iterator[tuple[str, Profile]]:
    changed = []
    for dumps in result.trace.heaps:
        for _, run in groupby(enumerate(dumps, 1), key=lambda pair: pair[1].last_activity):
            # Consecutive dumps with no activity between them count as one dump.
            alike = list(run)
            if any(dump.counters.any() for _, dump in alike):
                changed.append(alike[-1])
    order = {dump: place for place, dump in enumerate(result.trace.heap_dumps)}
    for number, dump in sorted(changed, key=lambda pair: (pair[1].time, order[pair[1]])):
        if pid in (None, dump.pid) and (not times or dump.last_activity in times):
            profile = result.heap(**style | Choices(process=dump.pid, heap=dump.heap, dump=number))
            what = {NATIVE_HEAP: "malloc ", ART_HEAP: "allocation "}.get(dump.recorded_heap, "")
            name = f"heap_dump.#.{dump.pid}.{dump.recorded_heap or 'unknown'}"
            yield name, _with_traceconv_types(profile, what)


def _perf_profiles(
    result: Symbolized, pid: int | None, style: Choices
) -> Iterator[tuple[str, Profile]]:
    cpu_samples = [samples for samples in result.trace.samples if samples.kind == "cpu"]
    sampled = {its_pid for samples in cpu_samples for its_pid in np.unique(samples.pids).tolist()}
    for its_pid in dict.fromkeys(process.pid for process in result.trace.processes):
        if its_pid in sampled and pid in (None, its_pid):
            total = ProfileSum()
            for profile in result.profiles(**style | Choices(kind="cpu", process=its_pid)):
                types, counts = profile.sample_types[:1], profile.values[:, :1]
                total.add(
                    replace(profile, sample_types=types, values=counts, default_sample_type="")
                )
            yield f"profile.#.pid.{its_pid}", total.profile()


def _java_heap_profiles(
    result: Symbolized, pid: int | None, times: Collection[int]
) -> Iterator[tuple[str, Profile]]:
    every = graph_series(result.trace, {}) if result.trace.heap_graphs else []
    numbered = [pair for series in every for pair in enumerate(series.dumps, 1)]
    for number, graph in sorted(numbered, key=lambda pair: (pair[1].time, pair[1].pid)):
        if pid in (None, graph.pid) and (not times or graph.time in times):
            profile = result.profile(kind="java-heap", process=graph.pid, dump=number)
            yield f"java_heap_dump.#.{graph.pid}", _with_traceconv_types(profile, "allocation ")


def _with_traceconv_types(profile: Profile, what: str) -> Profile:
    sample_types = traceconv_types(what)[: len(profile.sample_types)]
    return replace(profile, sample_types=sample_types, default_sample_type="")
