"""Giving a profile its final function names and mappings. Every profile from a trace needs this."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from tracesym.core.ragged import groups
from tracesym.java.choice import MapReport
from tracesym.java.stacks import with_art_suffixes
from tracesym.model.line_columns import FILE, LINE
from tracesym.model.profile import Locations, Profile, ProfileMapping
from tracesym.profiles.draft import Draft
from tracesym.profiles.selection import FINISHING, Choices, only, part_of
from tracesym.symbols.coverage import Coverage
from tracesym.symbols.session import Session


def finish(draft: Draft, choices: Choices) -> Profile:
    """Give a Draft its final names and apply filters. Its stacks may change, so do not reuse it."""
    profile = draft.profile
    locations = Locations.of(profile.locations)
    if choices.get("annotations", True):
        locations = with_art_suffixes(profile.stacks, locations, draft.sites.frames)
    addresses, lines, finals = locations.addresses.copy(), locations.lines, {}
    have = lines.are_present, lines.have_any(FILE), lines.have_any(LINE)
    for mapping_row, rows in groups(locations.mapping_rows):
        if mapping := locations.mappings[mapping_row]:
            final, shift = _enclosing(mapping, addresses[rows])
            addresses[rows] += np.uint64(shift % 2**64)
            finals[mapping] = _flagged(final, *(bool(has[rows].any()) for has in have))
    mappings = [mapping and finals.get(mapping) for mapping in locations.mappings]
    profile = replace(
        profile,
        mappings=[finals.get(mapping) or _flagged(mapping) for mapping in profile.mappings],
        locations=replace(locations, mappings=mappings, addresses=addresses),
    )
    return part_of(profile, only(choices, FINISHING))


def with_symbols(draft: Draft, session: Session, r8_maps: MapReport) -> tuple[Draft, Coverage]:
    """Symbolize a Draft. Return the new Draft, and a report of how many frames have names."""
    (frames, are_frames, are_renamed), profile = draft.sites, draft.profile
    locations = Locations.of(profile.locations)
    present = np.flatnonzero(locations.lines.are_present)
    known = dict(zip(present.tolist(), locations.lines.take(present), strict=True))
    named = session.name(frames, np.flatnonzero(are_frames), known)
    renamed = np.flatnonzero(are_renamed)  # No symbol file improves on the lines from an R8 map.
    from_maps = session.source_map.apply_to_all(locations.lines.take(renamed))
    lines = named.lines.replaced(renamed, from_maps)
    shares = profile.location_shares()
    profile = replace(profile, locations=replace(locations, lines=lines))
    percent = profile.named_percent() if shares.any() else 100.0
    return Draft(profile, draft.sites), replace(named.coverage(shares, r8_maps), percent=percent)


def _enclosing(
    mapping: ProfileMapping, addresses: NDArray[np.uint64]
) -> tuple[ProfileMapping, int]:
    """Return a mapping that contains the addresses, and the shift to add to them.

    pprof requires every address to lie inside its mapping. A trace's addresses may not, if the
    mapping's offset or load bias is unknown. Each `rel_pc` stays the same.
    """
    if not mapping.recorded:
        return mapping, 0
    start, shift, highest = mapping.start, 0, int(addresses.max())
    if int(addresses.min()) < start or highest - start >= 2**62:
        to_rel_pc = mapping.file_offset + mapping.load_bias - start
        highest_rel_pc = int((addresses + np.uint64(to_rel_pc % 2**64)).max())
        start = start if start + highest_rel_pc < 2**64 - 1 else 0
        highest, shift = start + highest_rel_pc, start + to_rel_pc
        recorded = mapping.recorded._replace(load_bias=0)
        mapping = mapping._replace(start=start, file_offset=0, recorded=recorded)
    return mapping._replace(limit=min(max(mapping.limit, highest + 1), 2**64 - 1)), shift


def _flagged(
    mapping: ProfileMapping,
    has_functions: bool = False,
    has_files: bool = False,
    has_lines: bool = False,
) -> ProfileMapping:
    if not mapping.recorded:
        return mapping
    return mapping._replace(
        has_functions=has_functions,
        has_filenames=has_files,
        has_line_numbers=has_lines,
        has_inline_frames=has_lines,
    )
