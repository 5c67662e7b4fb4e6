"""What `stack` and `addr` print of frames, and of the files behind them."""

from __future__ import annotations

import argparse
from collections.abc import Iterable, Iterator

import tracesym
from tracesym.cli import exit_codes, summary, terminal

UNLISTED = ("--jobs", "--mapping")


def describe(frames: Iterable[tracesym.NativeFrame]) -> dict[str, object]:
    def line_of(line: tracesym.Line) -> dict[str, object]:
        return {"function": line.function, "file": line.file, "line": line.line}

    return {"frames": [it._asdict() | {"lines": list(map(line_of, it.lines))} for it in frames]}


def calls(frame: tracesym.NativeFrame) -> Iterator[str]:
    for number, line in enumerate(frame.lines, 1):
        place = f" at {line.file}:{line.line}" if line.file else ""
        yield terminal.printable(
            f"{line.function}{place}{' (inlined)' * (number < len(frame.lines))}"
        )


class Commentary:
    """Says each thing once, as soon as it is known, since a live log has no end."""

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
            name, is_fault = row.library.name, bool(row.problem or (row.reason and row.rejected))
            if row.is_unverified and row.file != row.library.path:
                self._once(f"{name} was matched by name alone, unverified, to {row.file}.", True)
            elif is_fault or (
                row.reason and not row.library.is_system and not row.library.is_anonymous
            ):
                why = terminal.spelled(row.explanation or row.problem)
                self._once(f"{name}: {why}. {terminal.spelled(row.fix)}", is_fault)

    def conclude(self) -> int:
        if not self._frame_count:
            summary.warn("there is no native frame in it, such as `#00 pc 00012345  /lib.so`.")
            return summary.gate(0, self._arguments)
        counted = terminal.counted(self._frame_count, "frame")
        terminal.tell(f"Found symbols for {self._named_count:,} of {counted}.")
        code = summary.gate(100 * self._named_count / self._frame_count, self._arguments)
        if self._arguments.symbols and not self._has_matched and not self._named_count:
            summary.warn(f"nothing in {', '.join(self._arguments.symbols)} matches a frame.")
            return code or exit_codes.INCOMPLETE
        return code

    def _once(self, message: str, is_warning: bool) -> None:
        if message not in self._said:
            self._said.add(message)
            (summary.warn if is_warning else terminal.tell)(message)
