cimport cython

from tracesym.core.cursor cimport Cursor, u64
from tracesym.core.vector cimport Vector

cdef u64 _PACKET, _SEQUENCE_ID, _INTERNED_DATA, _COMPRESSED_PACKETS, _ZSTD_COMPRESSED_PACKETS
cdef u64 _FRAMES, _BUILD_IDS, _MAPPING_PATHS, _MAPPINGS, _MAPPING_ID, _REL_PC, _LONGEST_HEADER

@cython.final
cdef class FrameScanner:
    cdef readonly Vector mapping_ids, rel_pcs, sequence_ids
    cdef Vector _special
    cdef bint _is_compressed, _has_mappings

    @cython.locals(row=Py_ssize_t)
    cpdef list scan(self, Cursor cursor)
    @cython.locals(start=u64, frame_count=u64, tag=u64, size=u64, outer_end=u64)
    cdef int _scan(self, Cursor cursor) except -1 nogil
    @cython.locals(sequence_id=u64, tag=u64, packet_end=u64)
    cdef int _read_packet(self, Cursor cursor) except -1 nogil
    @cython.locals(tag=u64, data_end=u64)
    cdef int _read_interned_data(self, Cursor cursor) except -1 nogil
    @cython.locals(mapping_id=u64, rel_pc=u64, tag=u64)
    cdef int _read_frame(self, Cursor cursor) except -1 nogil
