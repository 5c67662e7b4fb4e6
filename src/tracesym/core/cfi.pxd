cimport cython

from tracesym.core.cursor cimport Cursor, u64
from tracesym.core.unwind_rules cimport Saved

cdef u64 _UINT64, _FORM, _IS_SIGNED, _BASE, _FROM_ITSELF

@cython.final
cdef class Cie:
    cdef readonly u64 code_alignment, data_alignment, return_register, encoding
    cdef readonly bint has_data, is_signal_frame
    cdef readonly bytes instructions

@cython.final
cdef class CfiSection:
    cdef readonly bint is_damaged
    cdef object _content, _starts, _sizes, _offsets
    cdef dict _cies
    cdef u64 _vaddr, _start, _size
    cdef bint _is_eh_frame

    @cython.locals(cursor=Cursor, section_end=u64, offset=u64, id_size=u64)
    cdef object _scan(self)
    @cython.locals(id_offset=u64, cie_id=u64, cie=Cie, base=u64)
    cdef Cie _fde(self, Cursor cursor, u64 id_size)
    @cython.locals(cursor=Cursor)
    cdef Cie _cie(self, u64 offset)

cdef u64 _enter(Cursor cursor) except 0
@cython.locals(form=u64, size=u64, value=u64)
cdef u64 _number(Cursor cursor, u64 encoding) except? 0xFFFFFFFFFFFFFFFF

@cython.final
cdef class _Program:
    cdef Cie _cie
    cdef u64 _wanted, _location
    cdef Saved _cfa
    cdef dict _saved, _initial
    cdef list _remembered

    @cython.locals(opcode=u64)
    cdef int _run(self, Cursor cursor) except -1
    @cython.locals(register=u64, offset=u64)
    cdef void _define_cfa(self, u64 opcode, Cursor cursor) except *
    cdef int _define_register(self, u64 opcode, u64 register, Cursor cursor) except -1
    cdef int _advance(self, u64 count) except -1
    cdef u64 _factored(self, u64 count) noexcept
    cdef int _save(self, u64 register, int where, u64 value) except -1
    cdef int _restore(self, u64 register) except -1
