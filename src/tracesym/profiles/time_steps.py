"""Cutting a recording into time steps, with an edge at each end of a start-up or missed frame."""

import heapq
from collections.abc import Sequence

import numpy as np

from tracesym.core.ragged import Ints, distinct
from tracesym.model.slices import DrawnFrame, Slices, Startup

MOST_MISSED_FRAMES = 500


def landmarks(slices: Slices) -> list[Startup | DrawnFrame]:
    """Return the start-ups, and the longest of the frames that apps missed."""
    missed = (frame for frame in slices.frames if frame.is_missed_by_app)
    longest = heapq.nlargest(MOST_MISSED_FRAMES, missed, key=lambda frame: frame.end - frame.start)
    return [*(startup for startup in slices.startups if startup.pid), *longest]


def time_edges(start: int, end: int, count: int, marks: Sequence[Startup | DrawnFrame]) -> Ints:
    """Return the edges of `count` equal steps, and of the marks, from `start` up to `end`."""
    even = [start + (end - start) * step // count for step in range(count + 1)]
    of_marks = [time for it in marks for time in (it.start, it.end) if start < time < end]
    return distinct(np.array(even + of_marks, np.int64))
