"""Decides from a series of heap dumps whether memory leaks, levels off or only fluctuates."""

from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from tracesym.core.ragged import Ints
from tracesym.reports.leaks.shapes import evidence_in
from tracesym.reports.leaks.trend import FEWEST_SAMPLES, SamplingNoise, Trend

FEWEST_DUMPS = 3


class Verdict(StrEnum):
    """How a callstack's or a Java class's live bytes behave over a series of heap dumps.

    UNCLEAR means that only a longer recording can tell whether it is a leak.
    FRAMEWORK means that only known leaks of Android itself hold the objects.
    LIVE means that there are too few dumps to see any trend.
    """

    LEAK = "leak"
    UNCLEAR = "unclear"
    FRAMEWORK = "framework"
    LEVELS_OFF = "levels-off"
    ONE_OFF = "one-off"
    SAWTOOTH = "sawtooth"
    NOISE = "noise"
    LIVE = "live"


REPORTED = Verdict.LEAK, Verdict.UNCLEAR, Verdict.FRAMEWORK, Verdict.LIVE
"""By default, `leaks` lists only the callstacks and classes that get these verdicts."""


def classify(
    live: NDArray[np.int64], freed: NDArray[np.int64], interval: int, has_exited: bool = False
) -> list[Verdict]:
    """Decide whether each callstack leaks. `live` has bytes by callstack (row) and dump (column).

    `freed` is each callstack's freed bytes over all the dumps. With `has_exited`, the last dump
    was written as the process ended.
    """
    size, live_bytes = interval if interval > 1 else 0, live.astype(float)
    # Sampling noise comes only from samples that are freed, so it scales with the freed bytes.
    sampling = SamplingNoise(size, size * freed.astype(float)).capped_by(live_bytes)
    trend = Trend(live_bytes, sampling)
    is_leak, may_be_leak = np.zeros((2, len(live)), bool)
    rows = np.flatnonzero(np.ptp(live, axis=1) >= FEWEST_SAMPLES * size)  # Most rows hardly move.
    moving = Trend(live_bytes[rows], SamplingNoise(size, sampling.variances[rows]))
    is_leak[rows], may_be_leak[rows] = evidence_in(moving, has_exited)
    has_risen_once = (trend.steps > 0).sum(axis=1) <= 1
    rules = {
        Verdict.LEAK: is_leak,
        Verdict.UNCLEAR: may_be_leak,
        Verdict.ONE_OFF: (trend.is_real & trend.is_sudden) | (trend.swings & has_risen_once),
        Verdict.SAWTOOTH: trend.swings,
        Verdict.NOISE: ~trend.is_real,
        Verdict.LEVELS_OFF: trend.is_real,
    }
    verdicts = list(rules)
    return [verdicts[first_met] for first_met in np.argmax(list(rules.values()), axis=0).tolist()]


def bytes_per_minute(live: Ints, seconds: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return each callstack's growth in bytes per minute: the slope of a least-squares fit."""
    centred = seconds - seconds.mean()
    slopes: NDArray[np.float64] = 60 * (live @ centred) / (centred @ centred or np.inf)
    return slopes
