"""Looking addresses up in `.symtab` or `.dynsym`."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from tracesym.base.errors import MalformedError
from tracesym.core.ragged import Ints, first_of_each, picked
from tracesym.core.sections import Section
from tracesym.model.frames import text_of
from tracesym.objects.elf.file import Elf
from tracesym.objects.symbol_names import Symbol

_FIELDS = {"name": "<u4", "info": "u1", "other": "u1", "section": "<u2"}
_SYMBOL_64 = np.dtype([*_FIELDS.items(), ("value", "<u8"), ("size", "<u8")])
_SYMBOL_32 = np.dtype([("name", "<u4"), ("value", "<u4"), ("size", "<u4"), *_SYMBOL_64.descr[1:4]])
_NOTYPE, _OBJECT, _FUNC, _FILE, _GNU_IFUNC = 0, 1, 2, 4, 10

# Mapping symbols, with these prefixes, mark where code or data begins and name no function.
_MARKER_PREFIXES: dict[str | int, tuple[bytes, ...]] = {
    "EM_ARM": (b"$a", b"$d", b"$t"),
    "EM_AARCH64": (b"$d", b"$x"),
    "EM_RISCV": (b"$d", b"$x", b".L0 "),
}


class ElfSymbols:
    """An ELF symbol table. As in LLVM, the largest symbol at an address wins; the last if tied."""

    def __init__(self, elf: Elf) -> None:
        tables = {header.kind: header for header in elf.headers if header.has_bytes}
        header = tables.get("SHT_SYMTAB") or tables.get("SHT_DYNSYM")
        self._may_be_folded = elf.is_from_a_folding_linker
        layout = _SYMBOL_64 if elf.is_64_bit else _SYMBOL_32
        table = elf.section_of(header) if header else Section()
        if header and header.link >= len(elf.headers):
            raise MalformedError("its symbol table has no table of names")
        self._strings = elf.section_of(elf.headers[header.link]) if header else Section()
        if table.size % layout.itemsize:
            raise MalformedError("its symbol table ends within a symbol")
        self._symbols = np.frombuffer(table.read(0, table.size), layout)
        kinds = self._symbols["info"] & 0xF
        self._file_rows = np.flatnonzero(kinds == _FILE)

        loaded = [index for index, section in enumerate(elf.headers) if section.is_loaded]
        is_usable = np.isin(kinds, (_NOTYPE, _OBJECT, _FUNC, _GNU_IFUNC))
        is_usable &= np.isin(self._symbols["section"], loaded) & (self._symbols["name"] > 0)
        if prefixes := _MARKER_PREFIXES.get(elf.machine):
            is_usable &= ~self._start_with(prefixes)
        rows = np.flatnonzero(is_usable)

        starts = self._symbols["value"][rows].astype(np.uint64)
        sizes = self._symbols["size"][rows].astype(np.uint64)
        if elf.machine == "EM_ARM":  # The lowest bit says that a function is Thumb code.
            starts &= ~np.isin(kinds[rows], (_FUNC, _GNU_IFUNC)).astype(np.uint64)
        section_ends = np.array([(s.vaddr + s.size) % 2**64 for s in elf.headers], np.uint64)
        # If local symbols were stripped, the code after a size-0 symbol may be another function.
        sizeless_ends = section_ends[self._symbols["section"][rows]]
        if not self._has_static_functions():
            sizeless_ends = starts + 1
        ends = np.where(sizes > 0, starts + sizes, sizeless_ends)
        order = np.lexsort((sizes, starts))
        is_function = (sizes > 0) & (kinds[rows] != _NOTYPE)
        order = order[~_are_labels(starts[order], ends[order], is_function[order])]
        self._rows, self._starts, self._ends = rows[order], starts[order], ends[order]

    def lookup(self, vaddrs: Sequence[int]) -> list[Symbol | None]:
        """Return the symbol at each address. A symbol of size 0 ends at the next in its section."""
        if not len(self._rows):
            return [None] * len(vaddrs)
        wanted = np.array(vaddrs, np.uint64)
        places = np.searchsorted(self._starts, wanted, side="right") - 1
        places[wanted >= self._ends[places]] = -1
        used, rows = first_of_each(places)
        return picked(self._symbols_at(places[used]), rows)

    def names_at(self, start: int) -> set[str]:
        """Return the names of all the symbols that start at an address."""
        first, last = self._starts.searchsorted(np.array([start, start + 1], np.uint64))
        return {self._name(int(row)) for row in self._rows[first:last]}

    def _symbols_at(self, places: Ints) -> list[Symbol | None]:
        def symbol(place: int, name: int, count: int, start: int, shares: bool) -> Symbol | None:
            if place < 0:
                return None
            names.seek(name)
            others = frozenset(self.names_at(start) if shares else ())
            return Symbol(text_of(names.string()), file_at(count), start, others)

        rows, starts, names = self._rows[places], self._starts[places], self._strings.cursor(0)
        is_local = self._symbols["info"][rows] >> 4 == 0
        files_before = self._file_rows.searchsorted(rows) * is_local
        earlier_starts = self._starts[np.maximum(places - 1, 0)]
        is_shared = self._may_be_folded & (places > 0) & (earlier_starts == starts)
        file_at = cache(lambda count: self._name(int(self._file_rows[count - 1])) if count else "")
        columns = places, self._symbols["name"][rows], files_before, starts, is_shared
        return list(map(symbol, *(column.tolist() for column in columns)))

    def _has_static_functions(self) -> bool:
        """Return whether the symbol table kept its local symbols.

        Hidden functions survive `strip -x`, so they do not prove that local symbols were kept. GNU
        ld lists hidden functions under a file symbol with no name.
        """
        rows = np.flatnonzero((self._symbols["info"] == _FUNC) & (self._symbols["other"] & 3 == 0))
        counts = set(self._file_rows.searchsorted(rows).tolist())
        return any(self._name(int(self._file_rows[count - 1])) for count in counts if count)

    def _name(self, row: int) -> str:
        return text_of(self._strings.string(int(self._symbols["name"][row])))

    def _start_with(self, prefixes: Sequence[bytes]) -> np.ndarray:
        text = np.frombuffer(self._strings.read(0, self._strings.size) + b"\0", np.uint8)
        offsets = self._symbols["name"].astype(np.intp)
        matches = np.zeros(len(offsets), bool)
        for prefix in prefixes:
            letters = [text.take(offsets + i, mode="clip") == byte for i, byte in enumerate(prefix)]
            matches |= np.logical_and.reduce(letters)
        return matches


def _are_labels(starts: Ints, ends: Ints, is_function: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Return which symbols are only labels inside a function. `starts` must be ascending."""
    reach = np.maximum.accumulate(np.where(is_function, ends, 0))
    reach_before = np.concatenate((np.zeros(1, np.uint64), reach))[starts.searchsorted(starts)]
    are_labels: NDArray[np.bool_] = ~is_function & (starts < reach_before)
    return are_labels


def lookup_symbols(elf: Elf, vaddrs: Sequence[int]) -> list[Symbol | None]:
    """Look addresses up in `.symtab`, or else in both `.dynsym` and `.gnu_debugdata`."""
    own = ElfSymbols(elf).lookup(vaddrs)
    if elf.has(".symtab") or not (embedded := elf.mini_debug_info()):
        return own
    return [
        max(filter(None, pair), key=lambda symbol: symbol.vaddr, default=None)
        for pair in zip(own, ElfSymbols(embedded).lookup(vaddrs), strict=True)
    ]
