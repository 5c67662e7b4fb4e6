"""The facts about a symbol file that are known before any address is looked up in it."""

from enum import IntEnum
from typing import NamedTuple

PAGE_SIZES = (0x1000, 0x4000, 0x10000)


class Richness(IntEnum):
    """How much detail a symbol file has. Among files with one build id, the most detailed wins."""

    DYNAMIC_SYMBOLS = 1
    PUBLIC_RECORDS = 2
    """A Breakpad file with only PUBLIC records, which lack sizes and may cover only exports."""
    MINI_DEBUG_INFO = 3
    SYMBOL_TABLE = 4
    BREAKPAD = 5
    OTHER_FORMAT = 6
    """A file in an unknown format, which a source offered for a symbolizer that can read it."""
    DWARF = 7

    @property
    def description(self) -> str:
        return (
            "dynamic symbols", "Breakpad's PUBLIC records", "MiniDebugInfo", "symbol table",
            "Breakpad", "other format", "DWARF",
        )[self - 1]  # fmt: skip


class Segment(NamedTuple):
    """An executable PT_LOAD segment of an ELF file."""

    vaddr: int
    file_offset: int
    size: int
    alignment: int


class Layout(NamedTuple):
    """The addresses and file offsets of a symbol file's code."""

    code: tuple[Segment, ...]
    is_debug_only: bool
    """The file's code was removed, so each segment's `file_offset` is inferred rather than read."""
    base_vaddr: int
    """The address of the first segment. Chrome's and Breakpad's addresses are relative to it."""
    has_offsets: bool = True
    """False if the file offsets could not even be inferred, since there are no program headers."""
    first_code_vaddr: int | None = None
    text_vaddr: int | None = None
    """The addresses of the first code section and `.text`. A kernel mapping starts at either."""

    def mapping_starts(self) -> set[int]:
        """Return the addresses at which a loader may start a mapping of code."""
        return {
            vaddr - vaddr % page
            for vaddr, _, _, alignment in self.code
            for page in PAGE_SIZES
            if page <= max(alignment, PAGE_SIZES[0])
        }

    def holds(self, vaddr: int) -> bool:
        return any(0 <= vaddr - segment.vaddr < segment.size for segment in self.code)

    def holds_all(self, vaddrs: list[int]) -> bool:
        """Return whether a single code segment holds all the addresses, which is the usual case."""
        low, high = min(vaddrs), max(vaddrs)
        return any(
            start <= low and high < min(start + size, 2**64) for start, _, size, _ in self.code
        )

    def vaddr_at(self, file_offset: int) -> int:
        """Convert a file offset to an address. Outside all code, use the first code segment."""
        for vaddr, start, size, _ in self.code:
            if 0 <= file_offset - start < size:
                return file_offset - start + vaddr
        return (file_offset - self.code[0].file_offset + self.code[0].vaddr) % 2**64

    def file_offset_at(self, vaddr: int) -> int:
        segment = next(load for load in self.code if 0 <= vaddr - load.vaddr < load.size)
        return vaddr - segment.vaddr + segment.file_offset


class Description(NamedTuple):
    build_id: bytes
    richness: Richness
    layout: Layout | None = None
    link: tuple[str, int] | None = None
    """The name and the CRC of a separate file that holds the debug information."""
    is_go: bool = False
    functions: range = range(0)
    """The address range that the file's functions span, if it is known and `layout` is None."""
