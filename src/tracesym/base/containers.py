"""Unwrapping gzip, zstd, zip and tar, by content and to any sensible depth."""

import io
import shutil
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import IO, Any, NamedTuple, TypeAlias

from tracesym.base import limits
from tracesym.base.errors import InputError, cause_of

HEAD_BYTES = 512

Names: TypeAlias = tuple[str, ...]
_Entries: TypeAlias = Iterator[tuple[str, Callable[[], Any]]]


class Member(NamedTuple):
    """A file that is no container. Its stream is valid until the next member is asked for."""

    names: Names
    """Its path within each archive around it, outermost first."""
    head: bytes
    stream: "Stream"


class Stream(io.RawIOBase):
    """Bytes from a decoder. They end at a cut or at damage, and `fault` then says so."""

    def __init__(
        self, source: IO[bytes], is_file: bool = False, check: Callable[[int], None] | None = None
    ) -> None:
        """`check` is told the size so far, and may raise."""
        self._check, self._size = check, 0
        self.fault = ""
        self.file = source if is_file else None
        """The same bytes as a seekable file, if they are one."""
        # read1 hands over what was decoded before a cut; read would discard it.
        self._read: Callable[[int], bytes] = getattr(source, "read1", source.read)
        self._unread = b""
        self.head = self._unread = self.read(HEAD_BYTES)

    def read1(self, size: int = -1) -> bytes:
        return self.read(size)

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        if size < 0:
            return b"".join(iter(lambda: self.read(1 << 20), b""))
        pieces = [self._unread[:size]]
        self._unread = self._unread[size:]
        size -= len(pieces[0])
        try:
            while size and not self.fault and (piece := self._read(min(size, 1 << 22))):
                pieces.append(piece)
                size -= len(piece)
                self._size += len(piece)
                if self._check:
                    self._check(self._size)
        except Exception as error:
            if not _is_decoder_error(error):
                raise
            self.fault = cause_of(error)
        return b"".join(filter(None, pieces))


def members(
    file: IO[bytes], name: str, is_wanted: Callable[[Names], bool] | None = None
) -> Iterator[Member]:
    """The files inside a seekable `file`, in stored order; just itself if it is no container.

    With no `is_wanted` everything will be read, so the limit on expansion applies.
    """

    def check_expansion(size: int) -> None:
        if size > limits.EXPANSION_SLACK_BYTES + limits.EXPANSION_RATIO * file.tell():
            raise InputError(f"{name}: expands past the limit of {limits.EXPANSION_RATIO}-fold")

    def walk(stream: Stream, names: Names, depth: int) -> Iterator[Member]:
        if (kind := kind_of(stream.head)) is None:
            yield Member(names, stream.head, stream)
            return
        if depth == limits.NESTING:
            raise InputError(f"{name}: archives or compression nest more than {depth} deep")
        with _blaming(name, kind):
            for inner_name, opener in _OPENERS[kind](stream):
                inner_names = (*names, inner_name) if inner_name else names
                if not inner_name or not is_wanted or is_wanted(inner_names):
                    with opener() as inner:
                        check = None if is_wanted else check_expansion
                        yield from walk(Stream(inner, check=check), inner_names, depth + 1)

    return walk(Stream(file, is_file=True), (), depth=0)


def kind_of(head: bytes) -> str | None:
    """The kind of container that starts with these bytes."""
    if head[257:262] == b"ustar":
        return "tar"
    magics = {b"PK\x03\x04": "zip", b"\x1f\x8b": "gzip", b"\x28\xb5\x2f\xfd": "zstd"}
    return next((kind for magic, kind in magics.items() if head.startswith(magic)), None)


@contextmanager
def _blaming(name: str, kind: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if not _is_decoder_error(error):
            raise
        raise InputError(f"{name}: a damaged or cut-off {kind}: {cause_of(error)}") from error


def _is_decoder_error(error: Exception) -> bool:
    """Each codec has its own errors, and naming them all would mean importing them all."""
    codec = type(error).__module__.partition(".")[0]
    return codec in {"isal", "_lzma", "tarfile", "zipfile", "zstandard", "zstd"} or isinstance(
        error, OSError | EOFError | RuntimeError | UnicodeError | ValueError | zlib.error
    )


def _gzip(stream: Any) -> _Entries:
    import gzip

    yield "", partial(gzip.GzipFile, fileobj=stream, mode="rb")


def _zstd(stream: Any) -> _Entries:
    import zstandard

    yield (
        "",
        partial(
            zstandard.ZstdDecompressor().stream_reader,
            stream,
            read_size=1 << 13,
            read_across_frames=True,
        ),
    )


def _tar(stream: Any) -> _Entries:
    import tarfile

    with tarfile.open(fileobj=stream, mode="r|", bufsize=1 << 16) as archive:
        for entry in archive:
            if entry.isfile():
                yield entry.name, partial(archive.extractfile, entry)


def _zip(stream: Any) -> _Entries:
    import zipfile

    with ExitStack() as stack:
        if (file := stream.file) is None:  # A zip's index is at its end.
            file = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(stream, file)
        archive = stack.enter_context(zipfile.ZipFile(file))
        for entry in archive.infolist():
            if not entry.filename.endswith("/"):
                yield entry.filename, partial(archive.open, entry)


_OPENERS = {"gzip": _gzip, "zstd": _zstd, "tar": _tar, "zip": _zip}
