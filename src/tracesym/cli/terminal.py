"""Text for people. Names from a trace pass through here, so that they stay text."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

_PROGRESS_AFTER_SECONDS = 0.3


def printable(text: str) -> str:
    """The text with control characters, such as a terminal's escapes, spelled out."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def show(line: str = "") -> None:
    """A line of the result."""
    encoding = sys.stdout.encoding or "utf-8"
    print(printable(line).encode(encoding, "backslashreplace").decode(encoding))


def say(line: str = "") -> None:
    """A line of a message."""
    print(printable(line), file=sys.stderr)


def say_lines(text: str) -> None:
    for line in text.split("\n"):
        say(line)


def show_json(document: object) -> None:
    import json

    print(json.dumps(document, indent=2))


def columns(rows: Iterable[Sequence[str]], alignments: str, indent: str = "  ") -> Iterator[str]:
    """Lines of a table. `alignments` has a `<` or a `>` for each column."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = map("{:{}{}}".format, row, alignments, widths)
        yield (indent + "  ".join(padded)).rstrip()


def fitted(line: str) -> str:
    """On a terminal, the line cut to its width. Elsewhere nothing is lost."""
    if not sys.stdout.isatty():
        return line
    import shutil

    line, width = printable(line), max(shutil.get_terminal_size().columns, 20)
    return line if len(line) <= width else f"{line[: width - 3]}..."


def show_table(rows: Iterable[Sequence[str]], alignments: str) -> None:
    for line in columns(rows, alignments):
        show(fitted(line))


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """A progress callback, which shows a bar on a terminal once work has taken a while."""
    due = time.monotonic() + _PROGRESS_AFTER_SECONDS if sys.stderr.isatty() else float("inf")
    update = None
    with ExitStack() as stack:

        def report(task: str, done: int, total: int) -> None:
            nonlocal update
            # A task that reports no progress may be long, and will not report again.
            if update is None and time.monotonic() + _PROGRESS_AFTER_SECONDS * (not done) >= due:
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
        task_id = bar.add_task("")
        yield lambda task, done, total: bar.update(
            task_id, description=task, completed=done, total=total or 1
        )
