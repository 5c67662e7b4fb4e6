"""Measuring the time of each path of nested slices, by thread state and by step of time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tracesym.base import limits
from tracesym.base.errors import InputError
from tracesym.core import slices as loops
from tracesym.core.id_map import IdMap
from tracesym.core.ragged import Ints, Ragged, column, stable_order
from tracesym.model.numbering import Numbering
from tracesym.model.slices import NEVER, Owner, Slices, StateChanges, task_of, without_counter
from tracesym.profiles.periods import Spans
from tracesym.profiles.time_steps import landmarks, time_edges

_FEWEST_STEPS, _MOST_STEPS = 24, 1000
_MOST_CELLS = 200_000
"""A trace with many paths gets fewer steps of time, so that its timeline stays small."""
_LOW_HALF = 0xFFFFFFFF
_NO_TID = -1


@dataclass(frozen=True, kw_only=True)
class SliceTimes:
    """The time in each cell. A cell is one node of the tree of paths during one step of time.

    The first nodes are the threads. Every other node is a slice's name under a parent node.
    """

    names: Sequence[str]
    node_parents: Ints
    node_names: Ints
    cell_nodes: Ints
    cell_starts: Ints
    edges: Ints
    """The trace times that bound the steps."""
    cell_times: NDArray[np.int64]
    """The nanoseconds that each cell was running, runnable, sleeping and blocked."""
    start: int
    end: int
    earliest_slice_start: int
    """When the earliest slice that reaches into the selected time began."""
    unscheduled_threads: Ints
    exit_times: Ints
    """When each thread last exited, or -1."""

    def paths(self, nodes: Ints) -> tuple[Ragged, Ints]:
        """Return each node's path as indexes of names, leaf first, and each node's thread."""
        nodes, rows = nodes.copy(), np.arange(len(nodes))
        owners: list[Ints] = []
        entries: list[Ints] = []
        while len(rows := rows[self.node_parents[nodes[rows]] >= 0]):
            if len(entries) == limits.STACK_FRAMES:
                raise InputError(f"slices nest deeper than the limit of {limits.STACK_FRAMES:,}")
            owners.append(rows)
            entries.append(self.node_names[nodes[rows]])
            nodes[rows] = self.node_parents[nodes[rows]]
        every = np.concatenate(owners)
        names = np.concatenate(entries)[stable_order(every)].astype(np.int32)
        return Ragged.from_lengths(np.bincount(every), names), nodes


def measure(slices: Slices, threads: Sequence[Owner], windows: Sequence[Spans]) -> SliceTimes:
    """Measure each thread's slices within its windows. Every thread must have a window."""
    start = max(min(int(spans.starts[0]) for spans in windows), int(slices.starts[0]))
    end = max(int(spans.ends[-1]) for spans in windows)
    numbers = {thread: number for number, thread in enumerate(threads)}
    of_slices = np.array([numbers.get(it, -1) for it in slices.owners], np.int32)[slices.owner_rows]
    of_slices[(slices.ends <= start) | (slices.starts >= end)] = -1
    names: Numbering[str] = Numbering()
    short_names = np.array([names[without_counter(name)] for name in slices.names], np.int32)
    paths = IdMap()
    paths.numbers(np.arange(len(threads)))
    parents, nodes = np.full((2, len(slices)), -1, np.int32)
    places = column(slices.starts), column(slices.ends), of_slices.data
    latest = np.full(len(threads), -1, np.int32)
    name_rows = column(short_names[slices.name_rows], np.int32)
    loops.nest(*places, name_rows, latest.data, paths, parents.data, nodes.data)
    del name_rows

    step_count = int(np.clip(_MOST_CELLS // len(paths), _FEWEST_STEPS, _MOST_STEPS))
    edges = time_edges(start, end, step_count, landmarks(slices))
    offsets = np.cumsum([0, *(len(spans.starts) for spans in windows)])
    starts, ends = map(np.concatenate, zip(*windows, strict=True))
    bounds = column(offsets), column(starts), column(ends)
    meter = loops.Meter(
        (*places, parents.data, nodes.data), bounds, column(np.append(edges, NEVER))
    )
    is_unscheduled = np.full(len(threads), slices.state_changes is not None)
    for times, thread_rows, states in _state_changes(slices, threads):
        meter.follow(column(times), column(thread_rows, np.int32), states.data)
        is_unscheduled[thread_rows] = False
    cell_times = meter.finish(end)
    cells, keys = meter.cells.ids().astype(np.int64), paths.ids().astype(np.int64)
    return SliceTimes(
        names=names.in_order,
        node_parents=(keys >> 32) - 1,
        node_names=keys & _LOW_HALF,
        cell_nodes=cells >> 32,
        cell_starts=edges[cells & _LOW_HALF],
        edges=edges,
        cell_times=cell_times,
        start=start,
        end=end,
        earliest_slice_start=int(slices.starts[np.argmax(nodes >= 0)]),
        exit_times=np.asarray(meter.exit_times),
        unscheduled_threads=np.flatnonzero(is_unscheduled),
    )


def _state_changes(slices: Slices, threads: Sequence[Owner]) -> Iterator[StateChanges]:
    """Yield the threads' state changes, with each thread's index in place of its task."""
    if slices.state_changes is None:
        return
    tids = [(it.machine_id, _NO_TID if it in slices.namespaced else it.tid) for it in threads]
    tasks = np.concatenate([task_of(machine_id, np.array([tid])) for machine_id, tid in tids])
    numbers = (task_numbers := IdMap()).numbers(tasks)
    # Threads of different processes can have had the same tid, one after the other.
    threads_by_task = Ragged.from_lengths(np.bincount(numbers), stable_order(numbers))
    for times, its_tasks, states in slices.state_changes(tasks):
        found = threads_by_task.take(task_numbers.lookup(its_tasks))
        yield StateChanges(times.repeat(found.lengths), found.entries, states.repeat(found.lengths))
