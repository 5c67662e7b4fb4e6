cimport cython

from tracesym.core.cursor cimport Cursor, i64, u64

cdef u64 _BUNDLE_EVENT, _BUNDLE_COMPACT_SCHED, _EVENT_TIMESTAMP, _SCHED_SWITCH, _SCHED_WAKING
cdef u64 _TASK_NEWTASK, _TASK_RENAME, _COMPACT_NAME, _UINT64

@cython.final
cdef class ThreadNames:
    cdef list _tids, _names
    cdef u64 _slot_count, _latest
    cdef int[::1] _slots
    cdef u64[::1] _last_seen, _reused, _times
    cdef readonly bint must_restart

    @cython.locals(tag=u64, bundle_end=u64)
    cdef int read_bundle(self, Cursor cursor) except -1
    @cython.locals(time=u64, tag=u64, event_end=u64, is_new=bint)
    cdef int _read_event(self, Cursor cursor) except -1
    @cython.locals(name_start=u64, name_size=u64, tid=u64, seen=u64, tag=u64, slot=u64, resume=u64)
    cdef int _read_task(self, Cursor cursor, u64 time, u64 name_field, u64 tid_field, bint is_new) except -1
    @cython.locals(tag=u64)
    cdef int _read_compact_sched(self, Cursor cursor) except -1
    @cython.locals(time=u64, name_count=u64, tid=u64, index=u64, slot=u64)
    cdef int _read_lists(self, Cursor steps, Cursor tids, Cursor indexes, list names) except -1
    cdef bint _is_news(self, u64 slot, u64 time) except? -1

@cython.locals(bundle=i64)
cpdef int read_bundles(
    ThreadNames finder, Cursor cursor, const i64[::1] starts, const i64[::1] ends) except -1
