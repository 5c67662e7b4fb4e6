cimport cython

from tracesym.core.cursor cimport i64, u64

cdef u64 _UINT64, _MULTIPLIER

@cython.final
cdef class IdMap:
    cdef Py_ssize_t _count
    cdef int _bits
    cdef u64[::1] _ids
    cdef int[::1] _indexes

    cpdef int get(self, u64 key) except? -1
    @cython.locals(slot=u64)
    cpdef int number(self, u64 key) except -1
    @cython.locals(row=i64)
    cdef int _number(self, const u64[::1] ids, int[::1] found) except -1
    @cython.locals(row=i64, key=u64, slot_count=u64, is_in_place=bint)
    cdef int _look_up(self, const u64[::1] ids, int[::1] found) except -1
    @cython.locals(row=i64, slot=u64)
    cdef int _put(self, const u64[::1] ids, const int[::1] indexes) except -1
    @cython.locals(mask=u64, slot=u64, step=u64)
    cdef u64 _slot(self, u64 key) except? 0xFFFFFFFFFFFFFFFF
