"""Off-CPU samples: the stacks at which threads stopped, weighted by how long they waited."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from tracesym.base.phrases import counted
from tracesym.core.ragged import Ints, groups
from tracesym.model.notices import Notice
from tracesym.model.recordings import BEARABLE_LOSS, OFF_CPU, Samples
from tracesym.model.slices import NEVER, Slices, StateChanges, ThreadState, task_of
from tracesym.profiles import slice_advice
from tracesym.profiles.periods import Periods, Spans

_FARTHEST_SWITCH_NANOSECONDS = 1_000_000
"""A sample and its switch can be on different clocks, which drift apart between snapshots."""


class Waits:
    """Off-CPU samples made from samples of context switches. A wait is cut to the selected time."""

    def __init__(self, switches: Sequence[Samples], slices: Slices, periods: Periods) -> None:
        if slices.state_changes is None:
            raise slice_advice.no_switches()
        tasks = np.concatenate([task_of(it.machine_id, it.tids) for it in switches])
        batches = list(slices.state_changes(np.unique(tasks)))
        self._changes: dict[int, tuple[Ints, Ints]] = {}
        if batches:
            times, tasks, states = StateChanges(*map(np.concatenate, zip(*batches, strict=True)))
            rows = np.flatnonzero(states != ThreadState.WOKEN)
            by_task = ((task, rows[its_rows]) for task, its_rows in groups(tasks[rows]))
            self._changes = {task: (times[its], states[its]) for task, its in by_task}
        self._periods, self._end_time = periods, slices.end_time
        self.earliest_start = NEVER
        self._unknown_count = self._known_count = self._endless_count = 0
        self.samples = [self._weighted(samples) for samples in switches]

    def notices(self) -> Iterator[Notice]:
        if count := self._unknown_count:
            total = count + self._known_count
            yield Notice(
                "waits-unknown",
                f"{count:,} of {total:,} samples are left out, because the trace does not show "
                "when their threads ran again.",
                "Raise the buffer sizes, so that no scheduler events are lost.",
                invalidates_totals=count > BEARABLE_LOSS * total,
            )
        if self._endless_count and not self._end_time:
            waits = counted(self._endless_count, "wait outlasts", "waits outlast")
            yield Notice("waits-unfinished", f"{waits} the recording, and cannot be counted.")

    def _weighted(self, samples: Samples) -> Samples:
        times, lengths = samples.times.copy(), np.zeros(len(samples), np.int64)
        tasks = task_of(samples.machine_id, samples.tids)
        for spans, rows in self._periods.by_thread(samples.machine_id, samples.pids, samples.tids):
            if samples.tids[rows[0]] and len(spans.starts):  # The idle task, tid 0, never waits.
                waits = self._waits(int(tasks[rows[0]]), times[rows])
                times[rows], lengths[rows] = spans.first_inside(waits.starts), spans.overlaps(waits)
                counted_starts = waits.starts[lengths[rows] > 0]
                self.earliest_start = int(counted_starts.min(initial=self.earliest_start))
        rows = np.flatnonzero(lengths)
        columns = "pids", "tids", "cpus", "is_running", "stack_indexes"
        return replace(
            samples,
            event=OFF_CPU.name,
            period=0,
            value_types=(OFF_CPU,),
            values=(lengths * samples.values[:, 0])[rows, np.newaxis],
            times=times[rows],
            **{name: getattr(samples, name)[rows] for name in columns},
        )

    def _waits(self, task: int, sample_times: Ints) -> Spans:
        """Return the wait that began at each sample. A wait with no known end is empty."""
        times, states = self._changes.get(task, np.zeros((2, 0), np.int64))
        stops = np.flatnonzero(states != ThreadState.RUNNING)
        if not len(stops):
            self._unknown_count += len(sample_times)
            return Spans(sample_times, sample_times)
        midpoints = times[stops[:-1]] + np.diff(times[stops]) // 2
        nearest = stops[midpoints.searchsorted(sample_times)]
        following = np.minimum(nearest + 1, len(times) - 1)
        is_near = np.abs(times[nearest] - sample_times) <= _FARTHEST_SWITCH_NANOSECONDS
        is_known = is_near & (states[following] == ThreadState.RUNNING)
        is_endless = is_near & (following == nearest)
        self._known_count += int(is_known.sum())
        self._unknown_count += int((~is_known & ~is_endless).sum())
        is_cut = is_endless & (states[nearest] != ThreadState.EXITED)
        self._endless_count += int(is_cut.sum())
        ends = times[np.where(is_known, following, nearest)]
        return Spans(times[nearest], np.where(is_cut, np.maximum(ends, self._end_time), ends))
