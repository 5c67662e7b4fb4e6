"""The output of `stack` and `addr`: the frames, and messages about their symbol files."""

from __future__ import annotations

import argparse
from collections import Counter
from collections.abc import Iterable, Iterator

import tracesym
from tracesym.base.phrases import counted, spelled
from tracesym.cli import exit_codes, summary, terminal

_MOST_HINTS = 8
_JAVA_CODE = ".dex", ".jar", ".oat", ".odex", ".vdex"


def describe(frames: Iterable[tracesym.NativeFrame]) -> dict[str, object]:
    return {"frames": [it._asdict() | {"lines": _described(it.lines)} for it in frames]}


def describe_java(frames: Iterable[tracesym.JavaFrame]) -> dict[str, object]:
    rows = [it._asdict() | {"candidates": list(map(_described, it.candidates))} for it in frames]
    return {"java_frames": rows}


def _described(lines: Iterable[tracesym.Line]) -> list[dict[str, object]]:
    return [{"function": it.function, "file": it.file, "line": it.line} for it in lines]


def calls(frame: tracesym.NativeFrame) -> Iterator[str]:
    for number, line in enumerate(frame.lines, 1):
        place = f" at {line.file}:{line.line}" if line.file else ""
        inlined = " (inlined)" if number < len(frame.lines) else ""
        yield terminal.printable(f"{line.function}{place}{inlined}")


def _why_and_fix(row: tracesym.LibraryCoverage, matches_by_name: bool) -> str:
    """Explain why a library's frames have no name, and give a fix that suits a crash log."""
    refusals = [f"{other.file}: {other.reason}" for other in row.rejected if other.cause is None]
    match row.reason:
        case tracesym.Reason.NO_BUILD_ID:
            fix = "Pass the file, or its APK and its symbols, with -s"
            fix += "." if matches_by_name else ", and add --match-by-name."
            return f"{'; '.join(['the frame has no build id', *refusals[:1]])}. {fix}"
        case tracesym.Reason.OTHER_BUILD if not row.problem:
            other = next(other for other in row.rejected if other.cause is row.reason)
            ids = f"it has build id {other.build_id or 'none'}, not {row.library.build_id_text}"
            return f"{other.file} is another build: {ids}. Pass the symbols of the build that ran."
        case tracesym.Reason.OUTSIDE_CODE:
            fix = "Give addresses within the file, as `objdump -d` shows them."
            return f"{row.explanation}. {fix}"
    return f"{spelled(row.explanation or row.problem)}. {spelled(row.fix)}"


class Commentary:
    """The messages about a log's symbols. Each is printed once, early, as a log may never end."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        self._arguments = arguments
        self._said: set[str] = set()
        self._are_named: Counter[bool] = Counter()
        self._are_obfuscated: Counter[bool] = Counter()
        self._retraced_count = 0
        self._has_matched = self._is_incomplete = False

    def add(self, part: tracesym.Backtrace) -> None:
        self._are_named.update(bool(frame.lines) for frame in part.frames)
        self._are_obfuscated.update(frame.is_obfuscated for frame in part.java_frames)
        self._retraced_count += sum(bool(frame.candidates) for frame in part.java_frames)
        self._has_matched |= part.coverage.symbols_matched
        self._is_incomplete |= any(notice.invalidates_totals for notice in part.notices)
        untrusted = {it.path for it in part.frames if it.reason is tracesym.Reason.UNTRUSTED}
        rows = (row for row in part.coverage.libraries if row.library.path not in untrusted)
        for notice in part.notices:
            summary.warn(str(notice))
        self.comment_on(rows)  # A notice explains the frames that are untrusted.

    def comment_on(self, libraries: Iterable[tracesym.LibraryCoverage]) -> None:
        for row in libraries:
            name = row.library.name
            is_fault = bool(row.problem or (row.reason and row.rejected))
            is_app_file = not (row.library.is_system or row.library.is_anonymous)
            is_app_file &= not name.endswith(_JAVA_CODE)
            if row.is_unverified and row.file != row.library.path:
                self._once(f"{name} was matched by name alone, unverified, to {row.file}.", True)
            elif is_fault or (row.reason and is_app_file and len(self._said) < _MOST_HINTS):
                self._once(f"{name}: {_why_and_fix(row, self._arguments.match_by_name)}", is_fault)

    def conclude(self) -> int:
        native, java, percents = self._are_named.total(), self._are_obfuscated.total(), []
        if native:
            named = self._are_named[True]
            terminal.tell(f"Found symbols for {named:,} of {counted(native, 'frame')}.")
            percents.append(100 * named / native)
        if java:
            terminal.tell(f"Retraced {self._retraced_count:,} of {counted(java, 'Java frame')}.")
            percents.append(100 * self._are_obfuscated[False] / java)
        if not percents:
            examples = "`#00 pc 00012345  /lib.so` or `at a.b.c(SourceFile:1)`"
            summary.warn(f"the input has no frame, such as {examples}.")
        code = summary.gate(min(percents, default=0), self._arguments)
        has_any_name = self._has_matched or self._are_named[True] or self._retraced_count
        if not has_any_name and (native or self._are_obfuscated[True]):
            self._is_incomplete |= self.warn_of_unmatched_symbols()
        return code or (exit_codes.INCOMPLETE if self._is_incomplete else exit_codes.DONE)

    def warn_of_unmatched_symbols(self) -> bool:
        """Warn that the `-s` paths named nothing. Return False if there are no such paths."""
        if paths := self._arguments.symbols:
            summary.warn(f"nothing in {', '.join(paths)} matches a frame.")
        return bool(paths)

    def _once(self, message: str, is_warning: bool) -> None:
        if message not in self._said:
            self._said.add(message)
            (summary.warn if is_warning else terminal.tell)(message)
