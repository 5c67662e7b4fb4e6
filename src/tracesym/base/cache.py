"""The user's cache folder, which holds records and whole files. Any entry is safe to lose.

Each entry is written under a temporary name and then renamed, so concurrent or killed runs never
leave a partial entry. An entry that fails its integrity check counts as absent.
"""

import hashlib
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import IO, Any, TypeVar

import pycxxfilt

from tracesym.base import limits
from tracesym.base.cache_records import parts_of, read_record, write_parts
from tracesym.base.errors import OutputError, cause_of
from tracesym.base.files import StrPath, replacing

_Record = TypeVar("_Record")
_IN_USE_SECONDS = 600
_ONLY_THE_OWNER = 0o600


class Cache:
    """A disk cache keyed by tuples of simple values. With no folder, nothing outlasts the run."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._scratch: Path | None = None
        self._has_grown = False
        self._file_keys: dict[object, tuple[object, ...]] = {}

    @staticmethod
    @contextmanager
    def opened(place: bool | StrPath) -> Iterator["Cache"]:
        """Open the cache in `place`: a folder, True for the default folder, or False for none."""
        if place is True:
            import platformdirs

            place = os.environ.get("TRACESYM_CACHE_DIR") or platformdirs.user_cache_dir("tracesym")
        # Only this subfolder is pruned, because the user's folder may hold unrelated files.
        cache = Cache(Path(place, "entries") if place else None)
        try:
            yield cache
        finally:
            if cache._scratch:
                shutil.rmtree(cache._scratch, ignore_errors=True)
            if cache._has_grown:
                cache._prune()

    @property
    def is_lasting(self) -> bool:
        return self._folder is not None

    def load(self, key: tuple[object, ...]) -> Any:
        """Return the record stored under `key`, or None if it is missing or damaged."""
        if self._folder is None:
            return None
        path, record = self._folder / _name(key), None
        with suppress(OSError):
            with path.open("rb") as file:
                record = read_record(file)
            os.utime(path)  # Pruning removes the least recently used entries first.
        return record

    def store(self, key: tuple[object, ...], record: object) -> None:
        """Store a record. Write errors are ignored, since a missing entry only costs time."""
        if self._folder is None:
            return
        if sum(map(len, parts := parts_of(record))) > limits.CACHE_RECORD_BYTES:
            return
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            self._has_grown = True
            # A record needs no fsync, because its checksums reveal damage from a power cut.
            with replacing(self._folder / _name(key), waits_for_disk=False) as stream:
                _make_private(stream)
                write_parts(parts, stream)

    def remembered(self, key: tuple[object, ...], make: Callable[[], _Record]) -> _Record:
        """Return the record under `key`. If there is none, make and store it."""
        record: _Record | None = self.load(key)
        if record is None:
            self.store(key, record := make())
        return record

    def key_of(self, path: Path) -> tuple[object, ...]:
        """Return a key that changes with a file's content, and with tracesym's code."""
        identity = path.absolute(), signature_of(path.stat())
        if identity not in self._file_keys:
            self._file_keys[identity] = code_version(), *_content_signature(path)
        return self._file_keys[identity]

    def file(self, key: tuple[object, ...], fill: Callable[[IO[bytes]], None]) -> Path:
        """Return a cached file's path. If absent, `fill` writes it. No partial file is kept."""
        name = f"{_name(key)}.file"
        if self._folder is not None:
            with suppress(OSError):
                if self.load(key) == _signature(self._folder / name):
                    return self._folder / name
            with suppress(OSError):
                self._folder.mkdir(parents=True, exist_ok=True)
                with replacing(self._folder / name) as stream:
                    _make_private(stream)
                    fill(stream)
                self.store(key, _signature(self._folder / name))
                return self._folder / name
        try:
            self._scratch = self._scratch or Path(tempfile.mkdtemp(prefix="tracesym-"))
            if not (path := self._scratch / name).exists():
                with replacing(path) as stream:
                    fill(stream)
        except OSError as error:
            raise OutputError(f"cannot write a temporary file: {cause_of(error)}") from error
        return path

    def _prune(self) -> None:
        assert self._folder
        entries: dict[str, list[tuple[Path, os.stat_result]]] = {}
        with suppress(OSError):
            for path in self._folder.iterdir():
                with suppress(OSError):  # Another run may have renamed the file meanwhile.
                    status = path.stat()
                    entries.setdefault(path.stem, []).append((path, status))
        total = sum(status.st_size for parts in entries.values() for _, status in parts)
        last_used = {stem: max(s.st_mtime for _, s in parts) for stem, parts in entries.items()}
        for stem in sorted(entries, key=last_used.__getitem__):
            is_idle = last_used[stem] < time.time() - _IN_USE_SECONDS
            for path, status in entries[stem]:
                is_surplus = total > limits.CACHE_BYTES and (is_idle or not path.suffix)
                if is_surplus or (is_idle and path.suffix == ".tmp"):
                    with suppress(OSError):
                        path.unlink()
                        total -= status.st_size


@cache
def code_version() -> str:
    """Return a hash that changes with tracesym's code or its demangler, even between releases."""
    files = [pycxxfilt.__file__]
    for folder, children, names in os.walk(Path(__file__).parents[1]):
        children[:] = set(children) - {"__pycache__"}
        files += (os.path.join(folder, name) for name in names if name.endswith(".py"))
    return _name((__file__, *sorted(map(_signature, files))))


def signature_of(status: os.stat_result) -> tuple[int, ...]:
    """Return a file's size, times and inode. On Windows, an edit may leave them all unchanged."""
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def _content_signature(path: Path) -> tuple[object, ...]:
    """Return a value that changes with a file's content, even if its size and mtime are kept."""
    if sys.platform != "win32":
        return signature_of(path.stat())
    with path.open("rb") as file:  # On Windows, st_ctime is only the time of creation.
        return (hashlib.file_digest(file, "sha1").digest(),)


def _make_private(stream: IO[bytes]) -> None:
    """An entry may hold a trace or a private build's symbols. Some file systems have no modes."""
    with suppress(OSError):
        os.chmod(stream.name, _ONLY_THE_OWNER)


def _name(key: tuple[object, ...]) -> str:
    """Hash a key with the Python version, since a record may not load in another version."""
    return hashlib.sha256(ascii((sys.version_info[:2], key)).encode()).hexdigest()[:40]


def _signature(path: StrPath) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns
