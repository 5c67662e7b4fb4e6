"""Reading a tombstone, or the part of one that logcat shows, or a bare native backtrace."""

import re

from tracesym.crashlogs.backtrace import LoggedFrame
from tracesym.crashlogs.crash import CrashKind, LoggedCrash, LoggedThread
from tracesym.crashlogs.lines import LogLine
from tracesym.crashlogs.readers import sanitizer
from tracesym.crashlogs.readers.sanitizer import SanitizerReader
from tracesym.crashlogs.tombstone import GUEST_HEADING
from tracesym.java.stack_frames import Call

START = re.compile(r"[\s`>]*\*\*\* \*\*\* \*\*\*")
_THREAD = re.compile(r"\bpid: (\d{1,9}), (?:ppid: \d+, )?tid: (\d+)(?:, name:? (.*?)\s*(?:>>>|$))?")
_PROCESS = re.compile(r">>> (.*?) <<<")
_SIGNAL = re.compile(r"\bsignal \d+ \((SIG\w+)\)")
_TIME = re.compile(r"\bTimestamp: (\S+ \S+)")
_MESSAGE = re.compile(r"\b(?:Abort message: '|Cause: )(.*?)'?$")
_OTHER_STACKS = re.compile(r"\s*(?:--- --- ---|(?:de)?allocated by thread|Stack history)")
_LONGEST_HEADING = 2000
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


def may_start(line: LogLine) -> bool:
    """Return whether a line may start a native report that has lost its row of asterisks."""
    return bool(line.native or _THREAD.search(line.text) or _SIGNAL.search(line.text))


class NativeReader:
    def __init__(self) -> None:
        self._facts: dict[re.Pattern[str], re.Match[str]] = {}
        """The first match of each pattern in the report's heading."""
        self._detail = ""
        self._frames: list[LoggedFrame | Call] = []
        self._sanitizer: SanitizerReader | None = None
        self._is_in_heading = True
        self._is_in_message = self._is_in_stack = self._has_other_stacks = False

    def holds(self, start: re.Pattern[str]) -> bool:
        """A sanitizer's report may be the abort message of a tombstone."""
        return start is sanitizer.START and self._is_in_heading

    def take(self, line: LogLine) -> bool:
        message = line.message
        if self._is_in_heading:
            self._take_heading(line)
        elif message.rstrip().endswith(f"{GUEST_HEADING}: {self._fact(_THREAD, 2)}"):
            self._frames, self._is_in_stack = [], True  # The app's own frames follow.
        elif _OTHER_STACKS.match(message):
            self._is_in_stack, self._has_other_stacks = False, True
        elif self._frames and (
            _THREAD.search(message) or (line.native and line.native.number == 0)
        ):
            self._is_in_stack = False
            return self._has_other_stacks
        elif line.native and self._is_in_stack:
            self._frames.append(line.native)
        elif line.java:
            return self._has_other_stacks
        return True

    def crash(self) -> LoggedCrash | None:
        process, time = self._fact(_PROCESS), self._fact(_TIME)
        if reported := self._sanitizer and self._sanitizer.crash():
            return reported._replace(process=process, time=time)
        signal, pid = self._fact(_SIGNAL), int(self._fact(_THREAD) or 0)
        if not self._frames and not (signal and pid):
            return None
        cause = (signal or "Crash") + (f" ({self._detail})" if self._detail else "")
        threads = [LoggedThread(self._fact(_THREAD, 3), self._frames)]
        return LoggedCrash(
            CrashKind.NATIVE, cause, self._fact(_MESSAGE), threads, process, pid, time
        )

    def _fact(self, pattern: re.Pattern[str], group: int = 1) -> str:
        return ((found := self._facts.get(pattern)) and found[group]) or ""

    def _take_heading(self, line: LogLine) -> None:
        message = line.message[:_LONGEST_HEADING].rstrip()
        if message.endswith("backtrace:"):
            self._is_in_heading, self._is_in_stack, self._frames = False, True, []
        elif self._sanitizer or sanitizer.START.search(message):
            self._sanitizer = self._sanitizer or SanitizerReader()
            self._sanitizer.take(line)
        elif line.native:
            self._frames.append(line.native)
            # Frames may be part of an abort message, and the real backtrace then comes later.
            self._is_in_heading, self._is_in_stack = self._is_in_message, True
        for pattern in (_THREAD, _PROCESS, _SIGNAL, _TIME, _MESSAGE):
            if pattern not in self._facts and (found := pattern.search(message)):
                self._facts[pattern] = found
        if found := _MESSAGE.search(message):
            self._is_in_message = found[0].startswith("Abort") and not message.endswith("'")
            details = filter(None, (pattern.search(found[1]) for pattern in _DETAILS))
            self._detail = self._detail or next((" ".join(it.groups()) for it in details), "")
