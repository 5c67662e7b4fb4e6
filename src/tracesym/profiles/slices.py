"""The profile of slices, whose stacks are the nested slices of each thread."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import compress

import numpy as np

from tracesym.base.errors import UsageError
from tracesym.base.phrases import Arguments, counted
from tracesym.core.ragged import Ints, sum_by_key
from tracesym.model.frames import Line
from tracesym.model.kinds import Kind
from tracesym.model.labels import Labels
from tracesym.model.notices import Notice
from tracesym.model.profile import (
    SLICES_PATH,
    Location,
    Profile,
    ProfileMapping,
    Timeline,
    ValueType,
)
from tracesym.model.provenance import Provenance
from tracesym.model.slices import NEVER, Owner, Slices
from tracesym.model.trace import Trace, unix_time
from tracesym.profiles import slice_advice
from tracesym.profiles.draft import Draft, Plan, notices_for, thread_labels
from tracesym.profiles.periods import Periods, Spans
from tracesym.profiles.selection import Choices, wanted_threads
from tracesym.profiles.slice_times import SliceTimes, measure
from tracesym.symbols.table import SymbolTable

_TYPES = tuple(
    ValueType(name, "nanoseconds")
    for name in ("wall", "running", "runnable", "sleeping", "blocked")
)
_MAPPING = ProfileMapping(SLICES_PATH, has_functions=True)


def plan(table: SymbolTable, choices: Choices) -> list[Plan]:
    slices = table.trace.slices
    if not slices.has_thread_slices:
        raise slice_advice.no_slices(slices)
    in_use = np.zeros(len(slices.owners), bool)
    in_use[slices.owner_rows] = True
    threads = [owner for owner in compress(slices.owners, in_use) if owner.tid]
    is_wanted = wanted_threads(choices, _labels(slices, threads), "slice")
    periods = Periods(table.trace, choices)
    threads = [
        it for it in compress(threads, is_wanted) if len(_windows(slices, periods, it).starts)
    ]
    draft = partial(_draft, table.trace, threads, periods, choices)
    return [Plan(Arguments(kind=Kind.SLICES), draft, _labels(slices, threads))]


def _windows(slices: Slices, periods: Periods, thread: Owner) -> Spans:
    return periods.of_thread(thread).within(0, slices.cut_time(thread))


def _labels(slices: Slices, threads: Sequence[Owner]) -> list[Labels]:
    return [thread_labels(slices.processes[it.process], it.tid) for it in threads]


def _draft(trace: Trace, threads: list[Owner], periods: Periods, choices: Choices) -> Draft:
    slices = trace.slices
    windows = [_windows(slices, periods, thread) for thread in threads]
    if not threads or not len((times := measure(slices, threads, windows)).cell_nodes):
        cause = "no slice of the selected threads lies in the selected time"
        raise UsageError.about(trace.name, cause)
    by_state = times.cell_times if slices.state_changes else times.cell_times[:, :0]
    cell_values = np.column_stack([times.cell_times.sum(axis=1), by_state])
    nodes, values = sum_by_key(times.cell_nodes, cell_values)
    stacks, thread_rows = times.paths(nodes)
    names = [times.names[index] for index in stacks.compact(len(times.names)).tolist()]
    seconds = (times.cell_starts - trace.start_time) / 1e9
    cell_rows, edges = nodes.searchsorted(times.cell_nodes), (times.edges - trace.start_time) / 1e9
    unfinished_count, unfinished_nanos = _unfinished(slices, threads, periods, times.exit_times)
    provenance = Provenance(source=Kind.SLICES.value, unfinished_nanos=unfinished_nanos)
    profile = Profile(
        name=Kind.SLICES.value,
        kind=Kind.SLICES,
        sample_types=_TYPES[: values.shape[1]],
        default_sample_type=_TYPES[0].name,
        mappings=[_MAPPING],
        locations=[Location(_MAPPING, 0, (Line(name),)) for name in names],
        stacks=stacks,
        values=values,
        label_sets=_labels(slices, threads),
        label_rows=thread_rows,
        time_nanos=unix_time(trace, times.start),
        duration_nanos=times.end - times.start,
        notices=(
            *notices_for(trace, [Kind.SLICES], choices),
            *slices.notices,
            *periods.notices(threads, since=times.earliest_slice_start),
            *_notices(unfinished_count, times, thread_rows),
        ),
        timeline=Timeline(seconds, cell_rows, cell_values, len(nodes), edges),
        provenance=periods.described(provenance, threads),
    )
    return Draft.of_finished(profile)


def _unfinished(
    slices: Slices, threads: list[Owner], periods: Periods, exit_times: Ints
) -> tuple[int, int]:
    """Count the selected slices that never end, and their time if they outlast the recording."""
    exits, count = dict(zip(threads, exit_times.tolist(), strict=True)), 0
    nanos: dict[Owner, int] = {}
    for it in slices.at(np.flatnonzero(slices.ends == NEVER)):
        if (thread := Owner(it.machine_id, it.pid, it.tid)) not in exits:
            continue
        spans = periods.of_thread(thread).within(it.start, NEVER)
        count += len(spans.starts) > 0
        if len(spans.starts) and spans.ends[-1] >= slices.end_time and exits[thread] < it.start:
            starts, ends = spans.within(0, slices.end_time)
            nanos.setdefault(thread, int((ends - starts).sum()))
    return count, sum(nanos.values())


def _notices(unfinished_count: int, times: SliceTimes, thread_rows: Ints) -> Iterator[Notice]:
    if unfinished_count:
        counts = counted(unfinished_count, "slice never ends", "slices never end")
        message = f"{counts}; time is counted for as long as the thread was recorded."
        yield Notice("slices-unfinished", message)
    if count := len(np.intersect1d(times.unscheduled_threads, thread_rows)):
        threads = counted(count, "thread has", "threads have")
        message = f"{threads} no scheduler events, so all the time there counts as running."
        yield Notice("no-thread-states", message)
