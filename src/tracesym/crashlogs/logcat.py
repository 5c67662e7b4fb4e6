"""The prefix that logcat, an IDE, a CI system or grep puts before each message."""

import re
from typing import NamedTuple

_TIME = (
    r"(?:\d{4}[-/])?(?P<time>(?:\d\d[-/]\d\d )?\d\d:\d\d:\d\d[.,]\d+|\d{1,10}\.\d{3,9})"
    r"(?: [+-]\d{4})?"
)
_LEVEL = "[VDIWEFA]"
_UID = r"(?:\w+: *)??"
_PID = r"(?P<pid>\d{1,9})"
_IDS = rf"{_PID}[-: ] *(?P<tid>\d{{1,9}})"
_TAG = r"(?P<tag>[^:]{0,80}?)"
_STUDIOS_COLUMNS = rf"(?P<tag>\S+) +(?:\S\S+ +)?{_LEVEL}(?:  ?|$)"
_FORMATS = [
    re.compile(pattern)
    for pattern in (
        rf"{_TIME} +(?:\w+:? +)??{_IDS} {_LEVEL} {_TAG} *:(?: |$)",  # logcat's default.
        rf"(?:{_TIME}:? )?{_LEVEL}/{_TAG} *(?:\( *{_UID}{_PID}\))?:(?: |$)",  # -v time, brief, tag.
        rf"{_TIME} +{_IDS}/\S+ {_LEVEL}/{_TAG}:(?: |$)",  # Android Studio before Dolphin.
        rf"{_TIME} +(?:{_IDS} +)?{_STUDIOS_COLUMNS}",
        rf"{_PID}-(?P<tid>\d{{1,9}}) +{_STUDIOS_COLUMNS}",
        rf"\[ +{_TIME} +{_UID}{_IDS} {_LEVEL}/{_TAG} *\](?P<is_heading>)$",  # -v long.
        rf"{_LEVEL}\( *{_UID}{_PID}\) (?=.*?(?P<suffix>  \((?P<tag>[^()]*)\))$)",  # -v process.
        rf"{_LEVEL}\( *{_UID}{_IDS}\) ",  # -v thread.
        rf"{_LEVEL} (?P<tag>[\w.-]+) *:(?: |$)",
        rf"{_TIME} {_IDS} (?:Verbose|Debug|Info|Warn|Error|Fatal) (?P<tag>\S+) ",  # Unity.
    )
]
_START = re.compile(rf"[\s>]{{0,80}}+(?=\d|\[ +\d|{_LEVEL}[/ (])")
_MARGIN = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+Z |\[[\dT:.Z -]{8,30}\]:? |// ")
"""Matches a CI system's timestamp or the comment mark of Android's monkey, before any text."""
_PLACE_OF_A_MATCH = re.compile(r"(?:(?:[^\s:]{1,200}?[:-])??\d{1,9}[:-]|[^\s:]{1,200}:)(?! ++\D)")
"""Matches the file name and the line number that grep prints before a line of logcat."""
_PLACE_IN_A_LOG_FILE = re.compile(r"[^\s:]{1,200}\.(?:txt|log)(?::\d{1,9}:|-\d{1,9}-)")


class Writer(NamedTuple):
    """The tag and the thread of a logcat message. The default stands for text outside logcat."""

    tag: str | None = None
    pid: int = 0
    tid: int = 0


class Prefix(NamedTuple):
    writer: Writer
    time: str
    length: int
    is_heading: bool = False
    """The message is on the lines below the prefix, up to an empty line."""
    suffix: str = ""
    """The text that the format puts after the message."""


def prefix_of(line: str) -> Prefix | None:
    if margin := _MARGIN.match(line):
        return _of_logcat(line, margin.end()) or Prefix(Writer(), "", margin.end())
    if prefix := _of_logcat(line, 0):
        return prefix
    if (place := _PLACE_OF_A_MATCH.match(line)) and (prefix := _of_logcat(line, place.end())):
        return prefix
    place = _PLACE_IN_A_LOG_FILE.match(line)
    return Prefix(Writer(), "", place.end()) if place else None


def _of_logcat(line: str, position: int) -> Prefix | None:
    if start := _START.match(line, position):
        for layout in _FORMATS:
            if found := layout.match(line, start.end()):
                part = found.groupdict("").get
                writer = Writer(part("tag", ""), int(part("pid") or 0), int(part("tid") or 0))
                is_heading = "is_heading" in layout.groupindex
                return Prefix(writer, part("time", ""), found.end(), is_heading, part("suffix", ""))
    return None
