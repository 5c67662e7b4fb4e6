"""Recordings of known truth for the gates, as lists of packets that a test may alter."""

from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as pb

from tests.support import made
from tests.support.graphs import graph_trace
from tracesym._proto import packets_pb2 as with_graphs

SECOND = 10**9
PERIOD = 5_000_000
FLAT, LEAKING = [10**6] * 10, [10**6 * dump for dump in range(1, 11)]


def heap(live_by_function, pid=7, name="app", is_idle=False, **header):
    """Each function has its live bytes at each dump. Unless it is idle, the process also churns."""
    stacks = dict(enumerate([*live_by_function, "churn"], 1))
    packets = [made.CLOCKS, made.process(pid, name), made.interned(stacks, sequence=pid)]
    totals = dict.fromkeys(stacks, (0, 0))
    for number, levels in enumerate(zip(*live_by_function.values(), strict=True), 1):
        for stack, level in enumerate(levels, 1):
            allocated, freed = totals[stack]
            change = level - (allocated - freed)
            totals[stack] = allocated + max(change, 0), freed - min(change, 0)
        totals[len(stacks)] = (4096, 4096) if is_idle else (4096 * number, 4096 * number)
        fields = {"index": number - 1, "sampling_interval_bytes": 4096} | header
        packets.append(made.dump(totals, pid, number * SECOND, pid, **fields))
    return packets


def java(counts, pid=7):
    """A registry holds this many sessions at each dump, and one more object that is always new."""
    packets = []
    for number, count in enumerate(counts, 1):
        held = dict.fromkeys(range(2, count + 2), ("com.x.Session", 100, []))
        held[10_000 + number] = "com.x.Request", 8, []
        objects = {1: ("com.x.Registry", 8, list(held))} | held
        (packet,) = with_graphs.Trace.FromString(graph_trace(objects, [1], number * SECOND)).packet
        packet.heap_graph.pid, packet.trusted_packet_sequence_id = pid, 100 + number
        packets.append(pb.TracePacket.FromString(packet.SerializeToString()))
    return packets


def cpu(counts_by_function, pid=7, name="app", spacing=PERIOD, skipped=0, reason=1):
    """One thread is sampled every `spacing` nanoseconds, and each sample counts for PERIOD."""
    stacks = dict(enumerate(counts_by_function, 1))
    defaults = {"perf_sample_defaults": {"timebase": {"frequency": SECOND // PERIOD, "counter": 1}}}
    packets = [made.process(pid, name), made.interned(stacks, pid, trace_packet_defaults=defaults)]
    order = [stack for stack in stacks for _ in range(counts_by_function[stacks[stack]])]
    for number, stack in enumerate(order + [None] * skipped):
        packets.append(made.sample(stack, SECOND + number * spacing, pid, pid, sequence=pid))
        if stack is None:
            packets[-1].perf_sample.sample_skipped_reason = reason
    return packets


def config(source, **fields):
    return pb.TracePacket(trace_config={"data_sources": [{"config": {"name": source, **fields}}]})


def by_the_service(packets, stop_time=11 * SECOND):
    """Add what the tracing service writes around the data."""
    return [
        pb.TracePacket(timestamp=1000, service_event={"tracing_started": True}),
        pb.TracePacket(timestamp=stop_time, service_event={"tracing_disabled": True}),
        *packets,
        pb.TracePacket(service_event={"read_tracing_buffers_completed": True}),
    ]
