"""A profile whose names are not final yet, since its locations still know their frames."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tracesym.base.phrases import Arguments
from tracesym.core.ragged import Ints
from tracesym.java.stacks import fold_outlines
from tracesym.model.frames import Frame, Lines, Mapping
from tracesym.model.labels import PROCESS, Label, Labels
from tracesym.model.profile import Location, Profile, ProfileMapping
from tracesym.model.recordings import HeapDump, Process
from tracesym.model.trace import Trace
from tracesym.model.unwinding import without_false_marks
from tracesym.symbols.table import SymbolTable


class Site(NamedTuple):
    frame: Frame
    is_renamed: bool
    """An R8 map gave it its lines, which no symbol file can better."""


class Draft(NamedTuple):
    profile: Profile
    """Its lines are what is known so far: full, and without ART's suffixes."""
    sites: Sequence[Site | None]
    """For each location. One that stands for no frame, such as a Java class, has None."""

    @staticmethod
    def of_finished(profile: Profile) -> "Draft":
        return Draft(profile, [None] * len(profile.locations))


class Plan(NamedTuple):
    """A profile that is not drafted until it is wanted, since each may be large."""

    arguments: Arguments
    """Those that single it out."""
    draft: Callable[[], Draft]
    dumps: Sequence[HeapDump] = ()
    sampled_stacks: Sequence[Ints] = ()
    """With `dumps`, what goes into it."""


def drafted(profile: Profile, table: SymbolTable, processes: Collection[Process]) -> Draft:
    """`profile` has no locations yet: its stacks index the trace's frames."""
    every = table.trace.stack_table.frames
    stacks = (
        profile.stacks if table.keeps_error_marks else without_false_marks(profile.stacks, every)
    )
    frames = [every[index] for index in stacks.compact(len(every)).tolist()]
    stacks, calls = fold_outlines(stacks, frames, table.java)
    mappings = {mapping: _described(mapping) for mapping in {f.mapping for f in frames} if mapping}
    locations, sites = [], []
    for frame, line in calls:
        renamed = table.java.lines(frame, line)
        sites.append(Site(frame, bool(renamed)))
        locations.append(_location(frame, renamed or table.get(frame), mappings))
    programs = {process.name.rpartition("/")[2] for process in processes}
    in_use = dict.fromkeys(frame.mapping for frame, _ in calls)
    ordered = sorted(filter(None, in_use), key=lambda found: _main_program_first(found, programs))
    listed = [mappings[key] for key in ordered]
    profile = replace(profile, stacks=stacks, locations=locations, mappings=listed)
    return Draft(profile, sites)


def warnings_for(trace: Trace, processes: Iterable[Process]) -> tuple[str, ...]:
    """The notices that concern a profile of these processes, as its comments."""
    pids = {None, *(process.pid for process in processes)}
    return tuple(f"Warning: {notice}" for notice in trace.notices if notice.pid in pids)


def process_labels(process: Process) -> Labels:
    labels = PROCESS.labels(process.name, process.pid)
    return (*labels, Label("machine", process.machine_id)) if process.machine_id else labels


def label_rows(counts: Sequence[int]) -> Ints:
    """For runs of samples that each have the next set of labels."""
    return np.repeat(np.arange(len(counts), dtype=np.int32), counts)


def _described(mapping: Mapping) -> ProfileMapping:
    path, build_id = mapping.library.path, mapping.library.build_id_text
    place = mapping.start, mapping.end, mapping.file_offset or 0
    return ProfileMapping(path, build_id, *place, recorded=mapping)


def _location(frame: Frame, lines: Lines, mappings: dict[Mapping, ProfileMapping]) -> Location:
    if frame.mapping is None:
        return Location(None, 0, lines)
    mapping = mappings[frame.mapping]
    address = frame.rel_pc - frame.mapping.load_bias - mapping.file_offset + mapping.start
    return Location(mapping, address % 2**64, lines)


def _main_program_first(mapping: Mapping, program_names: set[str]) -> tuple[bool | str | int, ...]:
    library = mapping.library
    return (
        library.is_anonymous or library.is_pseudo,
        library.name not in program_names,
        "." in library.name,
        library.is_system,
        library.path,
        mapping.start,
    )
