"""Reading the report of a sanitizer, such as ASan, HWASan, TSan or UBSan."""

import re

from tracesym.crashlogs.backtrace import LoggedFrame
from tracesym.crashlogs.crash import CrashKind, LoggedCrash, LoggedThread
from tracesym.crashlogs.lines import LogLine
from tracesym.java.stack_frames import Call
from tracesym.model.frames import Line

START = re.compile(
    r"""(?:ERROR|WARNING):\ (?P<tool>\w+Sanitizer|libFuzzer):\ (?P<error>(?!detected\ memory).*)
      | (?P<leak>Direct\ leak)\ of\ \d+\ byte
      | (?<!\S)(?P<file>\S+?)(?::(?P<line>\d{1,9})(?::\d+)?)?
        :\ runtime\ error:\ (?P<undefined>.*)""",
    re.VERBOSE,
)
_PID = re.compile(r"(?:==|\(pid=)(\d{1,9})")
_FIXED_WORDS = re.compile(r"(?:(?!(?:on|at|of|in|for|to)\b)[A-Za-z-]+\b ?){1,5}")
"""Matches the start of an error's text, up to the first word that differs from run to run."""
_MOST_LINES_BEFORE_THE_STACK = 12


class SanitizerReader:
    """Reads a report's first stack, which is where the error happened."""

    def __init__(self) -> None:
        self._start: re.Match[str] | None = None
        self._pid = self._other_lines = 0
        self._frames: list[LoggedFrame | Call] = []
        self._is_done = False

    def holds(self, start: re.Pattern[str]) -> bool:
        return False

    def take(self, line: LogLine) -> bool:
        frame = line.native
        if self._start is None:
            self._start = START.search(line.message)
            self._pid = int(found[1]) if (found := _PID.search(line.message)) else line.writer.pid
        elif line.java or (frame and frame.device):
            return False
        elif frame and not self._is_done:
            self._is_done = bool(self._frames) and not frame.number
            self._frames += [] if self._is_done else [frame]
        elif line.message.strip():
            self._other_lines += 1
            self._is_done |= self._other_lines > _MOST_LINES_BEFORE_THE_STACK
            self._is_done |= bool(self._frames) and line.message.rstrip().endswith(":")
        return True

    def crash(self) -> LoggedCrash | None:
        if not (start := self._start):
            return None
        frames = self._frames
        if start["leak"]:
            tool, error = "LeakSanitizer", "leak"
        elif start["tool"]:
            tool, error = start["tool"], start["error"]
        elif frames or start["line"]:
            tool, error = "UndefinedBehaviorSanitizer", start["undefined"]
            # Without print_stacktrace=1, the source position is all that the report has.
            place = Line(start["file"].rpartition("/")[2], start["file"], int(start["line"] or 0))
            frames = frames or [LoggedFrame(0, "", name=place.function, source=place)]
        else:
            return None
        words = found[0].strip() if (found := _FIXED_WORDS.match(error)) else "error"
        threads = [LoggedThread("", frames)]
        return LoggedCrash(CrashKind.SANITIZER, f"{tool}: {words}", error, threads, pid=self._pid)
