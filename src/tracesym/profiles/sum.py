"""Adding profiles together."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from tracesym.base import limits
from tracesym.base.errors import InputError
from tracesym.core.ragged import Ints, Ragged, sum_by_key
from tracesym.model.labels import Labels
from tracesym.model.notices import Notice
from tracesym.model.numbering import Numbering
from tracesym.model.profile import Location, Profile, ProfileMapping
from tracesym.profiles.draft import Draft, Site, Sites

_MOST_COMMENTS = 20
_MOST_ALIKE_NOTICES = 20
_SMALLEST_BACKLOG = 1 << 16


class ProfileSum:
    """A running sum of profiles. Its memory grows only with the distinct stacks and labels."""

    def __init__(self) -> None:
        self._first: Profile | None = None
        self._mappings: dict[tuple[object, ...], ProfileMapping] = {}
        self._locations: Numbering[tuple[Location, Site | None]] = Numbering()
        self._label_sets: Numbering[tuple[Labels, Hashable]] = Numbering()
        self._parts: list[tuple[Ragged, Ints, NDArray[np.int64]]] = []
        self._merged_size = self._backlog_size = 0
        self._grand_total = 0.0

    def add(self, profile: Profile, tag: Hashable = None) -> None:
        """Add a profile to the sum. Its samples merge only with those added with an equal `tag`."""
        self.add_draft(Draft.of_finished(profile), tag)

    def add_draft(self, draft: Draft, tag: Hashable = None) -> None:
        profile, sites = draft
        meanings = list(map(profile.meaning_of, profile.sample_types))
        if self._first and meanings != list(map(self._first.meaning_of, self._first.sample_types)):
            both = (self._first, profile)
            ours, theirs = (", ".join(t.name for t in p.sample_types) for p in both)
            raise InputError(f"its sample types are {theirs}, where the others have {ours}")
        grand_total = self._grand_total + float(np.abs(profile.values.astype(float)).sum())
        if self._first and grand_total > limits.TOTAL_COUNT:
            raise InputError("with this profile, the values add up past the limit of 2^62")
        self._grand_total = grand_total
        self._first = _joined_headers(self._first, profile)
        homes = {mapping: self._home(mapping) for mapping in profile.mappings}
        entries = zip(profile.locations, sites.objects(), strict=True)
        numbers = [self._locations[_moved(location, site, homes)] for location, site in entries]
        label_numbers = [self._label_sets[labels, tag] for labels in profile.label_sets]
        labels = np.array(label_numbers, np.int64)
        stacks = Ragged(profile.stacks.offsets, np.array(numbers, np.int32)[profile.stacks.entries])
        self._parts.append((stacks, labels[profile.label_rows], profile.values))
        self._backlog_size += len(stacks) + len(stacks.entries)
        if self._backlog_size > max(self._merged_size, _SMALLEST_BACKLOG):
            self._merge()

    @property
    def tags(self) -> list[Hashable]:
        """The `tag` that was passed to `add` with each label set, in the summed profile's order."""
        return [tag for _, tag in self._label_sets]

    def draft(self) -> Draft:
        return Draft(self.profile(), Sites.of([site for _, site in self._locations]))

    def profile(self) -> Profile:
        assert self._first, "nothing was added"
        stacks, label_rows, values = self._merge()
        final = {_bare(mapping): mapping for mapping in self._mappings.values()}
        places = [
            at._replace(mapping=at.mapping and final[at.mapping]) for at, _ in self._locations
        ]
        return replace(
            self._first,
            mappings=list(final.values()),
            locations=places,
            stacks=stacks,
            values=values,
            label_sets=[labels for labels, _ in self._label_sets],
            label_rows=label_rows,
        )

    def _home(self, mapping: ProfileMapping) -> ProfileMapping:
        """Return the first mapping seen with the same file and layout, at any load address."""
        layout = mapping.file_offset, mapping.limit - mapping.start, mapping.load_bias
        key = mapping.build_id or mapping.path, *layout, mapping.recorded is None
        home = self._mappings.get(key, mapping)
        self._mappings[key] = home._replace(
            has_functions=home.has_functions or mapping.has_functions,
            has_filenames=home.has_filenames or mapping.has_filenames,
            has_line_numbers=home.has_line_numbers or mapping.has_line_numbers,
            has_inline_frames=home.has_inline_frames or mapping.has_inline_frames,
        )
        return _bare(home)

    def _merge(self) -> tuple[Ragged, Ints, NDArray[np.int64]]:
        all_stacks, labels, values = zip(*self._parts, strict=True)
        stacks = Ragged.joined(all_stacks)
        count = len(stacks) or 1
        keys = np.concatenate(labels) * count + stacks.first_equal_rows()
        keys, sums = sum_by_key(keys, np.concatenate(values))
        self._parts = [(stacks := stacks.take(keys % count), keys // count, sums)]
        self._merged_size, self._backlog_size = len(stacks) + len(stacks.entries), 0
        return self._parts[0]


def _bare(mapping: ProfileMapping) -> ProfileMapping:
    return ProfileMapping(*mapping[:5], recorded=mapping.recorded)


def _moved(
    location: Location, site: Site | None, homes: dict[ProfileMapping, ProfileMapping]
) -> tuple[Location, Site | None]:
    if location.mapping is None:
        return location, site
    home = homes[location.mapping]
    address = (location.address - location.mapping.start + home.start) % 2**64
    if site and home.recorded:
        site = site._replace(frame=site.frame._replace(mapping=home.recorded))
    elif site and site.frame.mapping:  # Move a pprof file's frame too, so that processes merge.
        moved = site.frame.mapping._replace(start=home.start, end=home.limit)
        site = site._replace(frame=site.frame._replace(mapping=moved))
    return location._replace(mapping=home, address=address), site


def _joined_headers(total: Profile | None, profile: Profile) -> Profile:
    """Merge two profiles' metadata. The samples are left out, so that their memory can be freed."""
    if total is None:
        none = np.zeros(0, np.int64)
        empty = Ragged.from_lists([])
        return replace(
            profile, locations=(), stacks=empty, values=none, label_rows=none, timeline=None
        )
    ours, theirs = total.provenance, profile.provenance
    return replace(
        total,
        period=max(total.period, profile.period),
        time_nanos=min(filter(None, (total.time_nanos, profile.time_nanos)), default=0),
        duration_nanos=total.duration_nanos + profile.duration_nanos,
        comments=tuple(dict.fromkeys(total.comments + profile.comments))[:_MOST_COMMENTS],
        provenance=ours and theirs and ours.plus(theirs),
        notices=_abridged(total.notices + profile.notices),
    )


def _abridged(notices: tuple[Notice, ...]) -> tuple[Notice, ...]:
    """Keep the first few warnings per code and process, which is enough for a pass/fail check."""
    alike = defaultdict(list)
    for notice in dict.fromkeys(notices):
        alike[notice.code, notice.process, notice.invalidates_totals].append(notice)
    return tuple(notice for group in alike.values() for notice in group[:_MOST_ALIKE_NOTICES])
