"""A streaming reader for logs, which pairs each line with the native frame that it holds."""

import io
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import chain
from typing import IO, TypeAlias

from tracesym.base import containers, limits
from tracesym.base.errors import InputError, MalformedError, reading
from tracesym.base.files import StrPath, temporary_copy
from tracesym.base.text import as_utf8
from tracesym.crashlogs import tombstone
from tracesym.crashlogs.backtrace import LoggedFrame, frame_in
from tracesym.model.frames import text_of

Log: TypeAlias = StrPath | bytes | IO[bytes]
Batch: TypeAlias = list[tuple[bytes, LoggedFrame | None]]
"""Some lines of a log, including their line ends, each with its native frame or None."""

_PIECE_BYTES = 1 << 20
_LINE = re.compile(rb"[^\r\n]*(?:\r*\n|\r+)|[^\r\n]+")


def batches(log: Log, demangle: tombstone.Demangle) -> Iterator[Batch]:
    """Yield a log in batches, each with the lines that could be read without blocking."""
    is_path = isinstance(log, str | os.PathLike)
    name = str(log if is_path else getattr(log, "name", "the log"))
    if isinstance(log, io.TextIOBase):
        raise InputError.about(name, "opened as text; open it with mode 'rb'")
    with reading(name), ExitStack() as stack:
        if isinstance(log, str | os.PathLike):
            log = stack.enter_context(open(log, "rb"))
        file = io.BytesIO(log) if isinstance(log, bytes) else log
        read = partial(getattr(file, "read1", file.read), _PIECE_BYTES)
        try:
            if containers.kind_of(first := read()) is None:
                yield from _batches(first, iter(read, b""), demangle)
                return

            def copy(output: IO[bytes]) -> None:
                output.write(first)
                shutil.copyfileobj(file, output)

            (archive := stack.enter_context(temporary_copy(copy))).seek(0)
            for _, _, stream in containers.members(archive, name):
                read = partial(stream.read, _PIECE_BYTES)
                yield from _batches(read(), iter(read, b""), demangle)
                if stream.fault:
                    raise MalformedError(f"it is cut short or damaged ({stream.fault})")
        except (MalformedError, UnicodeDecodeError) as error:
            raise InputError.about(name, str(error)) from error


def _batches(first: bytes, rest: Iterable[bytes], demangle: tombstone.Demangle) -> Iterator[Batch]:
    pieces: Iterable[bytes] = chain([first], rest)
    if tombstone.recognizes(first):
        content = bytearray()
        for piece in pieces:
            content += piece
            if len(content) > limits.PACKET_BYTES:
                raise MalformedError("a protobuf tombstone that exceeds the limit on size")
        lines = tombstone.lines_of(bytes(content), demangle)
        yield [(_one_line(text).encode() + b"\n", frame) for text, frame in lines]
        return
    unfinished = b""
    for piece in as_utf8(pieces):
        whole = _LINE.findall(unfinished + piece)
        is_waiting = not piece.endswith(b"\n") and len(whole[-1]) < _PIECE_BYTES if whole else False
        unfinished = whole.pop() if is_waiting else b""
        yield [(line, frame_in(text_of(line))) for line in whole]
    if unfinished:
        yield [(unfinished, frame_in(text_of(unfinished)))]


def _one_line(text: str) -> str:
    return re.sub(r"[\0-\x1f\x7f-\x9f]", lambda control: ascii(control[0])[1:-1], text)
