"""Finding the crashes in a log, in which the reports of several processes may be interleaved."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Protocol

from tracesym.crashlogs.crash import CrashKind, LoggedCrash
from tracesym.crashlogs.lines import LogLine
from tracesym.crashlogs.logcat import Writer
from tracesym.crashlogs.readers import anr, java, native, sanitizer

_MAY_START = re.compile(r"\*\*\*|FATAL EX|Exception|----- |Sanitizer|Fuzzer|t leak|runtime error")
_SECTION = re.compile(r"------ (.*) ------$|== dumpstate:")
_IN_A_BUG_REPORT = "FS/", "proto/", "lshal-debug/", "dumpstate", "bugreport"
_ROUTINE_DUMPS = "VM TRACES JUST NOW", "dumptrace_"
"""A bug report dumps every process's threads under these names, whether or not there was an ANR."""
_CRASH_TAGS = "AndroidRuntime", "DEBUG"
_MOST_OPEN_REPORTS = 64


class Reader(Protocol):
    def holds(self, start: re.Pattern[str]) -> bool:
        """Return whether a line that starts another kind of report is part of this report."""

    def take(self, line: LogLine) -> bool:
        """Read a line. Return False if the report ended before that line."""

    def crash(self) -> LoggedCrash | None:
        """Return the crash that the lines describe, or None if they describe none."""


class Sighting(NamedTuple):
    """A crash, and the logcat tag under which a log tells of it, or None outside logcat."""

    crash: LoggedCrash
    tag: str | None


class CrashFinder:
    """Finds the crashes in one file. `member` is the file's path in an archive, if it has one."""

    def __init__(self, member: str) -> None:
        self._readers: dict[Writer, Reader] = {}
        self._is_bug_report = member.startswith(_IN_A_BUG_REPORT)
        self._is_routine_dump = any(name in member for name in _ROUTINE_DUMPS)
        self._first_anr: LoggedCrash | None = None
        self.bystanders = 0
        """How many processes had their threads dumped without being the process that hung."""

    def find(self, lines: Iterable[LogLine]) -> Iterator[Sighting]:
        for line in lines:
            if section := _SECTION.match(line.text):
                yield from self.finish()
                self._is_bug_report, self._first_anr = True, None
                self._is_routine_dump = any(name in section[0] for name in _ROUTINE_DUMPS)
            elif line.text.startswith("Subject: "):  # Android 12 and later start an ANR file so.
                yield from self._close(line.writer)
                self._first_anr = None
            else:
                yield from self._take(line)

    def finish(self) -> Iterator[Sighting]:
        for writer in list(self._readers):
            yield from self._close(writer)

    def _take(self, line: LogLine) -> Iterator[Sighting]:
        start, announced = _announced(line.message)
        reader = self._readers.get(line.writer)
        if reader and (not start or reader.holds(start)) and reader.take(line):
            return
        if reader:
            yield from self._close(line.writer)
        if reader := announced or self._unannounced(line):
            reader.take(line)
            self._readers[line.writer] = reader
            if len(self._readers) > _MOST_OPEN_REPORTS:
                yield from self._close(next(iter(self._readers)))

    def _unannounced(self, line: LogLine) -> Reader | None:
        """Return a reader for a pasted stack. Logs also hold stacks of errors that were handled."""
        if line.writer.tag is None:
            if self._is_bug_report:
                return None
            if anr.may_start(line):
                return anr.AnrReader()
        elif line.writer.tag not in _CRASH_TAGS:
            return None
        if native.may_start(line):
            return native.NativeReader()
        return java.JavaReader() if java.may_start(line) else None

    def _close(self, writer: Writer) -> Iterator[Sighting]:
        reader = self._readers.pop(writer, None)
        if not (crash := reader and reader.crash()):
            return
        if crash.kind is CrashKind.ANR and not self._has_hung(crash):
            self.bystanders += 1
        else:
            yield Sighting(crash, writer.tag)

    def _has_hung(self, dump: LoggedCrash) -> bool:
        """An ANR file has the process that hung first, and then others, such as system_server."""
        first = self._first_anr = self._first_anr or dump
        if dump.threads[-1].is_in_deadlock:
            return True
        is_repeat = dump.pid and (dump.pid, dump.time[:16]) == (first.pid, first.time[:16])
        is_again = dump.process == first.process and not is_repeat
        return not self._is_routine_dump and (dump is first or is_again)


def _announced(message: str) -> tuple[re.Pattern[str] | None, Reader | None]:
    """Return the pattern and a reader for the report that a line announces, if there is one."""
    if _MAY_START.search(message):
        if native.START.match(message):
            return native.START, native.NativeReader()
        if java.START.match(message):
            return java.START, java.JavaReader()
        if anr.START.match(message):
            return anr.START, anr.AnrReader()
        if sanitizer.START.search(message):
            return sanitizer.START, sanitizer.SanitizerReader()
    return None, None
