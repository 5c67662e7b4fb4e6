"""The two files in which a runtime names its compiled code: `perf-PID.map` and `jit-PID.dump`."""

import re
import struct
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, TypeAlias

from tracesym.base import limits
from tracesym.base.errors import MalformedError
from tracesym.base.text import decoded
from tracesym.core.cursor import Cursor
from tracesym.inputs.perf.jit_code import JitCode, JitFunction
from tracesym.model.frames import text_of

_Lines: TypeAlias = list[tuple[int, str, int]]
_NUMBER = r"(?:0x)?([0-9a-fA-F]{1,16})[ \t]+"
_MAP_LINE = re.compile(rf"^{_NUMBER}{_NUMBER}(\S[^\r\n]*)", re.MULTILINE)
_HEADER, _PREFIX = struct.Struct("<4s4xI20xQ"), struct.Struct("<IIQ")
_MAGIC, _COUNTS_CPU_TICKS = b"DTiJ", 1
_LOAD, _MOVE, _LINES = range(3)
_ELF_HEADER_BYTES = 0x40
_SCRIPT_IN_NAME = re.compile(r"\S* (.+):\d+:\d+")


def in_perf_map(file: IO[bytes]) -> JitCode:
    lines = _MAP_LINE.findall(decoded(file.read()))
    functions = [
        JitFunction(0, int(at, 16), int(size, 16), name.strip()) for at, size, name in lines
    ]
    return JitCode(functions, is_timed=False)


def in_jitdump(file: IO[bytes], has_monotonic_samples: bool) -> JitCode:
    """Read a jitdump up to any damage, since its process may still be writing it."""
    header = file.read(_HEADER.size)
    if len(header) < _HEADER.size or not header.startswith(_MAGIC):
        raise MalformedError("it is not a little-endian jitdump")
    _, header_size, flags = _HEADER.unpack(header)
    file.seek(max(header_size, _HEADER.size))
    functions: list[JitFunction] = []
    with suppress(MalformedError):
        functions.extend(_functions(file))
    is_timed = has_monotonic_samples and not flags & _COUNTS_CPU_TICKS
    return JitCode(_without_elf_header(functions), is_timed)


def _functions(file: IO[bytes]) -> Iterator[JitFunction]:
    by_index: dict[int, JitFunction] = {}
    line_tables: dict[int, Cursor] = {}
    while len(prefix := file.read(_PREFIX.size)) == _PREFIX.size:
        kind, size, time = _PREFIX.unpack(prefix)
        if not _PREFIX.size <= size <= limits.PACKET_BYTES:
            return
        cursor = Cursor(file.read(size - _PREFIX.size))
        if kind == _LINES:
            line_tables[cursor.fixed(8)] = cursor
        elif kind == _LOAD:
            _, _, start, code_size, index = (cursor.fixed(8) for _ in range(5))
            function = JitFunction(time, start, code_size, text_of(cursor.string()))
            if table := line_tables.pop(start, None):
                function = function._replace(lines=_sound_lines(table, function))
            by_index[index] = function
            yield function
        elif kind == _MOVE:
            *_, start, _, index = (cursor.fixed(8) for _ in range(6))
            if index in by_index:
                yield by_index[index]._replace(time=time, start=start)


def _sound_lines(table: Cursor, function: JitFunction) -> _Lines:
    """Return a function's lines, or none if its table is unsound.

    node 20 writes freed memory in place of a script's name, but at the name's length. It also puts
    the script in the function's name, so the table is then read again with that script.
    """
    first, script = table.position, _SCRIPT_IN_NAME.fullmatch(function.name)
    for file in (None, script and script[1]):
        table.seek(first)
        with suppress(MalformedError):
            lines = sorted(_lines(table, function.start, file), key=lambda line: line[0])
            end, has_only_padding = (
                function.size + _ELF_HEADER_BYTES,
                table.end - table.position < 8,
            )
            if has_only_padding and all(0 <= at <= end and it.isprintable() for at, it, _ in lines):
                return lines
    return []


def _lines(table: Cursor, start: int, only_file: str | None) -> Iterator[tuple[int, str, int]]:
    file = only_file or ""
    for _ in range(table.fixed(8)):
        address, line, _ = table.fixed(8), table.fixed(4), table.fixed(4)
        if only_file:
            table.skip(len(only_file.encode()) + 1)
        elif (name := table.string()) != b"\xff":  # That byte repeats the previous name.
            file = sys.intern(text_of(name))
        yield address - start, file, line


def _without_elf_header(functions: list[JitFunction]) -> list[JitFunction]:
    """V8 and LLVM add the size of the header that `perf inject` writes to every line's address."""
    if any(function.lines and function.lines[0][0] < _ELF_HEADER_BYTES for function in functions):
        return functions
    return [
        it._replace(lines=[(at - _ELF_HEADER_BYTES, file, line) for at, file, line in it.lines])
        for it in functions
    ]
