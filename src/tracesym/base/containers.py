"""Unpacking nested archives and compressed files, which are recognized by their content."""

import bz2
import gzip
import io
import lzma
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import IO, Any, NamedTuple, TypeAlias

import zstandard

from tracesym.base import limits
from tracesym.base.errors import InputError, cause_of
from tracesym.base.files import temporary_copy

HEAD_BYTES = 512
_MAGICS = {
    b"PK\x03\x04": "zip",
    b"\x1f\x8b": "gzip",
    b"\x28\xb5\x2f\xfd": "zstd",
    b"\xfd7zXZ\0": "xz",
    b"!<arch>\ndebian-binary": "deb",
} | {b"BZh%d1AY&SY" % level: "bzip2" for level in range(1, 10)}
# Opening a member or a container is charged this many bytes against the expansion limit,
# so that an archive of countless empty files reaches the limit too.
_MEMBER_COST_BYTES, _CONTAINER_COST_BYTES = 1 << 11, 1 << 15

Names: TypeAlias = tuple[str, ...]
_Entries: TypeAlias = Iterator[tuple[str, Callable[[], Any]]]
"""An archive's members, as pairs of a name and a function that opens the member."""
_Errors: TypeAlias = tuple[type[Exception], ...]


class UnreadError(InputError):
    """The file may be valid, but it is packed in a way that tracesym does not support."""


class _Codec(NamedTuple):
    entries: Callable[[Any], _Entries]
    errors: _Errors
    """The exceptions that the decoder raises on corrupt data."""


class Member(NamedTuple):
    """A file that is not a container. Its stream is valid until the next member is requested."""

    names: Names
    """The member's path within each enclosing archive, outermost first."""
    head: bytes
    stream: "Stream"


class Stream(io.RawIOBase):
    """A stream of unpacked bytes. It ends at truncated or damaged data, and `fault` says why."""

    def __init__(
        self,
        source: IO[bytes],
        errors: _Errors = (OSError,),
        check: Callable[[int], None] | None = None,
    ) -> None:
        """Wrap `source`, catching `errors`. Each read's size goes to `check`, which may raise."""
        self._errors = errors
        self._check = check
        self.fault = ""
        # read1 returns the bytes decoded before a truncation; read would discard them.
        self._read: Callable[[int], bytes] = getattr(source, "read1", source.read)
        self._file = source if check is None and source.seekable() else None
        self._unread = b""
        self.head = self._unread = self.read(HEAD_BYTES)

    def read1(self, size: int = -1) -> bytes:
        return self.read(size)

    def readable(self) -> bool:
        return True

    def skip(self, size: int) -> bool:
        """Skip `size` bytes, or return False at EOF. The decompression limit counts 1/4 of them."""
        size, self._unread = size - len(self._unread[:size]), self._unread[size:]
        if self._file:
            position, end = self._file.tell(), self._file.seek(0, io.SEEK_END)
            return self._file.seek(min(position + size, end)) == position + size
        while size and (piece := self.read(min(size, 1 << 20))):
            size -= len(piece)
            if self._check:
                self._check(-len(piece) * 3 // 4)
        return not size

    def whole(self) -> AbstractContextManager[IO[bytes]]:
        """Return the whole stream as a seekable file. Call this before reading anything."""
        return nullcontext(self._file) if self._file else _seekable(self)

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
                if self._check:
                    self._check(len(piece))
        except self._errors as error:
            self.fault = cause_of(error)
        return b"".join(filter(None, pieces))


def members(
    file: IO[bytes],
    name: str,
    is_wanted: Callable[[Names], bool] | None = None,
    ratio: int = limits.EXPANSION_RATIO,
) -> Iterator[Member]:
    """Yield the files inside a seekable `file` in stored order, or `file` if it is not a container.

    All the bytes read from the members, at any depth, count toward one expansion limit.
    """
    spent = furthest = 0

    def spend(size: int) -> None:
        nonlocal spent, furthest
        spent, furthest = spent + size, max(furthest, file.tell())
        if spent > limits.EXPANSION_SLACK_BYTES + ratio * furthest:
            raise InputError.about(name, f"expands past the limit of {ratio:,}-fold")

    def walk(stream: Stream, names: Names, depth: int) -> Iterator[Member]:
        if (kind := kind_of(stream.head)) is None:
            yield Member(names, stream.head, stream)
            return
        if depth == limits.NESTING:
            raise InputError.about(name, f"archives or compression nest more than {depth} deep")
        spend(_CONTAINER_COST_BYTES)
        codec = _CODECS[kind]
        try:
            # A zip's index is at its end, so an outermost zip is read from the seekable file.
            for inner_name, opener in codec.entries(stream if depth or kind != "zip" else file):
                inner_names = (*names, inner_name) if inner_name else names
                if not inner_name or not is_wanted or is_wanted(inner_names):
                    with opener() as inner:
                        spend(_MEMBER_COST_BYTES)
                        yield from walk(Stream(inner, codec.errors, spend), inner_names, depth + 1)
        except NotImplementedError as error:
            raise UnreadError.about(name, f"its {kind} uses {error}, which is not read") from error
        except codec.errors as error:
            detail = f"a damaged or cut-off {kind}: {cause_of(error)}"
            raise InputError.about(name, detail) from error

    return walk(Stream(file), (), depth=0)


def kind_of(head: bytes) -> str | None:
    """Return the kind of container that starts with these bytes, or None."""
    if head[257:262] == b"ustar":
        return "tar"
    if head.startswith(tuple(_MAGICS)):
        return next(kind for magic, kind in _MAGICS.items() if head.startswith(magic))
    return None


@contextmanager
def compressing(output: IO[bytes], kind: str | None) -> Iterator[IO[bytes]]:
    """Yield a stream that writes to `output`, compressing if `kind` names a compression format."""
    packed: Any = nullcontext(output)
    if kind == "zstd":
        packed = zstandard.ZstdCompressor().stream_writer(output, closefd=False)
    elif kind == "gzip":
        packed = gzip.GzipFile("", "wb", 6, output, mtime=0)
    elif kind in ("xz", "bzip2"):
        packed = (lzma if kind == "xz" else bz2).open(output, "wb")
    with packed as stream:
        yield stream


def _compressed(open_stream: Callable[[Any], Any]) -> Callable[[Any], _Entries]:
    """Treat a compressed file as a container with one unnamed member."""
    return lambda stream: iter([("", partial(open_stream, stream))])


def _open_zstd(stream: Any) -> Any:
    decompressor = zstandard.ZstdDecompressor()
    return decompressor.stream_reader(stream, read_size=1 << 13, read_across_frames=True)


def _deb_entries(stream: Any) -> _Entries:
    """A Debian package is an `ar` archive, whose member `data.tar.*` has the files."""
    stream.read(8)
    while len(header := stream.read(60)) == 60:
        name, size = header[:16].decode().rstrip(" /"), int(header[48:58])
        if name.startswith("data.tar"):
            yield name, partial(nullcontext, stream)  # The members after data.tar are not needed.
            return
        stream.read(min(abs(size) + size % 2, limits.PACKET_BYTES))


def _tar_entries(stream: Any) -> _Entries:
    with tarfile.open(fileobj=stream, mode="r|", bufsize=1 << 16) as archive:
        for entry in archive:
            if entry.isfile():
                yield entry.name, partial(archive.extractfile, entry)


def _zip_entries(file: Any) -> _Entries:
    methods = zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA
    with _seekable(file) as whole, zipfile.ZipFile(whole) as archive:
        unread = ""
        for entry in archive.infolist():
            if entry.flag_bits & 1:
                unread = "a password"
            elif entry.compress_type not in methods:
                unread = "Deflate64 or another rare compression"
            elif not entry.filename.endswith("/"):
                yield entry.filename, partial(archive.open, entry)
        if unread:
            raise NotImplementedError(unread)


@contextmanager
def _seekable(stream: Any) -> Iterator[IO[bytes]]:
    if stream.seekable():
        yield stream
        return
    with temporary_copy(partial(shutil.copyfileobj, stream)) as copy:
        yield copy


# Besides its own error, zipfile raises these for bad offsets, names, methods and passwords.
_STRAY_ZIP_ERRORS = zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError, ValueError
_CODECS = {
    "gzip": _Codec(_compressed(gzip.open), (gzip.BadGzipFile, EOFError, zlib.error)),
    "zstd": _Codec(_compressed(_open_zstd), (zstandard.ZstdError,)),
    "xz": _Codec(_compressed(lzma.open), (lzma.LZMAError, EOFError)),
    "bzip2": _Codec(_compressed(bz2.open), (OSError, EOFError)),
    # tarfile lets a bad number in a PAX header through as a ValueError.
    "tar": _Codec(_tar_entries, (tarfile.TarError, ValueError)),
    "zip": _Codec(_zip_entries, (zipfile.BadZipFile, *_STRAY_ZIP_ERRORS)),
    "deb": _Codec(_deb_entries, (ValueError,)),
}
