cimport cython

from tracesym.core.cursor cimport i64, u64

cdef u64 _UINT64, _MULTIPLIER

@cython.final
cdef class IdMap:
    cdef Py_ssize_t _count, _hashed_count
    cdef int _bits
    cdef u64 _small_below
    cdef u64[::1] _ids
    cdef int[::1] _indexes, _by_small_id

    cpdef int get(self, u64 key) except? -2
    @cython.locals(index=int)
    cpdef int number(self, u64 key) except -1
    @cython.locals(row=i64, key=u64, size=u64)
    cdef int _look_up(self, const u64[::1] ids, int[::1] found) except -1
    @cython.locals(row=i64)
    cdef int _number_all(self, const u64[::1] ids, int[::1] found) except -1
    @cython.locals(row=i64)
    cdef int _put_all(self, const u64[::1] ids, const int[::1] indexes) except -1
    @cython.locals(slot=u64, is_new=bint)
    cdef int _put(self, u64 key, int index) except -1
    @cython.locals(mask=u64, mixed=u64, slot=u64)
    cdef u64 _slot(self, u64 key) except? 0xFFFFFFFFFFFFFFFF
