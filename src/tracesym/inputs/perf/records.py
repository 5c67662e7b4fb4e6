"""Parsing the records of a perf.data file."""

import struct
from collections import Counter
from collections.abc import Iterator
from enum import IntEnum
from functools import partial
from typing import IO

import numpy as np
import zstandard

from tracesym.base import limits
from tracesym.base.errors import MalformedError
from tracesym.core.cursor import Cursor
from tracesym.core.id_map import IdMap
from tracesym.core.perf_samples import SampleReader
from tracesym.inputs.perf.changes import NO_INODE, Change, Forked, Inode, Map, Mapped, Named
from tracesym.inputs.perf.events import Event
from tracesym.inputs.perf.features import Features
from tracesym.inputs.perf.jit_code import JitFunction
from tracesym.inputs.perf.kallsyms import Kallsyms
from tracesym.inputs.perf.raw_stacks import RawStacks
from tracesym.model.frames import text_of

BPF_PATH = "[bpf]"
_HEADER = struct.Struct("<IHH")
_FIRST_OF_SIMPLEPERF = 32768
_CPU_MODE, _IN_KERNEL, _IS_SWITCH_OUT, _HAS_BUILD_ID = 7, 1, 1 << 13, 1 << 14
_IS_EXEC = _WAS_ALREADY_RUNNING = 1 << 13
_PROTECTION_OF_JIT = 0x4000
_WERE_FILTERED_OUT = 1 << 15
_LONGEST_TICK_NANOSECONDS = 10**7
"""The longest time for which the kernel throttles perf sampling: one timer tick.

A longer gap between THROTTLE and UNTHROTTLE records means that the thread was not running.
"""
_NAME_UPDATE = 2
_COMPRESSED_STEP_BYTES = 1 << 10
"""The zstd input to decompress between size checks. It can expand to 32 MB at most."""


class LimitError(MalformedError):
    """A perf.data file exceeds a limit. It is rejected, while a damaged file is read in part."""


class _Type(IntEnum):
    MMAP, LOST, COMM, FORK, SAMPLE, MMAP2, LOST_SAMPLES = 1, 2, 3, 7, 9, 10, 13
    EXIT, THROTTLE, UNTHROTTLE, SWITCH, SWITCH_CPU_WIDE = 4, 5, 6, 14, 15
    ATTR, TRACING_DATA, BUILD_ID, AUXTRACE, EVENT_UPDATE, FEATURE = 64, 66, 67, 71, 78, 80
    KERNEL_SYMBOL, DEFERRED_CHAIN, COMPRESSED, COMPRESSED_2 = 17, 22, 81, 83
    KALLSYMS, PIECE, LAST_PIECE, EVENT_IDS = 32769, 32772, 32773, 32774


_KNOWN_TYPES = frozenset(_Type)
_IGNORED_TYPES = {8, 11, 12, 16, *range(18, 22), 65, 68, 69, 70, *range(72, 80), 82, 84}
_IGNORED_TYPES |= {32775, 32776, 32777, 32778}
"""The perf record types that do not affect any sample, such as CPU maps and clock data."""


class RecordStream:
    """A parser for consecutive perf records, fed in chunks that may end in mid-record."""

    def __init__(self, records: "Records", offset: int | None = None) -> None:
        """`offset` is where the records start in the file, unless they were compressed."""
        self._records, self._offset = records, offset
        self._rest = b""
        self._to_skip = 0

    @property
    def is_whole(self) -> bool:
        return not self._rest and not self._to_skip

    def feed(self, piece: bytes) -> None:
        cursor = Cursor(data := self._rest + piece)
        while True:
            cursor.skip(skipped := min(self._to_skip, cursor.end - cursor.position))
            self._to_skip -= skipped
            try:
                self._records.samples.read(cursor)
            finally:  # The samples before a damaged one are kept.
                self._records.raw_stacks.take(self._records.samples.raw_stacks, data, self._offset)
            if cursor.end - (start := cursor.position) < _HEADER.size:
                break
            kind, misc, size = _HEADER.unpack_from(data, start)
            size |= misc << 16 if kind > _FIRST_OF_SIMPLEPERF else 0
            if not _HEADER.size <= size <= limits.PACKET_BYTES:
                raise MalformedError(f"a record claims a size of {size:,} bytes")
            if start + size > cursor.end:
                break
            body = cursor.take(size)[_HEADER.size :]
            if kind == _Type.AUXTRACE:  # The payload follows the record.
                self._to_skip = Cursor(body).fixed(8)
                self._records.has_hardware_trace = True
            elif kind == _Type.TRACING_DATA and len(body) <= 8:  # Only perf appends a payload.
                self._to_skip = Cursor(body).fixed(4)
            else:
                self._records.add(kind, misc, body, self)
        self._rest = data[cursor.position :]
        if self._offset is not None:
            self._offset += cursor.position


class Records:
    """Everything collected from the records of a perf.data file."""

    def __init__(
        self, features: Features, is_simpleperf: bool, file_to_unwind: IO[bytes] | None
    ) -> None:
        self.features, self.is_simpleperf = features, is_simpleperf
        self.samples = SampleReader(is_simpleperf)
        self.events: list[Event] = []
        self.changes: list[Change] = []
        self.kernel_maps: list[Map] = []
        self.bpf_programs: list[JitFunction] = []
        self.deferred_chains: dict[int, bytes] = {}
        """The user frames that the kernel recorded after their samples, keyed by cookie."""
        self.raw_stacks = RawStacks(file_to_unwind)
        self.kallsyms = Kallsyms(b"")
        self.resumptions: list[tuple[int, int]] = []
        """A (tid, time) pair for each time that a thread was switched back onto a CPU."""
        self.lost_records = self.lost_samples = 0
        self.throttled_nanoseconds = 0
        self._throttle_times: dict[int, int] = {}
        """When the kernel paused sampling, for each perf stream id that is still throttled."""
        self.exited_pids: set[int] = set()
        self.last_exit_time = 0
        self.has_hardware_trace = False
        self.unread_types: Counter[int] = Counter()
        self.compressed = RecordStream(self)
        self._event_by_id = IdMap()
        self._pieces: list[bytes] = []
        self._decoder: zstandard.ZstdDecompressionObj | None = None
        self._expansion_left = limits.EXPANSION_SLACK_BYTES

    def add_event(self, event: Event, ids: bytes) -> None:
        if len(self.events) == limits.PERF_EVENTS:
            raise LimitError(f"it has more than the limit of {limits.PERF_EVENTS:,} events")
        numbers = np.frombuffer(ids, "<u8", len(ids) // 8)
        self._event_by_id.update(numbers, np.full(len(numbers), len(self.events)))
        self.events.append(event)
        self._describe_events()

    def is_off_cpu(self, index: int) -> bool:
        return self.events[index].is_off_cpu(self.features.event_names.get(index))

    def _describe_events(self) -> None:
        columns = [event.columns(self.is_off_cpu(at)) for at, event in enumerate(self.events)]
        self.samples.set_events(np.array(columns, np.uint64), self._event_by_id)

    def add(self, kind: int, misc: int, body: bytes, run: RecordStream) -> None:
        cursor = Cursor(body)
        word, pid = partial(cursor.fixed, 8), partial(_signed, cursor)
        match kind:
            case _Type.SWITCH | _Type.SWITCH_CPU_WIDE if not misc & _IS_SWITCH_OUT:
                self.resumptions.append(self._time_and_tid(body)[::-1])
            case _Type.MMAP | _Type.MMAP2:
                owner, _ = pid(), pid()
                mapped = _map(cursor, misc, kind == _Type.MMAP2)
                if misc & _CPU_MODE == _IN_KERNEL:
                    self.kernel_maps.append(mapped)
                else:
                    self.changes.append(Mapped(self._time_and_tid(body)[0], owner, mapped))
            case _Type.COMM:
                time, is_exec = self._time_and_tid(body)[0], bool(misc & _IS_EXEC)
                self.changes.append(Named(time, pid(), pid(), text_of(cursor.string()), is_exec))
            case _Type.FORK:
                child, parent, tid, parent_tid = pid(), pid(), pid(), pid()
                shares_maps = not misc & _WAS_ALREADY_RUNNING
                # If samples have no timestamps, every fork must sort before the samples.
                time = word() if self.events and self.events[0].has_times else 0
                self.changes.append(Forked(time, child, tid, parent, parent_tid, shares_maps))
            case _Type.EXIT:
                ended, _, tid = pid(), pid(), pid()
                self.last_exit_time = max(self.last_exit_time, self._time_and_tid(body)[0])
                if tid == ended:
                    self.exited_pids.add(ended)
            case _Type.THROTTLE:
                time, _, stream = word(), word(), word()
                self._throttle_times[stream] = time
            case _Type.UNTHROTTLE:
                time, _, stream = word(), word(), word()
                pause = time - self._throttle_times.pop(stream, time)
                self.throttled_nanoseconds += min(max(pause, 0), _LONGEST_TICK_NANOSECONDS)
            case _Type.LOST:
                self.lost_records += (word(), word())[1]
            case _Type.LOST_SAMPLES if not misc & _WERE_FILTERED_OUT:
                self.lost_samples += word()
            case _Type.ATTR:
                self.add_event(event := Event.parsed(body), body[event.size :])
            case _Type.BUILD_ID:
                self.features.add_build_id(body, misc)
            case _Type.FEATURE:
                self.features.add(word(), body[8:])
                self._describe_events()
            case _Type.EVENT_UPDATE if word() == _NAME_UPDATE:
                index = self._event_by_id.get(word())
                self.features.event_names[index] = text_of(cursor.string())
                self._describe_events()
            case _Type.KERNEL_SYMBOL:
                start, size, _ = word(), cursor.fixed(4), cursor.fixed(4)
                self.kernel_maps.append(Map(start, min(start + size, 2**64 - 1), 0, BPF_PATH))
                self.bpf_programs.append(JitFunction(0, start, size, text_of(cursor.string())))
            case _Type.DEFERRED_CHAIN:
                cookie, count = word(), word()
                self.deferred_chains[cookie] = cursor.take(min(8 * count, len(body)))
            case _Type.COMPRESSED | _Type.COMPRESSED_2:
                if run is self.compressed:
                    raise MalformedError("a compressed record lies in another")
                payload = body if kind == _Type.COMPRESSED else cursor.take(word())
                for piece in self._expanded(payload):
                    self.compressed.feed(piece)
            case _Type.KALLSYMS:
                self.kallsyms = Kallsyms(cursor.take(cursor.fixed(4)))
            case _Type.PIECE:
                self._pieces.append(body)
            case _Type.LAST_PIECE:
                self._add_joined(run)
            case _Type.EVENT_IDS:
                pairs = np.array([(word(), word()) for _ in range(word())], np.uint64)
                indexes, ids = pairs.reshape(-1, 2).T
                is_known = indexes < len(self.events)
                self._event_by_id.update(ids[is_known], indexes[is_known].astype(int))
            case _ if kind not in _IGNORED_TYPES and kind not in _KNOWN_TYPES:
                self.unread_types[kind] += 1

    def _add_joined(self, run: RecordStream) -> None:
        """Reassemble a record that simpleperf split because it overflowed the size field."""
        cursor, self._pieces = Cursor(joined := b"".join(self._pieces)), []
        kind, misc, _ = _HEADER.unpack(cursor.take(_HEADER.size))
        if kind == _Type.SAMPLE:
            self.samples.read_body(cursor, misc)
            self.raw_stacks.take(self.samples.raw_stacks, joined, None)
        else:
            self.add(kind, misc, cursor.take(cursor.end - cursor.position), run)

    def _time_and_tid(self, body: bytes) -> tuple[int, int]:
        if not self.events:
            return 0, 0
        own_id = int.from_bytes(body[-8:], "little")
        index = self._event_by_id.get(own_id) if self.events[0].ends_records_with_id else 0
        return self.events[max(index, 0)].time_and_tid(body)

    def _expanded(self, payload: bytes) -> Iterator[bytes]:
        """Decompress a perf record's payload. All the payloads in a file form one zstd stream."""
        self._decoder = self._decoder or zstandard.ZstdDecompressor().decompressobj(
            read_across_frames=True
        )
        self._expansion_left += limits.PERF_EXPANSION_RATIO * len(payload)
        for start in range(0, len(payload), _COMPRESSED_STEP_BYTES):
            try:
                piece = self._decoder.decompress(payload[start : start + _COMPRESSED_STEP_BYTES])
            except zstandard.ZstdError as error:
                raise MalformedError(f"a compressed record: {error}") from error
            self._expansion_left -= len(piece)
            if self._expansion_left < 0:
                ratio = limits.PERF_EXPANSION_RATIO
                raise LimitError(f"its records expand past the limit of {ratio:,}-fold")
            yield piece


def _signed(cursor: Cursor) -> int:
    return int.from_bytes(cursor.take(4), "little", signed=True)


def _map(cursor: Cursor, misc: int, is_long_form: bool) -> Map:
    start, size, offset = cursor.fixed(8), cursor.fixed(8), cursor.fixed(8)
    build_id, inode, protection = b"", NO_INODE, 0
    if is_long_form:
        identity, protection, _ = cursor.take(24), cursor.fixed(4), cursor.fixed(4)
        if misc & _HAS_BUILD_ID:
            build_id = identity[4 : 4 + identity[0]]
        else:
            inode = Inode._make(struct.unpack("<QQQ", identity))
    end, path = min(start + size, 2**64 - 1), text_of(cursor.string())
    return Map(start, end, offset, path, build_id, bool(protection & _PROTECTION_OF_JIT), inode)
