"""Putting a trace's stacks and a symbol table together into a profile."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tracesym.java.stacks import Sites, annotate, fold_outlines
from tracesym.model.frames import Frame, Lines, Mapping
from tracesym.model.profile import Label, Labels, Location, ProfileMapping
from tracesym.model.ragged import Ints, Ragged
from tracesym.model.recordings import Process
from tracesym.model.trace import Trace, unix_time
from tracesym.profiles.refinement import short_lines
from tracesym.profiles.selection import Selection
from tracesym.symbols.table import SymbolTable


class Code(NamedTuple):
    """The part of a profile that says where its samples were taken."""

    mappings: list[ProfileMapping]
    locations: list[Location]
    stacks: Ragged


class Assembler:
    """Holds what all the profiles of one selection share."""

    def __init__(self, trace: Trace, table: SymbolTable, selection: Selection) -> None:
        self.trace = trace
        self.deobfuscator = table.java
        self._table = table
        self._selection = selection

    @cached_property
    def canonical_stacks(self) -> Ints:
        """For each stack, the first that has the same frames: a writer may give one several ids."""
        return self.trace.stack_table.stacks.first_equal_rows()

    def code(self, stack_indexes: Ints, processes: Collection[Process]) -> Code:
        tables = self.trace.stack_table
        stacks = tables.stacks.take(stack_indexes)
        frames = [tables.frames[index] for index in stacks.compact(len(tables.frames)).tolist()]
        sites = Sites(stacks, frames, [self._table.get(frame) for frame in frames])
        sites = fold_outlines(sites, self.deobfuscator)
        if self._selection.names == "short":
            sites = sites._replace(lines=list(map(short_lines, sites.lines)))
        stacks, frames, all_lines = annotate(sites) if self._selection.annotations else sites
        mappings = _describe_mappings(frames, all_lines)
        locations = [
            _location(frame, lines, mappings)
            for frame, lines in zip(frames, all_lines, strict=True)
        ]
        program_names = {process.name.rpartition("/")[2] for process in processes}
        ordered = sorted(mappings, key=lambda mapping: _main_program_first(mapping, program_names))
        return Code(list(dict.fromkeys(mappings[each] for each in ordered)), locations, stacks)

    def comments(self, processes: Iterable[Process]) -> tuple[str, ...]:
        """The notices that concern a profile of these processes."""
        pids = {None, *(process.pid for process in processes)}
        return tuple(f"Warning: {notice}" for notice in self.trace.notices if notice.pid in pids)

    def unix_time(self, trace_time: int) -> int:
        return unix_time(self.trace, trace_time)


def process_labels(process: Process) -> Labels:
    labels = Label("process", process.name or f"pid {process.pid}"), Label("pid", process.pid)
    return (*labels, Label("machine", process.machine_id)) if process.machine_id else labels


def label_rows(counts: Sequence[int]) -> Ints:
    """For runs of samples that each have the next set of labels."""
    return np.repeat(np.arange(len(counts), dtype=np.int32), counts)


def _location(frame: Frame, lines: Lines, mappings: dict[Mapping, ProfileMapping]) -> Location:
    if frame.mapping is None:
        return Location(None, 0, lines)
    mapping = mappings[frame.mapping]
    address = frame.rel_pc - mapping.load_bias - mapping.file_offset + mapping.start
    return Location(mapping, address % 2**64, lines)


def _describe_mappings(
    frames: list[Frame], all_lines: list[Lines]
) -> dict[Mapping, ProfileMapping]:
    by_mapping: dict[Mapping, list[Lines]] = defaultdict(list)
    for frame, lines in zip(frames, all_lines, strict=True):
        if frame.mapping:
            by_mapping[frame.mapping].append(lines)
    described = {}
    for mapping, its_lines in by_mapping.items():
        path, build_id = mapping.library.path, mapping.library.build_id_text
        place = mapping.start, mapping.end, mapping.file_offset or 0
        described[mapping] = with_flags(
            ProfileMapping(path, build_id, *place, recorded=mapping), its_lines
        )
    return described


def with_flags(mapping: ProfileMapping, its_lines: list[Lines]) -> ProfileMapping:
    has_line_numbers = any(line.line for lines in its_lines for line in lines)
    return mapping._replace(
        has_functions=any(its_lines),
        has_filenames=any(line.file for lines in its_lines for line in lines),
        has_line_numbers=has_line_numbers,
        has_inline_frames=has_line_numbers,
    )


def _main_program_first(mapping: Mapping, program_names: set[str]) -> tuple[bool | str | int, ...]:
    library = mapping.library
    return (
        library.is_anonymous,
        library.name not in program_names,
        library.is_system,
        ".so" in library.name,
        library.path,
        mapping.start,
    )
