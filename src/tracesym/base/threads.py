"""A second thread, for work that releases the GIL."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

_Result = TypeVar("_Result")


class Background(ThreadPoolExecutor):
    """Runs tasks in order. If no thread can be had, as once the main one has ended, at once."""

    def __init__(self) -> None:
        super().__init__(1)

    def submit(self, task: Callable[..., _Result], /, *args: Any, **kwargs: Any) -> Future[_Result]:
        with suppress(RuntimeError):
            return super().submit(task, *args, **kwargs)
        self.shutdown()  # So that it refuses the later tasks too, after those that it has.
        return done(lambda: task(*args, **kwargs))


def done(task: Callable[[], _Result]) -> Future[_Result]:
    """Run a task here and now, and keep its result or its failure."""
    future: Future[_Result] = Future()
    try:
        future.set_result(task())
    except Exception as error:
        future.set_exception(error)
    return future
