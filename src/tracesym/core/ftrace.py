"""Threads' names from ftrace's scheduler events, where a system trace alone has them."""

from array import array
from collections.abc import Collection

from tracesym.core.cursor import Cursor

# Tags, by message. Each is a field's number and its wire type.
_BUNDLE_EVENT, _BUNDLE_COMPACT_SCHED = 2 << 3 | 2, 4 << 3 | 2
_EVENT_TIMESTAMP = 1 << 3
_SCHED_SWITCH, _SCHED_WAKING = 4 << 3 | 2, 20 << 3 | 2
_TASK_NEWTASK, _TASK_RENAME = 235 << 3 | 2, 236 << 3 | 2
_COMPACT_NAME = 5 << 3 | 2
_LARGEST_TID = 1 << 22
_UINT64 = 0xFFFFFFFFFFFFFFFF


class ThreadNames:
    """The latest name of each wanted thread. CPUs are written apart, so time decides."""

    def __init__(self, tids: Collection[int]) -> None:
        wanted = [tid for tid in tids if 0 < tid <= _LARGEST_TID]
        self._slot_count = max(wanted, default=0) + 1
        self._slots = array("i", bytes(4 * self._slot_count))
        for slot, tid in enumerate(wanted, 1):
            self._slots[tid] = slot
        self._times = array("Q", bytes(8 * (len(wanted) + 1)))
        self.names: dict[int, bytes] = {}

    def read_bundle(self, cursor: Cursor, end: int) -> None:
        """An FtraceEventBundle."""
        while cursor.position < end:
            tag = cursor.varint()
            if tag == _BUNDLE_EVENT:
                self._read_event(cursor, cursor.field_end())
            elif tag == _BUNDLE_COMPACT_SCHED:
                self._read_compact_sched(cursor, cursor.field_end())
            else:
                cursor.skip_field(tag)

    def _read_event(self, cursor: Cursor, end: int) -> None:
        time = 0
        while cursor.position < end:
            tag = cursor.varint()
            if tag == _EVENT_TIMESTAMP:
                time = cursor.varint()
            elif tag == _SCHED_SWITCH:
                switch_end = cursor.field_end()
                self._read_task(cursor, switch_end, time, 1, 2)  # prev_comm, prev_pid
                self._read_task(cursor, switch_end, time, 5, 6)  # next_comm, next_pid
                cursor.position = switch_end
            elif tag == _SCHED_WAKING or tag == _TASK_NEWTASK or tag == _TASK_RENAME:  # noqa: SIM109
                task_end = cursor.field_end()
                if tag == _SCHED_WAKING:
                    self._read_task(cursor, task_end, time, 1, 2)  # comm, pid
                else:
                    self._read_task(cursor, task_end, time, 2 if tag == _TASK_NEWTASK else 3, 1)
                cursor.position = task_end
            else:
                cursor.skip_field(tag)

    def _read_task(
        self, cursor: Cursor, end: int, time: int, name_field: int, tid_field: int
    ) -> None:
        """Read on until both fields have been seen."""
        name_start = name_end = tid = seen = 0
        while cursor.position < end and seen < 2:
            tag = cursor.varint()
            if tag == name_field << 3 | 2:
                name_end = cursor.field_end()
                name_start, cursor.position = cursor.position, name_end
                seen += 1
            elif tag == tid_field << 3:
                tid = cursor.varint()
                seen += 1
            else:
                cursor.skip_field(tag)
        if name_end > name_start and self._is_news(tid, time):
            self.names[tid] = bytes(cursor.buffer[name_start:name_end])

    def _read_compact_sched(self, cursor: Cursor, end: int) -> None:
        """Switches and wakings as parallel packed lists, with a table of names."""
        names, lists = [], {}
        while cursor.position < end:
            tag = cursor.varint()
            if tag & 7 != 2:
                cursor.skip_field(tag)
                continue
            field_end = cursor.field_end()
            if tag == _COMPACT_NAME:
                names.append(bytes(cursor.buffer[cursor.position : field_end]))
            else:
                lists[tag >> 3] = Cursor(cursor.buffer, cursor.position, field_end)
            cursor.position = field_end
        for time_field, tid_field, name_field in ((1, 3, 6), (7, 8, 11)):
            if time_field in lists and tid_field in lists and name_field in lists:
                self._read_lists(lists[time_field], lists[tid_field], lists[name_field], names)

    def _read_lists(self, steps: Cursor, tids: Cursor, indexes: Cursor, names: list[bytes]) -> None:
        time, name_count = 0, len(names)
        while steps.position < steps.end:
            time = (time + steps.varint()) & _UINT64
            tid, index = tids.varint(), indexes.varint()
            if index < name_count and self._is_news(tid, time):
                self.names[tid] = names[index]

    def _is_news(self, tid: int, time: int) -> bool:
        slot = self._slots[tid] if tid < self._slot_count else 0
        if not slot or time < self._times[slot]:
            return False
        self._times[slot] = time
        return True
