cimport cython

from tracesym.core.cursor cimport Cursor, u64

cdef u64 _LENGTH, _PACKET, _FTRACE_EVENTS, _INTERNED_DATA, _PERF_SAMPLE
cdef u64 _FRAME_TIMELINE_EVENT, _TRACK_EVENT, _CALLSTACK, _CALLSTACK_IID
cdef u64 _SEQUENCE_ID, _SEQUENCE_FLAGS, _MACHINE_ID, _STATE_CLEARED
cdef u64 _UINT32, _LONGEST_HEADER, _LONGEST_PACKET

@cython.final
cdef class Run:
    cdef readonly u64 start, end, machine_id, sequence_id
    cdef readonly bint is_plain, has_interned_data, has_samples, has_ftrace, has_track_events, has_frames

@cython.final
cdef class Walker:
    cdef const unsigned char[::1] _is_special
    cdef Run _packet
    cdef readonly bint is_damaged
    cdef readonly u64 missing_bytes

    @cython.locals(run=Run, packet=Run, start=u64)
    cpdef list runs(self, Cursor cursor)
    @cython.locals(start=u64, tag=u64, size=u64, outer_end=u64)
    cdef bint _read_record(self, Cursor cursor) except? -1
    @cython.locals(packet=Run, number_count=u64, tag=u64)
    cdef bint _read_packet(self, Cursor cursor) except? -1

@cython.locals(packet_end=u64, has_one=bint, tag=u64)
cdef bint _has_callstack(Cursor cursor) except? -1
cdef bint _continues(Run run, Run packet) except? -1
cdef bint _is_no_tag(Cursor cursor, u64 position) except? -1
