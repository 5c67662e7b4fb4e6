"""The `stack` and `addr` reports: a log, or some addresses, with the frames named."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Unpack

from tracesym.base.cache import Cache
from tracesym.base.errors import InputError, SymbolFileError, UsageError
from tracesym.base.files import StrPath
from tracesym.base.phrases import Arguments, Phrase, counted
from tracesym.crashlogs.backtrace import LoggedFrame
from tracesym.crashlogs.files import Log, files_in, name_of
from tracesym.crashlogs.lines import LineParser, LogLine
from tracesym.crashlogs.naming import NativeFrame, name_frames
from tracesym.crashlogs.retracing import JavaFrame, Retracer
from tracesym.java.log_maps import LogMaps
from tracesym.model.frames import build_id_text
from tracesym.model.lookups import Symbolizer
from tracesym.model.notices import Notice
from tracesym.objects.formats import inspect
from tracesym.sources.index import index
from tracesym.symbols.coverage import Coverage
from tracesym.symbols.session import Session, SymbolOptions, Symbols, as_list

_BUILD_ID = re.compile(r"(?:[0-9a-fA-F]{2}-?){8,}")


@dataclass(frozen=True)
class Backtrace:
    """Some lines of a log, or some addresses, with their frames named.

    text: the log's lines with their line ends, each with its native frame or None. Java frames and
        exceptions are already rewritten. `text` is empty for `addr`.
    frames, java_frames: the native frames and the Java frames, in the order of the input.
    coverage: the symbol file that was used for each library, or the reason why none was.
    notices: the warnings that no earlier part of the log has given.
    """

    text: tuple[tuple[bytes, NativeFrame | None], ...]
    frames: tuple[NativeFrame, ...]
    coverage: Coverage
    java_frames: tuple[JavaFrame, ...] = ()
    notices: tuple[Notice, ...] = ()


def stack(
    log: Log,
    symbols: Symbols = (),
    *,
    symbolizer: Symbolizer | str = "builtin",
    **options: Unpack[SymbolOptions],
) -> Iterator[Backtrace]:
    """Name the native and Java frames of a tombstone, a log, an ANR dump or a sanitizer's report.

    `log` is a path, bytes or a binary file. Each result holds the lines that have arrived since the
    previous result, so a live log works. The options are the same as for `symbolize`.
    """
    said: set[Notice] = set()
    with Session(symbolizer, symbols, options) as session, LogMaps(session.r8_maps) as maps:
        for part in _parts(log, session, maps):
            notices = [it for it in (*part.notices, *maps.notices) if it not in said]
            said.update(notices)
            has_matched = part.coverage.symbols_matched or maps.has_matched_symbols
            coverage = replace(part.coverage, symbols_matched=has_matched)
            yield replace(part, coverage=coverage, notices=tuple(notices))


def _parts(log: Log, session: Session, maps: LogMaps) -> Iterator[Backtrace]:
    notices, not_text = [], []
    for file in files_in(log):
        if file.member and not file.is_text:
            not_text.append(file.member)
            continue
        parser, retracer = LineParser(file.name), Retracer(maps)
        try:
            for batch in file.batches:
                yield _named_part(parser.parse(batch), session, retracer)
        except InputError as error:
            if not file.member:
                raise
            notices.append(Notice("unread-member", f"{error}.", invalidates_totals=True))
        notices += parser.notices()
    if not_text:
        count = counted(len(not_text), "file")
        message = f"{name_of(log)}: passed over {count} with no text, such as {not_text[0]}."
        notices.append(Notice("not-a-log", message))
    if notices:
        yield Backtrace((), (), name_frames([], session).coverage, notices=tuple(notices))


def _named_part(lines: Sequence[LogLine], session: Session, retracer: Retracer) -> Backtrace:
    logged = {n: line.native for n, line in enumerate(lines) if line.native and line.native.path}
    named, rewrites = name_frames(list(logged.values()), session), retracer.rewrite(lines)
    frames = dict(zip(logged, named.frames, strict=True))
    for number, methods in rewrites.methods.items():
        if methods:
            frames[number] = frames[number]._replace(lines=methods, reason=None)
    text: list[tuple[bytes, NativeFrame | None]] = []
    for number, line in enumerate(lines):
        if number in rewrites.texts:
            end = line.raw[len(line.raw.rstrip(b"\r\n")) :] or b"\n"
            text += [((new + line.suffix).encode() + end, None) for new in rewrites.texts[number]]
        else:
            text.append((line.raw, frames.get(number)))
    java_frames = tuple(frame for _, frame in sorted(rewrites.java_frames.items()))
    return Backtrace((*text,), (*frames.values(),), named.coverage, java_frames, named.notices)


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
            try:
                only_file = max(inspect(Path(path), path), key=lambda file: file.richness)
            except SymbolFileError as error:
                raise InputError.about(path, str(error)) from error
    elif _BUILD_ID.fullmatch(path):
        path = build_id = path.replace("-", "").lower()
    else:
        raise InputError.about(path, "no such file, and not a build id in hex")
    with Session(symbolizer, places, options) as session:
        logged = [LoggedFrame(address, path, build_id) for address in addresses]
        frames, coverage, _ = name_frames(logged, session, only_file)
        return Backtrace((), frames, coverage)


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
