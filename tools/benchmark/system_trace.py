"""`top --kind slices` on a long system trace, against Perfetto's trace processor loading it."""

import re
import subprocess
from collections import Counter
from functools import partial
from pathlib import Path

from measuring import TRACESYM, megabytes, paired, print_header, print_row, seconds, verdict
from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as pb
from perfetto.trace_processor.platform import PlatformDelegate
from perfetto.trace_processor.protos import ProtoFactory

_ROOT = Path(__file__).resolve().parents[2]
_ENGINE: list[str | Path] = ["node", _ROOT / "tests/support/perfetto.js", _ROOT / "build/perfetto"]
_MEGABYTES = 500, 250, 125
_FRAME_TOKEN = re.compile(r"(?<= )\d{4,}$")


def run(recorded: Path, scratch: Path, runs: int) -> None:
    """Measure at 500 MB, and at smaller sizes until the trace processor can load one."""
    print_header("Trace", "Seconds", "The trace processor", "Ratio", "Memory", "Result")
    for size in _MEGABYTES:
        _repeat(recorded, trace := scratch / "system.pftrace", size * 10**6)
        _write_requests(trace, requests := scratch / "requests")
        top: list[str | Path] = [TRACESYM, "top", trace, "--kind", "slices", "--no-discover"]
        memory = megabytes(top)[0]
        try:
            ours, theirs = paired(partial(seconds, top), partial(_load, requests), runs)
        except subprocess.CalledProcessError:
            figures = f"{seconds(top):.1f}", "cannot load it", "", f"{memory:.0f} MB"
            print_row(f"{size} MB", *figures, verdict(memory < size / 2))
            continue
        figures = f"{ours:.1f}", f"{theirs:.1f}", f"{ours / theirs:.2f}", f"{memory:.0f} MB"
        is_small = memory < size / 2 or size < _MEGABYTES[0]
        print_row(f"{size} MB", *figures, verdict(ours <= theirs and is_small))
        return


def _load(requests: Path) -> float:
    with requests.open("rb") as stream:
        return seconds(_ENGINE, stdin=stream)


def _write_requests(trace: Path, requests: Path) -> None:
    protos = ProtoFactory(PlatformDelegate())
    call, stream = protos.TraceProcessorRpc, protos.TraceProcessorRpcStream
    with trace.open("rb") as source, requests.open("wb") as output:
        while piece := source.read(16 << 20):
            message = call(request=call.TPM_APPEND_TRACE_DATA, append_trace_data=piece)
            output.write(stream(msg=[message]).SerializeToString())
        output.write(stream(msg=[call(request=call.TPM_FINALIZE_TRACE_DATA)]).SerializeToString())


def _repeat(recorded: Path, path: Path, size: int) -> None:
    """Write a real trace, then its events again and again, at later times and with new tokens."""
    whole = pb.Trace.FromString(recorded.read_bytes())
    kinds = "ftrace_events", None  # The schema lacks the frame timeline, so its kind is None.
    events = pb.Trace(packet=[it for it in whole.packet if it.WhichOneof("data") in kinds])
    every = [event for packet in events.packet for event in packet.ftrace_events.event]
    every.sort(key=lambda event: event.timestamp)
    step = every[-1].timestamp - every[0].timestamp + 10**9
    depths: Counter[int] = Counter()
    for event in every:
        change = {"B": 1, "E": -1}.get(event.print.buf[:1], 0)
        depths[event.pid] = max(depths[event.pid] + change, 0)
    for trace in (whole, events):  # End the open slices, or each copy would nest in the last.
        bundle = trace.packet.add(ftrace_events={"cpu": 0}).ftrace_events
        for tid in depths.elements():
            bundle.event.add(timestamp=every[-1].timestamp + 10**8, pid=tid, print={"buf": "E"})
    with path.open("wb") as file:
        file.write(whole.SerializeToString())
        while file.tell() < size:
            _shift(events, step)
            file.write(events.SerializeToString())


def _shift(trace: pb.Trace, step: int) -> None:
    for packet in trace.packet:
        if packet.timestamp:
            packet.timestamp += step
        compact = packet.ftrace_events.compact_sched
        for times in filter(None, (compact.switch_timestamp, compact.waking_timestamp)):
            times[0] += step
        for event in packet.ftrace_events.event:
            event.timestamp += step
            if event.print.buf.startswith("B"):
                text = event.print.buf.rstrip()
                event.print.buf = _FRAME_TOKEN.sub(lambda old: str(int(old[0]) + 10_000), text)
