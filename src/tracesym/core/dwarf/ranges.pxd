cimport cython

from tracesym.core.cursor cimport Cursor, u64
from tracesym.core.dwarf.addresses cimport Addresses
from tracesym.core.dwarf.entries cimport Entry
from tracesym.core.dwarf.units cimport Unit

cdef u64 _RLE_END_OF_LIST, _RLE_BASE_ADDRESSX, _RLE_STARTX_ENDX, _RLE_STARTX_LENGTH
cdef u64 _RLE_OFFSET_PAIR, _RLE_BASE_ADDRESS, _RLE_START_END, _RLE_START_LENGTH, _UINT64
cdef int _CONSTANT, _RANGE_LIST_INDEX

@cython.final
cdef class Ranges:
    cdef Unit _unit
    cdef Addresses _addresses
    cdef Cursor _lists
    cdef bint _has_lists

    @cython.locals(low=u64)
    cdef int cover(self, Entry entry) except -1 nogil
    @cython.locals(base=u64, size=u64)
    cdef u64 _listed_offset(self, u64 index) except? 0xFFFFFFFFFFFFFFFF nogil
    cdef int _open_lists(self) except -1 with gil
    @cython.locals(size=u64, base=u64, largest_address=u64, low=u64, high=u64)
    cdef int _read_pairs(self, Cursor cursor) except -1 nogil
    @cython.locals(base=u64, kind=u64, low=u64)
    cdef int _read_list(self, Cursor cursor, Unit unit) except -1 nogil
    cdef int _cover_from(self, u64 base, u64 low, u64 high) except -1 nogil

@cython.locals(start=u64, section_end=u64, size=u64, low=u64)
cpdef list listed_units(Cursor cursor, Addresses addresses)
