cimport cython

from tracesym.core.cursor cimport i64
from tracesym.core.id_map cimport IdMap

cdef int _BEGIN, _BEGIN_UNLESS_OPEN, _END, _INSTANT
cdef int _RUNNING, _RUNNABLE, _SLEEPING, _BLOCKED, _EXITED, _WOKEN, _UNSEEN, _STATE_COUNT

@cython.locals(mark=i64, lane=int, phase=int, name=int, current=int, inner=int)
cpdef int pair(
    const i64[::1] times, const int[::1] lanes, const unsigned char[::1] phases,
    const int[::1] mark_names, int count, int[::1] innermost, int[::1] outer, i64[::1] ends,
    int[::1] names, unsigned char[::1] opens_one) except -1

@cython.locals(row=int, thread=int, parent=int, above=i64)
cpdef int nest(
    const i64[::1] starts, const i64[::1] ends, const int[::1] threads, const int[::1] names,
    int[::1] latest, IdMap paths, int[::1] parents, int[::1] nodes) except -1

@cython.final
cdef class Meter:
    cdef const i64[::1] _starts, _ends, _window_offsets, _window_starts, _window_ends
    cdef const int[::1] _threads, _parents, _nodes
    cdef i64[::1] _next_window, _since, _totals
    cdef int[::1] _current
    cdef unsigned char[::1] _states
    cdef const i64[::1] _edges
    cdef i64 _step
    cdef int _next_slice
    cdef readonly IdMap cells
    cdef readonly i64[::1] exit_times

    @cython.locals(row=i64, thread=int, state=int)
    cpdef int follow(
        self, const i64[::1] times, const int[::1] threads,
        const unsigned char[::1] states) except -1
    @cython.locals(row=int, count=int)
    cdef int _begin_slices(self, i64 until) except -1
    @cython.locals(current=int)
    cdef int _advance(self, int thread, i64 until) except -1
    @cython.locals(time=i64, window=i64, state=int, step=i64, end=i64, place=i64)
    cdef int _charge(self, int thread, i64 node, i64 until) except -1
    @cython.locals(low=i64, high=i64, middle=i64)
    cdef int _step_at(self, i64 time) except -1
