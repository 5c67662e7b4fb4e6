# cython: wraparound=False, nonecheck=False
"""Finding thread names in ftrace scheduler events. Some system traces have no other source."""

from array import array

from tracesym.base.errors import MalformedError
from tracesym.core.cursor import Cursor

# Protobuf tags, grouped by message. A tag combines a field number and a wire type.
_BUNDLE_EVENT, _BUNDLE_COMPACT_SCHED = 2 << 3 | 2, 4 << 3 | 2
_EVENT_TIMESTAMP = 1 << 3
_SCHED_SWITCH, _SCHED_WAKING = 4 << 3 | 2, 20 << 3 | 2
_TASK_NEWTASK, _TASK_RENAME = 235 << 3 | 2, 236 << 3 | 2
_COMPACT_NAME = 5 << 3 | 2

_LARGEST_TID = 1 << 22
_UINT64 = 0xFFFFFFFFFFFFFFFF


class ThreadNames:
    """Finds the latest name of each requested thread in ftrace events.

    Timestamps decide, since each CPU's events are written separately. A thread that starts after
    the requested thread was last seen merely reuses its tid, and is ignored.
    """

    def __init__(self, last_seen: dict[int, int]) -> None:
        """`last_seen` maps each requested tid to the time at which the thread was last seen."""
        self._tids = [0] + [tid for tid in last_seen if 0 < tid <= _LARGEST_TID]
        self._slot_count = max(self._tids) + 1
        slots = array("i", bytes(4 * self._slot_count))
        for slot, tid in enumerate(self._tids):
            slots[tid] = slot
        self._slots = slots
        self._last_seen = array("Q", [max(last_seen.get(tid, 0), 0) for tid in self._tids])
        self._reused = array("Q", [_UINT64] * len(self._tids))
        self.restart()

    def restart(self) -> None:
        """Forget the thread names found, but keep the time at which each tid was reused."""
        self._times = array("Q", bytes(8 * len(self._tids)))
        self._names = [b""] * len(self._tids)
        self.must_restart = False
        """True if a stored name turned out to belong to a later thread with the same tid."""
        self._latest = 0

    def take_latest_time(self) -> int:
        """Return the latest timestamp among the events read since the last call."""
        latest, self._latest = self._latest, 0
        return latest

    def oldest_name_time(self) -> int:
        """Return the time of the oldest thread name found. Earlier events cannot change a name."""
        return min(list(self._times)[1:], default=_UINT64)

    def earliest_reuse_time(self) -> int:
        """Return the earliest time at which a new thread could be reusing a requested tid."""
        return min(list(self._last_seen)[1:], default=_UINT64)

    def names(self) -> dict[int, bytes]:
        return dict(zip(self._tids, self._names, strict=True))

    def read_bundle(self, cursor: Cursor) -> None:
        while cursor.position < cursor.end:
            tag = cursor.varint()
            if tag == _BUNDLE_EVENT:
                bundle_end = cursor.narrow(cursor.field_end())
                self._read_event(cursor)
                cursor.widen(bundle_end)
            elif tag == _BUNDLE_COMPACT_SCHED:
                self._read_compact_sched(Cursor(cursor.take(cursor.varint())))
            else:
                cursor.skip_field(tag)

    def _read_event(self, cursor: Cursor) -> None:
        time = 0
        while cursor.position < cursor.end:
            tag = cursor.varint()
            if tag == _EVENT_TIMESTAMP:
                time = cursor.varint()
            elif tag == _SCHED_SWITCH or tag == _SCHED_WAKING:
                event_end = cursor.narrow(cursor.field_end())
                self._read_task(
                    cursor, time, 1, 2, False
                )  # Read comm and pid, or prev_comm and prev_pid.
                if tag == _SCHED_SWITCH:
                    self._read_task(cursor, time, 5, 6, False)  # Read next_comm and next_pid.
                cursor.widen(event_end)
            elif tag == _TASK_NEWTASK or tag == _TASK_RENAME:
                event_end = cursor.narrow(cursor.field_end())
                is_new = tag == _TASK_NEWTASK
                self._read_task(cursor, time, 2 if is_new else 3, 1, is_new)  # Read (new)comm, pid.
                cursor.widen(event_end)
            else:
                cursor.skip_field(tag)

    def _read_task(
        self, cursor: Cursor, time: int, name_field: int, tid_field: int, is_new: bool
    ) -> None:
        """Read a thread's name and tid from an event, stopping once both have been seen."""
        name_start = name_size = tid = seen = 0
        while cursor.position < cursor.end and seen < 2:
            tag = cursor.varint()
            if tag == name_field << 3 | 2:
                name_size = cursor.varint()
                name_start = cursor.position
                cursor.skip(name_size)
                seen += 1
            elif tag == tid_field << 3:
                tid = cursor.varint()
                seen += 1
            else:
                cursor.skip_field(tag)
        slot = self._slots[tid] if tid < self._slot_count else 0
        if slot and is_new and self._last_seen[slot] < time < self._reused[slot]:
            self._reused[slot] = time
            self.must_restart |= self._times[slot] >= time
        if name_size and self._is_news(slot, time):
            resume = cursor.position
            cursor.seek(name_start)
            self._names[slot] = cursor.take(name_size)
            cursor.seek(resume)

    def _read_compact_sched(self, cursor: Cursor) -> None:
        """Read sched_switch and sched_waking events stored as packed lists with a name table."""
        names, lists = [], {}
        while cursor.position < cursor.end:
            tag = cursor.varint()
            if tag == _COMPACT_NAME:
                names.append(cursor.take(cursor.varint()))
            elif tag & 7 == 2:
                lists[tag >> 3] = cursor.take(cursor.varint())
            else:
                cursor.skip_field(tag)
        for fields in ((1, 3, 6), (7, 8, 11)):  # The lists are time deltas, tids and name indexes.
            if lists.keys() >= set(fields):
                steps, tids, indexes = fields
                self._read_lists(
                    Cursor(lists[steps]), Cursor(lists[tids]), Cursor(lists[indexes]), names
                )

    def _read_lists(self, steps: Cursor, tids: Cursor, indexes: Cursor, names: list[bytes]) -> None:
        time, name_count = 0, len(names)
        while steps.position < steps.end:
            time = (time + steps.varint()) & _UINT64
            tid, index = tids.varint(), indexes.varint()
            slot = self._slots[tid] if tid < self._slot_count else 0
            if index < name_count and self._is_news(slot, time):
                self._names[slot] = names[index]

    def _is_news(self, slot: int, time: int) -> bool:
        self._latest = max(self._latest, time)
        if not slot or not self._times[slot] <= time < self._reused[slot]:
            return False
        self._times[slot] = time
        return True


def read_bundles(finder: ThreadNames, cursor: Cursor, starts: memoryview, ends: memoryview) -> None:
    """Read many FtraceEventBundles. A damaged bundle is read up to the damage."""
    for bundle in range(len(starts)):
        cursor.narrow(ends[bundle])
        cursor.seek(starts[bundle])
        try:
            finder.read_bundle(cursor)
        except MalformedError:
            continue
