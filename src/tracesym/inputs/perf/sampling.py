"""Building a Trace from sampled stacks, for both perf.data and simpleperf's report format."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from tracesym.base import limits
from tracesym.base.errors import MalformedError
from tracesym.core.ragged import Ints, distinct_rows, groups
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


class SampleColumns(NamedTuple):
    """The samples of a recording as columns, with one row per sample."""

    events: Ints
    pids: Ints
    tids: Ints
    times: Ints
    cpus: Ints
    periods: Ints
    stacks: Ints

    def take(self, rows: Ints) -> "SampleColumns":
        return SampleColumns._make(column[rows] for column in self)


@dataclass(kw_only=True)
class Sampling:
    events: Sequence[Counted]
    columns: SampleColumns
    stack_table: StackTable
    thread_names: dict[tuple[int, int], str]
    """The name of each thread, keyed by pid and tid."""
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

    def trace(self, name: str) -> Trace:
        samples = tuple(self._samples())
        if sum(float(part.values.sum(dtype=float)) for part in samples) > limits.TOTAL_COUNT:
            raise MalformedError("its counts add up to more than the limit of 2^62")
        times = self.columns.times
        return Trace(
            name=name,
            processes=tuple(self._processes()),
            samples=samples,
            notices=(*self.notices, *self._losses()),
            start_time=int(times.min()) if len(times) else 0,
            exited_pids=self.exited_pids,
            stack_table=self.stack_table,
            config_text=self.command_line.__str__,
            read_slices=partial(_scheduling, samples, self.resumptions),
        )

    def _samples(self) -> Iterator[Samples]:
        uses: Counter[str] = Counter()
        for index, rows in sorted(groups(self.columns.events), key=lambda group: group[0]):
            (name, is_clock), part = self.events[index], self.columns.take(rows)
            value_type = CPU_TIME if is_clock else ValueType(name, "count")
            is_stopping = _SWITCH in name.split(":")
            if is_stopping and self.traces_off_cpu:
                name, value_type = OFF_CPU.name, OFF_CPU
                part = part._replace(periods=self._times_to_next()[rows])
                part = part if self.keeps_endless_waits else part.take(np.flatnonzero(part.periods))
            uses[name] += 1
            if uses[name] > 1:  # Events with the same name must not be added together.
                name += f"#{uses[name]}"
            if len(periods := np.minimum(part.periods, 2**63 - 1).astype(np.int64)):
                yield Samples(
                    kind=Kind.CPU,
                    event=name,
                    machine_id=0,
                    period=int(periods[0]) if (periods == periods[0]).all() else 0,
                    value_types=(value_type,),
                    values=periods.reshape(-1, 1),
                    times=part.times,
                    pids=part.pids,
                    tids=part.tids,
                    cpus=part.cpus,
                    is_running=np.full(len(periods), not is_stopping),
                    stack_table=self.stack_table,
                    stack_indexes=part.stacks,
                )

    def _times_to_next(self) -> Ints:
        """Return the time from each sample until its thread next runs, or 0 if it never does."""
        resumed = [(tid, time % 2**62) for tid, time in self.resumptions]
        more_tids, more_times = np.array(resumed, np.int64).reshape(-1, 2).T
        tids = np.concatenate([self.columns.tids, more_tids])
        times = np.concatenate([self.columns.times, more_times])
        order, waits = np.lexsort((times, tids)), np.zeros(len(times), np.int64)
        waits[order[:-1]] = np.maximum(np.diff(times[order]), 1) * (np.diff(tids[order]) == 0)
        return waits

    def _processes(self) -> list[Process]:
        threads: dict[int, dict[int, str]] = defaultdict(dict)
        for pid, tid in distinct_rows(self.columns.pids, self.columns.tids)[0]:
            threads[pid][tid] = self.thread_names.get((pid, tid), "")
        return [self._process(pid, its_threads) for pid, its_threads in sorted(threads.items())]

    def _process(self, pid: int, threads: dict[int, str]) -> Process:
        name = self.thread_names.get((pid, pid), "")
        # The kernel keeps only 15 characters of a process name, and Android passes the last 15.
        is_the_app = name and (self.package.endswith(name) or name.startswith(f"{self.package}:"))
        named = {tid: thread for tid, thread in threads.items() if thread}
        return Process(pid, name, named, package=self.package if is_the_app else "")

    def _losses(self) -> Iterator[Notice]:
        if self.lost_count:
            yield Notice(
                "records-lost",
                f"{self.lost_count:,} records were dropped, so samples are missing.",
                "Record with a larger buffer (-m, or simpleperf's --user-buffer-size), "
                "or at a lower frequency.",
                invalidates_totals=self.lost_count > BEARABLE_LOSS * len(self.columns.times),
            )


def _scheduling(every: Sequence[Samples], resumptions: list[tuple[int, int]]) -> Slices:
    """Return when threads stopped and ran again, if the recording shows both. It has no slices."""
    if (stops := next((it for it in every if is_switch(it.event)), None)) is None:
        return Slices()
    tids, times = np.array([(tid, time % 2**62) for tid, time in resumptions], int).reshape(-1, 2).T
    is_whole_system = stops.period == 1 and 0 in stops.tids and NO_CPU not in stops.cpus
    if not resumptions and is_whole_system:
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
