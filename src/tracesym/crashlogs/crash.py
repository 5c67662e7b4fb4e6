"""A crash as a value: first as a log tells it, and then with its frames named."""

from enum import StrEnum
from typing import NamedTuple

from tracesym.crashlogs.backtrace import LoggedFrame
from tracesym.java.stack_frames import Call


class CrashKind(StrEnum):
    """What went wrong: a fatal signal, an uncaught exception, an ANR, or a sanitizer's error."""

    NATIVE = "native"
    JAVA = "java"
    ANR = "anr"
    SANITIZER = "sanitizer"


class LoggedThread(NamedTuple):
    name: str
    frames: list[LoggedFrame | Call]
    state: str = ""
    lock_id: str = ""
    lock_class: str = ""
    is_in_deadlock: bool = False


class LoggedCrash(NamedTuple):
    """A crash whose frames and Java classes are still as the log gave them."""

    kind: CrashKind
    cause: str
    message: str
    threads: list[LoggedThread]
    process: str = ""
    pid: int = 0
    time: str = ""

    @property
    def has_stack(self) -> bool:
        return any(thread.frames for thread in self.threads)


class CrashFrame(NamedTuple):
    """A call in a crash's stack. An inlined call is a frame of its own.

    function: the function's name, or `library+0xADDRESS` if neither log nor symbols name it.
    file, line: the source position. An empty string or 0 means that it is unknown.
    library: the file name of a native frame's library, or an empty string for Java.
    is_app: the code is the app's own, and not the platform's or a language runtime's.
    is_named: the function has its real name, and not an address or an obfuscated name.
    """

    function: str
    file: str
    line: int
    library: str
    is_app: bool
    is_named: bool


class CrashThread(NamedTuple):
    """A thread that has a part in a crash.

    name, frames: the thread's name, and its stack with the innermost frame first.
    state: in an ANR, the thread's state as the runtime gives it, such as `Blocked`.
    lock: in an ANR, the lock that the thread waits for, or an empty string.
    is_in_deadlock: the thread is one of those that wait for each other's locks in a circle.
    """

    name: str
    frames: tuple[CrashFrame, ...]
    state: str = ""
    lock: str = ""
    is_in_deadlock: bool = False


class Crash(NamedTuple):
    """One crash, with its frames named.

    kind: whether it is a native crash, a Java crash, an ANR or a sanitizer's report.
    cause: the signal, the root exception's class or the sanitizer's error. For an ANR it is `ANR`.
    message: the first line of the abort message or of the root exception's message.
    threads: the thread that crashed. For an ANR, the main thread and then each lock's holder.
    process, pid, time: the process and the time, as far as the log gives them.
    """

    kind: CrashKind
    cause: str
    message: str
    threads: tuple[CrashThread, ...]
    process: str
    pid: int
    time: str

    @property
    def frames(self) -> tuple[CrashFrame, ...]:
        """The stack of the thread at fault, which is the last of `threads`."""
        return self.threads[-1].frames

    @property
    def is_deadlock(self) -> bool:
        """Whether an ANR's main thread waits for threads that wait for each other."""
        return self.threads[-1].is_in_deadlock
