"""Reading ELF symbol files."""

from collections.abc import Sequence
from pathlib import Path
from typing import IO

from tracesym.base import magics
from tracesym.model.lookups import Answer, Request
from tracesym.model.symbol_files import Description
from tracesym.objects.addresses import to_vaddrs
from tracesym.objects.elf.answers import answers
from tracesym.objects.elf.file import open_elf
from tracesym.objects.elf.notes import read_build_id

MAGICS: tuple[bytes, ...] = (magics.ELF,)
TAKES_ANY_SYMBOLIZER = True
addresses_of = to_vaddrs


def build_ids(file: IO[bytes]) -> list[bytes]:
    return [read_build_id(file)]


def describe(path: Path) -> list[Description]:
    with open_elf(path) as elf:
        return [Description(elf.build_id, elf.richness, elf.layout, elf.debug_link, elf.is_go)]


def lookup(request: Request, path: Path) -> Sequence[Answer]:
    return answers(request, path)
