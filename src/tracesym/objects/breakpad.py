"""Breakpad's text symbol files. Only the functions that are hit get parsed."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from tracesym.core.sections import Buffer
from tracesym.model.frames import Line, Lines, text_of
from tracesym.objects.build_id import breakpad_id

_HEX, _REST = rb"([0-9a-fA-F]+)", rb"([^\r\n]*)"
_MODULE = re.compile(rb"(?:\xef\xbb\xbf)?MODULE \S+ \S+ ([0-9a-fA-F]{33})\b")
_CODE_ID = re.compile(rb"\nINFO CODE_ID ((?:[0-9a-fA-F]{2})+)\s")
_FUNC = re.compile(rb"\nFUNC (?:m )?%b %b \S+ ?%b" % (_HEX, _HEX, _REST))
_PUBLIC = re.compile(rb"\nPUBLIC (?:m )?%b \S+ ?%b" % (_HEX, _REST))
_FILE = re.compile(rb"\nFILE (\d+) %b" % _REST)
_ORIGIN = re.compile(rb"\nINLINE_ORIGIN (\d+) (?:(-?\d+) )?%b" % _REST)
_END_OF_FUNC = re.compile(rb"\n(?:FUNC|PUBLIC|STACK) |\Z")
_NO_NAME = (b"<name omitted>", b"<unknown>")


def read_module_id(head: bytes) -> bytes | None:
    """The ELF build id if the file gives it, else the module id as text. None if not Breakpad."""
    if not (module := _MODULE.match(head)):
        return None
    module_id = module[1].upper()
    code_id = bytes.fromhex(match[1].decode()) if (match := _CODE_ID.search(head)) else b""
    return code_id if breakpad_id(code_id) == module_id else module_id


class _Function(NamedTuple):
    start: int
    size: int
    name: bytes
    body_at: int


class _Inline(NamedTuple):
    depth: int
    call_line: int
    call_file: int | None
    origin: int
    ranges: list[tuple[int, int]]


class _Body(NamedTuple):
    rows: list[tuple[int, int, int, int]]
    """Each line record's address, size, line and file, ascending."""
    inlines: list[_Inline]


class BreakpadFile:
    def __init__(self, content: Buffer) -> None:
        self._content = content
        self._functions = sorted(
            _Function(int(match[1], 16), int(match[2], 16), match[3], match.end())
            for match in _FUNC.finditer(content)
        )
        self._files = {int(number): text_of(path) for number, path in _FILE.findall(content)}

    def lookup(self, offsets: Sequence[int]) -> list[Lines]:
        """Each offset counts from the module's load address."""
        answers: list[Lines] = []
        bodies: dict[int, _Body] = {}
        for offset in offsets:
            before = bisect_right(self._functions, offset, key=lambda each: each.start)
            function = self._functions[before - 1] if before else _Function(-1, 0, b"", 0)
            if offset - function.start < function.size:
                if before not in bodies:
                    bodies[before] = self._body(function)
                answers.append(self._lines(function, bodies[before], offset))
            else:
                answers.append(self._public(offset, after=function.start))
        return answers

    def _body(self, function: _Function) -> _Body:
        end = _END_OF_FUNC.search(self._content, function.body_at)
        body = _Body([], [])
        for record in self._content[function.body_at : end.start() if end else None].splitlines():
            keyword, *fields = record.split() or [b"INFO"]
            if keyword == b"INLINE":
                body.inlines.append(_inline(list(map(bytes, fields))))
            elif keyword not in (b"FILE", b"INFO", b"INLINE_ORIGIN"):
                size, line, file = fields
                body.rows.append((int(keyword, 16), int(size, 16), int(line), int(file)))
        body.rows.sort()
        body.inlines.sort(key=lambda inline: -inline.depth)
        return body

    def _lines(self, function: _Function, body: _Body, offset: int) -> Lines:
        file, line = "", 0
        if before := bisect_right(body.rows, offset, key=lambda row: row[0]):
            start, size, row_line, row_file = body.rows[before - 1]
            if offset - start < size:
                file, line = self._files.get(row_file, ""), row_line
        lines = []
        for inline in body.inlines:
            if any(0 <= offset - start < size for start, size in inline.ranges):
                lines.append(Line(_name(self._origins.get(inline.origin, b"")), file, line))
                file = "" if inline.call_file is None else self._files.get(inline.call_file, "")
                line = inline.call_line
        return *lines, Line(_name(function.name), file, line)

    def _public(self, offset: int, after: int) -> Lines:
        before = bisect_right(self._publics, offset, key=lambda each: each[0])
        start, name = self._publics[before - 1] if before else (0, b"")
        return (Line(_name(name)),) if start > max(after, 0) else ()

    @cached_property
    def _publics(self) -> list[tuple[int, bytes]]:
        return sorted((int(start, 16), name) for start, name in _PUBLIC.findall(self._content))

    @cached_property
    def _origins(self) -> dict[int, bytes]:
        return {int(number): name for number, _, name in _ORIGIN.findall(self._content)}


def _inline(fields: list[bytes]) -> _Inline:
    has_file = len(fields) % 2 == 0  # An older form has none.
    count = 3 + has_file
    numbers = [int(field, 16) for field in fields[count:]]
    ranges = list(zip(numbers[::2], numbers[1::2], strict=True))
    call_file = int(fields[2]) if has_file else None
    return _Inline(int(fields[0]), int(fields[1]), call_file, int(fields[count - 1]), ranges)


def _name(raw: bytes) -> str:
    return "" if raw in _NO_NAME else text_of(raw)
