"""The syntax of native frames: Android's, the sanitizers', Dart's and Unity's."""

import re
from typing import NamedTuple

from tracesym.crashlogs.android_version import Device
from tracesym.model.frames import AddressKind, Frame, Library, Line, Mapping

_HEX = "[0-9a-fA-F]{1,16}"
UNWINDERS_FRAME = re.compile(
    rf"#(\d{{1,9}})\s+pc\s+(?:0x)?({_HEX})\b"
    # A web page may have turned the frame's number into a link, or dropped it.
    rf"|(?<!\S)pc\s+(?:0x)?([0-9a-fA-F]{{6,16}})(?=\s+[/<\[])",
    re.IGNORECASE,
)
SANITIZERS_FRAME = re.compile(rf"#(\d{{1,9}})\s+0x{_HEX}\s+(?=in |\()")
_NUMBER = re.compile(r"#(\d{1,9})\s+(0x[0-9a-f]+\s+)?(in )?")
_STACK_RECORD = re.compile(rf"record_addr:\S+ record:\S+\s+|stack_record .* pc:(.+)\+0x({_HEX})")
_MODULE_AND_OFFSET = re.compile(rf"(.*?)(?::((?:arm|x86_|i3)\w+))?\+0x({_HEX})")
_SOURCE_PLACE = re.compile(r"\s(?:(\S+?):(\d{1,9})(?::\d+)?|(/\S+)|<null>)$")
_DARTS_FRAME = re.compile(rf"#(\d{{1,9}})\s+abs\s+{_HEX}(?:\s+unit\s+(\d+))?\s+virt\s+({_HEX})\b")
DARTS_BUILD_ID = re.compile(r"(?:loading_unit: (\d+), )?\bbuild_id: '([0-9a-f]+)'")
_UNITYS_FRAME = re.compile(rf"\bat\s+(lib[\w+-]+)\.(?:0x({_HEX})|([0-9a-f]{{8,16}}))\s*\(")
BUILD_ID = re.compile(r"\(BuildId:\s*([0-9a-fA-F]*)\)")
_OFFSET = re.compile(rf"offset (?:0x)?({_HEX})")
_NAME_AND_OFFSET = re.compile(
    r"(.*?)(?: ?\+ ?(\d{1,18}|0x[0-9a-f]{1,16}))?(?: \[[^\s\]]+:\d+\])?", re.DOTALL
)
"""Crashlytics puts spaces around the plus sign, and may add a source position in brackets."""
_ANOTHER_FRAME = re.compile(r"\s/|\spc\s")
_UUID_DIGITS = 32


class LoggedFrame(NamedTuple):
    """A native frame as a log gives it."""

    pc: int
    path: str
    build_id: str = ""
    name: str = ""
    name_offset: int = 0
    offset_in_apk: int = 0
    number: int | None = None
    architecture: str = ""
    device: Device | None = None
    """The device whose unwinder wrote the frame. It is None for a sanitizer's or Dart's frame."""
    source: Line | None = None
    """The function, file and line, if a sanitizer has already looked them up."""

    @property
    def library(self) -> Library:
        build_id = bytes.fromhex(self.build_id.zfill(len(self.build_id) + len(self.build_id) % 2))
        is_memory = not self.path or self.path.startswith("<")
        return Library(f"[{self.path}]" if is_memory else self.path, build_id)

    @property
    def address_kind(self) -> AddressKind:
        return self.device.address_kind if self.device else AddressKind.VADDR

    @property
    def frame(self) -> Frame:
        """The Frame to look up. A logged pc already lies inside the call instruction."""
        mapping = Mapping(
            self.library,
            start_offset=self.offset_in_apk,
            address_kind=self.address_kind,
            architecture=self.architecture,
        )
        return Frame(mapping, self.pc, self.name if self.device else "")


def frame_in(line: str, device: Device, darts_build_ids: dict[str, str]) -> LoggedFrame | None:
    """Parse a line's native frame. Dart gives build ids, by loading unit, above its frames."""
    build_id = ""
    if stated := BUILD_ID.search(line):
        line, build_id = line[: stated.start()].rstrip(), stated[1].lower()
    if found := UNWINDERS_FRAME.search(line):
        number = int(found[1]) if found[1] else None
        frame = LoggedFrame(int(found[2] or found[3], 16), "", build_id, number=number)
        return _of_unwinder(frame._replace(device=device), line[found.end() :].strip())
    if found := _DARTS_FRAME.search(line):
        build_id = darts_build_ids.get(found[2] or "1", "")
        return LoggedFrame(int(found[3], 16), "libapp.so", build_id, number=int(found[1]))
    if found := _UNITYS_FRAME.search(line):
        return LoggedFrame(int(found[2] or found[3], 16), f"{found[1]}.so", build_id)
    if found := _STACK_RECORD.search(line):
        if found[1]:
            return LoggedFrame(int(found[2], 16), found[1], build_id)
        return _of_sanitizer(LoggedFrame(0, "", build_id), line[found.end() :].strip())
    if found := _NUMBER.search(line):
        frame = LoggedFrame(0, "", build_id, number=int(found[1]))
        # Android's InflateException has the words `line #12 in` in its message.
        is_named = bool(found[3] and (found[2] or not line[: found.start()].strip()))
        return _of_sanitizer(frame, line[found.end() :].strip(), is_named)
    return None


def _of_unwinder(frame: LoggedFrame, text: str) -> LoggedFrame | None:
    """Parse a frame from the right, since paths and names may contain spaces and parentheses."""
    if " (" in text and text.count("(") == text.count(")") and not text.endswith("]"):
        text = text if text.endswith(".so") else text[: text.rindex(")") + 1]
    before, name = _peeled(text)
    if name == "deleted" or _OFFSET.fullmatch(name):
        before, name = text, ""
    elif not name and text.count("(") > text.count(")"):  # logcat truncates long lines.
        before = text.partition(" (")[0]
    path, last = _peeled(before)
    offset = _OFFSET.fullmatch(last)
    path, offset_in_apk = (path, int(offset[1], 16)) if offset else (before, 0)
    if frame.build_id and path.startswith("/") and _ANOTHER_FRAME.search(path):
        return None  # The build id belongs to a later frame, whose start could not be read.
    frame = _with_name(frame, "" if name == "???" else name)
    return frame._replace(path=path, offset_in_apk=offset_in_apk)


def _of_sanitizer(frame: LoggedFrame, text: str, is_named: bool = False) -> LoggedFrame | None:
    """Parse `FUNCTION FILE:LINE (MODULE+0xOFFSET)`, any part of which may be missing."""
    before, inside = _peeled(text)
    if module := _MODULE_AND_OFFSET.fullmatch(inside):
        # On macOS, some runtimes print the UUID and then the 16 bytes that follow it.
        build_id = frame.build_id[:_UUID_DIGITS] if module[2] else frame.build_id
        frame = frame._replace(pc=int(module[3], 16), path=module[1], build_id=build_id)
        frame, text = frame._replace(architecture=module[2] or ""), before
    elif not is_named:
        return None
    if place := _SOURCE_PLACE.search(text):
        text = text[: place.start()].strip()
    frame = _with_name(frame, "" if text == "<null>" else text)
    if place and (file := place[1] or place[3]):
        return frame._replace(source=Line(frame.name, file, int(place[2] or 0)))
    return frame


def _with_name(frame: LoggedFrame, text: str) -> LoggedFrame:
    found = _NAME_AND_OFFSET.fullmatch(text)
    assert found
    offset = found[2] or "0"
    return frame._replace(name=found[1], name_offset=int(offset, 16 if "x" in offset else 10))


def _peeled(text: str) -> tuple[str, str]:
    """Split `before (inside)` into its two parts. Return (text, "") if it does not end that way."""
    if not text.endswith(")"):
        return text, ""
    depth = 0
    for place in reversed(range(len(text))):
        depth += {")": 1, "(": -1}.get(text[place], 0)
        if not depth:
            if text[place - 1 : place] in ("", " ", "\t"):
                return text[:place].rstrip(), text[place + 1 : -1]
            break
    return text, ""
