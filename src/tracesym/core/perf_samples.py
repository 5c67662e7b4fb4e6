"""Reading the SAMPLE records of a perf.data file into columns."""

from array import array

import numpy as np
from numpy.typing import NDArray

from tracesym.base.errors import MalformedError
from tracesym.core.cursor import Cursor
from tracesym.core.id_map import IdMap

COLUMNS = ("event", "pid", "tid", "time", "cpu", "period", "chain_end")
EVENT_COLUMNS = ("sample_type", "read_format", "period", "branch_type", "registers", "is_off_cpu")

_COLUMN_COUNT, _EVENT_COLUMN_COUNT = len(COLUMNS), len(EVENT_COLUMNS)
_PID_AT, _TID_AT, _TIME_AT, _CPU_AT, _PERIOD_AT, _CHAIN_END_AT = range(1, _COLUMN_COUNT)
_READ_FORMAT, _FIXED_PERIOD, _BRANCH_TYPE, _REGISTER_MASK, _IS_OFF_CPU = range(1, 6)
_SAMPLE, _HEADER_BYTES = 9, 8
_CPU_MODE, _IN_KERNEL, _IS_EXACT_IP = 7, 1, 1 << 14
# The bits of perf_event_attr.sample_type.
_IP, _TID, _TIME, _ADDR, _READ, _CALLCHAIN, _ID, _CPU = (1 << bit for bit in range(8))
_PERIOD, _STREAM_ID, _RAW, _BRANCHES, _REGISTERS, _STACK = (1 << bit for bit in range(8, 14))
_IDENTIFIER = 1 << 16
# The bits of perf_event_attr.read_format.
_TIME_ENABLED, _TIME_RUNNING, _WITH_ID, _GROUP, _WITH_LOST = (1 << bit for bit in range(5))
# The bits of perf_event_attr.branch_sample_type.
_IS_CALL_STACK, _WITH_INDEX, _WITH_COUNTERS = 1 << 11, 1 << 17, 1 << 19
FIRST_CONTEXT = _FIRST_CONTEXT = 2**64 - 4095
"""From this number up, an entry of a chain is not an address, but says whose frames follow."""
_KERNEL_CONTEXT, _DEFERRED_CONTEXT = 2**64 - 128, 2**64 - 640
_ABI_OF_64_BITS = 2
_UNKNOWN = 0xFFFFFFFF


class SampleReader:
    """Reads perf samples. Stores a frame as 2 * its index in `addresses`, plus 1 if in kernel."""

    def __init__(self, is_simpleperf: bool) -> None:
        self._is_simpleperf = is_simpleperf
        self.addresses, self._event_by_id = IdMap(), IdMap()
        self.unattributed = 0
        self.deferred = array("Q")
        """The row and the cookie of each sample whose user frames come in a later record."""
        self.raw_stacks: list[tuple[int, int, int]] = []
        """The row of each sample that needs unwinding, and where its registers and stack lie.

        The range is empty for a 32-bit process. The caller empties this list as it reads.
        """
        self._first = self._first_in_user = 0
        """Where the current chain starts, and where its user frames start, or -1."""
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
            self._make_room((cursor.end - cursor.position) // 8 + 2)
            self._sample(cursor, event, misc)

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

    def _sample(self, cursor: Cursor, event: int, misc: int) -> None:
        described, row = event * _EVENT_COLUMN_COUNT, self._table_size
        fields = self._events[described]
        cursor.skip(8 * _count_of(fields & _IDENTIFIER))
        ip = cursor.fixed(8) if fields & _IP else 0
        self._table[row] = event
        self._table[row + _PID_AT] = cursor.fixed(4) if fields & _TID else 0
        self._table[row + _TID_AT] = cursor.fixed(4) if fields & _TID else 0
        self._table[row + _TIME_AT] = cursor.fixed(8) if fields & _TIME else 0
        cursor.skip(8 * _count_of(fields & (_ADDR | _ID | _STREAM_ID)))
        self._table[row + _CPU_AT] = cursor.fixed(8) if fields & _CPU else _UNKNOWN
        self._table[row + _PERIOD_AT] = (
            cursor.fixed(8) if fields & _PERIOD else self._events[described + _FIXED_PERIOD]
        )
        if fields & _READ:
            _skip_counters(cursor, self._events[described + _READ_FORMAT])
        self._first, self._first_in_user = self._chains_size, -1
        if fields & _RAW and self._events[described + _IS_OFF_CPU]:
            self._off_cpu_sample(cursor, fields)
        else:
            self._chain(cursor, cursor.fixed(8) if fields & _CALLCHAIN else 0, ip, misc)
            has_user_chain = self._first_in_user >= 0
            if self._chains_size == self._first:
                self._add(ip, misc & _CPU_MODE == _IN_KERNEL)
            if fields & (_BRANCHES | _REGISTERS):
                self._after_chain(cursor, described, has_user_chain)
        self._table[row + _CHAIN_END_AT] = self._chains_size
        self._table_size += _COLUMN_COUNT

    def _off_cpu_sample(self, cursor: Cursor, fields: int) -> None:
        """Since Linux 6.16, `perf record --off-cpu` puts the real sample in the raw data."""
        _skip_words(cursor, cursor.fixed(8) if fields & _CALLCHAIN else 0, 1)
        cursor.skip(4)
        self._table[self._table_size + _PID_AT] = cursor.fixed(4)
        self._table[self._table_size + _TID_AT] = cursor.fixed(4)
        self._table[self._table_size + _PERIOD_AT] = cursor.fixed(8)
        self._chain(cursor, cursor.fixed(8), 0, 0)

    def _chain(self, cursor: Cursor, length: int, ip: int, misc: int) -> None:
        in_kernel = ip_in_kernel = misc & _CPU_MODE == _IN_KERNEL
        is_exact = bool(misc & _IS_EXACT_IP) and not self._is_simpleperf
        is_return = is_cookie = False
        for _ in range(length):
            address = cursor.fixed(8)
            if is_cookie:
                self.deferred.extend((self._table_size // _COLUMN_COUNT, address))
                is_cookie = False
            elif address >= _FIRST_CONTEXT:
                # The first address of each context is where the thread was interrupted.
                in_kernel, is_return = address == _KERNEL_CONTEXT, False
                is_cookie = address == _DEFERRED_CONTEXT
            elif not (is_exact and in_kernel and not ip_in_kernel):
                # A precise event's chain starts at the interrupt, which comes later than `ip`.
                lacks_ip = self._chains_size == self._first and address != ip and ip != 0
                if lacks_ip:
                    self._add(ip, ip_in_kernel)
                if is_return and address and not self._is_simpleperf:
                    address -= 1  # Point into the call instruction, as simpleperf already does.
                if not (lacks_ip and is_exact and in_kernel == ip_in_kernel):
                    self._add(address, in_kernel)
                is_return = True

    def _add(self, address: int, in_kernel: bool) -> None:
        if self._first_in_user < 0 and not in_kernel:
            self._first_in_user = self._chains_size
        self._chains[self._chains_size] = 2 * self.addresses.number(address) + in_kernel
        self._chains_size += 1

    def _after_chain(self, cursor: Cursor, described: int, has_user_chain: bool) -> None:
        fields = self._events[described]
        if fields & _RAW:
            cursor.skip(cursor.fixed(4))
        if fields & _BRANCHES:
            self._branches(cursor, self._events[described + _BRANCH_TYPE])
        abi = cursor.fixed(8) if fields & _REGISTERS else 0
        if not abi:  # A thread of the kernel has no user registers.
            return
        start = cursor.position
        _skip_words(cursor, _count_of(self._events[described + _REGISTER_MASK]), 1)
        end = cursor.position
        if fields & _STACK:
            size = cursor.fixed(8) if cursor.position < cursor.end else 0
            if has_user_chain or not size:  # simpleperf unwound it.
                return
            cursor.skip(size)
            end += 8 + min(cursor.fixed(8), size)
        row = self._table_size // _COLUMN_COUNT
        self.raw_stacks.append((row, start, end if abi == _ABI_OF_64_BITS else start))

    def _branches(self, cursor: Cursor, branch_type: int) -> None:
        """Read the branch stack. If it lists the open calls, it replaces the user's callers."""
        count = cursor.fixed(8)
        cursor.skip(8 * _count_of(branch_type & _WITH_INDEX))
        if not branch_type & _IS_CALL_STACK:
            _skip_words(cursor, count, 3)
        elif count:
            if self._first_in_user >= 0:
                self._chains_size = self._first_in_user + 1
            for _ in range(count):
                call = cursor.fixed(8)
                target = cursor.fixed(8)
                cursor.skip(8)
                if self._first_in_user < 0:
                    self._add(target, False)
                self._add(call, False)
        _skip_words(cursor, count, _count_of(branch_type & _WITH_COUNTERS))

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
