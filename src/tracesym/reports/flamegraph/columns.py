"""A profile encoded as columns of numbers for the flame graph page. `script/data.js` decodes them.

Callstacks are root first, sorted and front coded: each is stored as the length of the prefix that
it shares with the previous callstack, and its remaining frames.
"""

from collections.abc import Callable
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracesym.core import encode
from tracesym.core import rows as loops
from tracesym.core.ragged import (
    Ints,
    Ragged,
    any_in_rows,
    columns_of,
    distinct_rows,
    runs_of,
    sum_by_key,
)
from tracesym.model.frames import Line
from tracesym.model.kinds import Kind
from tracesym.model.labels import PROCESS, THREAD
from tracesym.model.numbering import Numbering
from tracesym.model.profile import Location, Locations, Profile, is_kernel
from tracesym.reports.allocators import is_allocator
from tracesym.reports.flamegraph.leak_marks import NO_LEAK
from tracesym.reports.grouping import alike_locations, library_of, named_lines

_CODE, _ALLOCATOR, _KERNEL, _OWNER = range(4)


class Owner(NamedTuple):
    """What the page can select a stack by: its process and thread, and its leak's index or -1."""

    process: str
    thread: str
    leak: int


class Columns(NamedTuple):
    texts: list[str]
    owners: list[Owner]
    numbers: dict[str, Ints]
    variances: NDArray[np.float64]
    """For each sample type, the sampling variance of each stack. It is empty outside a diff."""


class _Site(NamedTuple):
    """A flame graph frame: a source line, a process or a thread. Names are string table indexes."""

    function: int
    file: int
    library: int
    line: int
    role: int


def columns_for(
    profile: Profile,
    name_of: Callable[[Location, Line | None], str],
    leak_rows: Ints | None,
    variances: NDArray[np.float64] | None,
) -> Columns:
    assert profile.timeline
    texts = Numbering([""])
    sites: Numbering[_Site] = Numbering()
    has_libraries = profile.kind not in (Kind.JAVA_HEAP, Kind.SLICES)

    def site_of(location: Location, line: Line | None) -> int:
        role = _KERNEL if is_kernel(location.mapping) else _CODE
        role = _ALLOCATOR if profile.kind is Kind.HEAP and is_allocator(location, line) else role
        file, number = (line.file, line.line) if line else (f"{location.rel_pc:#x}", 0)
        names = name_of(location, line), file, library_of(location, line) if has_libraries else ""
        return sites[_Site(texts[names[0]], texts[names[1]], texts[names[2]], number % 2**32, role)]

    alike, location_rows = alike_locations(Locations.of(profile.locations))
    chains = [[site_of(at, line) for line in reversed(named_lines(at))] for at in alike]
    owners, owner_of_stack = _owners(profile, leak_rows)
    are_several = [len({owner[field] for owner in owners}) > 1 for field in (0, 1)]
    for owner in owners:  # Each owner is the root location of its callstacks.
        shown = filter(None, compress(owner[:2], are_several))
        chains.append([sites[_Site(texts[title], 0, 0, 0, _OWNER)] for title in shown])
    stacks = _from_the_root(profile.stacks, location_rows, owner_of_stack + len(alike))
    stack_rows, stack_columns = _front_coded(stacks)
    calls = Ragged.from_lists(chains)
    numbers = {
        "sites": np.array(list(sites), np.int64).T.ravel(),
        "siteCounts": calls.lengths,
        "chains": calls.entries,
    }
    steps, rows, values = profile.timeline[:3]
    numbers |= stack_columns | _changes(steps.astype(np.int64), stack_rows[rows], values)
    numbers["firstOwner"] = np.array([len(alike)])
    sums = np.zeros((0 if variances is None else len(numbers["shared"]), values.shape[1]))
    if variances is not None:
        np.add.at(sums, stack_rows, variances)
    return Columns(list(texts), owners, numbers, sums.T.ravel())


def _owners(profile: Profile, leak_rows: Ints | None) -> tuple[list[Owner], Ints]:
    leaks = np.full(len(profile.stacks), NO_LEAK) if leak_rows is None else leak_rows
    titles = [(PROCESS.title(labels), THREAD.title(labels)) for labels in profile.label_sets]
    pairs, rows = distinct_rows(profile.label_rows, leaks)
    owners: Numbering[Owner] = Numbering()
    numbers = np.array([owners[Owner(*titles[labels], leak)] for labels, leak in pairs], np.int32)
    return list(owners), numbers[rows]


def packed(numbers: Ints) -> bytes:
    """Encode numbers as zigzag varints, which have the sign in the lowest bit."""
    signed = numbers.astype(np.int64)
    zigzag = Ragged(np.array([0, len(signed)]), signed << 1 ^ signed >> 63)
    return encode.varints(zigzag).entries.tobytes()


def _from_the_root(stacks: Ragged, location_rows: Ints, roots: Ints) -> Ragged:
    size = len(stacks.entries) + len(stacks)
    turned = Ragged.from_lengths(stacks.lengths + 1, np.empty(size, np.int32))
    for rows, block in stacks.blocks():
        entries = np.insert(location_rows[block.entries], block.offsets[1:], roots[rows])
        turned.entries[turned.offsets[rows.start] : turned.offsets[rows.stop]] = entries
    loops.reverse_rows(*columns_of(turned))
    return turned


def _front_coded(stacks: Ragged) -> tuple[Ints, dict[str, Ints]]:
    """Sort, deduplicate and prefix-compress callstacks. Return their new indexes, and the data."""
    keys = [stacks.entries[start:end].tobytes() for start, end in pairwise(stacks.offsets.tolist())]
    order = np.array(sorted(range(len(keys)), key=keys.__getitem__), np.int64)
    del keys
    stacks, shared = stacks.take(order), np.zeros(len(order), np.int64)
    loops.shared_starts(*columns_of(stacks), shared.data)
    is_new = shared < stacks.lengths  # A prefix sorts first, so only a duplicate is fully shared.
    rests = runs_of(stacks.entries, stacks.offsets[:-1] + shared, stacks.lengths - shared)
    places = np.empty(len(order), np.int64)
    places[order] = np.cumsum(is_new) - 1
    return places, {
        "shared": shared[is_new],
        "restLengths": rests.lengths[is_new],
        "rests": rests.entries,
    }


def _changes(steps: Ints, stack_rows: Ints, values: Ints) -> dict[str, Ints]:
    """Return arrays of the cost that each callstack gains at each step of the page's timeline."""
    count = int(steps.max(initial=0)) + 1
    keys, sums = sum_by_key(stack_rows * count + steps, values.astype(np.int64, copy=False))
    if not (has_values := any_in_rows(sums)).all():
        keys, sums = keys[has_values], sums[has_values]
    return {
        "stackGaps": np.diff(keys // count, prepend=0),
        "steps": keys % count,
        "values": sums.T.ravel(),
    }
