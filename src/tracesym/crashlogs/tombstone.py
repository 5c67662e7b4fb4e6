"""The conversion of Android's protobuf tombstone to text, much as the device would write it."""

import re
from collections.abc import Iterable, Iterator

from google.protobuf.message import DecodeError

from tracesym._proto.tombstone_pb2 import Tombstone
from tracesym.base.errors import MalformedError
from tracesym.model.frames import text_of
from tracesym.objects.demangle import demangle

_START = re.compile(rb"(?:\x08[\x00-\x07])?\x12.{1,2}?[ -~]{8}", re.DOTALL)
"""A tombstone has no magic. It starts with the architecture (omitted for arm) and a fingerprint."""
_FINGERPRINT = re.compile(rb".{2,5}?[\w.-]+/[\w.-]+", re.DOTALL)
_ARCHITECTURES = dict(enumerate(("arm", "arm64", "x86", "x86_64", "riscv64")))
_LEVELS = dict(enumerate("VDIWEF", 2))
_CONTROL = re.compile(r"[\0-\x08\x0a-\x1f\x7f-\x9f]")
THREAD_SEPARATOR = "--- " * 15 + "---"
GUEST_HEADING = "Guest thread information for tid"


def recognizes(head: bytes, member: str) -> bool:
    """In an archive, which may hold other protobuf files, the name or fingerprint must fit too."""
    is_likely = not member or "tombstone" in member or _FINGERPRINT.match(head)
    return bool(is_likely and _START.match(head))


def lines_of(content: bytes) -> Iterator[str]:
    try:
        tombstone = Tombstone.FromString(content)
    except DecodeError as error:
        raise MalformedError("a protobuf tombstone that is cut short or damaged") from error
    if not tombstone.threads:
        raise MalformedError("it starts as a protobuf tombstone does, but holds no thread")
    for line in _report(tombstone):
        yield _CONTROL.sub(lambda control: ascii(control[0])[1:-1], line)


def _report(tombstone: Tombstone) -> Iterator[str]:
    yield "*** " * 15 + "***"
    yield f"Build fingerprint: '{text_of(tombstone.fingerprint)}'"
    yield f"ABI: '{_ARCHITECTURES.get(tombstone.architecture, 'unknown')}'"
    yield f"Timestamp: {text_of(tombstone.timestamp)}"
    yield f"Process uptime: {tombstone.uptime}s"
    yield f"Cmdline: {text_of(b' '.join(tombstone.command_line))}"
    process = text_of(b"".join(tombstone.command_line[:1]))
    for tid in sorted({*tombstone.threads, tombstone.tid}, key=lambda n: (n != tombstone.tid, n)):
        thread = tombstone.threads[tid]
        if tid != tombstone.tid:
            yield THREAD_SEPARATOR
        yield f"pid: {tombstone.pid}, tid: {tid}, name: {text_of(thread.name)}  >>> {process} <<<"
        if tid == tombstone.tid:
            yield f"uid: {tombstone.uid}"
            yield from _reasons(tombstone)
        yield from _thread(thread)
        if tid == tombstone.tid:
            yield from _memory_errors(tombstone)
        if tid in tombstone.guest_threads:
            yield f"{GUEST_HEADING}: {tid}"
            yield from _thread(tombstone.guest_threads[tid])
    yield from _process_state(tombstone)


def _reasons(tombstone: Tombstone) -> Iterator[str]:
    signal = tombstone.signal
    address = f"{signal.fault_address:#x}" if signal.has_fault_address else "--------"
    sender = f" from pid {signal.sender_pid}, uid {signal.sender_uid}" if signal.has_sender else ""
    code = f"code {signal.code} ({text_of(signal.code_name)}{sender})"
    yield f"signal {signal.number} ({text_of(signal.name)}), {code}, fault addr {address}"
    yield from (f"Cause: {text_of(cause.description)}" for cause in tombstone.causes)
    if tombstone.abort_message:
        yield from f"Abort message: '{text_of(tombstone.abort_message)}'".splitlines()
    for detail in tombstone.details:
        yield f"Extra crash detail: {text_of(detail.name)}: '{text_of(detail.data)}'"


def _thread(thread: Tombstone.Thread) -> Iterator[str]:
    registers = [f"{text_of(it.name):>4}={it.value:016x}" for it in thread.registers]
    yield from ("  " + "  ".join(registers[at : at + 4]) for at in range(0, len(registers), 4))
    yield "backtrace:"
    yield from (f"  NOTE: {text_of(note)}" for note in thread.notes)
    yield from (f"  NOTE: unreadable: {text_of(path)}" for path in thread.unreadable_files)
    yield from _frames(thread.frames)
    for dump in thread.memory_dumps:
        yield f"memory in {text_of(dump.mapping) or 'no mapping'} near {text_of(dump.register)}:"
        for at in range(0, len(dump.memory), 16):
            yield f"    {dump.address + at:016x}  {dump.memory[at : at + 16].hex(' ')}"


def _memory_errors(tombstone: Tombstone) -> Iterator[str]:
    for cause in tombstone.causes:
        heap = cause.memory_error.heap
        if heap.free:
            yield f"deallocated by thread {heap.freeing_tid}:"
            yield from _frames(heap.free)
        if heap.allocation:
            yield f"allocated by thread {heap.allocating_tid}:"
            yield from _frames(heap.allocation)
    if tombstone.stack_history.entries:
        yield f"Stack history of thread {tombstone.stack_history.tid}:"
    for entry in tombstone.stack_history.entries:
        place = f"{text_of(entry.frame.path)}+{entry.frame.vaddr:#x}{_build_id(entry.frame)}"
        yield f"  stack_record fp:{entry.frame_pointer:#x} tag:{entry.tag:#x} pc:{place}"


def _frames(frames: Iterable[Tombstone.Frame]) -> Iterator[str]:
    for number, frame in enumerate(frames):
        name = demangle(text_of(frame.function))
        parts = (
            text_of(frame.path) or "<unknown>",
            f" (offset {frame.offset_in_apk:#x})" if frame.offset_in_apk else "",
            f" ({name}+{frame.function_offset})" if name else "",
            _build_id(frame),
        )
        yield f"      #{number:02} pc {frame.vaddr:016x}  {''.join(parts)}"


def _build_id(owner: Tombstone.Frame | Tombstone.Mapping) -> str:
    return f" (BuildId: {text_of(owner.build_id)})" if owner.build_id else ""


def _process_state(tombstone: Tombstone) -> Iterator[str]:
    if tombstone.mappings:
        yield "memory map:"
    for it in tombstone.mappings:
        rights = "".join(a if b else "-" for a, b in zip("rwx", (it.r, it.w, it.x), strict=True))
        place = f"{it.start:016x}-{it.end:016x} {rights} {it.offset:8x}"
        yield f"    {place}  {text_of(it.path)}{_build_id(it)}"
    if tombstone.open_files:
        yield "open files:"
    for file in tombstone.open_files:
        owner = f"owned by {text_of(file.owner)}" if file.owner else "unowned"
        yield f"    fd {file.descriptor}: {text_of(file.path)} ({owner})"
    for buffer in tombstone.log_buffers:
        yield f"--------- log {text_of(buffer.name)}"
        for entry in buffer.entries:
            writer = f"{entry.pid:5} {entry.tid:5} {_LEVELS.get(entry.level, 'V')}"
            prefix = f"{text_of(entry.time)} {writer} {text_of(entry.tag):8}: "
            yield from (prefix + line for line in text_of(entry.message).splitlines())
