cimport cython

from tracesym.core.cursor cimport u64
from tracesym.core.dwarf.addresses cimport Addresses
from tracesym.core.dwarf.entries cimport Entry
from tracesym.core.dwarf.line_program cimport Rows
from tracesym.core.dwarf.scopes cimport Scope
from tracesym.core.dwarf.units cimport Unit

cdef u64 _UINT32, _UNKNOWN_FILE

@cython.final
cdef class Functions:
    cdef readonly list names, start_lines
    cdef dict _rows, _origins

    cdef object row_of(self, Unit unit, Entry entry)
    @cython.locals(holder=Unit)
    cdef tuple _describe(self, Unit unit, Entry entry, int depth)

@cython.final
cdef class Calls:
    cdef readonly list function_rows, files, lines, discriminators, callers, innermost
    cdef Functions _functions
    cdef dict _described

    @cython.locals(rows=Rows, scopes=list, scope=Scope, index=u64, file=u64)
    cpdef int find(self, Unit unit, table, Addresses addresses) except -1
    @cython.locals(outer=Scope, scope=Scope, entry=Entry)
    cdef int _describe(self, Unit unit, Scope innermost) except -1
    cdef Py_ssize_t _add(self, Scope scope, u64 file, u64 line, u64 discriminator) except? -1
