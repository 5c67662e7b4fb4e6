"""Putting batches of events in time order, while holding only the batches that overlap."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeAlias

import numpy as np

from tracesym.core.ragged import Ints
from tracesym.model.slices import NEVER

Columns: TypeAlias = Sequence[Ints]
"""A table of events. The first column holds their times."""


def earliest_after(first_times: Ints) -> Ints:
    """Given the time of each batch's earliest event, return the earliest time after each batch."""
    later = np.append(first_times, NEVER)[1:]
    return np.minimum.accumulate(later[::-1])[::-1]


def in_time_order(batches: Iterable[tuple[Columns, int]]) -> Iterator[Columns]:
    """Sort events stably. Each batch comes with a time that no event of a later batch is before."""
    held: list[Columns] = []
    earliest_held = NEVER
    for columns, settled_until in batches:
        held.append(columns)
        earliest_held = int(columns[0].min(initial=earliest_held))
        if earliest_held >= settled_until:
            continue
        joined = [np.concatenate(parts) for parts in zip(*held, strict=True)]
        order = np.argsort(joined[0], kind="stable")
        ready, waiting = np.split(order, [np.count_nonzero(joined[0] < settled_until)])
        yield [column[ready] for column in joined]
        held = [[column[waiting] for column in joined]]
        earliest_held = int(held[0][0].min(initial=NEVER))
