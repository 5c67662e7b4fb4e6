"""The handler that turns a command's failures into messages and exit codes."""

import io
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

import tracesym
from tracesym.base.errors import is_closed_pipe
from tracesym.base.pool import tune_process
from tracesym.cli import exit_codes, terminal

_LONG_JOB_SECONDS = 3
_UNCOMPILED = (
    "tracesym: note: this is slow because tracesym was installed without a C compiler. "
    "Install one, with Python's headers, and then install tracesym again with --no-cache-dir."
)


def guarded(run: Callable[[], int], failure_code: int | None = None) -> int:
    """Run a command and return its exit code. `failure_code` replaces the error codes 2 and 3."""
    tune_process()
    _prepare_streams()
    try:
        with _ending_tidily(), _explaining_slowness():
            code = run()
        sys.stdout.flush()
    except KeyboardInterrupt:
        return exit_codes.INTERRUPTED
    except tracesym.TracesymError as error:
        terminal.say_error(str(error))
        is_usage = isinstance(error, tracesym.UsageError)
        return failure_code or (exit_codes.WRONG_USAGE if is_usage else exit_codes.UNUSABLE)
    except OSError as error:
        terminal.abandon(sys.stdout)
        if is_closed_pipe(error):
            return exit_codes.PIPE_CLOSED
        terminal.say(f"tracesym: error: {error.filename or 'cannot write'}: {error.strerror}")
        return failure_code or exit_codes.UNUSABLE
    except _Signalled as signalled:
        return 128 + int(signalled.args[0])
    except MemoryError:
        terminal.say("tracesym: error: out of memory; select less, or use a larger machine")
        return failure_code or exit_codes.UNUSABLE
    return code


@contextmanager
def _explaining_slowness() -> Iterator[None]:
    from tracesym.core import is_compiled

    timer = threading.Timer(_LONG_JOB_SECONDS, terminal.say, [_UNCOMPILED])
    if not is_compiled():
        timer.start()
    try:
        yield
    finally:
        timer.cancel()


class _Signalled(BaseException):
    pass


@contextmanager
def _ending_tidily() -> Iterator[None]:
    """Make SIGTERM and SIGHUP unwind the stack like Ctrl-C, so temporary files are removed."""

    def interrupt(number: int, frame: object) -> None:
        raise _Signalled(number)

    with ExitStack() as stack:
        for name in ("SIGTERM", "SIGHUP"):
            number = getattr(signal, name, None)
            if number and signal.getsignal(number) is signal.SIG_DFL:  # nohup ignores SIGHUP.
                with suppress(ValueError):  # Only the main thread may set a signal handler.
                    stack.callback(signal.signal, number, signal.signal(number, interrupt))
        yield


def _prepare_streams() -> None:
    """Set UTF-8 output. A closed stdin then reads as empty, and a closed output raises OSError."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            reader, writer = os.pipe()  # The null device would pass for a terminal on Windows.
            os.close(writer)
            setattr(sys, name, os.fdopen(reader, mode))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # Windows gives pipes a legacy code page.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
