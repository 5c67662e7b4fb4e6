"""Record an app's heap, CPU use or start-up on an Android device, over adb."""

from __future__ import annotations

import argparse
import itertools
import os
import re
import time
from contextlib import suppress
from pathlib import Path

import tracesym
from tracesym.base.files import writing
from tracesym.cli import exit_codes, paths, summary, terminal
from tracesym.cli.recording_advice import RecordingAdvice
from tracesym.recorder.adb import DeviceError, find_device
from tracesym.recorder.app import App, LaunchError
from tracesym.recorder.configs import STOP_SECONDS, RecordingKind, config_for
from tracesym.recorder.session import TracingSession

_DEFAULT_SECONDS = {"heap": 120, "java-heap": 60, "cpu": 10, "startup": 10}
_SECONDS_BY_UNIT = {"": 1, "s": 1, "m": 60, "h": 3600}
_MOST_SECONDS = 24 * 3600
_MOST_SECONDS_TO_EXIT = STOP_SECONDS + 60
"""Perfetto flushes its sources before it stops them."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    about = "what to record: native heap dumps, Java heap dumps, CPU use, or a cold start"
    add("kind", choices=list(map(str, RecordingKind)), help=about)
    about = "the app's package, such as com.example.app, or com.example.app:remote for that process"
    add("package", type=_process_name, metavar="PACKAGE", help=about)
    about = "the file or folder to write to (default: PACKAGE.KIND.pftrace in the current folder)"
    add("-o", "--output", default="", metavar="OUT", help=about)
    about = "how long to record, from 1s to 24h (default: heap 2m, java-heap 1m, others 10s)"
    add("--duration", type=_seconds, metavar="TIME", help=about)
    add(
        "--launch",
        action="store_true",
        help="restart the app; `startup` always restarts it",
    )
    add("--serial", help="the device to use, if there are several (default: $ANDROID_SERIAL)")
    add("--print-config", action="store_true", help="only print Perfetto's config; needs no device")


def run(arguments: argparse.Namespace) -> int:
    kind, process = RecordingKind(arguments.kind), arguments.package
    seconds = arguments.duration or _DEFAULT_SECONDS[kind]
    if kind is RecordingKind.STARTUP and ":" in process:
        raise tracesym.UsageError(
            "a start-up is that of the main process, so pass only the package"
        )
    if arguments.print_config:
        if arguments.output or arguments.launch or arguments.serial:
            raise tracesym.UsageError(
                "--print-config records nothing; omit -o, --launch and --serial"
            )
        print(config_for(kind, process, seconds), end="")
        return exit_codes.DONE
    output = _output_name(arguments.output, f"{process}.{kind}")
    device = find_device(arguments.serial)
    app, session = App(device, process), TracingSession(device)
    app.check_can_record(kind)
    advice = RecordingAdvice(app, kind)
    advice.before(seconds)
    try:
        with writing(output) as stream:  # An output that cannot be written fails before recording.
            _record(session, app, kind, seconds, arguments.launch)
            session.fetch(stream, Path(output).parent)
    except BaseException as error:
        if session.may_have_trace:
            terminal.say(
                "If Perfetto began, its trace is still on the device. Once it has ended, run:"
            )
            terminal.say(f"  {session.fetch_command(output)}")
            # After a lost connection Perfetto records on, but after a signal it must stop.
            if not isinstance(error, DeviceError):
                with suppress(DeviceError):
                    session.stop()
        raise
    paths.show_made([output], arguments.output)
    with suppress(DeviceError):  # The trace is safe, even if the cable is pulled now.
        session.discard()
    return advice.after(output)


def _record(
    session: TracingSession, app: App, kind: RecordingKind, seconds: float, restarts: bool
) -> None:
    activity = app.launcher_activity() if restarts or kind is RecordingKind.STARTUP else None
    if activity:
        app.stop()
    # The first Java dump is taken at the start, so the process must already run.
    if kind is RecordingKind.JAVA_HEAP:
        if activity:
            _launch(app, activity)
        if not app.is_running():
            raise DeviceError(f"{app.process} is not running. Start it, and record again.")
    elif not (activity or app.is_running()):
        summary.warn(f"{app.process} is not running. Start it once the recording has begun.")
    config = config_for(kind, app.process, seconds, has_samples=app.can_sample_stacks)
    started = time.monotonic()
    if not session.start(config.SerializeToString(), app.perfetto_reports_start):
        summary.warn("Perfetto could not confirm that it has begun, so the trace may lack data.")
    try:
        terminal.tell(f"Recording for {seconds:g} s. Press Ctrl-C to stop sooner.")
        if activity and kind is not RecordingKind.JAVA_HEAP:
            _launch(app, activity)
        _wait(session, "Recording", seconds)
        if (lasted := time.monotonic() - started) < seconds - 1:
            summary.warn(f"Perfetto ended after {lasted:.0f} s of {seconds:g} s.")
    except KeyboardInterrupt:
        session.stop()
        _wait(session, "Stopping", 0)


def _wait(session: TracingSession, task: str, seconds: float) -> None:
    with terminal.progress_bar() as progress:

        def report(waited: float) -> None:
            progress(f"{task}, {waited:.0f} s", int(waited), int(seconds))

        session.wait(seconds + _MOST_SECONDS_TO_EXIT, report)


def _launch(app: App, activity: str) -> None:
    try:
        app.launch(activity)
    except LaunchError as error:
        summary.warn(f"{activity} was not launched ({error}). Start it yourself.")


def _output_name(given: str, stem: str) -> str:
    """Return the path to write. A default name never replaces a file."""
    is_special = os.path.exists(given) and not (os.path.isfile(given) or os.path.isdir(given))
    if is_special or paths.is_stdout(given):
        raise tracesym.UsageError(f"a recording must go to a file, and {given} is not one")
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
    seconds = float(match[1]) * _SECONDS_BY_UNIT[match[2]] if match else 0
    if not 1 <= seconds <= _MOST_SECONDS:
        raise argparse.ArgumentTypeError(f"{text!r} is not a time from 1s to 24h, such as 30s")
    return seconds
