"""Choosing which of a trace's samples make a profile."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypedDict

from tracesym.errors import UsageError
from tracesym.model.profile import Profile
from tracesym.trace.processes import Process

Kind = Literal["heap"]
Dump = Literal["last", "all"] | int


class Choices(TypedDict, total=False):
    """The keywords that select samples. Each is a flag of the command line too."""

    kind: Kind | None
    process: str | int | None
    """A name or a pid."""
    heap: str | None
    dump: Dump
    """Dumps count from 1, for each process and heap."""
    since: int | None
    """The dump to subtract from the chosen one."""
    start: float | None
    """Seconds from the trace's start."""
    end: float | None
    names: Literal["full", "short"]


@dataclass(frozen=True, kw_only=True)
class Selection:
    """`Choices`, checked and with their defaults."""

    kind: Kind | None = None
    process: str | int | None = None
    heap: str | None = None
    dump: Dump = "last"
    since: int | None = None
    start: float | None = None
    end: float | None = None
    names: Literal["full", "short"] = "full"

    def __post_init__(self) -> None:
        if self.dump not in ("last", "all") and not _is_dump_number(self.dump):
            raise UsageError(f"dump must be last, all or a number from 1, not {self.dump!r}")
        if self.since is not None and not _is_dump_number(self.since):
            raise UsageError(f"since must be a dump's number, from 1, not {self.since!r}")
        if self.names not in ("full", "short"):
            raise UsageError(f"names must be full or short, not {self.names!r}")

    def has_process(self, process: Process) -> bool:
        known_as = (str(process.pid), process.name, process.name.rpartition("/")[2])
        return self.process is None or str(self.process) in known_as

    def window(self, trace_start: int) -> tuple[int, int]:
        """The first and last nanosecond of trace time that is selected."""
        first = -(2**63) if self.start is None else trace_start + round(self.start * 1e9)
        last = 2**63 - 1 if self.end is None else trace_start + round(self.end * 1e9)
        return first, last


class Plan(NamedTuple):
    """A profile that is not made until it is wanted, since each may be large."""

    flags: str
    """Those that single it out."""
    make: Callable[[], Profile]


def listed(names: Iterable[str]) -> str:
    """For an error message: the distinct names, or the first few."""
    distinct = list(dict.fromkeys(names))
    more = f" and {len(distinct) - 12} more" if len(distinct) > 12 else ""
    return ", ".join(distinct[:12]) + more


def describe(process: Process) -> str:
    return f"{process.name} ({process.pid})" if process.name else str(process.pid)


def _is_dump_number(number: object) -> bool:
    return isinstance(number, int) and number >= 1
