"""The table of symbol file formats, and the code that identifies and describes a symbol file."""

import zlib
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple, Protocol

from tracesym.base.cache import Cache
from tracesym.base.containers import HEAD_BYTES
from tracesym.base.errors import Reason, SymbolFileError, TracesymError
from tracesym.model.frames import Mapping
from tracesym.model.lookups import Answer, Request
from tracesym.model.symbol_files import Description, Layout, Richness
from tracesym.objects import breakpad, elf, macho, unknown
from tracesym.objects.build_id import is_same_build
from tracesym.objects.mapped import mapped


class SymbolFormat(Protocol):
    MAGICS: tuple[bytes, ...]
    """The byte strings that a file of this format may start with."""
    TAKES_ANY_SYMBOLIZER: bool
    """If false, files of this format use the built-in symbolizer even if another was chosen."""

    def build_ids(self, file: IO[bytes]) -> list[bytes]:
        """Quickly read a symbol file's build ids. Raises MalformedError if it is truncated."""

    def describe(self, path: Path) -> list[Description]:
        """Describe each binary in a symbol file, at least one. Raises SymbolFileError."""

    def addresses_of(
        self, rel_pcs: list[int], mapping: Mapping, layout: Layout | None
    ) -> Sequence[int | None]:
        """Return the address to look up for each frame, or None if it is outside the code."""

    def lookup(self, request: Request, path: Path) -> Sequence[Answer]:
        """Return the functions and lines at each requested address. Raises SymbolFileError."""


FORMATS: list[SymbolFormat] = [elf, breakpad, macho]


class SymbolFile(NamedTuple):
    path: Path
    origin: str
    format: SymbolFormat
    build_id: bytes
    richness: Richness
    layout: Layout | None
    is_go: bool
    functions: range = range(0)


def format_of(head: bytes) -> SymbolFormat | None:
    return next((known for known in FORMATS if head.startswith(known.MAGICS)), None)


def format_at(path: Path) -> SymbolFormat:
    with mapped(path) as (_, content):
        return format_of(content[:HEAD_BYTES]) or unknown


def inspect(
    path: Path, origin: str, wanted: bytes = b"", cache: Cache | None = None
) -> Iterator[SymbolFile]:
    """Yield a symbol file, then the file that its `.gnu_debuglink` names. Raises SymbolFileError.

    If the file holds several binaries, prefer the one whose build id is `wanted`.
    """
    file, link = _describe(path, origin, wanted, cache)
    yield file
    if link and file.richness < Richness.DWARF:
        name, checksum = link
        for folder in (path.parent, path.parent / ".debug"):
            # Use only the link's base name, so that the link cannot point outside these folders.
            yield from _linked(file, folder / Path(name).name, checksum)


def checksum_of(path: Path) -> int:
    with mapped(path) as (_, content):
        return zlib.crc32(content)


@contextmanager
def catch_internal_errors() -> Iterator[None]:
    """Convert an unexpected exception to a SymbolFileError that reports a bug in tracesym."""
    try:
        yield
    except (TracesymError, MemoryError, CancelledError):
        raise
    except Exception as error:
        message = f"a fault in tracesym while reading it: {error!r}"
        raise SymbolFileError(message, cause=Reason.INTERNAL_ERROR) from error


def _linked(file: SymbolFile, path: Path, checksum: int) -> Iterator[SymbolFile]:
    with suppress(SymbolFileError):
        linked = _describe(path, str(path))[0]
        has_ids = file.build_id and linked.build_id
        if linked.build_id == file.build_id if has_ids else checksum_of(path) == checksum:
            yield linked._replace(build_id=file.build_id)


def _describe(
    path: Path, origin: str, wanted: bytes = b"", cache: Cache | None = None
) -> tuple[SymbolFile, tuple[str, int] | None]:
    with catch_internal_errors():
        if (symbol_format := format_at(path)) is elf and cache and cache.is_lasting:
            builds = cache.remembered(("headers", *cache.key_of(path)), partial(elf.describe, path))
        else:
            builds = symbol_format.describe(path)
    chosen = next((build for build in builds if is_same_build(build.build_id, wanted)), builds[0])
    build_id, richness, layout, link, is_go, functions = chosen
    file = SymbolFile(path, origin, symbol_format, build_id, richness, layout, is_go, functions)
    return file, link
