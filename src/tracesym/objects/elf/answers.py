"""What an ELF file says of addresses: its DWARF, completed by its symbol table."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import NamedTuple, TypeAlias

from tracesym.base.errors import Reason, cause_of
from tracesym.base.pool import start, worker_pool
from tracesym.core.dwarf.line_program import Row
from tracesym.core.dwarf.line_table import LineTable
from tracesym.core.dwarf.ranges import Range, listed_unit_ranges, ranges_of
from tracesym.core.dwarf.scopes import Scope, ScopeFinder
from tracesym.core.dwarf.units import Entry, Unit, Units, describe
from tracesym.model.frames import Library, Line, Lines, text_of
from tracesym.model.lookups import Answer, Request
from tracesym.objects.demangle import demangle, shorten
from tracesym.objects.elf.companions import Companions, MissingCompanionError
from tracesym.objects.elf.file import Elf, open_elf
from tracesym.objects.elf.symbols import Symbol, lookup_symbols
from tracesym.objects.mapped import DAMAGE

_Routes: TypeAlias = dict[int, list[int]]
_NO_ROW = Row(-1, 0, 0)


class Share(NamedTuple):
    """Processes that share a batch take turns at the units that it hits."""

    number: int
    out_of: int


class DwarfLookup:
    """One batch. The units are visited once, in order, and only those hit are read."""

    def __init__(
        self, elf: Elf, companions: Companions, vaddrs: Iterable[int], share: Share
    ) -> None:
        self.answers: dict[int, Answer] = {}
        self._companions = companions
        self._turns = cycle(turn == share.number for turn in range(share.out_of))
        self._units = Units(lambda name: elf.section(f".debug_{name}"), companions.alternate)
        # A linker moves what it discards to address 0, where it would overlap real code.
        self._lowest_code_vaddr = elf.lowest_code_vaddr
        self._unrouted = sorted(set(vaddrs))
        is_headless = elf.has(".debug_abbrev") and not self._units.section("info").size
        self._unattributed_damage = (
            "damaged: it has DWARF but no .debug_info" if is_headless else ""
        )
        routes = self._listed_routes()
        if self._unrouted:
            self._route_by_unit_entries(routes)
        for offset in sorted(routes):
            self._resolve(offset, routes[offset])
        self._units.forget()
        if self._unattributed_damage:
            self._fail(self._unrouted, self._unattributed_damage, Reason.DAMAGED)

    def _listed_routes(self) -> _Routes:
        try:
            listed = sorted(listed_unit_ranges(self._units.section("aranges")))
        except DAMAGE:
            return {}  # It is only an index.
        routes: _Routes = {}
        for offset, ranges in listed:
            routes.setdefault(offset, []).extend(self._take(ranges))
        return routes

    def _route_by_unit_entries(self, routes: _Routes) -> None:
        """clang lists no units. Those of `routes` that are passed on the way are resolved too."""
        try:
            for offset in self._units.offsets():
                if offset in routes:
                    self._resolve(offset, routes.pop(offset))
                elif self._unrouted:
                    self._resolve(offset, self._take(self._own_ranges(offset)))
                else:
                    break
        except DAMAGE as error:
            self._unattributed_damage = f"damaged: the list of DWARF units: {cause_of(error)}"

    def _own_ranges(self, offset: int) -> list[Range]:
        try:
            return ranges_of(*Unit(self._units, offset).root)
        except DAMAGE as error:
            self._unattributed_damage = _unit_damage(offset, error)
            return []

    def _take(self, ranges: list[Range]) -> list[int]:
        taken = []
        for low, high in ranges:
            if low >= self._lowest_code_vaddr:
                first = bisect_left(self._unrouted, low)
                inside = slice(first, bisect_left(self._unrouted, high, first))
                taken += self._unrouted[inside]
                del self._unrouted[inside]
        return taken

    def _resolve(self, offset: int, vaddrs: list[int]) -> None:
        if not vaddrs or not next(self._turns):
            return
        vaddrs.sort()
        try:
            with ExitStack() as open_files:
                self._answer(Unit(self._units, offset), vaddrs, open_files)
        except MissingCompanionError as missing:
            self._fail(vaddrs, str(missing), Reason.INCOMPLETE, missing.wanted)
        except DAMAGE as error:
            self._fail(vaddrs, _unit_damage(offset, error), Reason.DAMAGED)

    def _fail(
        self, vaddrs: list[int], problem: str, cause: Reason, needs: Sequence[Library] = ()
    ) -> None:
        self.answers |= dict.fromkeys(vaddrs, Answer((), problem, needs, cause))

    def _answer(self, unit: Unit, vaddrs: list[int], open_files: ExitStack) -> None:
        table = LineTable(unit) if "stmt_list" in unit.root.values else None
        rows = (
            table.program.rows(vaddrs, self._lowest_code_vaddr) if table else [None] * len(vaddrs)
        )
        blank = Answer()
        if "dwo_name" in unit.root.values:
            try:
                unit = self._companions.split_unit(unit, open_files)
            except MissingCompanionError as missing:  # The skeleton still has lines.
                blank = Answer((), str(missing), missing.wanted, Reason.INCOMPLETE)
        scopes = ScopeFinder(unit, vaddrs, self._lowest_code_vaddr).innermost_scopes()
        chains = _Chains(unit, table)
        for vaddr, scope, row in zip(vaddrs, scopes, rows, strict=True):
            lines = chains.lines(scope, row or _NO_ROW) if scope or row else ()
            self.answers[vaddr] = Answer(lines, *blank[1:])


class _Chains:
    """Turns a scope and its callers into lines. Neighbouring addresses share most of the work."""

    def __init__(self, unit: Unit, table: LineTable | None) -> None:
        self._unit = unit
        self._table = table
        self._known: dict[int, tuple[str, str, int, Lines]] = {}

    def lines(self, scope: Scope | None, row: Row) -> Lines:
        name, system_name, start_line, callers = self._describe(scope) if scope else ("", "", 0, ())
        file = self._table.paths[row.file] if self._table else ""
        line = row.line & 0xFFFFFFFF
        return Line(name, file, line, system_name, start_line, row.discriminator), *callers

    def _describe(self, scope: Scope) -> tuple[str, str, int, Lines]:
        unknown = []
        outer: Scope | None = scope
        while outer and id(outer) not in self._known:
            unknown.append(outer)
            outer = outer.caller
        for inner in reversed(unknown):  # Outermost first, so that no recursion builds up.
            abbreviation, values, caller = inner
            linkage_name, name, start_line = describe(Entry(self._unit, abbreviation, values))
            system_name = text_of(linkage_name or name)
            call = Row(*(values.get(key, 0) for key in ("call_file", "call_line", "discriminator")))
            callers = self.lines(caller, call) if caller else ()
            self._known[id(inner)] = demangle(system_name), system_name, start_line, callers
        return self._known[id(scope)]


def _unit_damage(offset: int, error: Exception) -> str:
    return f"damaged: the DWARF unit at {offset:#x}: {cause_of(error)}"


# A process takes a fifth of a second to start, so each must have at least this much to do.
_FILE_BYTES_PER_PROCESS = 4 << 20
_ADDRESSES_PER_PROCESS = 500


def answers(request: Request, path: Path) -> list[Answer]:
    """A large file's units are shared out among this process and others."""
    with open_elf(path) as elf:
        symbols = lookup_symbols(elf, request.vaddrs)
    by_size = path.stat().st_size // _FILE_BYTES_PER_PROCESS
    count = max(1, min(request.jobs, by_size, len(request.vaddrs) // _ADDRESSES_PER_PROCESS))
    shares = [partial(_from_dwarf, request, path, Share(turn, count)) for turn in range(count)]
    with worker_pool(count - 1) as pool:
        others = [start(pool, share) for share in shares[1:]]
        found = shares[0]()
        for other in others:
            found |= other()
    nothing = Answer()
    return [
        with_symbol(found.get(vaddr, nothing), symbol)
        for vaddr, symbol in zip(request.vaddrs, symbols, strict=True)
    ]


def _from_dwarf(request: Request, path: Path, share: Share) -> dict[int, Answer]:
    with open_elf(path) as elf, ExitStack() as open_files:
        companions = Companions(elf, path, request.library.name, request.companions, open_files)
        return DwarfLookup(elf, companions, request.vaddrs, share).answers


def with_symbol(answer: Answer, symbol: Symbol | None) -> Answer:
    """The symbol table names the real function: it knows clones, and names that DWARF omits."""
    *inlined, outer = answer.lines or (Line(""),)
    if symbol is None or (outer.system_name == symbol.name and outer.file):
        return answer
    if outer.system_name in symbol.others and outer.function != demangle(symbol.name):
        return answer  # Of functions that were folded into one, the lines are this one's.
    is_folded = len(set(map(demangle, symbol.others))) > 1 and not _is_assembly(outer.file)
    if is_folded and not outer.function:
        outer = Line("")  # Nothing says which of them the line is of.
    # Without linkage names, as from -gline-tables-only, only the bare name tells them apart.
    alike = [other for other in symbol.others if _bare(other) == _bare(outer.system_name)]
    name, file = symbol.name, outer.file or symbol.file
    if name not in alike and alike and outer.system_name not in symbol.others:
        name = alike[0] if len(set(map(demangle, alike))) == 1 else outer.system_name
    outer = outer._replace(function=demangle(name), system_name=name, file=file)
    return answer._replace(lines=(*inlined, outer))


def _bare(name: str) -> str:
    return shorten(demangle(name)).rpartition("::")[2]


def _is_assembly(file: str) -> bool:
    """There, one function often has several names."""
    return file.endswith((".s", ".S", ".asm"))
