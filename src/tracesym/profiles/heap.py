"""Building profiles from native heap dumps."""

from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from tracesym.base.phrases import Arguments
from tracesym.core.ragged import Ints, any_in_rows, sum_by_key
from tracesym.model.kinds import Kind
from tracesym.model.labels import Label
from tracesym.model.profile import HEAP_TYPES, Profile, Timeline, ValueType
from tracesym.model.provenance import Provenance
from tracesym.model.recordings import ART_HEAP, HeapDump, ProcessId, id_of
from tracesym.model.trace import unix_time
from tracesym.profiles.draft import (
    Draft,
    Plan,
    drafted,
    label_rows,
    notices_for,
    process_labels,
    stacks_at,
)
from tracesym.profiles.dumps import Series, chosen_dumps, heap_series, no_dump
from tracesym.profiles.selection import Choices
from tracesym.symbols.table import SymbolTable


class _RunningTotals:
    """Cumulative totals over a heap's dumps. Queries in ascending order add each dump only once."""

    def __init__(self, dumps: list[HeapDump], since: int) -> None:
        self._dumps, self._since = dumps, since
        self._latest: tuple[int, Ints, NDArray[np.int64]] | None = None

    def until(self, number: int) -> tuple[Ints, NDArray[np.int64]]:
        """Sum the heap dumps up to `number`. Return the stacks and their totals, if nonzero."""
        if self._latest is None or number < self._latest[0]:
            self._latest = self._since, np.zeros(0, np.intp), np.zeros((0, 4), np.int64)
        reached, stacks, counters = self._latest
        added, canonical = self._dumps[reached:number], self._dumps[0].stack_table.canonical
        stacks, counters = sum_by_key(
            np.concatenate([stacks, *(canonical[dump.stack_indexes] for dump in added)]),
            np.concatenate([counters, *(dump.counters for dump in added)]),
        )
        self._latest = number, stacks, counters
        has_values = any_in_rows(counters)
        return stacks[has_values], _values(counters.compress(has_values, axis=0))


def _values(counters: NDArray[np.int64]) -> NDArray[np.int64]:
    """Turn the counts of freed objects and bytes into counts of those still in use, in place."""
    for column in (0, 1):
        counters[:, column + 2] = counters[:, column] - counters[:, column + 2]
    return counters


def over_the_dumps(table: SymbolTable, choices: Choices) -> Draft:
    """Build an unfinished profile of a heap's last dump, with a timeline of each dump's changes."""
    ((heap, every),) = heap_series(table.trace, choices).items()
    canonical = table.trace.stack_table.canonical
    parts, numbers, rows, changes, row_count = [], [], [], [], 0
    for _, dumps in every:
        changed = np.concatenate([canonical[dump.stack_indexes] for dump in dumps])
        changes.append(_values(np.concatenate([dump.counters for dump in dumps])))
        parts.append(sum_by_key(changed, changes[-1]))
        numbers.append(label_rows([len(dump.counters) for dump in dumps]) + 1.0)
        rows.append(row_count + np.searchsorted(parts[-1][0], changed))
        row_count += len(parts[-1][0])
    chosen = [(series, len(series.dumps)) for series in every]
    profile = _profile(f"heap.{heap}", chosen, parts, table, choices)
    values = np.concatenate(changes)[:, : len(profile.sample_types)]
    timeline = Timeline(np.concatenate(numbers), np.concatenate(rows), values, row_count)
    return drafted(replace(profile, timeline=timeline), table, [series.process for series in every])


def plan(table: SymbolTable, choices: Choices) -> list[Plan]:
    plans, since = [], choices.get("since") or 0
    by_heap = heap_series(table.trace, choices)
    for heap, every in by_heap.items():
        totals = {id_of(series.process): _RunningTotals(series.dumps, since) for series in every}
        for label, chosen in chosen_dumps(every, table.trace, choices).items():
            name, arguments = f"heap.{heap}", Arguments(kind=Kind.HEAP, heap=heap)
            if label:
                name, arguments["dump"] = f"{name}.dump{label}", label
            added = [dump for series, number in chosen for dump in series.dumps[since:number]]
            draft = partial(_draft, name, chosen, totals, table, choices)
            owners = [process_labels(series.process) for series, _ in chosen]
            plans.append(Plan(arguments, draft, owners, added))
    if not plans:
        raise no_dump(chain.from_iterable(by_heap.values()), table.trace, choices)
    return plans


def _draft(
    name: str,
    chosen: list[tuple[Series[HeapDump], int]],
    totals: dict[ProcessId, _RunningTotals],
    table: SymbolTable,
    choices: Choices,
) -> Draft:
    parts = [totals[id_of(series.process)].until(number) for series, number in chosen]
    processes = [series.process for series, _ in chosen]
    return drafted(_profile(name, chosen, parts, table, choices), table, processes)


def _profile(
    name: str,
    chosen: list[tuple[Series[HeapDump], int]],
    parts: list[tuple[Ints, NDArray[np.int64]]],
    table: SymbolTable,
    choices: Choices,
) -> Profile:
    since = choices.get("since")
    trace, processes = table.trace, [series.process for series, _ in chosen]
    stacks, values = zip(*parts, strict=True)
    dumps = [series.dumps[number - 1] for series, number in chosen]
    start = min(series.dumps[since - 1].time for series, _ in chosen) if since else trace.start_time
    comments = []
    if any(dump.at_max for dump in dumps):
        comments.append("Recorded with dump_at_max: the values are those of the heap's peak.")
    sample_types = HEAP_TYPES[:2] if dumps[0].heap == ART_HEAP else HEAP_TYPES
    heap = Label("heap", dumps[0].heap)
    label_sets = [(*process_labels(process), heap) for process in processes]
    return Profile(
        name=name,
        kind=Kind.HEAP,
        sample_types=sample_types,
        default_sample_type=sample_types[-1].name,
        stacks=stacks_at(np.concatenate(stacks), table, choices),
        values=np.concatenate(values)[:, : len(sample_types)],
        label_sets=label_sets,
        label_rows=label_rows([len(part) for part in stacks]),
        period_type=ValueType("space", "bytes"),
        period=max(dump.sampling_interval for dump in dumps),
        time_nanos=unix_time(trace, start),
        duration_nanos=max(dump.time for dump in dumps) - start,
        comments=tuple(comments),
        notices=notices_for(trace, [Kind.HEAP], choices),
        provenance=Provenance(
            source=dumps[0].heap,
            is_peak=any(dump.at_max for dump in dumps),
            is_attached=not any(dump.from_startup for dump in dumps),
            is_difference=bool(since),
        ),
    )
