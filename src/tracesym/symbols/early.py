"""Looking up a trace's predicted frames on other threads, while the trace is still being read."""

from collections.abc import Collection
from concurrent.futures import Executor, Future
from contextlib import ExitStack, suppress
from pathlib import Path
from threading import Semaphore
from typing import TypeAlias

import numpy as np

from tracesym.base import threads
from tracesym.base.cache import Cache
from tracesym.base.errors import SymbolFileError, TracesymError
from tracesym.model.frame_table import FramePreview
from tracesym.model.frames import Library
from tracesym.model.lookups import Answers, Request
from tracesym.objects import elf
from tracesym.sources.search import Search, Sources
from tracesym.symbols.lookup import Lookup
from tracesym.symbols.resolution import blanks_by_build
from tracesym.symbols.symbolizers import BuiltinSymbolizer

MOST_LIBRARIES_AT_ONCE = 4
"""This limit bounds memory, since a lookup in a large library can use 200 MB."""
_Key: TypeAlias = tuple[Path | None, str]


class EarlyLookups(ExitStack):
    """The built-in symbolizer, with a head start. A wrong prediction costs only time."""

    def __init__(self, local: Sources, cache: Cache) -> None:
        super().__init__()
        self._sources = local._replace(given=list(local.paths))
        """A source that a user wrote is left out, because only the calling thread may call it."""
        self._cache = cache
        self._symbolizer = BuiltinSymbolizer()
        self._slots = Semaphore(MOST_LIBRARIES_AT_ONCE)
        self._search: Future[None] | None = None
        self._started: dict[_Key, tuple[Request, Future[Answers]]] = {}

    def start(self, preview: FramePreview) -> None:
        """Start the lookups. Until `wait_for_search` returns, no symbol source may be used."""
        if self._sources.all:
            lookups = self.enter_context(threads.running(MOST_LIBRARIES_AT_ONCE))
            searcher = self.enter_context(threads.running(1))
            self._search = searcher.submit(self._start_lookups, preview, lookups)

    def wait_for_search(self) -> None:
        search, self._search = self._search, None
        if search:
            with suppress(TracesymError):  # The full read and search report any real fault.
                threads.result_of(search)
            for source in self._sources.paths:
                source.forget_offers()

    def keep_only(self, libraries: Collection[Library]) -> None:
        """Cancel the lookups in other libraries, if they have not begun."""
        build_ids = {library.build_id for library in libraries}
        for key, (request, future) in list(self._started.items()):
            if request.library.build_id not in build_ids:
                future.cancel()
                del self._started[key]

    def resolve(self, request: Request) -> Answers:
        """Return what the built-in symbolizer would, using an early lookup if one was started."""
        if started := self._started.pop(_key_of(request), None):
            predicted, future = started
            if predicted.vaddrs == request.vaddrs:
                return threads.result_of(future)
            # A fault may be due to the other addresses of a batch, so the exact batch decides.
            with suppress(SymbolFileError):
                answers = self._adapted(threads.result_of(future), predicted, request)
                if not answers.faults:
                    return answers
        return self._looked_up(request)

    def _start_lookups(self, preview: FramePreview, lookups: Executor) -> None:
        frames = preview()
        blanks = blanks_by_build(np.arange(len(frames)), frames)
        libraries = [library for library in blanks if library.build_id]
        search = Search(self._sources, libraries)
        for library in libraries:
            threads.stop_if_abandoned()
            if (file := search.best(library)) and file.format is elf:
                lookup = Lookup(self._symbolizer, self._cache, library, blanks[library], file)
                if (request := lookup.request).vaddrs:
                    future = lookups.submit(self._looked_up, request)
                    self._started[_key_of(request)] = request, future

    def _adapted(self, early: Answers, predicted: Request, request: Request) -> Answers:
        """Take the requested addresses' answers from an early lookup, and look up any others."""
        known, wanted = np.array(predicted.vaddrs, np.uint64), np.array(request.vaddrs, np.uint64)
        rows = np.minimum(known.searchsorted(wanted), len(known) - 1)
        if not (missed := np.flatnonzero(known[rows] != wanted).tolist()):
            return early.take(rows)
        rest = self._looked_up(request._replace(vaddrs=wanted[missed].tolist()))
        return early.take(rows).replaced(missed, rest)

    def _looked_up(self, request: Request) -> Answers:
        while not self._slots.acquire(timeout=0.1):
            threads.stop_if_abandoned()
        try:
            return Answers.of(self._symbolizer.resolve(request))
        finally:
            self._slots.release()


def _key_of(request: Request) -> _Key:
    """Identify a lookup by its file, and by the library's name, which names its `.dwp` file."""
    return request.file, request.library.name
