cimport cython

from tracesym.core.cursor cimport Cursor, u64
from tracesym.core.dwarf.forms cimport Form, Value

cdef u64 _TAG_SUBPROGRAM, _TAG_INLINED_SUBROUTINE, _TAG_LEXICAL_BLOCK, _TAG_MODULE, _TAG_NAMESPACE
cdef u64 _AT_SIBLING, _AT_NAME, _AT_LOW_PC, _AT_HIGH_PC, _AT_RANGES
cdef u64 _AT_ABSTRACT_ORIGIN, _AT_DECL_LINE, _AT_SPECIFICATION
cdef u64 _AT_CALL_FILE, _AT_CALL_LINE, _AT_GNU_DISCRIMINATOR
cdef u64 _AT_LINKAGE_NAME, _AT_MIPS_LINKAGE_NAME, _FORM_IMPLICIT_CONST, _LARGE_CODE
cdef object _UNIT_REFERENCE

@cython.final
@cython.no_gc
@cython.freelist(8)
cdef class Entry:
    cdef readonly Value low_pc, high_pc, ranges, name, linkage_name, abstract_origin, specification
    cdef readonly u64 sibling, decl_line, call_file, call_line, discriminator

    cdef int set(self, u64 attribute, Value value) except -1

@cython.final
@cython.no_gc
cdef class Specification:
    cdef u64 attribute, constant
    cdef Form form

    cdef Value read(self, Cursor cursor)

@cython.final
@cython.no_gc
cdef class Abbreviation:
    cdef bint has_children, is_function, is_inlined, has_code, can_be_jumped, _is_fixed
    cdef u64 _size
    cdef list _specifications

    @cython.locals(form=Form, specification=Specification)
    cdef int _read_specifications(self, Cursor cursor, dict forms, bint is_scope) except -1
    @cython.locals(entry=Entry, specification=Specification)
    cpdef Entry read(self, Cursor cursor)
    @cython.locals(specification=Specification)
    cpdef dict read_all(self, Cursor cursor)
    @cython.locals(specification=Specification)
    cdef int skip(self, Cursor cursor) except -1
    @cython.locals(specification=Specification)
    cdef u64 sibling(self, Cursor cursor) except? 0xFFFFFFFFFFFFFFFF

@cython.final
cdef class Abbreviations:
    cdef Cursor _cursor
    cdef dict _forms, _positions, _by_large_code
    cdef list _by_code
    cdef u64 _searched

    @cython.locals(index=Py_ssize_t, abbreviation=Abbreviation)
    cpdef Abbreviation get(self, u64 code)
    @cython.locals(declared=u64, position=u64)
    cdef Abbreviation _read(self, code)

@cython.locals(attribute=u64, form=u64)
cdef int _skip_declaration(Cursor cursor) except -1
