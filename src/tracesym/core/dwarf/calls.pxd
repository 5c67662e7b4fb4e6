cimport cython

from tracesym.core.cursor cimport i64, u64
from tracesym.core.dwarf.entries cimport Entry, Value
from tracesym.core.dwarf.line_program cimport Rows
from tracesym.core.dwarf.line_table cimport LineTable
from tracesym.core.dwarf.scopes cimport Scopes
from tracesym.core.dwarf.units cimport Unit

cdef u64 _UINT32, _UNKNOWN_FILE
cdef i64 _WIDTH, _CALLER

@cython.final
cdef class Functions:
    cdef readonly list names, start_lines
    cdef dict _rows, _origins, _rows_by_position

    cdef object row_of(self, Unit unit, position)
    @cython.locals(entry=Entry, reference=Value)
    cdef tuple _describe(self, Unit unit, u64 position, int depth)

@cython.final
cdef class Calls:
    cdef readonly Functions functions
    cdef readonly dict paths, checksums
    cdef i64[::1] _cells, _scope_functions, _scope_calls
    cdef i64 _size
    cdef LineTable _table
    cdef dict _path_numbers

    @cython.locals(places=i64[::1], scope=u64, index=i64, file=u64)
    cpdef add_unit(self, Unit unit, LineTable table, Rows rows, Scopes scopes)
    @cython.locals(offsets=i64[::1], entries=int[::1], index=i64, place=i64, end=i64, entry=i64)
    cpdef chains(self, const i64[::1] innermost)
    @cython.locals(caller=u64, file=u64, line=u64, discriminator=u64)
    cdef int _add_callers(self, Unit unit, Scopes scopes, u64 scope) except -1
    @cython.locals(start=i64, path=i64)
    cdef Py_ssize_t _add(self, u64 scope, u64 file, u64 line, u64 discriminator) except -1
    cdef Py_ssize_t _path_number(self, u64 file) except -1
