"""Parsing a log's lines, in whatever shape pasting has left them, into messages and frames."""

import re
from collections.abc import Iterator
from itertools import pairwise, zip_longest
from typing import NamedTuple

from tracesym.base.phrases import counted
from tracesym.crashlogs import backtrace, java_syntax
from tracesym.crashlogs.android_version import Device
from tracesym.crashlogs.backtrace import BUILD_ID, LoggedFrame, frame_in
from tracesym.crashlogs.java_syntax import JavaLine, java_line
from tracesym.crashlogs.logcat import Prefix, Writer, prefix_of
from tracesym.model.frames import text_of
from tracesym.model.notices import Notice

_LONGEST_FRAME_LINE = 1 << 16
_NOT_TEXT = re.compile(r"\x1b\[[0-9;]*[mK]|[\0-\x08\r\n\ufffd\ufeff\u200b]")
_ODD_SPACES = re.compile(r"[^\S \t]")
_MAY_HOLD_A_FRAME = re.compile(r"#\d|\bat\s|\bpc[\s:]|BuildId|record_addr", re.IGNORECASE)
_FRAME_STARTS = backtrace.UNWINDERS_FRAME, backtrace.SANITIZERS_FRAME
_SPACING = re.compile(r"(?:\s|\\[nrt])*+")
_ESCAPED_SPACE = re.compile(r"\\[nrt]|<br ?/?>")
_CAUSE = re.compile(r"Caused by: |Suppressed: ")
_LOOKS_LIKE_A_FRAME = re.compile(
    r"#\d+\s+(?:pc|abs|0x[0-9a-f]{6})|\(BuildId:"
    r"|^\s*+at\s+[\w$]+\.[\w$.<>-]++(?:\s*+$|[\w $-]*+\()"
)
_NO_FRAME = re.compile(r"SUMMARY:|^\s*(?:--->)?[0-9a-f']+-[0-9a-f']+ [r-]|<unknown module>")
"""Matches a sanitizer's summary, a memory map's line, or a frame that has nothing to look up."""
_PROCESS = re.compile(r"(?:^\s*(?:Process|Cmd line): |>>> )([\w.]+)")
_NEW_REPORT = "*** *** ***"


class LogLine(NamedTuple):
    raw: bytes
    """The line as it was read, with its line end."""
    text: str
    """The line without its line end, its colours or other control characters."""
    start: int
    """The index in `text` of the message, which follows any logcat prefix."""
    writer: Writer
    time: str
    package: str
    """The package of the process that the report is about, or an empty string."""
    native: LoggedFrame | None = None
    java: JavaLine | None = None
    suffix: str = ""
    """The text that logcat put after the message. It is not part of `text`."""

    @property
    def message(self) -> str:
        return self.text[self.start :]


class LineParser:
    """A parser for one log. It remembers what earlier lines said about the frames to come."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._device = Device()
        self._darts_build_ids: dict[str, str] = {}
        self._prefix: Prefix | None = None
        self._package = Writer(), ""
        self._unread_count, self._first_unread = 0, ""

    def parse(self, batch: list[bytes]) -> list[LogLine]:
        lines = [piece for raw in batch for piece in self._pieces(raw)]
        parsed: list[LogLine] = []
        wrapped = ""
        for line, following in zip_longest(map(self._with_context, lines), lines[1:]):
            if wrapped or _MAY_HOLD_A_FRAME.search(line.text):
                text = _rejoined(wrapped, _ODD_SPACES.sub(" ", line.message))
                wrapped = text if following and _is_wrapped(text, following.message) else ""
                line = line if wrapped else self._with_frame(line, text)
            parsed.append(line)
        return parsed

    def notices(self) -> list[Notice]:
        if not self._unread_count:
            return []
        lines = counted(self._unread_count, "line")
        message = f"{self._name}: {lines} looked like a frame and could not be read, such as"
        fix = "Use the log as the device wrote it, if you have that."
        return [Notice("unread-frames", f"{message} `{self._first_unread}`.", fix)]

    def _pieces(self, raw: bytes) -> Iterator[LogLine]:
        """Yield a line, or a line for each of its frames if its line ends were lost."""
        text = _NOT_TEXT.sub("", text_of(raw))
        if prefix := prefix_of(text):
            self._prefix, text = prefix, text.removesuffix(prefix.suffix)
        elif not (self._prefix and (text[:1].isspace() or (self._prefix.is_heading and text))):
            self._prefix = None  # Otherwise the line continues a message, as in Android Studio.
        writer, time = self._prefix[:2] if self._prefix else (Writer(), "")
        start, suffix = (prefix.length, prefix.suffix) if prefix else (0, "")
        line = LogLine(raw, text, start, writer, time, "", suffix=suffix)
        if not (cuts := _cuts(text)):
            yield line
            return
        end = raw[len(raw.rstrip(b"\r\n")) :] or b"\n"
        for first, last in pairwise([0, *cuts, len(text)]):
            if not _SPACING.fullmatch(piece := text[first:last]):
                piece = re.sub(r"^(?:\s|\\[nrt])+|\\[nrt]", " ", piece).rstrip()
                start = 0 if first else line.start
                yield line._replace(raw=piece.encode() + end, text=piece, start=start)

    def _with_context(self, line: LogLine) -> LogLine:
        text = line.text
        if _NEW_REPORT in text:
            self._device, self._darts_build_ids = Device(), {}
        if "Build fingerprint" in text:
            self._device = Device.stated_in(text) or Device()
        if "build_id" in text:
            for unit, build_id in backtrace.DARTS_BUILD_ID.findall(text):
                self._darts_build_ids[unit or "1"] = build_id
        if found := _PROCESS.search(line.message):
            self._package = line.writer, found[1]
        writer, package = self._package
        return line._replace(package=package) if writer == line.writer else line

    def _with_frame(self, line: LogLine, text: str) -> LogLine:
        if len(line.text) <= _LONGEST_FRAME_LINE:
            if native := frame_in(text, self._device, self._darts_build_ids):
                return line._replace(native=self._on_its_device(native))
            if java := java_line(line.text):
                return line._replace(java=java)
        if _LOOKS_LIKE_A_FRAME.search(text) and not _NO_FRAME.search(text):
            self._unread_count += 1
            self._first_unread = self._first_unread or text.strip()[:100]
        return line

    def _on_its_device(self, frame: LoggedFrame) -> LoggedFrame:
        if frame.device is None:
            return frame
        if frame.number == 0 and not self._device.is_stated:
            self._device = Device()  # Pasted backtraces may each come from another device.
        self._device.learn_from(frame.path, bool(frame.build_id))
        return frame._replace(device=self._device)


def _cuts(text: str) -> list[int]:
    """Return where to cut a line that holds several frames, or an empty list."""
    if text.count("(") < 2 and text.count("pc") < 2:
        return []
    starts = [found.start() for pattern in _FRAME_STARTS for found in pattern.finditer(text)]
    java = [found.span() for found in java_syntax.FRAME.finditer(text) if "." in found["name"]]
    # A sentence may mention two Java frames, but a stack has frames with no words between them.
    gaps = (text[end:start] for (_, end), (start, _) in pairwise(java))
    if not any(map(_is_a_lost_line_end, gaps)) and len(starts) + bool(java) < 2:
        return []
    return sorted({*starts, *(place for span in java for place in span)})


def _is_a_lost_line_end(gap: str) -> bool:
    rest = _ESCAPED_SPACE.sub(" ", gap).strip()
    prefix = prefix_of(rest)
    return not rest[prefix.length if prefix else 0 :] or bool(_CAUSE.search(rest))


def _is_wrapped(text: str, following: str) -> bool:
    """Return whether a native frame goes on in the next line, as when an email wraps it."""
    starts = (pattern.search(text) for pattern in _FRAME_STARTS)
    if not (start := next(filter(None, starts), None)) or BUILD_ID.search(text):
        return False
    following = following.strip()
    if not following or len(text) > 1000 or any(it.search(following) for it in _FRAME_STARTS):
        return False
    if not text[start.end() :].strip():
        return following.startswith("/")
    is_open = text.count("(") > text.count(")") and "/" not in following
    return following.startswith("(") or (is_open and following.endswith(")"))


def _rejoined(first: str, rest: str) -> str:
    if not first:
        return rest
    is_within_a_word = first.count("(") > first.count(")")
    return first.rstrip() + ("" if is_within_a_word else " ") + rest.strip()
