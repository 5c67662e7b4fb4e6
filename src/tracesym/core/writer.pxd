cimport cython

from tracesym.core.cursor cimport i64, u64

cdef u64 _SAMPLE, _LOCATION_IDS

@cython.final
cdef class Writer:
    cdef unsigned char[::1] _buffer
    cdef readonly i64 size

    @cython.locals(size=i64)
    cdef int varint(self, u64 number) except -1
    @cython.locals(row=i64, index=i64)
    cpdef int lists(
        self, const i64[::1] offsets, const u64[::1] numbers, i64[::1] ends) except -1
    @cython.locals(
        row=i64, start=i64, end=i64, stack_size=i64, rest_start=i64, rest_size=i64,
        index=i64, size=u64, number=u64, is_long=u64)
    cpdef int samples(
        self, const i64[::1] offsets, const int[::1] entries,
        const i64[::1] rest_offsets, const unsigned char[::1] rests) except -1

cdef i64 _size_of(u64 number) noexcept
