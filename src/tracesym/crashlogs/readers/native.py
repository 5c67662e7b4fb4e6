"""Reading a tombstone, or the part of one that logcat shows, or a bare native backtrace."""

import re

from tracesym.crashlogs import java_syntax
from tracesym.crashlogs.backtrace import LoggedFrame
from tracesym.crashlogs.crash import CrashKind, LoggedCrash, LoggedThread
from tracesym.crashlogs.lines import LogLine
from tracesym.crashlogs.readers import sanitizer
from tracesym.crashlogs.readers.sanitizer import SanitizerReader
from tracesym.crashlogs.tombstone import GUEST_HEADING
from tracesym.java.stack_frames import Call

_START = re.compile(r"[\s`>]*+(?:\*\*\* \*\*\* \*\*\*|(?P<export>Crashed: ))")
_DARTS_START = re.compile(r"\[ERROR:flutter/.*?Unhandled Exception: (.*)")
_THREAD = re.compile(r"\bpid: (\d{1,9}), (?:ppid: \d+, )?tid: (\d+)(?:, name:? (.*?)\s*(?:>>>|$))?")
_PROCESS = re.compile(r">>> (.*?) <<<")
_SIGNAL = re.compile(r"(?:\bsignal \d+ \(|^Crashed: .*?\b)(SIG[A-Z]+)")
_TIME = re.compile(r"\bTimestamp: (\S+ \S+)")
_MESSAGE = re.compile(r"\b(?:Abort message: '|Cause: )(.*?)'?$")
_OTHER_STACKS = re.compile(r"\s*(?:--- --- ---|(?:de)?allocated by thread|Stack history)")
_LONGEST_HEADING = 2000
_ADDRESS = re.compile(r" ?\b0x[0-9a-f]+")
_DETAILS = [
    re.compile(pattern)
    for pattern in (
        r"""([Aa]ssertion) ["`'](.*)["'] failed""",
        r"(Check failed:) (.+?)(?: \(| \.|\. |$)",
        r"(uncaught exception) of type ([\w:]+)",
        r"(FORTIFY:) (\w+)",
        r"(Scudo ERROR:|fdsan:|JNI DETECTED ERROR IN APPLICATION:) ((?: ?[A-Za-z]+\b){1,4})",
        r"\[(?:GWP-ASan|MTE)\]: ([A-Za-z ()]+),",
        r"(stack overflow|stack corruption|seccomp prevented call)",
    )
]
"""Each pattern matches the part of a message that tells causes apart and is alike in every run."""


def is_start(line: LogLine) -> bool:
    """Dart prints a tombstone's row of asterisks above any stack, even one that an app logs."""
    if line.writer.tag == "flutter":
        return bool(_DARTS_START.match(line.message))
    return bool(_START.match(line.message))


def may_start(line: LogLine) -> bool:
    """Return whether a line may start a native report that has lost its row of asterisks."""
    return bool(line.native or _THREAD.search(line.text) or _SIGNAL.search(line.text))


class NativeReader:
    def __init__(self, first: LogLine) -> None:
        start, darts = _START.match(first.message), _DARTS_START.match(first.message)
        self._cause, self._message = ("Unhandled Dart exception", darts[1]) if darts else ("", "")
        self._detail = self._process = self._time = ""
        self._thread: re.Match[str] | None = None
        self._frames: list[LoggedFrame | Call] = []
        self._sanitizer: SanitizerReader | None = None
        self._is_in_heading = True
        self._is_in_message = self._is_in_stack = False
        # In a Crashlytics export, no line marks where the stacks of the other threads begin.
        self._has_other_stacks = bool(start and start["export"])

    def holds(self, kind: CrashKind) -> bool:
        """A sanitizer's report may be the abort message of a tombstone."""
        return kind is CrashKind.SANITIZER and self._is_in_heading

    def take(self, line: LogLine) -> bool:
        message = line.message
        if self._is_in_heading:
            self._take_heading(line)
        elif self._thread and message.rstrip().endswith(f"{GUEST_HEADING}: {self._thread[2]}"):
            self._frames, self._is_in_stack = [], True  # The app's own frames follow.
        elif _OTHER_STACKS.match(message):
            self._is_in_stack, self._has_other_stacks = False, True
        elif self._frames and (
            _THREAD.search(message) or (line.native and line.native.number == 0)
        ):
            self._is_in_stack = False
            return self._has_other_stacks
        elif line.native:
            if self._is_in_stack:
                self._frames.append(line.native)
        elif line.java:
            return self._has_other_stacks
        elif java_syntax.is_heading(message) or _SIGNAL.search(message):
            return False
        return True

    def crash(self) -> LoggedCrash | None:
        if reported := self._sanitizer and self._sanitizer.crash():
            return reported._replace(process=self._process, time=self._time)
        pid, name = (int(self._thread[1]), self._thread[3] or "") if self._thread else (0, "")
        if not self._frames and not (self._cause and pid):
            return None
        cause = (self._cause or "Crash") + (f" ({self._detail})" if self._detail else "")
        threads = [LoggedThread(name, self._frames)]
        return LoggedCrash(
            CrashKind.NATIVE, cause, self._message, threads, self._process, pid, self._time
        )

    def _take_heading(self, line: LogLine) -> None:
        message = line.message[:_LONGEST_HEADING].rstrip()
        if message.endswith("backtrace:"):
            self._is_in_heading, self._is_in_stack, self._frames = False, True, []
        elif self._sanitizer or sanitizer.is_start(line):
            self._sanitizer = self._sanitizer or SanitizerReader(line)
            self._sanitizer.take(line)
        elif line.native:
            self._frames.append(line.native)
            # Frames may be part of an abort message, and the real backtrace then comes later.
            self._is_in_heading, self._is_in_stack = self._is_in_message, True
        self._thread = self._thread or _THREAD.search(message)
        self._process = self._process or _captured(_PROCESS, message)
        self._cause = self._cause or _captured(_SIGNAL, message)
        self._time = self._time or _captured(_TIME, message)
        if found := _MESSAGE.search(message):
            self._message = self._message or found[1]
            self._is_in_message = found[0].startswith("Abort") and not message.endswith("'")
            details = filter(None, (it.search(_ADDRESS.sub("", found[1])) for it in _DETAILS))
            self._detail = self._detail or next((" ".join(it.groups()) for it in details), "")


def _captured(pattern: re.Pattern[str], text: str) -> str:
    return found[1] if (found := pattern.search(text)) else ""
