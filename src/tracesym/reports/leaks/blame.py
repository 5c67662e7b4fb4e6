"""Chooses the source line to blame for a leak, and applies LeakSanitizer suppressions."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from tracesym.base.errors import InputError, reading
from tracesym.base.files import StrPath
from tracesym.base.text import decoded
from tracesym.java.uses import is_java_code
from tracesym.model.frames import Line
from tracesym.model.profile import Location, library_name
from tracesym.reports.allocators import is_allocator
from tracesym.reports.grouping import function_of

_PLATFORM_FUNCTIONS = re.compile(
    r"(?:androidx?|com\.android|dalvik|javax?|jdk|com\.sun|kotlinx?|libcore|sun)\."
    r"|(?:std|core)::|ERROR "
)
_JAVA_METHOD = re.compile(r"[\w$-]+(\.[\w$<>-]+)+( \[\w+\])?")
_MOST_CALLERS = 4
_PLATFORM_FILES = re.compile(r"/usr/include/|/include/c\+\+/|^/rustc/")


def own_line(location: Location, mine: Sequence[str]) -> int | None:
    """Return which of a frame's inlined lines is the innermost user code, or None if none is.

    An unnamed frame in the user's code gives 0.
    """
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
    """Read LeakSanitizer's `leak:` patterns: substrings, with wildcard `*` and anchors `^`, `$`."""
    with reading(path):
        text = decoded(Path(path).read_bytes())
    patterns = []
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if not line or line.startswith("#"):
            continue
        if not (match := re.fullmatch(r"leak:\s*(\^?)(.+?)(\$?)", line)):
            raise InputError(f"{path}, line {number}: {line[:40]!r} is not `leak:PATTERN`")
        body = ".*".join(map(re.escape, match[2].split("*")))
        patterns.append(re.compile(match[1] + body + match[3]))
    return patterns


def callers_of(culprit: Location, stack: Sequence[Location]) -> tuple[str, ...]:
    """Name the blamed frame's nearest callers, and also the app's nearest Java caller."""
    above = stack[stack.index(culprit) + 1 :] if culprit in stack else ()
    if java := [place for place, location in enumerate(above) if _is_java(location)]:
        above = [at for place, at in enumerate(above) if place > java[-1] or not _is_plumbing(at)]
    nearest = list(above[:_MOST_CALLERS])
    own = next((at for at in above if _is_java(at) and own_line(at, ()) is not None), None)
    names = [function_of(at, at.lines[-1] if at.lines else None) for at in nearest]
    if own and own not in nearest:
        names[-1:] = ["...", function_of(own, own.lines[-1])]
    return tuple(names)


def _is_java(location: Location) -> bool:
    path = location.mapping.path if location.mapping else ""
    is_method = bool(location.lines) and _JAVA_METHOD.fullmatch(location.lines[-1].function)
    return bool(is_method and (not path or is_java_code(path)))


def _is_plumbing(location: Location) -> bool:
    """Return whether a frame is ART's interpreter or a trampoline, as found between Java frames."""
    name = location.lines[-1].function if location.lines else ""
    return library_name(location).startswith("libart") or name.startswith("art_jni_trampoline")
