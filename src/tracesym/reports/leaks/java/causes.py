"""Finding what grows over a series of Java heaps, grouped by the reference that causes it."""

import operator
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracesym.core.ragged import Ints
from tracesym.model.numbering import Numbering
from tracesym.reports.leaks import growth
from tracesym.reports.leaks.growth import Verdict
from tracesym.reports.leaks.java.survey import NONE, Amounts, Link, Owner, Stock, Survey, numbered
from tracesym.reports.retainers.steps import is_collection, is_static

_GROWS_ANYWAY = re.compile(
    r"[a-z]+(\[\])+|java\.lang\.(String|Object(\[\])+|(invoke|ref|reflect)\..*)|java\.util\..*\$.*"
)
_DRIFT_UNIT = 8
"""Strings, arrays and map entries grow even without a leak, so 8 such Java objects count as 1."""
_ARRAY_BYTES_PER_OBJECT = 256
_NOTABLE_BYTES = 10_000
_DROP_OF_A_MOVE = 0.25
_NOTHING = Amounts(0, 0, 0)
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
    link: Link | None
    """The reference under which the objects grow."""


class Causes:
    def __init__(self, ledgers: Sequence[dict[Stock, Amounts]], last: Survey) -> None:
        if len(ledgers) >= growth.FEWEST_DUMPS and (links := _links_with_moving_anchors(ledgers)):
            ledgers = [_without_anchors(ledger, links) for ledger in ledgers]
            last.drop_anchors(links)
        self._last, stocks = last, last.stocks.values
        self._names = [stock.java_class for stock in stocks]
        table = [[ledger.get(stock, _NOTHING) for ledger in ledgers] for stock in stocks]
        self._table = np.array(table, np.int64).reshape(len(stocks), len(ledgers), 3)
        """The Amounts of each of the last dump's stocks, in each dump."""
        self._classes: Numbering[str] = Numbering()
        self._class_rows = np.array([self._classes[name] for name in self._names], int)
        self._totals = np.zeros((len(self._classes), len(ledgers), 3), np.int64)
        for dump, ledger in enumerate(ledgers):
            for stock, amounts in ledger.items():
                if stock.java_class in self._classes:
                    self._totals[self._classes[stock.java_class], dump] += amounts

    def found(self, is_own: Callable[[str], bool], leaked: Ints) -> Iterator[Cause]:
        """Yield the causes of growth, and then each class that changes for other reasons.

        A cause is left out if the ended objects that it has `leaked` outweigh its other growth.
        """
        verdicts = self._stock_verdicts()
        causes = self._cause_of_each_object()
        stocks_by_cause = self._stocks_by_cause(causes, verdicts)
        is_explained = np.zeros(len(self._names), bool)
        leaked_bytes = np.zeros(len(self._last.owners.values), np.int64)
        np.add.at(leaked_bytes, causes[leaked], self._last.paths.bytes_under(leaked))
        for cause, rows in stocks_by_cause.items():
            verdict = next((it for it in _RISING if it in (verdicts[row] for row in rows)), None)
            gain = _gains(self._table[rows])[:, _BYTES].sum()
            is_reported = leaked_bytes[cause] > 0 and gain < leaked_bytes[cause] + _NOTABLE_BYTES
            is_explained[rows] = bool(verdict) or is_reported
            if verdict and not is_reported:
                yield self._cause(verdict, rows, verdicts, is_own, self._last.owners.values[cause])
        yield from self._remainders(is_explained)

    def live(self, is_own: Callable[[str], bool]) -> Iterator[Cause]:
        """Yield the classes that grew in two dumps, or the app's classes in a single dump."""
        for row, name in enumerate(self._classes):
            counts, live = self._totals[row, :, _OBJECTS], self._totals[row, :, _BYTES]
            if counts[-1] > counts[0] or (
                len(counts) == 1 and is_own(name) and not is_static(name)
            ):
                stocks = np.flatnonzero(self._class_rows == row).tolist()
                yield Cause(Verdict.LIVE, name, stocks, counts, live, [], None)

    def _stock_verdicts(self) -> list[Verdict | None]:
        """Judge each stock. Unclear growth counts only if the whole class grows as well.

        If the count of the whole class hardly varies, objects have only moved between owners.
        """
        of_classes = _verdicts(self._totals, self._classes.in_order)
        spreads = np.ptp(self._totals[:, :, _OBJECTS], axis=1)[self._class_rows]
        have_moved = (2 * spreads < _gains(self._table)[:, _OBJECTS]).tolist()
        # The array that receives the moved objects fills for the same reason.
        stocks = self._last.stocks.values
        receivers = {stock.owner for stock in compress(stocks, have_moved)}
        have_moved = [
            has_moved or (stock.owner in receivers and is_collection(stock.java_class))
            for stock, has_moved in zip(stocks, have_moved, strict=True)
        ]
        rows = zip(
            _verdicts(self._table, self._names), self._class_rows.tolist(), have_moved, strict=True
        )
        return [
            verdict
            if not has_moved
            and (verdict is Verdict.LEAK or {verdict, of_classes[row]} <= {*_RISING})
            else None
            for verdict, row, has_moved in rows
        ]

    def _cause_of_each_object(self) -> Ints:
        """Return the owner of the first growing object on each object's path, or else its own."""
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
            return (
                is_own(name) and gain[_OBJECTS] > 0,
                verdicts[row] is verdict,
                is_element,
                gain[_BYTES],
            )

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
        # In a chain of several classes, the last link is one of the references that grow.
        is_chain = owner.last.java_class in (chief, *others)
        link = owner.anchor if is_chain else owner.last
        return Cause(verdict, chief, of_chief, counts, live, [*others.items()], link)

    def _remainders(self, is_explained: NDArray[np.bool_]) -> Iterator[Cause]:
        rest, names = self._totals.copy(), self._classes.in_order
        np.subtract.at(rest, self._class_rows[is_explained], self._table[is_explained])
        for row, verdict in enumerate(_verdicts(rest, names)):
            if verdict and rest[row, -1, _OBJECTS]:
                stocks = np.flatnonzero((self._class_rows == row) & ~is_explained).tolist()
                counts, live = rest[row, :, _OBJECTS], rest[row, :, _BYTES]
                yield Cause(verdict, names[row], stocks, counts, live, [], None)


def _links_with_moving_anchors(ledgers: Sequence[dict[Stock, Amounts]]) -> set[Link]:
    """Return the references whose objects move between anchors, if their sum is steady or leaks.

    This happens when the shortest path to a shared holder differs between dumps.
    """
    sums: dict[tuple[Link, str], Ints] = defaultdict(lambda: np.zeros((len(ledgers), 3), np.int64))
    drops: dict[tuple[Link, str], float] = {}
    for ledger, following in pairwise(ledgers):
        for stock, amounts in ledger.items():
            if (drop := 1 - following.get(stock, _NOTHING).objects / amounts.objects) > 0:
                key = stock.owner.last, stock.java_class
                drops[key] = max(drop, drops.get(key, 0))
    for dump, ledger in enumerate(ledgers):
        for stock, amounts in ledger.items():
            if (key := (stock.owner.last, stock.java_class)) in drops:
                sums[key][dump] += amounts
    table = np.array(list(sums.values()), np.int64).reshape(len(sums), len(ledgers), 3)
    verdicts = _verdicts(table, [name for _, name in sums])
    return {
        key[0]
        for key, verdict in zip(sums, verdicts, strict=True)
        if verdict is None or (verdict is Verdict.LEAK and drops[key] >= _DROP_OF_A_MOVE)
    }


def _without_anchors(ledger: dict[Stock, Amounts], links: set[Link]) -> dict[Stock, Amounts]:
    merged: dict[Stock, Amounts] = {}
    for (owner, java_class), amounts in ledger.items():
        stock = Stock(owner.without_anchor(links), java_class)
        merged[stock] = Amounts(*map(operator.add, merged.get(stock, _NOTHING), amounts))
    return merged


def _gains(table: Ints) -> Ints:
    gains: Ints = table[:, -1] - table[:, 0]
    return gains


def _verdicts(table: Ints, names: Sequence[str]) -> list[Verdict | None]:
    """Judge each row of Amounts. An array also counts by its size and its filled slots."""
    is_array = np.array([name.endswith("[]") for name in names], bool)[:, np.newaxis]
    contents = table[:, :, _BYTES] // _ARRAY_BYTES_PER_OBJECT + table[:, :, _REFERENCES]
    drifts = [bool(_GROWS_ANYWAY.fullmatch(name)) for name in names]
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
