"""Telling a leak from the other shapes that live bytes take over a series of dumps.

Every array has a row for each stack. A row's floor at a dump is the least that it holds from then
on. Only the floor can be a leak, since the rest is given back.
"""

from enum import StrEnum
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

FEWEST_DUMPS = 3
_FEWEST_DUMPS_TO_RULE_OUT = 6
_DEVIATIONS = 4
_FEWEST_SAMPLES = 5
_DOMINANT_SHARE = 0.67
_SLOWEST_TAIL = 0.3
_STEADY_PACE, _FADING_PACE = 0.5, 0.6
"""Bounds on the gain in the second half of some dumps, as a share of that in the first half."""

_Floats: TypeAlias = NDArray[np.float64]
_Flags: TypeAlias = NDArray[np.bool_]


class Verdict(StrEnum):
    """The shape that live bytes take.

    UNCLEAR means that only a longer recording can tell whether it is a leak.
    LIVE means that there are too few dumps to see any shape.
    """

    LEAK = "leak"
    UNCLEAR = "unclear"
    LEVELS_OFF = "levels-off"
    ONE_OFF = "one-off"
    SAWTOOTH = "sawtooth"
    NOISE = "noise"
    LIVE = "live"


REPORTED = Verdict.LEAK, Verdict.UNCLEAR, Verdict.LIVE
"""The verdicts that are listed by default."""


class _Sampling(NamedTuple):
    size: int
    """The bytes that one sample stands for, or 0 if every allocation was recorded."""
    variances: _Floats
    """How far sampling alone makes each row wander."""

    def capped_by(self, live: _Floats) -> "_Sampling":
        """A row wanders by Poisson's law, so by no more than its mean level allows."""
        return self._replace(variances=np.minimum(self.variances, self.size * live.mean(axis=1)))


class _Trend:
    """The basic measures of some rows of live bytes, over all their dumps."""

    def __init__(self, live: _Floats, sampling: _Sampling) -> None:
        self.live, self.sampling, self.steps = live, sampling, np.diff(live)
        self.floor = np.minimum.accumulate(live[:, ::-1], axis=1)[:, ::-1]
        self.floor_steps = np.diff(self.floor)
        self.growth = self.floor[:, -1] - self.floor[:, 0]
        by_falls = (np.minimum(self.steps, 0) ** 2).mean(axis=1)
        self.is_fall = -self.steps > 3 * np.sqrt(sampling.variances)[:, None]
        self.usual_fall = np.sqrt(by_falls)
        self.deviation = np.sqrt(np.maximum(sampling.variances, by_falls))
        self.least_real_gain = np.maximum(
            _DEVIATIONS * self.deviation, _FEWEST_SAMPLES * sampling.size
        )
        first, middle, last = (part.mean(axis=1) for part in np.array_split(live, 3, axis=1))
        self.is_real = last - first > _DEVIATIONS * self.deviation
        self.is_real &= self.growth >= _FEWEST_SAMPLES * sampling.size
        self.swings = ~self.is_real & (by_falls > 4 * sampling.variances)

        step_count = self.steps.shape[1]
        self.is_sudden = self.floor_steps.max(axis=1) > _DOMINANT_SHARE * self.growth
        self.is_sudden |= (self.floor_steps > 0).sum(axis=1) < min(3, step_count)
        tail = -(-step_count // 3)
        tail_gain = self.floor[:, -1] - self.floor[:, -1 - tail]
        self.has_slowed = tail_gain < _SLOWEST_TAIL * self.growth * tail / step_count
        self.has_slowed |= last - middle <= _DEVIATIONS / 2 * self.deviation
        self.keeps_rising = self.is_real & ~self.is_sudden & ~self.has_slowed

    @property
    def quiet_count(self) -> NDArray[np.intp]:
        """The number of dumps since each row's floor last rose."""
        counts: NDArray[np.intp] = np.argmax(self.floor_steps[:, ::-1] > 0, axis=1)
        return counts

    def of_dumps(self, dumps: slice) -> "_Trend":
        return _Trend(self.live[:, dumps], self.sampling)


class _Evidence(NamedTuple):
    """What one rule makes of each row."""

    is_leak: _Flags
    may_be_leak: _Flags


def classify(
    live: NDArray[np.int64], freed: NDArray[np.int64], interval: int, has_exited: bool = False
) -> list[Verdict]:
    """`live` has a row for each stack and a column for each dump; `freed` is over all of them.

    With `has_exited`, the last dump was written as the process ended.
    """
    size, live_bytes = interval if interval > 1 else 0, live.astype(float)
    # A row wanders only as far as its samples come and go.
    trend = _Trend(live_bytes, _Sampling(size, size * freed.astype(float)).capped_by(live_bytes))
    evidence = [_steady(trend), _doubling(trend)]
    if live.shape[1] < _FEWEST_DUMPS_TO_RULE_OUT:
        evidence.append(_too_soon_to_tell(trend, has_exited))
    else:
        evidence += [_beside_outliers(trend), _after_warming_up(trend), _under_a_sawtooth(trend)]
    evidence.append(_before_a_final_dip(trend, has_exited))
    is_leak, may_be_leak = np.any(evidence, axis=0)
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


def bytes_per_minute(live: NDArray[np.int64], seconds: NDArray[np.float64]) -> NDArray[np.float64]:
    """The slope of each row's least-squares line."""
    centred = seconds - seconds.mean()
    slopes: NDArray[np.float64] = 60 * (live @ centred) / (centred @ centred or np.inf)
    return slopes


def _steady(trend: _Trend) -> _Evidence:
    """The floor rises in several steps. If it has lately faded or paused, it may be a cache."""
    has_risen, dumps = trend.floor_steps > 0, np.arange(trend.steps.shape[1])
    latest_rises = np.maximum.accumulate(np.where(has_risen, dumps, -1), axis=1)
    pauses = np.where(has_risen[:, 1:] & (latest_rises[:, :-1] >= 0), np.diff(latest_rises), 0)
    has_paused = trend.quiet_count > np.maximum(2 * pauses.max(axis=1), 2)
    has_faded = _pace(trend, len(dumps) // 2, _FADING_PACE) < -1
    half = len(dumps) // 2
    earlier, later = trend.steps[:, :half].sum(axis=1), trend.steps[:, -half:].sum(axis=1)
    has_faded |= later - 2 * trend.deviation < _SLOWEST_TAIL * earlier
    return _Evidence(trend.keeps_rising & ~has_paused & ~has_faded, trend.keeps_rising)


def _beside_outliers(trend: _Trend) -> _Evidence:
    """The growth is steady, apart from a few large allocations, or single dumps that stand out."""
    live = trend.live.copy()
    before, middle, after = trend.live[:, :-2], trend.live[:, 1:-1], trend.live[:, 2:]
    live[:, 1:-1] = np.where(before <= after, np.clip(middle, before, after), middle)
    live[:, 0] = live[:, :2].min(axis=1)
    sampling = trend.sampling.capped_by(live)
    steps = _Trend(live, sampling).floor_steps
    usual, large = np.quantile(steps, [0.5, 0.75], axis=1, keepdims=True)
    is_outsized = steps > 3 * large + _FEWEST_SAMPLES * sampling.size
    live[:, 1:] -= np.cumsum(np.where(is_outsized, steps - usual, 0), axis=1)
    rest = _Trend(live, sampling)
    is_leak = _steady(rest).is_leak & (rest.growth >= 4 * _FEWEST_SAMPLES * sampling.size)
    is_leak &= ~rest.is_fall.any(axis=1) & ((trend.steps < 0).mean(axis=1) <= 0.2)
    return _Evidence(is_leak, is_leak)


def _after_warming_up(trend: _Trend) -> _Evidence:
    """The growth has slowed, but goes on at a pace that no longer fades."""
    is_leak, may_be_leak = np.zeros((2, len(trend.live)), bool)
    step_count = trend.steps.shape[1]
    for start in {step_count // 4, step_count // 3, step_count // 2}:
        later = trend.of_dumps(slice(start, None))
        goes_on = _steady(later).is_leak & (later.growth > 4 * later.least_real_gain)
        is_leak |= goes_on & (_pace(trend, start, _STEADY_PACE) > 2)
        may_be_leak |= goes_on & (_pace(trend, start, _STEADY_PACE) > 0.5)
    return _Evidence(is_leak, may_be_leak)


def _pace(trend: _Trend, start: int, share: float) -> _Floats:
    """Return by how many standard deviations the later gain exceeds a share of the earlier gain.

    The two gains are those in the halves of the dumps from `start` on.
    """
    if not (half := (trend.steps.shape[1] - start) // 2):
        return np.zeros(len(trend.live))
    steps = trend.steps[:, -2 * half :]
    earlier, later = steps[:, :half].sum(axis=1), steps[:, half:].sum(axis=1)
    by_sampling = trend.sampling.size * (np.abs(later) + share**2 * np.abs(earlier))
    by_unevenness = half * (1 + share**2) * (np.diff(steps) ** 2).mean(axis=1) / 2
    deviations = np.sqrt(np.maximum(by_sampling, by_unevenness))
    paces: _Floats = (later - share * earlier) / np.maximum(deviations, 1e-9)
    return paces


def _doubling(trend: _Trend) -> _Evidence:
    """A container grows in ever rarer and larger steps, and its next step is not yet due.

    Each step makes room that lasts until the next. The earlier steps thus give the rate at which
    room is used up, and so the time at which the last step's room will be.
    """
    steps = trend.floor_steps
    is_step = steps > np.maximum(steps.max(axis=1) / 12, 2 * trend.usual_fall)[:, None]
    sizes, count, rows = np.where(is_step, steps, 0), is_step.sum(axis=1), np.arange(len(steps))
    first = np.argmax(is_step, axis=1)
    last, previous = (
        np.argmax(np.cumsum(is_step, axis=1) >= n[:, None], axis=1) for n in (count, count - 1)
    )
    last_size, previous_size = sizes[rows, last], np.maximum(sizes[rows, previous], 1)
    earlier_size = np.maximum(sizes.sum(axis=1) - last_size, 1)
    # A step is seen only at the next dump, so the time between two is known to within a dump.
    due, latest_due = ((last - first + slack) * last_size / earlier_size for slack in (0.5, 1))
    waited = steps.shape[1] - 1 - last
    fits = (count >= 2) & (last - previous >= 2) & (last_size < 6 * previous_size)
    fits &= last_size > np.maximum(8 * trend.usual_fall, 2 * _FEWEST_SAMPLES * trend.sampling.size)
    is_regular = (count >= 3) & (last - previous <= 4 * (previous - first) + 1)
    is_leak = fits & is_regular & (last_size >= earlier_size / 2) & (waited < due)
    return _Evidence(is_leak, fits & (last_size >= 1.4 * previous_size) & (waited < latest_due))


def _under_a_sawtooth(trend: _Trend) -> _Evidence:
    """Memory is freed in batches, but both the troughs and the peaks keep getting higher."""
    noise = np.sqrt(trend.sampling.variances)
    is_fall = -trend.steps > 1.5 * noise[:, None]
    rises = np.maximum(trend.steps, 0)
    usual_rise = rises.sum(axis=1) / np.maximum((rises > 0).sum(axis=1), 1)

    def least_rise(part_count: int) -> _Floats:
        """Return the smallest rise, of the lowest or the highest level, from a part to the next."""
        parts = np.array_split(trend.live, part_count, axis=1)
        extremes = np.array([[part.min(axis=1), part.max(axis=1)] for part in parts])
        least: _Floats = np.diff(extremes, axis=0).min(axis=(0, 1))
        return least

    # A sawtooth alone drifts by up to one dump's rise, as dumps fall at other points of a batch.
    may_be_leak = is_fall.any(axis=1) & (least_rise(2) > usual_rise + 2 * noise)
    is_leak = may_be_leak & (least_rise(3) > usual_rise / 2 + noise / 2) & (is_fall.sum(axis=1) > 1)
    return _Evidence(is_leak, may_be_leak)


def _before_a_final_dip(trend: _Trend, has_exited: bool) -> _Evidence:
    """The growth is steady until the last dump or two, which give only some of it back."""
    is_leak, may_be_leak = np.zeros((2, len(trend.live)), bool)
    for dipped in (1, 2):
        if trend.live.shape[1] - dipped < 2 * dipped + 2:
            break
        before = trend.of_dumps(slice(-dipped))
        has_dipped = _steady(before).is_leak & (trend.steps[:, -dipped] < 0)
        has_dipped &= ~before.is_fall.any(axis=1) & (before.growth > 1.5 * before.least_real_gain)
        kept = trend.live[:, -dipped:].min(axis=1) - before.floor[:, 0]
        usual_rise = before.growth / before.steps.shape[1]
        is_kept = kept > np.maximum(before.least_real_gain, 1.5 * usual_rise)
        is_leak |= has_dipped & is_kept & (kept > before.growth / 4)
        may_be_leak |= has_dipped & is_kept
        if has_exited and dipped == 1:  # What a process frees as it ends has leaked until then.
            is_leak |= has_dipped
    return _Evidence(is_leak, may_be_leak)


def _too_soon_to_tell(trend: _Trend, has_exited: bool) -> _Evidence:
    """In a very short series, the floor has risen, and has not yet stayed level for two dumps."""
    least_gain = np.maximum(trend.least_real_gain, _FEWEST_SAMPLES)
    may_be_leak = (trend.growth >= least_gain) & (trend.quiet_count < 2)
    is_one_allocation = trend.floor_steps.max(axis=1) == trend.floor[:, -1]
    may_be_leak &= ~is_one_allocation | ((trend.quiet_count == 0) & (not has_exited))
    return _Evidence(np.zeros_like(may_be_leak), may_be_leak)
