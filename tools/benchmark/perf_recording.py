"""`top` of a perf.data file of a million samples, against `perf report`."""

import subprocess
from pathlib import Path

from measuring import TRACESYM, paired, print_header, print_row, seconds, verdict

import tracesym

_PROGRAM = Path(__file__).resolve().parents[2] / "examples/cpu/src/spin.cc"
_SAMPLES, _PERIOD_NANOSECONDS = 1_000_000, 25_000


def run(scratch: Path, runs: int) -> None:
    program, recording = scratch / "spin", scratch / "perf.data"
    flags = "-g", "-O2", "-fno-omit-frame-pointer", "-pthread", "-Wl,--build-id"
    subprocess.run(["g++", *flags, _PROGRAM, "-o", program], check=True)
    duration = _SAMPLES * _PERIOD_NANOSECONDS // 10**9
    loop = "timeout", str(duration), "sh", "-c", 'while :; do "$0"; done', program
    record = "perf", "record", "-qN", "-g", "-e", "cpu-clock", "-c", str(_PERIOD_NANOSECONDS)
    subprocess.run([*record, "-o", recording, *loop], stdout=subprocess.DEVNULL, check=False)
    count = sum(map(len, tracesym.load(recording).samples))
    ours, theirs = paired(
        lambda: seconds([TRACESYM, "top", recording, "-s", program, "--no-discover", "--no-cache"]),
        lambda: seconds(["perf", "report", "--stdio", "--no-children", "-i", recording]),
        runs,
    )
    print_header("Samples", "`top`", "`perf report --stdio --no-children`", "Ratio", "Result")
    figures = f"{ours:.2f} s", f"{theirs:.2f} s", f"{ours / theirs:.2f}"
    print_row(f"{count:,}", *figures, verdict(ours <= theirs))
