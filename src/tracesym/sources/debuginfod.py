"""Downloading debug files from debuginfod servers, by the conventions of elfutils' client."""

import io
import os
import posixpath
import time
import urllib.request
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import IO
from urllib.parse import quote, urlsplit

from tracesym.base import limits
from tracesym.base.cache import Cache
from tracesym.base.errors import MalformedError, Reason, SymbolFileError, UsageError, reading
from tracesym.base.text import decoded
from tracesym.model.frames import Library
from tracesym.objects.elf.notes import read_build_id
from tracesym.objects.elf.structure import is_cut_short
from tracesym.sources.candidates import Candidate, failed
from tracesym.sources.download import Client, Failure, basic_login

_TIMEOUT_SECONDS = 30.0
_NOT_FOUND_SECONDS = 600
_PATIENCE = 6
_COSTS = {Failure.REFUSED: _PATIENCE, Failure.TOO_SLOW: 3, Failure.BAD_REPLY: 1}
"""The penalty for each failure. A server is skipped at _PATIENCE; a file or a 404 resets it."""


def servers_in(entries: Iterable[str], cache: Cache) -> Iterator["Debuginfod"]:
    """Yield a client for each entry of DEBUGINFOD_URLS, skipping `ima:POLICY` entries."""
    for entry in dict.fromkeys(entries):
        if not entry.startswith("ima:"):
            yield Debuginfod(entry if "://" in entry else f"http://{entry}", cache)


class Debuginfod:
    """A debuginfod server. After repeated failures, it is skipped for the rest of the run."""

    def __init__(self, url: str, cache: Cache) -> None:
        scheme, _, rest = url.partition("://")
        login, _, place = rest.rpartition("@") if scheme != "file" else ("", "", rest)
        # This URL appears in messages, so it leaves out the login.
        self._url = f"{scheme.lower()}://{place}".rstrip("/")
        if not self._url.startswith(("http://", "https://", "file://")):
            raise UsageError(f"a debuginfod URL must be http, https or file, not {self._url}")
        headers = _headers() | ({"Authorization": basic_login(login)} if login else {})
        self._client = Client(headers, _timeout())
        self._cache = cache
        self._patience, self._outage = _PATIENCE, ""

    def find(self, libraries: Sequence[Library]) -> Iterable[Candidate]:
        for library in libraries:
            if library.build_id and not library.has_breakpad_id:
                candidate = self._offer(library, "debuginfo")
                if candidate.cause is Reason.NO_FILE:  # The executable may have symbols.
                    program = self._offer(library, "executable")
                    candidate = candidate if program.cause is Reason.NO_FILE else program
                yield candidate

    def source(self, build_id: str, path: str) -> bytes | None:
        """Download a source file, or return None if absent. Raise SymbolFileError on a failure."""
        escaped = quote(posixpath.normpath(path), errors="replace")
        url = f"{self._url}/buildid/{build_id}/source{escaped}"
        if url.startswith("file:") or not path.startswith("/") or not build_id.isalnum():
            return None
        text = io.BytesIO()
        failure, problem = self._client.download(url, text, limits.SOURCE_FILE_BYTES)
        if failure not in (None, Failure.NOT_FOUND):
            raise SymbolFileError(f"{self._url}: {problem}", cause=Reason.UNAVAILABLE)
        return None if failure else text.getvalue()

    def _offer(self, library: Library, what: str) -> Candidate:
        url = f"{self._url}/buildid/{library.build_id.hex()}/{what}"
        try:
            if url.startswith("file:"):
                return Candidate(library, _local_file(url), url)
            fetch = partial(self._fetch, url, library.build_id)
            return Candidate(library, self._cache.file(("download", url), fetch), url)
        except SymbolFileError as error:
            return failed(library, url, error)

    def _fetch(self, url: str, build_id: bytes, output: IO[bytes]) -> None:
        if time.time() - (self._cache.load(("not found", url)) or 0) < _NOT_FOUND_SECONDS:
            raise _not_found()
        if self._patience <= 0:
            raise SymbolFileError(self._outage, cause=Reason.UNAVAILABLE)
        failure, problem = self._client.download(url, output)
        self._patience = self._patience - _COSTS[failure] if failure in _COSTS else _PATIENCE
        if failure is Failure.NOT_FOUND:
            self._cache.store(("not found", url), time.time())
            raise _not_found()
        if failure:
            self._outage = f"cannot read: {problem}"
            raise SymbolFileError(self._outage, cause=Reason.UNAVAILABLE)
        try:
            found = read_build_id(output)
        except MalformedError:
            found = b""
        if found != build_id:
            sent = f"build id {found.hex()}" if found else "no build id"
            raise SymbolFileError(f"damaged: the server sent a file with {sent}")
        if is_cut_short(output):
            problem = "cannot read: the download is cut short"
            raise SymbolFileError(problem, cause=Reason.UNAVAILABLE)


def _not_found() -> SymbolFileError:
    return SymbolFileError("the server does not have it", cause=Reason.NO_FILE)


def _local_file(url: str) -> Path:
    if not (path := Path(urllib.request.url2pathname(urlsplit(url).path))).is_file():
        raise _not_found()
    return path


def _timeout() -> float | None:
    text = os.environ.get("DEBUGINFOD_TIMEOUT") or _TIMEOUT_SECONDS
    try:
        return seconds if 0 < (seconds := float(text)) < 1e6 else None
    except ValueError:
        raise UsageError(f"DEBUGINFOD_TIMEOUT must be a number of seconds, not {text!r}") from None


def _headers() -> dict[str, str]:
    if not (path := os.environ.get("DEBUGINFOD_HEADERS_FILE")):
        return {}
    with reading(path):
        lines = decoded(Path(path).read_bytes()).splitlines()
    pairs = (line.partition(":") for line in lines if line.isascii())
    return {
        name.strip(): value.strip() for name, _, value in pairs if name.strip() and value.strip()
    }
