"""Drafts: unfinished profiles that keep each location's raw frame, for later symbolization."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracesym.base.phrases import Arguments
from tracesym.core.ragged import Ints, Ragged, first_of_each, groups, picked
from tracesym.java.stacks import fold_outlines
from tracesym.model.frame_table import FrameTable
from tracesym.model.frames import Frame, Mapping
from tracesym.model.kinds import Kind
from tracesym.model.labels import PROCESS, THREAD, Label, Labels
from tracesym.model.notices import Notice
from tracesym.model.profile import Locations, Profile, ProfileMapping
from tracesym.model.recordings import HeapDump, Process
from tracesym.model.trace import Trace
from tracesym.profiles.selection import Choices, of_chosen_processes
from tracesym.symbols.table import SymbolTable


class Site(NamedTuple):
    frame: Frame
    is_renamed: bool
    """The frame's lines came from an R8 map, so no symbol file can improve them."""


class Sites(NamedTuple):
    """The raw frame behind each location of an unfinished profile, stored as columns."""

    frames: FrameTable
    are_frames: NDArray[np.bool_]
    """False for a location that stands for no frame, such as a Java class."""
    are_renamed: NDArray[np.bool_]

    @staticmethod
    def of(sites: Sequence[Site | None]) -> "Sites":
        frames = FrameTable.of(site.frame if site else Frame(None, 0) for site in sites)
        are_renamed = np.array([bool(site and site.is_renamed) for site in sites], bool)
        return Sites(frames, np.array([site is not None for site in sites], bool), are_renamed)

    def objects(self) -> list[Site | None]:
        rows = zip(self.frames, self.are_frames.tolist(), self.are_renamed.tolist(), strict=True)
        return [
            Site(frame, is_renamed) if is_frame else None for frame, is_frame, is_renamed in rows
        ]


class Draft(NamedTuple):
    profile: Profile
    """The profile so far. Its names are not shortened, and lack Android runtime (ART) suffixes."""
    sites: Sites

    @staticmethod
    def of_finished(profile: Profile) -> "Draft":
        rows, never = np.zeros(len(profile.locations), int), np.zeros(len(profile.locations), bool)
        return Draft(profile, Sites(FrameTable.of([Frame(None, 0)]).take(rows), never, never))


class Plan(NamedTuple):
    """A profile that a trace can yield. It may be large, so it is not built until `draft` runs."""

    arguments: Arguments
    """The keyword arguments that would select this profile alone from the trace."""
    draft: Callable[[], Draft]
    owners: Sequence[Labels]
    """The labels of the processes or threads in the profile. May be empty if none was requested."""
    dumps: Sequence[HeapDump] = ()
    sampled_stacks: Sequence[Ints] = ()
    """The heap dumps and the sampled stacks' indexes that the profile will be built from."""


def drafted(profile: Profile, table: SymbolTable, processes: Collection[Process]) -> Draft:
    """Give a profile its locations and mappings. Its stacks must still index the trace's frames."""
    every = table.trace.stack_table.frames
    stacks = profile.stacks
    rows = stacks.compact(len(every))
    stacks, calls, credited = fold_outlines(stacks, every.take(rows), table.java)
    frames, lines = every.take(rows[calls]), table.unrenamed(rows[calls])
    are_renamed, originals = np.zeros(len(frames), bool), []
    if table.java.frames:
        for place, frame in enumerate(frames):
            if original := table.java.lines(frame, credited.get(place)):
                are_renamed[place] = True
                originals.append(original)
    lines = lines.replaced(np.flatnonzero(are_renamed), originals)
    firsts, mapping_rows = first_of_each(frames.mapping_rows)
    used = frames.mapping_rows[firsts]
    mappings = [mapping and _described(mapping) for mapping in picked(frames.mappings, used)]
    shifts = np.array(list(map(_load_shift, mappings)), np.uint64)
    addresses = frames.rel_pcs + shifts[mapping_rows]
    locations = Locations(mappings, mapping_rows, addresses, lines, np.zeros(len(frames), bool))
    programs = {process.name.rpartition("/")[2] for process in processes}
    in_use = filter(None, (mappings[row] for row, _ in groups(mapping_rows)))
    listed = sorted(in_use, key=lambda mapping: _main_program_first(mapping, programs))
    profile = replace(profile, stacks=stacks, locations=locations, mappings=listed)
    return Draft(profile, Sites(frames, np.ones(len(frames), bool), are_renamed))


def stacks_at(rows: Ints, table: SymbolTable, choices: Choices) -> Ragged:
    stack_table = table.trace.stack_table
    if choices.get("all_error_marks"):
        return stack_table.stacks.take(rows)
    return stack_table.whole_stacks(rows)


def notices_for(trace: Trace, kinds: Collection[Kind], choices: Choices) -> tuple[Notice, ...]:
    """Return the trace's warnings about these kinds of profile and the selected processes."""
    return of_chosen_processes((it for it in trace.notices if it.kind in (None, *kinds)), choices)


def process_labels(process: Process) -> Labels:
    labels = PROCESS.labels(process.name, process.pid)
    return (*labels, Label("machine", process.machine_id)) if process.machine_id else labels


def thread_labels(process: Process, tid: int) -> Labels:
    main_thread = process.name.rpartition("/")[2] if tid == process.pid else ""
    thread = THREAD.labels(process.threads.get(tid) or main_thread, tid) if tid else ()
    return *process_labels(process), *thread


def label_rows(counts: Sequence[int]) -> Ints:
    """Return each index `i` repeated `counts[i]` times, to assign samples to their label sets."""
    return np.repeat(np.arange(len(counts), dtype=np.int32), counts)


def _described(mapping: Mapping) -> ProfileMapping:
    path, build_id = mapping.library.path, mapping.library.build_id_text
    place = mapping.start, mapping.end, mapping.file_offset or 0
    return ProfileMapping(path, build_id, *place, recorded=mapping)


def _load_shift(mapping: ProfileMapping | None) -> int:
    """Return the amount to add to a library-relative address to get the address in the process."""
    return (mapping.start - mapping.load_bias - mapping.file_offset) % 2**64 if mapping else 0


def _main_program_first(
    mapping: ProfileMapping, program_names: set[str]
) -> tuple[bool | str | int, ...]:
    library = mapping.library
    return (
        library.is_anonymous or library.is_pseudo,
        library.name not in program_names,
        "." in library.name,
        library.is_system,
        library.path,
        mapping.start,
    )
