"""Looking up one library's addresses in one symbol file."""

from array import array
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import compress
from typing import cast

import numpy as np
from numpy.typing import NDArray

from tracesym.base.cache import Cache
from tracesym.base.errors import TracesymError
from tracesym.core.ragged import distinct, groups
from tracesym.model.frame_table import FrameTable
from tracesym.model.frames import Library
from tracesym.model.lookups import Answer, Answers, Request, Symbolizer
from tracesym.objects.addresses import has_unknown_bias
from tracesym.objects.formats import SymbolFile
from tracesym.sources.candidates import cause_in
from tracesym.sources.search import Search
from tracesym.symbols.resolution import Resolution
from tracesym.symbols.symbolizers import AnswerCache


class Lookup:
    """One library's addresses in one file. Only `resolution` asks a symbol source."""

    def __init__(
        self,
        symbolizer: Symbolizer,
        cache: Cache,
        library: Library,
        blank: Resolution,
        file: SymbolFile | None,
    ) -> None:
        self._symbolizer, self._blank, self._file = symbolizer, blank, file
        self._addresses, self._is_inside = _addresses(blank.places, file)
        self._cache = AnswerCache(cache, symbolizer, file)
        self._known = self._cache.load()
        self._vaddrs = np.setdiff1d(
            distinct(self._addresses), self._known.vaddrs, assume_unique=True
        )
        self.request = Request(library, file and file.path, self._vaddrs.tolist())
        """The request for the addresses that the cache does not hold."""
        self._answers: Answers | None = None

    def run(self, resolve: Callable[[Request], Sequence[Answer]] | None = None) -> "Lookup":
        """Do the slow work. `resolve`, if given, stands in for the symbolizer."""
        if self.request.vaddrs:
            self._answers = self._checked(resolve or self._symbolizer.resolve, self.request)
        return self

    def resolution(self, search: Search) -> Resolution:
        """Complete the answers from any extra files that they need, and cache them."""
        answered, faulty, blank = self._known, None, self._blank
        if self._answers is not None:
            answers = self._with_companions(self._answers, search)
            faults = (fault for _, fault in sorted(answers.faults.items()) if fault.problem)
            answered, faulty = answered.with_more(self._vaddrs, answers), next(faults, None)
            if not faulty:
                self._cache.store(answered)
        lines = answered.lines.take(answered.vaddrs.searchsorted(self._addresses))
        return Resolution(
            blank.rows,
            blank.places,
            blank.lines.replaced(np.flatnonzero(self._is_inside), lines),
            self._file,
            outside_code=blank.rows[~self._is_inside].tolist(),
            problem=faulty.problem if faulty else "",
            cause=cause_in(faulty) if faulty else None,
            checksums=answered.checksums,
        )

    def _with_companions(self, answers: Answers, search: Search) -> Answers:
        lacking = sorted(row for row, fault in answers.faults.items() if fault.needs)
        needs = (need for row in lacking for need in answers.faults[row].needs)
        if not (companions := search.companions(needs)):
            return answers
        again = self.request._replace(vaddrs=self._vaddrs[lacking].tolist(), companions=companions)
        return answers.replaced(lacking, self._checked(self._symbolizer.resolve, again))

    def _checked(self, resolve: Callable[[Request], Sequence[Answer]], request: Request) -> Answers:
        answers = resolve(request)
        if len(answers) != len(request.vaddrs):
            name = type(self._symbolizer).__name__
            asked = f"{len(request.vaddrs)} addresses of {request.library.path}"
            raise TracesymError(f"{name} gave {len(answers)} answers for {asked}")
        return Answers.of(answers)


def _addresses(
    places: FrameTable, file: SymbolFile | None
) -> tuple[NDArray[np.uint64], NDArray[np.bool_]]:
    """Return the symbol file addresses of the frames inside its code, and a mask of such frames."""
    addresses: list[int | None] = []
    for mapping_row, rows in groups(places.mapping_rows):  # Each mapping's frames are adjacent.
        rel_pcs, mapping = places.rel_pcs[rows].tolist(), places.mappings[mapping_row]
        if not (file and mapping):
            addresses += rel_pcs
        elif file.layout is None and has_unknown_bias(mapping, file.functions):
            addresses += [None] * len(rel_pcs)
        else:
            addresses += file.format.addresses_of(rel_pcs, mapping, file.layout)
    with suppress(TypeError, OverflowError):  # These mean that an address is None, or negative.
        return np.frombuffer(array("Q", cast(list[int], addresses)), np.uint64), np.ones(
            len(addresses), bool
        )
    is_inside = [address is not None and address >= 0 for address in addresses]
    return np.fromiter(compress(addresses, is_inside), np.uint64), np.array(is_inside, bool)
