"""Opening a candidate to see what it is."""

import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tracesym.base.containers import HEAD_BYTES
from tracesym.base.errors import SymbolFileError
from tracesym.model.symbol_files import Layout, Richness
from tracesym.objects.breakpad import read_module_id
from tracesym.objects.mapped import mapped


class SymbolFile(NamedTuple):
    path: Path
    origin: str
    build_id: bytes
    richness: Richness
    layout: Layout | None
    """A Breakpad file has none."""


def inspect(path: Path, origin: str) -> Iterator[SymbolFile]:
    """The file, and then the one that its debug link leads to. Raises SymbolFileError."""
    file, link = _describe(path, origin)
    yield file
    if link and file.richness < Richness.DWARF:
        name, checksum = link
        for folder in (path.parent, path.parent / ".debug"):
            # The link is a bare name. Whatever it says, it stays in the file's own folder.
            yield from _linked(file, folder / Path(name).name, checksum)


def checksum_of(path: Path) -> int:
    with mapped(path) as (_, content):
        return zlib.crc32(content)


def _linked(file: SymbolFile, path: Path, checksum: int) -> Iterator[SymbolFile]:
    try:
        linked = _describe(path, str(path))[0]
        has_ids = file.build_id and linked.build_id
        if linked.build_id == file.build_id if has_ids else checksum_of(path) == checksum:
            yield linked._replace(build_id=file.build_id)
    except SymbolFileError:
        return


def _describe(path: Path, origin: str) -> tuple[SymbolFile, tuple[str, int] | None]:
    from tracesym.objects.elf.file import Elf

    with mapped(path) as (file, content):
        if module_id := read_module_id(content[:HEAD_BYTES]):
            return SymbolFile(path, origin, module_id, Richness.BREAKPAD, None), None
        elf = Elf(file, content)
        return SymbolFile(path, origin, elf.build_id, elf.richness, elf.layout), elf.debug_link
