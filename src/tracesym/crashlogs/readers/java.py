"""Reading an uncaught Java exception, down to its root cause."""

import re
from typing import NamedTuple

from tracesym.crashlogs import java_syntax
from tracesym.crashlogs.backtrace import LoggedFrame
from tracesym.crashlogs.crash import CrashKind, LoggedCrash, LoggedThread
from tracesym.crashlogs.lines import LogLine
from tracesym.java.stack_frames import Call

START = re.compile(
    r"""\s*(?: (?:\*\*\*\ )?FATAL\ EXCEPTION(?:\ IN\ SYSTEM\ PROCESS)?:?\ (?P<thread>.*)
             | Exception\ in\ thread\ " | Fatal\ Exception:\ )""",
    re.VERBOSE,
)
_PROCESS = re.compile(r"\s*(?:Process: (?P<name>[^\s,]+),? ?)?(?:PID: (?P<pid>\d{1,9}))?")
_EXCEPTION = re.compile(r"[\s`]*([^\W\d][\w$-]*+(?:\.[\w$-]++)*+)(?::\s*(.*)|\s*)")
_THROWABLE = re.compile(r"\w\.\w|(?:Exception|Error)$")
_MOST_MESSAGE_LINES = 200


class _Thrown(NamedTuple):
    java_class: str
    message: str
    frames: list[LoggedFrame | Call]


def may_start(line: LogLine) -> bool:
    """Return whether a line may start a stack trace that nothing announces as fatal."""
    thrown = _thrown_in(line.message)
    return bool(line.java or (thrown and _THROWABLE.search(thrown.java_class)))


class JavaReader:
    def __init__(self) -> None:
        self._chain: list[_Thrown] = []
        """The exception that was thrown, and then each cause."""
        self._first: LogLine | None = None
        self._thread_name, self._process, self._pid = "", "", 0
        self._suppressed_indent: int | None = None
        self._message_lines = 0
        self._expects_frames = True

    def holds(self, start: re.Pattern[str]) -> bool:
        """An exception's message may quote another report, as Unity's does a tombstone."""
        return start is not START and self._is_announced and not self._has_frames

    def take(self, line: LogLine) -> bool:
        message = line.message
        self._first = self._first or line
        introduction = java_syntax.INTRODUCTION.match(message)
        word, indent = introduction and introduction["word"], len(message) - len(message.lstrip())
        if frame := line.java.call if line.java else line.native:
            self._chain = self._chain or [_Thrown("Exception", "", [])]
            self._expects_frames = False
            if self._suppressed_indent is None and "<OR>" not in message:
                self._chain[-1].frames.append(frame)
        elif word == "Suppressed":
            self._expects_frames = True
            if self._suppressed_indent is None:
                self._suppressed_indent = indent
        elif word == "Caused by":
            self._take_cause(message, indent)
        elif omitted := java_syntax.OMITTED_FRAMES.match(message):
            self._expects_frames = False
            if self._suppressed_indent is None and len(self._chain) > 1 and int(omitted[1]):
                self._chain[-1].frames.extend(self._chain[-2].frames[-int(omitted[1]) :])
        elif message.strip():
            return self._take_text(line)
        return True

    def crash(self) -> LoggedCrash | None:
        if not self._first or not self._chain or not (self._has_frames or self._is_announced):
            return None
        root, writer = self._chain[-1], self._first.writer
        frames = next((it.frames for it in reversed(self._chain) if it.frames), [])
        threads = [LoggedThread(self._thread_name, frames)]
        where = self._process or self._first.package, self._pid or writer.pid, self._first.time
        return LoggedCrash(CrashKind.JAVA, root.java_class, root.message, threads, *where)

    @property
    def _has_frames(self) -> bool:
        return any(thrown.frames for thrown in self._chain)

    @property
    def _is_announced(self) -> bool:
        return bool(self._first and START.match(self._first.message))

    def _take_cause(self, message: str, indent: int) -> None:
        self._expects_frames = True
        # A suppressed exception's own causes are indented as far as the suppressed exception is.
        if self._suppressed_indent and indent >= self._suppressed_indent:
            return
        self._suppressed_indent = None
        if (thrown := _thrown_in(message)) and "RemoteException: Remote stack" not in message:
            self._chain.append(thrown)
        else:  # The stack of another process, which Binder sent along, is not the app's cause.
            self._suppressed_indent = 0

    def _take_text(self, line: LogLine) -> bool:
        """Take a heading or a line of a message. Return False if the report has ended."""
        message = line.message
        self._message_lines += 1
        if not self._expects_frames or self._message_lines > _MOST_MESSAGE_LINES:
            return False
        if self._chain:
            # Unless a crash was announced, the first line may only have looked like an exception.
            return self._is_announced or self._has_frames or not may_start(line)
        process, start = _PROCESS.fullmatch(message.rstrip()), START.match(message)
        if process:
            self._process, self._pid = process["name"] or self._process, int(process["pid"] or 0)
        elif start and start["thread"]:
            self._thread_name = start["thread"].strip()
        elif thrown := _thrown_in(message):
            self._chain.append(thrown)
            if introduction := java_syntax.INTRODUCTION.match(message):
                self._thread_name = introduction["thread"] or self._thread_name
        return True


def _thrown_in(message: str) -> _Thrown | None:
    introduction = java_syntax.INTRODUCTION.match(message)
    found = _EXCEPTION.fullmatch(message, introduction.end() if introduction else 0)
    return _Thrown(found[1], found[2] or "", []) if found else None
