"""Reading the changes of thread states from ftrace's scheduler events."""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np

from tracesym._proto import packets_pb2 as pb
from tracesym.base.errors import MalformedError
from tracesym.core.ragged import Ints
from tracesym.inputs.perfetto.slices.bundles import Bundles, Compact
from tracesym.model.slices import StateChanges, ThreadState, task_of

# The bits of sched_switch's prev_state. Before Linux 4.14, NO_LOAD marks an idle kernel thread and
# 0x40 a dead thread. Since then 0x40 marks a parked kernel thread, which has no slices.
_UNINTERRUPTIBLE, _DEAD_OR_ZOMBIE, _NO_LOAD, _ANY_WAIT = 0x2, 0x70, 0x400, 0x2FF
_NO_THREAD = 0

_Changes: TypeAlias = tuple[Ints, Ints, Ints | ThreadState]
"""The times, the tids and the new states of some thread state changes."""


class Scheduler:
    """Turns successive batches of ftrace bundles into thread state changes."""

    def __init__(self) -> None:
        self._running: dict[tuple[int, int], int] = {}
        """The tid that last began to run on each CPU, by machine id and CPU."""

    def changes(self, bundles: Bundles) -> StateChanges:
        parts = [*self._compact(bundles), *_plain(bundles)]
        times, tids = (np.concatenate([part[index] for part in parts]) for index in (0, 1))
        states = [np.broadcast_to(states, len(times)) for times, _, states in parts]
        tasks = task_of(bundles.machine_id, tids)
        return StateChanges(times, tasks, np.concatenate(states).astype(np.uint8))

    def _compact(self, bundles: Bundles) -> Iterator[_Changes]:
        switches, wakings = bundles.compact_switches, bundles.compact_wakings
        next_tids = _list(bundles, "switch_next_pid", switches)
        states = _states(_list(bundles, "switch_prev_state", switches))
        yield switches.times, self._previous_tids(bundles, next_tids), states
        yield switches.times, next_tids, ThreadState.RUNNING
        yield wakings.times, _list(bundles, "waking_pid", wakings), ThreadState.WOKEN

    def _previous_tids(self, bundles: Bundles, next_tids: Ints) -> Ints:
        """A compact switch omits the thread that stops: it is the last that began on that CPU."""
        previous = np.roll(next_tids, 1)
        bounds = bundles.compact_switches.bundles.searchsorted(np.arange(len(bundles) + 1))
        columns = bundles.cpus, bounds[:-1], bounds[1:]
        losses = bundles.follow_lost_events, bundles.follow_lost_packets
        rows = zip(*(column.tolist() for column in (*columns, *losses)), strict=True)
        for cpu, first, end, has_lost_events, has_lost_packets in rows:
            key = bundles.machine_id, cpu
            if has_lost_packets:
                self._running.clear()
            elif has_lost_events:
                self._running.pop(key, None)
            if first < end:
                previous[first] = self._running.get(key, _NO_THREAD)
                self._running[key] = next_tids[end - 1]
        return previous


def _plain(bundles: Bundles) -> Iterator[_Changes]:
    switches, times = bundles.events_of("sched_switch", pb.FtraceEvent.SchedSwitch)
    stopping, next_tids, states = map(switches.single, ("prev_pid", "next_pid", "prev_state"))
    yield times, stopping.view(np.int64), _states(states.view(np.int64))
    yield times, next_tids.view(np.int64), ThreadState.RUNNING
    wakings, times = bundles.events_of("sched_waking", pb.FtraceEvent.SchedWaking)
    yield times, wakings.single("pid").view(np.int64), ThreadState.WOKEN
    births, times = bundles.events_of("task_newtask", pb.FtraceEvent.TaskNewtask)
    yield times, births.single("pid").view(np.int64), ThreadState.RUNNABLE


def _list(bundles: Bundles, field: str, events: Compact) -> Ints:
    if len(values := bundles.compact.repeated(field).entries) != len(events.times):
        raise MalformedError("the lists of its compact scheduler events differ in length")
    return values.view(np.int64)


def _states(raw: Ints) -> Ints:
    conditions = [
        raw & _DEAD_OR_ZOMBIE != 0,
        raw & (_UNINTERRUPTIBLE | _NO_LOAD) == _UNINTERRUPTIBLE,
        raw & _ANY_WAIT != 0,
    ]
    states = [ThreadState.EXITED, ThreadState.BLOCKED, ThreadState.SLEEPING]
    return np.select(conditions, states, ThreadState.RUNNABLE)
