"""Converting a trace's `rel_pc` to an ELF file's `vaddr`.

A profiler records `rel_pc = file_offset + load_bias`, which is the ELF address if the profiler knew
the true bias. Old profilers recorded the first segment's bias, usually 0, instead of the code
segment's. A tool such as patchelf changes offsets and bias together, but not addresses.
"""

from tracesym.model.frames import OLD_ANDROID_PCS, AddressKind, Mapping
from tracesym.model.symbol_files import PAGE_SIZES, Layout

_LINKERS_BASES = (0x8048000, 0x400000, 0x200000, 0x10000)
_OFFSETS = AddressKind.BIASED_OFFSET, AddressKind.FILE_OFFSET


def to_vaddrs(rel_pcs: list[int], mapping: Mapping, layout: Layout | None) -> list[int | None]:
    """Return the vaddr for each rel_pc, or None if the address is outside the file's code."""
    if not layout or not layout.code:
        return [None] * len(rel_pcs)
    if mapping.address_kind in OLD_ANDROID_PCS:
        return [_of_old_android(pc, mapping, layout) for pc in rel_pcs]
    if mapping.address_kind not in _OFFSETS:
        return _shifted(rel_pcs, _known_shift(mapping, layout), layout)
    if (shift := _correction(mapping, layout)) is not None:
        vaddrs = [rel_pc + shift for rel_pc in rel_pcs]
    else:
        vaddrs = [rel_pc + _by_segment(rel_pc, mapping, layout) for rel_pc in rel_pcs]
    if layout.has_offsets and layout.holds_all(vaddrs):
        return list(vaddrs)
    return [vaddr if _is_in_code(vaddr, mapping, layout) else None for vaddr in vaddrs]


def common_shift(lowest: int, highest: int, mapping: Mapping, layout: Layout | None) -> int | None:
    """Return what `to_vaddrs` adds to each rel_pc in a range, or None if no one shift is known."""
    if not (layout and layout.code and layout.has_offsets and mapping.address_kind in _OFFSETS):
        return None
    shift = _correction(mapping, layout)
    return (
        shift if shift is not None and layout.holds_all([lowest + shift, highest + shift]) else None
    )


def to_module_offsets(
    rel_pcs: list[int], mapping: Mapping, layout: Layout | None
) -> list[int | None]:
    """Return Breakpad's offsets from the first segment. `layout` is from a matching ELF file."""
    if layout is not None:
        vaddrs = to_vaddrs(rel_pcs, mapping, layout)
        return [None if vaddr is None else vaddr - layout.base_vaddr for vaddr in vaddrs]
    is_at_fixed_address = mapping.load_bias == mapping.start - (mapping.file_offset or 0)
    if not mapping.load_bias or not is_at_fixed_address:
        return list(rel_pcs)
    # A program that is not position-independent starts at its linker's default base address.
    bases = [base for base in _LINKERS_BASES if 0 <= mapping.load_bias - base <= 0x10000]
    return [next((rel_pc - base for base in bases if rel_pc >= base), None) for rel_pc in rel_pcs]


def _of_old_android(pc: int, mapping: Mapping, layout: Layout) -> int | None:
    """Convert a pc from a log of Android 10 or earlier, which omits the load bias of lld's code."""
    first, is_in_apk = layout.code[0], ".apk" in mapping.library.path
    mapped_at = first.file_offset - first.file_offset % PAGE_SIZES[0]
    of_android_10 = pc if first.file_offset == 0 else layout.vaddr_at(pc)
    # Android 8 finds a segment's address only if the segment starts exactly where its mapping does.
    is_exact = first.file_offset == mapped_at and not is_in_apk
    of_android_8 = pc if is_exact else layout.vaddr_at(pc + mapped_at)
    # Android 9 takes the whole APK for the ELF file, unless the code's mapping starts the library.
    of_android_9 = of_android_10
    if is_in_apk and mapped_at:
        of_android_9 = layout.vaddr_at(pc - mapping.start_offset)
    vaddr = {
        AddressKind.ANDROID_10_PC: of_android_10,
        AddressKind.ANDROID_8_PC: of_android_8,
    }.get(mapping.address_kind, of_android_9)
    if mapping.address_kind is AddressKind.ANDROID_8_OR_9_PC and of_android_8 != of_android_9:
        return None
    return vaddr if layout.has_offsets and layout.holds(vaddr) else None


def _known_shift(mapping: Mapping, layout: Layout) -> int | None:
    """Return vaddr - rel_pc, or None for a kernel whose per-boot load address was not recorded."""
    if mapping.address_kind is AddressKind.VADDR:
        return 0
    is_at_text = mapping.address_kind is AddressKind.KERNEL_TEXT
    start = layout.text_vaddr if is_at_text else layout.first_code_vaddr
    return start - mapping.start if start and mapping.start else None


def _shifted(rel_pcs: list[int], shift: int | None, layout: Layout) -> list[int | None]:
    if shift is None:
        return [None] * len(rel_pcs)
    vaddrs = [rel_pc + shift for rel_pc in rel_pcs]
    return [vaddr if layout.holds(vaddr) and vaddr < 2**64 else None for vaddr in vaddrs]


def _correction(mapping: Mapping, layout: Layout) -> int | None:
    """Return the amount to add to a rel_pc to get a vaddr, or None if it depends on the segment."""
    if mapping.library.has_breakpad_id:  # Chrome counts from the library's first byte.
        return layout.base_vaddr
    if _is_whole_image(mapping, layout):
        return layout.base_vaddr
    if mapping.file_offset is not None:
        first_rel_pc, starts = mapping.file_offset + mapping.load_bias, layout.mapping_starts()
        if mapping.start and mapping.start in starts:  # The file was loaded at its link address.
            return mapping.start - first_rel_pc
        if first_rel_pc in starts:
            return 0
    if not layout.has_offsets or mapping.load_bias not in (0, layout.base_vaddr):
        return 0
    if layout.is_debug_only and mapping.file_offset is not None:
        first = layout.code[0]
        pages = first.vaddr // first.alignment - mapping.file_offset // first.alignment
        return max(0, pages * first.alignment - mapping.load_bias)
    return _by_segment(0, mapping, layout) if len(layout.code) == 1 else None


def _is_whole_image(mapping: Mapping, layout: Layout) -> bool:
    """Return whether a mapping spans the whole file, as when pprof merges adjacent mappings."""
    code_end = max(segment.vaddr + segment.size for segment in layout.code)
    starts_with_file = mapping.file_offset == 0 and not mapping.load_bias
    return starts_with_file and mapping.end - mapping.start >= code_end - layout.base_vaddr


def has_unknown_bias(mapping: Mapping, functions: range) -> bool:
    """Return whether a Breakpad file's function addresses differ from a mapping's file offsets.

    The difference is then a load bias, as lld produces, and nothing records its size.
    """
    if mapping.address_kind is not AddressKind.FILE_OFFSET or not functions:
        return mapping.address_kind in OLD_ANDROID_PCS
    start = mapping.file_offset or 0
    starts_with_it = start <= functions.start < start + PAGE_SIZES[0]
    return not starts_with_it or functions.stop > start + mapping.end - mapping.start


def _by_segment(rel_pc: int, mapping: Mapping, layout: Layout) -> int:
    file_offset = rel_pc - mapping.load_bias
    true_bias = (layout.vaddr_at(file_offset) - file_offset + 2**63) % 2**64 - 2**63
    return max(0, true_bias - mapping.load_bias)


def _is_in_code(vaddr: int, mapping: Mapping, layout: Layout) -> bool:
    is_sure = layout.has_offsets or _is_mapped_whole(vaddr, mapping, layout)
    return is_sure and layout.holds(vaddr) and vaddr < 2**64


def _is_mapped_whole(vaddr: int, mapping: Mapping, layout: Layout) -> bool:
    """Return whether the mapping reaches the end of the code. If not, the load bias is wrong."""
    if mapping.file_offset is None or not mapping.end:
        return True
    end = mapping.file_offset + mapping.load_bias + mapping.end - mapping.start
    return all(start + size <= end for start, _, size, _ in layout.code if start <= vaddr)
