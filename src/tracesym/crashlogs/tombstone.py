"""The conversion of Android's protobuf tombstone to the text that the device would have written."""

import re
from collections.abc import Callable, Iterable, Iterator

from google.protobuf.message import DecodeError

from tracesym._proto.tombstone_pb2 import Tombstone
from tracesym.base.errors import MalformedError
from tracesym.crashlogs.backtrace import LoggedFrame, frame_in
from tracesym.model.frames import text_of

_START = re.compile(rb"(?:\x08[\x00-\x07])?\x12")
"""A tombstone has no magic. It starts with the architecture (omitted for arm) and a fingerprint."""
Demangle = Callable[[str], str]
_Line = tuple[str, LoggedFrame | None]


def recognizes(head: bytes) -> bool:
    return bool(_START.match(head))


def lines_of(content: bytes, demangle: Demangle) -> Iterator[_Line]:
    try:
        tombstone = Tombstone.FromString(content)
    except DecodeError as error:
        raise MalformedError("a protobuf tombstone that is cut short or damaged") from error
    if not tombstone.threads:
        raise MalformedError("it starts as a protobuf tombstone does, but holds no thread")
    yield "*** " * 15 + "***", None
    yield f"Build fingerprint: '{text_of(tombstone.fingerprint)}'", None
    process = text_of(b"".join(tombstone.command_line[:1]))
    for tid in sorted(tombstone.threads, key=lambda tid: (tid != tombstone.tid, tid)):
        name = text_of(tombstone.threads[tid].name)
        if tid != tombstone.tid:
            yield "--- " * 15 + "---", None
        yield f"pid: {tombstone.pid}, tid: {tid}, name: {name}  >>> {process} <<<", None
        if tid == tombstone.tid:
            yield from ((line, frame_in(line)) for line in _reasons(tombstone))
        yield from _stack("backtrace:", tombstone.threads[tid].frames, demangle)
        if tid == tombstone.tid:
            for heap in (cause.memory_error.heap for cause in tombstone.causes):
                yield from _stack(f"deallocated by thread {heap.freeing_tid}:", heap.free, demangle)
                heading = f"allocated by thread {heap.allocating_tid}:"
                yield from _stack(heading, heap.allocation, demangle)


def _reasons(tombstone: Tombstone) -> Iterator[str]:
    signal = tombstone.signal
    address = f"{signal.fault_address:#x}" if signal.has_fault_address else "--------"
    code = f"code {signal.code} ({text_of(signal.code_name)})"
    yield f"signal {signal.number} ({text_of(signal.name)}), {code}, fault addr {address}"
    if tombstone.abort_message:
        yield from f"Abort message: '{text_of(tombstone.abort_message)}'".splitlines()
    yield from (f"Cause: {text_of(cause.description)}" for cause in tombstone.causes)


def _stack(heading: str, frames: Iterable[Tombstone.Frame], demangle: Demangle) -> Iterator[_Line]:
    for number, frame in enumerate(frames):
        build_id = text_of(frame.build_id).lower()
        logged = LoggedFrame(
            frame.vaddr,
            text_of(frame.path),
            build_id if re.fullmatch("[0-9a-f]*", build_id) else "",
            demangle(text_of(frame.function)),
            frame.offset_in_apk,
        )
        parts = (
            f" (offset {logged.offset_in_apk:#x})" if logged.offset_in_apk else "",
            f" ({logged.name}+{frame.function_offset})" if logged.name else "",
            f" (BuildId: {logged.build_id})" if logged.build_id else "",
        )
        if not number:
            yield heading, None
        yield f"      #{number:02} pc {logged.pc:016x}  {logged.path}{''.join(parts)}", logged
