"""Looking up one library's addresses in one symbol file."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tracesym.base.cache import Cache
from tracesym.base.errors import TracesymError
from tracesym.core.ragged import distinct, groups
from tracesym.model.frame_table import FrameTable
from tracesym.model.frames import Library, Mapping
from tracesym.model.lookups import Answers, Request, Symbolizer
from tracesym.objects import elf
from tracesym.objects.addresses import common_shift, has_unknown_bias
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

    def run(self, symbolizer: Symbolizer) -> None:
        """Resolve the uncached addresses. `symbolizer` must answer as this lookup's own does."""
        if self.request.vaddrs:
            self._answers = _checked(symbolizer, self.request)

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
        return answers.replaced(lacking, _checked(self._symbolizer, again))


def _checked(symbolizer: Symbolizer, request: Request) -> Answers:
    answers = symbolizer.resolve(request)
    if len(answers) != len(request.vaddrs):
        asked = f"{len(request.vaddrs)} addresses of {request.library.path}"
        raise TracesymError(f"{type(symbolizer).__name__} gave {len(answers)} answers for {asked}")
    return Answers.of(answers)


def _addresses(
    places: FrameTable, file: SymbolFile | None
) -> tuple[NDArray[np.uint64], NDArray[np.bool_]]:
    """Return the symbol file addresses of the frames inside its code, and a mask of such frames."""
    addresses, is_inside = places.rel_pcs.copy(), np.ones(len(places), bool)
    for mapping_row, rows in groups(places.mapping_rows):
        if file and (mapping := places.mappings[mapping_row]):
            addresses[rows], is_inside[rows] = _converted(places.rel_pcs[rows], mapping, file)
    return addresses[is_inside], is_inside


def _converted(
    rel_pcs: NDArray[np.uint64], mapping: Mapping, file: SymbolFile
) -> tuple[ArrayLike, ArrayLike]:
    """Return the file's address for each of one mapping's frames, and whether the frame has one."""
    if file.layout is None and has_unknown_bias(mapping, file.functions):
        return 0, False
    if file.format is elf:
        shift = common_shift(int(rel_pcs.min()), int(rel_pcs.max()), mapping, file.layout)
        if shift is not None:
            return rel_pcs + np.uint64(shift % 2**64), True
    addresses = file.format.addresses_of(rel_pcs.tolist(), mapping, file.layout)
    is_inside = [address is not None and address >= 0 for address in addresses]
    return np.array([max(address or 0, 0) for address in addresses], np.uint64), is_inside
