"""The parser for a native frame in a line of a tombstone, log, ANR dump or sanitizer report."""

import re
from typing import NamedTuple

from tracesym.model.frames import AddressKind, Frame, Library, Mapping

_UNWINDERS = re.compile(r"#\d+[ \t]+pc[ \t]+(?:0x)?([0-9a-f]{1,16})\b[ \t]*", re.IGNORECASE)
_SANITIZERS = re.compile(r"#\d+[ \t]")
_MODULE_AND_OFFSET = re.compile(r"(.*?)(?::(?:arm|x86_|i3)\w+)?\+0x([0-9a-f]{1,16})")
_BUILD_ID = re.compile(r"\(BuildId: ([0-9a-fA-F]*)\)")
_OFFSET = re.compile(r"offset (?:0x)?([0-9a-f]{1,16})")
_NOT_TEXT = re.compile(r"\x1b\[[0-9;]*m|[\0-\x08\ufffd]")
_LONGEST_FRAME = 1 << 16


class LoggedFrame(NamedTuple):
    pc: int
    path: str
    build_id: str = ""
    name: str = ""
    offset_in_apk: int = 0

    @property
    def frame(self) -> Frame:
        """The Frame to look up. A logged pc is an ELF virtual address already inside the call."""
        build_id = bytes.fromhex(self.build_id.zfill(len(self.build_id) + len(self.build_id) % 2))
        is_memory = not self.path or self.path.startswith("<")
        library = Library(f"[{self.path}]" if is_memory else self.path, build_id)
        mapping = Mapping(library, start_offset=self.offset_in_apk, address_kind=AddressKind.VADDR)
        return Frame(mapping, self.pc, self.name)


def frame_in(line: str) -> LoggedFrame | None:
    if "#" not in line or len(line) > _LONGEST_FRAME:
        return None
    line, build_id = _NOT_TEXT.sub("", line), ""
    if stated := _BUILD_ID.search(line):
        line, build_id = line[: stated.start()], stated[1].lower()
    if found := _UNWINDERS.search(line):
        return _of_unwinder(int(found[1], 16), line[found.end() :].strip(), build_id)
    if not _SANITIZERS.search(line):
        return None
    found = _MODULE_AND_OFFSET.fullmatch(_peeled(line.strip())[1])
    return LoggedFrame(int(found[2], 16), found[1], build_id) if found else None


def _of_unwinder(pc: int, text: str, build_id: str) -> LoggedFrame:
    """Parse a frame from the right, since paths and names may contain spaces and parentheses."""
    before, name = _peeled(text)
    if name == "deleted" or _OFFSET.fullmatch(name):
        before, name = text, ""
    elif not name and text.count("(") > text.count(")"):  # logcat truncates long lines.
        before = text.partition(" (")[0]
    path, last = _peeled(before)
    offset = _OFFSET.fullmatch(last)
    name = "" if name == "???" else re.sub(r"\+\d+$", "", name)
    path, offset_in_apk = (path, int(offset[1], 16)) if offset else (before, 0)
    return LoggedFrame(pc, path, build_id, name, offset_in_apk)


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
