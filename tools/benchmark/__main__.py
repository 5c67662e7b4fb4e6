"""Measure speed and memory, as ratios within one run, and print them as Markdown. Linux only."""

import argparse
import os
import tempfile
from pathlib import Path

import crash_logs
import java_heaps
import large_cases
import pages
import perf_recording
import scaling
import small_cases
import system_trace

PARTS = (
    "large",
    "again",
    "start-up",
    "unrelated",
    "pprof",
    "retainers",
    "perf",
    "pages",
    "scaling",
    "crashes",
    "slices",
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python tools/benchmark", description=__doc__)
    parser.add_argument(
        "traces", type=Path, help="has CASE/trace.pftrace and CASE/addresses.txt.gz"
    )
    parser.add_argument("symbols", type=Path, help="has CASE/symbols")
    about = "a short, real trace with atrace and scheduler events, for the part `slices`"
    parser.add_argument("--system-trace", type=Path, help=about)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--part", choices=PARTS, action="append", help="default: all")
    parser.add_argument("--case", help="only this large case")
    arguments = parser.parse_args()
    parts, runs = arguments.part or PARTS, arguments.runs
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        os.environ.update(TRACESYM_CACHE_DIR=str(scratch / "cache"), DEBUGINFOD_URLS="")
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package is compiled.
        if "large" in parts:
            large_cases.run(arguments.traces, arguments.symbols, scratch, runs, arguments.case)
        if "again" in parts:
            large_cases.second_question(arguments.traces, arguments.symbols, scratch, runs)
        if "start-up" in parts:
            small_cases.start_up(scratch, runs)
        if "unrelated" in parts:
            small_cases.unrelated_packets(scratch, runs)
        if "pprof" in parts:
            small_cases.top_of_pprof(arguments.traces, arguments.symbols, scratch, runs)
        if "retainers" in parts:
            small_cases.retainers(scratch)
            java_heaps.run(scratch)
        if "perf" in parts:
            perf_recording.run(scratch, runs)
        if "crashes" in parts:
            crash_logs.run(scratch, runs)
        if "slices" in parts and arguments.system_trace:
            system_trace.run(arguments.system_trace, scratch, runs)
        if {"pages", "scaling"}.isdisjoint(parts):
            return
        files = (arguments.symbols / "python").rglob("*.debug")
        library = max(files, key=lambda path: path.stat().st_size)
        if "pages" in parts:
            pages.run(arguments.traces, arguments.symbols, library, scratch)
        if "scaling" in parts:
            scaling.run(library, scratch, runs)


if __name__ == "__main__":
    main()
