"""Record an app's heap, CPU use or start-up on an Android device, over adb."""

from __future__ import annotations

import argparse
import itertools
import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress

import tracesym
from tracesym.base.files import writing
from tracesym.cli import exit_codes, paths, summary, terminal
from tracesym.recorder.adb import DeviceError, find_device
from tracesym.recorder.app import MAKE_PROFILEABLE, App
from tracesym.recorder.configs import STOP_SECONDS, RecordingKind, config_for
from tracesym.recorder.session import TracingSession

_DEFAULT_SECONDS = {"heap": 120, "java-heap": 60, "cpu": 10, "startup": 10}
_SECONDS_BY_UNIT = {"": 1, "s": 1, "m": 60, "h": 3600}
_MOST_SECONDS = 24 * 3600
_ENDING_SECONDS = 2 * STOP_SECONDS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    about = "what to record: native heap dumps, Java heap dumps, CPU use, or a cold start"
    add("kind", choices=list(map(str, RecordingKind)), help=about)
    about = "the app's package, such as com.example.app, or com.example.app:remote for that process"
    add("package", type=_process_name, metavar="PACKAGE", help=about)
    about = "the file or folder to write to (default: PACKAGE.KIND.pftrace in the current folder)"
    add("-o", "--output", default="", metavar="OUT", help=about)
    about = "how long to record, such as 30s or 5m (default: heap 2m, java-heap 1m, others 10s)"
    add("--duration", type=_seconds, metavar="TIME", help=about)
    add(
        "--launch",
        action="store_true",
        help="stop the app and launch it again; startup always does",
    )
    add("--serial", help="the device to use, if there are several (default: $ANDROID_SERIAL)")
    add("--print-config", action="store_true", help="only print Perfetto's config; needs no device")


def run(arguments: argparse.Namespace) -> int:
    kind, process = RecordingKind(arguments.kind), arguments.package
    seconds = arguments.duration or _DEFAULT_SECONDS[kind]
    if arguments.print_config:
        print(config_for(kind, process, seconds), end="")
        return exit_codes.DONE
    output = _output_name(arguments.output, f"{process}.{kind}")
    app = App(device := find_device(arguments.serial), process)
    app.check(kind)
    for warning in app.warnings(kind):
        summary.warn(warning)
    session = TracingSession(device)
    try:
        with writing(output) as stream:  # An output that cannot be written fails before recording.
            _record(session, app, kind, seconds, arguments.launch)
            session.fetch(stream)
    except BaseException:
        if session.may_have_trace:
            terminal.say(
                "The trace stays on the device. When the recording has ended, fetch it with:"
            )
            terminal.say(f"  {session.fetch_command(output)}")
        raise
    with suppress(DeviceError):  # The trace is safe, even if the cable is pulled now.
        session.discard()
    paths.show_made([output], arguments.output)
    return _conclude(output, kind, app)


def _record(
    session: TracingSession, app: App, kind: RecordingKind, seconds: float, relaunches: bool
) -> None:
    activity = app.launcher_activity() if relaunches or kind is RecordingKind.STARTUP else ""
    if activity:
        app.stop()
    # Perfetto dumps a Java heap only if its process runs when the recording starts.
    if kind is RecordingKind.JAVA_HEAP:
        _launch(app, activity)
        if not app.is_running:
            raise DeviceError(f"{app.process} is not running. Start it, or add --launch.")
    elif not (activity or app.is_running):
        summary.warn(f"{app.process} is not running. Start it once the recording has begun.")
    config = config_for(kind, app.process, seconds, has_samples=app.has_new_perfetto)
    session.start(config.SerializeToString(), can_wait=app.has_new_perfetto)
    with terminal.progress_bar() as progress:
        try:
            terminal.tell(f"Recording for {seconds:g} s. Press Ctrl-C to stop sooner.")
            _launch(app, "" if kind is RecordingKind.JAVA_HEAP else activity)
            most = seconds + _ENDING_SECONDS
            session.wait(most, lambda waited: progress("Recording", int(waited), int(seconds)))
        except KeyboardInterrupt:
            session.stop()
            session.wait(_ENDING_SECONDS, lambda _: progress("Stopping", 0, 0))


def _launch(app: App, activity: str) -> None:
    if activity and (error := app.launch(activity)):
        summary.warn(f"{activity} could not be launched, so start it by hand: {error}")


def _conclude(output: str, kind: RecordingKind, app: App) -> int:
    """Print the trace's faults and the command to run next, or else say what the trace lacks."""
    trace = tracesym.load(output)
    summary.warn_of([*trace.notices, *trace.slices.faults(trace.start_time)])
    if commands := list(_next_commands(trace, kind, app)):
        terminal.tell("Run next")
        for command in commands:
            terminal.tell(f"  {command}")
        return exit_codes.DONE
    if kind is RecordingKind.STARTUP:
        summary.warn(f"{output} has no start-up. Unlock the device, or give a longer --duration.")
    else:
        fix = f"Use the app while recording. If you did, it is not profileable. {MAKE_PROFILEABLE}"
        summary.warn(f"{output} has no {kind} profile of {app.process}. {fix}")
    return exit_codes.INCOMPLETE


def _next_commands(trace: tracesym.Trace, kind: RecordingKind, app: App) -> Iterator[str]:
    file = shlex.quote(trace.name)
    tree = f"tracesym tree {file} --kind slices"
    if kind is RecordingKind.STARTUP:
        for pid in {it.pid for it in trace.slices.startups if it.package == app.package and it.pid}:
            yield f"{tree} --during startup --process {pid} --thread main"
    elif tracesym.Kind(kind) in trace.kinds:
        yield f"tracesym {'top' if kind is RecordingKind.CPU else 'leaks'} {file}"
        janky = {frame.pid for frame in trace.slices.frames if frame.is_missed_by_app}
        for pid in janky.intersection(process.pid for process in trace.processes):
            yield f"{tree} --during jank --process {pid}"


def _output_name(given: str, stem: str) -> str:
    """A recording cannot be made again, so a name that tracesym chooses is always a new file's."""
    if given == "-":
        raise tracesym.UsageError("a recording cannot go to stdout; use -o FILE")
    if given and not paths.is_folder(given):
        return given
    folder = paths.Folder(given)
    names = (folder.new_file(stem, ".pftrace") for _ in itertools.count())
    return next(name for name in names if not os.path.lexists(name))


def _process_name(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z][\w.]*(:[\w.]+)?", text, re.ASCII):
        raise argparse.ArgumentTypeError(f"{text!r} is not a package name, such as com.example.app")
    return text


def _seconds(text: str) -> float:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([smh]?)", text)
    if (
        not match
        or not 1 <= (seconds := float(match[1]) * _SECONDS_BY_UNIT[match[2]]) <= _MOST_SECONDS
    ):
        raise argparse.ArgumentTypeError(
            f"{text!r} is not a time from 1s to 24h, such as 30s or 5m"
        )
    return seconds
