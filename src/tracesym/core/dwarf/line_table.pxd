cimport cython

from tracesym.core.cursor cimport Cursor, u64
from tracesym.core.dwarf.forms cimport Form, Value

@cython.final
@cython.no_gc
cdef class File:
    cdef readonly Value name
    cdef readonly u64 folder
    cdef readonly bytes md5

@cython.locals(file=File, form=Form, count=u64, index=Py_ssize_t, _=u64)
cdef list _described_list(Cursor cursor, dict forms)
@cython.locals(file=File)
cdef list _plain_list(Cursor cursor, Form string, bint is_of_files)
