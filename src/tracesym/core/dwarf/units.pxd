cimport cython

from tracesym.core.cursor cimport Cursor, u64
from tracesym.core.dwarf.abbreviations cimport Abbreviations
from tracesym.core.dwarf.entries cimport Entry, EntryReader, Value

cdef u64 _UINT32, _UINT64
cdef int _ADDRESS_INDEX, _ADDRESS_INDEX_AND_OFFSET, _UNIT_REFERENCE
cdef int _STRING, _STRING_OFFSET, _LINE_STRING_OFFSET

@cython.final
cdef class Unit:
    cdef readonly object units, offset, size, dwo_id, stmt_list, addr_base, ranges_base
    cdef readonly Unit skeleton
    cdef readonly Entry root
    cdef readonly Value comp_dir, dwo_name
    cdef readonly u64 version, address_size, offset_size, first_child
    cdef readonly bint is_skeleton
    cdef u64 str_offsets_base, rnglists_base
    cdef Abbreviations abbreviations
    cdef object _data
    cdef EntryReader _entries
    cdef Cursor _addresses
    cdef bint _has_addresses
    cdef dict _strings

    @cython.locals(reader=EntryReader)
    cdef int _read_root(self, Cursor cursor, u64 position) except -1
    cpdef Cursor cursor(self, position)
    @cython.locals(entry=Entry)
    cpdef Entry entry(self, u64 position)
    cpdef tuple target(self, Value reference)
    cdef u64 base_address(self) except? 0xFFFFFFFFFFFFFFFF nogil
    cdef u64 address(self, Value value) except? 0xFFFFFFFFFFFFFFFF nogil
    cdef u64 address_at(self, u64 index) except? 0xFFFFFFFFFFFFFFFF nogil
    cdef int _open_addresses(self) except -1 with gil
    cpdef bytes string(self, Value value)
    @cython.locals(strings=Cursor)
    cdef bytes _string_in(self, str section, u64 offset)
