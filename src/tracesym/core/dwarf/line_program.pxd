cimport cython

from tracesym.core.cursor cimport Cursor, u64
from tracesym.core.dwarf.addresses cimport Addresses

cdef u64 _LNS_COPY, _LNS_ADVANCE_PC, _LNS_ADVANCE_LINE, _LNS_SET_FILE
cdef u64 _LNS_CONST_ADD_PC, _LNS_FIXED_ADVANCE_PC
cdef u64 _LNE_END_SEQUENCE, _LNE_SET_ADDRESS, _LNE_SET_DISCRIMINATOR, _UINT32, _UINT64

@cython.final
cdef class Rows:
    cdef readonly unsigned char[::1] is_found
    cdef readonly u64[::1] files, lines, discriminators

@cython.final
cdef class LineProgram:
    cdef u64 _instruction_length, _line_base
    cdef unsigned int _line_range, _opcode_base
    cdef const unsigned char[::1] _operand_counts
    cdef Addresses _addresses
    cdef Rows _rows
    cdef u64 _address, _file, _line, _discriminator
    cdef u64 _row_address, _row_file, _row_line, _row_discriminator, _next
    cdef bint _has_row, _is_discarded

    cpdef Rows run(self, Cursor cursor)
    @cython.locals(opcode=u64, operations=u64, _=u64)
    cdef int _run(self, Cursor cursor) except -1 nogil
    cdef int _special(self, unsigned int adjusted_opcode) except -1 nogil
    @cython.locals(size=u64, program_end=u64, opcode=u64)
    cdef int _extended(self, Cursor cursor) except -1 nogil
    cdef int _start_sequence(self) except -1 nogil
    cdef int _advance(self, u64 size) except -1 nogil
    cdef int _append_row(self) except -1 nogil
    cdef int _end_row(self) except -1 nogil
