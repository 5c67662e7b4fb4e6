cimport cython

from tracesym.core.cursor cimport Cursor, u64
from tracesym.core.dwarf.entries cimport Abbreviations, Entry
from tracesym.core.dwarf.forms cimport Value

cdef u64 _UINT64
cdef object _ADDRESS_INDEX, _ADDRESS_INDEX_AND_OFFSET, _STRING_OFFSET, _UNIT_REFERENCE

@cython.final
cdef class Unit:
    cdef readonly object units, offset, size, dwo_id, stmt_list
    cdef readonly object addr_base, ranges_base, str_offsets_base, rnglists_base
    cdef readonly Unit skeleton
    cdef readonly Entry root
    cdef readonly Value comp_dir, dwo_name
    cdef readonly u64 version, address_size, offset_size, first_child
    cdef Abbreviations abbreviations
    cdef bytes _data
    cdef Cursor _entries, _addresses, _strings

    cpdef Cursor cursor(self, position)
    cpdef Entry entry(self, u64 position)
    cpdef tuple target(self, Value reference)
    cdef u64 base_address(self) except? 0xFFFFFFFFFFFFFFFF
    cdef u64 address(self, Value value) except? 0xFFFFFFFFFFFFFFFF
    cdef u64 address_at(self, u64 index) except? 0xFFFFFFFFFFFFFFFF
    cpdef bytes string(self, Value value)
    cdef bytes _string_at(self, u64 offset)
