"""Converting sampled addresses to frames, with the function names that the recording stores."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from tracesym.core.ragged import Ints, groups
from tracesym.inputs.perf.changes import Map
from tracesym.inputs.perf.kernel_names import KernelNames
from tracesym.inputs.perf.libraries import Libraries
from tracesym.inputs.perf.memory import Memory
from tracesym.inputs.perf.names import FileKind, Names, without_prefix
from tracesym.inputs.perf.records import Records
from tracesym.model.frame_table import FrameTable, Naming
from tracesym.model.frames import KERNEL_PATH, AddressKind, Library, Mapping, is_kernel_path
from tracesym.model.numbering import Numbering
from tracesym.model.recorded_files import RecordedFiles

_JIT_FILE = re.compile(r"_jit_(app|zygote)_cache(?::|$)")
_NO_NAMES = Names([], FileKind.ELF)
CUT_ADDRESS = 2**64 - 1
"""The address of the frame that marks a truncated stack. perf never records this address."""
_CUT = Naming("[truncated]")


class Code(NamedTuple):
    """What a memory map holds."""

    mapping: Mapping | None
    shift: int
    """The amount to add to a sampled address to get `Frame.rel_pc`, the address to symbolize."""
    names_at: Callable[[Ints], list[str]]


class Frames:
    def __init__(
        self,
        memory: Memory,
        records: Records,
        libraries: Libraries,
        kernel: KernelNames,
        files: RecordedFiles | None,
    ) -> None:
        self._memory, self._features = memory, records.features
        self._libraries, self._kernel = libraries, kernel
        self._files = None if records.is_simpleperf else files  # simpleperf names stubs itself.
        self._codes = {0: Code(None, 0, partial(_names_at, _NO_NAMES, 0, ""))}

    def table(self) -> FrameTable:
        """Return one frame for each distinct pair of a memory map and an address."""
        map_numbers, addresses = self._memory.places()
        mappings: list[Mapping | None] = [None] * len(self._memory.maps)
        namings = Numbering([Naming()])
        rel_pcs, naming_rows = np.empty_like(addresses, np.uint64), np.empty_like(map_numbers)
        for number, rows in groups(map_numbers):
            mappings[number], shift, names_at = self.code_in(number)
            rel_pcs[rows] = addresses[rows] + np.uint64(shift % 2**64)
            naming_rows[rows] = [
                namings[Naming(it)] if it else 0 for it in names_at(addresses[rows])
            ]
        for row, name in self._stubs(map_numbers, rel_pcs):
            naming_rows[row] = namings[Naming(name)]
        is_cut = addresses == CUT_ADDRESS
        rel_pcs[is_cut], naming_rows[is_cut] = 0, namings[_CUT]
        return FrameTable(mappings, namings.in_order, map_numbers, rel_pcs, naming_rows)

    def _stubs(self, map_numbers: Ints, rel_pcs: Ints) -> Iterator[tuple[int, str]]:
        for number, rows in groups(map_numbers):
            mapping = self.code_in(number).mapping
            if self._files and mapping and number > self._memory.kernel_map_count:
                for index, name in self._files.stub_names(mapping, rel_pcs[rows]).items():
                    yield int(rows[index]), name

    def code_in(self, number: int) -> Code:
        if number not in self._codes:
            mapped = self._memory.maps.in_order[number]
            assert mapped is not None
            is_kernel = number <= self._memory.kernel_map_count
            self._codes[number] = self._in_kernel(mapped) if is_kernel else self._in_process(mapped)
        return self._codes[number]

    def _in_kernel(self, mapped: Map) -> Code:
        """perf appends the first symbol to the kernel's path, as in `[kernel.kallsyms]_text`."""
        is_image = mapped.is_kernel_image
        path = KERNEL_PATH if is_image else mapped.path
        names = self._features.names.get(path, _NO_NAMES)
        build_id = mapped.build_id or self._features.build_ids.get(path, b"")
        library = Library(path if is_kernel_path(path) else f"{KERNEL_PATH} {path}", build_id)
        is_whole = mapped.path == f"{KERNEL_PATH}_text"
        kind = AddressKind.KERNEL_IMAGE if is_whole else AddressKind.KERNEL_TEXT
        to_module = names.min_vaddr - (names.offset or 0) - mapped.start

        def names_at(addresses: Ints) -> list[str]:
            listed = self._kernel.names_at(mapped, build_id, addresses)
            return [
                names.at(address) or ("" if is_image else names.at(address + to_module)) or name
                for address, name in zip(addresses.tolist(), listed, strict=True)
            ]

        return Code(Mapping(library, mapped.start, mapped.end, address_kind=kind), 0, names_at)

    def _in_process(self, mapped: Map) -> Code:
        start, end, offset, path = mapped[:4]
        names = self._features.names.get(path, _NO_NAMES)
        if mapped.is_jit or names.kind == FileKind.SYMBOL_MAP:
            path = library_path(path)
            path = path if path.startswith("[") or not mapped.is_jit else "[JIT app cache]"
            mapping = Mapping(Library(path, b""), address_kind=AddressKind.VADDR)
            return Code(mapping, 0, partial(_names_at, names, 0, path))
        bias, kind = 0, AddressKind.FILE_OFFSET
        to_symbols = to_file = offset - start
        if names.kind == FileKind.ELF and names is not _NO_NAMES:
            code_offset = offset if names.offset is None else names.offset
            to_symbols += names.min_vaddr - code_offset
            if names.offset is not None:
                bias, kind = max(names.min_vaddr - code_offset, 0), AddressKind.BIASED_OFFSET
        library = self._libraries.of(mapped)
        mapping = Mapping(library, start, end, offset, load_bias=bias, address_kind=kind)
        return Code(mapping, to_file + bias, partial(_names_at, names, to_symbols, path))


def library_path(recorded: str) -> str:
    """Return a library's path, merging simpleperf's temporary JIT paths into one name per cache."""
    jit = _JIT_FILE.search(recorded)
    return f"[JIT {jit[1]} cache]" if jit else recorded


def _names_at(names: Names, shift: int, path: str, addresses: Ints) -> list[str]:
    if not names.symbols:
        return [""] * len(addresses)
    return [without_prefix(names.at(address + shift), path) for address in addresses.tolist()]
