"""Giving a draft its final names. Every profile of a trace, or of many, passes through here."""

from collections import defaultdict
from dataclasses import replace

from tracesym.java.choice import MapReport
from tracesym.java.stacks import with_art_suffixes
from tracesym.model.frames import Lines, better
from tracesym.model.profile import Location, Profile, ProfileMapping
from tracesym.profiles.draft import Draft
from tracesym.profiles.selection import Choices, part_of
from tracesym.symbols.coverage import Coverage, measure
from tracesym.symbols.session import Session, lines_in


def finish(draft: Draft, choices: Choices) -> Profile:
    """The draft is used up: its stacks may be renumbered in place."""
    profile = draft.profile
    stacks, locations = profile.stacks, profile.locations
    if choices.get("annotations", True):
        frames = [site and site.frame for site in draft.sites]
        locations = with_art_suffixes(stacks, locations, frames)
    by_mapping: dict[ProfileMapping | None, list[int]] = defaultdict(list)
    for index, location in enumerate(locations):
        by_mapping[location.mapping].append(index)
    locations, mappings = list(locations), []
    for mapping in profile.mappings:
        indexes = by_mapping[mapping]
        its_locations = [locations[index] for index in indexes]
        final, shift = _enclosing(mapping, [location.address for location in its_locations])
        mappings.append(final := _flagged(final, [location.lines for location in its_locations]))
        for index, (_, address, lines, is_folded) in zip(indexes, its_locations, strict=True):
            locations[index] = Location(final, (address + shift) % 2**64, lines, is_folded)
    profile = replace(profile, mappings=mappings, locations=locations)
    return part_of(profile, Choices(names=choices.get("names", "full")))


def with_symbols(draft: Draft, session: Session, r8_maps: MapReport) -> tuple[Draft, Coverage]:
    """For a draft that was made before its symbols were looked up."""
    frames = dict.fromkeys(site.frame for site in draft.sites if site)
    found = lines_in(resolutions := session.resolve(list(frames)))
    locations, unnamed, shares = [], set(), dict.fromkeys(frames, 0.0)
    with_lines = set()
    weights = draft.profile.location_shares().tolist()
    for location, site, weight in zip(draft.profile.locations, draft.sites, weights, strict=True):
        lines = location.lines
        if site and not site.is_renamed:
            lines = better(found.get(site.frame, ()), lines)
        locations.append(location._replace(lines=session.source_map.apply(lines)))
        if site:
            shares[site.frame] += weight
        if site and lines and lines[0].line:
            with_lines.add(site.frame)
        if site and not lines:
            unnamed.add(site.frame)
    profile = replace(draft.profile, locations=locations)
    circumstances = session.circumstances(resolutions)
    coverage = measure(resolutions, shares, unnamed, r8_maps, circumstances, with_lines)
    percent = profile.named_percent() if any(weights) else 100.0
    return Draft(profile, draft.sites), replace(coverage, percent=percent)


def _enclosing(mapping: ProfileMapping, addresses: list[int]) -> tuple[ProfileMapping, int]:
    """pprof wants every address inside its mapping. Gives one such, and how far they move.

    A trace's need not fit: its offset or its bias may be unknown. Each `rel_pc` stays as it is.
    """
    if not (mapping.recorded and addresses):
        return mapping, 0
    start, shift = mapping.start, 0
    if min(addresses) < start or max(addresses) - start >= 2**62:
        to_rel_pc = mapping.file_offset + mapping.load_bias - start
        rel_pcs = [(address + to_rel_pc) % 2**64 for address in addresses]
        start = start if start + max(rel_pcs) < 2**64 - 1 else 0
        addresses, shift = [start + rel_pc for rel_pc in rel_pcs], start + to_rel_pc
        recorded = mapping.recorded._replace(load_bias=0)
        mapping = mapping._replace(start=start, file_offset=0, recorded=recorded)
    return mapping._replace(limit=min(max(mapping.limit, max(addresses) + 1), 2**64 - 1)), shift


def _flagged(mapping: ProfileMapping, its_lines: list[Lines]) -> ProfileMapping:
    if not mapping.recorded:
        return mapping
    has_line_numbers = any(line.line for lines in its_lines for line in lines)
    return mapping._replace(
        has_functions=any(its_lines),
        has_filenames=any(line.file for lines in its_lines for line in lines),
        has_line_numbers=has_line_numbers,
        has_inline_frames=has_line_numbers,
    )
