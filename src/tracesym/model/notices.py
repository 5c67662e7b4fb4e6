"""The warnings and progress reports that the library gives besides its results."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from tracesym.base.phrases import Phrase
from tracesym.model.kinds import Kind

FILTER_UNMATCHED = "filter-unmatched"
SELECTOR_UNMATCHED = "selector-unmatched"
NO_EFFECT = "no-effect"
NO_WAKINGS = "no-wakings"


class Notice(NamedTuple):
    """A warning that a result is less complete than it looks.

    code: a stable name for scripts, such as `buffer-overrun`.
    message, fix: what happened, and what to do about it.
    pid, process: the id and name of the process concerned. With neither, all are concerned.
    invalidates_totals: the totals cannot be trusted, so any pass/fail check on them fails.
    kind: the kind of profile concerned, or None for every kind.
    """

    code: str
    message: str
    fix: str = ""
    pid: int | None = None
    invalidates_totals: bool = False
    process: str = ""
    kind: Kind | None = None

    def __str__(self) -> str:
        return Phrase(self.message, " ", self.fix) if self.fix else self.message

    def with_prefix(self, prefix: str) -> "Notice":
        """Return the notice with a prefix, such as a file's name, before its message."""
        return self._replace(message=Phrase(prefix, self.message))


Progress: TypeAlias = Callable[[str, int, int], None]
"""A callback for long work, given a task's name, the amount done and the total (0 if unknown)."""


def no_progress(task: str, done: int, total: int) -> None:
    """Ignore a progress report."""
