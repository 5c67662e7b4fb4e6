"""Which Android package a piece of Java code belongs to."""

import re
from collections.abc import Iterable, Set
from functools import cache
from typing import NamedTuple

from tracesym.model.frames import is_system_path
from tracesym.model.recordings import Process

_GOOGLE = "com.google.android."
# Perfetto knows these preinstalled apps by their paths, and we must agree with it.
_BY_PATH = {
    f"{folder}/{apk}/{apk}.apk": package
    for folder, apk, package in (
        ("/system_ext/priv-app", "SystemUIGoogle", "com.android.systemui"),
        ("/system_ext/priv-app", "NexusLauncherRelease", _GOOGLE + "apps.nexuslauncher"),
        ("/product/priv-app", "Phonesky", "com.android.vending"),
        ("/product/priv-app", "WellbeingPrebuilt", _GOOGLE + "apps.wellbeing"),
        ("/product/priv-app", "Velvet", _GOOGLE + "googlequicksearchbox"),
        ("/product/app", "Maps", _GOOGLE + "apps.maps"),
        ("/product/app", "Photos", _GOOGLE + "apps.photos"),
        ("/product/app", "PrebuiltGmail", _GOOGLE + "gm"),
        ("/product/app", "LatinIMEGooglePrebuilt", _GOOGLE + "inputmethod.latin"),
        ("/product/app", "PrebuiltBugle", _GOOGLE + "apps.messaging"),
    )
}
_BY_SUBSTRING = {
    "DevicePersonalizationPrebuilt": "as",
    "MatchMaker": "as",
    "DeviceIntelligenceNetworkPrebuilt": "as.oss",
    "SettingsIntelligenceGooglePrebuilt": "settings.intelligence",
    "PrebuiltGmsCore": "gms",
    "com.google.android.gms": "gms",
}
_PREINSTALLED = re.compile(r"[/@](?:priv-)?app[/@]")
_INSTALLED = re.compile(r"(?:^|dex extracted in memory from )/data/app/(?:~~[^/]*/)?([^/-]+)[-/]")


@cache
def package_at(path: str) -> str:
    for prefix, package in _BY_PATH.items():
        if path.startswith(prefix):
            return package
    for part, package in _BY_SUBSTRING.items():
        if part in path:
            return _GOOGLE + package
    return match[1] if (match := _INSTALLED.search(path)) else ""


def package_of(process: Process) -> str:
    """An app's process is named after its package, perhaps with a `:suffix`."""
    name = process.name.partition(":")[0]
    return process.package or (name if re.fullmatch(r"\w+(\.\w+)+", name) else "")


class Owner(NamedTuple):
    """What is known about the Android package that some Java code came from."""

    packages: frozenset[str]
    """The packages that the code may belong to. The set is empty if none is known."""
    is_certain: bool
    """The package is known from the code's path or the process's uid, not just the process name."""
    is_system: bool

    @staticmethod
    def of(path: str, processes: Iterable[Process], installed: Set[str] = frozenset()) -> "Owner":
        """Find the owner of the code at `path`. `installed` packages have their files elsewhere."""
        if package := package_at(path):
            return Owner(frozenset([package]), True, False)
        processes = list(processes)
        is_certain = bool(processes) and all(process.package for process in processes)
        packages = frozenset(filter(None, map(package_of, processes)))
        is_their_app = _PREINSTALLED.search(path) and packages.isdisjoint(installed)
        return Owner(packages, is_certain, is_system_path(path) and not is_their_app)

    def takes(self, package: str) -> bool:
        """Return whether a package's map applies to this code. Any map fits an unknown owner."""
        if self.is_system and not self.is_certain:
            return False
        return package in self.packages or not (self.packages or self.is_certain)
