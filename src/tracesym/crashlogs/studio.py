"""The conversion of a `.logcat` file, which Android Studio exports as JSON, to logcat's text."""

import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime

from tracesym.base.errors import MalformedError
from tracesym.base.text import decoded

_START = re.compile(rb'\{\s*"(?:metadata|logcatMessages)"')
_LONGEST_START = 40


def recognizes(head: bytes) -> bool:
    return bool(_START.search(head[:_LONGEST_START])) and b'"logcatMessages"' in head


def lines_of(content: bytes) -> Iterator[str]:
    try:
        for entry in json.loads(decoded(content))["logcatMessages"]:
            header = entry["header"]
            time = datetime.fromtimestamp(header.get("timestamp", {}).get("seconds", 0), UTC)
            level = "F" if header["logLevel"] == "ASSERT" else header["logLevel"][0]
            writer = f"{header['pid']:5} {header['tid']:5} {level} {header['tag']}"
            for line in entry["message"].splitlines():
                yield f"{time:%m-%d %H:%M:%S}.000 {writer}: {line}"
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        OverflowError,
        RecursionError,
    ) as error:
        raise MalformedError("an Android Studio log that is cut short or damaged") from error
