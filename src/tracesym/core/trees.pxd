cimport cython

from tracesym.core.cursor cimport i64, u64
from tracesym.core.id_map cimport IdMap

cdef u64 _UINT64, _GOLDEN_RATIO
cdef i64 _KIND_FACTOR, _LONGEST_PERIOD, _PLAIN_DEPTH

@cython.locals(position=i64, vertex=int, edge=i64, target=int)
cpdef i64 spread(
    const i64[::1] offsets, const int[::1] targets, const unsigned char[::1] costs, int most,
    int[::1] order, i64 count, int[::1] parents, int[::1] edges) except -1

@cython.locals(position=i64, vertex=int)
cpdef int add_up(const int[::1] order, const int[::1] parents, i64[::1] totals) except -1

@cython.locals(free_at_top=i64, position=i64, vertex=int, parent=int)
cpdef int place(
    const int[::1] order, const int[::1] parents, const int[::1] counts,
    int[::1] starts, int[::1] free) except -1

@cython.locals(position=i64, vertex=int, parent=int, holder=i64)
cpdef int number_paths(
    const int[::1] order, const int[::1] parents, const int[::1] names, IdMap paths,
    int deepest, int deeper, int[::1] depths, int[::1] holders, int[::1] nodes) except -1

@cython.locals(position=i64, vertex=int, parent=int, head=int, above=int, shape=u64, step=u64, _=i64)
cpdef int fold_chains(
    const int[::1] order, const int[::1] parents, const int[::1] kinds, const int[::1] labels,
    int[::1] depths, int[::1] heads, u64[::1] shapes) except -1

@cython.locals(edge=i64, vertex=i64)
cpdef int invert(
    const i64[::1] offsets, const int[::1] targets, int[::1] places, int[::1] found,
    bint by_edge) except -1

@cython.locals(position=i64, vertex=int, parent=int)
cpdef int inherit(
    const int[::1] order, const int[::1] parents, int[::1] values, bint is_top_first) except -1

@cython.locals(position=i64, vertex=int)
cpdef int count_below(const int[::1] order, const int[::1] parents, int[::1] counts) except -1
