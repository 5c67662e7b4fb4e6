cimport cython

from tracesym.core.cursor cimport i64, u64

cdef u64 _UINT64, _GOLDEN_RATIO
cdef i64 _SHORT_RUN

@cython.locals(run=i64, count=i64, start=i64, size=i64, place=i64, index=i64)
cpdef int copy_runs(
    const unsigned char[::1] source, const i64[::1] starts, const i64[::1] sizes,
    unsigned char[::1] target, const i64[::1] places) except -1

@cython.locals(row=i64, left=i64, right=i64)
cpdef int reverse_rows(const i64[::1] offsets, int[::1] entries) except -1

@cython.locals(index=i64)
cpdef int mark(const int[::1] entries, unsigned char[::1] is_used) except -1

@cython.locals(index=i64)
cpdef int renumber(int[::1] entries, const int[::1] numbers) except -1

@cython.locals(row=i64)
cpdef int first_rows(const i64[::1] keys, i64[::1] firsts) except -1

@cython.locals(row=i64, index=i64, weight=double)
cpdef int add_weights(
    const i64[::1] offsets, const int[::1] entries, const double[::1] weights, double[::1] totals) except -1

@cython.locals(row=i64, index=i64, source=i64, target=i64)
cpdef int add_rows(const u64[::1] values, i64 width, const i64[::1] keys, u64[::1] totals) except -1

@cython.locals(row=i64, index=i64, entry=i64)
cpdef int add_once(
    const i64[::1] offsets, const int[::1] entries, const i64[::1] weights, i64[::1] totals,
    i64[::1] latest_rows) except -1

@cython.locals(row=i64, index=i64, mixed=u64, entry=u64)
cpdef int hash_rows(const i64[::1] offsets, const int[::1] entries, u64[::1] hashes) except -1

@cython.locals(pair=i64, start=i64, other_start=i64, length=i64, same=i64)
cpdef int compare_rows(
    const i64[::1] offsets, const int[::1] entries, const i64[::1] rows, const i64[::1] others,
    unsigned char[::1] are_equal) except -1

@cython.locals(row=i64, previous=i64, start=i64, end=i64, same=i64, most=i64)
cpdef int shared_starts(
    const i64[::1] offsets, const int[::1] entries, i64[::1] lengths) except -1
