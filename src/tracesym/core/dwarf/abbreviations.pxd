cimport cython

from tracesym.core.cursor cimport Cursor, u64
from tracesym.core.dwarf.forms cimport Forms
from tracesym.core.vector cimport Vector

cdef u64 _TAG_SUBPROGRAM, _TAG_INLINED_SUBROUTINE, _TAG_LEXICAL_BLOCK, _TAG_MODULE, _TAG_NAMESPACE
cdef u64 _AT_SIBLING, _AT_HIGH_PC, _AT_RANGES, _FORM_IMPLICIT_CONST, _LARGE_CODE
cdef u64 _TRAITS, _SIZE, _FIRST, _END, _CELL_COUNT
cdef u64 _HAS_CHILDREN, _IS_FUNCTION, _IS_INLINED, _HAS_CODE, _CAN_BE_JUMPED, _IS_FIXED
cdef int _UNIT_REFERENCE

@cython.final
cdef class Abbreviations:
    cdef Forms forms
    cdef bint has_children, is_function, is_inlined, has_code, can_be_jumped, is_fixed
    cdef u64 size, first, end, _searched
    cdef Vector attributes, attribute_forms, constants, _positions, _cell_ends, _cells
    cdef Cursor _cursor
    cdef dict _large_codes

    @cython.locals(slot=Py_ssize_t, start=u64, traits=u64)
    cdef int select(self, u64 code) except -1 nogil
    @cython.locals(slot=Py_ssize_t)
    cdef Py_ssize_t _slot(self, u64 code) except -1 nogil
    cdef u64 _large_slot(self, u64 code) except 0 with gil
    @cython.locals(declared=u64, declared_slot=Py_ssize_t, position=u64)
    cdef int _find(self, u64 code, Py_ssize_t slot) except -1 nogil
    @cython.locals(
        tag=u64, has_children=bint, is_scope=bint, traits=u64, size=u64, first=u64, attribute=u64,
        form=u64)
    cdef int _parse(self) except -1 nogil
    @cython.locals(constant=u64)
    cdef int _add_specification(self, u64 attribute, u64 form) except -1 nogil

@cython.locals(attribute=u64, form=u64)
cdef int _skip_declaration(Cursor cursor) except -1 nogil
