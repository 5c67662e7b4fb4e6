cimport cython

from tracesym.core.cursor cimport u64

@cython.final
cdef class Saved:
    cdef readonly u64 register, value
    cdef readonly int where
    cdef readonly bytes expression

@cython.final
cdef class Rules:
    cdef readonly Saved cfa
    cdef readonly list saved
    cdef readonly u64 return_register
    cdef readonly bint is_signal_frame
