cimport cython

from tracesym.core.cursor cimport Cursor, u64
from tracesym.core.dwarf.abbreviations cimport Abbreviations
from tracesym.core.dwarf.addresses cimport Addresses
from tracesym.core.dwarf.entries cimport Entry, EntryReader
from tracesym.core.dwarf.ranges cimport Ranges
from tracesym.core.dwarf.units cimport Unit
from tracesym.core.vector cimport Vector

cdef Py_ssize_t _DEEPEST
cdef int _UNIT_REFERENCE

@cython.final
cdef class Scopes:
    cdef u64[::1] innermost
    cdef Vector callers, origins, call_files, call_lines, discriminators

    @cython.locals(is_named=bint)
    cdef Py_ssize_t add(self, Entry entry, u64 position, u64 caller) except -1 nogil

@cython.final
cdef class ScopeFinder:
    cdef Unit _unit
    cdef EntryReader _entries
    cdef Abbreviations _abbreviation
    cdef Entry _entry
    cdef Addresses _addresses
    cdef Ranges _ranges
    cdef Scopes _scopes
    cdef Vector _open_scopes, _open_bounds

    cpdef Scopes run(self)
    @cython.locals(
        has_jumped=bint, jump=bint, position=u64, first_scope=u64, first_child=u64, sibling=u64)
    cdef bint _walk_unit(self, Cursor cursor, bint jumps) except -1 nogil
    @cython.locals(
        position=u64, depth=Py_ssize_t, scope=u64, bound=u64,
        is_inlined=bint, has_children=bint, has_addresses=bint)
    cdef int _walk_function(self, Cursor cursor, u64 function) except -1 nogil
    cdef int _open(self, u64 scope, u64 bound) except -1 nogil
    @cython.locals(has_claimed=bint, row=Py_ssize_t, index=u64, owner=u64)
    cdef bint _claim(self, u64 first_scope, bint takes_unfound) except -1 nogil
    @cython.locals(index=u64)
    cdef bint _has_found_all(self) except -1 nogil

cdef int _jump(Cursor cursor, u64 sibling) except -1 nogil
