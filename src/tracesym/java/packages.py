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
    """What is known of where some code came from."""

    packages: frozenset[str]
    """Empty if unknown."""
    is_certain: bool
    """Its path or its process's uid says so, and not just its process's name."""
    is_system: bool

    @staticmethod
    def of(path: str, processes: Iterable[Process], installed: Set[str] = frozenset()) -> "Owner":
        """`installed` are the packages whose own files are known to lie elsewhere."""
        if package := package_at(path):
            return Owner(frozenset([package]), True, False)
        processes = list(processes)
        is_certain = bool(processes) and all(process.package for process in processes)
        packages = frozenset(filter(None, map(package_of, processes)))
        is_their_app = _PREINSTALLED.search(path) and packages.isdisjoint(installed)
        return Owner(packages, is_certain, is_system_path(path) and not is_their_app)

    def takes(self, package: str) -> bool:
        """Whether that package's map applies. Code of no known owner takes any."""
        if self.is_system and not self.is_certain:
            return False
        return package in self.packages or not (self.packages or self.is_certain)
