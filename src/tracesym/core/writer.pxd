cimport cython

from tracesym.core.cursor cimport i64, u64

cdef u64 _SAMPLE, _LOCATION_IDS, _VALUES

@cython.final
cdef class Writer:
    cdef unsigned char[::1] _buffer
    cdef readonly i64 size

    @cython.locals(size=i64)
    cdef int varint(self, u64 number) except -1 nogil
    @cython.locals(row=i64, index=i64)
    cpdef int lists(
        self, const i64[::1] offsets, const u64[::1] numbers, i64[::1] ends) except -1
    @cython.locals(count=i64, row=i64, column=i64, number=u64)
    cpdef int fields(
        self, const u64[::1] tags, const u64[::1] table, bint keeps_zeros, i64[::1] ends) except -1

@cython.final
cdef class SampleWriter:
    cdef unsigned char[::1] _buffer
    cdef readonly i64 start

    @cython.locals(row=i64, sample_end=i64, values_end=i64, first=i64, end=i64, index=i64)
    cpdef int samples(
        self, const i64[::1] offsets, const int[::1] entries, i64 width, const u64[::1] values,
        const i64[::1] label_offsets, const unsigned char[::1] labels,
        const i64[::1] label_rows) except -1
    @cython.locals(start=i64, index=i64, number=u64, is_long=u64)
    cdef int _location_ids(self, const int[::1] entries, i64 first, i64 end) except -1 nogil
    cdef int _header(self, u64 tag, i64 end) except -1 nogil
    @cython.locals(size=i64, index=i64)
    cdef int _varint(self, u64 number) except -1 nogil
