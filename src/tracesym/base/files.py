"""Writing a file so that it is either complete or untouched."""

import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, TypeAlias

from tracesym.base import magics
from tracesym.base.errors import OutputError, cause_of, is_closed_pipe

StrPath: TypeAlias = str | os.PathLike[str]
Destination: TypeAlias = StrPath | IO[bytes]
_HPROF_NAME = re.compile(r"\.hprof(\.(\d+|gz|zst|xz|bz2|zip))*$", re.IGNORECASE)


@contextmanager
def writing(
    destination: Destination, last_check: Callable[[], None] = lambda: None
) -> Iterator[IO[bytes]]:
    """Open an output. A path is replaced only if the `with` block and `last_check` succeed."""
    try:
        if not isinstance(destination, str | os.PathLike):
            yield destination
            destination.flush()
        elif (descriptor := _descriptor_named(path := Path(destination))) is not None:
            with open(descriptor, "wb", closefd=False) as stream:  # The shell may be appending.
                yield stream
        elif path.exists() and not path.is_file():
            # A device or a pipe, such as /dev/null, must not be replaced.
            with path.open("wb") as stream:
                yield stream
        elif _holds_symbols(path):
            raise OutputError(f"{path}: is a program or a symbol file, and will not be overwritten")
        else:
            with replacing(Path(os.path.realpath(path)), last_check) as stream:
                yield stream
    except OSError as error:
        is_path = isinstance(destination, str | os.PathLike)
        if isinstance(error, BrokenPipeError) or (is_closed_pipe(error) and not is_path):
            raise  # The reader closed the pipe, which is not an output error.
        name = destination if is_path else getattr(destination, "name", "the output")
        raise OutputError(f"{name}: cannot write: {cause_of(error)}") from error


@contextmanager
def replacing(
    path: Path, last_check: Callable[[], None] = lambda: None, waits_for_disk: bool = True
) -> Iterator[IO[bytes]]:
    """Write a temporary file beside `path`, then rename it to `path`. Raise OSError on failure."""
    draft = path.with_name(f".tracesym-{os.urandom(6).hex()}.tmp")
    try:
        with draft.open("xb+") as stream:
            yield stream
            stream.flush()
            if waits_for_disk:
                os.fsync(stream.fileno())
        if path.exists() and os.name != "nt":  # Windows cannot delete a read-only draft.
            shutil.copymode(path, draft)
        last_check()
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def temporary_copy(fill: Callable[[IO[bytes]], None]) -> Iterator[IO[bytes]]:
    """Yield a temporary file written by `fill`. Raise OutputError if, say, the disk is full."""
    with ExitStack() as stack:
        try:
            copy = tempfile.TemporaryFile()  # noqa: SIM115
            stack.callback(_close_quietly, copy)
            fill(copy)
            copy.flush()
        except OSError as error:
            raise OutputError(f"cannot write a temporary file: {cause_of(error)}") from error
        yield copy


def hprof_files_in(folder: StrPath) -> list[Path]:
    """Return a folder's heap dumps, which may be compressed, but not checksums or indexes."""
    return sorted(path for path in Path(folder).glob("[!.]*") if _HPROF_NAME.search(path.name))


def is_same_file(one: StrPath | int, other: StrPath | int) -> bool:
    """Return whether two paths or descriptors name one file. Raises OSError."""
    first, second = os.stat(one), os.stat(other)
    if first.st_ino:
        return os.path.samestat(first, second)
    if isinstance(one, int) or isinstance(other, int):
        return False
    return Path(one).resolve() == Path(other).resolve()  # Some Windows drives number no files.


def _close_quietly(file: IO[bytes]) -> None:
    with suppress(OSError):  # close() retries any write that failed on a full disk.
        file.close()


def _descriptor_named(path: Path) -> int | None:
    """Return the file descriptor that a path such as /dev/stdout refers to, or None."""
    for _ in range(8):
        if path.name.isdecimal() and path.parent.resolve() == Path("/dev/fd").resolve():
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


def _holds_symbols(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return file.read(32).startswith(magics.PROGRAMS_AND_SYMBOLS)
    return False
