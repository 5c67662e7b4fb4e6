"""Keeping samples and hiding frames by name, as pprof's -focus, -ignore and -hide do."""

import re
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tracesym.base.errors import UsageError
from tracesym.base.phrases import Arguments, Phrase
from tracesym.core.ragged import Ragged, distinct, only_entries, picked
from tracesym.model.line_columns import FILE, FUNCTION, LineColumns
from tracesym.model.notices import FILTER_UNMATCHED, NO_EFFECT, Notice
from tracesym.model.profile import Locations, Profile, is_kernel
from tracesym.model.provenance import Provenance, digest

_POSIX_CLASS = re.compile(r"(?<!\\)\[:\^?[a-z]+:\]")
PATTERNS = ("focus", "ignore", "hide")
"""The names of the keyword arguments that take regular expressions."""

Patterns: TypeAlias = tuple[re.Pattern[str], ...]
"""The regular expressions of one frame filter, such as `focus`. Any one of them may match."""


class Filters(NamedTuple):
    focus: Patterns
    ignore: Patterns
    hide: Patterns
    kernel: bool


def compiled(argument: str, given: Any) -> Patterns:
    """Compile a filter that was given as one regular expression, or as a list of them."""
    patterns = given if isinstance(given, list | tuple) else [given]
    return tuple(_compiled(argument, pattern) for pattern in patterns if pattern)


def _compiled(argument: str, pattern: str) -> re.Pattern[str]:
    given = Arguments({argument: pattern})
    if _POSIX_CLASS.search(str(pattern)):  # Python would misread a POSIX character class.
        raise UsageError(Phrase(given, " has a POSIX class; write a range such as [A-Za-z]"))
    try:
        return re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise UsageError(Phrase(given, f" is no regular expression: {error}")) from None


def filtered(profile: Profile, filters: Filters) -> Profile:
    """Filter samples by `focus` and `ignore`, then hide frames. Drop samples with no frame left."""
    if filters == ((), (), (), True):
        return profile
    locations, stacks = Locations.of(profile.locations), profile.stacks
    is_kept, notices = stacks.lengths > 0, []
    earlier = profile.provenance or Provenance()
    for key in PATTERNS:
        has_any_match = np.zeros(len(stacks), bool)
        for pattern in getattr(filters, key):
            has_match = stacks.sums(_match(locations, pattern)[stacks.entries]) > 0
            has_any_match |= has_match
            # A profile that was saved with this same filter has nothing left for it to match.
            is_spent = key != "focus" and digest(key, pattern.pattern) in earlier.filters
            if not has_match.any() and not is_spent:
                notices.append(unmatched(key, pattern))
        if key == "focus" and filters.focus:
            is_kept &= has_any_match
        elif key == "ignore":
            is_kept &= ~has_any_match
    if not filters.kernel and not any(map(is_kernel, profile.mappings)):
        message = Phrase(Arguments(kernel=False), " has no effect: no frame is the kernel's.")
        notices.append(Notice(NO_EFFECT, message))
    locations, stacks = hidden(locations, stacks, filters.hide, filters.kernel)
    profile = replace(
        profile,
        locations=locations,
        stacks=stacks,
        notices=(*profile.notices, *notices),
        provenance=profile.provenance and _with_filters(profile.provenance, filters),
    )
    return _without_unused(profile.take(np.flatnonzero(is_kept & (stacks.lengths > 0))))


def hidden(
    locations: Locations, stacks: Ragged, patterns: Patterns, kernel: bool = True
) -> tuple[Locations, Ragged]:
    """Remove the frames that match `patterns`, and kernel frames too unless `kernel` is set."""
    is_hidden = np.zeros(len(locations), bool)
    for pattern in patterns:
        is_hit = _hits(locations.lines, pattern)
        lines = locations.lines.only(~is_hit)
        is_hidden |= _in_mappings(locations, pattern)
        is_hidden |= locations.lines.have(is_hit) & ~lines.are_present
        locations = replace(locations, lines=lines)
    if not kernel:
        are_kernels = np.array(list(map(is_kernel, locations.mappings)), bool)
        is_hidden |= are_kernels[locations.mapping_rows]
    if is_hidden.any():
        stacks = only_entries(stacks, ~is_hidden[stacks.entries])
    return locations, stacks


def unmatched(key: str, pattern: re.Pattern[str]) -> Notice:
    message = Phrase(Arguments({key: pattern.pattern}), " matches no frame.")
    fix = "Correct it, or pass the symbols if its frames have no name."
    if "(" in pattern.pattern:
        fix += " In a regular expression, write \\( for a parenthesis."
    return Notice(FILTER_UNMATCHED, message, fix, invalidates_totals=key == "focus")


def matches_any(locations: Locations, pattern: re.Pattern[str]) -> bool:
    return bool(_match(locations, pattern).any())


def _with_filters(provenance: Provenance, filters: Filters) -> Provenance:
    digests = {digest(key, it.pattern) for key in PATTERNS for it in getattr(filters, key)}
    if not filters.kernel:
        digests.add(digest("kernel", "false"))
    return provenance.narrowed("filters", digests)


def _match(locations: Locations, pattern: re.Pattern[str]) -> NDArray[np.bool_]:
    """Return whether each location's function, source file or library path matches."""
    lines = locations.lines
    return lines.have(_hits(lines, pattern)) | _in_mappings(locations, pattern)


def _in_mappings(locations: Locations, pattern: re.Pattern[str]) -> NDArray[np.bool_]:
    are_hit = [bool(mapping and pattern.search(mapping.path)) for mapping in locations.mappings]
    is_hit: NDArray[np.bool_] = np.array(are_hit, bool)[locations.mapping_rows]
    return is_hit


def _hits(lines: LineColumns, pattern: re.Pattern[str]) -> NDArray[np.bool_]:
    """Return whether `pattern` matches the function or file of each source line in `lines`."""
    is_hit = np.zeros(len(lines.texts), bool)
    used = distinct(lines.compacted().cells[:, [FUNCTION, FILE]])
    is_hit[used] = [bool(pattern.search(text)) for text in picked(lines.texts, used)]
    hits: NDArray[np.bool_] = is_hit[lines.cells[:, FUNCTION]] | is_hit[lines.cells[:, FILE]]
    return hits


def _without_unused(profile: Profile) -> Profile:
    """Drop unused locations, so that filtered-out names do not leak into a shared file."""
    locations = Locations.of(profile.locations)
    return replace(profile, locations=locations.take(profile.stacks.compact(len(locations))))
