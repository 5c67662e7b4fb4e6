"""Finding adb and a device, and running commands on that device."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

from tracesym.base.errors import TracesymError, cause_of
from tracesym.base.phrases import Arguments, Phrase
from tracesym.base.text import decoded

_SDK_VARIABLES = "ANDROID_HOME", "ANDROID_SDK_ROOT"
_SDK_FOLDERS = "~/Android/Sdk", "~/Library/Android/sdk", "~/AppData/Local/Android/Sdk"
_COMMAND_SECONDS = 60
_FIXES_BY_STATE = {
    "unauthorized": "Unlock it, and allow USB debugging in the dialog that it shows.",
    "offline": "Unplug it and plug it in again, or run `adb reconnect offline`.",
    "no": "Add a udev rule for it, and join the group plugdev.",  # The state is "no permissions".
}


class DeviceError(TracesymError):
    """A recording cannot be made or fetched. The message says what to change."""


class Device(NamedTuple):
    adb: str
    serial: str

    def run(self, *words: str) -> str:
        """Run a program on the device, and return its output even if it fails."""
        return self.run_script(shlex.join(words))

    def run_script(self, script: str) -> str:
        """Run shell code on the device. Only a failure of adb itself raises DeviceError."""
        return _run(self.adb, "-s", self.serial, "shell", f"({script}) 2>&1; true").strip()

    def pull(self, remote: str, local: Path) -> None:
        _run(self.adb, "-s", self.serial, "pull", remote, str(local), seconds=None)


def find_device(serial: str | None) -> Device:
    adb, serial = _find_adb(), serial or os.environ.get("ANDROID_SERIAL")
    rows = (line.partition("\t") for line in _run(adb, "devices").splitlines())
    states = {name: state for name, tab, state in rows if tab}
    if not states:
        raise DeviceError("no device is connected. Plug one in, and turn on USB debugging.")
    if serial and serial not in states:
        raise DeviceError(f"the device {serial} is not connected. Connected: {', '.join(states)}")
    if not serial and len(states) > 1:
        choose = "several devices are connected; choose one with ", Arguments(serial=...)
        raise DeviceError(Phrase(*choose, f": {', '.join(states)}"))
    serial = serial or next(iter(states))
    if (state := states[serial]) != "device":
        fix = _FIXES_BY_STATE.get(state.partition(" ")[0], "Wait until Android has started.")
        raise DeviceError(f"adb lists the device {serial} as {state}. {fix}")
    return Device(adb, serial)


def _find_adb() -> str:
    sdks = (
        *filter(None, map(os.environ.get, _SDK_VARIABLES)),
        *map(os.path.expanduser, _SDK_FOLDERS),
    )
    folders = [*os.get_exec_path(), *(os.path.join(sdk, "platform-tools") for sdk in sdks)]
    if adb := shutil.which("adb", path=os.pathsep.join(folders)):
        return adb
    raise DeviceError(
        "adb was not found. Install the Android SDK Platform-Tools, and put adb on your PATH or "
        "set ANDROID_HOME."
    )


def _run(*command: str, seconds: float | None = _COMMAND_SECONDS) -> str:
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=seconds
        )
    except subprocess.TimeoutExpired:
        raise DeviceError(f"adb did not answer within {seconds} seconds.") from None
    except OSError as error:
        raise DeviceError.about(command[0], f"cannot run: {cause_of(error)}") from error
    if done.returncode:
        said = " ".join(decoded(done.stderr or done.stdout).split())
        raise DeviceError(said or "adb lost the connection.")
    return decoded(done.stdout)
