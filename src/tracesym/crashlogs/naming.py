"""The symbolization of a crash's native frames, and of single addresses."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Unpack

import numpy as np

from tracesym.base.cache import Cache
from tracesym.base.errors import InputError, Reason, UsageError
from tracesym.base.files import StrPath
from tracesym.base.phrases import Arguments, Phrase
from tracesym.crashlogs.backtrace import LoggedFrame
from tracesym.crashlogs.log import Log, batches
from tracesym.java.choice import MapReport
from tracesym.model.frame_table import FrameTable
from tracesym.model.frames import Lines, build_id_text
from tracesym.model.lookups import Symbolizer
from tracesym.objects.demangle import demangle
from tracesym.objects.formats import SymbolFile, inspect
from tracesym.sources.index import index
from tracesym.symbols.coverage import Coverage
from tracesym.symbols.session import Session, SymbolOptions, Symbols, as_list

_BUILD_ID = re.compile(r"(?:[0-9a-fA-F]{2}-?){8,}")


class NativeFrame(NamedTuple):
    """A frame of a backtrace, with the result of its symbol lookup.

    pc: the frame's address within its file.
    path, build_id: the library's path and hex build id, as logged. The id may be empty.
    lines: the source lines, innermost inlined function first. The log's own name is not included.
    reason: why the frame has no lines, or None if it has some.
    """

    pc: int
    path: str
    build_id: str
    lines: Lines
    reason: Reason | None


@dataclass(frozen=True)
class Backtrace:
    """Some lines of a log, or some addresses, with their frames named.

    text: the log's lines with their line ends, each with its frame or None. It is empty for `addr`.
    frames: the native frames, in the order of the input.
    coverage: the symbol file that was used for each library, or the reason why none was.
    """

    text: tuple[tuple[bytes, NativeFrame | None], ...]
    frames: tuple[NativeFrame, ...]
    coverage: Coverage


def stack(
    log: Log,
    symbols: Symbols = (),
    *,
    symbolizer: Symbolizer | str = "builtin",
    **options: Unpack[SymbolOptions],
) -> Iterator[Backtrace]:
    """Name the native frames of a tombstone, a log, an ANR dump or a sanitizer's report.

    `log` is a path, bytes or a binary file. Each result holds the lines that have arrived since the
    previous result, so a live log works. The options are the same as for `symbolize`.
    """
    with Session(symbolizer, symbols, options) as session:
        for batch in batches(log, demangle):
            frames, coverage = _named([logged for _, logged in batch if logged], session)
            each = iter(frames)
            text = tuple((line, next(each) if logged else None) for line, logged in batch)
            yield Backtrace(text, frames, coverage)


def addr(
    target: StrPath,
    addresses: Iterable[int],
    symbols: Symbols = (),
    *,
    symbolizer: Symbolizer | str = "builtin",
    **options: Unpack[SymbolOptions],
) -> Backtrace:
    """Look up virtual addresses within a file, the same addresses that llvm-symbolizer takes.

    `target` is a symbol file, a `.dSYM`, or a build id in hex to look for among `symbols`.
    """
    path, places, only_file = os.path.normpath(target), as_list(symbols), None
    addresses = list(addresses)
    if not all(0 <= address < 2**64 for address in addresses):
        raise UsageError("an address is not between 0 and 2^64")
    if os.path.exists(path):
        places = [path, *filter(os.path.isdir, [f"{path}.dSYM"]), *places]
        if not (build_id := _only_build_id(Path(path))) and os.path.isfile(path):
            only_file = max(inspect(Path(path), path), key=lambda file: file.richness)
    elif _BUILD_ID.fullmatch(path):
        path = build_id = path.replace("-", "").lower()
    else:
        raise InputError.about(path, "no such file, and not a build id in hex")
    with Session(symbolizer, places, options) as session:
        logged = [LoggedFrame(address, path, build_id) for address in addresses]
        return Backtrace((), *_named(logged, session, only_file))


def _only_build_id(path: Path) -> str:
    with Cache.opened(False) as cache:
        entries = index(path, cache)
    if not (builds := {entry.build_id for entry in entries if not entry.problem}):
        raise InputError.about(path, entries[0].problem if entries else "it is no symbol file")
    if len(builds) > 1:
        ids = ", ".join(sorted(map(build_id_text, filter(None, builds)))[:8])
        advice = Phrase("name one by its id, and pass the file with ", Arguments(symbols=...))
        raise UsageError(Phrase(f"{path} holds several builds; ", advice, f": {ids}"))
    # A LoggedFrame holds every build id as hex, even a Breakpad id, which is itself text.
    return builds.pop().hex()


def _named(
    logged: list[LoggedFrame], session: Session, only_file: SymbolFile | None = None
) -> tuple[tuple[NativeFrame, ...], Coverage]:
    frames, rows = FrameTable.of(each.frame for each in logged), np.arange(len(logged))
    named = session.name(frames, rows, {}, only_file)
    coverage = named.coverage(np.ones(len(rows)) / (len(rows) or 1), MapReport())
    reasons: dict[int, Reason | None] = {}
    for row in coverage.libraries:
        resolution = named.resolutions[row.library]
        reasons |= dict.fromkeys(resolution.rows.tolist(), row.reason)
        reasons |= dict.fromkeys(map(int, resolution.outside_code), Reason.OUTSIDE_CODE)
    return tuple(
        NativeFrame(each.pc, each.path, each.build_id, lines, None if lines else reasons[row])
        for row, (each, lines) in enumerate(zip(logged, named.lines, strict=True))
    ), coverage
