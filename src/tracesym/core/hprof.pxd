cimport cython

from tracesym.core.cursor cimport Cursor, i64, u64

cdef u64 _STRING, _LOAD_CLASS, _HEAP_DUMP, _HEAP_DUMP_SEGMENT, _HEAP_DUMP_END
cdef u64 _CLASS, _INSTANCE, _OBJECT_ARRAY, _PRIMITIVE_ARRAY
cdef u64 _ARRAY_WITHOUT_DATA, _HEAP_INFO, _UNREACHABLE, _ROOT_JNI_GLOBAL
cdef u64 _ARRAY_HEAD_BYTES, _COLUMNS, _HEADER_BYTES
cdef i64 _LONGEST_OVERRUN_BYTES

@cython.final
cdef class Scanner:
    cdef readonly dict sizes, strings, class_names
    cdef readonly list classes
    cdef readonly object roots
    cdef readonly i64 to_skip, segment_left
    cdef readonly bint lacks_end, is_damaged
    cdef u64 _id_size, _count
    cdef u64[::1] _table

    cpdef scan(self, Cursor cursor)
    @cython.locals(start=u64, tag=u64, size=u64, piece_end=u64)
    cdef bint _record(self, Cursor cursor) except -1
    @cython.locals(start=i64, size=i64, data_size=i64)
    cdef bint _in_segment(self, Cursor cursor) except -1
    @cython.locals(tag=u64, own_id=u64, class_id=u64, size=u64, length=u64, kind=u64, data_size=u64)
    cdef i64 _heap_record(self, Cursor cursor) except *
    @cython.locals(_=u64)
    cdef _class(self, Cursor cursor, u64 own_id)
    cdef i64 _plausible(self, i64 size) except *
    cdef _type(self, Cursor cursor)
    @cython.locals(at=u64)
    cdef int _add(self, u64 own_id, u64 class_id, u64 kind, u64 start, u64 size) except -1
    @cython.locals(here=u64)
    cdef int _pass_over(self, Cursor cursor, u64 size) except -1
