"""Android's protobuf tombstone, as the text that the device would have written."""

import re
from collections.abc import Callable, Iterable, Iterator

from google.protobuf.message import DecodeError

from tracesym._proto.tombstone_pb2 import Tombstone
from tracesym.base.errors import MalformedError
from tracesym.crashes.backtrace import LoggedFrame, frame_in
from tracesym.model.frames import text_of

_START = re.compile(rb"(?:\x08[\x00-\x07])?\x12")
"""It has no magic. Its first fields are the architecture, unless that is arm, and a fingerprint."""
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
        for cause in tombstone.causes if tid == tombstone.tid else ():
            heap = cause.memory_error.heap
            yield from _stack(f"deallocated by thread {heap.freeing_tid}:", heap.free, demangle)
            yield from _stack(
                f"allocated by thread {heap.allocating_tid}:", heap.allocation, demangle
            )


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
            f" (offset {logged.offset_in_apk:#x})" * bool(logged.offset_in_apk),
            f" ({logged.name}+{frame.function_offset})" * bool(logged.name),
            f" (BuildId: {logged.build_id})" * bool(logged.build_id),
        )
        if not number:
            yield heading, None
        yield f"      #{number:02} pc {logged.pc:016x}  {logged.path}{''.join(parts)}", logged
