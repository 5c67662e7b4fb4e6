"""Settings for a process that is ours alone: the command's, or a worker's."""

import gc
import os


def tune_process() -> None:
    """Call before numpy is imported."""
    gc.set_threshold(1_000_000)  # A profile is millions of small objects with no cycles.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Starting them costs more than a small job.
    # Once glibc has freed a block this large, it keeps smaller ones instead of giving them back.
    # Otherwise half of numpy's time goes on page faults.
    bytes(30 << 20)
