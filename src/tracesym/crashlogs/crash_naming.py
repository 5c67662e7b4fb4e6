"""Naming the native and Java frames of many crashes at once."""

from collections.abc import Iterator, Sequence

from tracesym.crashlogs.backtrace import LoggedFrame
from tracesym.crashlogs.crash import (
    Crash,
    CrashFrame,
    CrashKind,
    CrashThread,
    LoggedCrash,
    LoggedThread,
)
from tracesym.crashlogs.naming import Named, NativeFrame, name_frames
from tracesym.crashlogs.ownership import is_apps_java, is_apps_native
from tracesym.crashlogs.retracing import java_call_of, original_method
from tracesym.java.log_maps import LogMaps, is_obfuscated
from tracesym.java.r8_map import R8Map
from tracesym.java.stack_frames import Above, Call
from tracesym.model.frames import Line, Lines
from tracesym.objects.demangle import demangle
from tracesym.symbols.session import Session


def name_crashes(
    logged: Sequence[LoggedCrash], session: Session, maps: LogMaps
) -> tuple[list[Crash], Named]:
    """Return the crashes with their frames named, and the result of the native symbol lookup."""
    every = (frame for crash in logged for thread in crash.threads for frame in thread.frames)
    named = name_frames([it for it in every if isinstance(it, LoggedFrame) and it.path], session)
    natives = iter(named.frames)
    return [_named_crash(crash, natives, maps) for crash in logged], named


def _named_crash(crash: LoggedCrash, natives: Iterator[NativeFrame], maps: LogMaps) -> Crash:
    frames = [frame for thread in crash.threads for frame in thread.frames]
    calls = [it if isinstance(it, Call) else java_call_of(it) for it in frames]
    r8_map, package = None, crash.process.partition(":")[0]
    if any(calls):
        classes = [crash.cause, *(thread.lock_class for thread in crash.threads)]
        r8_map = maps.for_stack(list(filter(None, calls)), classes, package)

    def original(java_class: str) -> str:
        return (r8_map and r8_map.original_name(java_class)) or java_class

    cause, above = crash.cause, Above()
    if crash.kind is CrashKind.JAVA:
        cause, above = original(cause), Above(thrown=cause)
    threads = []
    for thread in crash.threads:
        stack = tuple(_named_stack(thread, above, natives, maps, r8_map))
        lock = thread.lock_id
        if thread.lock_class:
            lock += f" (a {original(thread.lock_class)})"
        threads.append(CrashThread(thread.name, stack, thread.state, lock, thread.is_in_deadlock))
    return Crash(
        crash.kind, cause, crash.message, (*threads,), crash.process, crash.pid, crash.time
    )


def _named_stack(
    thread: LoggedThread,
    above: Above,
    natives: Iterator[NativeFrame],
    maps: LogMaps,
    of_stack: R8Map | None,
) -> Iterator[CrashFrame]:
    previous = None
    for frame in thread.frames:
        if isinstance(frame, LoggedFrame):
            lines = next(natives).lines if frame.path else ()
            # A sanitizer that has looked an address up prints a frame for each inlined call.
            if not (lines and frame.source and (frame.pc, frame.path) == previous):
                yield from _of_native(frame, lines, of_stack)
            previous = frame.pc, frame.path
        elif (r8_map := maps.for_frame(frame, of_stack)) and r8_map.original_name(frame.java_class):
            candidates, above = maps.retrace(r8_map, frame, above)
            yield from _of_candidates(candidates)
        else:
            above = Above()
            yield _of_java(frame, is_named=not is_obfuscated(frame))


def _of_native(frame: LoggedFrame, lines: Lines, r8_map: R8Map | None) -> Iterator[CrashFrame]:
    library = frame.library
    if call := java_call_of(frame):
        lines = original_method(r8_map, call) if r8_map else ()
        for line in lines or [Line(frame.name)]:
            is_named = bool(lines) or not is_obfuscated(call)
            yield CrashFrame(*line[:3], "", is_apps_java(line.function), is_named)
        return
    if not lines and frame.name:
        lines = (frame.source or Line(demangle(frame.name)),)
    name = library.name if frame.path else ""
    for line in lines or [Line(f"{name}+{frame.pc:#x}")]:
        yield CrashFrame(*line[:3], name, is_apps_native(library, line.file), bool(lines))


def _of_candidates(candidates: list[list[Call]]) -> Iterator[CrashFrame]:
    """Yield a retraced frame's calls. If it has several meanings, yield only what they share."""
    if len(candidates) == 1:
        yield from map(_of_java, candidates[0])
    elif candidates:
        outer = [_of_java(calls[-1]) for calls in candidates]
        names, files = sorted({it.function for it in outer}), {it.file for it in outer}
        file, is_app = files.pop() if len(files) == 1 else "", any(it.is_app for it in outer)
        yield CrashFrame(" | ".join(names), file, 0, "", is_app, is_named=True)


def _of_java(call: Call, is_named: bool = True) -> CrashFrame:
    function = f"{call.java_class}.{call.method}"
    return CrashFrame(function, call.file, call.line or 0, "", is_apps_java(function), is_named)
