"""Telling a trace from the files that people pass in its place."""

from tracesym import varints
from tracesym.trace.framing import PACKET_TAG

_OTHER_FORMATS = {
    b"\x7fELF": "an ELF binary; pass it with -s",
    b"PERFILE2": "a perf.data file",
    b"SIMPLEPERF": "a simpleperf report",
    b"JAVA PROFILE": "an hprof heap dump",
    b"\xff\xfe": "UTF-16 text, which is what PowerShell's > makes of a trace; use adb pull",
    b"\r\n": "text with Windows line ends, which is what adb shell makes of a trace; use adb pull",
}


def starts_like_trace(head: bytes) -> bool:
    return head[:1] == bytes([PACKET_TAG]) and not (len(head) > 16 and _is_text(head))


def first_field(head: bytes) -> bytes:
    """By this, Perfetto knows the symbols in an archive, which it reads after all else."""
    return head[varints.decode_one(head, 1)[1] :][:2]


def describe(head: bytes) -> str:
    """What a file that is no trace seems to be."""
    if not head:
        return "it is empty"
    for magic, description in _OTHER_FORMATS.items():
        if head.startswith(magic):
            return f"it is {description}"
    if _is_text(head):
        return "it is text, such as a config or a JSON trace, and not the binary recording"
    return "it does not start with a trace packet"


def _is_text(head: bytes) -> bool:
    return all(byte >= 0x20 or byte in b"\t\n\r" for byte in head)
