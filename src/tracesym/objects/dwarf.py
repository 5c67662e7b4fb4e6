"""What a file's DWARF says of a batch of addresses, whatever kind of file holds it."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from itertools import repeat

from tracesym.base.errors import MalformedError, Reason
from tracesym.core.dwarf.addresses import Addresses
from tracesym.core.dwarf.calls import NONE, Calls, Functions
from tracesym.core.dwarf.line_table import LineTable
from tracesym.core.dwarf.ranges import Ranges, listed_units
from tracesym.core.dwarf.units import Unit, Units
from tracesym.model.frames import Library, Lines, lines_of, text_of
from tracesym.model.lookups import Answer
from tracesym.objects.demangle import demangle


class MissingCompanionError(Exception):
    def __init__(self, kind: str, *wanted: Library) -> None:
        super().__init__(f"incomplete: its {kind} {wanted[0].path} was not found")
        self.wanted = wanted


def _no_split_unit(skeleton: Unit, open_files: ExitStack) -> Unit:
    return skeleton


class DwarfLookup:
    """The units are visited once, in order, and only those that an address hits are read."""

    def __init__(
        self,
        units: Units,
        vaddrs: Sequence[int],
        lowest_code_vaddr: int,
        split_unit: Callable[[Unit, ExitStack], Unit] = _no_split_unit,
    ) -> None:
        self._units = units
        self._vaddrs = sorted(set(vaddrs))
        self._addresses = Addresses(self._vaddrs, lowest_code_vaddr)
        self._split_unit = split_unit
        self._unrouted = set(range(len(self._vaddrs)))
        self._unattributed_damage = ""
        self._functions = Functions()
        self._names: list[str] = []
        self._system_names: list[str] = []
        self._answers: dict[int, Answer] = {}
        with suppress(MalformedError):  # It will be met again where it matters.
            for name in ("info", "line", "abbrev", "rnglists", "ranges", "str"):
                units.section(name).prefetch(is_in_order=name in ("info", "line"))

    def answers(self) -> dict[int, Answer]:
        """By vaddr, for those that lie in a unit."""
        if not self._units.section("info").size and self._units.section("abbrev").size:
            self._unattributed_damage = "damaged: it has DWARF but no .debug_info"
        routes = self._listed_routes()
        if self._unrouted:
            self._route_by_unit_entries(routes)
        for offset in sorted(routes):
            self._resolve(offset, routes[offset])
        self._units.forget()
        if self._unattributed_damage:
            failure = Answer((), self._unattributed_damage, (), Reason.DAMAGED)
            self._answers |= {self._vaddrs[index]: failure for index in self._unrouted}
        return self._answers

    def _listed_routes(self) -> dict[int, list[int]]:
        try:
            listed = listed_units(self._units.section("aranges").cursor(0), self._addresses)
        except MalformedError:
            return {}  # It is only an index.
        routes: dict[int, list[int]] = {}
        for offset, indexes in sorted(listed):
            routes.setdefault(offset, []).extend(self._take(indexes))
        return routes

    def _route_by_unit_entries(self, routes: dict[int, list[int]]) -> None:
        """clang lists no units. Those of `routes` that are passed on the way are resolved too."""
        try:
            for offset in self._units.offsets():
                if offset in routes:
                    self._resolve(offset, routes.pop(offset))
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
        """The addresses among these that no earlier unit has."""
        taken = self._unrouted.intersection(indexes)
        self._unrouted -= taken
        return [self._vaddrs[index] for index in taken]

    def _resolve(self, offset: int, vaddrs: list[int]) -> None:
        if not vaddrs:
            return
        vaddrs.sort()
        try:
            with ExitStack() as open_files:
                answers = self._in_unit(Unit(self._units, offset), vaddrs, open_files)
        except MissingCompanionError as missing:
            answers = [_incomplete(missing)] * len(vaddrs)
        except MalformedError as error:
            answers = [Answer((), _unit_damage(offset, error), (), Reason.DAMAGED)] * len(vaddrs)
        self._answers.update(zip(vaddrs, answers, strict=True))

    def _in_unit(self, unit: Unit, vaddrs: list[int], open_files: ExitStack) -> list[Answer]:
        table = None if unit.stmt_list is None else LineTable(unit, unit.stmt_list)
        fault = Answer()
        if unit.dwo_name is not None:
            try:
                unit = self._split_unit(unit, open_files)
            except MissingCompanionError as missing:  # The skeleton still has lines.
                fault = _incomplete(missing)
        calls = Calls(self._functions)
        calls.find(unit, table, Addresses(vaddrs, self._addresses.lowest_code_vaddr))
        paths = {
            number: text_of(table.path(number)) if table else "" for number in set(calls.files)
        }
        sums = [(path, table.md5(number)) for number, path in paths.items() if table]
        _, *rest = fault._replace(checksums=tuple(pair for pair in sums if any(pair[1])))
        chains = self._chains(calls, paths)
        return [Answer._make((chains[place], *rest)) for place in calls.innermost]

    def _chains(self, calls: Calls, paths: dict[int, str]) -> dict[int, Lines]:
        """The lines of each place."""
        system_names = list(map(text_of, self._functions.names[len(self._names) :]))
        self._system_names += system_names
        self._names += map(demangle, system_names)
        columns = (
            map(self._names.__getitem__, calls.function_rows),
            map(paths.__getitem__, calls.files),
            calls.lines,
            map(self._system_names.__getitem__, calls.function_rows),
            map(self._functions.start_lines.__getitem__, calls.function_rows),
            calls.discriminators,
            repeat(0),
        )
        chains: dict[int, Lines] = {NONE: ()}
        for place, line in enumerate(lines_of(zip(*columns, strict=False))):
            chains[place] = (line, *chains[calls.callers[place]])
        return chains


def _incomplete(missing: MissingCompanionError) -> Answer:
    return Answer((), str(missing), missing.wanted, Reason.INCOMPLETE)


def _unit_damage(offset: int, error: MalformedError) -> str:
    return f"damaged: the DWARF unit at {offset:#x}: {error}"
