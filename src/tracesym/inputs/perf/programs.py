"""The names of the processes and threads of a perf.data recording."""

from tracesym.inputs.perf.records import Forked, Mapped, Named


def thread_names(changes: list[Mapped | Forked | Named]) -> dict[tuple[int, int], str]:
    """Return the last name of each thread. A new thread inherits its parent's name."""
    names = {(0, 0): "swapper"}
    for change in changes:
        if isinstance(change, Named):
            names[change.pid, change.tid] = change.name
        elif isinstance(change, Forked):
            thread, parent = (change.pid, change.tid), (change.parent_pid, change.parent_tid)
            if change.time or thread not in names:  # An untimed fork must not replace a name.
                names[thread] = names.get(parent, "")
    return names
