cimport cython

from tracesym.core.cursor cimport u64
from tracesym.core.vector cimport Vector

@cython.final
cdef class Addresses:
    cdef const u64[::1] vaddrs
    cdef readonly u64 count, lowest_code_vaddr
    cdef Vector covered
    cdef unsigned char[::1] _is_covered

    @cython.locals(low=u64, high=u64, middle=u64)
    cdef u64 first_from(self, u64 vaddr) except? 0xFFFFFFFFFFFFFFFF nogil
    @cython.locals(index=u64)
    cdef int cover(self, u64 low, u64 high) except -1 nogil
    @cython.locals(row=Py_ssize_t)
    cdef int clear(self) except -1 nogil
