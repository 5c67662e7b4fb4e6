"""The built-in symbolizer, spread over processes where a library is large enough to gain."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Self

from tracesym.model.lookups import Answer, Request
from tracesym.objects.elf.lookup import BuiltinSymbolizer, Findings, answers_from, look_up_dwarf

if TYPE_CHECKING:
    from tracesym.base.pool import WorkerPool

# A process takes a fifth of a second to start, so each must have at least this much to do.
_FILE_BYTES_PER_PROCESS = 4 << 20
_ADDRESSES_PER_PROCESS = 500


class Crew:
    """This process, and up to `size - 1` workers, which start when they are first needed."""

    def __init__(self, size: int) -> None:
        self.size = size

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if "_pool" in vars(self):
            self._pool.shutdown()

    def warm_up(self) -> None:
        """Start a worker now, so that it has done its imports by the time a long read ends."""
        if self.size > 1:
            self._pool.submit(_import_everything)

    def resolve(self, request: Request) -> Sequence[Answer]:
        vaddrs, size = request.vaddrs, request.file.stat().st_size if request.file else 0
        count = min(
            self.size, size // _FILE_BYTES_PER_PROCESS, len(vaddrs) // _ADDRESSES_PER_PROCESS
        )
        if count < 2:
            return BuiltinSymbolizer().resolve(request)
        from concurrent.futures import BrokenExecutor

        futures = [
            self._pool.submit(look_up_dwarf, request, share, count) for share in range(1, count)
        ]

        def shares() -> Iterator[Findings]:
            yield look_up_dwarf(request, 0, count)
            for share, future in enumerate(futures, 1):
                try:
                    yield future.result()
                except BrokenExecutor:
                    yield look_up_dwarf(request, share, count)

        return answers_from(request, shares())

    @cached_property
    def _pool(self) -> "WorkerPool":
        from tracesym.base.pool import WorkerPool

        return WorkerPool(self.size - 1)


def _import_everything() -> None:
    import tracesym.objects.elf.dwarf  # noqa: F401
