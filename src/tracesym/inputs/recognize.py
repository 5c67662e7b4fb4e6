"""Telling a trace apart from the other files that users pass by mistake."""

import re

from tracesym.base.containers import Member
from tracesym.core.cursor import Cursor

PACKET_TAG = 0x0A
HPROF_MAGIC, PERF_MAGIC, REPORT_SAMPLE_MAGIC = b"JAVA PROFILE 1.0.", b"PERFILE2", b"SIMPLEPERF"
_PPROF = re.compile(
    rb"(?:\x0a(?:\x00|[\x02-\x0c](?:[\x08\x10][\x80-\xff]{0,4}[\x00-\x7f]){1,2}))*+"
    rb"[\x12\x1a\x22\x2a\x32\x38\x40\x48\x50\x5a\x60\x68\x6a\x70]"
)
_OTHER_FORMATS = {
    b"\x7fELF": "an ELF binary; pass it with -s",
    PERF_MAGIC: "a perf.data file, which this operation does not accept",
    b"2ELIFREP": "a perf.data file of a big-endian machine, which is not read",
    REPORT_SAMPLE_MAGIC: "a simpleperf report, which this operation does not accept",
    b"JAVA PROFILE": "an hprof heap dump, which this operation does not accept",
    b"\xff\xfe": "UTF-16 text, which is what PowerShell's > makes of a trace; use adb pull",
    b"\r\n": "text with Windows line ends, which is what adb shell makes of a trace; use adb pull",
}


def starts_like_trace(head: bytes) -> bool:
    is_text = len(head) > 16 and _is_text(head)
    return head[:1] == bytes([PACKET_TAG]) and not is_text and not starts_like_pprof(head)


def is_trace_member(member: Member) -> bool:
    """Return whether a file looks like a Perfetto trace. In an archive, short text never does."""
    return starts_like_trace(member.head) and not (member.names and _is_text(member.head))


def starts_like_pprof(head: bytes) -> bool:
    """Detect pprof, which starts like tiny Perfetto packets but goes on with other fields."""
    return bool(_PPROF.match(head)) and not _is_text(head)


def first_field(head: bytes) -> bytes:
    """Return the protobuf tag of the first field in a Perfetto trace's first packet.

    Perfetto uses this tag to recognize the symbol files in an archive, which it reads last.
    """
    (cursor := Cursor(head, 1)).varint()
    return head[cursor.position :][:2]


def why_not_a_trace(member: Member) -> str:
    if member.stream.fault:
        return f"it is cut short or damaged before its first whole packet ({member.stream.fault})"
    if starts_like_trace(head := member.head):
        return "its first packet is cut short, damaged or past the limit on size"
    if not head:
        return "it is empty"
    for magic, description in _OTHER_FORMATS.items():
        if head.startswith(magic):
            return f"it is {description}"
    if starts_like_pprof(head):
        return "it looks like a pprof profile, which this operation does not accept"
    if _is_text(head):
        return (
            "it is text, such as a config or a JSON trace, and not a binary recording or "
            "folded stacks; "
            "a crash log is for `stack`"
        )
    return "it does not start with a trace packet"


def _is_text(head: bytes) -> bool:
    return all(byte >= 0x20 or byte in b"\t\n\r" for byte in head)


def is_hidden(member: Member) -> bool:
    """Return whether an archive member or a folder above it has a dot name, like macOS's `._x`."""
    components = [component for name in member.names for component in name.split("/")]
    return any(name.startswith(".") and name not in (".", "..") for name in components)
