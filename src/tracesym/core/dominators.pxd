cimport cython

from tracesym.core.cursor cimport i64

cdef int _NONE

@cython.final
cdef class _Finder:
    cdef readonly int count
    cdef readonly int[::1] vertex, dom
    cdef int[::1] _number, _parent, _semi, _label, _ancestor, _stack

    @cython.locals(index=i64, current=int, vertex=int, edge=i64)
    cpdef int search(
        self, const i64[::1] offsets, const int[::1] targets, const int[::1] roots) except -1
    @cython.locals(number=int)
    cdef int _reach(self, int vertex, int parent) except -1
    @cython.locals(
        buckets="int[::1]", next_in_bucket="int[::1]",
        w=int, v=int, u=int, vertex=int, parent=int, edge=i64)
    cpdef int find(
        self, const int[::1] offsets, const int[::1] sources,
        const unsigned char[::1] is_root) except -1
    @cython.locals(depth=int, above=int, below=int)
    cdef int _evaluate(self, int v) except -1
