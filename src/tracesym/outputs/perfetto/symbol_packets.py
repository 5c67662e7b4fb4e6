"""Encoding newly found symbols as Perfetto packets, skipping those that the trace already has."""

from collections import defaultdict
from operator import ne
from typing import TypeAlias

import numpy as np

from tracesym._proto import packets_pb2 as pb
from tracesym.core import encode
from tracesym.core.id_map import first_mentions
from tracesym.core.ragged import Ints, Ragged, first_of_each, groups, picked
from tracesym.inputs.perfetto.interning import REUSED
from tracesym.inputs.perfetto.recording import recording_of
from tracesym.inputs.perfetto.sequence import STATE_CLEARED
from tracesym.model.frame_table import FrameTable
from tracesym.model.frames import Library, Mapping, is_kernel_path
from tracesym.model.line_columns import (
    DISCRIMINATOR,
    FILE,
    FUNCTION,
    LINE,
    START_LINE,
    SYSTEM_NAME,
    LineColumns,
)
from tracesym.model.numbering import Numbering
from tracesym.model.trace import Trace, without_details

Pieces: TypeAlias = list[bytes | memoryview]
"""Consecutive parts of an output. They are not joined, because a copy would take 20 MB or more."""

_UINT32 = 2**32 - 1
_PACKET = pb.Trace.PACKET_FIELD_NUMBER


def module_packets(trace: Trace, symbols: LineColumns) -> Pieces:
    """Encode Perfetto's ModuleSymbols packets from `symbols`, the source lines of each frame.

    `module_symbols` (field 61) must come first, or Perfetto misses the packets in an archive.
    """
    frames, is_news = trace.stack_table.frames, symbols.are_present
    if trace.known.by_address:
        for row, frame in enumerate(frames):
            is_news[row] &= trace.known.at_address(frame) != without_details(symbols[row])
    modules: dict[tuple[int, Library], list[Ints]] = defaultdict(list)
    for mapping_row, rows in groups(frames.mapping_rows):
        mapping = frames.mappings[mapping_row]
        # Kernel frames all have the same address, so they cannot be named by address.
        if mapping and not is_kernel_path(mapping.library.path):
            modules[mapping.machine_id, mapping.library].append(rows[is_news[rows]])
    packets: Pieces = []
    for (machine_id, library), parts in sorted(modules.items()):
        rows = np.concatenate(parts)
        rows = rows[_one_for_each(frames.rel_pcs[rows], symbols.take(rows))]
        if not len(rows):
            continue
        module = pb.ModuleSymbols(path=_path_bytes(library), build_id=library.build_id)
        named = _address_symbols(frames.rel_pcs[rows], symbols.take(rows).compacted())
        machine = pb.TracePacket(machine_id=machine_id or None).SerializeToString()
        body = _field(
            pb.TracePacket.MODULE_SYMBOLS_FIELD_NUMBER, [module.SerializeToString(), named]
        )
        packets += _field(_PACKET, [*body, machine])
    return packets


def frame_packets(trace: Trace, symbols: LineColumns) -> Pieces:
    """Encode Perfetto's ProfiledFrameSymbols, each on the sequence that interned its frame."""
    table, stored = trace.stack_table, trace.known.by_frame
    is_news = symbols.are_present
    if stored:
        for row, frame in enumerate(table.frames):
            is_news[row] &= stored.get(frame) != symbols[row]
    is_unaddressed = is_news.copy()
    packets: Pieces = []
    for (machine_id, sequence_id), history in recording_of(trace).id_histories.items():
        iids, rows = history.frames.items()
        is_wanted = (rows != REUSED) & is_news[np.maximum(rows, 0)]
        iids, rows = iids[is_wanted], rows[is_wanted]
        if sequence_id and len(rows):
            is_unaddressed[rows] = False
            writer = _SequenceWriter(machine_id, sequence_id, history.largest_string_id + 1)
            packets += writer.packets(iids, symbols.take(rows))
    # A frame id that was reused after a state clear is ambiguous, so such frames get new ids.
    taken = {sequence_id for _, sequence_id in recording_of(trace).id_histories}
    free_id = next(number for number in range(_UINT32, 0, -1) if number not in taken)
    unaddressed = np.flatnonzero(is_unaddressed)
    frames = table.frames.take(unaddressed)
    machine_ids = frames.by_mapping(lambda mapping: mapping.machine_id if mapping else 0)
    for machine_id, rows in groups(machine_ids):
        writer = _SequenceWriter(machine_id, free_id, first_string_id=1)
        writer.define_frames(frames.take(rows))
        packets += writer.packets(np.arange(1, len(rows) + 1), symbols.take(unaddressed[rows]))
    return packets


class _SequenceWriter:
    """A writer of one Perfetto packet sequence: interned data first, then the frames' symbols."""

    def __init__(self, machine_id: int, sequence_id: int, first_string_id: int) -> None:
        # Perfetto's old reader pooled all string tables, so ids must be unique across the tables.
        self._strings: Numbering[tuple[str, str | bytes]] = Numbering(first=first_string_id)
        self._interned = pb.InternedData()
        self._first_packet = pb.TracePacket(
            machine_id=machine_id or None, trusted_packet_sequence_id=sequence_id
        )
        self._sequence_fields = self._first_packet.SerializeToString()

    def define_frames(self, frames: FrameTable) -> None:
        """Clear the Perfetto sequence's incremental state, and intern `frames` with ids from 1."""
        self._first_packet.sequence_flags = STATE_CLEARED
        mappings: Numbering[Mapping] = Numbering(first=1)
        for iid, frame in enumerate(frames, 1):
            self._interned.frames.add(
                iid=iid,
                function_name_id=self._strings["function_names", frame.name],
                mapping_id=mappings[frame.mapping] if frame.mapping else 0,
                rel_pc=frame.rel_pc,
                source_path_iid=self._strings["source_paths", frame.file] if frame.file else None,
                line_number=frame.line or None,
            )
        for mapping, iid in mappings.items():
            path = _path_bytes(mapping.library)
            self._interned.mappings.add(
                iid=iid,
                build_id=self._strings["build_ids", mapping.library.build_id],
                path_string_ids=[self._strings["mapping_paths", path]] if path else [],
                start=mapping.start,
                end=mapping.end,
                exact_offset=mapping.exact_offset,
                start_offset=mapping.start_offset,
                load_bias=mapping.load_bias,
            )

    def packets(self, iids: Ints, every: LineColumns) -> Pieces:
        lines = every.compacted()
        symbols = encode.nested(
            pb.TracePacket.PROFILED_FRAME_SYMBOLS_FIELD_NUMBER,
            encode.numbers({pb.ProfiledFrameSymbols.FRAME_IID_FIELD_NUMBER: iids}),
            lines.spread(self._frame_lines(lines)),
        )
        sequence = encode.given([self._sequence_fields]).take(np.zeros(len(iids), int))
        packets = encode.nested(_PACKET, sequence, symbols).entries.data
        for (table, text), iid in self._strings.items():
            raw = text.encode(errors="replace") if isinstance(text, str) else text
            getattr(self._interned, table).add(iid=iid, str=raw)
        self._first_packet.interned_data = self._interned.SerializeToString()
        return [encode.field(_PACKET, self._first_packet.SerializeToString()), packets]

    def _frame_lines(self, lines: LineColumns) -> Ragged:
        """Encode each source line as ProfiledFrameSymbols fields. Protobuf lets them interleave."""
        schema, cells = pb.ProfiledFrameSymbols, lines.cells
        fields = {
            schema.FUNCTION_NAME_ID_FIELD_NUMBER: self._ids("function_names", lines, FUNCTION),
            schema.FILE_NAME_ID_FIELD_NUMBER: self._ids("source_paths", lines, FILE),
            schema.LINE_NUMBER_FIELD_NUMBER: cells[:, LINE] & _UINT32,
            schema.SYSTEM_NAME_ID_FIELD_NUMBER: self._ids("function_names", lines, SYSTEM_NAME),
            schema.START_LINE_FIELD_NUMBER: cells[:, START_LINE] & _UINT32,
            schema.DISCRIMINATOR_FIELD_NUMBER: cells[:, DISCRIMINATOR] & _UINT32,
        }
        return encode.numbers(fields)

    def _ids(self, table: str, lines: LineColumns, field: int) -> Ints:
        distinct, rows = first_mentions(lines.cells[:, field])
        ids = [self._strings[table, text] for text in picked(lines.texts, distinct)]
        return np.array(ids, np.uint64)[rows]


def _field(number: int, content: Pieces) -> Pieces:
    return [encode.field_header(number, sum(map(len, content))), *content]


def _one_for_each(rel_pcs: Ints, lines: LineColumns) -> Ints:
    """Return one index per distinct address, ascending, except where a JIT reused the address."""
    firsts, addresses = first_of_each(rel_pcs)
    doubtful = np.flatnonzero(lines.rows != lines.rows[firsts[addresses]])
    differs = list(map(ne, lines.take(doubtful), lines.take(firsts[addresses[doubtful]])))
    return np.delete(firsts, addresses[doubtful[np.array(differs, bool)]])


def _address_symbols(addresses: Ints, lines: LineColumns) -> memoryview:
    encoded = encode.nested(
        pb.AddressSymbols.LINES_FIELD_NUMBER,
        _texts(pb.Line.FUNCTION_NAME_FIELD_NUMBER, lines, FUNCTION),
        _texts(pb.Line.SOURCE_FILE_NAME_FIELD_NUMBER, lines, FILE),
        encode.numbers({pb.Line.LINE_NUMBER_FIELD_NUMBER: lines.cells[:, LINE] & _UINT32}),
    )
    return encode.nested(
        pb.ModuleSymbols.ADDRESS_SYMBOLS_FIELD_NUMBER,
        encode.numbers({pb.AddressSymbols.ADDRESS_FIELD_NUMBER: addresses}),
        lines.spread(encoded),
    ).entries.data


def _texts(number: int, lines: LineColumns, field: int) -> Ragged:
    distinct, rows = first_mentions(lines.cells[:, field])
    texts = [text.encode(errors="replace") for text in picked(lines.texts, distinct)]
    return encode.nested(number, encode.given(texts)).take(rows)


def _path_bytes(library: Library) -> bytes:
    return library.path.encode(errors="surrogateescape")
