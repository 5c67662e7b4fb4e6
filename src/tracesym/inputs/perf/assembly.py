"""Putting the records of a perf.data file together as samples with stacks."""

from pathlib import Path

import numpy as np

from tracesym.core.ragged import Ints, Ragged
from tracesym.inputs.origin import Opened
from tracesym.inputs.perf import health
from tracesym.inputs.perf.chains import Chains
from tracesym.inputs.perf.frames import Frames
from tracesym.inputs.perf.jit_names import JitNames
from tracesym.inputs.perf.kernel_names import KernelNames
from tracesym.inputs.perf.libraries import Libraries
from tracesym.inputs.perf.memory import Memory
from tracesym.inputs.perf.programs import programs_of, thread_names
from tracesym.inputs.perf.records import Records
from tracesym.inputs.perf.sampling import Counted, SampleColumns, Sampling
from tracesym.inputs.perf.this_machine import ThisMachine
from tracesym.inputs.perf.unwinding import Unwinding
from tracesym.model.frames import is_kernel_path
from tracesym.model.stack_table import StackTable

_FIRST_FALSE_TIME = 2**64 - 2**32
"""`perf record --off-cpu` gives its sums such times, so that they sort after all other records."""


def sampling_of(records: Records, opened: Opened, is_whole: bool, path: Path | None) -> Sampling:
    """`path` is the file as perf wrote it, or None if the input is a stream or was packed."""
    events, pids, tids, times, cpus, periods, _ = records.samples.table().T
    pids, tids, cpus = (column.astype(np.int32) for column in (pids, tids, cpus))
    records.changes.sort(key=lambda change: change.time)
    is_timed = times < _FIRST_FALSE_TIME
    last_time = int(times.max(initial=0, where=is_timed))

    last_exit = records.last_exit_time if records.last_exit_time < _FIRST_FALSE_TIME else 0
    span = int(times.min(initial=last_time)), max(last_time, last_exit)
    machine, files = ThisMachine(records.features, path, *span), opened.files
    memory = Memory(records.samples.addresses, records.kernel_maps, records.changes)
    libraries = Libraries(records, machine, files)
    kernel = KernelNames(records, libraries.kernel_id(), machine, files)
    frames, chains = Frames(memory, records, libraries, kernel, files), Chains(records)
    Unwinding(records, memory, frames, files).complete(chains, opened.progress)
    table, addresses, stacks = _stack_table(chains.all, pids, times, memory, frames)
    is_user_code = table.frames.by_mapping(
        lambda it: bool(it and not is_kernel_path(it.library.path))
    )
    chains.report_lone_frames(table.stacks.sums(is_user_code[table.stacks.entries])[stacks])
    (jit := JitNames(records, machine, files)).add_to(table, addresses, stacks, pids, times)

    signed_times = (np.minimum(times, last_time) % 2**62).astype(np.int64)
    programs, settings = programs_of(pids, times, records.changes), records.features.settings
    unlisted = health.unidentified(libraries) if is_whole else ()
    return Sampling(
        events=_counted(records, set(events[~is_timed].tolist())),
        columns=SampleColumns(
            events.astype(int), pids, tids, signed_times, cpus, periods, stacks, programs
        ),
        stack_table=table,
        thread_names=thread_names(records.changes),
        package=settings.get("app_package_name", ""),
        traces_off_cpu=settings.get("trace_offcpu") == "true",
        resumptions=records.resumptions,
        lost_count=health.lost_count(records),
        exited_pids=records.exited_pids,
        notices=[
            *health.notices_of(records, signed_times),
            *unlisted,
            *kernel.notices,
            *jit.notices,
        ],
        command_line=" ".join(records.features.command_line),
        faults=chains.faults,
    )


def _stack_table(
    chains: Ragged, pids: Ints, times: Ints, memory: Memory, frames: Frames
) -> tuple[StackTable, Ints, Ints]:
    """Return the table, the address in memory of each of its frames, and each sample's stack."""
    stacks, stack_rows = memory.stacks(chains, pids, times)
    frame_rows = (table := StackTable()).add_frames(frames.table())
    table.add_stacks(Ragged(stacks.offsets, frame_rows[stacks.entries]))
    addresses = np.zeros(len(table.frames), np.uint64)
    addresses[frame_rows] = memory.places()[1]
    return table, addresses, stack_rows


def _counted(records: Records, untimed: set[int]) -> list[Counted]:
    return [
        Counted(
            event.full_name(records.features.event_names.get(index)),
            event.is_clock,
            records.is_off_cpu(index),
            event.has_times and index not in untimed,
        )
        for index, event in enumerate(records.events)
    ]
