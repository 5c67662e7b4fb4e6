"""Start-up, and a small profile in a gigabyte of other packets."""

import random
import sys
from functools import partial
from pathlib import Path

from measuring import TRACESYM, megabytes, paired, print_header, print_row, seconds, verdict
from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as pb

SHOP = Path(__file__).resolve().parents[2] / "examples" / "shop"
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
    print_header("Command", "Seconds", "`python -c pass`", "Ratio", "Target", "Result")
    bare = partial(seconds, [sys.executable, "-c", "pass"])
    small: list[str | Path] = ["to-pprof", SHOP / "trace.pftrace", "-s", SHOP / "symbols"]
    for name, arguments, target in (
        ("`--help`", ["--help"], 4),
        ("`to-pprof`, small, cold", [*small, "-o", scratch, "--no-cache"], 35),
    ):
        ours, python = paired(partial(seconds, [TRACESYM, *arguments]), bare, 4 * runs + 1)
        figures = f"{ours:.3f}", f"{python:.3f}", f"{ours / python:.1f}", str(target)
        print_row(name, *figures, verdict(ours / python <= target))


def unrelated_packets(scratch: Path, runs: int) -> None:
    print_header(
        "Trace", "Seconds", "Plain loop", "Speed-up", "Target", "Memory", "Limit", "Result"
    )
    half = ftrace_packets()
    with (trace := scratch / "system.pftrace").open("wb") as file:
        for profile in ((SHOP / "trace.pftrace").read_bytes(), b""):
            file.writelines([half] * (500_000_000 // len(half) + 1) + [profile])
    command: list[str | Path] = [TRACESYM, "to-pprof", trace, "-s", SHOP / "symbols", "-o", scratch]
    loop = partial(seconds, [sys.executable, "-c", _PLAIN_LOOP, trace])
    ours, plain = paired(partial(seconds, command), loop, min(runs, 3))
    size = megabytes(command)[1]
    figures = f"{ours:.2f}", f"{plain:.2f}", f"{plain / ours:.1f}", "4", f"{size:.0f} MB", "200 MB"
    print_row("1 GB of ftrace", *figures, verdict(plain / ours >= 4 and size < 200))
    trace.unlink()


def ftrace_packets() -> bytes:
    """Bundles of about 4 KB, as a page of the kernel's buffer gives."""
    generator, trace = random.Random(0), pb.Trace()
    for number in range(250):
        packet = trace.packet.add(trusted_packet_sequence_id=99, trusted_uid=9999)
        packet.ftrace_events.cpu = number % 8
        for _ in range(64):
            pids = {"prev_pid": generator.randrange(9999), "next_pid": generator.randrange(9999)}
            names = {"prev_comm": "RenderThread", "next_comm": "surfaceflinger"}
            event = packet.ftrace_events.event.add(timestamp=generator.getrandbits(44), pid=1)
            event.sched_switch.CopyFrom(pb.SchedSwitchFtraceEvent(**pids, **names, prev_prio=120))
    serialized: bytes = trace.SerializeToString()
    return serialized
