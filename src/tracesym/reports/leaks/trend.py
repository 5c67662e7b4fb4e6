"""Statistics on how live bytes change over a series of heap dumps.

Every array has a row for each callstack. A row's floor at a dump is its minimum from that dump
on. Only the floor can be a leak, since the bytes above the floor are freed later.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

FEWEST_SAMPLES = 5
SLOWEST_TAIL = 0.3
"""A leak must keep this share of its average growth rate in the last third of the heap dumps."""
_DEVIATIONS = 4
_DOMINANT_SHARE = 0.67

Floats: TypeAlias = NDArray[np.float64]
Flags: TypeAlias = NDArray[np.bool_]


class SamplingNoise(NamedTuple):
    size: int
    """The bytes that one sample stands for, or 0 if every allocation was recorded."""
    variances: Floats
    """The variance of each callstack's live bytes that sampling alone would cause."""

    def capped_by(self, live: Floats) -> "SamplingNoise":
        """Cap each callstack's sampling variance at the Poisson variance of its mean live bytes."""
        return self._replace(variances=np.clip(self.size * live.mean(axis=1), 0, self.variances))


class Trend:
    """Statistics on each callstack's live bytes across heap dumps, such as growth and noise."""

    def __init__(self, live: Floats, sampling: SamplingNoise) -> None:
        self.live, self.sampling, self.steps = live, sampling, np.diff(live)
        self.floor = np.minimum.accumulate(live[:, ::-1], axis=1)[:, ::-1]
        self.floor_steps = np.diff(self.floor)
        self.growth = self.floor[:, -1] - self.floor[:, 0]
        by_falls = (np.minimum(self.steps, 0) ** 2).mean(axis=1)
        self.noise = np.sqrt(sampling.variances)
        self.usual_fall = np.sqrt(by_falls)
        self.deviation = np.sqrt(np.maximum(sampling.variances, by_falls))
        least_sampled = FEWEST_SAMPLES * sampling.size
        self.least_real_gain = np.maximum(_DEVIATIONS * self.deviation, least_sampled)
        first, middle, last = (part.mean(axis=1) for part in np.array_split(live, 3, axis=1))
        self.is_real = last - first > _DEVIATIONS * self.deviation
        self.is_real &= self.growth >= least_sampled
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
        """The number of heap dumps since each callstack last gained bytes that it never frees."""
        counts: NDArray[np.intp] = np.argmax(self.floor_steps[:, ::-1] > 0, axis=1)
        return counts

    def falls(self, deviations: float) -> Flags:
        """Return where live bytes drop between dumps by over `deviations` times sampling noise."""
        falls: Flags = -self.steps > deviations * self.noise[:, None]
        return falls

    def pace(self, start: int, share: float) -> Floats:
        """Split the heap dumps from `start` on in half, and compare the halves' growth in bytes.

        Return (later growth - `share` * earlier growth), in standard deviations.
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
