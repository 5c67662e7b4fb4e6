"""The basic measures of how live bytes move over a series of dumps.

Every array has a row for each stack. A row's floor at a dump is the least that it holds from then
on. Only the floor can be a leak, since the rest is given back.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

FEWEST_SAMPLES = 5
SLOWEST_TAIL = 0.3
"""A leak's rate in the last third of the dumps is at least this share of its average rate."""
_DEVIATIONS = 4
_DOMINANT_SHARE = 0.67

Floats: TypeAlias = NDArray[np.float64]
Flags: TypeAlias = NDArray[np.bool_]


class SamplingNoise(NamedTuple):
    size: int
    """The bytes that one sample stands for, or 0 if every allocation was recorded."""
    variances: Floats
    """How far sampling alone makes each row wander."""

    def capped_by(self, live: Floats) -> "SamplingNoise":
        """A row wanders by Poisson's law, so by no more than its mean level allows."""
        return self._replace(variances=np.clip(self.size * live.mean(axis=1), 0, self.variances))


class Trend:
    """The basic measures of some rows of live bytes, over all their dumps."""

    def __init__(self, live: Floats, sampling: SamplingNoise) -> None:
        self.live, self.sampling, self.steps = live, sampling, np.diff(live)
        self.floor = np.minimum.accumulate(live[:, ::-1], axis=1)[:, ::-1]
        self.floor_steps = np.diff(self.floor)
        self.growth = self.floor[:, -1] - self.floor[:, 0]
        by_falls = (np.minimum(self.steps, 0) ** 2).mean(axis=1)
        self.noise = np.sqrt(sampling.variances)
        self.usual_fall = np.sqrt(by_falls)
        self.deviation = np.sqrt(np.maximum(sampling.variances, by_falls))
        self.least_real_gain = np.maximum(
            _DEVIATIONS * self.deviation, FEWEST_SAMPLES * sampling.size
        )
        first, middle, last = (part.mean(axis=1) for part in np.array_split(live, 3, axis=1))
        self.is_real = last - first > _DEVIATIONS * self.deviation
        self.is_real &= self.growth >= FEWEST_SAMPLES * sampling.size
        self.swings = ~self.is_real & (by_falls > 4 * sampling.variances)

        step_count = self.steps.shape[1]
        self.is_sudden = self.floor_steps.max(axis=1) > _DOMINANT_SHARE * self.growth
        self.is_sudden |= (self.floor_steps > 0).sum(axis=1) < min(3, step_count)
        tail = -(-step_count // 3)
        tail_gain = self.floor[:, -1] - self.floor[:, -1 - tail]
        self.has_slowed = tail_gain < SLOWEST_TAIL * self.growth * tail / step_count
        self.has_slowed |= last - middle <= _DEVIATIONS / 2 * self.deviation
        self.keeps_rising = self.is_real & ~self.is_sudden & ~self.has_slowed

    @property
    def quiet_count(self) -> NDArray[np.intp]:
        """The number of dumps since each row's floor last rose."""
        counts: NDArray[np.intp] = np.argmax(self.floor_steps[:, ::-1] > 0, axis=1)
        return counts

    def falls(self, deviations: float) -> Flags:
        """Return which steps are falls by more than that many deviations of sampling."""
        falls: Flags = -self.steps > deviations * self.noise[:, None]
        return falls

    def pace(self, start: int, share: float) -> Floats:
        """Return by how many deviations the later gain exceeds a share of the earlier gain.

        The two gains are those in the halves of the dumps from `start` on.
        """
        if not (half := (self.steps.shape[1] - start) // 2):
            return np.zeros(len(self.live))
        steps = self.steps[:, -2 * half :]
        earlier, later = steps[:, :half].sum(axis=1), steps[:, half:].sum(axis=1)
        by_sampling = self.sampling.size * (np.abs(later) + share**2 * np.abs(earlier))
        by_unevenness = half * (1 + share**2) * (np.diff(steps) ** 2).mean(axis=1) / 2
        deviations = np.sqrt(np.maximum(by_sampling, by_unevenness))
        paces: Floats = (later - share * earlier) / np.maximum(deviations, 1e-9)
        return paces

    def of_dumps(self, dumps: slice) -> "Trend":
        return Trend(self.live[:, dumps], self.sampling)
