"""LeakSanitizer's suppression files."""

import re
from pathlib import Path

from tracesym.base.errors import InputError, cause_of
from tracesym.base.files import StrPath


def read_suppressions(path: StrPath) -> list[re.Pattern[str]]:
    """A pattern matches any part of a name. `*` is a wildcard, and `^` and `$` anchor it."""
    try:
        text = Path(path).read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8") from error
    except OSError as error:
        raise InputError(f"{path}: cannot read: {cause_of(error)}") from error
    patterns = []
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if not line or line.startswith("#"):
            continue
        if not (match := re.fullmatch(r"leak:\s*(\^?)(.+?)(\$?)", line)):
            raise InputError(f"{path}, line {number}: {line[:40]!r} is not `leak:PATTERN`")
        patterns.append(
            re.compile(match[1] + ".*".join(map(re.escape, match[2].split("*"))) + match[3])
        )
    return patterns
