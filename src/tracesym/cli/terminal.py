"""Terminal output. Names from a trace are escaped here, so they cannot control the terminal."""

from __future__ import annotations

import json
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import partial
from typing import TextIO

from tracesym.base.phrases import KERNEL_MARK, lines_of, spelled

_PROGRESS_AFTER_SECONDS = 0.3
_BARS = "▁▂▃▄▅▆▇█"
_is_quiet = ContextVar("is_quiet", default=False)


def printable(text: str) -> str:
    """Return the text with control characters, such as terminal escapes, spelled out."""
    if (text := spelled(text)).isprintable():
        return text
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def show(line: str = "") -> None:
    """Print a line of the command's result to stdout."""
    print(printable(line))


def say(line: str = "") -> None:
    """Print a message to stderr. A failure to write it does not change the command's result."""
    try:
        print(printable(line), file=sys.stderr, flush=True)
    except OSError:
        abandon(sys.stderr)


def tell(line: str = "") -> None:
    """Print an informational message to stderr, unless --quiet was given."""
    if not _is_quiet.get():
        say(line)


@contextmanager
def quieted(is_quiet: bool) -> Iterator[None]:
    token = _is_quiet.set(is_quiet)
    try:
        yield
    finally:
        _is_quiet.reset(token)


def say_error(message: str) -> None:
    first, *others = lines_of(message)
    say(f"tracesym: error: {spelled(first)}")
    for line in others:
        say(f"  {spelled(line)}")


def abandon(stream: TextIO) -> None:
    """Redirect a failed stream to the null device, or Python would fail again as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def show_json(document: object) -> None:
    print(json.dumps(document, indent=2))


def columns(rows: Iterable[Sequence[str]], alignments: str, indent: str = "  ") -> Iterator[str]:
    """Yield the lines of a table. `alignments` has `<` (left) or `>` (right) for each column."""
    from rich.cells import cell_len

    table = [list(map(printable, row)) for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)]
    for row in table:
        cells = []
        for cell, width, side in zip(row, widths, alignments, strict=True):
            padding = " " * (width - cell_len(cell))
            cells.append(padding + cell if side == ">" else cell + padding)
        yield (indent + "  ".join(cells)).rstrip()


def fitted(line: str) -> str:
    """Truncate a line to the terminal's width. If stdout is not a terminal, keep the line whole."""
    if not sys.stdout.isatty():
        return line
    from rich.cells import cell_len, set_cell_size

    line, width = printable(line), max(shutil.get_terminal_size().columns, 20)
    return line if cell_len(line) <= width else f"{set_cell_size(line, width - 3)}..."


def show_table(rows: Iterable[Sequence[str]], alignments: str) -> None:
    for line in columns(rows, alignments):
        show(fitted(line))


def sparkline(values: Sequence[int], low: int = 0) -> str:
    """Return a bar character for each value, on a scale from `low` to the largest value."""
    span = max(values) - low or 1
    return "".join(_BARS[max(value - low, 0) * (len(_BARS) - 1) // span] for value in values)


def marked(name: str, is_kernel: bool) -> str:
    return name + KERNEL_MARK if is_kernel and not name.startswith("[kernel") else name


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """Yield a progress callback that shows a bar on a terminal once the work has taken a while."""
    is_wanted = sys.stderr.isatty() and not _is_quiet.get()
    due = time.monotonic() + _PROGRESS_AFTER_SECONDS if is_wanted else float("inf")
    update = None
    with ExitStack() as stack:

        def report(task: str, done: int, total: int) -> None:
            nonlocal update
            # Show the bar at once for a task with nothing done, which may never report again.
            head_start = 0 if done else _PROGRESS_AFTER_SECONDS
            if update is None and time.monotonic() + head_start >= due:
                update = stack.enter_context(_bar())
            if update:
                update(task, done, total)

        yield report


@contextmanager
def _bar() -> Iterator[Callable[[str, int, int], None]]:
    from rich import progress
    from rich.console import Console

    parts = progress.SpinnerColumn(), "{task.description}", progress.BarColumn()
    console = Console(stderr=True)
    with progress.Progress(*parts, console=console, transient=True, redirect_stdout=False) as bar:
        update = partial(bar.update, bar.add_task(""))
        yield lambda task, done, total: update(description=task, completed=done, total=total or 1)
