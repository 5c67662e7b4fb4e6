"""Naming the locations of a profile that was made before its symbols were looked up."""

import re
from dataclasses import replace

from tracesym.java.choice import MapReport
from tracesym.model.frames import Frame, Lines, better
from tracesym.model.profile import Location, Profile, ProfileMapping
from tracesym.profiles.finish import with_flags
from tracesym.profiles.sum import ProfileSum
from tracesym.symbols.coverage import Coverage, measure
from tracesym.symbols.session import Session, lines_in

_ART_SUFFIX = re.compile(r" \[common-frame(-interp)?\]$|$")


def with_symbols(profile: Profile, session: Session, maps: MapReport) -> tuple[Profile, Coverage]:
    frames = [_frame(location, number) for number, location in enumerate(profile.locations)]
    pairs = list(zip(frames, profile.locations, strict=True))
    known = {frame: each.lines for frame, each in pairs if any(line.line for line in each.lines)}
    found = lines_in(resolved := session.resolve(frames))
    found |= {frame: better(found.get(frame, ()), lines) for frame, lines in known.items()}
    found = {frame: session.source_map.apply(lines) for frame, lines in found.items()}
    locations = [each._replace(lines=_renamed(each, found.get(frame))) for frame, each in pairs]
    by_mapping: dict[ProfileMapping, list[Lines]] = {mapping: [] for mapping in profile.mappings}
    for each in locations:
        if each.mapping:
            by_mapping[each.mapping].append(each.lines)
    flagged = {m: with_flags(m, lines) if m.recorded else m for m, lines in by_mapping.items()}
    locations = [
        each._replace(mapping=each.mapping and flagged[each.mapping]) for each in locations
    ]
    total = ProfileSum()  # Locations that differed only in their old names are now one.
    total.add(replace(profile, mappings=list(flagged.values()), locations=locations))

    shares = dict(zip(frames, profile.location_shares().tolist(), strict=True))
    return total.profile(), measure(
        resolved, shares, {f for f in frames if not (f.name or f in found)}, maps
    )


def _frame(location: Location, number: int) -> Frame:
    """The number keeps apart locations that share an address, as Java frames may."""
    name = location.lines[-1].system_name or location.lines[-1].function if location.lines else ""
    if location.mapping and location.mapping.recorded:
        return Frame(location.mapping.recorded, location.rel_pc, name, line=number)
    return Frame(None, 0, name, line=number)  # Nothing can be looked up for it.


def _renamed(location: Location, lines: Lines | None) -> Lines:
    if not lines or lines is location.lines or not location.lines:
        return lines or location.lines
    suffix = match[0] if (match := _ART_SUFFIX.search(location.lines[-1].function)) else ""
    return tuple(
        line._replace(function=line.function.removesuffix(suffix) + suffix) for line in lines
    )
