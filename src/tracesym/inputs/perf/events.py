"""The events that a perf.data file counted, as `perf_event_attr` structures."""

import struct
from typing import NamedTuple

from tracesym.base.errors import MalformedError

_ATTR = struct.Struct("<IIQQQQQ24xQQIi12xH")
_SMALLEST_ATTR_BYTES = 64
_NAMES = {
    0: (
        "cpu-cycles", "instructions", "cache-references", "cache-misses", "branch-instructions",
        "branch-misses", "bus-cycles", "stalled-cycles-frontend", "stalled-cycles-backend",
        "ref-cycles",
    ),
    1: (
        "cpu-clock", "task-clock", "page-faults", "context-switches", "cpu-migrations",
        "minor-faults", "major-faults", "alignment-faults", "emulation-faults", "dummy",
    ),
}  # fmt: skip
"""The names of perf's standard events, indexed by `perf_event_attr`'s type and then config."""
_SOFTWARE, _CLOCKS = 1, (0, 1)
_EXCLUDES_USER, _EXCLUDES_KERNEL, _IS_FREQUENCY, _IDS_ON_ALL = 1 << 4, 1 << 5, 1 << 10, 1 << 18
_TID, _TIME, _ID, _CPU, _STREAM_ID, _IDENTIFIER = (1 << bit for bit in (1, 2, 6, 7, 9, 16))
_KNOWN_FIELD_COUNT = 25
_CHAIN, _BRANCHES, _STACK, _IS_CALL_STACK = 1 << 5, 1 << 11, 1 << 13, 1 << 11
_USES_CLOCK, _MONOTONIC, _BPF_OUTPUT = 1 << 25, 1, 10
_USUAL_MAX_STACK = 127


class Event(NamedTuple):
    type: int
    size: int
    config: int
    period_or_frequency: int
    sample_type: int
    read_format: int
    flags: int
    branch_sample_type: int
    register_mask: int
    stack_bytes: int
    clock: int
    max_stack: int

    @staticmethod
    def parsed(attr: bytes) -> "Event":
        """Parse a `perf_event_attr`. Fields that an older, shorter version lacks are set to 0."""
        if len(attr) < _SMALLEST_ATTR_BYTES:
            raise MalformedError("an event's description is cut off")
        size = max(int.from_bytes(attr[4:8], "little"), _SMALLEST_ATTR_BYTES)
        known = attr[:size].ljust(_ATTR.size, b"\0")
        return Event._make(_ATTR.unpack_from(known))._replace(size=size)

    @property
    def usual_name(self) -> str:
        names = _NAMES.get(self.type, ())
        name = names[self.config] if self.config < len(names) else None
        return name or f"raw.{self.type:#x}.{self.config:#x}"

    def full_name(self, recorded: str | None) -> str:
        """Return the event's name with the `:u` or `:k` suffix that simpleperf does not store."""
        name = recorded or self.usual_name
        excluded = self.flags & (_EXCLUDES_USER | _EXCLUDES_KERNEL)
        modifier = {_EXCLUDES_KERNEL: ":u", _EXCLUDES_USER: ":k"}.get(excluded, "")
        return name if ":" in name or "/" in name else name + modifier

    @property
    def is_clock(self) -> bool:
        return self.type == _SOFTWARE and self.config in _CLOCKS

    def is_off_cpu(self, name: str | None) -> bool:
        """Return whether this is the event of `perf record --off-cpu`, which counts nanoseconds."""
        is_from_bpf = (self.type, self.config) == (_SOFTWARE, _BPF_OUTPUT)
        return is_from_bpf and (name or "").startswith("offcpu-time")

    @property
    def has_raw_stacks(self) -> bool:
        return bool(self.sample_type & _STACK)

    @property
    def follows_frame_pointers(self) -> bool:
        return bool(self.sample_type & _CHAIN) and not (self.has_raw_stacks or self.has_lbr_stacks)

    @property
    def has_lbr_stacks(self) -> bool:
        return bool(self.sample_type & _BRANCHES and self.branch_sample_type & _IS_CALL_STACK)

    @property
    def deepest_chain(self) -> int:
        """The number of frames at which the kernel stops, unless the machine's limit was raised."""
        return self.max_stack or _USUAL_MAX_STACK

    @property
    def is_on_monotonic_clock(self) -> bool:
        return bool(self.flags & _USES_CLOCK) and self.clock == _MONOTONIC

    @property
    def has_times(self) -> bool:
        return bool(self.sample_type & _TIME)

    @property
    def ends_records_with_id(self) -> bool:
        return bool(self.sample_type & _IDENTIFIER)

    @property
    def has_unknown_fields(self) -> bool:
        return self.sample_type >= 1 << _KNOWN_FIELD_COUNT

    def columns(self, is_off_cpu: bool) -> tuple[int, ...]:
        """Return the settings that `SampleReader` needs for this perf event, as EVENT_COLUMNS."""
        period = 1 if self.flags & _IS_FREQUENCY else self.period_or_frequency
        formats = self.sample_type, self.read_format
        return *formats, period, self.branch_sample_type, self.register_mask, is_off_cpu

    def time_and_tid(self, body: bytes) -> tuple[int, int]:
        """Return the time and tid that end a non-sample perf record. An absent value is 0."""
        fields = self.sample_type if self.flags & _IDS_ON_ALL else 0
        end = len(body) - 8 * (fields & (_ID | _STREAM_ID | _CPU | _IDENTIFIER)).bit_count()
        start = end - 8 * bool(fields & _TIME)
        tid = body[max(start - 4, 0) : max(start, 0)] if fields & _TID else b""
        time = body[max(start, 0) : max(end, 0)]
        return int.from_bytes(time, "little"), int.from_bytes(tid, "little", signed=True)
