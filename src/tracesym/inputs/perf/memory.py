"""Finding the memory map that contained each sampled address at the time of its sample."""

from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from tracesym.core.id_map import IdMap, first_mentions
from tracesym.core.ragged import Ints, Ragged, groups
from tracesym.inputs.perf.records import Forked, Map, Mapped, Named
from tracesym.model.numbering import Numbering


class _Space:
    """The address space of a process. A new memory map replaces whatever it overlaps."""

    def __init__(self, original: "_Space | None" = None) -> None:
        self._bounds: array[int] = original._bounds[:] if original else array("Q")
        self._maps: array[int] = original._maps[:] if original else array("q", [0])
        """The memory map's number below each of `_bounds`, then above the last. 0 is unmapped."""

    def add(self, mapped: Map, number: int) -> None:
        first = bisect_left(self._bounds, mapped.start)
        last = bisect_right(self._bounds, mapped.end)
        self._bounds[first:last] = array("Q", (mapped.start, mapped.end))
        self._maps[first : last + 1] = array("q", (self._maps[first], number, self._maps[last]))

    def maps_at(self, addresses: Ints) -> Ints:
        places = np.searchsorted(np.frombuffer(self._bounds, np.uint64), addresses, "right")
        return np.frombuffer(self._maps, np.int64)[places]


class Memory:
    """Converts callchains into stacks of "places". A place is a memory map and an address."""

    def __init__(self, addresses: Ints, kernel_maps: Sequence[Map]) -> None:
        self.maps: Numbering[Map | None] = Numbering([None])
        self._addresses = addresses
        self._places = IdMap()
        self._kernel = _Space()
        for mapped in kernel_maps:
            self._kernel.add(mapped, self.maps[mapped])
        self.kernel_map_count = len(self.maps) - 1

    def places(self) -> tuple[Ints, Ints]:
        """Return the memory map's number and the address for each distinct sampled location."""
        keys = self._places.ids().astype(np.int64)
        return keys >> 32, self._addresses[keys & 0xFFFFFFFF]

    def stacks(
        self, chains: Ragged, pids: Ints, times: Ints, changes: Sequence[Mapped | Forked | Named]
    ) -> tuple[Ragged, Ints]:
        """Return the stacks of perf samples, and the index of each sample's stack.

        `changes` holds the mmap, fork and comm records, and must be sorted by time.
        """
        first_equals = chains.first_equal_rows()
        parts, indexes, count = [], np.zeros(len(chains), np.int64), 0
        for space, rows in self._periods(pids, times, changes):
            distinct, inverse = np.unique(first_equals[rows], return_inverse=True)
            parts.append(self._placed(chains.take(distinct), space))
            indexes[rows] = count + inverse
            count += len(distinct)
        return Ragged.joined(parts), indexes

    def _periods(
        self, pids: Ints, times: Ints, changes: Sequence[Mapped | Forked | Named]
    ) -> Iterator[tuple[_Space, Ints]]:
        """Yield each state of a process's address space, with the samples taken in that state."""
        order = np.argsort(times, kind="stable")
        waiting = {pid: (order[rows], times[order[rows]]) for pid, rows in groups(pids[order])}
        spaces: dict[int, _Space] = defaultdict(_Space)
        for change in changes:
            is_new_process = isinstance(change, Forked) and change.pid != change.parent_pid
            if change.pid in waiting and (is_new_process or isinstance(change, Mapped)):
                rows, its_times = waiting[change.pid]
                if count := int(its_times.searchsorted(np.uint64(change.time))):
                    yield spaces[change.pid], rows[:count]
                    waiting[change.pid] = rows[count:], its_times[count:]
            if isinstance(change, Mapped):
                spaces[change.pid].add(change.map, self.maps[change.map])
            elif isinstance(change, Forked) and is_new_process:
                spaces[change.pid] = _Space(spaces.get(change.parent_pid))
        yield from ((spaces[pid], rows) for pid, (rows, _) in waiting.items() if len(rows))

    def _placed(self, chains: Ragged, space: _Space) -> Ragged:
        entries, rows = first_mentions(chains.entries)
        numbers, in_kernel = np.divmod(entries.astype(np.int64), 2)
        addresses = self._addresses[numbers]
        maps = np.where(in_kernel, self._kernel.maps_at(addresses), space.maps_at(addresses))
        return Ragged(chains.offsets, self._places.numbers(maps << 32 | numbers)[rows])
