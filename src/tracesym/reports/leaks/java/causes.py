"""Finding what grows over a series of Java heaps, grouped by the reference that causes it."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracesym.core.ragged import Ints
from tracesym.model.numbering import Numbering
from tracesym.reports.leaks import growth
from tracesym.reports.leaks.growth import Verdict
from tracesym.reports.leaks.java.survey import NONE, Amounts, Owner, Stock, Survey, numbered
from tracesym.reports.retainers.steps import is_collection

_DRIFTING = re.compile(
    r"[a-z]+(\[\])+|java\.lang\.(String|Object(\[\])+|(invoke|ref|reflect)\..*)|java\.util\..*\$.*"
)
_DRIFT_UNIT = 8
"""Strings, arrays and map entries grow even without a leak, so 8 such Java objects count as 1."""
_ARRAY_BYTES_PER_OBJECT = 256
_RISING = Verdict.LEAK, Verdict.UNCLEAR
_OBJECTS, _BYTES, _REFERENCES = range(3)


class Cause(NamedTuple):
    """Objects of `java_class` that grow, with the other objects that grow for the same reason."""

    verdict: Verdict
    java_class: str
    stocks: list[int]
    """The numbers of the stocks of `java_class` in the last dump."""
    counts: Ints
    live_bytes: Ints
    others: list[tuple[str, int]]
    """The other classes that grow, each with its count in the last dump."""
    owner: Owner | None


class Causes:
    def __init__(self, ledgers: Sequence[dict[Stock, Amounts]], last: Survey) -> None:
        self._last, stocks = last, last.stocks.values
        self._names = [stock.java_class for stock in stocks]
        table = [[ledger.get(stock, (0, 0, 0)) for ledger in ledgers] for stock in stocks]
        self._table = np.array(table, np.int64).reshape(len(stocks), len(ledgers), 3)
        """The Amounts of each of the last dump's stocks, in each dump."""
        self._classes: Numbering[str] = Numbering()
        self._class_rows = np.array([self._classes[name] for name in self._names], int)
        self._totals = np.zeros((len(self._classes), len(ledgers), 3), np.int64)
        for dump, ledger in enumerate(ledgers):
            for stock, amounts in ledger.items():
                if stock.java_class in self._classes:
                    self._totals[self._classes[stock.java_class], dump] += amounts

    def found(self, is_own: Callable[[str], bool], ended: Ints) -> Iterator[Cause]:
        """Yield the causes of growth, but none that holds one of the `ended` objects.

        Then yield each class that still changes without the objects of those causes.
        """
        verdicts = self._stock_verdicts()
        causes = self._cause_of_each_object()
        stocks_by_cause = self._stocks_by_cause(causes, verdicts)
        is_explained = np.zeros(len(self._names), bool)
        of_ended = set(causes[ended].tolist())
        for cause, rows in stocks_by_cause.items():
            verdict = next((it for it in _RISING if it in (verdicts[row] for row in rows)), None)
            is_explained[rows] = bool(verdict) or cause in of_ended
            if verdict and cause not in of_ended:
                yield self._cause(verdict, rows, verdicts, is_own, self._last.owners.values[cause])
        yield from self._remainders(is_explained)

    def live(self, is_own: Callable[[str], bool]) -> Iterator[Cause]:
        """Without a trend to judge, yield the classes that grew, or a lone dump's own classes."""
        for row, name in enumerate(self._classes):
            counts, live = self._totals[row, :, _OBJECTS], self._totals[row, :, _BYTES]
            if counts[-1] > counts[0] or (len(counts) == 1 and is_own(name)):
                stocks = np.flatnonzero(self._class_rows == row).tolist()
                yield Cause(Verdict.LIVE, name, stocks, counts, live, [], None)

    def _stock_verdicts(self) -> list[Verdict | None]:
        """Objects may only move from one owner to another, so their class must grow as well."""
        own = _verdicts(self._table, self._names)
        of_classes = _verdicts(self._totals, self._classes.in_order)
        gains = _gains(self._table)[:, _OBJECTS]
        class_gains = _gains(self._totals)[self._class_rows, _OBJECTS]
        is_backed = ((gains <= 0) | (2 * class_gains >= gains)).tolist()
        rows = zip(own, is_backed, self._class_rows.tolist(), strict=True)
        return [
            verdict
            if (verdict is Verdict.LEAK and backed)
            or (verdict in _RISING and backed and of_classes[row] in _RISING)
            else None
            for verdict, backed, row in rows
        ]

    def _cause_of_each_object(self) -> Ints:
        """Return the owner of the first object on each path whose stock grows, or else its own."""
        counts = self._table[:, :, _OBJECTS]
        gains_objects = [it in _RISING for it in _classified(counts, np.ones(len(counts), int))]
        owners = self._last.owners.numbers
        causes = np.where(
            np.array([*gains_objects, False])[self._last.stocks.numbers], owners, NONE
        )
        self._last.paths.inherited(causes, is_top_first=True)
        np.copyto(causes, owners, where=causes == NONE)
        return causes

    def _stocks_by_cause(
        self, causes: Ints, verdicts: list[Verdict | None]
    ) -> dict[int, list[int]]:
        """Give each growing stock to one cause. Prefer a cause above it that explains its gain."""
        gains, (stocks, numbers) = _gains(self._table), self._last.stocks
        is_gaining = (gains > 0).any(axis=1) | np.array(list(map(bool, verdicts)), bool)
        is_wanted = np.append(is_gaining, False)[numbers]
        pairs, rows = numbered(is_wanted, numbers, causes, lambda *pair: pair)
        counts = np.zeros(len(pairs) + 1, np.int64)
        np.add.at(counts, rows, 1)
        best: dict[int, tuple[bool, int, int]] = {}
        for (stock, cause), count in zip(pairs, counts[:NONE].tolist(), strict=True):
            is_above = self._last.owners.values[cause] != stocks[stock].owner
            rank = is_above and 0 < gains[stock, _OBJECTS] <= 2 * count, count, cause
            best[stock] = max(best.get(stock, rank), rank)
        by_cause = defaultdict(list)
        for stock, (_, _, cause) in best.items():
            by_cause[cause].append(stock)
        return by_cause

    def _cause(
        self,
        verdict: Verdict,
        rows: list[int],
        verdicts: list[Verdict | None],
        is_own: Callable[[str], bool],
        owner: Owner,
    ) -> Cause:
        def rank(row: int) -> tuple[int, ...]:
            name, stock = self._names[row], self._last.stocks.values[row]
            is_element = stock.owner == owner and not is_collection(name)
            gain = _gains(self._table[[row]])[0]
            return verdicts[row] is verdict, is_own(name), is_element, gain[_BYTES]

        chief = self._names[max(rows, key=rank)]
        others: Counter[str] = Counter()
        for row in sorted(rows, key=lambda row: -self._table[row, -1, _BYTES]):
            if self._names[row] != chief and _gains(self._table[[row]])[0, _OBJECTS] > 0:
                others[self._names[row]] += int(self._table[row, -1, _OBJECTS])
        of_chief = [row for row in rows if self._names[row] == chief]
        counts, live = (
            self._table[of_chief, :, _OBJECTS].sum(0),
            self._table[rows, :, _BYTES].sum(0),
        )
        return Cause(verdict, chief, of_chief, counts, live, [*others.items()], owner)

    def _remainders(self, is_explained: NDArray[np.bool_]) -> Iterator[Cause]:
        rest, names = self._totals.copy(), self._classes.in_order
        np.subtract.at(rest, self._class_rows[is_explained], self._table[is_explained])
        for row, verdict in enumerate(_verdicts(rest, names)):
            if verdict and rest[row, -1, _OBJECTS]:
                stocks = np.flatnonzero((self._class_rows == row) & ~is_explained).tolist()
                counts, live = rest[row, :, _OBJECTS], rest[row, :, _BYTES]
                yield Cause(verdict, names[row], stocks, counts, live, [], None)


def _gains(table: Ints) -> Ints:
    gains: Ints = table[:, -1] - table[:, 0]
    return gains


def _verdicts(table: Ints, names: Sequence[str]) -> list[Verdict | None]:
    """Judge each row of Amounts. An array also counts by its size and its filled slots."""
    is_array = np.array([name.endswith("[]") for name in names], bool)[:, np.newaxis]
    contents = table[:, :, _BYTES] // _ARRAY_BYTES_PER_OBJECT + table[:, :, _REFERENCES]
    drifts = [bool(_DRIFTING.fullmatch(name)) for name in names]
    units = np.where(np.array(drifts, bool), _DRIFT_UNIT, 1)
    return _classified(table[:, :, _OBJECTS] + contents * is_array, units)


def _classified(amounts: Ints, units: Ints) -> list[Verdict | None]:
    verdicts: list[Verdict | None] = [None] * len(amounts)
    for unit in (1, _DRIFT_UNIT):
        rows = np.flatnonzero((np.ptp(amounts, axis=1) > 0) & (units == unit))
        found = growth.classify(amounts[rows].astype(np.int64), np.zeros(len(rows), np.int64), unit)
        for row, verdict in zip(rows.tolist(), found, strict=True):
            verdicts[row] = verdict
    return verdicts
