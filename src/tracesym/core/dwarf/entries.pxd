cimport cython

from tracesym.core.cursor cimport Cursor, u64
from tracesym.core.dwarf.abbreviations cimport Abbreviations
from tracesym.core.dwarf.forms cimport Forms

cdef u64 _AT_SIBLING, _AT_NAME, _AT_LOW_PC, _AT_HIGH_PC, _AT_RANGES
cdef u64 _AT_ABSTRACT_ORIGIN, _AT_DECL_LINE, _AT_SPECIFICATION
cdef u64 _AT_CALL_FILE, _AT_CALL_LINE, _AT_GNU_DISCRIMINATOR
cdef u64 _AT_LINKAGE_NAME, _AT_MIPS_LINKAGE_NAME

@cython.final
@cython.freelist(32)
cdef class Value:
    cdef readonly int kind
    cdef readonly u64 number

    cdef void set(self, int kind, u64 number) noexcept nogil

@cython.final
@cython.no_gc
@cython.freelist(8)
cdef class Entry:
    cdef readonly Value low_pc, high_pc, ranges, name, linkage_name, abstract_origin, specification
    cdef readonly u64 sibling, decl_line, call_file, call_line, discriminator

    cdef void clear(self) noexcept nogil
    cdef void set(self, u64 attribute, int kind, u64 number) noexcept nogil

@cython.final
cdef class EntryReader:
    cdef Cursor cursor
    cdef Abbreviations abbreviation
    cdef Forms _forms
    cdef Value _value

    @cython.locals(code=u64)
    cdef bint begin(self) except -1 nogil
    @cython.locals(index=u64, attribute=u64)
    cdef int read(self, Entry entry) except -1 nogil
    @cython.locals(index=u64, attribute=u64)
    cdef dict read_all(self)
    @cython.locals(index=u64)
    cdef int skip(self) except -1 nogil
    @cython.locals(index=u64)
    cdef u64 sibling(self) except? 0xFFFFFFFFFFFFFFFF nogil
    @cython.locals(form=u64, number=u64)
    cdef int _read_value(self, u64 index) except -1 nogil
