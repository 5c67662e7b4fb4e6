cimport cython

from tracesym.core.cursor cimport Cursor, u64

cdef int _FIXED, _UNSIGNED, _SIGNED, _STRING, _BLOCK, _INDIRECT, _INDEX_AND_OFFSET

@cython.final
@cython.no_gc
@cython.freelist(32)
cdef class Value:
    cdef readonly object kind
    cdef readonly u64 number
    cdef readonly bytes text

@cython.final
cdef class Form:
    cdef object kind
    cdef bint is_fixed
    cdef u64 size
    cdef int _encoding
    cdef dict _table

    @cython.locals(value=Value)
    cpdef Value read(self, Cursor cursor)
    cpdef int skip(self, Cursor cursor) except -1
    cdef Form _actual(self, Cursor cursor)
