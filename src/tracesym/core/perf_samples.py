"""Reading the SAMPLE records of a perf.data file into columns."""

import numpy as np
from numpy.typing import NDArray

from tracesym.base.errors import MalformedError
from tracesym.core.cursor import Cursor
from tracesym.core.id_map import IdMap

COLUMNS = ("event", "pid", "tid", "time", "cpu", "period", "chain_end")
EVENT_COLUMNS = ("sample_type", "read_format", "period", "branch_header_words", "register_count")

_COLUMN_COUNT, _EVENT_COLUMN_COUNT = len(COLUMNS), len(EVENT_COLUMNS)
_SAMPLE, _HEADER_BYTES = 9, 8
_CPU_MODE, _IN_KERNEL = 7, 1
# The bits of perf_event_attr.sample_type.
_IP, _TID, _TIME, _ADDR, _READ, _CALLCHAIN, _ID, _CPU = (1 << bit for bit in range(8))
_PERIOD, _STREAM_ID, _RAW, _BRANCHES, _REGISTERS, _STACK = (1 << bit for bit in range(8, 14))
_IDENTIFIER = 1 << 16
# The bits of perf_event_attr.read_format.
_TIME_ENABLED, _TIME_RUNNING, _WITH_ID, _GROUP, _WITH_LOST = (1 << bit for bit in range(5))
_FIRST_CONTEXT, _KERNEL_CONTEXT = 2**64 - 4095, 2**64 - 128
_UNKNOWN = 0xFFFFFFFF


class SampleReader:
    """Reads perf samples. Stores a frame as 2 * its index in `addresses`, plus 1 if in kernel."""

    def __init__(self, is_simpleperf: bool) -> None:
        self._is_simpleperf = is_simpleperf
        self.addresses, self._event_by_id = IdMap(), IdMap()
        self.not_unwound = self.unattributed = 0
        self._events = np.zeros(0, np.uint64).data
        self._table, self._table_size = np.empty(0, np.uint64).data, 0
        self._chains, self._chains_size = np.empty(0, np.int32).data, 0

    def set_events(self, events: NDArray[np.uint64], event_by_id: IdMap) -> None:
        """Set the perf events that were sampled. `events` has a row of EVENT_COLUMNS for each."""
        self._events, self._event_by_id = events.ravel().data, event_by_id

    def table(self) -> NDArray[np.uint64]:
        return np.asarray(self._table)[: self._table_size].reshape(-1, len(COLUMNS))

    def chains(self) -> NDArray[np.int32]:
        return np.asarray(self._chains)[: self._chains_size]

    def read(self, cursor: Cursor) -> None:
        """Read sample records, stopping before the first truncated or non-sample record."""
        while cursor.end - cursor.position >= _HEADER_BYTES:
            start = cursor.position
            kind = cursor.fixed(4)
            misc = cursor.fixed(2)
            size = cursor.fixed(2)
            if kind != _SAMPLE or size < _HEADER_BYTES or size > cursor.end - start:
                cursor.seek(start)
                break
            outer_end = cursor.narrow(start + size)
            self.read_body(cursor, misc)
            cursor.widen(outer_end)

    def read_body(self, cursor: Cursor, misc: int) -> None:
        event = self._event_of(cursor)
        if event < 0:
            self.unattributed += 1
        else:
            self._make_room((cursor.end - cursor.position) // 8 + 1)
            self._sample(cursor, event, misc & _CPU_MODE == _IN_KERNEL)

    def _event_of(self, cursor: Cursor) -> int:
        """Return the index of a sample's perf event. All events put their id at the same offset."""
        if not len(self._events):
            raise MalformedError("a sample comes before any event is described")
        start, fields = cursor.position, self._events[0]
        if len(self._events) == _EVENT_COLUMN_COUNT or not fields & (_IDENTIFIER | _ID):
            return 0
        if not fields & _IDENTIFIER:
            cursor.skip(8 * _count_of(fields & (_IP | _TID | _TIME | _ADDR)))
        event = self._event_by_id.get(cursor.fixed(8))
        cursor.seek(start)
        return event

    def _sample(self, cursor: Cursor, event: int, in_kernel: bool) -> None:
        described, row = event * _EVENT_COLUMN_COUNT, self._table_size
        fields = self._events[described]
        cursor.skip(8 * _count_of(fields & _IDENTIFIER))
        ip = cursor.fixed(8) if fields & _IP else 0
        self._table[row] = event
        self._table[row + 1] = cursor.fixed(4) if fields & _TID else 0
        self._table[row + 2] = cursor.fixed(4) if fields & _TID else 0
        self._table[row + 3] = cursor.fixed(8) if fields & _TIME else 0
        cursor.skip(8 * _count_of(fields & (_ADDR | _ID | _STREAM_ID)))
        self._table[row + 4] = cursor.fixed(8) if fields & _CPU else _UNKNOWN
        self._table[row + 5] = cursor.fixed(8) if fields & _PERIOD else self._events[described + 2]
        if fields & _READ:
            _skip_counters(cursor, self._events[described + 1])
        self._chain(cursor, cursor.fixed(8) if fields & _CALLCHAIN else 0, ip, in_kernel)
        self._table[row + 6] = self._chains_size
        self._table_size += _COLUMN_COUNT
        if fields & _STACK:
            self.not_unwound += self._has_raw_stack(cursor, described)

    def _chain(self, cursor: Cursor, length: int, ip: int, ip_in_kernel: bool) -> None:
        first, in_kernel, is_return = self._chains_size, ip_in_kernel, False
        for _ in range(length):
            address = cursor.fixed(8)
            if address >= _FIRST_CONTEXT:
                # The first address of each context is where the thread was interrupted.
                in_kernel, is_return = address == _KERNEL_CONTEXT, False
                continue
            if self._is_simpleperf:
                if self._chains_size == first and address != ip:
                    self._add(ip, ip_in_kernel)
            elif is_return and address:
                address -= 1  # Point into the call instruction, as simpleperf already does.
            self._add(address, in_kernel)
            is_return = True
        if self._chains_size == first:
            self._add(ip, ip_in_kernel)

    def _add(self, address: int, in_kernel: bool) -> None:
        self._chains[self._chains_size] = 2 * self.addresses.number(address) + in_kernel
        self._chains_size += 1

    def _has_raw_stack(self, cursor: Cursor, described: int) -> bool:
        fields = self._events[described]
        if fields & _RAW:
            cursor.skip(cursor.fixed(4))
        if fields & _BRANCHES:
            _skip_words(cursor, cursor.fixed(8), 3)
            _skip_words(cursor, self._events[described + 3], 1)
        if fields & _REGISTERS and cursor.fixed(8):
            _skip_words(cursor, self._events[described + 4], 1)
        return cursor.position < cursor.end and cursor.fixed(8) > 0

    def _make_room(self, entry_count: int) -> None:
        if self._table_size + _COLUMN_COUNT > len(self._table):
            self._table = _larger(self._table, self._table_size + _COLUMN_COUNT)
        if self._chains_size + entry_count > len(self._chains):
            self._chains = _larger(self._chains, self._chains_size + entry_count)


def _larger(old: memoryview, wanted: int) -> memoryview:
    values = np.asarray(old)
    larger = np.empty(2 * wanted, values.dtype)
    larger[: len(values)] = values
    return larger.data


def _skip_counters(cursor: Cursor, read_format: int) -> None:
    count = cursor.fixed(8) if read_format & _GROUP else 1
    cursor.skip(8 * _count_of(read_format & (_TIME_ENABLED | _TIME_RUNNING)))
    _skip_words(cursor, count, 1 + _count_of(read_format & (_WITH_ID | _WITH_LOST)))


def _skip_words(cursor: Cursor, count: int, words_each: int) -> None:
    if count > cursor.end:
        raise MalformedError("something is cut off")
    cursor.skip(8 * count * words_each)


def _count_of(bits: int) -> int:
    count = 0
    while bits:
        bits &= bits - 1
        count += 1
    return count
