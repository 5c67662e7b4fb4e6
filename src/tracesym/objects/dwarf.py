"""Looking up a batch of addresses in a file's DWARF, whatever the format of the file."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, suppress
from itertools import pairwise

import numpy as np

from tracesym.base.errors import MalformedError, Reason
from tracesym.base.threads import thread_pool
from tracesym.core.dwarf.addresses import Addresses
from tracesym.core.dwarf.calls import NONE, Calls
from tracesym.core.dwarf.line_program import Rows
from tracesym.core.dwarf.line_table import LineTable
from tracesym.core.dwarf.ranges import Ranges, listed_units
from tracesym.core.dwarf.scopes import ScopeFinder
from tracesym.core.dwarf.units import Unit, Units
from tracesym.core.ragged import Ints
from tracesym.model.frames import Library, text_of
from tracesym.model.line_columns import (
    DISCRIMINATOR,
    FIELDS,
    FILE,
    FUNCTION,
    LINE,
    START_LINE,
    SYSTEM_NAME,
    LineColumns,
)
from tracesym.model.lookups import Answer, Answers
from tracesym.model.numbering import Numbering
from tracesym.objects.demangle import demangle


class MissingCompanionError(Exception):
    def __init__(self, kind: str, *wanted: Library) -> None:
        super().__init__(f"incomplete: its {kind} {wanted[0].path} was not found")
        self.wanted = wanted


def _no_split_unit(skeleton: Unit, open_files: ExitStack) -> Unit:
    return skeleton


class DwarfLookup:
    """Looks addresses up in DWARF, in one pass that reads only the compilation units it needs."""

    def __init__(
        self,
        units: Units,
        vaddrs: Sequence[int],
        lowest_code_vaddr: int,
        split_unit: Callable[[Unit, ExitStack], Unit] = _no_split_unit,
    ) -> None:
        self._units = units
        distinct, self._rows = np.unique(np.array(vaddrs, np.uint64), return_inverse=True)
        self._vaddrs: list[int] = distinct.tolist()
        self._addresses = Addresses(self._vaddrs, lowest_code_vaddr)
        self._split_unit = split_unit
        self._unrouted = set(range(len(self._vaddrs)))
        self._unattributed_damage = ""
        self._calls = Calls()
        self._places = np.full(len(distinct), NONE, np.int64)
        self._faults: dict[int, Answer] = {}
        self._names: list[str] = []
        self._routes = self._listed_routes()
        self._prefetch()

    def answers(self) -> Answers:
        """Return one answer for each address, in the order requested."""
        if not self._units.section("info").size and self._units.section("abbrev").size:
            self._unattributed_damage = "damaged: it has DWARF but no .debug_info"
        if self._unrouted:
            self._route_by_unit_entries()
        for offset, indexes in sorted(self._routes.items()):
            self._resolve(offset, indexes)
        self._units.forget()
        if self._unattributed_damage:
            failure = Answer((), self._unattributed_damage, (), Reason.DAMAGED)
            self._faults |= dict.fromkeys(self._unrouted, failure)
        faults: dict[int, Answer] = {}
        if self._faults:
            rows = enumerate(self._rows.tolist())
            faults = {row: self._faults[index] for row, index in rows if index in self._faults}
        checksums = {text_of(path): md5 for path, md5 in self._calls.checksums.items()}
        return Answers(self._lines(), faults, checksums)

    def _listed_routes(self) -> dict[int, list[int]]:
        try:
            listed = listed_units(self._units.section("aranges").cursor(0), self._addresses)
        except MalformedError:
            return {}  # `.debug_aranges` is only an index, so the lookup can do without it.
        routes: dict[int, list[int]] = {}
        for offset, indexes in sorted(listed):
            routes.setdefault(offset, []).extend(self._take(indexes))
        return routes

    def _prefetch(self) -> None:
        """Start decompressing sections. `.debug_info` takes longest, so it gets its own thread."""
        section, threads = self._units.section, (thread_pool(), thread_pool())
        with suppress(MalformedError):  # The error is raised again when the section is read.
            section("info").prefetch(threads[0], self._wanted_stretches(section("info").size))
            section("abbrev").prefetch(threads[1])
            section("line").prefetch(threads[1], [range(section("line").size)])
            for name in ("rnglists", "ranges", "str"):
                section(name).prefetch(threads[1])
        for thread in threads:
            thread.shutdown(wait=False)

    def _wanted_stretches(self, size: int) -> list[range]:
        """Return the byte ranges of `.debug_info` that the lookup needs.

        A unit's range extends to the start of the next unit that `.debug_aranges` lists.
        """
        if self._unrouted:
            return [range(size)]
        bounds = pairwise([*sorted(self._routes), size])
        return [range(start, end) for start, end in bounds if self._routes[start]]

    def _route_by_unit_entries(self) -> None:
        """Scan the DWARF units in order, for addresses missing from `.debug_aranges` (clang).

        The same scan also looks up addresses in the units that `.debug_aranges` does list.
        """
        try:
            for offset in self._units.offsets():
                if offset in self._routes:
                    self._resolve(offset, self._routes.pop(offset))
                elif self._unrouted:
                    self._resolve(offset, self._take(self._covered_by(offset)))
                else:
                    break
        except MalformedError as error:
            self._unattributed_damage = f"damaged: the list of DWARF units: {error}"

    def _covered_by(self, offset: int) -> list[int]:
        try:
            unit = Unit(self._units, offset)
            return Ranges(unit, self._addresses).covered(unit.root)
        except MalformedError as error:
            self._unattributed_damage = _unit_damage(offset, error)
            return []

    def _take(self, indexes: list[int]) -> list[int]:
        """Of these address indexes, reserve and return the ones that no DWARF unit has yet."""
        taken = self._unrouted.intersection(indexes)
        self._unrouted -= taken
        return list(taken)

    def _resolve(self, offset: int, indexes: list[int]) -> None:
        if not indexes:
            return
        indexes.sort()
        try:
            with ExitStack() as open_files:
                self._find_in(Unit(self._units, offset), indexes, open_files)
        except MissingCompanionError as missing:
            self._faults |= dict.fromkeys(indexes, _incomplete(missing))
        except MalformedError as error:
            failure = Answer((), _unit_damage(offset, error), (), Reason.DAMAGED)
            self._faults |= dict.fromkeys(indexes, failure)
        # Demangle after each unit, while other threads decompress the next units.
        self._names += map(demangle, map(text_of, self._calls.functions.names[len(self._names) :]))

    def _find_in(self, unit: Unit, indexes: list[int], open_files: ExitStack) -> None:
        table = None if unit.stmt_list is None else LineTable(unit, unit.stmt_list)
        if unit.is_skeleton:
            try:
                unit = self._split_unit(unit, open_files)
            except MissingCompanionError as missing:  # The skeleton unit still has line numbers.
                self._faults |= dict.fromkeys(indexes, _incomplete(missing))
        vaddrs = [self._vaddrs[index] for index in indexes]
        addresses = Addresses(vaddrs, self._addresses.lowest_code_vaddr)
        rows = Rows(addresses.count) if table is None else table.rows(addresses)
        scopes = ScopeFinder(unit, addresses).run()
        self._places[indexes] = self._calls.add_unit(unit, table, rows, scopes)

    def _lines(self) -> LineColumns:
        def numbers_of(listed: Iterable[str]) -> Ints:
            return np.fromiter(map(texts.__getitem__, listed), np.int64)

        calls, texts = self._calls, Numbering([""])
        functions, paths, lines, discriminators, _ = calls.places().T
        cells = np.zeros((len(lines), len(FIELDS)), np.int64)
        cells[:, FUNCTION] = numbers_of(self._names)[functions]
        cells[:, SYSTEM_NAME] = numbers_of(map(text_of, calls.functions.names))[functions]
        cells[:, START_LINE] = np.array(calls.functions.start_lines)[functions]
        cells[:, FILE] = numbers_of(map(text_of, calls.paths))[paths]
        cells[:, LINE], cells[:, DISCRIMINATOR] = lines, discriminators
        return LineColumns(list(texts), cells, calls.chains(self._places.data), self._rows)


def _incomplete(missing: MissingCompanionError) -> Answer:
    return Answer((), str(missing), missing.wanted, Reason.INCOMPLETE)


def _unit_damage(offset: int, error: MalformedError) -> str:
    return f"damaged: the DWARF unit at {offset:#x}: {error}"
