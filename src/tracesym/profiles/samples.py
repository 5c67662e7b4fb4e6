"""Profiles of CPU samples and of events."""

import shlex
from collections import defaultdict
from functools import partial
from typing import TypeAlias

import numpy as np

from tracesym.base.errors import UsageError
from tracesym.model.profile import SAMPLE_COUNT, Label, Labels, Profile, ValueType
from tracesym.model.ragged import Ints, distinct_rows, sum_by_key
from tracesym.model.recordings import NO_CPU, WEIGHT_THOUSANDTHS, Process, ProcessId, Samples
from tracesym.model.trace import Trace
from tracesym.profiles.finish import Assembler, process_labels
from tracesym.profiles.selection import Plan, Selection, listed

_Chosen: TypeAlias = list[tuple[Samples, Ints]]


def plan(kind: str, assembler: Assembler, selection: Selection) -> list[Plan]:
    trace = assembler.trace
    every = [samples for samples in trace.samples if samples.kind == kind]
    if not (of_event := [samples for samples in every if selection.event in (None, samples.event)]):
        events = listed(samples.event for samples in every)
        raise UsageError(f"no samples are of the event {selection.event}; there are: {events}")
    by_event: dict[str, _Chosen] = defaultdict(list)
    for samples, rows in _select(of_event, trace, selection):
        by_event[samples.event].append((samples, rows))
    return [
        Plan(
            f"--kind {kind}" + f" --event {shlex.quote(event)}" * (len(by_event) > 1),
            partial(_profile, f"{kind}.{event}", chosen, assembler),
        )
        for event, chosen in by_event.items()
    ]


def _select(every: list[Samples], trace: Trace, selection: Selection) -> _Chosen:
    threads = [distinct_rows(samples.pids, samples.tids) for samples in every]
    owners = [
        [(trace.process_by_id[ProcessId(samples.machine_id, pid)], tid) for pid, tid in distinct]
        for samples, (distinct, _) in zip(every, threads, strict=True)
    ]
    processes = selection.among([process for each in owners for process, _ in each], "sample")
    keys = {(process.machine_id, process.pid) for process in processes}
    first, last = selection.window(trace.start_time)
    chosen: _Chosen = []
    names, has_thread = [], False
    for samples, (_, thread_rows), its_owners in zip(every, threads, owners, strict=True):
        is_wanted = np.zeros(len(its_owners), bool)
        for index, (process, tid) in enumerate(its_owners):
            if (process.machine_id, process.pid) in keys:
                names.append(f"{_thread_name(process, tid)} ({tid})")
                is_wanted[index] = selection.has_thread(tid, _thread_name(process, tid))
        has_thread |= bool(is_wanted.any())
        is_in_time = (first <= samples.times) & (samples.times <= last)
        if len(rows := np.flatnonzero(is_wanted[thread_rows] & is_in_time)):
            chosen.append((samples, rows))
    if not has_thread:
        raise UsageError(f"no sample is of thread {selection.thread}; there are: {listed(names)}")
    if not chosen:
        end = max(int(samples.times.max()) for samples in every) - trace.start_time
        raise UsageError(f"no sample lies in that time; the last is at {end / 1e9:.3f}s")
    return chosen


def _profile(name: str, chosen: _Chosen, assembler: Assembler) -> Profile:
    def column(field: str) -> Ints:
        return np.concatenate([getattr(samples, field)[rows] for samples, rows in chosen])

    value_types = [
        *dict.fromkeys([SAMPLE_COUNT, *(t for each, _ in chosen for t in each.value_types)])
    ]
    values = np.zeros((sum(len(rows) for _, rows in chosen), len(value_types)), np.int64)
    parts = np.split(values, np.cumsum([len(rows) for _, rows in chosen])[:-1])
    for part, (samples, rows) in zip(parts, chosen, strict=True):
        part[:, [value_types.index(each) for each in samples.value_types]] = samples.values[rows]
    values[:, 0] = 1
    if value_types[1:] == [WEIGHT_THOUSANDTHS] and not (values[:, 1] % 1000).any():
        value_types[1], values[:, 1] = ValueType("weight", "count"), values[:, 1] // 1000

    machines = np.concatenate([np.full(len(rows), each.machine_id) for each, rows in chosen])
    contexts, label_rows = distinct_rows(
        machines, *map(column, ("pids", "tids", "cpus", "is_running"))
    )
    stack_count = len(assembler.canonical_stacks)
    keys: Ints = label_rows * stack_count + assembler.canonical_stacks[column("stack_indexes")]
    keys, values = sum_by_key(keys, values)
    processes = {key[:2]: assembler.trace.process_by_id[ProcessId(*key[:2])] for key in contexts}
    code = assembler.code(keys % stack_count, processes.values())
    times = column("times")
    has_timebase = all(samples.value_types for samples, _ in chosen)
    timebase = value_types[1] if has_timebase else SAMPLE_COUNT
    return Profile(
        name=name,
        kind=chosen[0][0].kind,
        sample_types=tuple(value_types),
        default_sample_type=timebase.name,
        mappings=code.mappings,
        locations=code.locations,
        stacks=code.stacks,
        values=values,
        label_sets=[_labels(processes[key[:2]], *key[2:]) for key in contexts],
        label_rows=keys // stack_count,
        period_type=timebase,
        period=max(samples.period for samples, _ in chosen) if has_timebase else 1,
        time_nanos=assembler.unix_time(int(times.min())),
        duration_nanos=int(times.max()) - int(times.min()),
        comments=assembler.comments(processes.values()),
    )


def _labels(process: Process, tid: int, cpu: int, is_running: int) -> Labels:
    thread = (Label("thread", _thread_name(process, tid)), Label("tid", tid)) if tid else ()
    # As text, because pprof drops the number 0.
    place = () if cpu == NO_CPU else (Label("cpu", str(cpu)),)
    status = Label("status", "active" if is_running else "suspended")
    return *process_labels(process), *thread, *place, status


def _thread_name(process: Process, tid: int) -> str:
    main_thread = process.name.rpartition("/")[2] if tid == process.pid else ""
    return process.threads.get(tid) or main_thread or f"tid {tid}"
