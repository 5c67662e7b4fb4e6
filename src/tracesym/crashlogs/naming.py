"""Naming native frames, and checking the names against those that the device printed."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from tracesym.base.errors import Reason, SymbolFileError
from tracesym.crashlogs.backtrace import LoggedFrame
from tracesym.java.choice import MapReport
from tracesym.model.frame_table import FrameTable
from tracesym.model.frames import AddressKind, Lines
from tracesym.model.notices import Notice
from tracesym.objects import elf as elf_format
from tracesym.objects.addresses import to_vaddrs
from tracesym.objects.demangle import demangle, shorten, without_build_details
from tracesym.objects.elf.file import open_elf
from tracesym.objects.elf.symbols import ElfSymbols
from tracesym.objects.formats import SymbolFile
from tracesym.symbols.coverage import Coverage
from tracesym.symbols.session import Session

_WORD = re.compile(r"[A-Za-z_]\w*")
_DECORATION = re.compile(r"^(?:__dl_|_*interceptor_(?:trampoline_)?|wrap_|_+)")


class NativeFrame(NamedTuple):
    """A frame of a native backtrace, with the result of its symbol lookup.

    pc: the frame's address within its file, as logged.
    path, build_id: the library's path and hex build id, as logged. The id may be empty.
    lines: the source lines, innermost inlined function first. The log's own name is not included.
    reason: why the frame has no lines, or None if it has some.
    device_function: the function name that the log gave the frame, or an empty string.
    """

    pc: int
    path: str
    build_id: str
    lines: Lines
    reason: Reason | None
    device_function: str = ""


class Named(NamedTuple):
    frames: tuple[NativeFrame, ...]
    coverage: Coverage
    notices: tuple[Notice, ...]


def name_frames(
    logged: Sequence[LoggedFrame], session: Session, only_file: SymbolFile | None = None
) -> Named:
    frames, rows = FrameTable.of(each.frame for each in logged), np.arange(len(logged))
    named = session.name(frames, rows, {}, only_file)
    coverage = named.coverage(np.ones(len(rows)) / (len(rows) or 1), MapReport())
    lines, reasons, notices = list(named.lines), dict[int, Reason | None](), list[Notice]()
    for library in coverage.libraries:
        resolution = named.resolutions[library.library]
        own = resolution.rows.tolist()
        reasons |= dict.fromkeys(own, library.reason)
        reasons |= dict.fromkeys(map(int, resolution.outside_code), Reason.OUTSIDE_CODE)
        if not (file := resolution.file):
            continue
        for row in resolution.outside_code:
            if notice := _uncertain_pc(logged[row], file):
                reasons[row] = Reason.UNTRUSTED
                notices.append(notice)
        checked = {row: logged[row] for row in own if logged[row].name and lines[row]}
        for row in _contradicted(checked, lines, file, library.is_unverified):
            frame, reasons[row] = logged[row], Reason.UNTRUSTED
            if not frame.device or frame.library not in frame.device.distrusted:
                notices.append(_contradiction(frame, lines[row], file))
            if frame.device:
                frame.device.distrusted.add(frame.library)
            lines[row] = ()
    for row, frame in enumerate(logged):
        if frame.device and frame.device.distrusted and frame.library in frame.device.distrusted:
            lines[row], reasons[row] = (), Reason.UNTRUSTED
    found = (
        NativeFrame(it.pc, it.path, it.build_id, its, None if its else reasons[row], it.name)
        for row, (it, its) in enumerate(zip(logged, lines, strict=True))
    )
    return Named(tuple(found), coverage, tuple(dict.fromkeys(notices)))


def _uncertain_pc(frame: LoggedFrame, file: SymbolFile) -> Notice | None:
    if frame.address_kind is AddressKind.VADDR or (file.layout and file.layout.has_offsets):
        return None
    message = f"{file.origin} lacks the file offsets that a log of Android 10 or earlier needs."
    return Notice("old-android", message, "Pass the library too, even if it is stripped.")


def _contradiction(frame: LoggedFrame, lines: Lines, file: SymbolFile) -> Notice:
    message = (
        f"{file.origin} has {lines[-1].function} at {frame.pc:#x}, where the log has {frame.name}, "
        "so its names are left out."
    )
    fix = (
        "Check that the file is of the build that ran, and that the log is as the device wrote it."
    )
    return Notice("name-contradicted", message, fix)


def _contradicted(
    frames: dict[int, LoggedFrame], lines: list[Lines], file: SymbolFile, is_unverified: bool
) -> Iterator[int]:
    """Yield the rows of the frames whose logged name the symbol file does not have there."""
    functions = {row: [line.function for line in lines[row]] for row in frames}
    suspects = {row: it for row, it in frames.items() if not _is_among(it.name, functions[row])}
    if file.format is not elf_format:
        # Other formats do not list a function's aliases, so only an unproven match is doubted.
        yield from suspects if is_unverified else ()
    elif suspects:
        with suppress(SymbolFileError), open_elf(file.path) as elf:
            symbols = ElfSymbols(elf)
            for row, frame in suspects.items():
                if not _is_among(frame.name, _aliases(frame, file, symbols)):
                    yield row


def _aliases(frame: LoggedFrame, file: SymbolFile, symbols: ElfSymbols) -> list[str]:
    """Return each name that a device could rightly have printed for a frame."""
    assert frame.frame.mapping
    # Android 10 looks a name up at the pc that it prints, even where that is not the ELF address.
    vaddrs = [frame.pc, *filter(None, to_vaddrs([frame.pc], frame.frame.mapping, file.layout))]
    starts = {symbol.vaddr for symbol in symbols.lookup(vaddrs) if symbol}
    # Some unwinders print the nearest exported name, however far before the address it lies.
    nearest = (max(vaddr - frame.name_offset, 0) for vaddr in vaddrs)
    starts |= {start & mask for start in nearest for mask in (~0, ~1)}
    return [name for start in starts for name in symbols.names_at(start)]


def _is_among(logged: str, functions: Sequence[str]) -> bool:
    """Compare only a name's last word, since demanglers differ in how they spell the rest."""
    short = shorten(without_build_details(demangle(logged.partition("@")[0])))
    if not (words := _WORD.findall(short)):
        return True
    known = (_WORD.findall(f"{name} {demangle(name)}") for name in functions)
    return _DECORATION.sub("", words[-1]) in {_DECORATION.sub("", w) for its in known for w in its}
