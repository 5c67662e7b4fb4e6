"""Threads for work that releases the GIL. No result depends on how many threads there are."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from threading import Event
from typing import ParamSpec, TypeVar

from tracesym.base.errors import UsageError

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
_MOST_JOBS = 8
_chosen_jobs: ContextVar[int | None] = ContextVar("jobs", default=None)
_abandoned: ContextVar[Event | None] = ContextVar("abandoned", default=None)


def job_count() -> int:
    """Return the number that `limited_to` set, or else the number of cores, up to 8."""
    affinity = getattr(os, "sched_getaffinity", None)
    return _chosen_jobs.get() or min(
        len(affinity(0)) if affinity else os.cpu_count() or 1, _MOST_JOBS
    )


@contextmanager
def limited_to(jobs: int | None) -> Iterator[None]:
    """Set the most threads that each step may use. With 1, the calling thread does all work."""
    if jobs is not None and not (isinstance(jobs, int) and jobs >= 1):
        raise UsageError(f"jobs must be a positive integer, not {jobs!r}")
    token = _chosen_jobs.set(jobs or _chosen_jobs.get())
    try:
        yield
    finally:
        _chosen_jobs.reset(token)


class CallingThread(Executor):
    """An executor that does each task at once, in the thread that submits it."""

    def submit(
        self,
        work: Callable[_Arguments, _Result],
        /,
        *args: _Arguments.args,
        **kwargs: _Arguments.kwargs,
    ) -> Future[_Result]:
        future: Future[_Result] = Future()
        try:
            future.set_result(work(*args, **kwargs))
        except Exception as error:
            future.set_exception(error)
        return future


def thread_pool(max_threads: int = 1, abandoned: Event | None = None) -> Executor:
    """Return an executor with up to `max_threads` threads, or with none if there is one job."""
    if (jobs := job_count()) == 1:
        return CallingThread()

    def set_up_thread() -> None:
        _chosen_jobs.set(jobs)
        _abandoned.set(abandoned)

    return ThreadPoolExecutor(min(max_threads, jobs), initializer=set_up_thread)


@contextmanager
def running(max_threads: int) -> Iterator[Executor]:
    """Yield a `thread_pool`. On the way out, abandon its tasks and wait for them to stop."""
    pool = thread_pool(max_threads, abandoned := Event())
    try:
        yield pool
    finally:
        abandoned.set()
        pool.shutdown(cancel_futures=True)


def stop_if_abandoned() -> None:
    """Raise CancelledError if nobody wants this thread's task. Long tasks call this often."""
    if (abandoned := _abandoned.get()) and abandoned.is_set():
        raise CancelledError


def read_ahead(items: Iterable[_Result], count: int) -> Iterator[_Result]:
    """Yield the items in order, taking up to `count` of them from `items` in advance."""
    coming: deque[_Result] = deque()
    for item in items:
        coming.append(item)
        if len(coming) == count:
            yield coming.popleft()
    while coming:
        yield coming.popleft()


def in_order(futures: Iterable[Future[_Result]], ahead: int) -> Iterator[_Result]:
    """Yield the result of each future. `futures` is read at most `ahead` items in advance."""
    return map(result_of, read_ahead(futures, ahead))


def result_of(future: Future[_Result]) -> _Result:
    """Wait for a future in short steps, because Ctrl-C cannot interrupt a wait on Windows."""
    while not future.done():
        stop_if_abandoned()
        with suppress(TimeoutError):
            future.exception(timeout=0.1)
    return future.result()
