"""Callstacks regrouped by function, line or library, and the total cost of each group."""

import difflib
import re
from collections.abc import Callable, Collection, Hashable
from contextlib import suppress
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from tracesym.base.errors import UsageError
from tracesym.base.phrases import KERNEL_MARK
from tracesym.core.id_map import first_mentions
from tracesym.core.ragged import Ints, Ragged, first_of_each, only_entries, picked, totals_by_entry
from tracesym.model.frames import Line
from tracesym.model.kinds import Kind
from tracesym.model.line_columns import FILE, FUNCTION, LINE, START_LINE
from tracesym.model.numbering import Numbering
from tracesym.model.profile import Location, Locations, Profile, is_kernel, library_name
from tracesym.objects.demangle import shorten
from tracesym.reports.allocators import is_allocator

_Key = TypeVar("_Key", bound=Hashable)
_Other = TypeVar("_Other", bound=Hashable)
_SITE_FIELDS = [FUNCTION, FILE, LINE, START_LINE]


class Grouped(NamedTuple, Generic[_Key]):
    keys: list[_Key]
    stacks: Ragged
    """Each sample's callstack, with each frame (even an inlined one) as an index into `keys`."""

    def own(self, values: NDArray[Any]) -> NDArray[Any]:
        """Return each group's own cost: the sum of the samples whose leaf frame is in the group."""
        own, filled = np.zeros(len(self.keys), values.dtype), self.stacks.lengths > 0
        np.add.at(own, self.stacks.entries[self.stacks.offsets[:-1][filled]], values[filled])
        return own

    def total(self, values: Ints) -> NDArray[np.int64]:
        """Return each group's total cost. A sample counts once, even if the group recurs in it."""
        return totals_by_entry(self.stacks, values, len(self.keys))

    def regrouped(self, key_of: Callable[[_Key], _Other]) -> "Grouped[_Other]":
        numbers: Numbering[_Other] = Numbering()
        renumbered = np.array([numbers[key_of(key)] for key in self.keys], np.int32)
        return Grouped(list(numbers), Ragged(self.stacks.offsets, renumbered[self.stacks.entries]))


def group(
    profile: Profile, key_of: Callable[[Location, Line | None], _Key], charge_callers: bool = False
) -> Grouped[_Key]:
    """Group a profile's frames by `key_of`, such as by function or by library.

    `key_of` may use a frame's mapping, its `_SITE_FIELDS`, and its address only if it has no line.
    With `charge_callers`, a heap profile's callstacks lose the allocator frames at their leaf end.
    """
    sites, calls = _sites_of(Locations.of(profile.locations))
    stacks = profile.stacks.expanded(calls)
    if charge_callers and profile.kind is Kind.HEAP:
        is_skipped = np.array([is_allocator(*site) for site in sites], bool)
        stacks = Ragged.joined(_from_first_kept(block, is_skipped) for _, block in stacks.blocks())
    numbers: Numbering[_Key] = Numbering()
    key_numbers: Ints = np.array([numbers[key_of(*site)] for site in sites], np.int32)
    return Grouped(list(numbers), Ragged(stacks.offsets, key_numbers[stacks.entries]))


def _sites_of(locations: Locations) -> tuple[list[tuple[Location, Line | None]], Ragged]:
    """Return the distinct sites, and each location's site indexes.

    A site is an unnamed address, or a named line. A line stands for every frame with its mapping
    and its `_SITE_FIELDS`, so its Location has no lines, and the address of only one such frame.
    """
    lines = locations.lines.only(locations.lines.cells[:, FUNCTION] != 0)
    named, is_bare = lines.chains.take(lines.rows), ~lines.are_present
    lengths = named.lengths + is_bare
    holders = np.repeat(np.arange(len(lengths)), lengths)
    cells = np.zeros((len(holders), len(_SITE_FIELDS)), np.int64)
    cells[~is_bare[holders]] = lines.cells[:, _SITE_FIELDS][named.entries]
    bare_addresses = (locations.addresses * is_bare)[holders]
    firsts, kinds = first_of_each(locations.mapping_rows[holders], *cells.T, bare_addresses)
    used, entries = first_mentions(kinds)
    places, texts = holders[firsts[used]], lines.texts
    mappings = picked(locations.mappings, locations.mapping_rows[places])
    rows = zip(
        mappings, locations.addresses[places].tolist(), cells[firsts[used]].tolist(), strict=True
    )
    sites = [
        (
            Location(mapping, address, ()),
            Line(texts[name], texts[file], line, start_line=start) if name else None,
        )
        for mapping, address, (name, file, line, start) in rows
    ]
    return sites, Ragged.from_lengths(lengths, entries)


def function_of(location: Location, line: Line | None) -> str:
    """Return a frame's function name, or `[library]` for an unnamed frame, as pprof does."""
    if line:
        return line.function
    library = library_of(location, line)
    return library if library.startswith("[") and library.endswith("]") else f"[{library}]"


def library_of(location: Location, line: Line | None) -> str:
    return library_name(location)


def line_of(location: Location, line: Line | None) -> str:
    if line is None:
        return f"{library_of(location, line)}+{location.rel_pc:#x}"
    return f"{line.function} {line.file}:{line.line}" if line.file else line.function


def alike_locations(locations: Locations) -> tuple[Locations, Ints]:
    """Merge symbolized frames that differ only in address. Also return each frame's new index."""
    lines = locations.lines
    chains, is_bare = first_mentions(lines.rows)[1], ~lines.have_any(FUNCTION)
    firsts, rows = first_of_each(locations.mapping_rows, chains, locations.addresses * is_bare)
    return locations.take(firsts), rows


def named_lines(location: Location) -> list[Line | None]:
    return [line for line in location.lines if line.function] or [None]


def _from_first_kept(stacks: Ragged, is_skipped: NDArray[np.bool_]) -> Ragged:
    """Drop `is_skipped` frames from each callstack's leaf end, unless that would drop them all."""
    kept_so_far = np.concatenate(([0], np.cumsum(~is_skipped[stacks.entries])))
    before, after = kept_so_far[stacks.offsets[:-1]], kept_so_far[stacks.offsets[1:]]
    stays = kept_so_far[1:] > np.repeat(np.where(after > before, before, -1), stacks.lengths)
    return only_entries(stacks, stays)


def kernel_functions(profile: Profile) -> set[str]:
    """Return the function names that occur only in kernel code."""
    locations = Locations.of(profile.locations)
    in_kernel = np.array(list(map(is_kernel, locations.mappings)), bool)[locations.mapping_rows]

    def names_of(rows: Ints) -> set[str]:
        return {function_of(at, line) for at in locations.take(rows) for line in named_lines(at)}

    kernels = names_of(np.flatnonzero(in_kernel))
    return kernels - names_of(np.flatnonzero(~in_kernel)) if kernels else kernels


def functions_matching(wanted: str, names: Collection[str]) -> set[str]:
    """Return the names that match `wanted` exactly, or else as a regex, or else as a substring."""
    if (exact := wanted.removesuffix(KERNEL_MARK)) in names:
        return {exact}
    found = set()
    with suppress(re.error, OverflowError, RecursionError):
        found = set(filter(re.compile(wanted).search, names))
    if found := found or {name for name in names if wanted in name}:
        return found
    by_short_name = {shorten(name): name for name in names}
    close = difflib.get_close_matches(wanted, by_short_name)
    hint = f"; there are: {', '.join(close)}" if close else ""
    raise UsageError(f"no function with samples matches {wanted}{hint}")
