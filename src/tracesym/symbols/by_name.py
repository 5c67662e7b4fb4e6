"""Choosing a file for a library that has no build id, when the user has asked for that.

Nothing can prove such a match, so every check that might refute it is made.
"""

from collections.abc import Sequence

from tracesym.base.errors import SymbolFileError
from tracesym.model.frames import Frame, Mapping
from tracesym.model.symbol_files import Layout, Richness
from tracesym.objects.addresses import to_vaddr
from tracesym.objects.demangle import demangle
from tracesym.objects.elf.file import open_elf
from tracesym.objects.elf.symbols import ElfSymbols
from tracesym.objects.formats import SymbolFile, checksum_of
from tracesym.sources.search import Rejection

_PAGE_SIZES = (0x1000, 0x4000, 0x10000)


def choose(
    files: Sequence[SymbolFile], frames: Sequence[Frame]
) -> tuple[list[SymbolFile], list[Rejection]]:
    """The one file that fits, if there is just one, and why the others will not do."""
    fitting, rejected = [], []
    for file in files:
        try:
            objection = _objection(file, frames)
        except SymbolFileError as error:
            objection = str(error)
        if objection:
            rejected.append(Rejection(file.origin, objection))
        else:
            fitting.append(file)
    unstripped = [file for file in fitting if file.richness > Richness.MINI_DEBUG_INFO] or fitting
    if len({file.build_id or checksum_of(file.path) for file in unstripped}) <= 1:
        return unstripped, rejected
    reason = f"one of {len(unstripped)} files that fit; pass only the right one"
    return [], rejected + [Rejection(file.origin, reason) for file in unstripped]


def _objection(file: SymbolFile, frames: Sequence[Frame]) -> str:
    if file.layout is None:
        return "a Breakpad file cannot be checked against a mapping"
    vaddrs = {}
    for frame in frames:
        assert frame.mapping
        vaddr = to_vaddr(frame.rel_pc, frame.mapping, file.layout)
        if vaddr is None or not fits(frame.mapping, file.layout):
            return "its layout does not fit the mapping"
        vaddrs[frame] = vaddr
    named = [frame for frame in frames if frame.name]
    with open_elf(file.path) as elf:
        symbols = ElfSymbols(elf)
        for frame, symbol in zip(named, symbols.lookup([vaddrs[f] for f in named]), strict=True):
            names = {_plain(name) for name in symbols.names_at(symbol.vaddr)} if symbol else set()
            if _plain(frame.name) not in names and (symbol or elf.has(".symtab")):
                here = demangle(symbol.name) if symbol else "no symbol"
                return f"it has {here} at {vaddrs[frame]:#x}, where the device saw {frame.name}"
    return ""


def _plain(name: str) -> str:
    return demangle(name.partition("@")[0])


def fits(mapping: Mapping, layout: Layout) -> bool:
    """Whether a loader would have mapped one of the file's segments just so."""
    size = mapping.end - mapping.start
    for segment in layout.code:
        if mapping.load_bias not in (0, segment.vaddr - segment.file_offset):
            continue
        for page in _PAGE_SIZES:
            start, end = segment.vaddr // page * page, segment.vaddr + segment.size
            # Android pads a mapping out to the segment's alignment.
            sizes = [-(-end // unit) * unit - start for unit in (page, segment.alignment)]
            if mapping.file_offset in (None, segment.file_offset // page * page) and (
                not size or size in sizes
            ):
                return True
    return False
