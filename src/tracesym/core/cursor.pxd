cimport cython

ctypedef unsigned long long u64
ctypedef long long i64

cdef u64 _UINT64, _DWARF_64_MARK, _VARINT, _FIXED_64, _LENGTH, _FIXED_32

@cython.final
cdef class Cursor:
    cdef object _buffer
    cdef const unsigned char[::1] data
    cdef readonly u64 position, end

    cpdef int seek(self, u64 position) except -1 nogil
    cpdef u64 after(self, u64 size) except? 0xFFFFFFFFFFFFFFFF nogil
    cpdef int skip(self, u64 size) except -1 nogil
    cpdef u64 narrow(self, u64 end) noexcept nogil
    cpdef void widen(self, u64 outer_end) noexcept nogil
    cpdef u64 byte(self) except? 0xFFFFFFFFFFFFFFFF nogil
    @cython.locals(start=u64, value=u64, index=u64, byte=u64)
    cpdef u64 fixed(self, u64 size) except? 0xFFFFFFFFFFFFFFFF nogil
    @cython.locals(start=u64, value=u64, index=u64)
    cpdef u64 big_endian(self, u64 size) except? 0xFFFFFFFFFFFFFFFF
    @cython.locals(position=u64, value=u64, shift=u64, byte=u64)
    cpdef u64 varint(self) except? 0xFFFFFFFFFFFFFFFF nogil
    @cython.locals(start=u64, value=u64, bits=u64)
    cpdef u64 signed_varint(self) except? 0xFFFFFFFFFFFFFFFF nogil
    cpdef bytes take(self, u64 size)
    @cython.locals(position=u64)
    cpdef int skip_string(self) except -1 nogil
    cpdef bytes string(self)
    cpdef u64 field_end(self) except? 0xFFFFFFFFFFFFFFFF nogil
    @cython.locals(position=u64, end=u64, low=u64, high=u64, is_long=u64)
    cpdef u64 short_numbers(
        self, u64 tag, u64[::1] numbers, u64 count) except? 0xFFFFFFFFFFFFFFFF nogil
    cpdef int skip_field(self, u64 tag) except -1 nogil
