"""Downloading debug files from a debuginfod server."""

import time
import urllib.request
from collections.abc import Iterable, Sequence
from functools import partial
from typing import IO

import urllib3
from urllib3.exceptions import HTTPError

from tracesym.base.cache import Cache
from tracesym.base.errors import Reason, SymbolFileError, UsageError, cause_of
from tracesym.model.frames import Library
from tracesym.objects.build_id import read_build_id
from tracesym.sources.candidates import Candidate, failed
from tracesym.sources.index import check_size

_TIMEOUT_SECONDS = 30.0
_BACKOFF_SECONDS = 0.25
_NOT_FOUND_SECONDS = 600
_WORTH_RETRYING = (408, 429, 500, 502, 503, 504)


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
                    yield failed(library, url, error)

    def _fetch(self, url: str, build_id: bytes, output: IO[bytes]) -> None:
        not_found = SymbolFileError("the server does not have it", cause=Reason.NO_FILE)
        if time.time() - (self._cache.load(("not found", url)) or 0) < _NOT_FOUND_SECONDS:
            raise not_found
        try:
            status = 0 if self._outage else _download(url, output)
        except HTTPError as error:
            self._outage = cause_of(getattr(error, "reason", None) or error)
        if self._outage or status not in (200, 404):
            problem = f"cannot read: {self._outage or f'HTTP {status}'}"
            raise SymbolFileError(problem, cause=Reason.UNAVAILABLE)
        if status == 404:
            self._cache.store(("not found", url), time.time())
            raise not_found
        if (found := read_build_id(output)) != build_id:
            sent = f"build id {found.hex()}" if found else "no build id"
            raise SymbolFileError(f"damaged: the server sent a file with {sent}")


def _download(url: str, output: IO[bytes]) -> int:
    """Returns the status."""
    retries = urllib3.Retry(
        total=None,
        connect=2,
        read=2,
        status=2,
        other=0,
        redirect=5,
        status_forcelist=_WORTH_RETRYING,
        backoff_factor=_BACKOFF_SECONDS,
        respect_retry_after_header=False,
    )
    while True:
        with _pool_for(url) as pool:
            response = pool.request("GET", url, retries=retries, preload_content=False)
            try:
                output.seek(0)
                output.truncate()
                for piece in response.stream(1 << 20) if response.status == 200 else ():
                    output.write(piece)
                    check_size(output.tell())
                return response.status
            except HTTPError as error:  # urllib3 retries by itself only until the body begins.
                retries = retries.increment("GET", url, error=error)
            finally:
                response.close()


def _pool_for(url: str) -> urllib3.PoolManager:
    address = urllib3.util.parse_url(url)
    proxy = urllib.request.getproxies().get(address.scheme or "")
    if not proxy or urllib.request.proxy_bypass(address.netloc or ""):
        return urllib3.PoolManager(timeout=_TIMEOUT_SECONDS)
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    login = urllib3.make_headers(proxy_basic_auth=urllib3.util.parse_url(proxy).auth)
    return urllib3.ProxyManager(proxy, proxy_headers=login, timeout=_TIMEOUT_SECONDS)
