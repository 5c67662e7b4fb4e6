cimport cython

from tracesym.core.cursor cimport u64

@cython.final
@cython.no_gc
cdef class Vector:
    cdef u64[::1] items
    cdef Py_ssize_t size

    cdef int append(self, u64 number) except -1 nogil
    cdef int _grow(self) except -1 with gil
