cimport cython

from tracesym.core.cursor cimport Cursor, i64, u64
from tracesym.core.id_map cimport IdMap

cdef i64 _COLUMN_COUNT, _EVENT_COLUMN_COUNT
cdef i64 _PID_AT, _TID_AT, _TIME_AT, _CPU_AT, _PERIOD_AT, _CHAIN_END_AT
cdef i64 _READ_FORMAT, _FIXED_PERIOD, _BRANCH_TYPE, _REGISTER_MASK, _IS_OFF_CPU
cdef u64 _SAMPLE, _HEADER_BYTES, _CPU_MODE, _IN_KERNEL, _IS_EXACT_IP
cdef u64 _IP, _TID, _TIME, _ADDR, _READ, _CALLCHAIN, _ID, _CPU
cdef u64 _PERIOD, _STREAM_ID, _RAW, _BRANCHES, _REGISTERS, _STACK, _IDENTIFIER
cdef u64 _TIME_ENABLED, _TIME_RUNNING, _WITH_ID, _GROUP, _WITH_LOST
cdef u64 _IS_CALL_STACK, _WITH_INDEX, _WITH_COUNTERS
cdef u64 _FIRST_CONTEXT, _KERNEL_CONTEXT, _DEFERRED_CONTEXT, _ABI_OF_64_BITS, _UNKNOWN

@cython.final
cdef class SampleReader:
    cdef readonly IdMap addresses
    cdef readonly i64 unattributed
    cdef readonly object deferred
    cdef readonly list raw_stacks
    cdef IdMap _event_by_id
    cdef bint _is_simpleperf
    cdef u64[::1] _events, _table
    cdef int[::1] _chains
    cdef i64 _table_size, _chains_size, _first, _first_in_user

    @cython.locals(start=u64, kind=u64, misc=u64, size=u64, outer_end=u64)
    cpdef int read(self, Cursor cursor) except -1
    @cython.locals(event=i64)
    cpdef int read_body(self, Cursor cursor, u64 misc) except -1
    @cython.locals(start=u64, fields=u64, event=i64)
    cdef int _event_of(self, Cursor cursor) except? -1
    @cython.locals(described=i64, row=i64, fields=u64, ip=u64, has_user_chain=bint)
    cdef int _sample(self, Cursor cursor, i64 event, u64 misc) except -1
    cdef int _off_cpu_sample(self, Cursor cursor, u64 fields) except -1
    @cython.locals(in_kernel=bint, ip_in_kernel=bint, is_exact=bint, is_return=bint, is_cookie=bint,
                   lacks_ip=bint, _=u64, address=u64)
    cdef int _chain(self, Cursor cursor, u64 length, u64 ip, u64 misc) except -1
    cdef int _add(self, u64 address, bint in_kernel) except -1
    @cython.locals(fields=u64, abi=u64, size=u64, start=u64, end=u64, row=i64)
    cdef void _after_chain(self, Cursor cursor, i64 described, bint has_user_chain) except *
    @cython.locals(count=u64, _=u64, call=u64, target=u64)
    cdef int _branches(self, Cursor cursor, u64 branch_type) except -1
    cdef int _make_room(self, i64 entry_count) except -1

@cython.locals(count=u64)
cdef int _skip_counters(Cursor cursor, u64 read_format) except -1
cdef int _skip_words(Cursor cursor, u64 count, u64 words_each) except -1
@cython.locals(count=u64)
cdef u64 _count_of(u64 bits) noexcept
