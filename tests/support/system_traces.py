"""Small system traces, with atrace, scheduler events and frames, in Perfetto's own schema."""

from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as pb

from tests.support import made
from tracesym._proto import packets_pb2 as trimmed

MS = 1_000_000
RUNNABLE, SLEEPING, BLOCKED, DEAD = 0, 1, 2, 0x10
ON_TIME, APP_IS_LATE, COMPOSITOR_IS_LATE = 1, 64, 16
APP = made.process(7, "com.shop", threads={7: "com.shop", 8: "RenderThread"})


def mark(time, text, tid=7):
    return pb.FtraceEvent(timestamp=time, pid=tid, print={"buf": f"{text}\n"})


def spans(*slices, pid=7, tid=7):
    """The marks of slices that are given as (name, start, end), outer ones first."""
    begins = [mark(start, f"B|{pid}|{name}", tid) for name, start, _ in slices]
    return begins + [mark(end, f"E|{pid}", tid) for _, _, end in slices if end]


def switch(time, stopping, state, starting):
    fields = {"prev_pid": stopping, "prev_state": state, "next_pid": starting}
    return pb.FtraceEvent(timestamp=time, pid=stopping, sched_switch=fields)


def waking(time, tid):
    return pb.FtraceEvent(timestamp=time, pid=0, sched_waking={"pid": tid})


def launch(start, end, kind="cold", number=1, package="com.shop"):
    """The marks that Android 13's system_server writes for an app's start-up."""
    name = f"launchingActivity#{number}"
    return [
        mark(start, f"S|2|{name}|0", tid=2),
        mark(end, f"F|2|{name}|0", tid=2),
        mark(end + 1, f"I|2|{name}:completed-{kind}:{package}", tid=2),
    ]


def bundle(*events, cpu=0, is_compact=False, **fields):
    """An ftrace packet. Events may be given in lists, and in any order."""
    flat = [event for item in events for event in (item if isinstance(item, list) else [item])]
    packet = pb.TracePacket(trusted_packet_sequence_id=9, ftrace_events={"cpu": cpu, **fields})
    compact, last_switch, last_waking = packet.ftrace_events.compact_sched, 0, 0
    for event in sorted(flat, key=lambda event: event.timestamp):
        if is_compact and event.HasField("sched_switch"):
            compact.switch_timestamp.append(event.timestamp - last_switch)
            compact.switch_prev_state.append(event.sched_switch.prev_state)
            compact.switch_next_pid.append(event.sched_switch.next_pid)
            compact.switch_next_prio.append(120)
            compact.switch_next_comm_index.append(0)
            last_switch = event.timestamp
        elif is_compact and event.HasField("sched_waking"):
            compact.waking_timestamp.append(event.timestamp - last_waking)
            compact.waking_pid.append(event.sched_waking.pid)
            compact.waking_target_cpu.append(cpu)
            compact.waking_prio.append(120)
            compact.waking_comm_index.append(0)
            last_waking = event.timestamp
        else:
            packet.ftrace_events.event.append(event)
    if is_compact:
        compact.intern_table.append("")
    return packet


def frame(token, start, end, jank_type, pid=7, layer=0):
    """Perfetto's Python schema lacks the frame timeline, so ours writes it."""
    cookie = 10 * token + layer
    begin = {"cookie": cookie, "token": token, "pid": pid, "jank_type": jank_type}
    events = {"actual_surface_frame_start": begin}, {"frame_end": {"cookie": cookie}}
    packets = (
        trimmed.TracePacket(timestamp=time, frame_timeline_event=event)
        for time, event in zip((start, end), events, strict=True)
    )
    return [pb.TracePacket.FromString(packet.SerializeToString()) for packet in packets]


def track_event(time, kind, name=None, track=None, sequence=3, **fields):
    event = {"type": kind, "name": name, "track_uuid": track, **fields}
    return pb.TracePacket(timestamp=time, trusted_packet_sequence_id=sequence, track_event=event)


def track(uuid, **fields):
    return pb.TracePacket(trusted_packet_sequence_id=3, track_descriptor={"uuid": uuid, **fields})
