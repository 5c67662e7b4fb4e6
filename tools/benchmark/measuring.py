"""Timing whole processes, and their memory."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

TRACESYM = str(Path(sys.executable).with_name("tracesym"))
_QUIET: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
# A child's peak starts from its parent's size, so a small launcher is the parent.
_LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""


def seconds(command: Sequence[str | Path], **options: Any) -> float:
    started = time.perf_counter()
    subprocess.run(command, check=True, **_QUIET, **options)
    return time.perf_counter() - started


def paired(
    ours: Callable[[], float], yardstick: Callable[[], float], runs: int
) -> tuple[float, float]:
    """The median of each. They take turns, so that a noisy moment costs both alike."""
    times = [(ours(), yardstick()) for _ in range(runs)]
    return statistics.median(a for a, _ in times), statistics.median(b for _, b in times)


def megabytes(command: Sequence[str | Path]) -> tuple[float, float]:
    """The peak of the largest process, and of all together, which is sampled every 10 ms."""
    together = 0
    with psutil.Popen(
        [sys.executable, "-c", _LAUNCHER, *command], stdout=subprocess.PIPE
    ) as launcher:
        while launcher.poll() is None:
            with suppress(psutil.Error):
                children = launcher.children(recursive=True)
                together = max(together, sum(child.memory_info().rss for child in children))
            time.sleep(0.01)
        largest = int(launcher.communicate()[0].split()[1]) * 1024
    return largest / 1e6, max(together, largest) / 1e6


def cpu_and_megabytes(command: Sequence[str | Path]) -> tuple[float, float]:
    launcher = [sys.executable, "-c", _LAUNCHER, *command]
    cpu, kilobytes = subprocess.run(launcher, check=True, stdout=subprocess.PIPE).stdout.split()
    return float(cpu), int(kilobytes) * 1024 / 1e6


def print_header(*cells: str) -> None:
    print()
    print_row(*cells)
    print("|" + "---|" * len(cells))


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def verdict(is_met: bool) -> str:
    return "met" if is_met else "**missed**"
