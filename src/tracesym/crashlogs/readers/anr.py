"""Reading the threads of one process in an ANR dump, and following their locks from `main`."""

import re
from dataclasses import dataclass, field

from tracesym.crashlogs import java_syntax
from tracesym.crashlogs.backtrace import LoggedFrame
from tracesym.crashlogs.crash import CrashKind, LoggedCrash, LoggedThread
from tracesym.crashlogs.lines import LogLine
from tracesym.java.stack_frames import Call

START = re.compile(r"\s*+----- (?P<channels>Waiting Channels: )?pid (\d{1,9}) at (.*?) -----")
"""Android lists the waiting channels of a process even if it could not dump its threads."""
_END = re.compile(r"\s*+----- end \d")
_PROCESS = re.compile(r"\s*+Cmd line: (\S+)")
_THREAD = re.compile(
    r"""\s*+"(?P<name>.*?)"?(?:\ daemon)?
        (?: (?:\ prio=\d+)?\ tid=(?P<number>\d{1,9})(?:\ (?P<state>\w+))?
          | \ prio=\d+\ \(not\ attached\)
          | (?<=")\ sysTid=(?P<kernel_id>\d{1,9}) )""",
    re.VERBOSE,
)
_THREAD_OF_CRASHLYTICS = re.compile(
    r"\s*+(?P<name>.*?) \((?P<state>[\w ]++)\):(?:tid=(?P<number>\d{1,9}))? ?systid=\d"
)


@dataclass(eq=False)
class _Thread:
    name: str
    number: int | None
    """The runtime's own number for the thread, by which lock lines refer to it."""
    state: str
    is_main: bool
    frames: list[LoggedFrame | Call] = field(default_factory=list)
    locked: set[str] = field(default_factory=set)
    released: set[str] = field(default_factory=set)
    """The ids of the locks that the thread let go by calling `wait`."""
    wanted: re.Match[str] | None = None
    """The thread's `waiting to lock` line."""


def may_start(line: LogLine) -> bool:
    """Return whether a line may start a dump that has lost its `----- pid` line."""
    return bool(_thread_heading(line))


def _thread_heading(line: LogLine) -> re.Match[str] | None:
    return (_THREAD_OF_CRASHLYTICS if "systid=" in line.text else _THREAD).match(line.message)


class AnrReader:
    def __init__(self, first: LogLine) -> None:
        start = START.match(first.message)
        self._pid, self._time = (int(start[2]), start[3]) if start else (0, "")
        self._is_of_channels = bool(start and start["channels"])
        self._process = ""
        self._threads: list[_Thread] = []

    def holds(self, kind: CrashKind) -> bool:
        return False

    def take(self, line: LogLine) -> bool:
        message = line.message
        if frame := line.java.call if line.java else line.native:
            if self._threads and "<OR>" not in message:
                self._threads[-1].frames.append(frame)
            return True
        if (heading := _thread_heading(line)) and not self._take_thread(heading.groupdict("")):
            return False
        if self._threads and (lock := java_syntax.LOCK.match(message)):
            self._take_lock(self._threads[-1], lock)
        elif found := _PROCESS.match(message):
            self._process = found[1]
        return bool(heading) or not (_END.match(message) or java_syntax.is_heading(message))

    def crash(self) -> LoggedCrash | None:
        mains = (it for it in self._threads if it.is_main)
        main = next(mains, None) or next((it for it in self._threads if it.name == "main"), None)
        if main is None and not self._is_of_channels:
            return None
        main = main or _Thread("main", None, "", is_main=True)
        chain = {main: None}
        holder = self._holder_for(main)
        while holder and holder not in chain:
            chain[holder] = None
            holder = self._holder_for(holder)
        threads, is_in_deadlock = [], False
        for thread in chain:
            is_in_deadlock |= thread is holder
            lock = thread.wanted.groupdict("") if thread.wanted else {}
            waits_for = lock.get("id", ""), lock.get("name", "")
            logged = thread.name, thread.frames, thread.state
            threads.append(LoggedThread(*logged, *waits_for, is_in_deadlock))
        return LoggedCrash(CrashKind.ANR, "ANR", "", threads, self._process, self._pid, self._time)

    def _take_thread(self, heading: dict[str, str]) -> bool:
        """Start a thread. Return False if another dump has begun, without a line of its own."""
        number = int(heading["number"]) if heading["number"] else None
        if number and any(it.number == number and not it.frames for it in self._threads[-1:]):
            self._threads.pop()  # Play Console prints each thread's heading twice.
        is_main = number == 1 or heading.get("kernel_id") == str(self._pid)
        if is_main and any(thread.is_main for thread in self._threads):
            return False
        self._threads.append(_Thread(heading["name"], number, heading["state"], is_main))
        return True

    def _take_lock(self, thread: _Thread, lock: re.Match[str]) -> None:
        if lock["verb"] == "waiting to lock":
            thread.wanted = thread.wanted or lock
        elif lock["id"]:
            (thread.locked if lock["verb"] == "locked" else thread.released).add(lock["id"])

    def _holder_for(self, waiter: _Thread) -> _Thread | None:
        """Return the thread that holds the lock that a thread waits for, if the dump tells."""
        if not (wanted := waiter.wanted):
            return None
        others = (thread for thread in self._threads if thread is not waiter)
        if wanted["owner"]:
            return next((it for it in others if it.number == int(wanted["owner"])), None)
        # A thread that waits to enter again after `wait` is still listed as having the lock.
        holders = [
            it
            for it in others
            if wanted["id"] in it.locked - it.released
            and not (it.wanted and it.wanted["id"] == wanted["id"])
        ]
        return holders[0] if len(holders) == 1 else None
