"""The output of `stack` and `addr`: the frames, and messages about their symbol files."""

from __future__ import annotations

import argparse
from collections.abc import Iterable, Iterator

import tracesym
from tracesym.base.phrases import counted, spelled
from tracesym.cli import exit_codes, summary, terminal


def describe(frames: Iterable[tracesym.NativeFrame]) -> dict[str, object]:
    def line_of(line: tracesym.Line) -> dict[str, object]:
        return {"function": line.function, "file": line.file, "line": line.line}

    return {"frames": [it._asdict() | {"lines": list(map(line_of, it.lines))} for it in frames]}


def calls(frame: tracesym.NativeFrame) -> Iterator[str]:
    for number, line in enumerate(frame.lines, 1):
        place = f" at {line.file}:{line.line}" if line.file else ""
        inlined = " (inlined)" if number < len(frame.lines) else ""
        yield terminal.printable(f"{line.function}{place}{inlined}")


def _why_and_fix(row: tracesym.LibraryCoverage) -> str:
    """Explain why a library's frames have no name, and give a fix that suits a crash log."""
    refusals = [f"{other.file}: {other.reason}" for other in row.rejected if other.cause is None]
    match row.reason:
        case tracesym.Reason.NO_BUILD_ID:
            fix = "Pass the file, or its APK and its symbols, with -s, and add --match-by-name."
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
        self._frame_count = self._named_count = 0
        self._has_matched = False

    def add(self, part: tracesym.Backtrace) -> None:
        self._frame_count += len(part.frames)
        self._named_count += sum(bool(frame.lines) for frame in part.frames)
        self._has_matched |= part.coverage.symbols_matched
        for row in part.coverage.libraries:
            name = row.library.name
            is_fault = bool(row.problem or (row.reason and row.rejected))
            is_app_file = not row.library.is_system and not row.library.is_anonymous
            if row.is_unverified and row.file != row.library.path:
                self._once(f"{name} was matched by name alone, unverified, to {row.file}.", True)
            elif is_fault or (row.reason and is_app_file):
                self._once(f"{name}: {_why_and_fix(row)}", is_fault)

    def conclude(self) -> int:
        if not self._frame_count:
            summary.warn("the input has no native frame, such as `#00 pc 00012345  /lib.so`.")
            return summary.gate(0, self._arguments)
        total = counted(self._frame_count, "frame")
        terminal.tell(f"Found symbols for {self._named_count:,} of {total}.")
        code = summary.gate(100 * self._named_count / self._frame_count, self._arguments)
        if self._arguments.symbols and not self._has_matched and not self._named_count:
            summary.warn(f"nothing in {', '.join(self._arguments.symbols)} matches a frame.")
            return code or exit_codes.INCOMPLETE
        return code

    def _once(self, message: str, is_warning: bool) -> None:
        if message not in self._said:
            self._said.add(message)
            (summary.warn if is_warning else terminal.tell)(message)
