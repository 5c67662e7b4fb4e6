cimport cython

from tracesym.core.cursor cimport Cursor, u64

cdef int _FIXED, _UNSIGNED, _SIGNED, _STRING, _BLOCK, _INDIRECT, _INDEX_AND_OFFSET

@cython.final
cdef class Forms:
    cdef u64 _count
    cdef unsigned char[::1] kinds, sizes, _encodings

    cdef u64 checked(self, u64 form) except? 0xFFFFFFFFFFFFFFFF nogil
    cdef bint is_fixed(self, u64 form) except -1 nogil
    cdef u64 actual(self, u64 form, Cursor cursor) except? 0xFFFFFFFFFFFFFFFF nogil
    @cython.locals(encoding=int, start=u64, index=u64)
    cdef u64 read(self, u64 form, Cursor cursor) except? 0xFFFFFFFFFFFFFFFF nogil
    @cython.locals(encoding=int, size=u64)
    cdef int skip(self, u64 form, Cursor cursor) except -1 nogil
