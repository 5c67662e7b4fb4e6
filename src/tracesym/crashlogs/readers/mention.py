"""Reading the lines with which Android logs a fatal signal or an ANR. They give no stack."""

import re

from tracesym.crashlogs.crash import CrashKind, LoggedCrash, LoggedThread
from tracesym.crashlogs.lines import LogLine

_SIGNAL = re.compile(
    r"Fatal signal \d+ \((?P<signal>SIG\w+)\)(?:.*, pid (?P<pid>\d{1,9}) \((?P<process>.*)\))?"
)
_ANR = re.compile(r"ANR in (\S+)")
_FIELD = re.compile(r"PID: (?P<pid>\d{1,9})|Reason: (?P<reason>.*)")


def is_start(line: LogLine) -> bool:
    pattern = {"libc": _SIGNAL, "ActivityManager": _ANR}.get(line.writer.tag or "")
    return bool(pattern and pattern.match(line.message))


class MentionReader:
    def __init__(self, first: LogLine) -> None:
        threads, self._first = [LoggedThread("", [])], first
        if found := _SIGNAL.match(first.message):
            process, pid = found["process"] or "", int(found["pid"] or first.writer.pid)
            self._crash = LoggedCrash(CrashKind.NATIVE, found["signal"], "", threads, process, pid)
        else:
            process = first.message.split()[2]
            self._crash = LoggedCrash(CrashKind.ANR, "ANR", "", threads, process)

    def holds(self, kind: CrashKind) -> bool:
        return False

    def take(self, line: LogLine) -> bool:
        if found := _FIELD.match(line.message):
            pid, message = found["pid"] or self._crash.pid, found["reason"] or self._crash.message
            self._crash = self._crash._replace(pid=int(pid), message=message)
        return bool(found) or line is self._first

    def crash(self) -> LoggedCrash:
        return self._crash._replace(time=self._first.time)
