"""The fallback for files in a format that tracesym cannot read, but that a plug-in may read."""

from collections.abc import Sequence
from pathlib import Path
from typing import IO

from tracesym.base.errors import Reason, SymbolFileError
from tracesym.model.frames import Mapping
from tracesym.model.lookups import Answer, Request
from tracesym.model.symbol_files import Description, Layout, Richness

MAGICS: tuple[bytes, ...] = ()
TAKES_ANY_SYMBOLIZER = True


def build_ids(file: IO[bytes]) -> list[bytes]:
    return []


def describe(path: Path) -> list[Description]:
    return [Description(b"", Richness.OTHER_FORMAT)]


def addresses_of(rel_pcs: list[int], mapping: Mapping, layout: Layout | None) -> list[int]:
    return rel_pcs


def lookup(request: Request, path: Path) -> Sequence[Answer]:
    raise SymbolFileError("not of a format that tracesym reads", cause=Reason.UNSUPPORTED)
