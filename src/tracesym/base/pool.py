"""Worker processes that any script can safely start, and tuning for tracesym's own processes."""

from __future__ import annotations

import atexit
import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager, suppress

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8
_MALLOC_SETTINGS = {_TRIM_THRESHOLD: 60 << 20, _MMAP_THRESHOLD: 30 << 20, _ARENA_MAX: 1}
"""glibc `mallopt` settings that keep freed memory for any thread to reuse, avoiding page faults."""


def tune_process() -> None:
    """Tune GC, malloc and threads in tracesym's own processes. Call this before importing numpy."""
    gc.set_threshold(1_000_000)  # A profile is millions of small objects with no cycles.
    atexit.register(gc.freeze)  # This skips the garbage collection that Python runs at exit.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Starting BLAS threads is slow.
    sys.setswitchinterval(0.0005)  # A decompressing thread needs the GIL often, but briefly.
    if sys.platform == "linux":
        with suppress(ImportError, OSError, AttributeError):  # ctypes or mallopt may be missing.
            import ctypes

            for setting, value in _MALLOC_SETTINGS.items():
                ctypes.CDLL(None).mallopt(setting, value)


@contextmanager
def worker_pool(size: int) -> Iterator[Executor]:
    """Start a pool of workers. It uses loky, so the calling script needs no `__main__` guard."""
    from multiprocessing import Pipe

    from loky import ProcessPoolExecutor

    # The workers hold the reading end, which reports end of file when this process dies.
    lifeline, our_end = Pipe(duplex=False)
    pool = ProcessPoolExecutor(size, initializer=_become_worker, initargs=(lifeline.recv,))
    with lifeline, our_end:
        try:
            yield pool
        finally:
            pool.shutdown(kill_workers=True)


def _become_worker(wait_for_parent: Callable[[], object]) -> None:
    def end_with_parent() -> None:
        with suppress(EOFError, OSError):
            wait_for_parent()
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what Ctrl-C means.
    threading.Thread(target=end_with_parent, daemon=True).start()
    tune_process()
