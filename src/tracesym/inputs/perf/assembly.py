"""Putting the records of a perf.data file together as samples with stacks."""

import numpy as np

from tracesym.core.ragged import Ragged
from tracesym.inputs.perf.frames import frames_of
from tracesym.inputs.perf.health import lost_count
from tracesym.inputs.perf.memory import Memory
from tracesym.inputs.perf.programs import thread_names
from tracesym.inputs.perf.records import Records
from tracesym.inputs.perf.sampling import Counted, SampleColumns, Sampling
from tracesym.model.stack_table import StackTable


def sampling_of(records: Records) -> Sampling:
    events, pids, tids, times, cpus, periods, chain_ends = records.samples.table().T
    pids, tids, cpus = (column.astype(np.int32) for column in (pids, tids, cpus))
    offsets = np.concatenate([[0], chain_ends.astype(np.int64)])
    chains = Ragged(offsets, records.samples.chains()[: offsets[-1]])
    changes = sorted(records.changes, key=lambda change: change.time)
    memory = Memory(records.samples.addresses.ids(), records.kernel_maps)
    stacks, stack_rows = memory.stacks(chains, pids, times, changes)
    frame_rows = (table := StackTable()).add_frames(frames_of(memory, records))
    table.add_stacks(Ragged(stacks.offsets, frame_rows[stacks.entries]))
    names, settings = records.features.event_names, records.features.settings
    signed_times = (times % 2**62).astype(np.int64)
    return Sampling(
        events=[
            Counted(event.full_name(names.get(index)), event.is_clock)
            for index, event in enumerate(records.events)
        ],
        columns=SampleColumns(
            events.astype(int), pids, tids, signed_times, cpus, periods, stack_rows
        ),
        stack_table=table,
        thread_names=thread_names(changes),
        package=settings.get("app_package_name", ""),
        traces_off_cpu=settings.get("trace_offcpu") == "true",
        resumptions=records.resumptions,
        lost_count=lost_count(records),
        exited_pids=records.exited_pids,
        command_line=" ".join(records.features.command_line),
    )
