"""Finding app start-ups among slices, by the rules of Perfetto's android.startup module."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import pairwise

from tracesym.model.recordings import NAMES_BEFORE_START_UP, Process, ProcessId
from tracesym.model.slices import NEVER, Slice, Slices, Startup

_ANDROID_10, _ANDROID_13 = 29, 33
_LAUNCH = re.compile(r"launchingActivity#(\d+)")
_COMPLETION = re.compile(r"launchingActivity#(\d+):completed(?:-(cold|warm|hot))?:([^:]+)")
_LAUNCHING = "launching: "
_INTENT = "MetricsLogger:launchObserverNotifyIntentStarted"
_FINISHED = "MetricsLogger:launchObserverNotifyActivityLaunchFinished"
_STEPS = _BIND, _START, _RESUME = "bindApplication", "activityStart", "activityResume"


def with_startups(slices: Slices, sdk_versions: Mapping[int, int]) -> Slices:
    """Add the start-ups, by the Android version of each machine, if that is known."""
    rows = slices.rows_named(lambda name: name.startswith(("launching", "MetricsLogger:", *_STEPS)))
    by_machine: dict[int, list[Slice]] = defaultdict(list)
    for mark in slices.at(rows):
        by_machine[mark.machine_id].append(mark)
    startups: list[Startup] = []
    unfinished: list[int] = []
    for machine_id, marks in by_machine.items():
        startups += _startups(
            marks, sdk_versions.get(machine_id) or _guessed_version(marks), slices
        )
        launches = (it for it in marks if _LAUNCH.fullmatch(it.name) or _is_launching(it))
        unfinished += [it.start for it in launches if it.end is None]
    processes = dict(slices.processes)
    for startup in (it for it in startups if it.pid):
        process = processes[key := ProcessId(startup.machine_id, startup.pid)]
        if process.name in NAMES_BEFORE_START_UP:
            processes[key] = process._replace(name=startup.package)
    startups.sort(key=lambda startup: startup.start)
    return replace(slices, startups=startups, unfinished_startups=unfinished, processes=processes)


def _startups(marks: list[Slice], sdk_version: int, slices: Slices) -> Iterator[Startup]:
    steps = [it for it in marks if it.name in _STEPS and it.tid == it.pid]
    if sdk_version >= _ANDROID_13:
        found = _from_android_13(marks)
    elif sdk_version >= _ANDROID_10:
        found = _from_android_10(marks)
    else:
        found = _before_android_10(marks, steps, slices)
    return (_with_process(startup, steps, slices) for startup in found)


def _is_launching(mark: Slice) -> bool:
    return mark.name.startswith(_LAUNCHING) and not mark.tid


def _guessed_version(marks: list[Slice]) -> int:
    if any(_COMPLETION.match(it.name) for it in marks):
        return _ANDROID_13
    return _ANDROID_10 if any(it.name.startswith("MetricsLogger:") for it in marks) else 0


def _from_android_13(marks: list[Slice]) -> Iterator[Startup]:
    completions = {m[1]: m for it in marks if (m := _COMPLETION.match(it.name))}
    for it in marks:
        launch = _LAUNCH.fullmatch(it.name)
        if launch and it.end and it.end > it.start and (done := completions.get(launch[1])):
            yield Startup(done[3], done[2] or "", it.start, it.end, it.machine_id, pid=0)


def _from_android_10(marks: list[Slice]) -> Iterator[Startup]:
    intents = [it.start for it in marks if it.name == _INTENT]
    for start, next_start in pairwise([*intents, NEVER]):
        between = [it for it in marks if start <= it.start <= next_start]
        launches = list(_launches(between))
        is_finished = any(it.name == _FINISHED for it in between)
        if is_finished and len(launches) == 1 and launches[0].end <= next_start:
            yield launches[0]._replace(start=start)


def _before_android_10(marks: list[Slice], steps: list[Slice], slices: Slices) -> Iterator[Startup]:
    """A hot start has no slice of its own: it lasts from `activityResume` to the next frame."""
    yield from (launches := list(_launches(marks)))
    for resume in (it for it in steps if it.name == _RESUME):
        if any(launch.start <= resume.start <= launch.end for launch in launches):
            continue
        draws = slices.rows_named(lambda name: name.startswith("DrawFrame"))
        later = slices.at(draws[slices.starts[draws] > resume.start])
        own = (it for it in later if (it.machine_id, it.pid) == (resume.machine_id, resume.pid))
        if end := next((it.end for it in own), None):
            package = slices.processes[ProcessId(resume.machine_id, resume.pid)].name
            yield Startup(package, "hot", resume.start, end, resume.machine_id, resume.pid)


def _launches(marks: list[Slice]) -> Iterator[Startup]:
    for it in marks:
        if _is_launching(it) and it.end:
            yield Startup(it.name.removeprefix(_LAUNCHING), "", it.start, it.end, it.machine_id, 0)


def _with_process(startup: Startup, steps: list[Slice], slices: Slices) -> Startup:
    """Find the app's process, whose main thread resumes the activity, and the start-up's type."""
    within = [it for it in steps if startup.start <= it.start < startup.end]
    done: dict[ProcessId, set[str]] = defaultdict(set)
    for step in within:
        done[ProcessId(step.machine_id, step.pid)].add(step.name)
    resumed = [key for key in done if _RESUME in done[key]]
    named = [key for key in resumed if _is_of(startup.package, slices.processes[key])]
    # If no process is named after the package, use the only one that started an activity.
    started = [key for key in resumed if _START in done[key]]
    if not named and len(started) != 1:
        return startup
    named.sort(key=lambda key: slices.processes[key].name == startup.package)
    its_steps = done[key := (named or started)[-1]]
    type_ = "cold" if {_BIND, _START} <= its_steps else "warm" if _START in its_steps else "hot"
    return startup._replace(pid=key.pid, type=startup.type or type_)


def _is_of(package: str, process: Process) -> bool:
    if process.package == package or f"{process.name}:".startswith((f"{package}:", f"{package}.")):
        return True
    # The kernel keeps only the last 15 characters of an app's name.
    short_name = process.threads.get(process.pid, "")
    return (
        process.name in NAMES_BEFORE_START_UP and bool(short_name) and package.endswith(short_name)
    )
