"""Building a Trace from sampled stacks, for both perf.data and simpleperf's report format."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from tracesym.base import limits
from tracesym.base.errors import MalformedError
from tracesym.core.ragged import Ints, distinct, distinct_rows, groups
from tracesym.model.kinds import Kind
from tracesym.model.notices import Notice
from tracesym.model.profile import ValueType
from tracesym.model.recordings import (
    BEARABLE_LOSS,
    CPU_TIME,
    NO_CPU,
    OFF_CPU,
    Process,
    Samples,
    is_switch,
)
from tracesym.model.sample_faults import FaultySamples, SampleFault, sample_notices
from tracesym.model.slices import Slices, StateChanges, ThreadState, task_of
from tracesym.model.stack_table import StackTable
from tracesym.model.trace import Trace

CUT_OFF = Notice(
    "trace-cut-off",
    "The recording is cut short or damaged, so samples, build ids or names are missing.",
    "Let the profiler finish, or stop it with Ctrl-C, and copy the file again.",
    invalidates_totals=True,
)
_SWITCH = "sched_switch"


class Counted(NamedTuple):
    name: str
    is_clock: bool
    is_off_cpu: bool = False
    has_times: bool = True


class SampleColumns(NamedTuple):
    """The samples of a recording as columns, with one row per sample."""

    events: Ints
    pids: Ints
    tids: Ints
    times: Ints
    cpus: Ints
    periods: Ints
    stacks: Ints
    programs: Ints

    def take(self, rows: Ints) -> "SampleColumns":
        return SampleColumns._make(column[rows] for column in self)


@dataclass(kw_only=True)
class Sampling:
    events: Sequence[Counted]
    columns: SampleColumns
    stack_table: StackTable
    thread_names: dict[tuple[int, int, int], str]
    """The name of each thread, keyed by pid, program and tid."""
    package: str
    traces_off_cpu: bool
    resumptions: list[tuple[int, int]]
    """A (tid, time) pair for each time that a thread was switched back onto a CPU."""
    keeps_endless_waits: bool = False
    """If true, keep the off-CPU sample of a thread that never runs again, with weight 0."""
    lost_count: int
    exited_pids: Collection[int] = ()
    notices: list[Notice] = field(default_factory=list)
    command_line: str = ""
    faults: Sequence[tuple[SampleFault, Ints]] = ()
    """Each way in which stacks are incomplete, with the rows of the samples that have it."""

    def trace(self, name: str) -> Trace:
        samples = tuple(self._samples())
        if sum(float(part.values.sum(dtype=float)) for part in samples) > limits.TOTAL_COUNT:
            raise MalformedError("its counts add up to more than the limit of 2^62")
        times, counts = self.columns.times, ((fault, len(rows)) for fault, rows in self.faults)
        return Trace(
            name=name,
            processes=tuple(self._processes()),
            samples=samples,
            notices=(*self.notices, *self._losses(), *sample_notices(counts, len(times))),
            faulty_samples=list(self._faulty_samples()),
            start_time=int(times.min()) if len(times) else 0,
            exited_pids=self.exited_pids,
            stack_table=self.stack_table,
            config_text=partial(str, self.command_line),
            read_slices=partial(_scheduling, samples, self.resumptions, self._is_whole_system()),
        )

    @cached_property
    def _event_names(self) -> dict[int, str]:
        """The name of each event that has samples. Events of one name must not be added up."""
        names, uses = {}, Counter[str]()
        for index in distinct(self.columns.events).tolist():
            name = OFF_CPU.name if self._times_waits(index) else self.events[index].name
            uses[name] += 1
            names[index] = name if uses[name] == 1 else f"{name}#{uses[name]}"
        return names

    def _times_waits(self, event: int) -> bool:
        return self.traces_off_cpu and _SWITCH in self.events[event].name.split(":")

    def _parts(self, rows: Ints) -> Iterator[tuple[int, int, Ints]]:
        """Yield each pair of an event and a program, with those of `rows` that belong to it."""
        pairs, numbers = distinct_rows(self.columns.events[rows], self.columns.programs[rows])
        for number, part in sorted(groups(numbers), key=lambda group: pairs[group[0]]):
            yield pairs[number][0], pairs[number][1], rows[part]

    def _samples(self) -> Iterator[Samples]:
        every, fixed_periods = self.columns, {}
        if any(map(self._times_waits, self._event_names)):
            is_wait = np.isin(every.events, list(filter(self._times_waits, self._event_names)))
            waits = self._times_to_next()[: len(is_wait)].astype(every.periods.dtype)
            every = every._replace(periods=np.where(is_wait, waits, every.periods))
        every = every._replace(periods=np.minimum(every.periods, 2**63 - 1))
        for index, rows in groups(every.events):
            periods = every.periods[rows]
            fixed_periods[index] = int(periods[0]) if (periods == periods[0]).all() else 0
        for index, program, rows in self._parts(np.arange(len(every.times))):
            if self._times_waits(index) and not self.keeps_endless_waits:
                rows = rows[every.periods[rows] > 0]
            if len(rows):
                yield self._of_event(index, program, every.take(rows), fixed_periods[index])

    def _of_event(self, index: int, program: int, part: SampleColumns, period: int) -> Samples:
        name, is_clock, is_off_cpu, has_times = self.events[index]
        value_type = CPU_TIME if is_clock else ValueType(name, "count")
        is_running = not (is_off_cpu or _SWITCH in name.split(":"))
        return Samples(
            kind=Kind.CPU,
            event=self._event_names[index],
            machine_id=0,
            period=period,
            value_types=(OFF_CPU if is_off_cpu or self._times_waits(index) else value_type,),
            values=part.periods.astype(np.int64).reshape(-1, 1),
            times=part.times,
            pids=part.pids,
            tids=part.tids,
            cpus=part.cpus,
            is_running=np.full(len(part.times), is_running),
            stack_table=self.stack_table,
            stack_indexes=part.stacks,
            program=program,
            has_times=has_times,
        )

    def _faulty_samples(self) -> Iterator[FaultySamples]:
        for fault, all_rows in self.faults:
            for index, program, rows in self._parts(all_rows):
                part, event = self.columns.take(rows), self._event_names[index]
                yield FaultySamples(fault, event, 0, part.pids, part.tids, part.times, program)

    def _times_to_next(self) -> Ints:
        """Return the time from each sample until its thread next runs, or 0 if it never does."""
        resumed = [(tid, time % 2**62) for tid, time in self.resumptions]
        more_tids, more_times = np.array(resumed, np.int64).reshape(-1, 2).T
        tids = np.concatenate([self.columns.tids, more_tids])
        times = np.concatenate([self.columns.times, more_times])
        order, waits = np.lexsort((times, tids)), np.zeros(len(times), np.int64)
        waits[order[:-1]] = np.maximum(np.diff(times[order]), 1) * (np.diff(tids[order]) == 0)
        return waits

    def _is_whole_system(self) -> bool:
        """A busy system never samples its idle task, but perf still lists init and kthreadd."""
        return 0 in self.columns.tids or {1, 2} <= {pid for pid, _, _ in self.thread_names}

    def _processes(self) -> list[Process]:
        threads: dict[tuple[int, int], dict[int, str]] = defaultdict(dict)
        columns = self.columns
        for pid, program, tid in distinct_rows(columns.pids, columns.programs, columns.tids)[0]:
            threads[pid, program][tid] = self.thread_names.get((pid, program, tid), "")
        return [self._process(*key, its_threads) for key, its_threads in sorted(threads.items())]

    def _process(self, pid: int, program: int, threads: dict[int, str]) -> Process:
        name = self.thread_names.get((pid, program, pid), "")
        # The kernel keeps only 15 characters of a process name, and Android passes the last 15.
        is_the_app = name and (self.package.endswith(name) or name.startswith(f"{self.package}:"))
        named = {tid: thread for tid, thread in threads.items() if thread}
        return Process(pid, name, named, 0, self.package if is_the_app else "", program)

    def _losses(self) -> Iterator[Notice]:
        if self.lost_count:
            yield Notice(
                "records-lost",
                f"{self.lost_count:,} records were dropped, so samples are missing.",
                "Record with a larger buffer (-m, or simpleperf's --user-buffer-size), "
                "or at a lower frequency.",
                invalidates_totals=self.lost_count > BEARABLE_LOSS * len(self.columns.times),
            )


def _scheduling(
    every: Sequence[Samples], resumptions: list[tuple[int, int]], is_whole_system: bool
) -> Slices:
    """Return when threads stopped and ran again, if the recording shows both. It has no slices."""
    if not (parts := [it for it in every if is_switch(it.event)]):
        return Slices()
    parts = [it for it in parts if it.event == parts[0].event]
    stops = replace(
        parts[0],
        times=np.concatenate([it.times for it in parts]),
        tids=np.concatenate([it.tids for it in parts]),
        cpus=np.concatenate([it.cpus for it in parts]),
    )
    tids, times = np.array([(tid, time % 2**62) for tid, time in resumptions], int).reshape(-1, 2).T
    if not resumptions and is_whole_system and stops.period == 1 and NO_CPU not in stops.cpus:
        # Every switch was sampled, so a thread began to run at its CPU's previous sample.
        order = np.lexsort((stops.times, stops.cpus))
        is_same_cpu = np.diff(stops.cpus[order]) == 0
        tids, times = stops.tids[order[1:][is_same_cpu]], stops.times[order[:-1][is_same_cpu]]
    if not len(times):
        return Slices()
    states = np.repeat([ThreadState.SLEEPING, ThreadState.RUNNING], [len(stops), len(times)])
    tids, times = np.concatenate([stops.tids, tids]), np.concatenate([stops.times, times])
    order = np.argsort(times, kind="stable")
    changes = StateChanges(times[order], task_of(0, tids[order]), states[order].astype(np.uint8))
    return Slices(state_changes=lambda tasks: [changes])
