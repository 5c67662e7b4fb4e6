"""Opening a log, or each log in an archive, as text that can be read while it still grows."""

import io
import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import chain
from typing import IO, NamedTuple, TypeAlias

from tracesym.base import containers, limits
from tracesym.base.errors import InputError, MalformedError, reading
from tracesym.base.files import StrPath, temporary_copy
from tracesym.base.text import decoded
from tracesym.crashlogs import studio, tombstone
from tracesym.crashlogs.batches import BATCH_BYTES, batches, is_idle

Log: TypeAlias = StrPath | bytes | IO[bytes]

_NOT_TEXT = re.compile(r"[\0-\x07\x0e-\x1a\ufffd]")
_MOST_SHARE_NOT_TEXT = 0.05


class LogFile(NamedTuple):
    """A file that may hold a log. Its lines must be read before the next file is requested."""

    name: str
    member: str
    """The file's path in its archive, or an empty string if the file is not in an archive."""
    is_text: bool
    """The file is text, or a protobuf tombstone, which is converted to text."""
    batches: Iterator[list[bytes]]
    """The lines, with their line ends. Each batch has the lines that were ready to be read."""
    is_protobuf: bool = False


def name_of(log: Log) -> str:
    return str(log if isinstance(log, str | os.PathLike) else getattr(log, "name", "the log"))


def files_in(log: Log) -> Iterator[LogFile]:
    """Yield a log, or each file in it if it is an archive. Both steps may raise InputError."""
    name = name_of(log)
    if isinstance(log, io.TextIOBase):
        raise InputError.about(name, "opened as text; open it with mode 'rb'")
    with reading(name), ExitStack() as stack:
        if isinstance(log, str | os.PathLike):
            log = stack.enter_context(open(log, "rb"))
        file = io.BytesIO(log) if isinstance(log, bytes) else log
        read = partial(getattr(file, "read1", file.read), BATCH_BYTES)
        if containers.kind_of(first := read()) is None:
            yield _log_file(name, "", first, iter(read, b""), partial(is_idle, file))
            return

        def copy(output: IO[bytes]) -> None:
            output.write(first)
            shutil.copyfileobj(file, output)

        (archive := stack.enter_context(temporary_copy(copy))).seek(0)
        for names, _, stream in containers.members(archive, name):
            read = partial(stream.read, BATCH_BYTES)
            path, member = "!".join((name, *names)), "".join(names[-1:])
            found = _log_file(path, member, read(), iter(read, b""), lambda: False)
            yield found._replace(batches=_then_checked(found, stream))


def _then_checked(file: LogFile, stream: containers.Stream) -> Iterator[list[bytes]]:
    yield from file.batches
    if stream.fault:
        raise InputError.about(file.name, f"it is cut short or damaged ({stream.fault})")


def _log_file(
    name: str, member: str, first: bytes, rest: Iterable[bytes], waits: Callable[[], bool]
) -> LogFile:
    pieces = chain([first], rest)
    if tombstone.recognizes(first, member):
        lines = _blaming(name, _converted(pieces, tombstone.lines_of))
        return LogFile(name, member, True, lines, is_protobuf=True)
    # A log that was truncated while it was being written starts with zeros.
    head = decoded(first.lstrip(b"\0")[: containers.HEAD_BYTES])
    if studio.recognizes(first):
        return LogFile(name, member, True, _blaming(name, _converted(pieces, studio.lines_of)))
    is_text = len(_NOT_TEXT.findall(head)) <= _MOST_SHARE_NOT_TEXT * len(head)
    is_text &= bool(head or not first)
    return LogFile(name, member, is_text, _blaming(name, batches(pieces, waits)))


def _blaming(name: str, lines: Iterator[list[bytes]]) -> Iterator[list[bytes]]:
    try:
        with reading(name):
            yield from lines
    except MalformedError as error:
        raise InputError.about(name, str(error)) from error


def _converted(
    pieces: Iterable[bytes], lines_of: Callable[[bytes], Iterator[str]]
) -> Iterator[list[bytes]]:
    content = bytearray()
    for piece in pieces:
        content += piece
        if len(content) > limits.PACKET_BYTES:
            raise MalformedError(
                "it exceeds the limit on the size of a tombstone or an exported log"
            )
    yield [f"{line}\n".encode(errors="replace") for line in lines_of(bytes(content))]
