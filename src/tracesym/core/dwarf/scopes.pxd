cimport cython

from tracesym.core.cursor cimport Cursor, u64
from tracesym.core.dwarf.addresses cimport Addresses
from tracesym.core.dwarf.entries cimport Abbreviation, Entry
from tracesym.core.dwarf.ranges cimport Ranges
from tracesym.core.dwarf.units cimport Unit

cdef Py_ssize_t _DEEPEST

@cython.final
@cython.no_gc
cdef class Scope:
    cdef readonly Entry entry
    cdef readonly Scope caller
    cdef bint is_described
    cdef Py_ssize_t function, call

@cython.final
cdef class ScopeFinder:
    cdef Unit _unit
    cdef Ranges _ranges
    cdef list _scopes

    @cython.locals(has_jumped=bint, jump=bint, function=Scope)
    cdef bint _walk_unit(self, bint jumps) except? -1
    @cython.locals(scope=Scope)
    cdef int _walk_function(self, Scope function, Cursor cursor) except -1
    cdef bint _claim(self, Scope scope) except? -1

cdef int _jump(Cursor cursor, u64 sibling) except -1
