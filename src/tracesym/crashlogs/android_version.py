"""Working out which Android version wrote a backtrace, since that decides what its pcs mean."""

import re
from dataclasses import dataclass, field

from tracesym.model.frames import AddressKind, Library

_FINGERPRINT = re.compile(r"Build fingerprint: '?[^:\s]*:(?:(\d{1,3})[\d.]*|([A-Za-z]+))/")
_VERSIONS_OF_PREVIEWS = {"L": 5, "M": 6, "N": 7, "O": 8, "P": 9, "Q": 10}
_ANY = 999
_SINCE_11 = "/apex/com.android.art/", "/data/app/~~"
_ONLY_IN_10 = re.compile(r"/apex/com\.android\.runtime/(?:lib(?:64)?/libart|javalib/)")
_UNTIL_9 = re.compile(r"/system/lib(?:64)?/lib(?:c|art)\.so")


@dataclass(eq=False)
class Device:
    """What a log shows of the device that wrote a backtrace. Later frames may narrow the range."""

    oldest: int = 0
    newest: int = _ANY
    is_stated: bool = False
    """A build fingerprint gave the Android version, so `oldest` equals `newest`."""
    distrusted: set[Library] = field(default_factory=set)
    """The libraries whose symbol files contradict a function name that the device printed."""

    @staticmethod
    def stated_in(line: str) -> "Device | None":
        if not (found := _FINGERPRINT.search(line)):
            return None
        version = int(found[1]) if found[1] else _VERSIONS_OF_PREVIEWS.get(found[2], _ANY)
        return Device(version, version, is_stated=True)

    def learn_from(self, path: str, has_build_id: bool) -> None:
        """Narrow the range of Android versions by where a frame's library is installed."""
        if self.is_stated:
            return
        if path.startswith(_SINCE_11):
            self.oldest = 11
        elif _ONLY_IN_10.match(path):
            self.newest = 10
        elif _UNTIL_9.match(path):
            self.newest = min(self.newest, 9)
        if has_build_id or path.startswith("/apex/"):
            self.oldest = max(self.oldest, 10)

    @property
    def address_kind(self) -> AddressKind:
        """What a frame's pc means. With no sign of an old Android, a pc is an ELF address."""
        if self.newest > 10 or self.oldest > self.newest:
            return AddressKind.VADDR
        if self.oldest == 10:
            return AddressKind.ANDROID_10_PC
        if self.oldest == 9:
            return AddressKind.ANDROID_9_PC
        return AddressKind.ANDROID_8_PC if self.newest <= 8 else AddressKind.ANDROID_8_OR_9_PC
