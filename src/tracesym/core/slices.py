# cython: wraparound=False, nonecheck=False
"""Loops over slices: pairing begins with ends, nesting the slices, and adding up their time.

Slices are columns in order of their start. A slice index of -1 means no slice.
"""

import numpy as np
from numpy.typing import NDArray

from tracesym.core.id_map import IdMap

PHASES = _BEGIN, _BEGIN_UNLESS_OPEN, _END, _INSTANT = 0, 1, 2, 3
STATES = _RUNNING, _RUNNABLE, _SLEEPING, _BLOCKED, _EXITED, _WOKEN = 0, 1, 2, 3, 4, 5
_UNSEEN = 6
_STATE_COUNT = 4


def pair(
    times: memoryview,
    lanes: memoryview,
    phases: memoryview,
    mark_names: memoryview,
    count: int,
    innermost: memoryview,
    outer: memoryview,
    ends: memoryview,
    names: memoryview,
    opens_one: memoryview,
) -> None:
    """Pair marks that are in time order. An end mark closes the latest open slice of its lane.

    An end mark whose name is not 0 closes only a slice of that name. `count` slices were opened
    before. `innermost` holds each lane's latest open slice, and `outer` holds the slice that was
    open below each slice. Set `opens_one` for each mark that opens a slice.
    """
    for mark in range(len(times)):
        lane, phase, name = lanes[mark], phases[mark], mark_names[mark]
        current, inner = innermost[lane], -1
        if phase == _END:
            while name and current >= 0 and names[current] != name:
                current, inner = outer[current], current
            if current >= 0:
                ends[current] = times[mark]
                if inner >= 0:
                    outer[inner] = outer[current]
                else:
                    innermost[lane] = outer[current]
        elif phase != _BEGIN_UNLESS_OPEN or current < 0:
            if phase == _INSTANT:
                ends[count] = times[mark]
            else:
                outer[count], innermost[lane] = current, count
            names[count], opens_one[mark] = name, True
            count += 1


def nest(
    starts: memoryview,
    ends: memoryview,
    threads: memoryview,
    names: memoryview,
    latest: memoryview,
    paths: IdMap,
    parents: memoryview,
    nodes: memoryview,
) -> None:
    """Find each slice's parent, and number the distinct paths of names from a thread to a slice.

    `paths` numbers a path by its parent path and its last name. Its first entries must be the
    threads. A slice whose thread is -1, or that takes no time, keeps the node that it has.
    """
    for row in range(len(starts)):
        thread = threads[row]
        if thread < 0 or ends[row] <= starts[row]:
            continue
        parent = latest[thread]
        while parent >= 0 and ends[parent] <= starts[row]:
            parent = parents[parent]
        above = nodes[parent] if parent >= 0 else thread
        parents[row], latest[thread] = parent, row
        nodes[row] = paths.number((above + 1) << 32 | names[row])


class Meter:
    """Charges each moment of each thread to the innermost slice, by thread state and time step.

    A cell is a pair of a path's node and a time step. Only time inside a window is charged.
    """

    def __init__(
        self,
        slices: tuple[memoryview, ...],
        windows: tuple[memoryview, ...],
        edges: memoryview,
    ) -> None:
        """`slices` are columns as in `nest`. Each thread's windows are disjoint and ascending.

        `edges` are the times at which the steps start, and then a time after every window.
        """
        self._starts, self._ends, self._threads, self._parents, self._nodes = slices
        self._window_offsets, self._window_starts, self._window_ends = windows
        self._edges, self._step = edges, 0
        thread_count = len(self._window_offsets) - 1
        self._next_window = np.array(self._window_offsets, np.int64).data
        self._current = np.full(thread_count, -1, np.int32).data
        self._since = np.zeros(thread_count, np.int64).data
        self._states = np.full(thread_count, _UNSEEN, np.uint8).data
        self.exit_times = np.full(thread_count, -1, np.int64).data
        """When each thread last exited, which ends the slices that were then open."""
        self._next_slice = 0
        self.cells = IdMap()
        self._totals = np.zeros(1024, np.int64).data

    def follow(self, times: memoryview, threads: memoryview, states: memoryview) -> None:
        """Apply thread state changes that are in time order, and later than all earlier ones."""
        for row in range(len(times)):
            thread, state = threads[row], states[row]
            self._begin_slices(times[row])
            self._advance(thread, times[row])
            if state == _EXITED:
                self._current[thread], self.exit_times[thread], state = -1, times[row], _UNSEEN
            elif state == _WOKEN:  # The kernel also wakes threads that are not waiting.
                state = _RUNNING if self._states[thread] == _RUNNING else _RUNNABLE
            self._states[thread] = state

    def finish(self, end: int) -> NDArray[np.int64]:
        """Charge the time up to `end`. Return each cell's time in each of the first four STATES."""
        self._begin_slices(end)
        for thread in range(len(self._current)):
            self._advance(thread, end)
        return np.asarray(self._totals).reshape(-1, _STATE_COUNT)[: len(self.cells)]

    def _begin_slices(self, until: int) -> None:
        row, count = self._next_slice, len(self._starts)
        while row < count and self._starts[row] <= until:
            if self._nodes[row] >= 0:
                self._advance(self._threads[row], self._starts[row])
                self._current[self._threads[row]] = row
            row += 1
        self._next_slice = row

    def _advance(self, thread: int, until: int) -> None:
        current = self._current[thread]
        while current >= 0 and self._ends[current] <= until:
            self._charge(thread, self._nodes[current], self._ends[current])
            current = self._parents[current]
            if current >= 0 and self._starts[current] <= self.exit_times[thread]:
                current = -1
        if current >= 0:
            self._charge(thread, self._nodes[current], until)
        self._current[thread], self._since[thread] = current, max(self._since[thread], until)

    def _charge(self, thread: int, node: int, until: int) -> None:
        time, window = self._since[thread], self._next_window[thread]
        # A thread that began a slice was running, until the scheduler says otherwise.
        state = _RUNNING if self._states[thread] == _UNSEEN else self._states[thread]
        while time < until and window < self._window_offsets[thread + 1]:
            if self._window_ends[window] <= time:
                window += 1
            elif self._window_starts[window] > time:
                time = self._window_starts[window]
            else:
                step = self._step_at(time)
                end = min(until, self._window_ends[window], self._edges[step + 1])
                place = self.cells.number(node << 32 | step) * _STATE_COUNT + state
                if place >= len(self._totals):
                    self._totals = np.pad(np.asarray(self._totals), (0, len(self._totals))).data
                self._totals[place] += end - time
                time = end
        self._since[thread], self._next_window[thread] = max(self._since[thread], until), window

    def _step_at(self, time: int) -> int:
        """Most times are in the same step as the time before, so that step is tried first."""
        if not self._edges[self._step] <= time < self._edges[self._step + 1]:
            low, high = 0, len(self._edges) - 1
            while high - low > 1:
                middle = (low + high) // 2
                if self._edges[middle] <= time:
                    low = middle
                else:
                    high = middle
            self._step = low
        return self._step
