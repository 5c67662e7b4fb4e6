"""Reading Breakpad's text symbol files. Only functions with a requested address are parsed."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import IO, NamedTuple

from tracesym.base import limits, magics
from tracesym.base.errors import MalformedError
from tracesym.base.text import decoded
from tracesym.model.frames import Line, Lines, text_of
from tracesym.model.lookups import Answer, Request
from tracesym.model.symbol_files import Description, Richness
from tracesym.objects.addresses import to_module_offsets
from tracesym.objects.build_id import breakpad_ids
from tracesym.objects.mapped import Searchable, mapped

MAGICS: tuple[bytes, ...] = magics.BREAKPAD
TAKES_ANY_SYMBOLIZER = False
addresses_of = to_module_offsets

_HEAD_BYTES = 1024
_HEX, _REST = rb"([0-9a-fA-F]+)", rb"([^\r\n]*)"
_MODULE = re.compile(rb"MODULE \S+ \S+ ([0-9a-fA-F]{33})\b")
_CODE_ID = re.compile(rb"\nINFO CODE_ID ((?:[0-9a-fA-F]{2})+)\s")
_FUNC = re.compile(rb"\nFUNC (?:m )?%b %b \S+ ?%b" % (_HEX, _HEX, _REST))
_PUBLIC = re.compile(rb"\nPUBLIC (?:m )?%b \S+ ?%b" % (_HEX, _REST))
_UNWIND_START = re.compile(rb"\nSTACK CFI INIT %b" % _HEX)
_FILE = re.compile(rb"\nFILE (\d{1,20}) %b" % _REST)
_ORIGIN = re.compile(rb"\nINLINE_ORIGIN (\d{1,20}) (?:(-?\d+) )?%b" % _REST)
_LINE_RECORD = re.compile(rb"\s*%b\s+%b(?:\s+-?\d{1,20}){2}\s*" % (_HEX, _HEX))
_INLINE_FIELDS = re.compile(rb"\d{1,9}(?: -?\d{1,20}){2,3}(?: %b %b)+" % (_HEX, _HEX))
_END_OF_FUNC = re.compile(rb"\n(?:FUNC|PUBLIC|STACK) |\Z")
_NO_NAME = (b"<name omitted>", b"<unknown>")


def _module_id(head: bytes) -> bytes | None:
    """Return a Breakpad file's full build id or UUID if it has one, or else its MODULE id."""
    if not (module := _MODULE.match(head)):
        return None
    module_id = module[1].upper()
    code_id = bytes.fromhex(match[1].decode()) if (match := _CODE_ID.search(head)) else b""
    return code_id if module_id in breakpad_ids(code_id) else module_id


def build_ids(file: IO[bytes]) -> list[bytes]:
    module_id = _module_id(decoded(file.read(_HEAD_BYTES)).encode())
    return [module_id] if module_id else []


def describe(path: Path) -> list[Description]:
    with mapped(path) as (file, raw):
        content = _searchable(raw)
        if not (found := build_ids(file)):
            raise MalformedError("its MODULE line cannot be read")
        richness = Richness.BREAKPAD if _FUNC.search(content) else Richness.PUBLIC_RECORDS
        return [Description(found[0], richness, functions=_extent(content))]


def _searchable(content: Searchable) -> Searchable:
    """Return the content as UTF-8. A UTF-8 file is not copied, since it may be gigabytes long."""
    is_utf16 = content[:16] in magics.UTF16_BREAKPAD
    return decoded(bytes(content)).encode() if is_utf16 else content


def _extent(content: Searchable) -> range:
    """Return the range of function addresses. dump_syms sorts each kind of record by address."""
    ends = []
    for record, start in ((_FUNC, b"\nFUNC "), (_PUBLIC, b"\nPUBLIC ")):
        places = content.find(start), content.rfind(start)
        ends += [int(match[1], 16) for at in places if (match := record.match(content, at))]
    return range(min(ends), max(ends) + 1) if ends else range(0)


def lookup(request: Request, path: Path) -> list[Answer]:
    with mapped(path) as (_, content):
        return [
            Answer(lines) for lines in BreakpadFile(_searchable(content)).lookup(request.vaddrs)
        ]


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
    """The address, size, line and file of each line record, sorted by address."""
    inlines: list[_Inline]


class BreakpadFile:
    def __init__(self, content: Searchable) -> None:
        self._content = content
        self._functions = sorted(
            _Function(int(match[1], 16), int(match[2], 16), match[3], match.end())
            for match in _FUNC.finditer(content)
        )
        self._files = {int(number): text_of(path) for number, path in _FILE.findall(content)}

    def lookup(self, offsets: Sequence[int]) -> list[Lines]:
        """Return the source lines at each offset from the module's load address."""
        answers: list[Lines] = []
        bodies: dict[int, _Body] = {}
        for offset in offsets:
            before = bisect_right(self._functions, offset, key=lambda function: function.start)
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
        records = bytes(self._content[function.body_at : end.start() if end else None])
        for record in records.splitlines():
            keyword, *fields = record.split() or [b"INFO"]
            if keyword == b"INLINE":
                body.inlines.append(_inline(fields))
            elif keyword not in (b"FILE", b"INFO", b"INLINE_ORIGIN"):
                if not _LINE_RECORD.fullmatch(record):
                    raise MalformedError(f"{text_of(record[:40])!r} is not a line record")
                size, line, file = fields
                body.rows.append((int(keyword, 16), int(size, 16), _line_number(line), int(file)))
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
        if len(lines) > limits.INLINE_DEPTH:
            raise MalformedError(f"calls nest past the limit of {limits.INLINE_DEPTH:,}")
        return *lines, Line(_name(function.name), file, line)

    def _public(self, offset: int, after: int) -> Lines:
        before = bisect_right(self._publics, offset, key=lambda public: public[0])
        start, name = self._publics[before - 1] if before else (0, b"")
        # A PUBLIC record has no size, so it ends where the next function's unwind record starts.
        starts = self._unwind_starts
        has_ended = bisect_right(starts, offset) > bisect_right(starts, start + 1)
        return (Line(_name(name)),) if start > max(after, 0) and not has_ended else ()

    @cached_property
    def _unwind_starts(self) -> list[int]:
        return sorted(int(start, 16) for start in _UNWIND_START.findall(self._content))

    @cached_property
    def _publics(self) -> list[tuple[int, bytes]]:
        return sorted((int(start, 16), name) for start, name in _PUBLIC.findall(self._content))

    @cached_property
    def _origins(self) -> dict[int, bytes]:
        return {int(number): name for number, _, name in _ORIGIN.findall(self._content)}


def _inline(fields: list[bytes]) -> _Inline:
    if not _INLINE_FIELDS.fullmatch(b" ".join(fields)):
        raise MalformedError("an INLINE record cannot be read")
    has_file = len(fields) % 2 == 0  # An older form of INLINE record has no call file.
    count = 3 + has_file
    numbers = [int(field, 16) for field in fields[count:]]
    ranges = list(zip(numbers[::2], numbers[1::2], strict=True))
    call_file = int(fields[2]) if has_file else None
    return _Inline(
        int(fields[0]), _line_number(fields[1]), call_file, int(fields[count - 1]), ranges
    )


def _line_number(text: bytes) -> int:
    """Parse a line number, or return 0 if out of range. Breakpad's dump_syms lets those through."""
    return number if 0 <= (number := int(text)) < 2**31 else 0


def _name(raw: bytes) -> str:
    return "" if raw in _NO_NAME else text_of(raw)
