"""Resolving Perfetto's intern ids to frames and callstacks.

An id is valid only within a `Span`: on one packet sequence between two clears of the incremental
state or, in Android 10, within the packets of one heap dump. An entry may arrive after the entries
that refer to it, so a span keeps entries unresolved until a callstack is needed.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tracesym._proto import packets_pb2 as pb
from tracesym.core import rows as loops
from tracesym.core.columns import Messages
from tracesym.core.id_map import MISSING, IdMap
from tracesym.core.ragged import Ints, Ragged, columns_of, distinct_rows, first_of_each
from tracesym.model.frame_table import FrameTable, Naming
from tracesym.model.frames import Library, Mapping, text_of
from tracesym.model.stack_table import StackTable

REUSED = -2


class IdHistory:
    """What a Perfetto sequence's intern ids have meant, across resets of its incremental state."""

    def __init__(self) -> None:
        self.frames = IdMap()
        """The frame index for each interned frame id, or REUSED if the id had several meanings."""
        self.callstacks = IdMap()
        """The index in the stack table that each interned callstack id last referred to."""
        self.names: dict[int, bytes] = {}
        self.files: dict[int, bytes] = {}
        self.largest_string_id = 0

    def note_strings(self, interned: pb.InternedData) -> None:
        """Keep interned strings for symbol packets to use, even after packets were lost."""
        self.names.update(_strings(interned.function_names))
        self.files.update(_strings(interned.source_paths))
        self.note_string_ids([*interned.function_names, *interned.source_paths])
        self.note_string_ids([*interned.mapping_paths, *interned.build_ids])

    def note_string_ids(self, strings: Iterable[pb.InternedString]) -> None:
        self.largest_string_id = max([self.largest_string_id, *(s.iid for s in strings)])


_FRAME = "iid", "function_name_id", "mapping_id", "rel_pc", "source_path_iid", "line_number"


class Span:
    """The data that a Perfetto sequence interned between two resets of its incremental state.

    If an intern id is defined twice, the first definition wins.
    """

    def __init__(self, tables: StackTable, history: IdHistory, machine_id: int) -> None:
        self.tables = tables
        self._history = history
        self._machine_id = machine_id
        self._names: dict[int, bytes] = {0: b""}
        self._files: dict[int, bytes] = {0: b""}
        self._paths: dict[int, bytes] = {}
        self._build_ids: dict[int, bytes] = {0: b""}
        self._mappings: dict[int, Mapping | None] = {}
        self.frames = IdMap()
        self._callstack_indexes = IdMap()
        self.tasks: dict[int, pb.StackSample.TaskContext] = {}
        self.executions: dict[int, pb.StackSample.ExecutionContext] = {}
        self.counters: dict[int, pb.StackSample.CounterDescriptor] = {}
        self._raw_mappings: dict[int, pb.Mapping] = {}
        self._raw_frames: list[NDArray[np.uint64]] = []
        """Interned frames that await resolution, in batches with one array per field in _FRAME."""
        self._raw_callstacks: list[tuple[Ints, Ragged]] = []
        self._is_resolved = True

    def add_interned_data(self, interned: pb.InternedData, serialized: Messages) -> None:
        _add_strings(self._names, interned.function_names)
        _add_strings(self._files, interned.source_paths)
        _add_strings(self._paths, interned.mapping_paths)
        _add_strings(self._build_ids, interned.build_ids)
        _add_entries(self.tasks, interned.stack_sample_task_contexts)
        _add_entries(self.executions, interned.stack_sample_execution_contexts)
        _add_entries(self.counters, interned.stack_sample_counter_descriptors)
        self._add(interned.mappings, serialized)

    def add_android10_tables(self, packet: pb.ProfilePacket) -> None:
        for table in (self._names, self._files, self._paths, self._build_ids):
            _add_strings(table, packet.strings)
        self._history.note_string_ids(packet.strings)
        self._history.names.update(_strings(packet.strings))
        self._add(packet.mappings, Messages(packet.SerializeToString(), pb.ProfilePacket))

    def callstacks(self, ids: Ints) -> Ints:
        """Return each callstack id's stack index, or -1 if any part of the stack is missing."""
        self.resolve()
        return self._callstack_indexes.lookup(ids)

    def resolve(self) -> None:
        """Add interned frames and callstacks to the stack table once all their parts have come."""
        if self._is_resolved:
            return
        self._is_resolved = True
        self._resolve_mappings()
        if self._raw_frames:
            self._resolve_frames(np.hstack(self._raw_frames))
        if self._raw_callstacks:
            batches, self._raw_callstacks = self._raw_callstacks[::-1], []
            self.tables.reserve(sum(len(stacks.entries) for _, stacks in batches))
            while batches:
                self._resolve_callstacks(*batches.pop())
            if len(waiting := self._raw_callstacks) > 1:
                ids, stacks = zip(*waiting, strict=True)
                self._raw_callstacks = [(np.concatenate(ids), Ragged.joined(stacks))]

    def _add(self, mappings: Iterable[pb.Mapping], holder: Messages) -> None:
        self._is_resolved = False
        for mapping in mappings:
            if mapping.iid not in self._mappings:
                self._raw_mappings.setdefault(mapping.iid, mapping)
        if len(frames := holder.inner("frames", pb.Frame)):
            self._raw_frames.append(np.array([frames.single(name) for name in _FRAME]))
        if len(callstacks := holder.inner("callstacks", pb.Callstack)):
            frame_ids = callstacks.repeated("frame_ids")
            narrowest = np.min_scalar_type(frame_ids.entries.max(initial=0))
            frame_ids = Ragged(frame_ids.offsets, frame_ids.entries.astype(narrowest))
            self._raw_callstacks.append((callstacks.single("iid"), frame_ids))

    def _resolve_mappings(self) -> None:
        for iid, raw in list(self._raw_mappings.items()):
            if raw.build_id not in self._build_ids:
                continue
            del self._raw_mappings[iid]
            build_id = self._build_ids[raw.build_id]
            self._mappings[iid] = mapping_from(raw, self._paths, build_id, self._machine_id)

    def _resolve_frames(self, raw: NDArray[np.uint64]) -> None:
        firsts = np.sort(first_of_each(raw[0])[0])
        raw = raw[:, firsts[self.frames.lookup(raw[0, firsts]) < 0]]
        iids, name_ids, mapping_ids, rel_pcs, file_ids, lines = raw
        mapping_keys, mapping_rows = distinct_rows(mapping_ids)
        naming_keys, naming_rows = distinct_rows(name_ids, file_ids, lines & 0xFFFFFFFF)
        mappings = [self._mappings.get(iid) for (iid,) in mapping_keys]
        namings = [self._naming(*key) for key in naming_keys]
        is_mapped = np.array([mapping is not None for mapping in mappings], bool)[mapping_rows]
        is_whole = np.array([naming is not None for naming in namings], bool)[naming_rows]
        is_whole &= is_mapped | (mapping_ids == 0)
        self._raw_frames = [] if is_whole.all() else [raw[:, ~is_whole]]
        known = [naming or Naming() for naming in namings]
        frames = FrameTable(mappings, known, mapping_rows, rel_pcs * is_mapped, naming_rows)
        iids, indexes = iids[is_whole], self.tables.add_frames(frames.take(is_whole))
        self.frames.update(iids, indexes)
        earlier = self._history.frames.lookup(iids)
        self._history.frames.update(
            iids, np.where((earlier == MISSING) | (earlier == indexes), indexes, REUSED)
        )

    def _naming(self, name_id: int, file_id: int, line: int) -> Naming | None:
        if name_id not in self._names or file_id not in self._files:
            return None
        return Naming(text_of(self._names[name_id]), text_of(self._files[file_id]), line)

    def _resolve_callstacks(self, ids: Ints, raw: Ragged) -> None:
        stacks = Ragged(raw.offsets, self.frames.lookup(raw.entries))
        loops.reverse_rows(*columns_of(stacks))  # A trace stores callstacks root first.
        has_gaps = stacks.entries.min(initial=0) < 0
        is_new = self._callstack_indexes.lookup(ids) < 0
        is_gapless = stacks.sums(stacks.entries < 0) == 0 if has_gaps else True
        is_whole = (stacks.lengths > 0) & (is_gapless)
        if len(waiting := np.flatnonzero(is_new & ~is_whole)):
            self._raw_callstacks.append((ids[waiting], raw.take(waiting)))
        rows = np.flatnonzero(is_new & is_whole)
        rows = np.sort(rows[first_of_each(ids[rows])[0]])
        if len(rows) < len(ids):
            ids, stacks = ids[rows], stacks.take(rows)
        indexes = self._indexes_for(ids, stacks)
        self._callstack_indexes.update(ids, indexes)
        self._history.callstacks.update(ids, indexes)

    def _indexes_for(self, ids: Ints, stacks: Ragged) -> Ints:
        """Return the callstacks' indexes in the stack table, adding the new callstacks.

        An intern id that is resent with the same frames keeps its index, and so its heap counters.
        """
        indexes = self._history.callstacks.lookup(ids)
        again = np.flatnonzero(indexes >= 0)
        if not len(again):
            return self.tables.add_stacks(stacks)
        is_same = self.tables.stacks.take(indexes[again]).equal_rows(stacks.take(again))
        indexes[again[~is_same]] = -1
        fresh = np.flatnonzero(indexes < 0)
        indexes[fresh] = self.tables.add_stacks(stacks.take(fresh))
        return indexes


def mapping_from(
    raw: pb.Mapping, paths: dict[int, bytes], build_id: bytes, machine_id: int
) -> Mapping:
    return Mapping(
        Library(_path(raw.path_string_ids, paths), build_id),
        raw.start,
        raw.end,
        raw.exact_offset if raw.HasField("exact_offset") else None,
        raw.start_offset,
        raw.load_bias if raw.load_bias < 2**63 else 0,  # Android 10 writes -1 for unknown.
        machine_id,
    )


def _path(component_ids: Sequence[int], components: dict[int, bytes]) -> str:
    path = b""
    for iid in component_ids:
        if iid not in components:
            break
        path += b"/" + components[iid]
    # Symbol packets must repeat the path's exact bytes, even if they are not UTF-8.
    return (path[1:] if path.startswith(b"//") else path).decode(errors="surrogateescape")


def _strings(entries: Sequence[pb.InternedString]) -> dict[int, bytes]:
    return {entry.iid: entry.str for entry in reversed(entries)}


def _add_strings(table: dict[int, bytes], entries: Iterable[pb.InternedString]) -> None:
    for entry in entries:
        table.setdefault(entry.iid, entry.str)


def _add_entries(table: dict[int, Any], entries: Iterable[Any]) -> None:
    for entry in entries:
        table.setdefault(entry.iid, entry)
