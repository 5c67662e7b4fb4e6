"""Finding the spans of time in which ftrace events were lost."""

import numpy as np

from tracesym.core.ragged import Ints
from tracesym.inputs.perfetto.slices.bundles import Bundles
from tracesym.model.slices import NEVER, Gap


class FtraceCoverage:
    """Follows the times that each CPU's ftrace bundles cover."""

    def __init__(self) -> None:
        self.gaps: list[Gap] = []
        self.complete_from: dict[int, int] = {}
        """For each machine, the time from which every CPU has all its events, or 0 if unknown."""
        self.last_cpu_start = 0
        """The latest time at which any CPU has its first event."""
        self._last_times: dict[tuple[int, int], int] = {}
        self._first_times: list[Ints] = []

    @property
    def last_time(self) -> int:
        return max(self._last_times.values(), default=0)

    @property
    def first_cpu_end(self) -> int:
        """The earliest time at which any CPU has its last event."""
        return min(self._last_times.values(), default=NEVER)

    def first_times(self) -> Ints:
        """Return the time of the first event in each batch of bundles."""
        return np.array(self._first_times, np.int64)

    def add(self, bundles: Bundles) -> None:
        firsts, lasts = bundles.spans()
        self._first_times.append(firsts.min(initial=NEVER))
        losses = bundles.follow_lost_events, bundles.follow_lost_packets
        columns = bundles.cpus, firsts, lasts, bundles.complete_from, *losses
        rows = zip(*(column.tolist() for column in columns), strict=True)
        for cpu, first, last, complete_from, has_lost_events, has_lost_packets in rows:
            key, seen = (bundles.machine_id, cpu), self._last_times
            if has_lost_packets and seen:
                self.gaps.append(Gap(min(seen.values()), last or NEVER))
            if has_lost_events:
                self.gaps.append(Gap(seen.get(key, 0), first))
            if key not in seen:
                known = self.complete_from.get(bundles.machine_id, 0)
                self.complete_from[bundles.machine_id] = max(known, complete_from)
                self.last_cpu_start = max(self.last_cpu_start, min(first, last))
            seen[key] = max(seen.get(key, 0), last)
