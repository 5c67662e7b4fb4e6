"""What the library has to say besides its results."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias


class Notice(NamedTuple):
    """Something that makes a result less complete than it looks."""

    code: str
    """A stable name for scripts, such as `buffer-overrun`."""
    message: str
    fix: str = ""
    pid: int | None = None
    """The process concerned, or None for the whole trace."""

    def __str__(self) -> str:
        return f"{self.message} {self.fix}".rstrip()


Progress: TypeAlias = Callable[[str, int, int], None]
"""Called during long work with a task's name, the amount done and the total (0 if unknown)."""


def no_progress(task: str, done: int, total: int) -> None:
    """Ignore a progress report."""
