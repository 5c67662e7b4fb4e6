"""Turning intern ids into frames and callstacks.

Ids mean something only within a span: on one sequence from one clear to the next, or, in
Android 10's layout, within one chain of packets. An entry may arrive after whatever refers to it,
so a span keeps entries as they came until someone needs a callstack.
"""

from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np

from tracesym._proto import packets_pb2 as pb
from tracesym.core.columns import Columns
from tracesym.core.ragged import Ints, Ragged
from tracesym.model.frames import Frame, Library, Mapping, text_of
from tracesym.model.stack_table import StackTable

REUSED = -1


class IdMap:
    """Intern ids to table indexes, looked up by the million."""

    def __init__(self) -> None:
        self._ids: Ints = np.zeros(0, np.uint64)
        self._indexes: Ints = np.zeros(0, np.int32)

    def update(self, ids: Ints, indexes: Ints) -> None:
        """Give ids their indexes, replacing any that they had."""
        if not len(ids):
            return
        all_ids = np.concatenate((self._ids, ids.astype(np.uint64)))
        order = np.argsort(all_ids, kind="stable")
        all_ids = all_ids[order]
        is_last = np.concatenate((all_ids[1:] != all_ids[:-1], [True]))[: len(all_ids)]
        self._ids = all_ids[is_last]
        self._indexes = np.concatenate((self._indexes, indexes.astype(np.int32)))[order[is_last]]

    def lookup(self, ids: Ints) -> Ints:
        """Each id's index, or -1."""
        if not len(self._ids):
            return np.full(len(ids), -1, np.int32)
        largest = max(int(self._ids[-1]), int(ids.max(initial=0)))
        if largest < 8 * len(ids):  # Writers count up from 1, so a plain table usually pays.
            table = np.full(largest + 1, -1, np.int32)
            table[self._ids.astype(np.intp)] = self._indexes
            return table[ids]
        ids = ids.astype(np.uint64)
        places = np.minimum(np.searchsorted(self._ids, ids), len(self._ids) - 1)
        return np.where(self._ids[places] == ids, self._indexes[places], np.int32(-1))


class IdHistory:
    """What a sequence's ids have meant, over all its spans."""

    def __init__(self) -> None:
        self.frames: dict[int, int] = {}
        """Each frame id's index, or REUSED if it has stood for several frames."""
        self.callstacks = IdMap()
        """Each callstack id's latest index."""
        self.names: dict[int, bytes] = {}
        self.files: dict[int, bytes] = {}
        self.largest_string_id = 0

    def note_strings(self, interned: pb.InternedData) -> None:
        """Symbols refer to these, and count even where the sequence's state is lost."""
        self.names.update(_strings(interned.function_names))
        self.files.update(_strings(interned.source_paths))
        self.note_string_ids([*interned.function_names, *interned.source_paths])
        self.note_string_ids([*interned.mapping_paths, *interned.build_ids])

    def note_string_ids(self, strings: Iterable[pb.InternedString]) -> None:
        self.largest_string_id = max([self.largest_string_id, *(s.iid for s in strings)])


_RawFrame: TypeAlias = tuple[int, int, int, int, int]
"""The ids of its name and mapping, its rel_pc, the id of its file, and its line."""


class Span:
    """One span's ids. Where an id is defined twice, the first definition holds."""

    def __init__(self, tables: StackTable, history: IdHistory, machine_id: int) -> None:
        self.tables = tables
        self._history = history
        self._machine_id = machine_id
        self._names: dict[int, bytes] = {0: b""}
        self._files: dict[int, bytes] = {0: b""}
        self._paths: dict[int, bytes] = {}
        self._build_ids: dict[int, bytes] = {0: b""}
        self._mappings: dict[int, Mapping | None] = {}
        self.frames: dict[int, int] = {}
        self._frame_indexes = IdMap()
        self._callstack_indexes = IdMap()
        self.tasks: dict[int, pb.StackSample.TaskContext] = {}
        self.executions: dict[int, pb.StackSample.ExecutionContext] = {}
        self.counters: dict[int, pb.StackSample.CounterDescriptor] = {}
        self._raw_mappings: dict[int, pb.Mapping] = {}
        self._raw_frames: dict[int, _RawFrame] = {}
        self._raw_callstacks: list[tuple[Ints, Ragged]] = []
        self._is_resolved = True

    def add_interned_data(self, interned: pb.InternedData) -> None:
        _add_strings(self._names, interned.function_names)
        _add_strings(self._files, interned.source_paths)
        _add_strings(self._paths, interned.mapping_paths)
        _add_strings(self._build_ids, interned.build_ids)
        _add_entries(self.tasks, interned.stack_sample_task_contexts)
        _add_entries(self.executions, interned.stack_sample_execution_contexts)
        _add_entries(self.counters, interned.stack_sample_counter_descriptors)
        self._add(interned.mappings, interned.frames, interned.callstacks[:])

    def add_android10_tables(self, packet: pb.ProfilePacket) -> None:
        for table in (self._names, self._files, self._paths, self._build_ids):
            _add_strings(table, packet.strings)
        self._history.note_string_ids(packet.strings)
        self._history.names.update(_strings(packet.strings))
        self._add(packet.mappings, packet.frames, packet.callstacks[:])

    def callstacks(self, ids: Ints) -> Ints:
        """Each id's index in the tables, or -1 if any part of its stack is missing."""
        self.resolve()
        return self._callstack_indexes.lookup(ids)

    def resolve(self) -> None:
        """Move every entry whose parts have all arrived into the trace's tables."""
        if self._is_resolved:
            return
        self._is_resolved = True
        self._resolve_mappings()
        self._resolve_frames()
        if self._raw_callstacks:
            ids, stacks = zip(*self._raw_callstacks, strict=True)
            self._raw_callstacks = []
            self._resolve_callstacks(np.concatenate(ids), Ragged.joined(stacks))

    def _add(
        self, mappings: Iterable[pb.Mapping], frames: Iterable[pb.Frame], callstacks: list[bytes]
    ) -> None:
        self._is_resolved = False
        for mapping in mappings:
            if mapping.iid not in self._mappings:
                self._raw_mappings.setdefault(mapping.iid, mapping)
        for f in frames:
            if (iid := f.iid) not in self.frames and iid not in self._raw_frames:
                source = f.source_path_iid, f.line_number
                self._raw_frames[iid] = f.function_name_id, f.mapping_id, f.rel_pc, *source
        if callstacks:
            self._raw_callstacks.append(_decode_callstacks(callstacks))

    def _resolve_mappings(self) -> None:
        for iid, raw in list(self._raw_mappings.items()):
            if raw.build_id not in self._build_ids:
                continue
            del self._raw_mappings[iid]
            self._mappings[iid] = Mapping(
                Library(self._path(raw.path_string_ids), self._build_ids[raw.build_id]),
                raw.start,
                raw.end,
                raw.exact_offset if raw.HasField("exact_offset") else None,
                raw.start_offset,
                raw.load_bias if raw.load_bias < 2**63 else 0,  # Android 10 writes -1 for unknown.
                self._machine_id,
            )

    def _path(self, component_ids: Sequence[int]) -> str:
        path = b""
        for iid in component_ids:
            if iid not in self._paths:
                break
            path += b"/" + self._paths[iid]
        # Symbols must echo the path's very bytes, UTF-8 or not.
        return (path[1:] if path.startswith(b"//") else path).decode(errors="surrogateescape")

    def _resolve_frames(self) -> None:
        names, files, mappings = self._names, self._files, self._mappings
        resolved = {}
        for iid, (name_id, mapping_id, rel_pc, file_id, line) in self._raw_frames.items():
            mapping = mappings.get(mapping_id)
            if (mapping or not mapping_id) and name_id in names and file_id in files:
                name = text_of(names[name_id]) if names[name_id] else ""
                file = text_of(files[file_id]) if file_id else ""
                frame = Frame(mapping, rel_pc if mapping else 0, name, file, line)
                resolved[iid] = self.tables.add_frame(frame)
        meanings = self._history.frames
        for iid, index in resolved.items():
            del self._raw_frames[iid]
            if meanings.setdefault(iid, index) != index:
                meanings[iid] = REUSED
        self.frames.update(resolved)
        ids = np.fromiter(resolved, np.uint64)
        self._frame_indexes.update(ids, np.fromiter(resolved.values(), np.int32))

    def _resolve_callstacks(self, ids: Ints, raw: Ragged) -> None:
        stacks = Ragged(raw.offsets, self._frame_indexes.lookup(raw.entries))
        has_gaps = stacks.entries.min(initial=0) < 0
        is_new = self._callstack_indexes.lookup(ids) < 0
        is_gapless = stacks.sums(stacks.entries < 0) == 0 if has_gaps else True
        is_whole = (stacks.lengths > 0) & (is_gapless)
        if len(waiting := np.flatnonzero(is_new & ~is_whole)):
            self._raw_callstacks.append((ids[waiting], raw.take(waiting)))
        rows = np.flatnonzero(is_new & is_whole)
        rows = np.sort(rows[np.unique(ids[rows], return_index=True)[1]])
        if len(rows) < len(ids):
            ids, stacks = ids[rows], stacks.take(rows)
        indexes = self._indexes_for(ids, stacks)
        self._callstack_indexes.update(ids, indexes)
        self._history.callstacks.update(ids, indexes)

    def _indexes_for(self, ids: Ints, stacks: Ragged) -> Ints:
        """An id sent again with the same frames keeps its index, so its counters carry on."""
        indexes = self._history.callstacks.lookup(ids)
        again = np.flatnonzero(indexes >= 0)
        if not len(again):
            return self.tables.add_stacks(stacks)
        is_same = self.tables.stacks.take(indexes[again]).equal_rows(stacks.take(again))
        indexes[again[~is_same]] = -1
        fresh = np.flatnonzero(indexes < 0)
        indexes[fresh] = self.tables.add_stacks(stacks.take(fresh))
        return indexes


def _decode_callstacks(messages: list[bytes]) -> tuple[Ints, Ragged]:
    """The callstacks' ids, and their frame ids leaf first."""
    columns = Columns(messages[::-1], pb.Callstack)
    root_first = columns.repeated("frame_ids")
    # Reversing all entries at once restores the messages' order and flips each stack.
    entries = root_first.entries[::-1]
    entries = entries.astype(np.min_scalar_type(entries.max(initial=0)))
    return columns.single("iid")[::-1], Ragged.from_lengths(root_first.lengths[::-1], entries)


def _strings(entries: Sequence[pb.InternedString]) -> dict[int, bytes]:
    return {entry.iid: entry.str for entry in reversed(entries)}


def _add_strings(table: dict[int, bytes], entries: Iterable[pb.InternedString]) -> None:
    for entry in entries:
        table.setdefault(entry.iid, entry.str)


def _add_entries(table: dict[int, Any], entries: Iterable[Any]) -> None:
    for entry in entries:
        table.setdefault(entry.iid, entry)
