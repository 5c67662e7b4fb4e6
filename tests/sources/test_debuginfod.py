import base64
import contextlib
import http.server
import os
import shutil
import socket
import subprocess
import threading
import time
import urllib.request
from pathlib import Path

import pytest

import tracesym
from tests.support.data import SHOP, SHOP_SYMBOLS, SHOP_TRACE, case
from tests.support.pprof import SHOP_STACKS, Pprof
from tests.support.programs import native_program

SHOP_ID = "466b4b1829114a28ba11ed370c7d6db93d01a2d9"
SHOP_FILE = (SHOP_SYMBOLS / "shop").read_bytes()


@pytest.fixture
def real_server():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    served = shutil.copytree(SHOP_SYMBOLS, "served")
    command = [native_program("debuginfod"), "-F", "-d", "index.sqlite", "-p", str(port), served]
    url = f"http://127.0.0.1:{port}"
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            for _ in range(200):
                try:
                    metrics = urllib.request.urlopen(f"{url}/metrics", timeout=5).read()
                    if b'found_debuginfo_total{source="files"} 3' in metrics:
                        break
                except OSError:
                    pass
                time.sleep(0.05)
            yield url
        finally:
            server.kill()


@pytest.fixture
def mock(monkeypatch):
    """Answers for shop from `replies`, and with 404 once they run out."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append(self.path)
            reply = server.replies.pop(0) if SHOP_ID in self.path and server.replies else 404
            server.headers.append(self.headers)
            if callable(reply):
                reply(self)
            elif isinstance(reply, int):
                self.send_error(reply)
            else:
                self.send_response(200)
                self.send_header("Content-Length", str(max(len(reply), len(SHOP_FILE))))
                self.end_headers()
                self.wfile.write(reply)

        def log_message(self, *arguments):
            pass

    monkeypatch.setattr("tracesym.sources.download._BACKOFF_SECONDS", 0)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.replies, server.headers = [], [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def cut_with_its_own_size(handler):
    handler.send_response(200)
    handler.send_header("X-DEBUGINFOD-SIZE", str(len(SHOP_FILE)))
    handler.end_headers()
    handler.wfile.write(SHOP_FILE[:9000])


def cut_with_no_size(handler):
    handler.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + SHOP_FILE[:9000])


def trickle(handler):
    with contextlib.suppress(OSError):
        for byte in b"HTTP/1.0 200 OK\r\n\r\n" + SHOP_FILE[:20]:
            handler.wfile.write(bytes([byte]))
            time.sleep(0.03)


def shop_through(mock):
    result = tracesym.symbolize(tracesym.load(SHOP_TRACE), debuginfod=mock.url, cache="cache")
    return next(each for each in result.coverage.libraries if each.library.name == "shop")


def test_the_real_server_gives_the_same_lines(cli, real_server, monkeypatch):
    monkeypatch.setenv("DEBUGINFOD_URLS", real_server)
    assert Pprof(cli("to-pprof", SHOP_TRACE, "--debuginfod", "-o", "-").raw).stacks() == SHOP_STACKS


@pytest.mark.parametrize("symbolizer", ["builtin", "llvm"])
def test_nothing_is_requested_without_the_flag(cli, mock, monkeypatch, symbolizer):
    native_program("llvm-symbolizer-19")
    monkeypatch.setenv("DEBUGINFOD_URLS", mock.url)
    outcome = cli("to-pprof", SHOP_TRACE, "-s", SHOP / "stripped", "--symbolizer", symbolizer)
    assert (outcome.code, mock.requests) == (0, [])


def test_what_is_here_already_is_not_requested(mock):
    tracesym.symbolize(tracesym.load(SHOP_TRACE), SHOP_SYMBOLS, debuginfod=mock.url)
    assert len(mock.requests) == 8
    assert SHOP_ID not in str(mock.requests)


@pytest.mark.parametrize(
    "fault",
    [503, SHOP_FILE[:9000], cut_with_its_own_size, lambda handler: None],
    ids=["busy", "cut", "cut with no length", "hung up"],
)
def test_a_failure_is_retried_and_the_download_is_kept(mock, fault):
    mock.replies += [fault, SHOP_FILE]
    assert shop_through(mock).reason is None
    mock.requests.clear()
    assert shop_through(mock).reason is None
    assert mock.requests == []


@pytest.mark.parametrize(
    ("replies", "reason"),
    [
        ([SHOP_FILE[:9000]] * 3, "IncompleteRead"),
        ([(case("cpp-gcc") / "symbols/shop").read_bytes()], "sent a file with build id"),
        ([403], "403"),
        ([cut_with_no_size], "cut short"),
        ([trickle], "less than 100 KiB"),
    ],
    ids=["cut", "other build", "refused", "cut with no size", "trickle"],
)
def test_a_bad_download_is_reported_and_not_kept(mock, replies, reason, monkeypatch):
    monkeypatch.setenv("DEBUGINFOD_TIMEOUT", "0.4")
    mock.replies += replies
    assert reason in shop_through(mock).rejected[0].reason
    assert [path for path in Path("cache").rglob("*") if os.path.getsize(path) > 5000] == []


def test_a_404_is_remembered_only_for_a_while(mock, monkeypatch):
    shop_through(mock)
    mock.replies.append(SHOP_FILE)
    assert shop_through(mock).file is None
    monkeypatch.setattr("tracesym.sources.debuginfod._NOT_FOUND_SECONDS", 0)
    assert shop_through(mock).file is not None


@pytest.mark.parametrize("urls", ["ima:enforcing {url} ima:ignore", "{place}", "{folder}"])
def test_the_forms_of_the_variable(cli, mock, monkeypatch, tmp_path, urls):
    (folder := tmp_path / "buildid" / SHOP_ID).mkdir(parents=True)
    (folder / "debuginfo").write_bytes(SHOP_FILE)
    mock.replies.append(SHOP_FILE)
    place = mock.url.removeprefix("http://")
    monkeypatch.setenv(
        "DEBUGINFOD_URLS", urls.format(url=mock.url, place=place, folder=tmp_path.as_uri())
    )
    assert "shop::Card::Settle" in cli("top", SHOP_TRACE, "--debuginfod").out


def test_a_login_and_headers_are_sent_and_never_printed(cli, mock, monkeypatch):
    Path("headers").write_text("X-Team: games\r\nnonsense\n")
    monkeypatch.setenv("DEBUGINFOD_HEADERS_FILE", "headers")
    mock.replies.append(403)
    outcome = cli("doctor", SHOP_TRACE, "--debuginfod", mock.url.replace("//", "//me:s%40cret@"))
    assert mock.headers[0]["Authorization"] == f"Basic {base64.b64encode(b'me:s@cret').decode()}"
    assert mock.headers[0]["X-Team"] == "games"
    assert "403" in outcome.out
    assert "cret" not in outcome.out + outcome.err


def test_a_library_that_only_executable_has(mock):
    mock.replies += [404, SHOP_FILE]
    assert shop_through(mock).file.endswith("/executable")


def test_one_failing_id_does_not_stop_the_others(mock):
    mock.replies += [503] * 3
    assert shop_through(mock).reason == "unavailable"
    assert len({request.split("/")[2] for request in mock.requests}) == 7


def test_a_source_file_is_downloaded_by_its_recorded_path(cli, mock):
    mock.replies = [(SHOP / "src/shop.cc").read_bytes().ljust(len(SHOP_FILE))]
    flags = "-s", SHOP_SYMBOLS, "--debuginfod", mock.url, "--source-map", "/src=/gone"
    assert "int main(" in cli("source", SHOP_TRACE, "main", *flags).out
    assert f"/buildid/{SHOP_ID}/source/src/demo/shop.cc" in mock.requests
