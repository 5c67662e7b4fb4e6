# cython: wraparound=False, nonecheck=False
"""Scanning Perfetto packets for interned frames alone, without the GIL."""

from tracesym.core.cursor import Cursor
from tracesym.core.vector import Vector

try:
    import cython
except ImportError:
    from tracesym.core import uncompiled as cython

# These are the protobuf tags of the fields of Trace, TracePacket, InternedData and Frame.
_PACKET = 1 << 3 | 2
_SEQUENCE_ID, _INTERNED_DATA = 10 << 3, 12 << 3 | 2
_COMPRESSED_PACKETS, _ZSTD_COMPRESSED_PACKETS = 50 << 3 | 2, 133 << 3 | 2
_FRAMES, _BUILD_IDS, _MAPPING_PATHS, _MAPPINGS = 6 << 3 | 2, 16 << 3 | 2, 17 << 3 | 2, 19 << 3 | 2
_MAPPING_ID, _REL_PC = 3 << 3, 4 << 3

_LONGEST_HEADER = 11
_USUAL_FRAMES, _USUAL_PACKETS = 1 << 16, 1 << 8


class FrameScanner:
    """Collects the mapping id, the address and the packet sequence of each interned frame."""

    def __init__(self) -> None:
        self.mapping_ids = Vector(_USUAL_FRAMES)
        self.rel_pcs = Vector(_USUAL_FRAMES)
        self.sequence_ids = Vector(_USUAL_FRAMES)
        self._special = Vector(3 * _USUAL_PACKETS)
        self._is_compressed = self._has_mappings = False

    def scan(self, cursor: Cursor) -> list[tuple[int, bytes]]:
        """Scan up to a truncated packet, or past a compressed one, and leave the cursor there.

        Return the packets that are compressed or that define mappings, each with the number of
        frames that came before it.
        """
        self._special.size = 0
        with cython.nogil:
            self._scan(cursor)
        position, packets = cursor.position, []
        for row in range(0, self._special.size, 3):
            cursor.seek(self._special.items[row + 1])
            packets.append((self._special.items[row], cursor.take(self._special.items[row + 2])))
        cursor.seek(position)
        return packets

    def _scan(self, cursor: Cursor) -> None:
        self._is_compressed = False
        while cursor.end - cursor.position >= _LONGEST_HEADER and not self._is_compressed:
            start, frame_count = cursor.position, self.rel_pcs.size
            tag = cursor.varint()
            if tag != _PACKET:
                cursor.skip_field(tag)
                continue
            size = cursor.varint()
            if size > cursor.end - cursor.position:
                cursor.seek(start)
                break
            outer_end = cursor.narrow(cursor.position + size)
            self._read_packet(cursor)
            cursor.widen(outer_end)
            if self._is_compressed or self._has_mappings:
                self._special.append(frame_count)
                self._special.append(cursor.position - size)
                self._special.append(size)

    def _read_packet(self, cursor: Cursor) -> None:
        sequence_id, self._has_mappings = 0, False
        while cursor.position < cursor.end:
            tag = cursor.varint()
            if tag == _SEQUENCE_ID:
                sequence_id = cursor.varint()
            elif tag == _INTERNED_DATA:
                packet_end = cursor.narrow(cursor.field_end())
                self._read_interned_data(cursor)
                cursor.widen(packet_end)
            else:
                self._is_compressed |= tag == _COMPRESSED_PACKETS or tag == _ZSTD_COMPRESSED_PACKETS
                cursor.skip_field(tag)
        while self.sequence_ids.size < self.rel_pcs.size:  # The id may come after the frames.
            self.sequence_ids.append(sequence_id)

    def _read_interned_data(self, cursor: Cursor) -> None:
        while cursor.position < cursor.end:
            tag = cursor.varint()
            if tag == _FRAMES:
                data_end = cursor.narrow(cursor.field_end())
                self._read_frame(cursor)
                cursor.widen(data_end)
            else:
                self._has_mappings |= tag == _MAPPINGS or tag == _BUILD_IDS or tag == _MAPPING_PATHS
                cursor.skip_field(tag)

    def _read_frame(self, cursor: Cursor) -> None:
        mapping_id = rel_pc = 0
        while cursor.position < cursor.end:
            tag = cursor.varint()
            if tag == _MAPPING_ID:
                mapping_id = cursor.varint()
            elif tag == _REL_PC:
                rel_pc = cursor.varint()
            else:
                cursor.skip_field(tag)
        self.mapping_ids.append(mapping_id)
        self.rel_pcs.append(rel_pc)
