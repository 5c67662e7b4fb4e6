"""One run of Perfetto on a device. It runs in the background, so it outlasts a lost connection."""

import base64
import shlex
import shutil
import tempfile
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import IO

from tracesym.recorder.adb import Device, DeviceError

_FOLDER = "/data/misc/perfetto-traces"
_POLL_SECONDS = 0.5
_START_SECONDS = 2
"""Before Android 13, Perfetto cannot say when recording has begun, so it is given this long."""


class TracingSession:
    def __init__(self, device: Device) -> None:
        self._device, self._pid = device, ""
        self._file = f"{_FOLDER}/tracesym-{uuid.uuid4().hex[:8]}"
        self.may_have_trace = False
        """Whether the device may hold a trace that has not been fetched."""

    def start(self, config: bytes, can_wait: bool) -> None:
        """Start Perfetto, and return once it records.

        The config is binary, since Perfetto refuses a text config with a field that it does not
        know. It goes in the command as base64, since adb's stdin is not safe for bytes on Windows.
        """
        encoded, flag = base64.b64encode(config).decode(), "--background-wait" if can_wait else "-d"
        self.may_have_trace = True
        said = self._device.script(
            f"echo {encoded} | base64 -d | perfetto -c - -o {self._file} {flag}"
        )
        self._pid = next(filter(str.isdecimal, said.splitlines()), "")
        if not can_wait:
            time.sleep(_START_SECONDS)
        if not (self._pid and (self._is_running() or self._has_data())):
            self.discard()
            raise DeviceError(f"Perfetto did not start on the device: {' '.join(said.split())}")

    def wait(self, most_seconds: float, report: Callable[[float], None]) -> None:
        """Wait until Perfetto has exited. `report` is called with the seconds waited so far."""
        started = time.monotonic()
        while self._is_running():
            report(waited := time.monotonic() - started)
            if waited > most_seconds:
                raise DeviceError(f"Perfetto has not ended after {waited:.0f} seconds.")
            time.sleep(_POLL_SECONDS)

    def stop(self) -> None:
        """Ask Perfetto to end. It still has to write its last data."""
        self._device.output("kill", "-TERM", self._pid)

    def fetch(self, output: IO[bytes]) -> None:
        if not self._has_data():
            self.discard()
            raise DeviceError("Perfetto wrote nothing. `adb logcat -s perfetto` may say why.")
        with tempfile.TemporaryDirectory(prefix="tracesym-") as folder:
            self._device.pull(self._file, copy := Path(folder, "trace"))
            with copy.open("rb") as pulled:
                shutil.copyfileobj(pulled, output)

    def discard(self) -> None:
        """Remove the device's copy of the trace."""
        self.may_have_trace = False
        self._device.output("rm", "-f", self._file)

    def fetch_command(self, output: str) -> str:
        return shlex.join(["adb", "-s", self._device.serial, "pull", self._file, output])

    def _is_running(self) -> bool:
        return self._passes(f"-d /proc/{self._pid}")

    def _has_data(self) -> bool:
        return self._passes(f"-s {self._file}")

    def _passes(self, test: str) -> bool:
        return self._device.script(f"test {test} && echo yes").endswith("yes")
