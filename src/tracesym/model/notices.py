"""What the library has to say besides its results."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeAlias

from tracesym.base.phrases import Phrase


class Notice(NamedTuple):
    """Something that makes a result less complete than it looks.

    code: a stable name for scripts, such as `buffer-overrun`.
    message, fix: what happened, and what to do about it.
    pid: the process concerned, or None for the whole trace.
    """

    code: str
    message: str
    fix: str = ""
    pid: int | None = None

    def __str__(self) -> str:
        return Phrase(self.message, " ", self.fix) if self.fix else self.message


class Spoiler(Notice):
    """A fault after which a recording's totals cannot be trusted, so that it passes no gate."""

    __slots__ = ()


_MARK = r" \[totals unreliable: ([a-z-]+)\]"
_WARNING = re.compile(f"Warning: (.*?)(?:{_MARK})?", re.DOTALL)


def as_comment(notice: Notice) -> str:
    """A pprof file has nowhere else to keep it."""
    mark = f" [totals unreliable: {notice.code}]" if isinstance(notice, Spoiler) else ""
    return f"Warning: {notice}{mark}"


def without_mark(comment: str) -> str:
    return re.sub(f"{_MARK}$", "", comment)


def in_comments(comments: Iterable[str]) -> tuple[Notice, ...]:
    matches = filter(None, map(_WARNING.fullmatch, comments))
    return tuple(Spoiler(it[2], it[1]) if it[2] else Notice("warning", it[1]) for it in matches)


Progress: TypeAlias = Callable[[str, int, int], None]
"""Called during long work with a task's name, the amount done and the total (0 if unknown)."""


def no_progress(task: str, done: int, total: int) -> None:
    """Ignore a progress report."""
