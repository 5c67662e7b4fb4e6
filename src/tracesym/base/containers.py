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
from tracesym.base.errors import InputError, OutputError, cause_of

HEAD_BYTES = 512

Names: TypeAlias = tuple[str, ...]
_Errors: TypeAlias = tuple[type[Exception], ...]


class _Codec(NamedTuple):
    entries: Callable[[Any], Iterator[tuple[str, Callable[[], Any]]]]
    """Each member's name, and how to open it."""
    errors: _Errors
    """What it raises at bad bytes."""


class Member(NamedTuple):
    """A file that is no container. Its stream is valid until the next member is asked for."""

    names: Names
    """Its path within each archive around it, outermost first."""
    head: bytes
    stream: "Stream"


class Stream(io.RawIOBase):
    """Bytes from a decoder. They end at a cut or at damage, and `fault` then says so."""

    def __init__(
        self,
        source: IO[bytes],
        errors: _Errors = (OSError,),
        check: Callable[[int], None] | None = None,
    ) -> None:
        """`errors` are the decoder's. `check` is told the size so far, and may raise."""
        self._errors = errors
        self._check, self._size = check, 0
        self.fault = ""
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
        except self._errors as error:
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
            raise InputError.about(name, f"expands past the limit of {limits.EXPANSION_RATIO}-fold")

    def walk(stream: Stream, names: Names, depth: int) -> Iterator[Member]:
        if (kind := kind_of(stream.head)) is None:
            yield Member(names, stream.head, stream)
            return
        if depth == limits.NESTING:
            raise InputError.about(name, f"archives or compression nest more than {depth} deep")
        codec = _CODECS[kind]()
        try:
            # A zip's index is at its end, so the file itself serves better than a stream of it.
            for inner_name, opener in codec.entries(stream if depth or kind != "zip" else file):
                inner_names = (*names, inner_name) if inner_name else names
                if not inner_name or not is_wanted or is_wanted(inner_names):
                    with opener() as inner:
                        check = None if is_wanted else check_expansion
                        yield from walk(Stream(inner, codec.errors, check), inner_names, depth + 1)
        except codec.errors as error:
            detail = f"a damaged or cut-off {kind}: {cause_of(error)}"
            raise InputError.about(name, detail) from error

    return walk(Stream(file), (), depth=0)


def kind_of(head: bytes) -> str | None:
    """The kind of container that starts with these bytes."""
    if head[257:262] == b"ustar":
        return "tar"
    magics = {b"PK\x03\x04": "zip", b"\x1f\x8b": "gzip", b"\x28\xb5\x2f\xfd": "zstd"}
    return next((kind for magic, kind in magics.items() if head.startswith(magic)), None)


def _gzip() -> _Codec:
    import gzip

    def entries(stream: Any) -> Any:
        yield "", partial(gzip.GzipFile, fileobj=stream, mode="rb")

    return _Codec(entries, (gzip.BadGzipFile, EOFError, zlib.error))


def _zstd() -> _Codec:
    import zstandard

    def entries(stream: Any) -> Any:
        reader = zstandard.ZstdDecompressor().stream_reader
        yield "", partial(reader, stream, read_size=1 << 13, read_across_frames=True)

    return _Codec(entries, (zstandard.ZstdError,))


def _tar() -> _Codec:
    import tarfile

    def entries(stream: Any) -> Any:
        with tarfile.open(fileobj=stream, mode="r|", bufsize=1 << 16) as archive:
            for entry in archive:
                if entry.isfile():
                    yield entry.name, partial(archive.extractfile, entry)

    # tarfile lets a bad number in a PAX header through as a ValueError.
    return _Codec(entries, (tarfile.TarError, ValueError))


def _zip() -> _Codec:
    import lzma
    import zipfile

    def entries(file: Any) -> Any:
        with _seekable(file) as whole, zipfile.ZipFile(whole) as archive:
            for entry in archive.infolist():
                if not entry.filename.endswith("/"):
                    yield entry.filename, partial(archive.open, entry)

    # Besides its own error, zipfile raises these for bad offsets, names, methods and passwords.
    stray = EOFError, OSError, RuntimeError, ValueError
    return _Codec(entries, (zipfile.BadZipFile, zlib.error, lzma.LZMAError, *stray))


@contextmanager
def _seekable(stream: Any) -> Iterator[IO[bytes]]:
    with ExitStack() as stack:
        try:
            if not stream.seekable():
                shutil.copyfileobj(stream, stream := stack.enter_context(tempfile.TemporaryFile()))
                stream.flush()
        except OSError as error:
            raise OutputError(f"cannot write a temporary file: {cause_of(error)}") from error
        yield stream


_CODECS = {"gzip": _gzip, "zstd": _zstd, "tar": _tar, "zip": _zip}
