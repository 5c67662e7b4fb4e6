cimport cython

from tracesym.core.cursor cimport Cursor, i64, u64
from tracesym.core.id_map cimport IdMap
from tracesym.core.unwind_rules cimport Rules, Saved

cdef int _WHOLE, _COPY_ENDED, _LOST, _DAMAGED, _SWITCHED, _GOES_ON, _MOST_FRAMES
cdef int _UNDEFINED, _AT_OFFSET, _IS_OFFSET, _IN_REGISTER, _AT_EXPRESSION, _IS_EXPRESSION
cdef u64 _UINT64, _ONE, _REGISTER_COUNT, _LARGEST_STACK_BYTES

@cython.final
cdef class Unwinder:
    cdef readonly object frames
    cdef readonly u64 missing_map
    cdef u64 _pc, _sp, _fp, _address_mask, _known, _stack_start, _copy_start
    cdef tuple _of_perf_bits
    cdef bint _has_link_register, _is_sp_a_guess
    cdef IdMap _addresses, _places
    cdef object _find_rules
    cdef list _rules
    cdef u64[::1] _registers, _restored, _bounds
    cdef i64[::1] _maps
    cdef Cursor _copy
    cdef int _ending

    @cython.locals(is_interrupted=bint, is_signal_frame=bint, depth=int, pc=u64, address=u64,
                   number=u64, rules=Rules)
    cpdef int unwind(self, bytes raw, u64 register_mask, bint skips_leaf) except -1
    @cython.locals(bit=int, value=u64, register=i64)
    cdef int _load(self, bytes raw, u64 register_mask) except -1
    @cython.locals(low=i64, high=i64, middle=i64)
    cdef int _map_at(self, u64 address) except -1
    @cython.locals(place=int)
    cdef object _rules_at(self, u64 number, u64 address)
    cdef bint _needs_guessed_sp(self, Rules rules) except -1
    @cython.locals(cfa=u64, restored=u64, undefined=u64, saved=Saved, sp=u64, register=u64)
    cdef void _follow_rules(self, Rules rules, bint is_interrupted) except *
    @cython.locals(is_below=bint)
    cdef bint _is_popped(self, Saved saved, u64 cfa, bint is_interrupted) except -1
    cdef u64 _cfa(self, Saved rule) except? 0xFFFFFFFFFFFFFFFF
    @cython.locals(value=u64)
    cdef u64 _value(self, Saved saved, u64 cfa) except? 0xFFFFFFFFFFFFFFFF
    cdef u64 _evaluated(self, bytes expression, list stack) except? 0xFFFFFFFFFFFFFFFF
    @cython.locals(fp=u64)
    cdef int _follow_frame_pointer(self, bint may_be_outermost) except -1
    cpdef u64 register(self, u64 number) noexcept
    @cython.locals(offset=u64, size=u64)
    cpdef u64 word(self, u64 address) except? 0xFFFFFFFFFFFFFFFF
    cdef void _stop(self, int ending) noexcept
