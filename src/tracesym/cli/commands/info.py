"""Show what a trace holds, and any problems with its recording."""

from __future__ import annotations

import argparse
import shlex
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import tracesym
from tracesym.base.phrases import counted
from tracesym.base.units import amount
from tracesym.cli import inputs, summary, symbol_options, terminal
from tracesym.cli.terminal import columns, show

_MOST_ROWS = 8


def add_arguments(parser: argparse.ArgumentParser) -> None:
    inputs.add_input(parser, about=inputs.ANY_RECORDING)
    parser.add_argument("--all", action="store_true", help="list every process, dump and library")
    parser.add_argument("--json", action="store_true", help="print all the details as JSON")
    symbol_options.add_arguments(parser, without=["--source-map", "--mapping"])


def run(arguments: argparse.Namespace) -> int:
    result = symbol_options.symbolized(arguments.trace, arguments)
    info = _describe(result.trace, result.coverage)
    if arguments.json:
        terminal.show_json(info)
    else:
        _show(info, None if arguments.all else _MOST_ROWS)
    return summary.gate(result.coverage.percent, arguments)


def _describe(trace: tracesym.Trace, coverage: tracesym.Coverage) -> dict[str, Any]:
    return {
        "trace": trace.name,
        "processes": [
            {
                "pid": process.pid,
                "name": process.name,
                "threads": [{"tid": tid, "name": name} for tid, name in process.threads.items()],
            }
            for process in trace.processes or trace.slices.processes.values()
        ],
        "heaps": [_describe_heap(dumps, trace.start_time) for dumps in trace.heaps],
        "samples": _describe_samples(trace),
        "heap_graphs": [
            {
                "pid": graph.pid,
                "seconds": (graph.time - trace.start_time) / 1e9,
                "objects": len(graph),
            }
            for graph in trace.heap_graphs
        ],
        "slices": len(trace.slices),
        "startups": [_describe_startup(it, trace.start_time) for it in trace.slices.startups],
        "frames": _describe_frames(trace.slices),
        "libraries": [
            {
                "path": row.library.path,
                "build_id": row.library.build_id_text,
                "addresses": row.addresses,
                "named_addresses": row.named_addresses,
            }
            for row in sorted(coverage.libraries, key=lambda e: -e.weight)
        ],
        "notices": summary.describe_notices(
            [*trace.notices, *trace.slices.faults(trace.start_time)]
        ),
        "config": trace.config,
    }


def _describe_heap(dumps: list[tracesym.HeapDump], start_time: int) -> dict[str, Any]:
    rows, allocated, freed = [], 0, 0
    for number, dump in enumerate(dumps, 1):
        allocated, freed = allocated + dump.allocated_bytes, freed + dump.freed_bytes
        when = {"number": number, "seconds": (dump.time - start_time) / 1e9}
        rows.append(when | {"allocated_bytes": allocated, "live_bytes": allocated - freed})
    return {
        "pid": dump.pid,
        "heap": dump.heap,
        "sampling_interval": dump.sampling_interval,
        "from_startup": dump.from_startup,
        "disconnected": dump.disconnected,
        "at_max": any(dump.at_max for dump in dumps),
        "dumps": rows,
    }


def _describe_samples(trace: tracesym.Trace) -> list[dict[str, Any]]:
    by_event: dict[tuple[str, str], list[tracesym.Samples]] = {}
    for samples in trace.samples:
        by_event.setdefault((samples.kind, samples.event), []).append(samples)
    return [
        {
            "kind": kind,
            "event": event,
            "count": sum(map(len, parts)),
            "first_seconds": (min(int(part.times.min()) for part in parts) - trace.start_time)
            / 1e9,
            "last_seconds": (max(int(part.times.max()) for part in parts) - trace.start_time) / 1e9,
        }
        for (kind, event), parts in by_event.items()
    ]


def _describe_startup(startup: tracesym.Startup, start_time: int) -> dict[str, Any]:
    return {
        "package": startup.package,
        "type": startup.type or None,
        "pid": startup.pid or None,
        "start": (startup.start - start_time) / 1e9,
        "duration_ns": startup.end - startup.start,
    }


def _describe_frames(slices: tracesym.Slices) -> list[dict[str, Any]]:
    """Count each process's frames. A frame that is on several layers counts once."""
    by_process: dict[tuple[int, int], list[tracesym.DrawnFrame]] = {}
    for frame in slices.frames:
        by_process.setdefault((frame.machine_id, frame.pid), []).append(frame)
    rows: list[dict[str, Any]] = [
        {
            "pid": process.pid,
            "process": process.name,
            "count": len({frame.token for frame in frames}),
            "missed": len({frame.token for frame in frames if frame.is_missed}),
            "missed_by_app": len({frame.token for frame in frames if frame.is_missed_by_app}),
        }
        for process in slices.processes.values()
        if (frames := by_process.get((process.machine_id, process.pid)))
    ]
    return sorted(rows, key=lambda row: -row["missed"])


def _show(info: dict[str, Any], most: int | None) -> None:
    show(info["trace"] + ("" if info["processes"] else ": holds no profile"))
    _section("Processes", "><<", map(_process_row, info["processes"]), most)
    for heap in info["heaps"][:most]:
        rows = list(map(_dump_row, heap["dumps"]))
        if most and len(rows) > most:
            rows[most // 2 : -most // 2] = [("...", "", "", "")]
        _section(_heap_title(heap), ">>>>", [("dump", "time", "allocated", "live bytes"), *rows])
    if most and (more := info["heaps"][most:]):
        show(f"And {counted(len(more), 'more heap')}; see --all.")
    _section("Samples", "><<<", map(_samples_row, info["samples"]))
    graphs = [
        (f"process {graph['pid']}", f"{graph['seconds']:.3f}s", counted(graph["objects"], "object"))
        for graph in info["heap_graphs"]
    ]
    _section("Java heap graphs", "<>>", graphs, most)
    _section("Slices", "<", [(counted(info["slices"], "slice"),)] if info["slices"] else [])
    _section("Start-ups", "<<<>>", map(_startup_row, info["startups"]), most)
    _section("Frames", "><>>>", map(_frames_row, info["frames"]), most)
    _section("Libraries, the heaviest first", "><<", map(_library_row, info["libraries"]), most)
    faults = [(f"{notice['message']} {notice['fix']}",) for notice in info["notices"]]
    _section("Recording health", "<", faults or [("No faults.",)], most)
    config = info["config"].splitlines()
    if most and config:
        config = [f"{counted(len(config), 'line')}; see --all."]
    _section("Config", "<", [(line,) for line in config])
    if commands := list(_next_commands(info)):
        for line in ("", "Run next", *(f"  {command}" for command in commands)):
            show(line)


def _next_commands(info: dict[str, Any]) -> Iterator[str]:
    tree = f"tracesym tree {shlex.quote(info['trace'])}"
    kinds = ["slices"] if info["slices"] else []
    kinds += dict.fromkeys(samples["kind"] for samples in info["samples"])
    janky = max(info["frames"], key=lambda row: row["missed_by_app"], default=None)
    for kind in kinds:
        if any(startup["pid"] for startup in info["startups"]):
            yield f"{tree} --kind {kind} --during startup --thread main"
        if janky and janky["missed_by_app"]:
            yield f"{tree} --kind {kind} --during jank --process {janky['pid']}"


def _startup_row(startup: dict[str, Any]) -> tuple[str, ...]:
    process = f"process {startup['pid']}" if startup["pid"] else ""
    times = f"at {startup['start']:.3f}s", amount(startup["duration_ns"], "nanoseconds")
    return startup["package"], startup["type"] or "", process, *times


def _frames_row(row: dict[str, Any]) -> tuple[str, ...]:
    missed = f"{row['missed']:,} missed", f"{row['missed_by_app']:,} by the app"
    return str(row["pid"]), row["process"] or "(no name)", counted(row["count"], "frame"), *missed


def _section(
    title: str, alignments: str, rows: Iterable[Sequence[str]], most: int | None = None
) -> None:
    if rows := list(rows):
        more = [f"  and {len(rows) - most:,} more; see --all"] if most and len(rows) > most else []
        for line in ("", title, *columns(rows[:most], alignments), *more):
            show(line)


def _samples_row(samples: dict[str, Any]) -> tuple[str, ...]:
    span = f"from {samples['first_seconds']:.3f}s to {samples['last_seconds']:.3f}s"
    return f"{samples['count']:,}", samples["kind"], samples["event"], span


def _process_row(process: dict[str, Any]) -> tuple[str, str, str]:
    names = list(dict.fromkeys(thread["name"] for thread in process["threads"]))
    threads = f"{counted(len(process['threads']), 'thread')}: {', '.join(names[:6])}"
    threads += ", ..." if len(names) > 6 else ""
    return str(process["pid"]), process["name"] or "(no name)", threads if names else ""


def _dump_row(dump: dict[str, Any]) -> tuple[str, ...]:
    sizes = f"{dump['allocated_bytes']:,}", f"{dump['live_bytes']:,}"
    return str(dump["number"]), f"{dump['seconds']:.3f}s", *sizes


def _heap_title(heap: dict[str, Any]) -> str:
    notes = {
        f"sampled every {counted(heap['sampling_interval'], 'byte')}": heap["sampling_interval"],
        "from startup": heap["from_startup"],
        "attached while running, so earlier allocations are not seen": not heap["from_startup"],
        "until it exited": heap["disconnected"],
        "at its peak": heap["at_max"],
    }
    said = ", ".join(note for note, applies in notes.items() if applies)
    return f"Heap {heap['heap']} of process {heap['pid']}: {said}"


def _library_row(library: dict[str, Any]) -> tuple[str, str, str]:
    named = f"{library['named_addresses']:,} of {library['addresses']:,} named"
    return named, library["build_id"] or "(no build id)", library["path"] or "(anonymous)"
