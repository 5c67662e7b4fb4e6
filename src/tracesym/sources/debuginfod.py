"""Downloading debug files from a debuginfod server."""

import http.client
import time
import urllib.error
import urllib.request
from collections.abc import Iterable, Sequence
from functools import partial
from typing import IO

from tracesym.base import limits
from tracesym.base.cache import Cache
from tracesym.base.errors import SymbolFileError, UsageError, cause_of
from tracesym.model.frames import Library
from tracesym.objects.build_id import read_build_id
from tracesym.sources.candidates import Candidate

_TIMEOUT_SECONDS = 30.0
_RETRY_DELAYS = (0.25, 1.0)
_NOT_FOUND_SECONDS = 600
_WORTH_RETRYING = (408, 429, 500, 502, 503, 504)


class _NotFoundError(SymbolFileError):
    def __init__(self) -> None:
        super().__init__("the server does not have it")


class _TransientError(SymbolFileError):
    """Another try may work."""


class Debuginfod:
    """One server. Once it has failed to answer, it is not asked again in this run."""

    def __init__(self, url: str, cache: Cache) -> None:
        if not url.lower().startswith(("http://", "https://")):
            raise UsageError(f"a debuginfod URL starts with http:// or https://, unlike {url}")
        self._url = url.rstrip("/")
        self._cache = cache
        self._outage = ""

    def find(self, libraries: Sequence[Library]) -> Iterable[Candidate]:
        for library in libraries:
            if library.build_id and not library.has_breakpad_id:
                url = f"{self._url}/buildid/{library.build_id.hex()}/debuginfo"
                fetch = partial(self._fetch, url, library.build_id)
                try:
                    yield Candidate(library, self._cache.file(("download", url), fetch), url)
                except SymbolFileError as error:
                    yield Candidate(library, None, url, str(error))

    def _fetch(self, url: str, build_id: bytes, output: IO[bytes]) -> None:
        if time.time() - (self._cache.load(("not found", url)) or 0) < _NOT_FOUND_SECONDS:
            raise _NotFoundError
        delays = list(_RETRY_DELAYS)
        while not self._outage:
            try:
                return _download(url, build_id, output)
            except _NotFoundError:
                self._cache.store(("not found", url), time.time())
                raise
            except _TransientError as error:
                if delays:
                    time.sleep(delays.pop(0))
                else:
                    self._outage = f"cannot read: {error}"
        raise SymbolFileError(self._outage)


def _download(url: str, build_id: bytes, output: IO[bytes]) -> None:
    output.seek(0)
    output.truncate()
    for piece in _pieces(url):
        output.write(piece)
        if output.tell() > limits.SYMBOL_FILE_BYTES:
            raise SymbolFileError(f"larger than the limit of {limits.SYMBOL_FILE_BYTES >> 30} GiB")
    if (found := read_build_id(output)) != build_id:
        sent = f"build id {found.hex()}" if found else "no build id"
        raise SymbolFileError(f"damaged: the server sent a file with {sent}")


def _pieces(url: str) -> Iterable[bytes]:
    try:
        with urllib.request.urlopen(url, timeout=_TIMEOUT_SECONDS) as response:
            yield from iter(lambda: response.read(1 << 20), b"")
            if response.length:
                raise _TransientError("the download ended early")
    except urllib.error.HTTPError as error:
        error.close()
        if error.code == 404:
            raise _NotFoundError from error
        if error.code in _WORTH_RETRYING:
            raise _TransientError(str(error)) from error
        raise SymbolFileError(f"cannot read: {error}") from error
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise _TransientError(cause_of(getattr(error, "reason", error))) from error
