"""The errors for a trace that lacks what a selection needs, each with the config lines to add."""

import difflib

from tracesym.base.errors import UsageError
from tracesym.base.phrases import LINE_BREAK, joined, listed
from tracesym.model.slices import Slices, without_counter

_ATRACE = (
    'data_sources { config { name: "linux.ftrace" ftrace_config {',
    '  atrace_categories: ["am", "wm", "gfx", "view"] atrace_apps: "YOUR.PACKAGE"',
    '  ftrace_events: ["sched/sched_switch", "sched/sched_waking", "task/task_rename"] } } }',
    'data_sources { config { name: "linux.process_stats" } }',
)
_FRAMES = ('data_sources { config { name: "android.surfaceflinger.frametimeline" } }',)
_SWITCHES = (
    'data_sources { config { name: "linux.ftrace" ftrace_config {',
    '  ftrace_events: "sched/sched_switch" } } }',
)
_ADD = "add these lines to the Perfetto config:"


def no_slices(slices: Slices) -> UsageError:
    held = "only instants and slices that are on no thread" if len(slices) else "no slices"
    return _with_lines(f"it holds {held}. To record them, {_ADD}", _ATRACE)


def no_such_slice(glob: str, slices: Slices) -> UsageError:
    if not len(slices):
        return no_slices(slices)
    names = dict.fromkeys(map(without_counter, slices.names))
    similar = [name for name in names if glob.strip("*").lower() in name.lower() and name != glob]
    if similar := similar or difflib.get_close_matches(glob, names.keys() - {glob}):
        return UsageError(f"no slice that takes time is named {glob}; there are: {listed(similar)}")
    return _with_lines(f"no slice is named {glob}. To record an app's slices, {_ADD}", _ATRACE)


def no_startup(slices: Slices) -> UsageError:
    if packages := listed(startup.package for startup in slices.startups):
        cause = f"it shows that {packages} started, but not in which process. To record that,"
    elif any(name.startswith("launching") for name in slices.names):
        return UsageError("no app start-up both begins and ends in it; record for longer")
    else:
        cause = "it shows no app start-up. Launch the app while recording, and"
    return _with_lines(f"{cause} {_ADD}", _ATRACE)


def no_frames() -> UsageError:
    return _with_lines(f"it holds no frames. Use Android 12 or later, and {_ADD}", _FRAMES)


def no_switches() -> UsageError:
    cause = "it does not show when threads ran again. Give perf record --switch-events, or"
    return _with_lines(f"{cause} {_ADD}", _SWITCHES)


def _with_lines(message: str, config: tuple[str, ...]) -> UsageError:
    return UsageError(joined(LINE_BREAK, [message, *config]))
