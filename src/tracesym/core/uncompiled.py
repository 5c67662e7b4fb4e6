"""A stand-in for the `cython` module, for an uncompiled core on a machine without Cython."""

from contextlib import nullcontext

nogil = nullcontext()
