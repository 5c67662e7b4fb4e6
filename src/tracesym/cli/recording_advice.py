"""What `record` tells the user before a recording, and about the trace that it got."""

from __future__ import annotations

import shlex
from collections.abc import Iterator

import tracesym
from tracesym.cli import exit_codes, summary, terminal
from tracesym.recorder.app import App
from tracesym.recorder.configs import SECONDS_FOR_THREE_JAVA_DUMPS, RecordingKind

_MANIFEST = '<profileable android:shell="true"/> inside <application> in its AndroidManifest.xml'
_ADVICE_ON_THE_CONFIG = "no-process-matched"
_DATA_NAMES = {"heap": "heap dump", "java-heap": "Java heap dump"}


class RecordingAdvice:
    def __init__(self, app: App, kind: RecordingKind) -> None:
        self._app, self._kind = app, kind
        self._is_profiled = kind is not RecordingKind.STARTUP or app.can_sample_stacks
        self._must_be_profileable = self._is_profiled and app.must_be_profileable()

    def before(self, seconds: float) -> None:
        if self._must_be_profileable:
            summary.warn(f"{self._app.package} is not debuggable, so it must have {_MANIFEST}.")
        if not self._is_profiled:
            summary.warn("stack samples need Android 13, so only slices are recorded.")
        if self._kind is RecordingKind.JAVA_HEAP and seconds < SECONDS_FOR_THREE_JAVA_DUMPS:
            summary.warn(f"`leaks` needs three dumps, which take {SECONDS_FOR_THREE_JAVA_DUMPS} s.")

    def after(self, output: str) -> int:
        """Print the trace's faults, what it lacks and the next commands. Return the exit code."""
        trace = tracesym.load(output)
        notices = *trace.notices, *trace.slices.faults(trace.start_time)
        summary.warn_of(notice for notice in notices if notice.code != _ADVICE_ON_THE_CONFIG)
        if self._is_profiled and not self._profiled_pids(trace):
            self._explain_no_profile(output)
        if commands := list(self._next_commands(trace)):
            terminal.tell("Run next")
            for command in commands:
                terminal.tell(f"  {command}")
        elif self._kind is RecordingKind.STARTUP:
            summary.warn(f"{output} has no start-up with a known process. Unlock the screen.")
        return exit_codes.DONE if commands else exit_codes.INCOMPLETE

    def _profiled_pids(self, trace: tracesym.Trace) -> set[int]:
        kind = "cpu" if self._kind is RecordingKind.STARTUP else self._kind.value
        if tracesym.Kind(kind) not in trace.kinds:
            return set()
        from tracesym.model.recordings import NAMES_BEFORE_START_UP  # `--help` needs no numpy.

        # Perfetto may not have learned the name of a process that started late.
        names = self._app.process, *NAMES_BEFORE_START_UP
        return {process.pid for process in trace.processes if process.name in names}

    def _explain_no_profile(self, output: str) -> None:
        data = _DATA_NAMES.get(self._kind, "stack sample")
        advice = ["The app must run and be used while it is recorded."]
        if self._kind not in _DATA_NAMES:
            advice.append("Perfetto sometimes misses an app that has just started, so try again.")
        if self._must_be_profileable:
            advice.append(f"Check that the app has {_MANIFEST}.")
        summary.warn(f"{output} has no {data} of {self._app.process}. {' '.join(advice)}")

    def _next_commands(self, trace: tracesym.Trace) -> Iterator[str]:
        file = shlex.quote(f"./{trace.name}" if trace.name.startswith("-") else trace.name)
        tree, slices = f"tracesym tree {file} --kind slices", trace.slices
        if self._kind is RecordingKind.STARTUP:
            for pid in {it.pid for it in slices.startups if it.package == self._app.package} - {0}:
                yield f"{tree} --during startup --process {pid} --thread main"
        elif pids := self._profiled_pids(trace):
            yield f"tracesym {'top' if self._kind is RecordingKind.CPU else 'leaks'} {file}"
            if slices.has_thread_slices:
                for pid in pids.intersection(it.pid for it in slices.frames if it.is_missed_by_app):
                    yield f"{tree} --during jank --process {pid}"
