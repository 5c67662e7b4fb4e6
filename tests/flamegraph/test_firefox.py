"""The main cases in Firefox, which is driven by its own Marionette protocol."""

import json
import socket
import subprocess
import time
from pathlib import Path

import pytest

import tracesym
from tests.support.pages import SYSTEM, UNITY, counted, public, top_of, written
from tests.support.programs import native_program

PREFERENCES = {"marionette.port": 0, "network.dns.disabled": True}
WHEN_READY = """const done = arguments[0];
(function check() { document.body.ariaBusy === "false" ? done(%s) : setTimeout(check, 20); })();"""
FIGURES = """Object.fromEntries([...document.querySelectorAll("#table tbody tr")].map(row => [
  row.cells[0].textContent.replace(" [kernel]", ""),
  [...row.querySelectorAll("data")].map(it => +it.value)]))"""


class Firefox:
    def __init__(self, stream):
        self._stream = stream
        self._receive()
        self._call("NewSession")

    def _receive(self):
        size = b"".join(iter(lambda: self._stream.read(1), b":"))
        return json.loads(self._stream.read(int(size)))

    def _call(self, command, **arguments):
        message = json.dumps([0, 1, f"WebDriver:{command}", arguments]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._receive()
        assert not error
        return result

    def open(self, address):
        for url in ("about:blank", Path("f.html").absolute().as_uri() + address):
            self._call("Navigate", url=url)

    def value(self, expression):
        return self._call("ExecuteAsyncScript", script=WHEN_READY % expression)["value"]

    def text(self, id):
        return self.value(f"document.getElementById('{id}').textContent")

    def click_box(self, depth):
        x, y = self.value(
            "['x', 'y'].map(it => document.getElementById('graph').getBoundingClientRect()[it])"
        )
        steps = [{"type": "pointerMove", "x": int(x) + 9, "y": int(y) + 18 * depth + 9}]
        steps += [{"type": it, "button": 0} for it in ("pointerDown", "pointerUp")]
        self._call("PerformActions", actions=[{"type": "pointer", "id": "mouse", "actions": steps}])


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    profile = tmp_path_factory.mktemp("firefox")
    lines = (
        f"user_pref({json.dumps(key)}, {json.dumps(it)});\n" for key, it in PREFERENCES.items()
    )
    (profile / "user.js").write_text("".join(lines))
    command = native_program("firefox-esr"), "--headless", "--marionette", "--profile", profile
    with subprocess.Popen(command) as process:
        try:
            port_file, deadline = profile / "MarionetteActivePort", time.monotonic() + 120
            while not (port_file.exists() and port_file.read_text()):
                assert time.monotonic() < deadline
                time.sleep(0.1)
            address = "127.0.0.1", int(port_file.read_text())
            with socket.create_connection(address, 120) as link, link.makefile("rwb") as stream:
                yield Firefox(stream)
        finally:
            process.terminate()


def test_the_main_cases(firefox):
    public(UNITY)
    firefox.open("#search=(.*::)%2B(.*)*Allocated!")
    assert any(it in firefox.text("matches") for it in ("takes too long", "No match"))
    firefox.open("#search=Player.oop")
    assert "as a regular expression" in firefox.text("matches")

    result = public(SYSTEM)
    firefox.open("#rows=99999")
    firefox.click_box(1)
    pid = firefox.text("spoken").partition("(")[2].partition(")")[0]
    assert firefox.value(FIGURES) == top_of(result.profile(process=pid))

    old, new = counted({"m a": 100, "m b": 1}), counted({"m a": 110})
    written(new, base=old)
    firefox.open("")
    assert firefox.value(FIGURES)["m"] == [0, 0, 0, 101, 110, 9] and "~+10" in firefox.text("table")
    assert tracesym.diff(old, new).rows[0].is_noise
