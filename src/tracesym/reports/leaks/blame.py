"""Which line of a stack is the user's own, and which stacks the user does not want to hear of."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from tracesym.base.errors import InputError, reading
from tracesym.base.files import StrPath
from tracesym.model.frames import Line
from tracesym.model.profile import Location
from tracesym.reports.allocators import is_allocator

_PLATFORM_FUNCTIONS = re.compile(
    r"(?:androidx?|com\.android|dalvik|javax?|kotlinx?|libcore|sun)\.|(?:std|core)::|ERROR "
)
_PLATFORM_FILES = re.compile(r"/usr/include/|/include/c\+\+/|^/rustc/")


def own_line(location: Location, mine: Sequence[str]) -> int | None:
    """The index of the location's innermost line that is the user's; 0 if it is unnamed but is."""
    library = location.mapping.library if location.mapping else None
    for index, line in enumerate(location.lines or [None]):
        if is_allocator(location, line):
            continue
        function, file = (line.function, line.file) if line else ("", "")
        if mine:
            names = [function, file, file.rpartition("/")[2]]
            names += [library.path, library.name] if library else []
            is_own = any(fnmatchcase(name, pattern) for pattern in mine for name in names if name)
        else:
            is_own = bool(line or (library and not library.is_anonymous))
            is_own &= not ((library and library.is_system) or _PLATFORM_FUNCTIONS.match(function))
        if is_own and not (_PLATFORM_FILES.search(file) and len(location.lines) > index + 1):
            return index
    return None


def first_outside_allocator(location: Location) -> int | None:
    lines: Iterable[Line | None] = location.lines or [None]
    return next((at for at, line in enumerate(lines) if not is_allocator(location, line)), None)


def is_suppressed(location: Location, patterns: Sequence[re.Pattern[str]]) -> bool:
    names = [text for line in location.lines for text in (line.function, line.file)]
    names += [location.mapping.path] if location.mapping else []
    return any(pattern.search(name) for pattern in patterns for name in names if name)


def read_suppressions(path: StrPath) -> list[re.Pattern[str]]:
    """A pattern matches any part of a name. `*` is a wildcard, and `^` and `$` anchor it."""
    with reading(path):
        text = Path(path).read_text("utf-8-sig")
    patterns = []
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if not line or line.startswith("#"):
            continue
        if not (match := re.fullmatch(r"leak:\s*(\^?)(.+?)(\$?)", line)):
            raise InputError(f"{path}, line {number}: {line[:40]!r} is not `leak:PATTERN`")
        body = ".*".join(map(re.escape, match[2].split("*")))
        patterns.append(re.compile(match[1] + body + match[3]))
    return patterns
