"""Rules that detect leaks in a series of heap dumps. Each rule knows one pattern of growth.

The thresholds were set with `tools/measure_leaks.py`, which measures the effect of a change.
"""

from typing import NamedTuple

import numpy as np

from tracesym.reports.leaks.trend import FEWEST_SAMPLES, SLOWEST_TAIL, Flags, Floats, Trend

_FEWEST_DUMPS_TO_RULE_OUT = 6
_STEADY_PACE, _FADING_PACE = 0.5, 0.6
"""Limits on later growth divided by earlier growth, which tell a leak from a filling cache."""
_MANY_SAMPLES = 4 * FEWEST_SAMPLES
_REAL_FALL, _SLIGHT_FALL = 3, 1.5
"""How far live bytes must drop for a real or a slight fall, in standard deviations of sampling."""
_MANY_TROUGHS = 4
_MOST_FALLS = 0.2
"""Growth with outliers is a leak only if live bytes fall in at most this share of heap dumps."""
_SMALLEST_DOUBLING = 1 / 12
"""A container's resizing counts if above this share of its largest, which spans four doublings."""
_LEAST_STEP_RATIO, _MOST_STEP_RATIO = 1.4, 6
_LEAST_SHARE_KEPT = 0.25


class Evidence(NamedTuple):
    """Whether each callstack surely leaks, and whether it may leak, according to one detector."""

    is_leak: Flags
    may_be_leak: Flags


def evidence_in(trend: Trend, has_exited: bool) -> Evidence:
    """Run every leak detector. `has_exited` means the last heap dump was taken at process exit."""
    found = [_steady(trend), _doubling(trend), _accelerating(trend)]
    found.append(_before_a_final_dip(trend, has_exited))
    if trend.live.shape[1] < _FEWEST_DUMPS_TO_RULE_OUT:
        found.append(_too_soon_to_tell(trend, has_exited))
    else:
        found += [_beside_outliers(trend), _after_warming_up(trend), _under_a_sawtooth(trend)]
    return Evidence(*np.any(found, axis=0))


def _steady(trend: Trend) -> Evidence:
    """Detect memory that rises repeatedly and is never freed. If it slows, it may be a cache."""
    has_risen, dumps = trend.floor_steps > 0, np.arange(trend.steps.shape[1])
    latest_rises = np.maximum.accumulate(np.where(has_risen, dumps, -1), axis=1)
    pauses = np.where(has_risen[:, 1:] & (latest_rises[:, :-1] >= 0), np.diff(latest_rises), 0)
    has_paused = trend.quiet_count > np.maximum(2 * pauses.max(axis=1), 2)
    half = len(dumps) // 2
    earlier, later = trend.steps[:, :half].sum(axis=1), trend.steps[:, -half:].sum(axis=1)
    has_faded_overall = later - 2 * trend.deviation < SLOWEST_TAIL * earlier
    is_fading_now = trend.pace(half, _FADING_PACE) < -1
    is_doubtful = has_paused | has_faded_overall | is_fading_now
    return Evidence(trend.keeps_rising & ~is_doubtful, trend.keeps_rising)


def _accelerating(trend: Trend) -> Evidence:
    """Detect accelerating growth: in the last few heap dumps, the gain per dump never shrinks."""
    last = trend.floor_steps[:, -3:]
    is_real = last > np.maximum(trend.least_real_gain, FEWEST_SAMPLES)[:, None]
    goes_on = is_real[:, :-1] & (np.diff(last) >= 0)
    goes_on &= last[:, 1:] < _MOST_STEP_RATIO * last[:, :-1]
    goes_on &= trend.live[:, -1:] > trend.live[:, :-1].max(axis=1, keepdims=True)
    return Evidence(goes_on.all(axis=1), goes_on[:, -1])


def _beside_outliers(trend: Trend) -> Evidence:
    """Detect memory that grows steadily, apart from a few large allocations or outlier dumps."""
    live = trend.live.copy()
    before, middle, after = trend.live[:, :-2], trend.live[:, 1:-1], trend.live[:, 2:]
    live[:, 1:-1] = np.where(before <= after, np.clip(middle, before, after), middle)
    live[:, 0] = live[:, :2].min(axis=1)
    sampling = trend.sampling.capped_by(live)
    steps = Trend(live, sampling).floor_steps
    usual, large = np.quantile(steps, [0.5, 0.75], axis=1, keepdims=True)
    is_outsized = steps > 3 * large + FEWEST_SAMPLES * sampling.size
    live[:, 1:] -= np.cumsum(np.where(is_outsized, steps - usual, 0), axis=1)
    rest = Trend(live, sampling)
    is_leak = _steady(rest).is_leak & (rest.growth >= _MANY_SAMPLES * sampling.size)
    is_leak &= ~rest.falls(_REAL_FALL).any(axis=1) & (trend.falls(0).mean(axis=1) <= _MOST_FALLS)
    return Evidence(is_leak, is_leak)


def _after_warming_up(trend: Trend) -> Evidence:
    """Detect memory growth that slows after a warm-up, and then continues at a constant rate."""
    is_leak, may_be_leak = np.zeros((2, len(trend.live)), bool)
    step_count = trend.steps.shape[1]
    for start in {step_count // 4, step_count // 3, step_count // 2}:
        later, pace = trend.of_dumps(slice(start, None)), trend.pace(start, _STEADY_PACE)
        goes_on = _steady(later).is_leak & (later.growth > 4 * later.least_real_gain)
        is_leak |= goes_on & (pace > 2)
        may_be_leak |= goes_on & (pace > 0.5)
    return Evidence(is_leak, may_be_leak)


def _doubling(trend: Trend) -> Evidence:
    """Detect a leaking container, such as a vector, that grows in ever rarer and larger jumps.

    Each jump adds capacity that lasts until the next jump, so earlier jumps predict when the next
    is due. The container counts as leaking until that jump is overdue.
    """
    steps, rows = trend.floor_steps, np.arange(len(trend.live))
    least_step = np.maximum(_SMALLEST_DOUBLING * steps.max(axis=1), 2 * trend.usual_fall)
    sizes = np.where(steps > least_step[:, None], steps, 0)
    numbers = np.cumsum(sizes > 0, axis=1)
    count = numbers[:, -1]
    first = np.argmax(numbers >= 1, axis=1)
    previous = np.argmax(numbers >= count[:, None] - 1, axis=1)
    last = np.argmax(numbers >= count[:, None], axis=1)
    last_size, previous_size = sizes[rows, last], np.maximum(sizes[rows, previous], 1)
    earlier_size = np.maximum(sizes.sum(axis=1) - last_size, 1)

    least_size = np.maximum(4 * trend.usual_fall, FEWEST_SAMPLES * trend.sampling.size)
    is_large = last_size > 2 * least_size
    fits = is_large & (count >= 2) & (last - previous >= 2)
    fits &= last_size < _MOST_STEP_RATIO * previous_size
    is_regular = (count >= 3) & (last - previous <= 4 * (previous - first) + 1)
    # A step is seen only at the next dump, so the time between steps is known to within a dump.
    due, latest_due = ((last - first + slack) * last_size / earlier_size for slack in (0.5, 1))
    waited = steps.shape[1] - 1 - last
    return Evidence(
        is_leak=fits & is_regular & (last_size >= earlier_size / 2) & (waited < due),
        may_be_leak=fits & (last_size >= _LEAST_STEP_RATIO * previous_size) & (waited < latest_due),
    )


def _under_a_sawtooth(trend: Trend) -> Evidence:
    """Detect memory that is freed in batches, but leaks since its troughs and peaks keep rising."""
    fall_count, rises = trend.falls(_SLIGHT_FALL).sum(axis=1), np.maximum(trend.steps, 0)
    usual_rise = rises.sum(axis=1) / np.maximum((rises > 0).sum(axis=1), 1)

    def least_rise(part_count: int) -> Floats:
        """Split the dumps into periods. Return the least rise in a period's minimum or maximum."""
        parts = np.array_split(trend.live, part_count, axis=1)
        extremes = np.array([[part.min(axis=1), part.max(axis=1)] for part in parts])
        least: Floats = np.diff(extremes, axis=0).min(axis=(0, 1))
        return least

    # A sawtooth with no leak drifts by up to one dump's rise, as dumps hit other parts of a batch.
    is_past_drift = (fall_count > 0) & (least_rise(2) > usual_rise + 2 * trend.noise)
    is_steady = (fall_count > 1) & (least_rise(3) > (usual_rise + trend.noise) / 2)
    # A sawtooth's drift cannot explain many troughs that each lie above the previous trough.
    always_rises = _every_trough_rises(trend) & (least_rise(3) > trend.noise)
    return Evidence(
        is_leak=(is_past_drift & is_steady) | (always_rises & (fall_count > _MANY_TROUGHS)),
        may_be_leak=is_past_drift | (always_rises & (fall_count == _MANY_TROUGHS)),
    )


def _every_trough_rises(trend: Trend) -> Flags:
    is_trough = trend.falls(_SLIGHT_FALL)
    troughs = np.where(is_trough, trend.live[:, 1:], -np.inf)
    to_beat = np.maximum.accumulate(troughs, axis=1)[:, :-1] + trend.noise[:, None] / 2
    return np.asarray(((troughs[:, 1:] > to_beat) | ~is_trough[:, 1:]).all(axis=1))


def _before_a_final_dip(trend: Trend, has_exited: bool) -> Evidence:
    """Detect memory that grows steadily, and is only partly freed in the last heap dump or two."""
    is_leak, may_be_leak = np.zeros((2, len(trend.live)), bool)
    for dipped in (1, 2):
        if trend.live.shape[1] - dipped < 2 * dipped + 2:
            break
        before = trend.of_dumps(slice(-dipped))
        has_dipped = _steady(before).is_leak & (trend.steps[:, -dipped] < 0)
        has_dipped &= ~before.falls(_REAL_FALL).any(axis=1)
        has_dipped &= before.growth > 1.5 * before.least_real_gain
        kept = trend.live[:, -dipped:].min(axis=1) - before.floor[:, 0]
        usual_rise = before.growth / before.steps.shape[1]
        is_kept = kept > np.maximum(before.least_real_gain, 1.5 * usual_rise)
        is_leak |= has_dipped & is_kept & (kept > _LEAST_SHARE_KEPT * before.growth)
        may_be_leak |= has_dipped & is_kept
        if has_exited and dipped == 1:  # Memory that is freed only at exit still counts as a leak.
            is_leak |= has_dipped
    return Evidence(is_leak, may_be_leak)


def _too_soon_to_tell(trend: Trend, has_exited: bool) -> Evidence:
    """With very few heap dumps, mark memory as a possible leak if it grew in the last two dumps."""
    least_gain = np.maximum(trend.least_real_gain, FEWEST_SAMPLES)
    may_be_leak = (trend.growth >= least_gain) & (trend.quiet_count < 2)
    is_one_allocation = trend.floor_steps.max(axis=1) == trend.floor[:, -1]
    may_be_leak &= ~is_one_allocation | ((trend.quiet_count == 0) & (not has_exited))
    return Evidence(np.zeros_like(may_be_leak), may_be_leak)
