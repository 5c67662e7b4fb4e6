"""Naming the stubs of the procedure linkage table (PLT) as perf does, such as `malloc@plt`."""

import struct
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from tracesym.base.errors import SymbolFileError
from tracesym.core.ragged import Ints
from tracesym.model.frames import text_of
from tracesym.objects.demangle import demangle
from tracesym.objects.elf.file import Elf, open_elf
from tracesym.objects.elf.structure import SectionHeader

STUB_SECTIONS = ".plt", ".plt.got", ".plt.sec", ".iplt"
_RELOCATION = np.dtype([("slot", "<u8"), ("kind", "<u4"), ("symbol", "<u4"), ("addend", "<i8")])
_SYMBOL_BYTES, _STUB_BYTES = 24, 16
_X86_64_JUMP, _X86_64_JUMP_BYTES = b"\xff\x25", 6
_X86_64_LANDING_PAD = b"\xf3\x0f\x1e\xfa"


class Stubs:
    """The stubs of one file. Many processes may map the file, so each stub is read only once."""

    def __init__(self, path: Path) -> None:
        self._path, self._sections = path, list[SectionHeader]()
        self._names: dict[int, str] = {}
        with suppress(SymbolFileError), open_elf(path) as elf:
            headers = (it for it in elf.headers if it.has_bytes and elf.is_64_bit)
            self._sections = [header for header in headers if header.name in STUB_SECTIONS]

    def names_at(self, vaddrs: Ints) -> dict[int, str]:
        """Return the name of each address that is in a stub, by the address's index."""
        names: dict[int, str] = {}
        for header in self._sections:
            rows = np.flatnonzero(vaddrs - np.uint64(header.vaddr) < header.size)
            inside = vaddrs[rows].tolist()
            if new := set(inside) - self._names.keys():
                self._names |= dict.fromkeys(new, "") | dict(self._read(header, new))
            names |= dict(zip(rows.tolist(), map(self._names.__getitem__, inside), strict=True))
        return names

    def _read(self, header: SectionHeader, vaddrs: set[int]) -> Iterator[tuple[int, str]]:
        with suppress(SymbolFileError), open_elf(self._path) as elf:
            find_slot = _arm64_slot if elf.machine == "EM_AARCH64" else _x86_64_slot
            for vaddr in vaddrs:
                if name := _imported_name(elf, find_slot(elf, header, vaddr - header.vaddr)):
                    yield vaddr, f"{demangle(name)}@plt"


def _x86_64_slot(elf: Elf, header: SectionHeader, offset: int) -> int | None:
    """Return the address from which a stub reads its target."""
    code = elf.section_of(header)
    is_short = header.name == ".plt.got" and code.read(0, 4) != _X86_64_LANDING_PAD
    size = _STUB_BYTES // 2 if is_short else _STUB_BYTES
    start = offset - offset % size
    stub = code.read(start, size)
    if elf.machine != "EM_X86_64" or not 0 <= (at := stub.find(_X86_64_JUMP)) <= len(stub) - 6:
        return None
    distance = int.from_bytes(stub[at + 2 : at + _X86_64_JUMP_BYTES], "little", signed=True)
    return header.vaddr + start + at + _X86_64_JUMP_BYTES + distance


def _arm64_slot(elf: Elf, header: SectionHeader, offset: int) -> int | None:
    """Decode the `adrp x16` and the `ldr x17` that start the stub at or before an offset."""
    code = elf.section_of(header)
    for start in range(offset - offset % 4, max(offset - _STUB_BYTES, -1), -4):
        page, load = struct.unpack("<II", code.read(start, 8).ljust(8, b"\0"))
        if page & 0x9F00001F == 0x90000010 and load & 0xFFC003FF == 0xF9400211:
            pages = (page >> 5 & 0x7FFFF) << 2 | page >> 29 & 3
            pages -= pages >> 20 << 21
            return int(((header.vaddr + start >> 12) + pages << 12) + 8 * (load >> 10 & 0xFFF))
    return None


def _imported_name(elf: Elf, slot: int | None) -> str:
    if slot is None or not 0 < slot < 2**64:
        return ""
    for name in (".rela.plt", ".rela.dyn"):
        table = elf.section(name)
        count = table.size // _RELOCATION.itemsize
        relocations = np.frombuffer(table.read(0, table.size), _RELOCATION, count)
        for symbol in relocations["symbol"][relocations["slot"] == slot].tolist():
            at = elf.section(".dynsym").number(symbol * _SYMBOL_BYTES, 4)
            return text_of(elf.section(".dynstr").string(at))
    return ""
