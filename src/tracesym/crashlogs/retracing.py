"""Rewriting the Java frames and exceptions in a log's lines, as R8's `retrace` does."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise, zip_longest
from typing import NamedTuple

from tracesym.crashlogs import java_syntax
from tracesym.crashlogs.backtrace import LoggedFrame
from tracesym.crashlogs.java_syntax import JavaLine
from tracesym.crashlogs.lines import LogLine
from tracesym.crashlogs.logcat import Writer
from tracesym.java import retrace
from tracesym.java.log_maps import LogMaps, is_obfuscated
from tracesym.java.r8_map import R8Map
from tracesym.java.stack_frames import Above, Call, Retraced
from tracesym.java.uses import is_java_code
from tracesym.model.frames import Line, Lines

_THROWABLES = "Exception", "Error", "Throwable", "Failure"


class JavaFrame(NamedTuple):
    """A frame of a Java stack trace, with what it was before R8 or ProGuard renamed it.

    device_function, file, line: the frame as the log gave it. `line` is 0 if the log gave none.
    candidates: each possible meaning of the frame, as source lines, innermost inlined call first.
    is_obfuscated: the frame looks obfuscated and no map has it, so it has no candidates.
    """

    device_function: str
    file: str
    line: int
    candidates: tuple[Lines, ...]
    is_obfuscated: bool


class Rewrites(NamedTuple):
    """What retracing changed in some lines of a log. The keys are the indexes of the lines."""

    texts: dict[int, list[str]]
    java_frames: dict[int, JavaFrame]
    methods: dict[int, Lines]
    """The original methods of the native frames that lie in Java code."""


class Retracer:
    """Rewrites one log, batch by batch. A stack may go on from one batch into the next."""

    def __init__(self, maps: LogMaps) -> None:
        self._maps = maps
        self._above: dict[Writer, Above] = {}

    def rewrite(self, lines: Sequence[LogLine]) -> Rewrites:
        rewrites, earlier, self._above = Rewrites({}, {}, {}), self._above, {}
        for indexes in _stacks(lines):
            writer = lines[indexes[0]].writer
            above = self._rewrite_stack(lines, indexes, earlier.pop(writer, Above()), rewrites)
            self._above[writer] = above
        return rewrites

    def _rewrite_stack(
        self, lines: Sequence[LogLine], indexes: list[int], above: Above, rewrites: Rewrites
    ) -> Above:
        calls = {index: call for index in indexes if (call := call_in(lines[index]))}
        package = lines[next(iter(calls), indexes[-1])].package
        of_stack = self._maps.for_stack(list(calls.values()), _classes(lines, indexes), package)
        for index, following in zip_longest(indexes, indexes[1:]):
            line = lines[index]
            if line.java:
                r8_map = self._maps.for_frame(line.java.call, of_stack)
                retraced = self._maps.retrace(r8_map, line.java.call, above) if r8_map else None
                rewrites.java_frames[index] = _described(line.java.call, r8_map, retraced)
                if retraced and retraced.candidates != [[line.java.call]]:
                    rewrites.texts[index] = list(_lines_for(line.java, retraced.candidates))
                above = retraced.for_next if retraced else Above()
            elif of_stack and index in calls:
                rewrites.methods[index] = original_method(of_stack, calls[index])
            elif of_stack and not line.native:
                message, above = _renamed(line.message, of_stack, following in calls, above)
                if message != line.message:
                    rewrites.texts[index] = [line.text[: line.start] + message]
        return above


def call_in(line: LogLine) -> Call | None:
    return line.java.call if line.java else line.native and java_call_of(line.native)


def java_call_of(frame: LoggedFrame) -> Call | None:
    """Return the Java method that a native unwinder named, as it does for ART's frames."""
    java_class, _, method = frame.name.removesuffix(retrace.DEDUPED).rpartition(".")
    is_java = is_java_code(frame.path) or frame.path.startswith("<anonymous:")
    is_apps_java = java_class and is_java and not frame.library.is_system
    return Call(java_class, method, "", None) if is_apps_java and "::" not in frame.name else None


def original_method(r8_map: R8Map, call: Call) -> Lines:
    renamed = r8_map.get(call.java_class)
    return retrace.retrace(renamed, call.method, 0) if renamed else ()


def as_line(call: Call) -> Line:
    return Line(f"{call.java_class}.{call.method}", call.file, call.line or 0)


def _stacks(lines: Sequence[LogLine]) -> Iterator[list[int]]:
    """Group line indexes by writer into stacks, each with its causes and the text above it."""
    open_stacks: dict[Writer, list[int]] = defaultdict(list)
    with_frames: set[Writer] = set()
    for index, line in enumerate(lines):
        if line.java or line.native:
            with_frames.add(line.writer)
        elif line.writer in with_frames and not _goes_on(line.message):
            with_frames.remove(line.writer)
            yield open_stacks.pop(line.writer)
        open_stacks[line.writer].append(index)
    yield from open_stacks.values()


def _classes(lines: Sequence[LogLine], indexes: list[int]) -> Iterator[str]:
    """Yield the classes of a stack's exceptions and locks."""
    for line, following in pairwise(lines[index] for index in [*indexes, indexes[-1]]):
        if lock := java_syntax.LOCK.match(line.message):
            yield lock["name"] or ""
        elif (thrown := java_syntax.thrown_in(line.message)) and following.java:
            yield thrown.java_class


def _goes_on(message: str) -> bool:
    """Return whether a line that is no frame belongs to the stack above it."""
    if introduction := java_syntax.INTRODUCTION.match(message):
        return introduction["word"] in ("Caused by", "Suppressed", "[CIRCULAR REFERENCE")
    return bool(java_syntax.LOCK.match(message) or java_syntax.OMITTED_FRAMES.match(message))


def _described(call: Call, r8_map: R8Map | None, retraced: Retraced | None) -> JavaFrame:
    function, file, line, *_ = as_line(call)
    if not (r8_map and retraced and r8_map.original_name(call.java_class)):
        return JavaFrame(function, file, line, (), is_obfuscated(call))
    candidates = tuple(tuple(map(as_line, calls)) for calls in retraced.candidates)
    return JavaFrame(function, file, line, candidates, is_obfuscated=False)


def _lines_for(line: JavaLine, candidates: list[list[Call]]) -> Iterator[str]:
    """Yield the candidates' innermost frames, then their callers, marking the alternatives."""
    for calls in zip_longest(*candidates):
        shown = set()
        for number, call in enumerate(calls):
            if call and line.showing(call) not in shown:
                shown.add(line.showing(call))
                yield line.showing(call, "<OR> " if number else "")


def _renamed(message: str, r8_map: R8Map, has_frames: bool, above: Above) -> tuple[str, Above]:
    """Rename the classes in a line that is no frame. Also return the class that was thrown."""
    if lock := java_syntax.LOCK.match(message):
        if original := lock["name"] and r8_map.original_name(lock["name"]):
            message = message[: lock.start("name")] + original + message[lock.end("name") :]
        return message, above
    introduction = java_syntax.INTRODUCTION.match(message)
    start, thrown = introduction.end() if introduction else 0, []

    def renamed(found: re.Match[str]) -> str:
        name, is_first = found["name"], found.start() == 0
        if is_first or "." in name:
            thrown.append(name)
        if not (original := r8_map.original_name(name)):
            return found[0]
        # A short class name may also be an ordinary word of a message, such as `net` in `net::ERR`.
        has_message = found.string.startswith(": ", found.end())
        is_throwable = original.endswith(_THROWABLES) and (is_first or has_message or "." in name)
        is_in_heading = has_frames or bool(start)
        if "." in name:
            is_class = is_throwable or is_first or is_in_heading
        else:
            is_class = is_throwable or (is_first and is_in_heading)
        return found[0].removesuffix(name) + original if is_class else found[0]

    message = message[:start] + java_syntax.CLASS_NAME.sub(renamed, message[start:])
    return message, Above(thrown="".join(thrown[:1]))
