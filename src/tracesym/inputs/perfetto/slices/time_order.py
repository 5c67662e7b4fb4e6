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
    """Sort events stably. Each batch comes with the earliest time in any later batch."""
    held: list[Columns] = []
    old_count = new_count = 0
    for columns, settled_until in batches:
        held.append(columns)
        new_count += len(columns[0])
        # Waiting until the events have doubled keeps many small batches from costing a sort each.
        if new_count < old_count and settled_until != NEVER:
            continue
        joined = [np.concatenate(parts) for parts in zip(*held, strict=True)]
        order = np.argsort(joined[0], kind="stable")
        ready, waiting = np.split(order, [np.count_nonzero(joined[0] < settled_until)])
        yield [column[ready] for column in joined]
        held = [[column[waiting] for column in joined]]
        old_count, new_count = len(waiting), 0
