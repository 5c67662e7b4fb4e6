"""The source of an input's bytes, in a form that can be read more than once."""

import io
import os
import shutil
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple, Protocol, TypeAlias, runtime_checkable

from tracesym.base import containers
from tracesym.base.cache import Cache
from tracesym.base.containers import Member
from tracesym.base.errors import InputError, cause_of, reading
from tracesym.base.files import StrPath
from tracesym.model.frame_table import FramePreview
from tracesym.model.notices import Notice, Progress, no_progress
from tracesym.model.recorded_files import RecordedFiles


@runtime_checkable
class _Message(Protocol):
    def SerializeToString(self) -> bytes: ...  # noqa: N802


Source: TypeAlias = StrPath | bytes | bytearray | memoryview | IO[bytes] | _Message


class Opened(NamedTuple):
    """An input after decompression and unpacking."""

    origin: "Origin"
    members: Iterator[Member]
    report: Callable[[], None]
    """A callback that reports the progress of the read."""
    listing: Sequence[Member] = ()
    """The name and first bytes of each file in the input. Their streams cannot be read."""
    notices: Sequence[Notice] = ()
    """Notices about archive members that are skipped because they are in other formats."""
    files: RecordedFiles | None = None
    progress: Progress = no_progress
    cache: Cache | None = None
    look_ahead: Callable[[FramePreview], None] | None = None
    """A callback that starts to look up the predicted frames while the input is read."""

    def only_member(self) -> Member:
        """Return the input's only file. Refuse several, whose pids and times are unrelated."""
        if len(self.listing) > 1:
            raise InputError.about(
                self.origin.name, "holds several recordings; unpack and merge them"
            )
        return next(self.members)


class _OwnPosition(io.RawIOBase):
    """A view of a shared file with its own position, so that several threads can read at once."""

    _lock = threading.Lock()

    def __init__(self, shared: IO[bytes]) -> None:
        self._shared = shared
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        with self._lock:
            self._shared.seek(self._position)
            self._position = self._shared.seek(offset, whence)
        return self._position

    def readinto(self, buffer: Any) -> int:
        with self._lock:
            self._shared.seek(self._position)
            piece = self._shared.read(len(buffer))
        buffer[: len(piece)] = piece
        self._position += len(piece)
        return len(piece)


def name_of(source: object) -> str:
    if isinstance(source, str | os.PathLike):
        return str(os.fspath(source))
    return str(getattr(source, "name", "the trace"))


class Origin:
    """A re-readable input. A file is read in place, and a stream is copied first."""

    def __init__(self, source: Source) -> None:
        self.name = name_of(source)
        self.path: Path | None = None
        self._copy: IO[bytes] = io.BytesIO()
        try:
            self._adopt(source)
            self._version = self._current_version()
        except OSError as error:
            raise InputError.about(self.name, f"cannot read: {cause_of(error)}") from error

    @property
    def size(self) -> int:
        return self._version[0]

    @property
    def packing(self) -> str | None:
        """The kind of compression or archive around the whole file, or None if it has none."""
        with self.opened() as file:
            return containers.kind_of(file.read(containers.HEAD_BYTES))

    @contextmanager
    def opened(self) -> Iterator[IO[bytes]]:
        if self.path is None:
            yield io.BufferedReader(_OwnPosition(self._copy))
            return
        self.check_unchanged()
        with reading(self.name):
            stream = self.path.open("rb")
        with stream:
            yield stream

    def check_unchanged(self) -> None:
        with reading(self.name):
            if self.path and self._current_version() != self._version:
                raise InputError.about(self.name, "changed since it was loaded; load it again")

    @contextmanager
    def unwrapped(self, progress: Progress = no_progress) -> Iterator[Opened]:
        with self.opened() as file:
            members = containers.members(file, self.name)
            yield Opened(self, members, lambda: progress("Reading", file.tell(), self.size))

    def _adopt(self, source: Source) -> None:
        if isinstance(source, str | os.PathLike):
            if Path(source).is_file():
                self.path = Path(source).absolute()
            else:
                with Path(source).open("rb") as pipe:
                    self._spool(pipe)
        elif isinstance(source, bytes | bytearray | memoryview):
            self._copy = io.BytesIO(source)
        elif isinstance(source, _Message):
            self._copy = io.BytesIO(source.SerializeToString())
        else:
            if isinstance(source, io.TextIOBase):
                raise InputError.about(self.name, "opened as text; open it with mode 'rb'")
            self._spool(source)

    def _spool(self, stream: IO[bytes]) -> None:
        self._copy = tempfile.SpooledTemporaryFile(16 << 20)  # noqa: SIM115
        weakref.finalize(self, self._copy.close)
        shutil.copyfileobj(stream, self._copy)

    def _current_version(self) -> tuple[int, int]:
        if self.path is None:
            return self._copy.seek(0, os.SEEK_END), 0
        status = self.path.stat()
        return status.st_size, status.st_mtime_ns
