"""Reading the report of a sanitizer, such as ASan, HWASan, TSan or UBSan."""

import re

from tracesym.crashlogs import java_syntax
from tracesym.crashlogs.backtrace import LoggedFrame
from tracesym.crashlogs.crash import CrashKind, LoggedCrash, LoggedThread
from tracesym.crashlogs.lines import LogLine
from tracesym.java.stack_frames import Call
from tracesym.model.frames import Line

_START = re.compile(
    r"""(?:ERROR|WARNING):\ (?P<tool>\w+Sanitizer|libFuzzer):\ (?P<error>(?!detected\ memory).*)
      | (?P<leak>Direct\ leak)\ of\ \d+\ byte
      | (?<!\S)(?P<file>\S+?)(?::(?P<line>\d{1,9})(?P<column>:\d+)?)?
        :\ runtime\ error:\ (?P<undefined>.*)""",
    re.VERBOSE,
)
_PID = re.compile(r"(?:==|\(pid=)(\d{1,9})")
_FIXED_WORDS = re.compile(r"(?:(?!(?:on|at|of|in|for|to)\b)[A-Za-z-]+\b ?){1,5}")
"""Matches the start of an error's text, up to the first word that differs from run to run."""
_UNDEFINED_VALUES = re.compile(r"(?:(?:of|for|in|to) type )?'.*?'|(?<!\S)\S*?\d[^\s,]*+|[:,].*")
"""Matches the types, the values and the explanation in the text of a UBSan error."""
_C_FAMILY = ".c", ".cc", ".cpp", ".cxx", ".h", ".hpp", ".m", ".mm"
_MOST_LINES_BEFORE_THE_STACK = 12


def is_start(line: LogLine) -> bool:
    return bool(_START.search(line.message))


class SanitizerReader:
    """Reads a report's first stack, which is where the error happened."""

    def __init__(self, first: LogLine) -> None:
        start, pid = _START.search(first.message), _PID.search(first.message)
        assert start
        self._start, self._pid = start, int(pid[1]) if pid else first.writer.pid
        self._frames: list[LoggedFrame | Call] = []
        self._other_lines, self._is_done = 0, False

    def holds(self, kind: CrashKind) -> bool:
        return False

    def take(self, line: LogLine) -> bool:
        frame, message = line.native, line.message
        if line.java or (frame and frame.device):
            return False
        if frame and not self._is_done:
            self._is_done = bool(self._frames) and not frame.number
            self._frames += [] if self._is_done else [frame]
        elif self._other_lines and java_syntax.is_heading(message):
            return False
        elif message.strip():
            self._other_lines += 1
            self._is_done |= self._other_lines > _MOST_LINES_BEFORE_THE_STACK
            self._is_done |= bool(self._frames) and message.rstrip().endswith(":")
        return True

    def crash(self) -> LoggedCrash | None:
        start, frames = self._start, self._frames
        if start["leak"]:
            cause, message = "LeakSanitizer: leak", "leak"
        elif message := start["error"]:
            words = _FIXED_WORDS.match(message)
            cause = f"{start['tool']}: {words[0].strip() if words else 'error'}"
        elif frames := frames or self._place():
            message = start["undefined"] or ""
            kind = " ".join(_UNDEFINED_VALUES.sub("", message).split())
            cause = f"UndefinedBehaviorSanitizer: {kind}"
        else:
            return None
        threads = [LoggedThread("", frames)]
        return LoggedCrash(CrashKind.SANITIZER, cause, message, threads, pid=self._pid)

    def _place(self) -> list[LoggedFrame | Call]:
        """Return a frame for the source position, which is all that UBSan prints by default."""
        file, line, column = self._start.group("file", "line", "column")
        if not line or not (column or file.endswith(_C_FAMILY)):
            return []  # Other languages, such as Lua, print `runtime error` too.
        place = Line(f"{file.rpartition('/')[2]}:{line}", file, int(line))
        return [LoggedFrame(0, "", name=place.function, source=place)]
