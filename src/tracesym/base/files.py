"""Writing a file so that it is either complete or untouched."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TypeAlias

from tracesym.base.errors import OutputError, cause_of

StrPath: TypeAlias = str | os.PathLike[str]
Destination: TypeAlias = StrPath | IO[bytes]


@contextmanager
def writing(destination: Destination) -> Iterator[IO[bytes]]:
    """Open a destination. A path gets its new content only if the block succeeds."""
    try:
        if not isinstance(destination, str | os.PathLike):
            yield destination
            destination.flush()
        elif (path := Path(destination)).exists() and not path.is_file():
            # A device or a pipe, such as /dev/null, must not be replaced.
            with path.open("wb") as stream:
                yield stream
        else:
            with replacing(Path(os.path.realpath(path))) as stream:
                yield stream
    except BrokenPipeError:
        raise  # The reader has all it wants, which is not a fault of the output.
    except OSError as error:
        is_path = isinstance(destination, str | os.PathLike)
        name = destination if is_path else getattr(destination, "name", "the output")
        raise OutputError(f"{name}: cannot write: {cause_of(error)}") from error


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Write beside the path, then rename. Raises OSError."""
    draft = path.with_name(f".tracesym-{os.urandom(6).hex()}.tmp")
    try:
        with draft.open("xb+") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
