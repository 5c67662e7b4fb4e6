"""A quick look at a trace's frames, so that their lookup can start while the trace is read.

The result is only a prediction. It includes frames that no sample uses, and it ignores lost
packets and resets of the incremental state.
"""

from collections import defaultdict
from typing import IO

import numpy as np

from tracesym._proto import packets_pb2 as pb
from tracesym.base import limits
from tracesym.base.threads import stop_if_abandoned
from tracesym.core.cursor import Cursor
from tracesym.core.interned_frames import FrameScanner
from tracesym.core.ragged import first_of_each, groups
from tracesym.inputs.origin import Origin
from tracesym.inputs.perfetto import framing
from tracesym.inputs.perfetto.interning import mapping_from
from tracesym.inputs.perfetto.recording import blaming
from tracesym.model.frame_table import FrameTable, Naming
from tracesym.model.frames import Mapping
from tracesym.model.numbering import Numbering

_CHUNK_BYTES = 4 << 20
_MOST_FRAMES = 1 << 21
"""This limit bounds memory, since a long trace interns the same frames again after each reset."""


def preview_frames(origin: Origin) -> FrameTable:
    """Return the frames that an uncompressed trace file interns. Raises InputError."""
    preview = _Preview(origin.size)
    with blaming(origin), origin.opened() as file:
        while preview.read_chunk(file) and not preview.is_full:
            stop_if_abandoned()
    return preview.frames()


class _Preview:
    def __init__(self, input_size: int) -> None:
        self._scanner = FrameScanner()
        self._expander = framing.Expander(input_size)
        self._paths: dict[int, dict[int, bytes]] = defaultdict(dict)
        self._build_ids: dict[int, dict[int, bytes]] = defaultdict(dict)
        self._mappings: Numbering[Mapping | None] = Numbering([None])
        self._definitions: dict[tuple[int, int], list[tuple[int, int]]] = defaultdict(list)
        """Maps a sequence id and a mapping id to each definition's first frame and mapping row."""

    @property
    def is_full(self) -> bool:
        return len(self._scanner.rel_pcs.used()) > _MOST_FRAMES

    def read_chunk(self, file: IO[bytes]) -> bool:
        """Scan the next whole packets, and return whether there were any."""
        start, size = file.tell(), _CHUNK_BYTES
        while not (scanned := self._scan(data := file.read(size))):
            if len(data) < size or size > limits.PACKET_BYTES:
                return False
            file.seek(start)
            size *= 2
        file.seek(start + scanned)
        return True

    def frames(self) -> FrameTable:
        scanner = self._scanner
        sequence_ids, mapping_ids, rel_pcs = (
            np.array(it.used())
            for it in (scanner.sequence_ids, scanner.mapping_ids, scanner.rel_pcs)
        )
        mapping_rows = np.zeros(len(rel_pcs), np.int64)
        for _, rows in groups(first_of_each(sequence_ids, mapping_ids)[1]):
            key = int(sequence_ids[rows[0]]), int(mapping_ids[rows[0]])
            starts, defined = np.array(self._definitions[key] or [(0, 0)]).T
            mapping_rows[rows] = defined[np.maximum(starts.searchsorted(rows, "right") - 1, 0)]
        naming_rows = np.zeros_like(mapping_rows)
        return FrameTable(self._mappings.in_order, [Naming()], mapping_rows, rel_pcs, naming_rows)

    def _scan(self, records: bytes, is_inner: bool = False) -> int:
        """Scan the whole packets at the start of `records`, and return their size."""
        cursor = Cursor(records)
        while packets := self._scanner.scan(cursor):
            for first_frame, content in packets:
                packet = pb.TracePacket.FromString(content)
                if packet.WhichOneof("data") not in framing.COMPRESSED:
                    self._add_mappings(packet, first_frame)
                elif not is_inner and not self.is_full:
                    self._scan(self._expander.expand(packet), is_inner=True)
        return cursor.position

    def _add_mappings(self, packet: pb.TracePacket, first_frame: int) -> None:
        interned = pb.InternedData.FromString(packet.interned_data)
        sequence_id = packet.trusted_packet_sequence_id
        paths, build_ids = self._paths[sequence_id], self._build_ids[sequence_id]
        paths.update((entry.iid, entry.str) for entry in interned.mapping_paths)
        build_ids.update((entry.iid, entry.str) for entry in interned.build_ids)
        for raw in interned.mappings:
            mapping = mapping_from(raw, paths, build_ids.get(raw.build_id, b""), machine_id=0)
            self._definitions[sequence_id, raw.iid].append((first_frame, self._mappings[mapping]))
