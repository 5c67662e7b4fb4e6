"""The bookkeeping that turns heapprofd's running totals into what each dump changed."""

import numpy as np
from numpy.typing import NDArray

from tracesym.model.ragged import Ints
from tracesym.model.recordings import ALLOC_BYTES, FREED_BYTES


class Ledger:
    """The latest counters of each callstack of one heap.

    heapprofd's counters are running totals, but it forgets a callstack that has nothing live and
    was idle. If that callstack returns, it counts from zero again.
    """

    def __init__(self) -> None:
        self._stacks: Ints = np.zeros(0, np.int32)
        self._counters = np.zeros((0, 4), np.int64)
        self._is_retired = np.zeros(0, bool)
        self._peak_time = 0

    def add_totals(
        self, stacks: Ints, counters: NDArray[np.int64], is_complete: bool
    ) -> tuple[Ints, NDArray[np.int64]]:
        """Record a dump, given with its stacks distinct and ascending, and return the changes."""
        is_new = self._admit(stacks)
        rows = np.searchsorted(self._stacks, stacks)
        changes = counters - self._counters[rows]
        restarted = self._is_retired[rows] | (changes < 0).any(axis=1)
        changes[restarted] = counters[restarted]
        self._counters[rows] = counters
        if is_complete:
            self._is_retired |= self._counters[:, ALLOC_BYTES] == self._counters[:, FREED_BYTES]
        self._is_retired[rows] = False
        kept = changes.any(axis=1) | is_new
        return stacks[kept], changes[kept]

    def add_peak(
        self, stacks: Ints, counters: NDArray[np.int64], peak_time: int
    ) -> tuple[Ints, NDArray[np.int64]]:
        """Record a dump_at_max dump, and return the changes.

        A new peak replaces the old. While the peak stands, stacks that were freed since drop out
        of the dumps, though they were part of it.
        """
        is_new = self._admit(stacks)
        is_same_peak = peak_time != 0 and peak_time == self._peak_time
        peak = self._counters.copy() if is_same_peak else np.zeros_like(self._counters)
        peak[np.searchsorted(self._stacks, stacks)] = counters
        changes, self._counters, self._peak_time = peak - self._counters, peak, peak_time
        kept = changes.any(axis=1) | np.isin(self._stacks, stacks[is_new])
        return self._stacks[kept], changes[kept]

    def _admit(self, stacks: Ints) -> NDArray[np.bool_]:
        places = np.searchsorted(self._stacks, stacks)
        is_new: NDArray[np.bool_] = np.append(self._stacks, -1)[places] != stacks
        places = places[is_new]
        self._stacks = np.insert(self._stacks, places, stacks[is_new])
        self._counters = np.insert(self._counters, places, 0, axis=0)
        self._is_retired = np.insert(self._is_retired, places, False)
        return is_new
