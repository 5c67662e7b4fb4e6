"""What the library has to say besides its results."""

from collections.abc import Callable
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


Progress: TypeAlias = Callable[[str, int, int], None]
"""Called during long work with a task's name, the amount done and the total (0 if unknown)."""


def no_progress(task: str, done: int, total: int) -> None:
    """Ignore a progress report."""
