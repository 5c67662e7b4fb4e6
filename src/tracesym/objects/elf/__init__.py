"""ELF files."""

from collections.abc import Sequence
from pathlib import Path
from typing import IO

from tracesym.base import magics
from tracesym.base.errors import MalformedError
from tracesym.model.lookups import Answer, Request
from tracesym.model.symbol_files import Description
from tracesym.objects.addresses import to_vaddrs
from tracesym.objects.build_id import read_build_id
from tracesym.objects.elf.answers import answers
from tracesym.objects.elf.file import open_elf

MAGICS: tuple[bytes, ...] = (magics.ELF,)
TAKES_ANY_SYMBOLIZER = True
addresses_of = to_vaddrs


def build_ids(file: IO[bytes]) -> list[bytes]:
    if (build_id := read_build_id(file)) is None:
        raise MalformedError("not a whole little-endian ELF file")
    return [build_id]


def describe(path: Path) -> list[Description]:
    with open_elf(path) as elf:
        return [Description(elf.build_id, elf.richness, elf.layout, elf.debug_link, elf.is_go)]


def lookup(request: Request, path: Path) -> Sequence[Answer]:
    return answers(request, path)
