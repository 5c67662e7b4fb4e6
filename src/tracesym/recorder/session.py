"""One run of Perfetto on a device. It runs in the background, so it outlasts a lost connection."""

import base64
import shlex
import shutil
import tempfile
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO

from tracesym.recorder.adb import Device, DeviceError

_FOLDER = "/data/misc/perfetto-traces"
_POLL_SECONDS = 0.5
_RETRIES = 6
_NO_ANSWER = "the device did not answer."
_START_SECONDS = 2
"""Before Android 13, Perfetto cannot say when recording has begun, so it is given this long."""


class TracingSession:
    def __init__(self, device: Device) -> None:
        self._device, self._pid = device, ""
        self._id = uuid.uuid4().hex[:12]
        self._file = f"{_FOLDER}/tracesym-{self._id}"
        self.may_have_trace = False
        """Whether the device may hold a trace that has not been fetched."""

    def start(self, config: bytes, reports_start: bool) -> bool:
        """Start Perfetto, and wait for recording to begin. Return False if a source did not begin.

        The config is binary, since Perfetto refuses a text config with a field that it does not
        know. It goes in the command as base64, since adb's stdin is not safe for bytes on Windows.
        """
        flag = "--background-wait" if reports_start else "--background"
        perfetto = f"perfetto -c - -o {self._file} {flag} && echo begun"
        self.may_have_trace = True
        said = self._device.run_script(
            f"echo {base64.b64encode(config).decode()} | base64 -d | {perfetto}"
        )
        if not said:
            raise DeviceError(_NO_ANSWER)
        self._pid = next(filter(str.isdecimal, said.splitlines()), "")
        if not reports_start:
            time.sleep(_START_SECONDS)
        if not (self._pid and (self._is_running() or self._size())):
            self.discard()
            raise DeviceError(f"Perfetto did not start on the device: {' '.join(said.split())}")
        return said.endswith("begun")

    def wait(self, most_seconds: float, report: Callable[[float], None]) -> None:
        """Wait until Perfetto has exited. `report` is called with the seconds waited so far."""
        started = time.monotonic()
        while self._is_running():
            report(waited := time.monotonic() - started)
            if waited > most_seconds:
                raise DeviceError(f"Perfetto has not ended after {waited:.0f} seconds.")
            time.sleep(_POLL_SECONDS)

    def stop(self) -> None:
        """Ask Perfetto to stop. It then still writes its last data, which `wait` waits for."""
        if self._pid:
            self._device.run("kill", "-TERM", self._pid)
        else:  # The brackets keep the pattern from matching the shell that runs pkill.
            self._device.run("pkill", "-f", f"tracesym[-]{self._id}")

    def fetch(self, output: IO[bytes], scratch: Path) -> None:
        """Copy the trace to `output`, through a temporary file in the folder `scratch`."""
        if not (size := self._size()):
            self.discard()
            raise DeviceError("Perfetto wrote nothing. `adb logcat -s perfetto` may say why.")
        with tempfile.TemporaryDirectory(prefix=".tracesym-", dir=scratch) as folder:
            self._device.pull(self._file, copy := Path(folder, "trace").absolute())
            if (copied := copy.stat().st_size) != size:
                raise DeviceError(f"adb copied {copied:,} of the trace's {size:,} bytes.")
            with copy.open("rb") as pulled:
                shutil.copyfileobj(pulled, output)

    def discard(self) -> None:
        """Remove the device's copy of the trace."""
        self.may_have_trace = False
        self._device.run("rm", "-f", self._file)

    def fetch_command(self, output: str) -> str:
        return shlex.join(["adb", "-s", self._device.serial, "pull", self._file, output])

    def _is_running(self) -> bool:
        script = f"test -d /proc/{self._pid} && echo 1 || echo 0"
        for _ in range(_RETRIES):  # A device may be offline for a moment.
            with suppress(DeviceError):
                return bool(self._number(script))
            time.sleep(_POLL_SECONDS)
        return bool(self._number(script))

    def _size(self) -> int:
        return self._number(
            f"if test -e {self._file}; then stat -c %s {self._file}; else echo 0; fi"
        )

    def _number(self, script: str) -> int:
        """Silence is never taken for 0, which would get a good trace deleted."""
        if not (
            last_line := self._device.run_script(script).rpartition("\n")[2].strip()
        ).isdecimal():
            raise DeviceError(_NO_ANSWER)
        return int(last_line)
