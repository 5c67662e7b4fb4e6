"""Finding the memory map that contained each sampled address at the time of its sample."""

from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import copy

import numpy as np

from tracesym.core.id_map import IdMap, first_mentions
from tracesym.core.ragged import Ints, Ragged, groups
from tracesym.inputs.perf.changes import Change, Forked, Map, Mapped
from tracesym.model.numbering import Numbering


class Space:
    """The address space of a process. A new memory map replaces whatever it overlaps."""

    def __init__(self) -> None:
        self.bounds, self.maps = array("Q"), array("q", [0])
        """The memory map's number below each of `bounds`, then above the last. 0 is unmapped."""
        self._is_shared = False

    def forked(self) -> "Space":
        """Return a copy, which shares its arrays with this space until either one changes."""
        self._is_shared = True
        return copy(self)

    def add(self, mapped: Map, number: int) -> None:
        if self._is_shared:
            self.bounds, self.maps, self._is_shared = self.bounds[:], self.maps[:], False
        first, last = bisect_left(self.bounds, mapped.start), bisect_right(self.bounds, mapped.end)
        self.bounds[first:last] = array("Q", (mapped.start, mapped.end))
        self.maps[first : last + 1] = array("q", (self.maps[first], number, self.maps[last]))

    def maps_at(self, addresses: Ints) -> Ints:
        places = np.searchsorted(np.frombuffer(self.bounds, np.uint64), addresses, "right")
        return np.frombuffer(self.maps, np.int64)[places]


class Memory:
    """Converts callchains into stacks of "places". A place is a memory map and an address."""

    def __init__(self, addresses: IdMap, kernel_maps: Sequence[Map], changes: list[Change]) -> None:
        """`changes` must be sorted by time."""
        self.maps: Numbering[Map | None] = Numbering([None])
        self._address_ids = addresses
        self._addresses: Ints = np.zeros(0, np.uint64)
        self._changes = [it for it in changes if _changes_maps(it)]
        self._places = IdMap()
        self._kernel = Space()
        for mapped in kernel_maps:
            self._kernel.add(mapped, self.maps[mapped])
        self.kernel_map_count = len(self.maps) - 1

    def places(self) -> tuple[Ints, Ints]:
        """Return the memory map's number and the address for each distinct sampled location."""
        keys = self._places.ids().astype(np.int64)
        return keys >> 32, self._addresses[keys & 0xFFFFFFFF]

    def stacks(self, chains: Ragged, pids: Ints, times: Ints) -> tuple[Ragged, Ints]:
        """Return the stacks of perf samples, and the index of each sample's stack."""
        self._addresses, first_equals = self._address_ids.ids(), chains.first_equal_rows()
        parts, indexes, count = [], np.zeros(len(chains), np.int64), 0
        for space, rows in self.states(pids, times):
            distinct, inverse = np.unique(first_equals[rows], return_inverse=True)
            parts.append(self._placed(chains.take(distinct), space))
            indexes[rows] = count + inverse
            count += len(distinct)
        return Ragged.joined(parts), indexes

    def states(self, pids: Ints, times: Ints) -> Iterator[tuple[Space, Ints]]:
        """Yield each state of a process's address space, with the samples taken in that state."""
        order = np.argsort(times, kind="stable")
        waiting = {pid: (order[rows], times[order[rows]]) for pid, rows in groups(pids[order])}
        last_uses = {pid: at for at, it in enumerate(self._changes) for pid in _pids_in(it)}
        spaces: dict[int, Space] = defaultdict(Space)
        for at, change in enumerate(self._changes):
            if change.pid in waiting:
                rows, its_times = waiting[change.pid]
                if count := int(its_times.searchsorted(np.uint64(change.time))):
                    yield spaces[change.pid], rows[:count]
                    waiting[change.pid] = rows[count:], its_times[count:]
            if isinstance(change, Mapped):
                spaces[change.pid].add(change.map, self.maps[change.map])
            elif isinstance(change, Forked):
                parent = spaces[change.parent_pid] if change.shares_maps else Space()
                spaces[change.pid] = parent.forked()
            for pid in _pids_in(change):
                if last_uses[pid] == at:  # The space is final, so it is used now and then freed.
                    space = spaces.pop(pid, None) or Space()
                    if pid in waiting and len(rows := waiting.pop(pid)[0]):
                        yield space, rows
        yield from ((Space(), rows) for rows, _ in waiting.values())

    def _placed(self, chains: Ragged, space: Space) -> Ragged:
        entries, rows = first_mentions(chains.entries)
        numbers, in_kernel = np.divmod(entries.astype(np.int64), 2)
        addresses = self._addresses[numbers]
        maps = np.where(in_kernel, self._kernel.maps_at(addresses), space.maps_at(addresses))
        return Ragged(chains.offsets, self._places.numbers(maps << 32 | numbers)[rows])


def _changes_maps(change: Change) -> bool:
    return isinstance(change, Mapped) or (isinstance(change, Forked) and change.is_new_process)


def _pids_in(change: Change) -> tuple[int, ...]:
    return (change.pid, change.parent_pid) if isinstance(change, Forked) else (change.pid,)
