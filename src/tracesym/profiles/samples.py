"""Profiles of CPU samples and of events."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np

from tracesym.base.errors import UsageError
from tracesym.base.phrases import Arguments, Phrase, listed
from tracesym.core.ragged import Ints, distinct_rows, first_of_each, sum_into_rows
from tracesym.model.kinds import Kind
from tracesym.model.labels import CPU_KEY, Label, Labels
from tracesym.model.notices import Notice
from tracesym.model.profile import SAMPLE_COUNT, Profile, Timeline, ValueType
from tracesym.model.provenance import Provenance
from tracesym.model.recordings import (
    NO_CPU,
    OFF_CPU,
    WEIGHT_THOUSANDTHS,
    Process,
    ProcessId,
    Samples,
    is_switch,
)
from tracesym.model.sample_faults import FaultySamples, SampleFault, sample_notices
from tracesym.model.slices import NEVER, Owner
from tracesym.model.trace import Trace, unix_time
from tracesym.profiles.draft import Draft, Plan, drafted, notices_for, stacks_at, thread_labels
from tracesym.profiles.off_cpu import Waits
from tracesym.profiles.periods import Periods
from tracesym.profiles.selection import Choices, are_wanted, wanted_threads, window
from tracesym.symbols.table import SymbolTable

_Chosen: TypeAlias = list[tuple[Samples, Ints]]
_LONGEST_STOP_NANOSECONDS = 500_000_000
"""Perfetto may take this long to end a recording after its last sample."""


@dataclass(frozen=True)
class _Selection:
    choices: Choices
    periods: Periods
    notices: tuple[Notice, ...] = ()
    sampled_event: str = ""
    """The event that took the samples, if the profile's own event is derived from another."""
    earliest_wait: int = NEVER


def plan(kind: Kind, table: SymbolTable, choices: Choices) -> list[Plan]:
    every = [samples for samples in table.trace.samples if samples.kind is kind]
    selection, event = _Selection(choices, Periods(table.trace, choices)), choices.get("event")
    switches = [samples for samples in every if is_switch(samples.event)]
    if event == OFF_CPU.name and switches and event not in (it.event for it in every):
        switches = _of_event(switches, switches[0].event)
        waits = Waits(switches, table.trace.slices, selection.periods)
        derived = (*waits.notices(),), switches[0].event, waits.earliest_start
        selection = _Selection(choices, selection.periods, *derived)
        every = waits.samples
    by_event: dict[str, _Chosen] = defaultdict(list)
    for samples, rows in _select(_of_event(every, event), table.trace, selection):
        by_event[samples.event].append((samples, rows))
    return [
        Plan(
            Arguments(kind=kind, event=event) if len(by_event) > 1 else Arguments(kind=kind),
            partial(_draft, f"{kind}.{event}", chosen, table, selection),
            owners=_owners(chosen, table.trace) if choices.keys() & {"process", "thread"} else [],
            sampled_stacks=[samples.stack_indexes[rows] for samples, rows in chosen],
        )
        for event, chosen in by_event.items()
    ]


def _owners(chosen: _Chosen, trace: Trace) -> list[Labels]:
    return [
        thread_labels(trace.process_by_id[ProcessId(samples.machine_id, pid, samples.program)], tid)
        for samples, rows in chosen
        for pid, tid in distinct_rows(samples.pids[rows], samples.tids[rows])[0]
    ]


def _of_event(every: list[Samples], event: str | None) -> list[Samples]:
    """Select a perf event's samples. Its name may omit a modifier such as `:u` if unambiguous."""
    if event is None:
        return every
    held = list(dict.fromkeys(samples.event for samples in every))
    fitting = [event] if event in held else [it for it in held if it.rpartition(":")[0] == event]
    if len(fitting) != 1:
        raise UsageError(f"no samples are of the event {event}; there are: {listed(held)}")
    return [samples for samples in every if samples.event == fitting[0]]


def _select(every: list[Samples], trace: Trace, selection: _Selection) -> _Chosen:
    choices = selection.choices
    times = np.concatenate([samples.times for samples in every])
    machines = np.concatenate([np.full(len(samples), samples.machine_id) for samples in every])
    programs = np.concatenate([np.full(len(samples), samples.program) for samples in every])
    pids, tids = (np.concatenate([getattr(s, ids) for s in every]) for ids in ("pids", "tids"))
    threads, thread_rows = distinct_rows(machines, pids, programs, tids)
    labels = [thread_labels(trace.process_by_id[ProcessId(*key[:3])], key[3]) for key in threads]
    is_timed = any(choices.get(key) for key in ("start", "end", "during"))
    if is_timed and (untimed := next((it for it in every if not it.has_times), None)):
        raise UsageError(f"the samples of {untimed.event} have no times to select them by")
    if not len(times):
        raise UsageError("no thread that was sampled ran again in the selected time")
    is_wanted = wanted_threads(choices, labels, "sample")[thread_rows]
    in_time = [selection.periods.hold(it.machine_id, it.pids, it.tids, it.times) for it in every]
    if not (is_chosen := is_wanted & np.concatenate(in_time)).any():
        if during := choices.get("during"):
            cause = "no sample of the selected threads lies in the time that "
            raise UsageError(Phrase(cause, Arguments(during=during), " selects"))
        first = max(window(choices, trace)[0] - trace.start_time, -(2**62))
        nearby = _nearest(times[is_wanted] - trace.start_time, first)
        raise UsageError(f"no sample lies in that time; {nearby}")
    parts = np.split(is_chosen, np.cumsum([len(samples) for samples in every])[:-1])
    return [(of, np.flatnonzero(part)) for of, part in zip(every, parts, strict=True) if part.any()]


def _nearest(times: Ints, start: int) -> str:
    before, after = times[times < start] / 1e9, times[times >= start] / 1e9
    if len(before) and len(after):
        return f"it falls in a gap, from {before.max():.3f}s to {after.min():.3f}s"
    if len(before):
        return f"the last is at {before.max():.3f}s"
    return f"the first is at {after.min():.3f}s"


def _draft(name: str, chosen: _Chosen, table: SymbolTable, selection: _Selection) -> Draft:
    choices, periods = selection.choices, selection.periods

    def column(field: str) -> Ints:
        return np.concatenate([getattr(samples, field)[rows] for samples, rows in chosen])

    counted = [value_type for samples, _ in chosen for value_type in samples.value_types]
    value_types = list(dict.fromkeys([SAMPLE_COUNT, *counted]))
    values = np.zeros((sum(len(rows) for _, rows in chosen), len(value_types)), np.int64)
    parts = np.split(values, np.cumsum([len(rows) for _, rows in chosen])[:-1])
    for part, (samples, rows) in zip(parts, chosen, strict=True):
        part[:, list(map(value_types.index, samples.value_types))] = samples.values[rows]
    values[:, 0] = 1
    if value_types[1:] == [WEIGHT_THOUSANDTHS] and not (values[:, 1] % 1000).any():
        value_types[1], values[:, 1] = ValueType("weight", "count"), values[:, 1] // 1000

    machines = np.concatenate([np.full(len(rows), samples.machine_id) for samples, rows in chosen])
    programs = np.concatenate([np.full(len(rows), samples.program) for samples, rows in chosen])
    places = map(column, ("tids", "cpus", "is_running"))
    contexts, label_rows = distinct_rows(machines, column("pids"), programs, *places)
    trace, stack_count = table.trace, len(table.trace.stack_table.stacks)
    each_key: Ints = label_rows * stack_count + trace.stack_table.canonical[column("stack_indexes")]
    firsts, key_rows = first_of_each(each_key)
    keys, each_value = each_key[firsts], values
    values = sum_into_rows(key_rows, each_value, len(keys))
    processes = {key[:3]: trace.process_by_id[ProcessId(*key[:3])] for key in contexts}
    times = column("times")
    label_sets = [_labels(processes[key[:3]], *key[3:]) for key in contexts]
    timeline = Timeline((times - trace.start_time) / 1e9, key_rows, each_value, len(keys))
    fault_counts = [
        (faulty.fault, _count_chosen(faulty, trace, selection))
        for faulty in trace.faulty_samples
        if faulty.event == (selection.sampled_event or chosen[0][0].event)
    ]
    stackless_count = sum(count for fault, count in fault_counts if fault.bearable_loss is not None)
    has_timebase = all(samples.value_types for samples, _ in chosen)
    timebase = value_types[1] if has_timebase else SAMPLE_COUNT
    threads = {Owner(machine, pid, tid) for machine, pid, _, tid, *_ in contexts}
    provenance = Provenance(
        source=chosen[0][0].event,
        has_work_ended=_has_work_ended(trace, times, processes.values(), choices),
        sample_count=len(times) + stackless_count,
        stackless_count=stackless_count,
    )
    notices = _notices(trace, chosen[0][0].kind, choices, fault_counts, len(times))
    profile = Profile(
        name=name,
        kind=chosen[0][0].kind,
        sample_types=tuple(value_types),
        default_sample_type=timebase.name,
        stacks=stacks_at(keys % stack_count, table, choices),
        values=values,
        label_sets=label_sets,
        label_rows=keys // stack_count,
        period_type=timebase,
        period=max(samples.period for samples, _ in chosen) if has_timebase else 1,
        time_nanos=unix_time(trace, int(times.min())),
        duration_nanos=int(times.max()) - int(times.min()),
        notices=(*notices, *selection.notices, *periods.notices(threads, selection.earliest_wait)),
        timeline=timeline,
        provenance=periods.described(provenance, threads),
    )
    return drafted(profile, table, processes.values())


def _has_work_ended(
    trace: Trace, times: Ints, processes: Iterable[Process], choices: Choices
) -> bool:
    """Return whether the processes exited, or their samples stop well before the range's end."""
    if choices.get("during"):
        return True  # The work itself sets the length of a start-up, a frame or a slice.
    if choices.get("end") is None and all(it.pid in trace.exited_pids for it in processes):
        return True
    first, last = int(times.min()), int(times.max())
    end = min(trace.end_time, window(choices, trace)[1])
    return end - last > max((last - first) // 10, _LONGEST_STOP_NANOSECONDS)


def _notices(
    trace: Trace, kind: Kind, choices: Choices, counts: list[tuple[SampleFault, int]], kept: int
) -> tuple[Notice, ...]:
    """Return the trace's warnings, with faulty samples counted only within the selection."""
    recounted = {faulty.fault.template.code for faulty in trace.faulty_samples}
    others = (it for it in notices_for(trace, [kind], choices) if it.code not in recounted)
    return *others, *sample_notices(counts, kept)


def _count_chosen(faulty: FaultySamples, trace: Trace, selection: _Selection) -> int:
    choices = selection.choices
    threads, rows = distinct_rows(faulty.pids, faulty.tids)
    labels = [
        thread_labels(trace.process_by_id[ProcessId(faulty.machine_id, pid, faulty.program)], tid)
        for pid, tid in threads
    ]
    is_wanted = np.array(are_wanted(choices.get("process"), labels, "process"))
    is_wanted &= are_wanted(choices.get("thread"), labels, "thread")
    in_time = selection.periods.hold(faulty.machine_id, faulty.pids, faulty.tids, faulty.times)
    return int((is_wanted[rows] & in_time).sum())


def _labels(process: Process, tid: int, cpu: int, is_running: int) -> Labels:
    place = () if cpu == NO_CPU else (Label(CPU_KEY, str(cpu)),)
    status = Label("status", "active" if is_running else "suspended")
    return *thread_labels(process, tid), *place, status
