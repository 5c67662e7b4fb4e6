"""Reading the crashes of many logs, and keeping account of the files that gave none."""

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tracesym.base.errors import InputError, cause_of
from tracesym.base.phrases import counted
from tracesym.crashlogs.crash import CrashKind, LoggedCrash
from tracesym.crashlogs.files import Log, LogFile, files_in, name_of
from tracesym.crashlogs.finding import CrashFinder, Sighting
from tracesym.crashlogs.lines import LineParser
from tracesym.model.notices import Notice

_MOST_NOTICES_OF_A_KIND = 20


class SkippedLog(NamedTuple):
    """A file that gave no crash, or that could be read only in part, and the reason for that."""

    source: str
    reason: str
    is_unreadable: bool


def _event_of(crash: LoggedCrash) -> tuple[int, bool]:
    return crash.pid, crash.kind is CrashKind.ANR


def _may_follow(report: LoggedCrash, mention: LoggedCrash) -> bool:
    """Return whether a report may be of the signal that was just logged, if either lacks a pid."""
    is_native = report.kind is mention.kind is CrashKind.NATIVE
    return is_native and not (report.pid and mention.pid)


class Reading:
    def __init__(self) -> None:
        self.skipped: list[SkippedLog] = []
        self._notices: dict[str, dict[Notice, None]] = {}
        self._cut_codes: set[str] = set()
        self._bystanders = 0

    @property
    def notices(self) -> tuple[Notice, ...]:
        notices = [notice for alike in self._notices.values() for notice in alike]
        for code in sorted(self._cut_codes):
            message = f"Only the first {_MOST_NOTICES_OF_A_KIND} warnings of this kind are listed."
            notices.append(Notice(code, message))
        if self._bystanders:
            processes = counted(self._bystanders, "process", "processes")
            message = f"The threads of {processes} were dumped with no sign of an ANR there."
            fix = "Only the first process of an ANR file counts, and any that is deadlocked."
            notices.append(Notice("not-an-anr", message, fix))
        return tuple(notices)

    def warn(self, notices: Iterable[Notice]) -> None:
        for notice in notices:
            alike = self._notices.setdefault(notice.code, {})
            if notice in alike or len(alike) < _MOST_NOTICES_OF_A_KIND:
                alike[notice] = None
            else:
                self._cut_codes.add(notice.code)

    def sightings(self, logs: Iterable[Log]) -> Iterator[tuple[Sighting, LogFile]]:
        """Yield each crash. One that has no stack comes last, and only if no log has its stack."""
        reported: set[tuple[int, bool]] = set()
        mentions: list[tuple[Sighting, LogFile]] = []
        stackless: list[tuple[Sighting, LogFile]] = []
        for sighting, file in self._all_sightings(logs):
            crash = sighting.crash
            if sighting.is_mention:
                mentions.append((sighting, file))
                continue
            if mentions and mentions[-1][1] is file and _may_follow(crash, mentions[-1][0].crash):
                mentions.pop()
            if crash.pid and not crash.has_stack and crash.kind is not CrashKind.JAVA:
                stackless.append((sighting, file))
                continue
            if crash.kind is not CrashKind.JAVA:
                reported.update([_event_of(crash)] if crash.pid else [])
            yield sighting, file
        for waiting in (stackless, mentions):
            yield from [(it, file) for it, file in waiting if _event_of(it.crash) not in reported]
            reported.update(_event_of(it.crash) for it, _ in waiting)

    def _all_sightings(self, logs: Iterable[Log]) -> Iterator[tuple[Sighting, LogFile]]:
        for log in self._without_folders(logs):
            try:
                file = None
                for file in files_in(log):
                    yield from ((sighting, file) for sighting in self._sightings_in(file))
                if file is None:
                    self.skipped.append(SkippedLog(name_of(log), "it holds no file", False))
            except InputError as error:
                self.skipped.append(SkippedLog(name_of(log), error.detail, True))

    def _sightings_in(self, file: LogFile) -> Iterator[Sighting]:
        if not file.is_text:
            self.skipped.append(SkippedLog(file.name, "it is neither text nor a tombstone", False))
            return
        parser, finder, count, fault = LineParser(file.name), CrashFinder(file.member), 0, ""
        try:
            for batch in file.batches:
                count += len(found := list(finder.find(parser.parse(batch))))
                yield from found
        except InputError as error:
            fault = error.detail
        count += len(found := list(finder.finish()))
        yield from found
        self.warn(parser.notices())
        self._bystanders += finder.bystanders
        if fault or not count:
            self.skipped.append(SkippedLog(file.name, fault or "it holds no crash", bool(fault)))

    def _without_folders(self, logs: Iterable[Log]) -> Iterator[Log]:
        """Yield the logs, with each folder replaced by the files below it."""

        def skip(error: OSError) -> None:
            self.skipped.append(SkippedLog(error.filename, f"cannot read: {cause_of(error)}", True))

        for log in logs:
            if not (isinstance(log, str | os.PathLike) and os.path.isdir(log)):
                yield log
                continue
            for folder, children, names in os.walk(log, onerror=skip):
                children.sort()
                for path in (os.path.join(folder, name) for name in sorted(names)):
                    if os.path.isfile(path):
                        yield path
                    else:  # Reading a pipe could block forever.
                        self.skipped.append(SkippedLog(path, "it is not a regular file", False))
