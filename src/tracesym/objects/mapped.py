"""Memory-mapping a symbol file, and converting its I/O and format errors to SymbolFileError."""

import mmap
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TypeAlias

from tracesym.base.errors import MalformedError, Reason, SymbolFileError, cause_of

Searchable: TypeAlias = bytes | bytearray | mmap.mmap


@contextmanager
def mapped(path: Path) -> Iterator[tuple[IO[bytes], mmap.mmap]]:
    try:
        if not path.is_file():  # Opening a pipe could block forever.
            raise SymbolFileError("cannot read: not a file")
        if not (before := path.stat()).st_size:
            raise MalformedError("it is empty")
        with path.open("rb") as file:
            # A cursor may outlive this block, so the map is closed only when it is unreferenced.
            yield file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            after = os.fstat(file.fileno())
            if (after.st_size, after.st_mtime_ns) != (before.st_size, before.st_mtime_ns):
                raise SymbolFileError("it changed while it was read", cause=Reason.UNAVAILABLE)
    except OSError as error:
        raise SymbolFileError(f"cannot read: {cause_of(error)}") from error
    except MalformedError as error:
        raise SymbolFileError(f"damaged: {cause_of(error)}") from error
