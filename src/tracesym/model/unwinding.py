"""The frame by which a profiler marks a stack that it could not follow to its root."""

import numpy as np
from numpy.typing import NDArray

from tracesym.core.ragged import Ints, Ragged
from tracesym.model.frame_table import FrameTable

_THREAD_ROOTS = {
    "__start_thread", "__bionic_clone", "__libc_init", "_start", "_start_main",
    "clone", "clone3", "__clone", "__clone3", "start_thread", "thread_start",
}  # fmt: skip


def error_marks(stacks: Ragged, rows: Ints, frames: FrameTable) -> tuple[NDArray[np.bool_], ...]:
    """Which of some stacks are truly cut short, and which are marked though they are whole.

    Android 10 on 32-bit Arm marks nearly every stack that reaches its thread's start.
    """
    ends = stacks.offsets[rows + 1]
    lengths = ends - stacks.offsets[rows]
    is_marked, is_whole = np.zeros((2, len(rows)), bool)
    roots = frames.take(stacks.entries[ends[lengths > 0] - 1])
    is_marked[lengths > 0] = roots.by_naming(lambda naming: naming.name.startswith("ERROR "))
    if is_marked.any():
        is_marked[lengths > 0] &= roots.by_mapping(lambda mapping: not (mapping and mapping.end))
        callees = frames.take(stacks.entries[ends[lengths > 1] - 2])
        is_whole[lengths > 1] = callees.by_naming(lambda naming: naming.name in _THREAD_ROOTS)
    return is_marked & ~is_whole, is_marked & is_whole
