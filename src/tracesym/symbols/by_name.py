"""Choosing a file for a library that has no build id, when the user has asked for that.

A match by name cannot be proved, so this module makes every check that could disprove the match.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from tracesym.base.errors import SymbolFileError
from tracesym.model.frame_table import FrameTable
from tracesym.model.frames import (
    OLD_ANDROID_PCS,
    AddressKind,
    Frame,
    Library,
    Mapping,
    is_kernel_path,
)
from tracesym.model.symbol_files import PAGE_SIZES, Layout, Richness
from tracesym.objects import elf as elf_format
from tracesym.objects import macho
from tracesym.objects.addresses import to_vaddrs
from tracesym.objects.apk import stored_libraries
from tracesym.objects.demangle import demangle, shorten
from tracesym.objects.elf.file import open_elf
from tracesym.objects.elf.symbols import ElfSymbols
from tracesym.objects.formats import SymbolFile, checksum_of, format_at
from tracesym.sources.candidates import Rejection
from tracesym.sources.search import Search, Sources

_NAMED_AT_THE_PC = AddressKind.ANDROID_9_PC, AddressKind.ANDROID_10_PC
"""These versions take the pc that they print for an ELF address when they look up a name."""


def can_match(library: Library) -> bool:
    return not (library.is_anonymous or _is_bare_apk(library) or is_kernel_path(library.path))


def better_places(frames: FrameTable, sources: Sources) -> dict[Frame, Frame]:
    """Map the frames that name only an APK or a universal Mach-O file to the build within it."""
    return _places_in_apks(frames, sources) | _places_in_universal_files(frames, sources)


def _places_in_universal_files(frames: Iterable[Frame], sources: Sources) -> dict[Frame, Frame]:
    unknown = {f: it for f in frames if (it := f.mapping) and it.architecture}
    moved = {}
    for mapping in {it for it in unknown.values() if not it.library.build_id}:
        uuids = set()
        for path in Search(sources, []).companions([mapping.library]):
            with suppress(SymbolFileError):
                if format_at(path) is macho:
                    uuids.add(macho.uuids_by_architecture(path).get(mapping.architecture))
        if len(uuids := uuids - {None}) == 1:
            moved[mapping] = mapping._replace(
                library=Library(mapping.library.path, uuids.pop() or b"")
            )
    return {
        frame: frame._replace(mapping=moved[it]) for frame, it in unknown.items() if it in moved
    }


def _places_in_apks(frames: Iterable[Frame], sources: Sources) -> dict[Frame, Frame]:
    """Map each frame whose mapping names only an APK to a frame in the library at that offset."""
    bare = {f: f.mapping for f in frames if f.mapping and _is_bare_apk(f.mapping.library)}
    libraries = []
    for apk in Search(sources, []).companions(mapping.library for mapping in bare.values()):
        with suppress(SymbolFileError):
            libraries += stored_libraries(apk)
    moved = {}
    for frame, mapping in bare.items():
        offset = mapping.start_offset + frame.rel_pc - mapping.load_bias
        fitting = {}
        for stored in libraries:
            rel_pc = frame.rel_pc
            if mapping.address_kind in OLD_ANDROID_PCS:  # The log may give the offset of the code.
                is_within = 0 <= mapping.start_offset - stored.offset < stored.size
            elif mapping.address_kind is AddressKind.VADDR:
                is_within = mapping.start_offset == stored.offset
            else:
                is_within = 0 <= offset - stored.offset < stored.size
                is_within &= mapping.start_offset in (0, stored.offset)
                rel_pc = offset - stored.offset + mapping.load_bias
            if is_within:
                library = Library(f"{mapping.library.path}!{stored.name}", stored.build_id)
                inner = mapping._replace(library=library, start_offset=stored.offset)
                if _fits(inner, stored.layout):
                    fitting[library] = frame._replace(mapping=inner, rel_pc=rel_pc)
        if len(fitting) == 1:
            (moved[frame],) = fitting.values()
    return moved


def choose(
    files: Sequence[SymbolFile], frames: Sequence[Frame]
) -> tuple[list[SymbolFile], list[Rejection]]:
    """Return the files that fit the frames, if all are of one build, and the rejected files."""
    fitting, rejected = [], []
    for file in files:
        try:
            if objection := _objection(file, frames):
                rejected.append(Rejection(file.origin, objection))
            else:
                fitting.append(file)
        except SymbolFileError as error:
            rejected.append(Rejection(file.origin, str(error), cause=error.cause))
    unstripped = [file for file in fitting if file.richness > Richness.MINI_DEBUG_INFO] or fitting
    if len({file.build_id or checksum_of(file.path) for file in unstripped}) <= 1:
        return unstripped, rejected
    reason = f"one of {len(unstripped)} files that fit; pass only the right one"
    return [], rejected + [Rejection(file.origin, reason) for file in unstripped]


def _is_bare_apk(library: Library) -> bool:
    return library.path.endswith(".apk") and not library.build_id


def _objection(file: SymbolFile, frames: Sequence[Frame]) -> str:
    if file.layout is None:
        return "it does not say where its code lies, so it cannot be checked against a mapping"
    vaddrs = {}
    for frame in frames:
        assert frame.mapping
        (vaddr,) = to_vaddrs([frame.rel_pc], frame.mapping, file.layout)
        if vaddr is None and frame.mapping.address_kind is AddressKind.ANDROID_8_OR_9_PC:
            return "the log lacks its `Build fingerprint` line, which tells what its pcs mean"
        if vaddr is None or not _fits(frame.mapping, file.layout):
            return "its layout does not fit the mapping"
        vaddrs[frame] = vaddr
    named = [frame for frame in frames if frame.name]
    if file.format is not elf_format:
        return "only an ELF file's names can be checked against the device's" if named else ""
    with open_elf(file.path) as elf:
        symbols = ElfSymbols(elf)
        for frame, symbol in zip(named, symbols.lookup([vaddrs[f] for f in named]), strict=True):
            names = symbols.names_at(symbol.vaddr) if symbol else set()
            if frame.mapping and frame.mapping.address_kind in _NAMED_AT_THE_PC:
                (seen,) = symbols.lookup([frame.rel_pc])
                names |= symbols.names_at(seen.vaddr) if seen else set()
            if not _is_among(frame.name, names) and (symbol or elf.has(".symtab")):
                here = demangle(symbol.name) if symbol else "no symbol"
                return f"it has {here} at {vaddrs[frame]:#x}, where the device saw {frame.name}"
    return ""


def _is_among(name: str, symbol_names: set[str]) -> bool:
    """Return whether a device's name is a symbol's. An ANR dump prints names without parameters."""
    plain, known = _plain(name), set(map(_plain, symbol_names))
    return plain in known or (not plain.endswith(")") and shorten(plain) in map(shorten, known))


def _plain(name: str) -> str:
    return demangle(name.partition("@")[0])


def _fits(mapping: Mapping, layout: Layout) -> bool:
    """Return whether a loader could have made this mapping from one of the file's segments."""
    size = mapping.end - mapping.start
    for segment in layout.code:
        if mapping.load_bias not in (0, segment.vaddr - segment.file_offset):
            continue
        for page in PAGE_SIZES:
            start, end = segment.vaddr // page * page, segment.vaddr + segment.size
            # Android pads a mapping out to the segment's alignment.
            sizes = [-(-end // unit) * unit - start for unit in (page, segment.alignment)]
            is_in_place = mapping.file_offset in (None, segment.file_offset // page * page)
            if is_in_place and (not size or size in sizes):
                return True
    return False
