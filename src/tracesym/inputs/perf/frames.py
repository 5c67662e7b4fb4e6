"""Converting sampled addresses to frames, with the function names that the recording stores."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tracesym.core.ragged import groups
from tracesym.inputs.perf.memory import Memory
from tracesym.inputs.perf.names import FileKind, Names
from tracesym.inputs.perf.records import Map, Records
from tracesym.model.frame_table import FrameTable, Naming
from tracesym.model.frames import KERNEL_PATH, AddressKind, Library, Mapping, is_kernel_path
from tracesym.model.numbering import Numbering

_JIT_FILE = re.compile(r"_jit_(app|zygote)_cache(?::|$)")
_NO_NAMES = Names([], FileKind.ELF)


class _Code(NamedTuple):
    mapping: Mapping | None
    shift: int
    """The amount to add to a sampled address to get `Frame.rel_pc`, the address to symbolize."""
    name_at: Callable[[int], str]


def frames_of(memory: Memory, records: Records) -> FrameTable:
    """Return one frame for each distinct pair of a memory map and an address."""
    map_numbers, addresses = memory.places()
    mappings: list[Mapping | None] = [None] * len(memory.maps)
    namings = Numbering([Naming()])
    rel_pcs, naming_rows = np.empty_like(addresses, np.uint64), np.empty_like(map_numbers)
    for number, rows in groups(map_numbers):
        if (mapped := memory.maps.in_order[number]) is None:
            code = _Code(None, 0, _NO_NAMES.at)
        else:
            is_kernel = number <= memory.kernel_map_count
            code = (_in_kernel if is_kernel else _in_process)(mapped, records)
        mappings[number] = code.mapping
        rel_pcs[rows] = addresses[rows] + np.uint64(code.shift % 2**64)
        naming_rows[rows] = [namings[Naming(code.name_at(at))] for at in addresses[rows].tolist()]
    return FrameTable(mappings, namings.in_order, map_numbers, rel_pcs, naming_rows)


def library_path(recorded: str) -> str:
    """Return a library's path, merging simpleperf's temporary JIT paths into one name per cache."""
    jit = _JIT_FILE.search(recorded)
    return f"[JIT {jit[1]} cache]" if jit else recorded


def _in_kernel(mapped: Map, records: Records) -> _Code:
    """Return the Mapping and the name lookup for a memory map of the kernel or a module.

    perf appends the first symbol to the kernel's path, as in `[kernel.kallsyms]_text`.
    """
    is_image = mapped.path.startswith(KERNEL_PATH)
    path = KERNEL_PATH if is_image else mapped.path
    names = records.features.names.get(path, _NO_NAMES)
    build_id = mapped.build_id or records.features.build_ids.get(path, b"")
    library = Library(path if is_kernel_path(path) else f"{KERNEL_PATH} {path}", build_id)
    is_whole = mapped.path == f"{KERNEL_PATH}_text"
    kind = AddressKind.KERNEL_IMAGE if is_whole else AddressKind.KERNEL_TEXT
    to_module = names.min_vaddr - (names.offset or 0) - mapped.start

    def name_at(address: int) -> str:
        in_module = "" if is_image else names.at(address + to_module)
        return names.at(address) or in_module or records.kallsyms.at(address)

    return _Code(Mapping(library, mapped.start, mapped.end, address_kind=kind), 0, name_at)


def _in_process(mapped: Map, records: Records) -> _Code:
    start, end, offset, path, build_id, is_jit = mapped
    names = records.features.names.get(path, _NO_NAMES)
    if is_jit or names.kind == FileKind.SYMBOL_MAP:
        path = library_path(path)
        library = Library(path if path.startswith("[") or not is_jit else "[JIT app cache]", b"")
        return _Code(Mapping(library, address_kind=AddressKind.VADDR), 0, names.at)
    library = Library(path, build_id or records.features.build_ids.get(path, b""))
    bias, kind = 0, AddressKind.FILE_OFFSET
    to_symbols = to_file = offset - start
    if names.kind == FileKind.ELF and names is not _NO_NAMES:
        code_offset = offset if names.offset is None else names.offset
        to_symbols += names.min_vaddr - code_offset
        if names.offset is not None:
            bias, kind = max(names.min_vaddr - code_offset, 0), AddressKind.BIASED_OFFSET
    mapping = Mapping(library, start, end, offset, load_bias=bias, address_kind=kind)
    return _Code(mapping, to_file + bias, lambda address: names.at(address + to_symbols))
