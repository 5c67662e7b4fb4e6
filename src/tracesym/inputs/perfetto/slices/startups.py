"""Finding app start-ups among slices, by the rules of Perfetto's android.startup module."""

import re
from collections.abc import Iterator
from itertools import pairwise

from tracesym.model.recordings import ProcessId
from tracesym.model.slices import NEVER, Slice, Slices, Startup

_ANDROID_10, _ANDROID_13 = 29, 33
_LAUNCH = re.compile(r"launchingActivity#(\d+)")
_COMPLETION = re.compile(r"launchingActivity#(\d+):completed(?:-(cold|warm|hot))?:([^:]+)")
_LAUNCHING = "launching: "
_INTENT = "MetricsLogger:launchObserverNotifyIntentStarted"
_FINISHED = "MetricsLogger:launchObserverNotifyActivityLaunchFinished"
_STEPS = _BIND, _START, _RESUME = "bindApplication", "activityStart", "activityResume"


def find_startups(slices: Slices, sdk_version: int) -> list[Startup]:
    """Return the finished start-ups in time order. An `sdk_version` of 0 means it is unknown."""
    rows = slices.rows_named(lambda name: name.startswith(("launching", "MetricsLogger:", *_STEPS)))
    marks = list(slices.at(rows))
    steps = [it for it in marks if it.name in _STEPS and it.tid == it.pid]
    if (sdk_version := sdk_version or _guessed_version(marks)) >= _ANDROID_13:
        found = _from_android_13(marks)
    elif sdk_version >= _ANDROID_10:
        found = _from_android_10(marks)
    else:
        found = _before_android_10(marks, steps, slices)
    startups = (_with_process(startup, steps, slices) for startup in found)
    return sorted(startups, key=lambda startup: startup.start)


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
        if end := next((it.end for it in later if it.pid == resume.pid), None):
            package = slices.processes[ProcessId(resume.machine_id, resume.pid)].name
            yield Startup(package, "hot", resume.start, end, resume.machine_id, resume.pid)


def _launches(marks: list[Slice]) -> Iterator[Startup]:
    for it in marks:
        if it.name.startswith(_LAUNCHING) and not it.tid and it.end:
            yield Startup(it.name.removeprefix(_LAUNCHING), "", it.start, it.end, it.machine_id, 0)


def _with_process(startup: Startup, steps: list[Slice], slices: Slices) -> Startup:
    """Find the app's process, whose main thread resumes the activity, and the start-up's type."""
    within = [it for it in steps if startup.start <= it.start < startup.end]
    resumed = [ProcessId(it.machine_id, it.pid) for it in within if it.name == _RESUME]
    for process in map(slices.processes.__getitem__, reversed(resumed)):
        # The kernel keeps only the last 15 characters of an app's name.
        short_name = process.threads.get(process.pid, "") if not process.name else ""
        names = process.package, process.name.partition(":")[0]
        if startup.package in names or (short_name and startup.package.endswith(short_name)):
            done = {it.name for it in within if it.pid == process.pid}
            type_ = "cold" if {_BIND, _START} <= done else "warm" if _START in done else "hot"
            return startup._replace(pid=process.pid, type=startup.type or type_)
    return startup
