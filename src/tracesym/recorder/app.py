"""The app to record: whether it can be recorded on this device, and how to start it."""

import re
from collections.abc import Iterator

from tracesym.recorder.adb import Device, DeviceError
from tracesym.recorder.configs import RecordingKind

_ANDROID_10, _ANDROID_11, _ANDROID_13 = 29, 30, 33
_NEEDS = {
    RecordingKind.HEAP: (_ANDROID_10, "Android 10 or later."),
    RecordingKind.STARTUP: (_ANDROID_10, "Android 10 or later."),
    RecordingKind.JAVA_HEAP: (_ANDROID_11, "Android 11 or later. Use `adb shell am dumpheap`."),
    RecordingKind.CPU: (_ANDROID_13, "Android 13 or later. Use simpleperf."),
}
_LAUNCHER = "-a", "android.intent.action.MAIN", "-c", "android.intent.category.LAUNCHER"
MAKE_PROFILEABLE = (
    'Add <profileable android:shell="true"/> inside <application> in its AndroidManifest.xml, '
    "and install it again."
)


class App:
    def __init__(self, device: Device, process: str) -> None:
        """`process` is a package's name, which may end in a suffix such as `:remote`."""
        self._device, self.process, self.package = device, process, process.partition(":")[0]
        level = self._property("ro.build.version.sdk")
        self._api_level = int(level) if level.isdecimal() else 0
        self.has_new_perfetto = self._api_level >= _ANDROID_13
        """Whether Perfetto can sample stacks reliably, and can say when recording has begun."""

    def check(self, kind: RecordingKind) -> None:
        """Raise DeviceError if this kind of recording cannot work."""
        level, advice = _NEEDS[kind]
        if self._api_level < level:
            release = self._property("ro.build.version.release")
            raise DeviceError(
                f"the device runs Android {release}, and `record {kind}` needs {advice}"
            )
        if self._api_level == _ANDROID_10 and self._property("persist.traced.enable") != "1":
            fix = "Turn it on with `adb shell setprop persist.traced.enable 1`."
            raise DeviceError(f"Perfetto is turned off on the device. {fix}")
        if "package:/" not in self._device.output("pm", "path", self.package):
            fix = "`adb shell pm list packages -3` lists the apps."
            raise DeviceError(f"{self.package} is not installed on the device. {fix}")

    def warnings(self, kind: RecordingKind) -> Iterator[str]:
        # Some Android versions do not show the profileable flag, so its absence proves nothing.
        if self._property("ro.build.type") == "user":
            about = self._device.output("dumpsys", "package", self.package)
            if not re.search(r"\b(DEBUGGABLE|PROFILEABLE_BY_SHELL)\b", about):
                yield f"{self.package} may not be profileable. {MAKE_PROFILEABLE}"
        if kind is RecordingKind.STARTUP and not self.has_new_perfetto:
            yield "stack samples need Android 13, so only slices are recorded."

    @property
    def is_running(self) -> bool:
        return any(map(str.isdecimal, self._device.output("pidof", self.process).split()))

    def launcher_activity(self) -> str:
        query = "cmd", "package", "query-activities", "--components", *_LAUNCHER, self.package
        for activity in self._device.output(*query).split():
            # LeakCanary adds a launcher activity of its own to the app.
            if activity.startswith(f"{self.package}/") and "leakcanary." not in activity:
                return activity
        raise DeviceError(f"{self.package} has no launcher activity, so it cannot be launched.")

    def stop(self) -> None:
        self._device.output("am", "force-stop", self.package)

    def launch(self, activity: str) -> str:
        """Start an activity, and wait until it is shown. Return `am`'s error, or ""."""
        said = self._device.output("am", "start", "-W", *_LAUNCHER, "-n", activity)
        return "" if re.search(r"^Status: ", said, re.MULTILINE) else " ".join(said.split())

    def _property(self, name: str) -> str:
        return self._device.output("getprop", name)
