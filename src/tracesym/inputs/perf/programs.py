"""The programs that each pid ran in turn, and the names of their threads."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from tracesym.core.ragged import Ints, groups
from tracesym.inputs.perf.changes import Change, Forked, Named


def programs_of(pids: Ints, times: Ints, changes: Sequence[Change]) -> Ints:
    """Return, for each sample, how many programs its pid started afterwards."""
    starts = defaultdict(list)
    for change in filter(_starts_program, changes):
        starts[change.pid].append(change.time)
    programs = np.zeros(len(pids), np.int32)
    for pid, rows in groups(pids):
        its_starts = np.array(starts[pid], np.uint64)
        programs[rows] = len(its_starts) - its_starts.searchsorted(times[rows], "right")
    return programs


def thread_names(changes: Sequence[Change]) -> dict[tuple[int, int, int], str]:
    """Return each thread's last name by pid, program and tid. A new thread has its parent's."""
    programs = Counter(change.pid for change in filter(_starts_program, changes))
    names = {(0, 0, 0): "swapper"}
    for change in changes:
        programs[change.pid] -= _starts_program(change)
        if isinstance(change, Named):
            names[change.pid, programs[change.pid], change.tid] = change.name
        elif isinstance(change, Forked):
            thread = change.pid, programs[change.pid], change.tid
            parent = change.parent_pid, programs[change.parent_pid], change.parent_tid
            if change.time or thread not in names:  # An untimed fork must not replace a name.
                names[thread] = names.get(parent, "")
    return names


def _starts_program(change: Change) -> bool:
    if isinstance(change, Named):
        return change.is_exec and change.time > 0
    return isinstance(change, Forked) and change.is_new_process and change.time > 0
