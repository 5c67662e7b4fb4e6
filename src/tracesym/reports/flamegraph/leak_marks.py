"""Finding which of a flame graph's stacks `leaks` calls leaks."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tracesym.base.errors import NoProfileError, UsageError
from tracesym.core import rows as loops
from tracesym.core.ragged import Ints, Ragged, columns_of
from tracesym.model.kinds import Kind
from tracesym.model.labels import PROCESS, process_name
from tracesym.model.notices import Notice
from tracesym.model.numbering import Numbering
from tracesym.model.profile import Location, Profile
from tracesym.profiles.filters import compiled
from tracesym.profiles.selection import Choices, only
from tracesym.reports.diff import stable_name
from tracesym.reports.leaks.growth import Verdict
from tracesym.reports.leaks.heaps import selected_heaps
from tracesym.reports.leaks.history import with_hidden
from tracesym.reports.leaks.ranking import Growth, native_leaks
from tracesym.reports.leaks.report import leaks, native_histories
from tracesym.symbolized import Symbolized

NO_LEAK = -1
_MOST_LISTED = 200


class LeakMarks:
    """The leaks of a heap. Only hashes of their stacks are kept, to save memory."""

    def __init__(self, source: Symbolized, kind: Kind, choices: Choices) -> None:
        self._entries: list[Growth | None] = []
        """Every leak. A native leak that is too slow to be listed has no entry."""
        self._location_numbers: Numbering[object] = Numbering()
        self._stacks: list[tuple[str, Ints, Ints]] = []
        """For each native heap: its process, the hashes of its leaking stacks, and their leaks."""
        self.notices: tuple[Notice, ...] = ()
        try:
            if kind is Kind.HEAP:
                self._find_native(source, choices | {"kind": kind})
            else:
                found = leaks(source, **choices | {"kind": kind})
                self._entries = [it for it in found.entries if it.verdict is Verdict.LEAK]
        except (UsageError, NoProfileError) as error:
            self.notices = (Notice("leaks-not-marked", f"No leak is marked: {error}"),)
        self.count = len(self._entries)
        known = ((index, entry) for index, entry in enumerate(self._entries) if entry)
        self._listed = dict(sorted(known, key=lambda it: -it[1].bytes_per_minute)[:_MOST_LISTED])
        self.listed = list(self._listed.values())

    def of_samples(self, profile: Profile) -> Ints:
        """For each sample, return its leak's index in `listed`.

        An unlisted leak gets `len(listed)`, and a sample that does not leak gets NO_LEAK.
        """
        marks = np.full(len(profile.stacks), NO_LEAK, np.int32)
        if profile.kind is Kind.JAVA_HEAP:
            for index, entry in reversed(list(enumerate(filter(None, self._entries)))):
                marks[_are_held_as(entry, profile)] = index
        elif self._stacks:
            hashes = self._hashes(profile.locations, profile.stacks)
            titles = np.array(list(map(PROCESS.title, profile.label_sets)))
            for title, leaking, indexes in self._stacks:
                rows = np.flatnonzero(
                    np.isin(hashes, leaking) & (titles == title)[profile.label_rows]
                )
                order = np.argsort(leaking)
                marks[rows] = indexes[order[leaking.searchsorted(hashes[rows], sorter=order)]]
        listed_indexes = np.full(self.count, len(self.listed), np.int32)
        listed_indexes[list(self._listed)] = np.arange(len(self.listed))
        marks[marks != NO_LEAK] = listed_indexes[marks[marks != NO_LEAK]]
        return marks

    def _find_native(self, source: Symbolized, choices: Choices) -> None:
        heaps, hide = selected_heaps(source.trace, choices), compiled("hide", choices.get("hide"))
        for history in native_histories(
            heaps, source.table, only(choices, choices.keys() - {"hide"})
        ):
            shown = with_hidden(history, hide) if hide else history
            if found := list(native_leaks(shown, _MOST_LISTED)):
                rows = Ragged.from_lists([its_rows for _, its_rows in found])
                hashes = self._hashes(shown.locations, shown.stacks)[rows.entries]
                indexes = np.repeat(len(self._entries) + np.arange(len(found)), rows.lengths)
                self._stacks.append((PROCESS.title(history.owner), hashes, indexes))
                self._entries += [entry for entry, _ in found]

    def _hashes(self, locations: Sequence[Location], stacks: Ragged) -> Ints:
        is_used = np.zeros(len(locations), bool)
        is_used[stacks.entries] = True
        numbers = np.zeros(len(locations), np.int32)
        numbers[is_used] = [
            self._location_numbers[_merge_key(locations[it])]
            for it in np.flatnonzero(is_used).tolist()
        ]
        hashes = np.zeros(len(stacks), np.uint64)
        for rows, block in stacks.blocks():
            renumbered = Ragged(block.offsets, numbers[block.entries])
            loops.hash_rows(*columns_of(renumbered), hashes[rows].data)
        return hashes


def _merge_key(location: Location) -> object:
    """`leaks` adds up the stacks that have the same source lines, and so must the marks."""
    if any(line.line for line in location.lines):
        return tuple(line[:3] for line in location.lines)
    names = tuple(line.function for line in location.lines)
    return location.mapping and location.mapping.path, location.rel_pc, names


def _are_held_as(entry: Growth, profile: Profile) -> Ints:
    """Return the rows of the paths that contain a leaking class, and the class that holds it."""
    names = np.array([stable_name(it, it.lines[0]) for it in profile.locations])

    def have(classes: set[str]) -> NDArray[np.bool_]:
        return profile.stacks.sums(np.isin(names, [*classes])[profile.stacks.entries]) > 0

    holders = {path.steps[path.cut or 0].java_class for path in entry.paths}
    is_own = np.array(
        [(process_name(it) or entry.process) == entry.process for it in profile.label_sets]
    )
    return np.flatnonzero(have({entry.function}) & have(holders) & is_own[profile.label_rows])
