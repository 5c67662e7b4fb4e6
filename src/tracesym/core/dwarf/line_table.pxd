cimport cython

from tracesym.core.cursor cimport Cursor, u64
from tracesym.core.dwarf.entries cimport Value
from tracesym.core.dwarf.forms cimport Forms
from tracesym.core.dwarf.units cimport Unit
from tracesym.core.vector cimport Vector

cdef u64 _LNCT_PATH, _LNCT_DIRECTORY_INDEX, _LNCT_MD5
cdef int _CONSTANT, _STRING

@cython.final
cdef class Files:
    cdef Vector name_kinds, names, folders, md5s
    cdef u64 count

    cdef int add(self, u64 name_kind, u64 name, u64 folder, u64 md5) except -1

@cython.final
cdef class LineTable:
    cdef Unit _unit
    cdef Cursor _cursor
    cdef u64 _version, _program_start
    cdef object _parameters
    cdef Files _folders, _files

    cdef int _read_header(self, Cursor cursor) except -1
    @cython.locals(folder_number=u64)
    cdef bytes path(self, u64 number)
    cdef bytes md5(self, u64 number)
    @cython.locals(name=Value)
    cdef bytes _name(self, Files files, u64 number)

cdef bint _is_absolute(bytes path) except -1
cdef bytes _joined(bytes folder, bytes name)
@cython.locals(
    files=Files, count=u64, index=Py_ssize_t, name_kind=u64, name=u64, folder=u64, md5=u64,
    content=u64, form=u64, start=u64, number=u64)
cdef Files _described_list(Cursor cursor, Forms forms)
@cython.locals(files=Files, name=u64, folder=u64)
cdef Files _plain_list(Cursor cursor, bint is_of_files)
