"""The functions that a JIT compiled, and the lookup of the one that an address was in."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tracesym.base import limits
from tracesym.base.errors import MalformedError
from tracesym.core.ragged import Ints, Ragged
from tracesym.model.frame_table import Naming
from tracesym.model.numbering import Numbering

ABSENT, AMBIGUOUS = -1, -2


class JitFunction(NamedTuple):
    time: int
    start: int
    size: int
    name: str
    lines: Sequence[tuple[int, str, int]] = ()
    """Each source position as an offset into the code, a file and a line, by ascending offset."""

    def naming_at(self, address: int) -> Naming:
        place = bisect_right(self.lines, address - self.start, key=lambda line: line[0])
        return Naming(self.name, *self.lines[place - 1][1:]) if place else Naming(self.name)


class JitCode:
    """A JIT reuses memory, so several functions may have had one address."""

    def __init__(self, functions: Sequence[JitFunction], is_timed: bool) -> None:
        """`is_timed` says that the functions' times are on the samples' clock."""
        self.functions, self._is_timed = sorted(functions, key=lambda it: it.time), is_timed

    def lookup(self, addresses: Ints, times: Ints) -> Ints:
        """Return the index of the function at each address and time, or ABSENT or AMBIGUOUS."""
        distinct, rows = np.unique(addresses, return_inverse=True)
        places, owners = self._overlaps(distinct)
        if not len(places):
            return np.full(len(rows), ABSENT)
        count = len(self.functions)
        loads = np.array([function.time for function in self.functions], np.uint64)
        latest = loads.searchsorted(times, "right") - 1 if self._is_timed else count - 1
        # Pairs sort as `place * count + owner`, so this finds the last owner up to `latest`.
        hits = (places * count + owners).searchsorted(rows * count + latest, "right") - 1
        found = np.where((hits >= 0) & (places[hits] == rows), owners[hits], ABSENT)
        if not self._is_timed:
            # Without times, an address has a name only if all of its owners have that name.
            numbers: Numbering[str] = Numbering()
            names = np.array([numbers[function.name] for function in self.functions])[owners]
            found[np.isin(rows, places[1:][(np.diff(places) == 0) & (np.diff(names) != 0)])] = (
                AMBIGUOUS
            )
        return found

    def _overlaps(self, addresses: Ints) -> tuple[Ints, Ints]:
        """Return the sorted pairs of an address's index and a function that has covered it."""
        ranges = [(it.start, min(it.start + it.size, 2**64 - 1)) for it in self.functions]
        firsts, lasts = addresses.searchsorted(np.array(ranges, np.uint64).reshape(-1, 2)).T
        if (lasts - firsts).sum() > limits.JIT_OVERLAPS:
            raise MalformedError(f"its functions overlap past the limit of {limits.JIT_OVERLAPS:,}")
        owners = np.repeat(np.arange(len(ranges)), lasts - firsts)
        places = firsts[owners] + Ragged.from_lengths(lasts - firsts, owners).depths
        order = np.argsort(places, kind="stable")
        return places[order], owners[order]
