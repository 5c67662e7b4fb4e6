"""The function names that a perf recording stores. Nothing else names its Java and JIT code."""

from bisect import bisect_right
from enum import IntEnum
from functools import cached_property
from typing import TypeAlias

from tracesym._proto.simpleperf_pb2 import FileFeature
from tracesym.core.cursor import Cursor
from tracesym.model.frames import text_of

_Symbol: TypeAlias = tuple[int, int, bytes]
"""A symbol's address, size and name."""
_UNKNOWN_OFFSET = 2**64 - 1


class FileKind(IntEnum):
    KERNEL, MODULE, ELF, DEX, SYMBOL_MAP = range(5)


class Names:
    """One binary's symbols. Its code starts at address `min_vaddr` and file offset `offset`."""

    def __init__(
        self, symbols: list[_Symbol], kind: int, min_vaddr: int = 0, offset: int | None = None
    ) -> None:
        self.symbols = sorted(symbols, key=lambda symbol: symbol[0])
        self.kind = kind
        self.min_vaddr = min_vaddr
        self.offset = None if offset == _UNKNOWN_OFFSET else offset

    @cached_property
    def _starts(self) -> list[int]:
        return [start for start, _, _ in self.symbols]

    def at(self, address: int) -> str:
        if not (place := bisect_right(self._starts, address)):
            return ""
        start, size, name = self.symbols[place - 1]
        return text_of(name) if address < start + size else ""


def without_prefix(name: str, path: str) -> str:
    """Drop the `__dl_` that Android's dynamic linker puts before the names of its functions."""
    return name.removeprefix("__dl_") if path.endswith(("/linker", "/linker64")) else name


def in_file_message(message: bytes) -> tuple[str, Names]:
    file = FileFeature.FromString(message)
    symbols = [(symbol.vaddr, symbol.length, symbol.name) for symbol in file.symbols]
    offset = (file.module if file.kind == FileKind.MODULE else file.elf).offset
    return text_of(file.path), Names(symbols, file.kind, file.min_vaddr, offset)


def in_file_record(record: bytes) -> tuple[str, Names]:
    """Parse a binary's path and symbols from simpleperf's older, non-protobuf file record."""
    cursor = Cursor(record)
    path, kind, min_vaddr = cursor.string(), cursor.fixed(4), cursor.fixed(8)
    symbols = [(cursor.fixed(8), cursor.fixed(4), cursor.string()) for _ in range(cursor.fixed(4))]
    has_offset = kind in (FileKind.ELF, FileKind.MODULE) and cursor.position < cursor.end
    return text_of(path), Names(symbols, kind, min_vaddr, cursor.fixed(8) if has_offset else None)
