"""Keeping samples and hiding frames by name, as pprof's -focus, -ignore and -hide do."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracesym.base.errors import UsageError
from tracesym.base.phrases import Arguments, Phrase
from tracesym.core.ragged import Ragged
from tracesym.model.frames import Line, Lines
from tracesym.model.profile import Locations, Profile, is_kernel


class Filters(NamedTuple):
    focus: re.Pattern[str] | None
    ignore: re.Pattern[str] | None
    hide: re.Pattern[str] | None
    kernel: bool


def compiled(argument: str, pattern: object) -> re.Pattern[str] | None:
    try:
        return re.compile(pattern) if pattern else None  # type: ignore[call-overload]
    except re.error as error:
        given = Arguments({argument: pattern})
        raise UsageError(Phrase(given, f" is no regular expression: {error}")) from None


def filtered(profile: Profile, filters: Filters) -> Profile:
    """Samples are chosen before any frame is hidden. One with no frame left is dropped."""
    if filters == (None, None, None, True):
        return profile
    locations, stacks = Locations.of(profile.locations), profile.stacks
    is_kept = stacks.lengths > 0
    if filters.focus:
        is_kept &= stacks.sums(_match(locations, filters.focus)[stacks.entries]) > 0
    if filters.ignore:
        is_kept &= stacks.sums(_match(locations, filters.ignore)[stacks.entries]) == 0
    is_hidden = np.zeros(len(locations), bool)
    if filters.hide:
        is_hit, lines = _match(locations, filters.hide), _without(locations.lines, filters.hide)
        is_hidden = _in_mappings(locations, filters.hide) | (
            is_hit & ~np.fromiter(map(bool, lines), bool)
        )
        profile = replace(profile, locations=replace(locations, lines=lines))
    if not filters.kernel:
        is_hidden |= np.array(list(map(is_kernel, locations.mappings)), bool)[
            locations.mapping_rows
        ]
    if is_hidden.any():
        is_shown = ~is_hidden[stacks.entries]
        profile = replace(
            profile, stacks=Ragged.from_lengths(stacks.sums(is_shown), stacks.entries[is_shown])
        )
    return _without_unused(profile.take(np.flatnonzero(is_kept & (profile.stacks.lengths > 0))))


def _match(locations: Locations, pattern: re.Pattern[str]) -> NDArray[np.bool_]:
    """A function, a source file or the library's path may match."""
    is_hit = _tester(pattern)
    by_line = [any(map(is_hit, lines)) for lines in locations.lines]
    matches: NDArray[np.bool_] = np.array(by_line, bool) | _in_mappings(locations, pattern)
    return matches


def _in_mappings(locations: Locations, pattern: re.Pattern[str]) -> NDArray[np.bool_]:
    are_hit = [bool(mapping and pattern.search(mapping.path)) for mapping in locations.mappings]
    is_hit: NDArray[np.bool_] = np.array(are_hit, bool)[locations.mapping_rows]
    return is_hit


def _without(every: list[Lines], pattern: re.Pattern[str]) -> list[Lines]:
    is_hit = _tester(pattern)
    return list(map(cache(lambda lines: tuple(line for line in lines if not is_hit(line))), every))


def _tester(pattern: re.Pattern[str]) -> Callable[[Line], bool]:
    search = cache(lambda text: bool(pattern.search(text)))
    return lambda line: search(line.function) or search(line.file)


def _without_unused(profile: Profile) -> Profile:
    """What was filtered out must not stay behind in a file that is shared."""
    locations = Locations.of(profile.locations)
    return replace(profile, locations=locations.take(profile.stacks.compact(len(locations))))
