cimport cython

from tracesym.core.cursor cimport u64

@cython.final
cdef class Addresses:
    cdef const u64[::1] vaddrs
    cdef readonly u64 count, lowest_code_vaddr
    cdef list _covered
    cdef unsigned char[::1] _is_covered

    @cython.locals(low=u64, high=u64, middle=u64)
    cdef u64 first_from(self, u64 vaddr) except? 0xFFFFFFFFFFFFFFFF nogil
    @cython.locals(index=u64)
    cdef void cover(self, u64 low, u64 high)
    @cython.locals(covered=list, index=u64)
    cpdef list take_covered(self)
