"""The live bytes of each callstack at each dump of a heap."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracesym.core.ragged import Ints, Ragged, distinct, sum_by_key
from tracesym.model.labels import Labels
from tracesym.model.notices import Notice
from tracesym.model.numbering import Numbering
from tracesym.model.profile import Location, Locations, Profile, ValueType
from tracesym.model.recordings import ALLOC_BYTES, FREED_BYTES, HeapDump
from tracesym.profiles.draft import drafted, process_labels, stacks_at
from tracesym.profiles.dumps import Series
from tracesym.profiles.filters import Patterns, hidden
from tracesym.profiles.finish import finish
from tracesym.profiles.selection import Choices
from tracesym.symbols.table import SymbolTable

_MOST_DUMPS = 120


class History(NamedTuple):
    """The callstacks of one heap of one process, and their live bytes at each heap dump."""

    process: str
    heap: str
    locations: Sequence[Location]
    stacks: Ragged
    live: NDArray[np.int64]
    freed: NDArray[np.int64]
    seconds: NDArray[np.float64]
    is_active: NDArray[np.bool_]
    """For each heap dump, whether the process allocated or freed anything since the dump before."""
    interval: int
    unmatched: tuple[Notice, ...]
    """A warning for each frame filter, such as `focus`, that matches nothing in this heap."""
    owner: Labels = ()
    has_changed: bool = False
    """Whether any sampled allocation was made or freed after the first dump."""
    has_exited: bool = False
    is_peak: bool = False


def history_of(
    series: Series[HeapDump], numbers: list[int], symbols: SymbolTable, choices: Choices
) -> History:
    """Return each callstack's live bytes at the given heap dumps, thinned evenly to at most 120."""
    numbers = numbers[:: -math.ceil(len(numbers) / _MOST_DUMPS)][::-1]
    dumps, chosen = series.dumps[: numbers[-1]], [series.dumps[number - 1] for number in numbers]
    nets = [dump.counters[:, ALLOC_BYTES] - dump.counters[:, FREED_BYTES] for dump in dumps]
    changed = [dump.stack_indexes[net != 0] for dump, net in zip(dumps, nets, strict=True)]
    # A filter must also be able to match a function that frees everything it allocates.
    if choices.get("focus") or choices.get("ignore"):
        changed = [dump.stack_indexes for dump in dumps]
    stacks = distinct(np.concatenate(changed))
    table = np.zeros((len(stacks), len(numbers) + 1), np.int64)  # The last column is bytes freed.
    for number, (dump, net) in enumerate(zip(dumps, nets, strict=True), 1):
        places = np.searchsorted(stacks, dump.stack_indexes)
        is_known = np.append(stacks, np.int32(-1))[places] == dump.stack_indexes
        table[places[is_known], np.searchsorted(numbers, number)] += net[is_known]
        if number > numbers[0]:
            table[places[is_known], -1] += dump.counters[is_known, FREED_BYTES]
    unnamed = Profile(
        name="",
        sample_types=(ValueType("change", "bytes"),) * table.shape[1],
        stacks=stacks_at(stacks, symbols, choices),
        values=table,
        label_sets=[()],
        label_rows=np.zeros(len(stacks), np.int32),
    )
    code = finish(drafted(unnamed, symbols, [series.process]), choices)
    rows, table = sum_by_key(_first_alike(code.locations, code.stacks), code.values)
    return History(
        str(process_labels(series.process)[0].value),
        chosen[0].heap,
        code.locations,
        code.stacks.take(rows),
        np.cumsum(table[:, :-1], axis=1),
        table[:, -1],
        np.array([dump.time - chosen[0].time for dump in chosen]) / 1e9,
        np.diff([dump.last_activity for dump in chosen], prepend=-1) != 0,
        max(dump.sampling_interval for dump in chosen),
        code.notices,
        process_labels(series.process),
        any(dump.counters.any() for dump in dumps[numbers[0] :]),
        chosen[-1].disconnected,
        any(dump.at_max for dump in series.dumps),
    )


def snapshot_of(profile: Profile, sample_type: str) -> History:
    alike = _first_alike(profile.locations, profile.stacks)
    rows, live = sum_by_key(alike, profile.column(sample_type)[:, None])
    labels = (dict.fromkeys(filter(None, profile.labelled(key))) for key in ("process", "heap"))
    process, heap = (", ".join(map(str, values)) for values in labels)
    stacks, freed, is_active = profile.stacks.take(rows), live[:, 0] * 0, np.ones(1, bool)
    times = np.zeros(1), is_active
    return History(process, heap, profile.locations, stacks, live, freed, *times, 1, ())


def with_hidden(history: History, patterns: Patterns) -> History:
    locations, stacks = hidden(Locations.of(history.locations), history.stacks, patterns)
    return history._replace(locations=locations, stacks=stacks)


def _first_alike(locations: Sequence[Location], stacks: Ragged) -> Ints:
    """Map each callstack to the first that has the same source lines. Compilers duplicate calls."""
    numbers: Numbering[object] = Numbering()
    renumbered = np.array([numbers[_place_of(location)] for location in locations], np.int32)
    return Ragged(stacks.offsets, renumbered[stacks.entries]).first_equal_rows()


def _place_of(location: Location) -> object:
    has_lines = any(line.line for line in location.lines)
    return tuple(line[:3] for line in location.lines) if has_lines else location
