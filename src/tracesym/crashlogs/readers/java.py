"""Reading an uncaught Java exception, down to its root cause."""

import re
from dataclasses import dataclass, field

from tracesym.crashlogs import java_syntax
from tracesym.crashlogs.backtrace import LoggedFrame
from tracesym.crashlogs.crash import CrashKind, LoggedCrash, LoggedThread
from tracesym.crashlogs.java_syntax import is_heading, is_sure_heading, thrown_in
from tracesym.crashlogs.lines import LogLine
from tracesym.java.stack_frames import Call

START = re.compile(
    r"""\s*(?: (?:\*\*\*\ )?FATAL\ EXCEPTION(?:\ IN\ SYSTEM\ PROCESS)?:?\ (?P<thread>.*)
             | Exception\ in\ thread\ "
             | (?P<export>(?:F|Non-f)atal\ Exception:\ )
             | (?P<dropbox>[\d:. -]{19,30}\ \w+_(?:app|server)_crash\ \() )""",
    re.VERBOSE,
)
_PROCESS = re.compile(r"\s*(?:Process: (?P<name>[^\s,]+),? ?)?(?:PID: (?P<pid>\d{1,9}))?")
_PART_OF_A_STACK = re.compile(r"\s*+(?:at\s|\.\.\.|…)")
_SIGNAL = re.compile(r"signal \d+ \((SIG\w+)\)")
_MOST_MESSAGE_LINES = 200


@dataclass
class _Exception:
    java_class: str
    message: str
    frames: list[LoggedFrame | Call] = field(default_factory=list)
    has_shared_frames: bool = False
    """The frames that `... N more` stands for have been added."""


def may_start(line: LogLine) -> bool:
    """Return whether a line may start a stack trace that nothing announces as fatal."""
    return bool(line.java) or is_heading(line.message)


class JavaReader:
    def __init__(self, first: LogLine) -> None:
        self._first, self._start = first, START.match(first.message)
        self._chain: list[_Exception] = []
        """The exception that was thrown, and then each cause."""
        self._thread_name, self._process, self._pid = "", "", 0
        self._suppressed_indent: int | None = None
        self._message_lines = 0
        self._expects_frames, self._is_done = True, False
        self._is_in_fields = bool(self._start and self._start["dropbox"])

    def holds(self, kind: CrashKind) -> bool:
        """An exception's message may quote another report, as Unity's does a tombstone."""
        return kind is not CrashKind.JAVA and bool(self._start) and not self._has_frames

    def take(self, line: LogLine) -> bool:
        message = line.message
        if self._is_done:
            return self._is_in_logcat or not is_sure_heading(message)
        if self._is_in_fields:  # A DropBox entry starts with fields, up to an empty line.
            self._is_in_fields = bool(message.strip())
            self._take_process(message)
            return True
        introduction = java_syntax.INTRODUCTION.match(message)
        word, indent = introduction and introduction["word"], len(message) - len(message.lstrip())
        if word == "Suppressed":
            self._expects_frames = True
            if self._suppressed_indent is None:
                self._suppressed_indent = indent
        elif word == "Caused by":
            self._take_cause(message, indent)
        elif (frame := line.java.call if line.java else line.native) and not is_heading(message):
            self._chain = self._chain or [_Exception("Exception", "")]
            self._expects_frames = False
            if self._suppressed_indent is None and "<OR>" not in message:
                self._chain[-1].frames.append(frame)
        elif omitted := java_syntax.OMITTED_FRAMES.match(message):
            self._take_omission(int(omitted[1]))
        elif message.strip() and not _PART_OF_A_STACK.match(message):
            return self._take_heading(message) if self._expects_frames else self._goes_on(message)
        return True

    def crash(self) -> LoggedCrash | None:
        if not self._chain or not (self._has_frames or self._start):
            return None
        root, first = self._chain[-1], self._first
        kind, cause = CrashKind.JAVA, root.java_class
        if cause == "java.lang.Error" and (signal := _SIGNAL.match(root.message)):
            kind, cause = CrashKind.NATIVE, signal[1]  # Unity throws a native crash into Java.
        frames = next((it.frames for it in reversed(self._chain) if it.frames), [])
        threads = [LoggedThread(self._thread_name, frames)]
        process, pid = self._process or first.package, self._pid or first.writer.pid
        return LoggedCrash(kind, cause, root.message, threads, process, pid, first.time)

    @property
    def _has_frames(self) -> bool:
        return any(thrown.frames for thrown in self._chain)

    @property
    def _is_in_logcat(self) -> bool:
        return self._first.writer.tag is not None

    def _take_cause(self, message: str, indent: int) -> None:
        self._expects_frames = True
        # A suppressed exception's own causes are indented as far as the suppressed exception is.
        if self._suppressed_indent and indent >= self._suppressed_indent:
            return
        self._suppressed_indent = None
        if (thrown := thrown_in(message)) and "RemoteException: Remote stack" not in message:
            self._chain.append(_Exception(*thrown))
        else:  # The stack of another process, which Binder sent along, is not the app's cause.
            self._suppressed_indent = 0

    def _take_omission(self, count: int) -> None:
        self._expects_frames = False
        if self._suppressed_indent is None and len(self._chain) > 1 and count:
            enclosing, cause = self._chain[-2:]
            if not cause.has_shared_frames:
                cause.frames += enclosing.frames[-count:]
                cause.has_shared_frames = True

    def _take_heading(self, message: str) -> bool:
        """Take a line that comes before the frames. Return False if the report has ended."""
        self._message_lines += 1
        if self._message_lines > _MOST_MESSAGE_LINES:
            return False
        if self._chain:
            # Unless a crash was announced, the first line may only have looked like an exception.
            return bool(self._start) or self._has_frames or not is_heading(message)
        if (start := START.match(message)) and start["thread"]:
            self._thread_name = start["thread"].strip()
        elif not self._take_process(message) and (thrown := thrown_in(message)):
            self._chain.append(_Exception(*thrown))
            if introduction := java_syntax.INTRODUCTION.match(message):
                self._thread_name = introduction["thread"] or self._thread_name
        return True

    def _take_process(self, message: str) -> bool:
        if found := _PROCESS.fullmatch(message.rstrip()):
            self._process = found["name"] or self._process
            self._pid = int(found["pid"] or self._pid)
        return bool(found)

    def _goes_on(self, message: str) -> bool:
        """Take other text that follows some frames. Return False if the report has ended."""
        if not self._start:
            return False
        if self._is_in_logcat:
            # A dying process may also log the exception that kept it from reporting its crash.
            self._is_done = is_heading(message)
            return True
        self._is_done = True  # In a Crashlytics export, the stacks of the other threads follow.
        return bool(self._start["export"]) and not is_sure_heading(message)
