"""The `crashes` report, which groups the crashes in many logs by their cause."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple, Unpack

from tracesym.crashlogs.crash import Crash, CrashKind
from tracesym.crashlogs.crash_naming import name_crashes
from tracesym.crashlogs.files import Log
from tracesym.crashlogs.reading import Reading, SkippedLog
from tracesym.crashlogs.signature import blamed_function, signature_of, title_of
from tracesym.java.log_maps import LogMaps
from tracesym.model.frames import Library
from tracesym.model.lookups import Symbolizer
from tracesym.model.notices import Notice
from tracesym.symbols.coverage import LibraryCoverage
from tracesym.symbols.session import Session, SymbolOptions, Symbols

_CRASHES_NAMED_AT_ONCE = 500


class CrashGroup(NamedTuple):
    """The crashes that have one cause.

    title: the signal or the root exception, and the first function that is the app's own.
    signature: a hash of the cause, which stays the same when the app is built again.
    count, sources: how many distinct crashes there were, and the files that tell of them.
    example: the crash of the group that has the most frames with a line number.
    functions: the function to blame in each of the example's threads.
    """

    kind: CrashKind
    title: str
    signature: str
    count: int  # type: ignore[assignment]
    sources: tuple[str, ...]
    example: Crash
    functions: tuple[str, ...]


@dataclass(frozen=True)
class Crashes:
    """The result of `crashes`.

    groups: the groups of crashes, the commonest first.
    skipped: the files that hold no crash or that could not be read.
    libraries: for each native library in a crash, its symbol file or the reason why it has none.
    percent_named: the share of the app's own frames that have their real function name.
    notices: the warnings about the logs, the symbols and the R8 maps.
    symbols_matched: a symbol file or an R8 map in the `symbols` paths was used.
    """

    groups: tuple[CrashGroup, ...]
    skipped: tuple[SkippedLog, ...]
    libraries: tuple[LibraryCoverage, ...]
    percent_named: float
    notices: tuple[Notice, ...]
    symbols_matched: bool

    @property
    def crash_count(self) -> int:
        """The number of distinct crashes in all the groups."""
        return sum(group.count for group in self.groups)


def crashes(
    logs: Log | Iterable[Log],
    symbols: Symbols = (),
    *,
    symbolizer: Symbolizer | str = "builtin",
    **options: Unpack[SymbolOptions],
) -> Crashes:
    """Find the native crashes, Java crashes, ANRs and sanitizer reports in logs, and group them.

    Each of `logs` is a file, a folder, an archive or a bug report, given as a path, or else bytes
    or a binary file. The options are the same as for `symbolize`.
    """
    is_one = isinstance(logs, str | os.PathLike | bytes) or hasattr(logs, "read")
    reading, tallies = Reading(), dict[str, _Tally]()
    libraries: dict[Library, LibraryCoverage] = {}
    are_named: Counter[bool] = Counter()
    crash_count, has_matched = 0, False
    with Session(symbolizer, symbols, options) as session, LogMaps(session.r8_maps) as maps:
        found = reading.sightings([logs] if is_one else logs)  # type: ignore[arg-type, list-item]
        while batch := list(islice(found, _CRASHES_NAMED_AT_ONCE)):
            named, natives = name_crashes([it.crash for it, _ in batch], session, maps)
            reading.warn(natives.notices)
            for row in natives.coverage.libraries:
                libraries.setdefault(row.library._replace(path=row.library.name), row)
            for crash, (sighting, file) in zip(named, batch, strict=True):
                tally = tallies.setdefault(signature_of(crash), _Tally(crash))
                tally.add(crash, file.name, (sighting.tag, file.is_protobuf))
                are_named.update(frame.is_named for frame in crash.frames if frame.is_app)
            crash_count += len(batch)
            has_matched |= natives.coverage.symbols_matched or maps.has_matched_symbols
            session.progress("Reading crashes", crash_count, 0)
        reading.warn(maps.notices)
    groups = [tally.group(signature) for signature, tally in tallies.items()]
    groups.sort(key=lambda group: (-group.count, group.title, group.signature))
    percent = 100 * are_named[True] / are_named.total() if are_named else 100.0 * bool(groups)
    return Crashes(
        (*groups,),
        (*reading.skipped,),
        (*libraries.values(),),
        percent,
        reading.notices,
        has_matched,
    )


@dataclass
class _Tally:
    """A group while it is being counted."""

    example: Crash
    sources: dict[str, None] = field(default_factory=dict)
    without_pid: int = 0
    times: set[tuple[int, str]] = field(default_factory=set)
    """The pid and the time of each crash, for the crashes whose logs give both."""
    sightings: Counter[tuple[int, object]] = field(default_factory=Counter)
    """How many distinct crashes of each pid have been seen in each form, such as in logcat."""

    def add(self, crash: Crash, source: str, form: object) -> None:
        self.sources[source] = None
        self.example = max(self.example, crash, key=_line_count)
        when = crash.pid, _minute_and_second(crash.time)
        if not crash.pid:
            self.without_pid += 1
        elif when not in self.times:
            self.sightings[crash.pid, form] += 1
            self.times.update([when] if crash.time else [])

    def group(self, signature: str) -> CrashGroup:
        """Count a crash once, even if a logcat and a tombstone both tell of it."""
        counts = Counter(pid for pid, _ in self.times)
        for (pid, _), count in self.sightings.items():
            counts[pid] = max(counts[pid], count)
        crash, count = self.example, counts.total() + self.without_pid
        functions = tuple(blamed_function(thread, crash.process) for thread in crash.threads)
        sources = tuple(self.sources)
        return CrashGroup(crash.kind, title_of(crash), signature, count, sources, crash, functions)


def _minute_and_second(time: str) -> str:
    """Return the part of a time that is alike in every log format, and in most time zones."""
    return found[1] if (found := re.search(r"\d\d:(\d\d:\d\d)", time)) else time


def _line_count(crash: Crash) -> int:
    return sum(frame.line > 0 for frame in crash.frames)
