"""Downloading one file over HTTP, with retries, a timeout and a check for truncation."""

import time
import urllib.request
from collections.abc import Iterator
from enum import Enum, auto
from typing import IO
from urllib.parse import unquote

import urllib3
from urllib3.exceptions import HTTPError, MaxRetryError, NewConnectionError, ReadTimeoutError

from tracesym.base.errors import cause_of
from tracesym.sources.index import check_size

_BACKOFF_SECONDS = 0.25
_ATTEMPTS = 3
_WORTH_RETRYING = (408, 429, 500, 502, 503, 504)
_LEAST_BYTES_PER_TIMEOUT = 100 << 10


class Failure(Enum):
    NOT_FOUND = auto()
    REFUSED = auto()
    """No connection could be made."""
    TOO_SLOW = auto()
    BAD_REPLY = auto()


class _CutShortError(Exception):
    pass


class Client:
    def __init__(self, headers: dict[str, str], timeout: float | None) -> None:
        self._headers = headers
        self._timeout = timeout

    def download(
        self, url: str, output: IO[bytes], most: int | None = None
    ) -> tuple[Failure | None, str]:
        """Download `url` to `output`. Return the failure (None on success) and its cause."""
        problem = ""
        for _ in range(_ATTEMPTS):  # urllib3's own retries stop once the body begins.
            output.seek(0)
            output.truncate()
            try:
                with self._pool_for(url) as pool, self._get(pool, url) as response:
                    if response.status != 200:
                        failure = Failure.NOT_FOUND if response.status == 404 else Failure.BAD_REPLY
                        return failure, f"HTTP {response.status}"
                    for piece in self._body(response):
                        output.write(piece)
                        check_size(output.tell())
                        if most and output.tell() > most:
                            return Failure.BAD_REPLY, f"it sent more than {most:,} bytes"
                return None, ""
            except (TimeoutError, ReadTimeoutError):
                return Failure.TOO_SLOW, f"it sent less than 100 KiB in {self._timeout:g} seconds"
            except MaxRetryError as error:
                is_refused = isinstance(error.reason, NewConnectionError)
                failure = Failure.REFUSED if is_refused else Failure.BAD_REPLY
                return failure, cause_of(error.reason or error)
            except (HTTPError, _CutShortError) as error:
                problem = cause_of(error)
        return Failure.BAD_REPLY, problem

    def _get(self, pool: urllib3.PoolManager, url: str) -> urllib3.BaseHTTPResponse:
        retries = urllib3.Retry(
            total=None,
            connect=_ATTEMPTS - 1,
            read=False,
            status=_ATTEMPTS - 1,
            other=0,
            redirect=5,
            status_forcelist=_WORTH_RETRYING,
            backoff_factor=_BACKOFF_SECONDS,
            respect_retry_after_header=False,
            raise_on_status=False,
            remove_headers_on_redirect=self._headers,
        )
        return pool.request(
            "GET", url, headers=self._headers, retries=retries, preload_content=False
        )

    def _body(self, response: urllib3.BaseHTTPResponse) -> Iterator[bytes]:
        """Yield an HTTP body. Time out on a slow trickle, which the socket's timeout would miss."""
        size, checked_size, checked_time = 0, 0, time.monotonic()
        while piece := response.read1(1 << 20):
            size += len(piece)
            if size - checked_size >= _LEAST_BYTES_PER_TIMEOUT:
                checked_size, checked_time = size, time.monotonic()
            elif self._timeout and time.monotonic() - checked_time > self._timeout:
                raise TimeoutError
            yield piece
        promised = response.headers.get("X-DEBUGINFOD-SIZE", "")
        if promised.isdecimal() and size < int(promised):
            raise _CutShortError(f"it sent {size:,} of {int(promised):,} bytes")

    def _pool_for(self, url: str) -> urllib3.PoolManager:
        address = urllib3.util.parse_url(url)
        proxy = urllib.request.getproxies().get(address.scheme or "")
        if not proxy or urllib.request.proxy_bypass(address.netloc or ""):
            return urllib3.PoolManager(timeout=self._timeout)
        proxy = proxy if "://" in proxy else f"http://{proxy}"
        login = urllib3.util.parse_url(proxy).auth
        headers = {"Proxy-Authorization": basic_login(login)} if login else {}
        return urllib3.ProxyManager(proxy, proxy_headers=headers, timeout=self._timeout)


def basic_login(user_and_password: str) -> str:
    """Return the Basic authorization header for a URL's percent-encoded `user:password`."""
    user, _, password = user_and_password.partition(":")
    headers = urllib3.make_headers(basic_auth=unquote(f"{user}:{password}", "latin-1"))
    return headers["authorization"]
