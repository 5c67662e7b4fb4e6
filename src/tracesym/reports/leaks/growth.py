"""Telling a leak from the other shapes that live bytes take over a series of dumps."""

from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

FEWEST_DUMPS = 3
_DEVIATIONS = 4
_FEWEST_SAMPLES = 5
_DOMINANT_SHARE = 0.67
_SLOWEST_TAIL = 0.3


class Verdict(StrEnum):
    """The shape that live bytes take. LIVE means that there are too few dumps to say more."""

    LEAK = "leak"
    LEVELS_OFF = "levels-off"
    ONE_OFF = "one-off"
    SAWTOOTH = "sawtooth"
    NOISE = "noise"
    LIVE = "live"


def classify(live: NDArray[np.int64], freed: NDArray[np.int64], interval: int) -> list[Verdict]:
    """`live` has a row for each stack and a column for each dump; `freed` is over all of them."""
    live_bytes, dumps = live.astype(float), live.shape[1]
    steps = np.diff(live_bytes)
    # The floor is what is never given back. Only that can be a leak.
    floor = np.minimum.accumulate(live_bytes[:, ::-1], axis=1)[:, ::-1]
    growth, floor_steps = floor[:, -1] - floor[:, 0], np.diff(floor)
    first, middle, last = (part.mean(axis=1) for part in np.array_split(live_bytes, 3, axis=1))

    # A level wanders only if its samples come and go: by Poisson's law, or as its falls show.
    sample_size = interval if interval > 1 else 0
    by_sampling = sample_size * np.minimum(live_bytes.mean(axis=1), freed)
    by_falls = (np.minimum(steps, 0) ** 2).mean(axis=1)
    deviation = np.sqrt(np.maximum(by_sampling, by_falls))
    is_real = (last - first > _DEVIATIONS * deviation) & (growth >= _FEWEST_SAMPLES * sample_size)
    swings = ~is_real & (by_falls > 4 * by_sampling)

    rises = (floor_steps > 0).sum(axis=1)
    is_sudden = (floor_steps.max(axis=1) > _DOMINANT_SHARE * growth) | (rises < min(3, dumps - 1))
    tail = -(-(dumps - 1) // 3)
    has_slowed = floor[:, -1] - floor[:, -1 - tail] < _SLOWEST_TAIL * growth * tail / (dumps - 1)
    has_slowed |= last - middle <= _DEVIATIONS / 2 * deviation
    rules = {
        Verdict.ONE_OFF: (is_real & is_sudden) | (swings & ((steps > 0).sum(axis=1) <= 1)),
        Verdict.SAWTOOTH: swings,
        Verdict.NOISE: ~is_real,
        Verdict.LEVELS_OFF: has_slowed,
        Verdict.LEAK: is_real,
    }
    verdicts = list(rules)
    return [verdicts[first_met] for first_met in np.argmax(list(rules.values()), axis=0).tolist()]


def bytes_per_minute(live: NDArray[np.int64], seconds: NDArray[np.float64]) -> NDArray[np.float64]:
    """The slope of each row's least-squares line."""
    centred = seconds - seconds.mean()
    slopes: NDArray[np.float64] = 60 * (live @ centred) / (centred @ centred or np.inf)
    return slopes
