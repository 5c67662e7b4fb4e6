cimport cython

from tracesym.core.cursor cimport i64, u64
from tracesym.core.dwarf.addresses cimport Addresses
from tracesym.core.dwarf.entries cimport Entry
from tracesym.core.dwarf.line_program cimport Rows
from tracesym.core.dwarf.scopes cimport Scope
from tracesym.core.dwarf.units cimport Unit

cdef u64 _UINT32, _UNKNOWN_FILE
cdef i64 _WIDTH, _CALLER

@cython.final
cdef class Functions:
    cdef readonly list names, start_lines
    cdef dict _rows, _origins, _rows_by_origin

    @cython.locals(is_named=bint)
    cdef object row_of(self, Unit unit, Entry entry)
    cdef object _add(self, Unit unit, Entry entry)
    @cython.locals(holder=Unit)
    cdef tuple _describe(self, Unit unit, Entry entry, int depth)

@cython.final
cdef class Calls:
    cdef readonly Functions functions
    cdef readonly dict paths, checksums
    cdef i64[::1] _cells
    cdef i64 _size
    cdef object _table
    cdef dict _path_numbers

    @cython.locals(rows=Rows, scopes=list, scope=Scope, index=u64, file=u64)
    cpdef list find(self, Unit unit, table, Addresses addresses)
    @cython.locals(offsets=i64[::1], entries=int[::1], index=i64, place=i64, end=i64, entry=i64)
    cpdef chains(self, const i64[::1] innermost)
    @cython.locals(outer=Scope, scope=Scope, entry=Entry)
    cdef int _describe(self, Unit unit, Scope innermost) except -1
    @cython.locals(start=i64, path=i64)
    cdef Py_ssize_t _add(self, Scope scope, u64 file, u64 line, u64 discriminator) except -1
    cdef Py_ssize_t _path_number(self, u64 file) except -1
