"""The restricted kind of profile that R's `profile::read_pprof` accepts."""

from dataclasses import replace

import numpy as np

from tracesym.base.errors import UsageError
from tracesym.core.ragged import Ragged
from tracesym.model.profile import SAMPLE_COUNT, Profile

_LARGEST_R_INTEGER = 2**31 - 1
_MOST_PIECES = 1 << 24


def for_r(profile: Profile, sample_type: str | None = None) -> Profile:
    """Return a profile for R: one `samples` column of positive int32s, and no inlined lines.

    Each inlined call becomes a location of its own. The values come from `sample_type` if given,
    or else from `samples` if the profile has that column, or else from the default sample type.
    """
    is_counted = sample_type is None and SAMPLE_COUNT in profile.sample_types
    chosen = SAMPLE_COUNT if is_counted else profile.sample_type(sample_type)
    values = profile.column(chosen.name)
    if (values < 0).any():
        raise UsageError(f"R takes no negative values, and {chosen.name} has some")
    # A value too large for R is split over several samples. A sample of value 0 is dropped.
    pieces = -(-values // _LARGEST_R_INTEGER)
    if pieces.sum() - len(pieces) > _MOST_PIECES:
        raise UsageError(f"{chosen.name} is past the limit of 2^55 that R's form can hold")
    rows = np.repeat(np.arange(len(values)), pieces)
    split = np.full(len(rows), _LARGEST_R_INTEGER)
    split[np.cumsum(pieces)[pieces > 0] - 1] = (values[pieces > 0] - 1) % _LARGEST_R_INTEGER + 1
    levels = [
        [location._replace(lines=(line,)) for line in location.lines] or [location]
        for location in profile.locations
    ]
    sizes = np.array([len(level) for level in levels], np.int64)
    profile = profile.take(rows)
    note = () if chosen == SAMPLE_COUNT else (f"The samples column holds {chosen.name}.",)
    return replace(
        profile,
        kind=None,
        sample_types=(SAMPLE_COUNT,),
        default_sample_type="",
        locations=[location for level in levels for location in level],
        stacks=profile.stacks.expanded(Ragged.from_lengths(sizes, np.arange(sizes.sum()))),
        values=split[:, None],
        comments=profile.comments + note,
    )
