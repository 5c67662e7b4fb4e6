"""The error frame with which a profiler marks a stack that it could not unwind to the root."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from tracesym.core.id_map import first_mentions
from tracesym.core.ragged import Ints, Ragged
from tracesym.model.frame_table import FrameTable

_THREAD_ROOTS = {
    "__start_thread", "__bionic_clone", "__libc_init", "_start", "_start_main",
    "clone", "clone3", "__clone", "__clone3", "start_thread", "thread_start",
}  # fmt: skip


def error_marks(stacks: Ragged, rows: Ints, frames: FrameTable) -> tuple[NDArray[np.bool_], ...]:
    """Return two masks of the stacks that end in an ERROR frame: truncated ones, and whole ones.

    Android 10 on 32-bit Arm marks nearly every stack that reaches its thread's start.
    """
    ends = stacks.offsets[rows + 1]
    lengths = ends - stacks.offsets[rows]
    is_marked, is_whole = np.zeros((2, len(rows)), bool)
    is_marked[lengths > 0] = _test(frames, stacks.entries[ends[lengths > 0] - 1], _are_marks)
    if len(long := np.flatnonzero(is_marked & (lengths > 1))):
        is_whole[long] = _test(frames, stacks.entries[ends[long] - 2], _are_thread_roots)
    return is_marked & ~is_whole, is_marked & is_whole


def _test(
    frames: FrameTable, rows: Ints, test: Callable[[FrameTable], NDArray[np.bool_]]
) -> NDArray[np.bool_]:
    """Run `test` once per distinct frame and return a result per row. Many stacks share a root."""
    distinct, places = first_mentions(rows)
    return test(frames.take(distinct)).take(places)


def _are_marks(frames: FrameTable) -> NDArray[np.bool_]:
    are_marks = frames.by_naming(lambda naming: naming.name.startswith("ERROR "))
    are_marks &= frames.by_mapping(lambda mapping: not (mapping and mapping.end))
    return are_marks


def _are_thread_roots(frames: FrameTable) -> NDArray[np.bool_]:
    return frames.by_naming(lambda naming: naming.name in _THREAD_ROOTS)
