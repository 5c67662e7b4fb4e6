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
    by_mapping: dict[ProfileMapping | None, list[Lines]] = defaultdict(list)
    for location in locations:
        by_mapping[location.mapping].append(location.lines)
    flagged = {mapping: _flagged(mapping, by_mapping[mapping]) for mapping in profile.mappings}
    profile = replace(
        profile,
        mappings=list(flagged.values()),
        locations=[Location(at.mapping and flagged[at.mapping], *at[1:]) for at in locations],
    )
    return part_of(profile, Choices(names=choices.get("names", "full")))


def with_symbols(draft: Draft, session: Session, r8_maps: MapReport) -> tuple[Draft, Coverage]:
    """For a draft that was made before its symbols were looked up."""
    frames = dict.fromkeys(site.frame for site in draft.sites if site)
    found = lines_in(resolutions := session.resolve(list(frames)))
    locations, unnamed, shares = [], set(), dict.fromkeys(frames, 0.0)
    weights = draft.profile.location_shares().tolist()
    for location, site, weight in zip(draft.profile.locations, draft.sites, weights, strict=True):
        lines = location.lines
        if site and not site.is_renamed:
            lines = better(found.get(site.frame, ()), lines)
        locations.append(location._replace(lines=session.source_map.apply(lines)))
        if site:
            shares[site.frame] += weight
        if site and not lines:
            unnamed.add(site.frame)
    profile = replace(draft.profile, locations=locations)
    coverage = measure(resolutions, shares, unnamed, r8_maps)
    percent = profile.named_percent() if any(weights) else 100.0
    return Draft(profile, draft.sites), replace(coverage, percent=percent)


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
