"""Looking up a batch of addresses in a file's DWARF, whatever the format of the file."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

import numpy as np

from tracesym.base.errors import MalformedError, Reason
from tracesym.base.threads import (
    CallingThread,
    job_count,
    read_ahead,
    result_of,
    running,
    stop_if_abandoned,
    thread_pool,
)
from tracesym.core.dwarf.addresses import Addresses
from tracesym.core.dwarf.calls import NONE, Calls
from tracesym.core.dwarf.line_program import Rows
from tracesym.core.dwarf.line_table import LineTable
from tracesym.core.dwarf.scopes import ScopeFinder, Scopes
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
from tracesym.objects.dwarf_routes import Routes, unit_damage

_UNITS_AHEAD = 8
"""This limit bounds memory, and the number of `.dwo` files that are open."""
_THREADED_FROM_BYTES = 1 << 15
"""Walking a smaller unit takes less time than handing it to another thread."""


class MissingCompanionError(Exception):
    def __init__(self, kind: str, *wanted: Library) -> None:
        super().__init__(f"incomplete: its {kind} {wanted[0].path} was not found")
        self.wanted = wanted


def _no_split_unit(skeleton: Unit, open_files: ExitStack) -> Unit:
    return skeleton


class _Walk(NamedTuple):
    """A unit whose functions and lines are being found, perhaps on another thread."""

    offset: int
    indexes: list[int]
    unit: Unit
    table: LineTable | None
    found: Future[tuple[Rows, Scopes]]
    open_files: ExitStack


class DwarfLookup:
    """Looks addresses up in DWARF, in one pass that reads only the compilation units it needs.

    The calling thread reads the units in order, other threads walk them, and the calling thread
    then names their functions in order.
    """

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
        self._lowest_code_vaddr = lowest_code_vaddr
        self._split_unit = split_unit
        self._calls = Calls()
        self._places = np.full(len(distinct), NONE, np.int64)
        self._faults: dict[int, Answer] = {}
        self._names: list[str] = []
        self._routes = Routes(units, Addresses(self._vaddrs, lowest_code_vaddr))
        self._prefetch()

    def answers(self) -> Answers:
        """Return one answer for each address, in the order requested."""
        ahead = _UNITS_AHEAD if job_count() > 1 else 1
        with ExitStack() as open_files, running(job_count()) as pool:
            for walk in read_ahead(self._walks(pool, open_files), ahead):
                self._name(walk)
        self._units.forget()
        if self._routes.damage:
            failure = Answer((), self._routes.damage, (), Reason.DAMAGED)
            self._faults |= dict.fromkeys(self._routes.unrouted, failure)
        checksums = {text_of(path): md5 for path, md5 in self._calls.checksums.items()}
        return Answers(self._lines(), self._faults, checksums).take(self._rows)

    def _prefetch(self) -> None:
        """Start decompressing sections. `.debug_info` takes longest, so it gets its own thread."""
        section, info_pool, other_pool = self._units.section, thread_pool(), thread_pool(2)
        with suppress(MalformedError):  # The error is raised again when the section is read.
            section("info").prefetch(info_pool, self._routes.wanted_stretches())
            section("abbrev").prefetch(other_pool)
            section("str").prefetch(other_pool)
            section("line").prefetch(other_pool, [range(section("line").size)])
            for name in ("rnglists", "ranges", "addr"):
                section(name).prefetch(other_pool)
        info_pool.shutdown(wait=False)
        other_pool.shutdown(wait=False)

    def _walks(self, pool: Executor, open_files: ExitStack) -> Iterator[_Walk]:
        for offset, indexes in self._routes:
            stop_if_abandoned()
            its_files, walk = open_files.enter_context(ExitStack()), None
            with self._noting_faults(offset, indexes):
                walk = self._start(offset, indexes, pool, its_files)
            if walk:
                yield walk
            else:
                its_files.close()

    def _start(
        self, offset: int, indexes: list[int], pool: Executor, open_files: ExitStack
    ) -> _Walk:
        unit = Unit(self._units, offset)
        table = None if unit.stmt_list is None else LineTable(unit, unit.stmt_list)
        if unit.is_skeleton:
            try:
                unit = self._split_unit(unit, open_files)
            except MissingCompanionError as missing:  # The skeleton unit still has line numbers.
                self._faults |= dict.fromkeys(indexes, _incomplete(missing))
        addresses = Addresses([self._vaddrs[index] for index in indexes], self._lowest_code_vaddr)
        finder = ScopeFinder(unit, addresses)

        def find() -> tuple[Rows, Scopes]:
            return table.rows(addresses) if table else Rows(addresses.count), finder.run()

        executor = pool if unit.size >= _THREADED_FROM_BYTES else CallingThread()
        return _Walk(offset, indexes, unit, table, executor.submit(find), open_files)

    def _name(self, walk: _Walk) -> None:
        with self._noting_faults(walk.offset, walk.indexes), walk.open_files:
            rows, scopes = result_of(walk.found)
            self._places[walk.indexes] = self._calls.add_unit(walk.unit, walk.table, rows, scopes)
        # Demangle after each unit, while other threads decompress and walk the next units.
        self._names += map(demangle, map(text_of, self._calls.functions.names[len(self._names) :]))

    @contextmanager
    def _noting_faults(self, offset: int, indexes: list[int]) -> Iterator[None]:
        """Turn a failure to read one unit into a fault of each of its addresses."""
        try:
            yield
        except MissingCompanionError as missing:
            self._faults |= dict.fromkeys(indexes, _incomplete(missing))
        except MalformedError as error:
            # The traceback and the walk's future form a cycle, which would keep the file mapped.
            error.__traceback__ = None
            failure = Answer((), unit_damage(offset, error), (), Reason.DAMAGED)
            self._faults |= dict.fromkeys(indexes, failure)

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
        return LineColumns(
            list(texts), cells, calls.chains(self._places.data), np.arange(len(self._places))
        )


def _incomplete(missing: MissingCompanionError) -> Answer:
    return Answer((), str(missing), missing.wanted, Reason.INCOMPLETE)
