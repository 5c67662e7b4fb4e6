"""The prefix that logcat or Android Studio puts before each message."""

import re
from typing import NamedTuple

_TIME = r"(?:\d{4}-)?(?P<time>\d\d-\d\d \d\d:\d\d:\d\d[.,]\d+)(?: [+-]\d{4})?"
_LEVEL = "[VDIWEFA]"
_IDS = r"(?P<pid>\d{1,9})[-: ] *(?P<tid>\d{1,9})"
_TAG = r"(?P<tag>[^:]{0,80}?)"
_FORMATS = [
    re.compile(rf"[\s>]{{0,80}}{pattern}")
    for pattern in (
        rf"{_TIME} +(?:\w+:? +)??{_IDS} {_LEVEL} {_TAG} *:(?: |$)",  # logcat's default.
        rf"(?:{_TIME}:? )?{_LEVEL}/{_TAG} *(?:\( *(?P<pid>\d{{1,9}})\))?:(?: |$)",
        rf"{_TIME} +{_IDS}/\S+ {_LEVEL}/{_TAG}:(?: |$)",  # Android Studio before Dolphin.
        rf"{_TIME} +{_IDS} +(?P<tag>\S+) +\S+ +{_LEVEL}(?:  ?|$)",  # Android Studio.
        rf"\[ {_TIME} +(?:\w+: *)??{_IDS} {_LEVEL}/{_TAG} *\](?P<is_heading>)$",  # logcat -v long.
        rf"{_LEVEL} (?P<tag>[\w.-]+) *:(?: |$)",
    )
]
_START = re.compile(rf"[\s>]{{0,80}}(?:\d\d|\[ \d|{_LEVEL}[/ ])")


class Writer(NamedTuple):
    """The tag and the thread of a logcat message. The default stands for text outside logcat."""

    tag: str | None = None
    pid: int = 0
    tid: int = 0


class Prefix(NamedTuple):
    writer: Writer
    time: str
    length: int
    is_heading: bool
    """The message is on the lines below the prefix, up to an empty line."""


def prefix_of(line: str) -> Prefix | None:
    if _START.match(line):
        for layout in _FORMATS:
            if found := layout.match(line):
                parts = found.groupdict("")
                pid, tid = (int(parts.get(name) or 0) for name in ("pid", "tid"))
                writer = Writer(parts["tag"], pid, tid)
                return Prefix(writer, parts.get("time", ""), found.end(), "is_heading" in parts)
    return None
