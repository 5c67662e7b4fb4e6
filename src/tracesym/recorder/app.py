"""The app to record: whether it can be recorded on this device, and how to start it."""

import re

from tracesym.recorder.adb import Device, DeviceError
from tracesym.recorder.configs import RecordingKind

_API_LEVELS = {10: 29, 11: 30, 13: 33}
_OLDEST_ANDROID = {"heap": 10, "startup": 10, "java-heap": 11, "cpu": 13}
_INSTEAD = {"java-heap": " Use `adb shell am dumpheap`.", "cpu": " Use simpleperf."}
_LAUNCHER = "-a", "android.intent.action.MAIN", "-c", "android.intent.category.LAUNCHER"


class LaunchError(Exception):
    """Android refused to start an activity."""


class App:
    def __init__(self, device: Device, process: str) -> None:
        """`process` is a package's name, which may end in a suffix such as `:remote`."""
        self._device, self.process = device, process
        self.package = process.partition(":")[0]
        level = self._property("ro.build.version.sdk")
        if not level.isdecimal():
            raise DeviceError(f"the device does not give its Android version: {level}")
        self._api_level = int(level)
        self.can_sample_stacks = self.perfetto_reports_start = self._api_level >= _API_LEVELS[13]

    def check_can_record(self, kind: RecordingKind) -> None:
        if self._api_level < _API_LEVELS[oldest := _OLDEST_ANDROID[kind]]:
            release = self._property("ro.build.version.release")
            need = f"`record {kind}` needs Android {oldest} or later.{_INSTEAD.get(kind, '')}"
            raise DeviceError(f"the device runs Android {release}, and {need}")
        if self._api_level == _API_LEVELS[10] and self._property("persist.traced.enable") != "1":
            fix = "Turn it on with `adb shell setprop persist.traced.enable 1`."
            raise DeviceError(f"Perfetto is turned off on the device. {fix}")
        if "package:/" not in self._device.run("pm", "path", self.package):
            fix = "`adb shell pm list packages -3` lists the apps."
            raise DeviceError(f"{self.package} is not installed on the device. {fix}")

    def must_be_profileable(self) -> bool:
        """Return whether the manifest must allow profiling. adb cannot show whether it does."""
        if self._property("ro.build.type") != "user":
            return False
        return not re.search(
            r"\bDEBUGGABLE\b", self._device.run("dumpsys", "package", self.package)
        )

    def is_running(self) -> bool:
        return any(map(str.isdecimal, self._device.run("pidof", self.process).split()))

    def launcher_activity(self) -> str:
        query = "cmd", "package", "query-activities", "--components", *_LAUNCHER, self.package
        for activity in self._device.run(*query).split():
            # LeakCanary adds a launcher activity of its own to the app.
            if activity.startswith(f"{self.package}/") and "leakcanary." not in activity:
                return activity
        raise DeviceError(f"{self.package} has no launcher activity, so it cannot be launched.")

    def stop(self) -> None:
        self._device.run("am", "force-stop", self.package)

    def launch(self, activity: str) -> None:
        """Start an activity, and wait until it is shown."""
        said = self._device.run("am", "start", "-W", *_LAUNCHER, "-n", activity)
        if not re.search(r"^Status: ", said, re.MULTILINE):
            raise LaunchError(" ".join(said.split()))

    def _property(self, name: str) -> str:
        return self._device.run("getprop", name)
