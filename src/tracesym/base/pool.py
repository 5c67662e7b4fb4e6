"""Worker processes that are safe to start from any script.

multiprocessing's `spawn` imports the caller's main module again, so a script without a
`__main__` guard would run twice or fail. These workers import only what a task names. They end
when their pipe closes, so none outlives its parent, however that dies.
"""

import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import suppress
from typing import IO, Any, ParamSpec, TypeVar

from tracesym.base.tuning import tune_process

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

_BOOTSTRAP = "import sys; sys.path[:] = sys.argv[1:]; from tracesym.base.pool import serve; serve()"


class WorkerPool(ThreadPoolExecutor):
    """An executor whose threads each hand their tasks to a process of their own."""

    def __init__(self, size: int) -> None:
        super().__init__(size)
        self._processes: dict[int, subprocess.Popen[bytes]] = {}
        self._lock = threading.Lock()
        self._is_closed = False

    def submit(
        self,
        fn: Callable[_Arguments, _Result],
        /,
        *args: _Arguments.args,
        **kwargs: _Arguments.kwargs,
    ) -> Future[_Result]:
        """The future raises BrokenExecutor if the worker cannot start or dies."""
        return super().submit(self._call, pickle.dumps((fn, args, kwargs)))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Work that is under way is abandoned."""
        with self._lock:
            self._is_closed = True
            for process in self._processes.values():
                process.kill()
        super().shutdown(wait=True, cancel_futures=True)
        for process in self._processes.values():
            _reap(process)

    def _call(self, task: bytes) -> Any:
        try:
            process = self._own_process()
            assert process.stdin and process.stdout
            _send(process.stdin, task)
            has_failed, outcome = pickle.loads(_receive(process.stdout))
        except (OSError, EOFError) as error:
            with self._lock:
                if dead := self._processes.pop(threading.get_ident(), None):
                    _reap(dead)
            raise BrokenExecutor("a worker process ended") from error
        if has_failed:
            raise outcome
        return outcome

    def _own_process(self) -> "subprocess.Popen[bytes]":
        with self._lock:
            if self._is_closed or not sys.executable or getattr(sys, "frozen", False):
                raise EOFError
            if threading.get_ident() not in self._processes:
                self._processes[threading.get_ident()] = subprocess.Popen(
                    [sys.executable, "-c", _BOOTSTRAP, *map(str, sys.path)],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                )
            return self._processes[threading.get_ident()]


def serve() -> None:
    """A worker's whole life."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what Ctrl-C means.
    tune_process()
    results, sys.stdout = sys.stdout.buffer, sys.stderr
    tasks: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        with suppress(EOFError):
            while True:
                tasks.put(_receive(sys.stdin.buffer))
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        function, args, kwargs = pickle.loads(tasks.get())
        try:
            outcome = False, function(*args, **kwargs)
        except Exception as error:
            outcome = True, error
        _send(results, pickle.dumps(outcome))


def _send(pipe: IO[bytes], message: bytes) -> None:
    pipe.write(len(message).to_bytes(8))
    pipe.write(message)
    pipe.flush()


def _receive(pipe: IO[bytes]) -> bytes:
    header = pipe.read(8)
    if len(header) < 8 or len(message := pipe.read(int.from_bytes(header))) < int.from_bytes(
        header
    ):
        raise EOFError
    return message


def _reap(process: "subprocess.Popen[bytes]") -> None:
    process.kill()
    with suppress(OSError), process:
        pass
