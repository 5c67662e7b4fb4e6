"""Finding the crashes in a log, in which the reports of several processes may be interleaved."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Protocol

from tracesym.crashlogs.crash import CrashKind, LoggedCrash
from tracesym.crashlogs.lines import LogLine
from tracesym.crashlogs.logcat import Writer
from tracesym.crashlogs.readers import anr, java, mention, native, sanitizer

_MAY_START = re.compile(
    r"\*\*\*|FATAL EX|Exception|----- |Sanitizer|Fuzzer|t leak|runtime error|_crash \(|Crashed: "
    r"|Fatal signal|ANR in"
)
_BUG_REPORT = "== dumpstate:"
_SECTION = re.compile(r"------ .* ------$")
_IN_A_BUG_REPORT = re.compile(r"(?:FS|proto|lshal-debug)/|(?:dumpstate|bugreport)[^/]*$")
_ROUTINE_DUMPS = "VM TRACES JUST NOW", "dumptrace_"
"""A bug report dumps every process's threads under these names, whether or not there was an ANR."""
_CRASH_TAGS = "AndroidRuntime", "DEBUG"
_MOST_OPEN_REPORTS = 64


class Reader(Protocol):
    def holds(self, kind: CrashKind) -> bool:
        """Return whether a line that would start a report of some kind is part of this report."""

    def take(self, line: LogLine) -> bool:
        """Read a line, including the first. Return False if the report ended before it."""

    def crash(self) -> LoggedCrash | None:
        """Return the crash that the lines describe, or None if they describe none."""


class Sighting(NamedTuple):
    """A crash, and the logcat tag under which a log tells of it, or None outside logcat."""

    crash: LoggedCrash
    tag: str | None
    is_mention: bool
    """The log only notes the crash in a line or two, and may have its report elsewhere."""


class CrashFinder:
    """Finds the crashes in one file. `member` is the file's path in an archive, if it has one."""

    def __init__(self, member: str) -> None:
        self._readers: dict[Writer, Reader] = {}
        self._is_bug_report = bool(_IN_A_BUG_REPORT.match(member))
        self._is_routine_dump = any(name in member for name in _ROUTINE_DUMPS)
        self._first_anr: LoggedCrash | None = None
        self.bystanders = 0
        """How many processes had their threads dumped without being the process that hung."""

    def find(self, lines: Iterable[LogLine]) -> Iterator[Sighting]:
        for line in lines:
            if line.text.startswith(_BUG_REPORT):
                self._is_bug_report = True
            elif section := _SECTION.match(line.text):
                yield from self.finish()
                self._first_anr = None
                self._is_routine_dump = any(name in section[0] for name in _ROUTINE_DUMPS)
            elif line.text.startswith("Subject: "):  # This line starts an ANR file of Android 12+.
                yield from self._close(line.writer)
                self._first_anr = None
            else:
                yield from self._take(line)

    def finish(self) -> Iterator[Sighting]:
        for writer in list(self._readers):
            yield from self._close(writer)

    def _take(self, line: LogLine) -> Iterator[Sighting]:
        kind, announced = _announced(line)
        reader = self._readers.get(line.writer)
        if reader and (not kind or reader.holds(kind)) and reader.take(line):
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
                return anr.AnrReader(line)
        elif line.writer.tag not in _CRASH_TAGS:
            return None
        if native.may_start(line):
            return native.NativeReader(line)
        return java.JavaReader(line) if java.may_start(line) else None

    def _close(self, writer: Writer) -> Iterator[Sighting]:
        reader = self._readers.pop(writer, None)
        if not (crash := reader and reader.crash()):
            return
        if isinstance(reader, anr.AnrReader) and not self._has_hung(crash):
            self.bystanders += crash.has_stack
        else:
            yield Sighting(crash, writer.tag, isinstance(reader, mention.MentionReader))

    def _has_hung(self, dump: LoggedCrash) -> bool:
        """An ANR file has the process that hung first, and then others, such as system_server."""
        first = self._first_anr = self._first_anr or dump
        if dump.threads[-1].is_in_deadlock:
            return True
        if dump.pid == first.pid and not first.has_stack:
            first = self._first_anr = dump
        is_repeat = dump.pid and (dump.pid, dump.time[:16]) == (first.pid, first.time[:16])
        is_again = dump.process == first.process and not is_repeat
        return not self._is_routine_dump and (dump is first or is_again)


def _announced(line: LogLine) -> tuple[CrashKind | None, Reader | None]:
    """Return the kind of report that a line announces and a reader for it, if there is one."""
    if _MAY_START.search(line.message):
        if native.is_start(line):
            return CrashKind.NATIVE, native.NativeReader(line)
        if java.START.match(line.message):
            return CrashKind.JAVA, java.JavaReader(line)
        if anr.START.match(line.message):
            return CrashKind.ANR, anr.AnrReader(line)
        if sanitizer.is_start(line):
            return CrashKind.SANITIZER, sanitizer.SanitizerReader(line)
        if mention.is_start(line):
            reader = mention.MentionReader(line)
            return reader.crash().kind, reader
    return None, None
