cimport cython

from tracesym.core.cursor cimport Cursor, i64, u64

cdef u64 _VARINT, _LENGTH

@cython.locals(count=i64, room=i64, message=i64, tag=u64, end=u64)
cpdef i64 find(
    Cursor cursor, const i64[::1] starts, const i64[::1] ends, u64 number,
    i64[::1] inner_starts, i64[::1] inner_ends, i64[::1] holders) except? -1

@cython.locals(
    count=i64, number_count=u64, entry_count=u64, message=i64, tag=u64, number=u64, wire_type=u64,
    message_end=u64, cell=i64)
cpdef int read(
    Cursor cursor, const i64[::1] starts, const i64[::1] ends, const i64[::1] columns,
    u64[::1] table, unsigned char[::1] is_present,
    u64 list_number, i64[::1] offsets, u64[::1] entries,
    unsigned char[::1] is_skipped) except -1

@cython.locals(start=u64, tag=u64, size=u64)
cpdef bytes without(Cursor cursor, u64 first_number, u64 second_number)

@cython.locals(row=i64)
cpdef int number_texts(
    Cursor cursor, const i64[::1] starts, const i64[::1] ends, dict numbers,
    int[::1] found) except -1
