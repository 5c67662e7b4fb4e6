"""Choosing which of a trace's samples make a profile."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypedDict

from tracesym.base.errors import UsageError
from tracesym.model.profile import Kind, Profile
from tracesym.model.recordings import Process

Dump = Literal["last", "all"] | int


class Choices(TypedDict, total=False):
    """The keywords that select samples. Each is a flag of the command line too."""

    kind: Kind | Literal["heap", "cpu", "java-heap", "event"] | None
    process: str | int | None
    """A name or a pid."""
    thread: str | int | None
    """A name or a thread id."""
    heap: str | None
    event: str | None
    """What triggered CPU samples, such as `cpu-clock`."""
    dump: Dump
    """Dumps count from 1, for each process and heap."""
    since: int | None
    """The dump to subtract from the chosen one."""
    start: float | None
    """Seconds from the trace's start."""
    end: float | None
    names: Literal["full", "short"]
    annotations: bool
    """Whether ART's frames get a suffix such as ` [jit]`. They do by default."""


@dataclass(frozen=True, kw_only=True)
class Selection:
    """`Choices`, checked and with their defaults."""

    kind: Kind | Literal["heap", "cpu", "java-heap", "event"] | None = None
    process: str | int | None = None
    thread: str | int | None = None
    heap: str | None = None
    event: str | None = None
    dump: Dump = "last"
    since: int | None = None
    start: float | None = None
    end: float | None = None
    names: Literal["full", "short"] = "full"
    annotations: bool = True

    def __post_init__(self) -> None:
        if self.dump not in ("last", "all") and not _is_dump_number(self.dump):
            raise UsageError(f"dump must be last, all or a number from 1, not {self.dump!r}")
        if self.since is not None and not _is_dump_number(self.since):
            raise UsageError(f"since must be a dump's number, from 1, not {self.since!r}")
        if self.start is not None and self.end is not None and self.start > self.end:
            raise UsageError("the time range ends before it starts")
        if self.names not in ("full", "short"):
            raise UsageError(f"names must be full or short, not {self.names!r}")

    def refuses(self, kind: str) -> str:
        """The flag, if any, that makes no sense for a kind of profile."""
        is_dumped = kind in ("heap", "java-heap")
        misfits = {
            "--kind": self.kind not in (None, kind),
            "--heap": self.heap is not None and kind != "heap",
            "--thread": self.thread is not None and is_dumped,
            "--event": self.event is not None and is_dumped,
            "--dump": self.dump not in ("last", "all") and not is_dumped,
            "--since": self.since is not None and not is_dumped,
        }
        return next((flag for flag, is_misfit in misfits.items() if is_misfit), "")

    def dump_numbers(self, times: Iterable[int], trace_start: int) -> list[int]:
        """Of dumps at these times, those that are selected."""
        first, last = self.window(trace_start)
        numbers = [
            number
            for number, time in enumerate(times, 1)
            if first <= time <= last and number > (self.since or 0)
        ]
        if self.dump == "last":
            return numbers[-1:]
        return [number for number in numbers if self.dump in ("all", number)]

    def no_dump(self, times: Sequence[int], trace_start: int) -> UsageError:
        first, last = ((times[index] - trace_start) / 1e9 for index in (0, -1))
        after = f", and the chosen one must follow dump {self.since}" if self.since else ""
        held = f"from 1, at {first:.3f}s, to {len(times)}, at {last:.3f}s"
        return UsageError(f"no dump is selected: they run {held}{after}")

    def has_thread(self, tid: int, name: str) -> bool:
        return self.thread is None or str(self.thread) in (str(tid), name)

    def among(self, processes: Sequence[Process], what: str) -> list[Process]:
        """The selected ones, of which there must be some."""
        if chosen := [process for process in processes if self._has_process(process)]:
            return chosen
        choices = listed(f"{p.name} ({p.pid})" if p.name else str(p.pid) for p in processes)
        raise UsageError(f"no {what} is of process {self.process}; there are: {choices}")

    def _has_process(self, process: Process) -> bool:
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


def _is_dump_number(number: object) -> bool:
    return isinstance(number, int) and number >= 1
