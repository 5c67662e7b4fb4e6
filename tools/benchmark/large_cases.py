"""Large real traces, against B: llvm-symbolizer's time for the same addresses."""

import gzip
import os
import shutil
from functools import partial
from pathlib import Path
from typing import NamedTuple

from measuring import TRACESYM, megabytes, paired, print_header, print_row, seconds, verdict


class Job(NamedTuple):
    case: str
    command: str
    is_cold: bool
    peer: float
    """traceconv's time, in B, as recorded with the traces."""
    target: float
    megabytes: int


JOBS = [
    Job("python", "symbolize", True, 6, 1.3, 200),
    Job("python", "to-pprof", True, 60, 1.5, 250),
    Job("python", "to-pprof --dump all", True, 74, 3, 280),
    Job("jvm-cpu", "symbolize", True, 2.6, 0.26, 285),
    Job("jvm-cpu", "to-pprof", True, 5.1, 0.32, 285),
    Job("jvm-cpu", "to-pprof", False, 5.1, 0.15, 220),
    Job("ceph", "symbolize", True, 1.2, 0.42, 250),
    Job("ceph", "symbolize", False, 1.2, 0.15, 60),
]
_PREDICTED_CORES = 8


def run(traces: Path, symbols: Path, scratch: Path, runs: int, only: str | None) -> None:
    peer = shutil.which("traceconv")
    columns = "Case", "Job", "Seconds", "B", "Ratio", "Target", "Largest", "All", "Limit", "Result"
    print_header(*columns, "traceconv", "Serial", f"On {_PREDICTED_CORES} cores")
    for job in JOBS:
        folder, trace = symbols / job.case, traces / job.case / "trace.pftrace"
        if only not in (None, job.case):
            continue
        if not (folder / "symbols").is_dir():
            print_row(job.case, job.command, f"skipped: no {folder / 'symbols'}")
            continue
        addresses = gzip.decompress((traces / job.case / "addresses.txt.gz").read_bytes())
        llvm = ["llvm-symbolizer-19", "--output-style=JSON"]
        yardstick = partial(seconds, llvm, input=addresses, cwd=folder)
        command: list[str | Path] = [
            TRACESYM,
            *job.command.split(),
            trace,
            "-s",
            folder / "symbols",
        ]
        command += ["-o", f"{scratch}/", "--no-discover", *["--no-cache"] * job.is_cold]
        seconds(command)  # Fills the page cache, and for a warm job ours.
        ours, b = paired(partial(seconds, command), yardstick, runs)
        largest, together = megabytes(command)
        serial, speed_up = _amdahl(command, runs)
        print_row(
            job.case,
            f"`{job.command}`, {'cold' if job.is_cold else 'warm'}",
            *(f"{ours:.2f}", f"{b:.2f}", f"{ours / b:.2f} B", f"{job.target:g} B"),
            *(f"{size:.0f} MB" for size in (largest, together, job.megabytes)),
            verdict(ours / b <= job.target and largest <= job.megabytes),
            f"{_peers_seconds(peer, job, trace, folder, scratch) / b if peer else job.peer:.3g} B",
            f"{serial:.0%}",
            f"{ours / b / speed_up:.2f} B",
        )


def second_question(traces: Path, symbols: Path, scratch: Path, runs: int) -> None:
    print_header("Case", "First `top`", "Second `top`", "Ratio")
    for case in ("python", "jvm-cpu"):
        trace, folder = traces / case / "trace.pftrace", symbols / case / "symbols"
        command: list[str | Path] = [TRACESYM, "top", trace, "-s", folder, "--no-discover"]
        first, second = paired(
            partial(_first_run, command, scratch), partial(seconds, command), runs
        )
        print_row(case, f"{first:.2f} s", f"{second:.2f} s", f"{second / first:.2f}")


def _first_run(command: list[str | Path], scratch: Path) -> float:
    shutil.rmtree(scratch / "cache", ignore_errors=True)
    return seconds(command)


def _amdahl(command: list[str | Path], runs: int) -> tuple[float, float]:
    """Return a job's serial share, and how much faster than here it would run on more cores."""
    cores = min(len(os.sched_getaffinity(0)), _PREDICTED_CORES)
    if cores == 1:
        return 1, 1
    alone, together = (partial(seconds, [*command, "-j", str(jobs)]) for jobs in (1, cores))
    one, every = paired(alone, together, runs)
    serial = min(max((cores * every / one - 1) / (cores - 1), 0), 1)
    return serial, (serial + (1 - serial) / cores) / (serial + (1 - serial) / _PREDICTED_CORES)


def _peers_seconds(peer: str, job: Job, trace: Path, folder: Path, scratch: Path) -> float:
    arguments: list[str | Path] = ["profile", trace, "--output-dir", scratch]
    if job.command == "symbolize":
        arguments = ["symbolize", trace, scratch / "symbols"]
    elif job.case == "python" and "all" not in job.command:
        import tracesym

        arguments += ["--timestamps", str(tracesym.load(trace).heap_dumps[-1].last_activity)]
    environment = os.environ | {"PERFETTO_BINARY_PATH": str(folder / "symbols")}
    return seconds([peer, *arguments], env=environment)
