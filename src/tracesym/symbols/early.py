"""Looking up a trace's predicted frames on other threads, while the trace is still being read."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

import numpy as np

from tracesym.base import threads
from tracesym.base.cache import Cache
from tracesym.base.errors import Reason, TracesymError
from tracesym.model.frame_table import FramePreview
from tracesym.model.lookups import Answer, Answers, Request
from tracesym.objects import elf
from tracesym.sources.search import Search, Sources
from tracesym.symbols.lookup import Lookup
from tracesym.symbols.resolution import blanks_by_build
from tracesym.symbols.symbolizers import BuiltinSymbolizer

MOST_LIBRARIES_AT_ONCE = 4
"""This limit bounds memory, since a lookup in a large library can use 200 MB."""


class EarlyLookups(ExitStack):
    """The built-in symbolizer's answers, in advance. A wrong prediction costs only time."""

    def __init__(self, local: Sources, cache: Cache) -> None:
        super().__init__()
        self._sources = local._replace(given=list(local.paths))
        """A user's own source is left out, because it may be asked only from the calling thread."""
        self._cache = cache
        self._symbolizer = BuiltinSymbolizer()
        self._search: Future[None] | None = None
        self._started: dict[tuple[Path | None, str], tuple[Request, Future[Sequence[Answer]]]] = {}

    def start(self, preview: FramePreview) -> None:
        """Start the lookups. Until `wait_for_search` returns, no symbol source may be used."""
        lookups = self.enter_context(threads.running(MOST_LIBRARIES_AT_ONCE))
        searcher, cancelled = self.enter_context(threads.running(1)), threading.Event()
        self.callback(cancelled.set)
        self._search = searcher.submit(self._start_lookups, preview, cancelled, lookups)

    def wait_for_search(self) -> None:
        if self._search:
            with suppress(TracesymError):  # The full read and search report any real fault.
                threads.result_of(self._search)
            for source in self._sources.paths:
                source.forget_offers()

    def resolver_for(self, request: Request) -> Callable[[Request], Answers] | None:
        """Return a function that answers the request from an early lookup, if one was started."""
        started = self._started.pop(_key_of(request), None)
        return partial(self._resolve, *started) if started else None

    def _start_lookups(
        self, preview: FramePreview, cancelled: threading.Event, lookups: Executor
    ) -> None:
        frames = preview(cancelled.is_set)
        blanks = blanks_by_build(np.arange(len(frames)), frames)
        libraries = [library for library in blanks if library.build_id and not cancelled.is_set()]
        search = Search(self._sources, libraries)
        for library in libraries:
            if (file := search.best(library)) and file.format is elf:
                lookup = Lookup(self._symbolizer, self._cache, library, blanks[library], file)
                if (request := lookup.request).vaddrs:
                    future = lookups.submit(self._symbolizer.resolve, request)
                    self._started[_key_of(request)] = request, future

    def _resolve(
        self, predicted: Request, future: Future[Sequence[Answer]], request: Request
    ) -> Answers:
        early = Answers.of(threads.result_of(future))
        if predicted.vaddrs == request.vaddrs:
            return early
        known, wanted = np.array(predicted.vaddrs, np.uint64), np.array(request.vaddrs, np.uint64)
        rows = np.minimum(known.searchsorted(wanted), len(known) - 1)
        answers = early.take(rows)
        if missed := np.flatnonzero(known[rows] != wanted).tolist():
            rest = self._symbolizer.resolve(request._replace(vaddrs=wanted[missed].tolist()))
            answers = answers.replaced(missed, Answers.of(rest))
        if any(fault.cause is Reason.DAMAGED for fault in answers.faults.values()):
            # Whether an address runs into damage depends on the other addresses of its lookup.
            return Answers.of(self._symbolizer.resolve(request))
        return answers


def _key_of(request: Request) -> tuple[Path | None, str]:
    """Identify a lookup by its file, and by the library's name, which names its `.dwp` file."""
    return request.file, request.library.name
