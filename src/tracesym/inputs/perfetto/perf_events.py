"""What a stream of PerfSamples counts."""

from typing import NamedTuple

from tracesym._proto import packets_pb2 as pb
from tracesym.model.frames import text_of
from tracesym.model.profile import ValueType
from tracesym.model.recordings import CPU_TIME

CLOCK_EVENTS = ("cpu-clock", "task-clock")
# By PerfEvents.Counter, from 0, in perf's spelling.
_COUNTERS = (
    *("cpu-clock", "cpu-clock", "page-faults", "task-clock", "context-switches", "cpu-migrations"),
    *("minor-faults", "major-faults", "alignment-faults", "emulation-faults", "cpu-cycles"),
    *("instructions", "cache-references", "cache-misses", "branch-instructions", "branch-misses"),
    *("bus-cycles", "stalled-cycles-frontend", "stalled-cycles-backend", "ref-cycles", "dummy"),
)
_MODIFIERS = {1: "u", 2: "k", 3: "h"}


class Counters(NamedTuple):
    event: str
    value_types: tuple[ValueType, ...]
    """The timebase's, then each follower's."""
    period: int
    """0 if the kernel varied it to keep to a frequency."""
    is_switching_out: bool


def describe(defaults: pb.PerfSampleDefaults, configured_frequency: int) -> Counters:
    """Android 11 writes no defaults, and always samples the CPU clock."""
    timebase = defaults.timebase
    period, value_type = timebase.period, _value_type(timebase)
    event = value_type.name
    if _what_it_counts(timebase) in CLOCK_EVENTS:
        value_type = CPU_TIME
        if frequency := timebase.frequency or configured_frequency:
            period = period or round(1e9 / frequency)
    value_types = value_type, *map(_value_type, defaults.followers)
    return Counters(event, value_types, period % 2**63, _what_it_counts(timebase) == "sched_switch")


def _value_type(event: pb.Timebase | pb.FollowerEvent) -> ValueType:
    counted = _what_it_counts(event)
    letters = "".join(_MODIFIERS.get(modifier, "") for modifier in event.modifiers)
    name = text_of(event.name) or (f"{counted}:{letters}" if letters else counted)
    return ValueType(name, "nanoseconds" if counted in CLOCK_EVENTS else "count")


def _what_it_counts(event: pb.Timebase | pb.FollowerEvent) -> str:
    if event.HasField("tracepoint"):
        return text_of(event.tracepoint.name).replace("/", ":").rpartition(":")[2]
    if event.HasField("raw_event"):
        raw = event.raw_event
        return f"raw.{raw.type:#x}.{raw.config:#x}.{raw.config1:#x}.{raw.config2:#x}"
    is_known = 0 <= event.counter < len(_COUNTERS)
    return _COUNTERS[event.counter] if is_known else f"counter-{event.counter}"
