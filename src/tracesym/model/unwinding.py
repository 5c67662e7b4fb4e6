"""The frame by which a profiler marks a stack that it could not follow to its root."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tracesym.core.ragged import Ragged
from tracesym.model.frames import Frame

_THREAD_ROOTS = {
    "__start_thread", "__bionic_clone", "__libc_init", "_start", "_start_main",
    "clone", "clone3", "__clone", "__clone3", "start_thread", "thread_start",
}  # fmt: skip


def is_error_mark(frame: Frame) -> bool:
    return frame.name.startswith("ERROR ") and not (frame.mapping and frame.mapping.end)


def error_marks(stacks: Ragged, frames: Sequence[Frame]) -> tuple[NDArray[np.bool_], ...]:
    """Which stacks are truly cut short, and which are marked though they reach a thread's start.

    Android 10 on 32-bit Arm marks nearly every stack so.
    """
    is_marked, is_whole = np.zeros((2, len(stacks)), bool)
    if (is_mark := np.array([is_error_mark(frame) for frame in frames], bool)).any():
        is_root = np.array([frame.name in _THREAD_ROOTS for frame in frames], bool)
        ends, lengths = stacks.offsets[1:], stacks.lengths
        is_marked[lengths > 0] = is_mark[stacks.entries[ends[lengths > 0] - 1]]
        is_whole[lengths > 1] = is_root[stacks.entries[ends[lengths > 1] - 2]]
    return is_marked & ~is_whole, is_marked & is_whole


def without_false_marks(stacks: Ragged, frames: Sequence[Frame]) -> Ragged:
    if not (is_false := error_marks(stacks, frames)[1]).any():
        return stacks
    entries = np.delete(stacks.entries, stacks.offsets[1:][is_false] - 1)
    return Ragged.from_lengths(stacks.lengths - is_false, entries)
