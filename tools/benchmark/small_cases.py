"""Start-up, and a small profile in a gigabyte of other packets."""

import random
import sys
from functools import partial
from pathlib import Path

from made_heaps import write_graph
from measuring import (
    TRACESYM,
    cpu_and_megabytes,
    megabytes,
    paired,
    print_header,
    print_row,
    seconds,
    verdict,
)
from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as pb

SHOP = Path(__file__).resolve().parents[2] / "examples" / "shop"
_START_UP_TARGET = 1.6
_LOAD = "import sys, tracesym; tracesym.load(sys.argv[1])"
_PLAIN_LOOP = """
import sys
from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import TracePacket
with open(sys.argv[1], "rb") as file:
    while file.read(1):
        size = shift = 0
        while (byte := file.read(1)[0]) & 0x80:
            size, shift = size | (byte & 0x7F) << shift, shift + 7
        TracePacket.FromString(file.read(size | byte << shift)).HasField("profile_packet")
"""


def start_up(scratch: Path, runs: int) -> None:
    print_header("Command", "Seconds", "Importing the libraries", "Ratio", "Target", "Result")
    imports = "import numpy, google.protobuf.descriptor_pool, argparse"
    bare = partial(seconds, [sys.executable, "-c", imports])
    command: list[str | Path] = [TRACESYM, "to-pprof", SHOP / "trace.pftrace"]
    command += ["-s", SHOP / "symbols", "-o", scratch, "--no-cache"]
    ours, python = paired(partial(seconds, command), bare, 4 * runs + 1)
    figures = f"{ours:.3f}", f"{python:.3f}", f"{ours / python:.1f}", str(_START_UP_TARGET)
    print_row("`to-pprof`, small, cold", *figures, verdict(ours / python <= _START_UP_TARGET))


def unrelated_packets(scratch: Path, runs: int) -> None:
    print_header(
        "Trace", "Seconds", "Plain loop", "Speed-up", "Target", "Memory", "Limit", "Result"
    )
    trace = scratch / "system.pftrace"
    early, late = ftrace_packets(2**43), ftrace_packets(2**44)
    for name, profile in (
        ("a heap", (SHOP / "trace.pftrace").read_bytes()),
        ("CPU samples up to its end", _samples(2**44)),
        ("CPU samples at its start", _samples(0)),
    ):
        with trace.open("wb") as file:
            file.writelines([early] * (10**9 // len(early)) + [profile, late])
        command: list[str | Path] = [sys.executable, "-c", _LOAD, trace]
        loop = partial(seconds, [sys.executable, "-c", _PLAIN_LOOP, trace])
        ours, plain = paired(partial(seconds, command), loop, min(runs, 3))
        size = megabytes(command)[1]
        figures = (
            f"{ours:.2f}",
            f"{plain:.2f}",
            f"{plain / ours:.1f}",
            "10",
            f"{size:.0f} MB",
            "200 MB",
        )
        print_row(
            f"1 GB of ftrace, and {name}", *figures, verdict(plain / ours >= 10 and size < 200)
        )
    trace.unlink()


def _samples(time: int) -> bytes:
    """Of threads that only the scheduler's events name."""
    stack = {"frames": [{"iid": 1}], "callstacks": [{"iid": 1, "frame_ids": [1]}]}
    trace = pb.Trace(packet=[{"sequence_flags": 1, "interned_data": stack}])
    for tid in range(1, 200):
        trace.packet.add(timestamp=time, perf_sample={"pid": 1, "tid": tid, "callstack_iid": 1})
    serialized: bytes = trace.SerializeToString()
    return serialized


def ftrace_packets(time: int) -> bytes:
    """Bundles of about 4 KB, as a page of the kernel's buffer gives."""
    generator, trace = random.Random(0), pb.Trace()
    for number in range(250):
        packet = trace.packet.add(trusted_packet_sequence_id=99, trusted_uid=9999)
        packet.ftrace_events.cpu = number % 8
        for _ in range(64):
            pids = {"prev_pid": generator.randrange(999), "next_pid": generator.randrange(999)}
            names = {"prev_comm": "RenderThread", "next_comm": "surfaceflinger"}
            event = packet.ftrace_events.event.add(
                timestamp=time + generator.getrandbits(20), pid=1
            )
            event.sched_switch.CopyFrom(pb.SchedSwitchFtraceEvent(**pids, **names, prev_prio=120))
    serialized: bytes = trace.SerializeToString()
    return serialized


def top_of_pprof(traces: Path, symbols: Path, scratch: Path, runs: int) -> None:
    print_header("`top` of", "Its pprof file", "The trace", "Ratio", "Target", "Result")
    write_graph(graph := scratch / "graph.pftrace", 2_000_000)
    inputs: dict[str, list[str | Path]] = {"a Java heap of 2 million objects": [graph]}
    for case in ("python", "jvm-cpu"):
        inputs[case] = [traces / case / "trace.pftrace", "-s", symbols / case / "symbols"]
    for name, arguments in inputs.items():
        seconds(
            [TRACESYM, "to-pprof", *arguments, "--no-discover", "-o", pprof := scratch / "p.pb.gz"]
        )
        of_trace = partial(seconds, [TRACESYM, "top", *arguments, "--no-discover"])
        ours, trace = paired(partial(seconds, [TRACESYM, "top", pprof]), of_trace, min(runs, 3))
        print_row(
            name, f"{ours:.2f}", f"{trace:.2f}", f"{ours / trace:.2f}", "1", verdict(ours < trace)
        )


def retainers(scratch: Path) -> None:
    print_header(
        "`retainers` of", "CPU", "Memory", "Ten times the objects: CPU", "Memory", "Result"
    )
    for name, is_list in (("a graph of 2 million objects", False), ("a list of 2 million", True)):
        costs = []
        for count in (200_000, 2_000_000):
            write_graph(graph := scratch / "graph.pftrace", count, is_list)
            costs.append(cpu_and_megabytes([TRACESYM, "retainers", graph, "--no-discover"]))
        (little_cpu, little), (cpu, memory) = costs
        growth = cpu / little_cpu, memory / little
        print_row(
            name,
            f"{cpu:.1f} s",
            f"{memory:.0f} MB",
            *(f"{it:.1f}" for it in growth),
            verdict(max(growth) <= 12),
        )
