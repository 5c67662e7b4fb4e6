"""Cutting a log into batches of lines, so that a live log flows and a stack stays in one batch."""

import re
import select
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import IO

from tracesym.base.errors import MalformedError
from tracesym.base.text import as_utf8

BATCH_BYTES = 1 << 20
_LINE = re.compile(rb"[^\r\n]*(?:\r*\n|\r+)|[^\r\n]+")
_QUIET_SECONDS, _LONGEST_DELAY_SECONDS = 0.05, 0.5
_PART_OF_A_STACK = re.compile(rb"#\d|\bat |\bpc |BuildId|Caused by|Suppressed|\.\.\. |- \w+ ")
_FIRST_FRAME = re.compile(rb"#0+ ")
_MOST_LINES_HELD, _MOST_LINES_OF_A_MESSAGE = 2000, 50


def batches(pieces: Iterable[bytes], is_idle: Callable[[], bool]) -> Iterator[list[bytes]]:
    """Yield a log's lines with their line ends. `is_idle` tells that reading on would block."""
    lines: list[bytes] = []
    unfinished, size, since = b"", 0, time.monotonic()
    try:
        for piece in as_utf8(pieces):
            whole = _LINE.findall(unfinished + piece)
            is_unfinished = whole and not piece.endswith(b"\n") and len(whole[-1]) < BATCH_BYTES
            unfinished = whole.pop() if is_unfinished else b""
            since = since if lines else time.monotonic()
            lines += whole
            size += len(piece)
            if is_idle():
                end = len(lines)
            elif size > BATCH_BYTES or time.monotonic() > since + _LONGEST_DELAY_SECONDS:
                end = _between_stacks(lines)
            else:
                continue
            yield lines[:end]
            lines, size, since = lines[end:], 0, time.monotonic()
    except UnicodeDecodeError as error:
        yield lines
        raise MalformedError("its UTF-16 text is cut short or damaged") from error
    yield [*lines, unfinished] if unfinished else lines


def is_idle(file: IO[bytes]) -> bool:
    """Return whether a pipe or a terminal has nothing more to be read for now."""
    if file.seekable():
        return False
    with suppress(OSError, ValueError):
        if sys.platform != "win32":
            return not select.select([file], [], [], _QUIET_SECONDS)[0]
        import _winapi
        import msvcrt

        pipe = msvcrt.get_osfhandle(file.fileno())
        with suppress(BrokenPipeError):
            if not _winapi.PeekNamedPipe(pipe)[0]:
                time.sleep(_QUIET_SECONDS)
                return not _winapi.PeekNamedPipe(pipe)[0]
        return False
    return True


def _between_stacks(lines: list[bytes]) -> int:
    """Return an index near the end that lies between two stacks."""
    lowest, other_lines = max(len(lines) - _MOST_LINES_HELD, 0), 0
    for index in reversed(range(lowest, len(lines))):
        if not _PART_OF_A_STACK.search(lines[index]):
            other_lines += 1
            if other_lines > _MOST_LINES_OF_A_MESSAGE:
                return index
        elif other_lines and index + other_lines + 1 < len(lines):
            return index + 1
        elif _FIRST_FRAME.search(lines[index]):
            return index
        else:
            other_lines = 0
    return lowest
