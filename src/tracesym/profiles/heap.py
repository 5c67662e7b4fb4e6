"""Profiles of heap dumps."""

import shlex
from collections import defaultdict
from functools import partial

import numpy as np
from numpy.typing import NDArray

from tracesym.base.errors import UsageError
from tracesym.model.profile import HEAP_TYPES, Kind, Label, Profile, ValueType
from tracesym.model.ragged import Ints, sum_by_key
from tracesym.model.recordings import ART_HEAP, HeapDump, Process, id_of
from tracesym.profiles.finish import Assembler, label_rows, process_labels
from tracesym.profiles.selection import Plan, Selection, listed


class Series:
    """The dumps of one heap of one process, and their running totals."""

    def __init__(self, process: Process, dumps: list[HeapDump], assembler: Assembler) -> None:
        self.process = process
        self.dumps = dumps
        self.times = [dump.time for dump in dumps]
        self._assembler = assembler
        self._span = 0, 0
        self._stacks: Ints = np.zeros(0, np.intp)
        self._counters = np.zeros((0, 4), np.int64)

    def totals(self, since: int, until: int) -> tuple[Ints, NDArray[np.int64]]:
        """The stacks that changed between two dumps, with a value for each sample type."""
        if since != self._span[0] or until < self._span[1]:  # Otherwise carry on from last time.
            self._span = since, since
            self._stacks, self._counters = self._stacks[:0], self._counters[:0]
        added = self.dumps[self._span[1] : until]
        canonical = self._assembler.canonical_stacks
        self._stacks, self._counters = sum_by_key(
            np.concatenate([self._stacks, *(canonical[dump.stack_indexes] for dump in added)]),
            np.concatenate([self._counters, *(dump.counters for dump in added)]),
        )
        self._span = since, until
        has_values = self._counters.any(axis=1)
        allocated, freed = np.hsplit(self._counters[has_values], 2)
        return self._stacks[has_values], np.hstack((allocated, allocated - freed))


def select_series(assembler: Assembler, selection: Selection) -> dict[str, list[Series]]:
    """The selected series of each heap."""
    trace = assembler.trace
    grouped: dict[tuple[str, int, int], list[HeapDump]] = defaultdict(list)
    for dump in trace.heap_dumps:
        grouped[dump.heap, dump.machine_id, dump.pid].append(dump)
    every = [
        Series(trace.process_by_id[id_of(dumps[0])], dumps, assembler) for dumps in grouped.values()
    ]
    processes = selection.among([series.process for series in every], "heap dump")
    wanted = {(process.machine_id, process.pid) for process in processes}
    by_heap: dict[str, list[Series]] = defaultdict(list)
    for (heap, *process), series in zip(grouped, every, strict=True):
        if tuple(process) in wanted:
            by_heap[heap].append(series)
    if selection.heap is None:
        return by_heap
    if selection.heap not in by_heap:
        raise UsageError(f"no heap is named {selection.heap}; there are: {listed(by_heap)}")
    return {selection.heap: by_heap[selection.heap]}


def plan(assembler: Assembler, selection: Selection) -> list[Plan]:
    plans = []
    by_heap = select_series(assembler, selection)
    for heap, all_series in by_heap.items():
        chosen: dict[int | None, list[tuple[Series, int]]] = defaultdict(list)
        for series in all_series:
            for number in selection.dump_numbers(series.times, assembler.trace.start_time):
                chosen[None if selection.dump == "last" else number].append((series, number))
        for label, dumps in sorted(chosen.items()):
            name = f"heap.{heap}" + (f".dump{label}" if label else "")
            flags = f"--kind heap --heap {shlex.quote(heap)}" + (
                f" --dump {label}" if label else ""
            )
            plans.append(
                Plan(flags, partial(_profile, name, dumps, selection.since or 0, assembler))
            )
    if not plans:
        longest = max((series.times for each in by_heap.values() for series in each), key=len)
        raise selection.no_dump(longest, assembler.trace.start_time)
    return plans


def _profile(
    name: str, chosen: list[tuple[Series, int]], since: int, assembler: Assembler
) -> Profile:
    stacks, values = zip(*(series.totals(since, number) for series, number in chosen), strict=True)
    processes = [series.process for series, _ in chosen]
    dumps = [series.dumps[number - 1] for series, number in chosen]
    start = assembler.trace.start_time
    if since:
        start = min(series.dumps[since - 1].time for series, _ in chosen)
    comments = assembler.comments(processes)
    if any(dump.at_max for dump in dumps):
        comments += ("Recorded with dump_at_max: the values are those of the heap's peak.",)
    sample_types = HEAP_TYPES[:2] if dumps[0].heap == ART_HEAP else HEAP_TYPES
    code = assembler.code(np.concatenate(stacks), processes)
    return Profile(
        name=name,
        kind=Kind.HEAP,
        sample_types=sample_types,
        default_sample_type=sample_types[-1].name,
        mappings=code.mappings,
        locations=code.locations,
        stacks=code.stacks,
        values=np.concatenate(values)[:, : len(sample_types)],
        label_sets=[(*process_labels(each), Label("heap", dumps[0].heap)) for each in processes],
        label_rows=label_rows([len(part) for part in stacks]),
        period_type=ValueType("space", "bytes"),
        period=max(dump.sampling_interval for dump in dumps),
        time_nanos=assembler.unix_time(start),
        duration_nanos=max(dump.time for dump in dumps) - start,
        comments=comments,
    )
