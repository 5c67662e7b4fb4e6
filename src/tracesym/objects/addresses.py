"""From the `rel_pc` of a trace to the `vaddr` of an ELF file.

A profiler records `rel_pc = file_offset + load_bias`, which is the ELF address provided that it
knew the true bias. Old ones recorded that of the first segment, which is usually 0, in place of the
code's. A tool such as patchelf changes offsets and bias together, but leaves addresses alone.
"""

from tracesym.model.frames import Mapping
from tracesym.model.symbol_files import Layout

_LINKERS_BASES = (0x8048000, 0x400000, 0x200000, 0x10000)


def to_vaddr(rel_pc: int, mapping: Mapping, layout: Layout | None) -> int | None:
    """None if the address lies outside the file's code."""
    if not layout or not layout.code:
        return None
    if mapping.library.has_breakpad_id:  # Chrome counts from the library's first byte.
        vaddr = rel_pc + layout.base_vaddr
    else:
        vaddr = rel_pc + _correction(rel_pc, mapping, layout)
    if not layout.has_offsets and not _is_mapped_whole(vaddr, mapping, layout):
        return None
    return vaddr if layout.holds(vaddr) and vaddr < 2**64 else None


def to_module_offset(rel_pc: int, mapping: Mapping, layout: Layout | None) -> int | None:
    """The distance from the first segment, by which Breakpad goes. A twin ELF file has `layout`."""
    if layout is not None:
        vaddr = to_vaddr(rel_pc, mapping, layout)
        return None if vaddr is None else vaddr - layout.base_vaddr
    is_at_fixed_address = mapping.load_bias == mapping.start - (mapping.file_offset or 0)
    if not mapping.load_bias or not is_at_fixed_address:
        return rel_pc
    # A program that is not position-independent starts where its linker starts them all.
    bases = (base for base in _LINKERS_BASES if 0 <= mapping.load_bias - base <= 0x10000)
    return next((rel_pc - base for base in bases if rel_pc >= base), None)


def _correction(rel_pc: int, mapping: Mapping, layout: Layout) -> int:
    if mapping.file_offset is not None:
        first_rel_pc, starts = mapping.file_offset + mapping.load_bias, layout.mapping_starts()
        if mapping.start and mapping.start in starts:  # It was loaded at its own addresses.
            return mapping.start - first_rel_pc
        if first_rel_pc in starts:
            return 0
    if not layout.has_offsets or mapping.load_bias not in (0, layout.base_vaddr):
        return 0
    return max(0, _true_bias(rel_pc, mapping, layout) - mapping.load_bias)


def _is_mapped_whole(vaddr: int, mapping: Mapping, layout: Layout) -> bool:
    """Where a wrong bias cannot be corrected, it at least shows: the code's end is not mapped."""
    if mapping.file_offset is None or not mapping.end:
        return True
    end = mapping.file_offset + mapping.load_bias + mapping.end - mapping.start
    return all(start + size <= end for start, _, size, _ in layout.code if start <= vaddr)


def _true_bias(rel_pc: int, mapping: Mapping, layout: Layout) -> int:
    first = layout.code[0]
    if layout.is_debug_only and mapping.file_offset is not None:
        pages = first.vaddr // first.alignment - mapping.file_offset // first.alignment
        return pages * first.alignment
    file_offset = rel_pc - mapping.load_bias
    return (layout.vaddr_at(file_offset) - file_offset + 2**63) % 2**64 - 2**63
