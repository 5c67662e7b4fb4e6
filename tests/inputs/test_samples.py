from pathlib import Path

import pytest
from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as pb
from perfetto.trace_builder.proto_builder import TraceProtoBuilder

import tracesym
from tests.support import made
from tests.support.data import case, shared, trace_of
from tests.support.made import CLOCKS, interned, totals
from tests.support.pprof import Pprof

STACKS = {1: "main a", 2: "main b"}
CYCLES, INSTRUCTIONS = 10, 11


def stream(sequence=1, **defaults):
    return interned(STACKS, sequence, trace_packet_defaults={"perf_sample_defaults": defaults})


def sample(time, sequence=1, **fields):
    return pb.TracePacket(
        trusted_packet_sequence_id=sequence,
        timestamp=time,
        perf_sample={"pid": 7, "tid": 7} | fields,
    )


def result_of(*packets):
    return tracesym.symbolize(tracesym.load(made.trace(CLOCKS, *packets)))


def built(*packets):
    builder = TraceProtoBuilder()
    for packet in (CLOCKS, *packets):
        builder.add_packet().CopyFrom(
            packet
            if isinstance(packet, pb.TracePacket)
            else pb.TracePacket(trusted_packet_sequence_id=1, **packet)
        )
    return tracesym.symbolize(tracesym.load(builder.serialize()))


def spin(**choices):
    return tracesym.symbolize(tracesym.load(trace_of("cpu")), case("cpu") / "symbols").profile(
        **choices
    )


def test_spin_has_its_cpu_time_and_its_shares():
    profile = Pprof(spin())
    assert profile.types == [("samples", "count"), ("cpu", "nanoseconds")]
    assert (profile.total(), profile.message.period) == (1_900_000_000, 5_000_000)
    counts = profile.by_function(0)
    names = "Heavy", "Medium", "Light", "Hasher<5>::Run", "PollClock"
    assert [counts[f"spin::{name}()"] for name in names] == [137, 68, 22, 114, 39]


def test_threads_and_times_select_samples():
    (labels,) = {(s.labels["thread"], s.labels["status"]) for s in spin(thread=14).samples()}
    assert (labels, spin(thread=14).total("samples")) == (("tid 14", "active"), 114)
    result = result_of(stream(), *(sample(1000 + n * 10**8, callstack_iid=1) for n in range(10)))
    assert result.profile(start=0.25, end=0.5, thread=7).total("samples") == 3
    with pytest.raises(tracesym.UsageError, match=r"spin \(13\)"):
        spin(thread="other")


def test_counters_are_differences_per_cpu_in_time_order():
    profile = result_of(
        stream(
            timebase={"counter": CYCLES, "frequency": 100}, followers=[{"counter": INSTRUCTIONS}]
        ),
        sample(2400, cpu=0, timebase_count=1000, follower_counts=[900], callstack_iid=2),
        sample(2000, cpu=0, timebase_count=100, follower_counts=[10]),
        sample(2250, cpu=1, timebase_count=5050, follower_counts=[7005], callstack_iid=2),
        sample(2300, cpu=0, timebase_count=700, follower_counts=[500], sample_skipped_reason=4),
        sample(2100, cpu=0, timebase_count=130, follower_counts=[13], callstack_iid=1),
        sample(2050, cpu=1, timebase_count=5000, follower_counts=[7000], callstack_iid=1),
    ).profile()
    assert [each.name for each in profile.sample_types] == ["samples", "cpu-cycles", "instructions"]
    assert totals(profile) == {"main a": 30, "main b": 300 + 50}
    assert totals(profile, "instructions") == {"main a": 3, "main b": 400 + 5}
    assert {sample.labels["cpu"] for sample in profile.samples()} == {"0", "1"}


def test_each_event_is_a_profile_weighed_by_its_period():
    result = result_of(
        stream(1, timebase={"frequency": 100, "counter": 3}),
        stream(2, timebase={"period": 64, "counter": 2, "modifiers": [1]}),
        sample(2000, 1, callstack_iid=1, timebase_count=5),
        sample(2000, 2, callstack_iid=1, timebase_count=5),
    )
    assert [(p.sample_type().name, p.total()) for p in result.profiles()] == [
        ("cpu", 10_000_000),
        ("page-faults:u", 64),
    ]
    with pytest.raises(tracesym.UsageError, match="event='task-clock'"):
        result.profile()


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"kernel_records_lost": 5}, "records-lost"),
        ({"producer_event": {"source_stop_reason": 1}}, "guardrail"),
        ({"sample_skipped_reason": 1}, "samples-skipped"),
        ({"sample_skipped_reason": 3}, "unwinder-overloaded"),
        ({"callstack_iid": 9}, "callstacks-lost"),
        ({"callstack_iid": 1, "unwind_error": 2}, "unwind-errors"),
        ({"timebase_count": 1}, "counter-fell"),
    ],
)
def test_faults_are_reported(fields, code):
    result = result_of(
        stream(), sample(2000, callstack_iid=1, timebase_count=9), sample(3000, **fields)
    )
    assert [notice.code for notice in result.trace.notices] == [code]
    assert result.profile().total("samples") == 1 + (code == "unwind-errors")


def test_samples_before_the_first_surviving_clear_are_counted_as_lost():
    trace = tracesym.load(shared("cases/cpu-ring-wrapped/trace.pftrace"))
    assert sum(map(len, trace.samples)) == 1743 - 354
    assert "354 samples" in str([notice.message for notice in trace.notices])


def test_frame_pointer_unwinding_is_blamed_for_shallow_stacks(cli):
    assert "UNWIND_DWARF" in cli("doctor", trace_of("cpu-frame-pointer")).out
    assert "UNWIND_DWARF" not in cli("doctor", trace_of("cpu")).out


def test_a_real_android_trace_of_context_switches(cli):
    trace = shared("public/android/sched-switch-cpu/trace.pftrace")
    outcome = cli("to-pprof", trace, "-o", "-")
    profile = Pprof(outcome.raw)
    assert {profile.labels(sample)["status"] for sample in profile.message.sample} == {"suspended"}
    assert len(outcome.err.splitlines()) < 25


def test_heap_and_cpu_samples_in_one_trace_are_both_written(cli):
    written = cli("to-pprof", trace_of("cpu-and-heap")).out.splitlines()
    assert [Pprof(Path(path)).types[-1][0] for path in written] == ["inuse_space", "cpu"]
    assert "--kind cpu" in cli("to-pprof", trace_of("cpu-and-heap"), "-o", "one").err


def test_chromes_streaming_samples():
    thread = {"pid": 3, "tid": 4, "thread_name": "Compositor", "reference_timestamp_us": 100}
    result = built(
        interned(STACKS),
        {"thread_descriptor": thread},
        {"streaming_profile_packet": {"callstack_iid": [1, 2], "timestamp_delta_us": [10, -4]}},
        {"streaming_profile_packet": {"callstack_iid": [1], "timestamp_delta_us": [20]}},
    )
    assert result.trace.samples[0].times.tolist() == [111_000, 107_000, 127_000]
    assert totals(result.profile(kind="cpu", thread="Compositor")) == {"main a": 2, "main b": 1}


def test_stack_samples():
    defaults = {
        "primary_descriptor": {"name": "wall-time", "unit": 1, "unit_multiplier": 1000},
        "follower_descriptors": [{"name": "instructions", "unit": 3}],
    }
    start = interned(STACKS, trace_packet_defaults={"stack_sample_defaults": defaults})
    start.interned_data.stack_sample_task_contexts.add(iid=1, pid=3, tid=4)
    start.interned_data.stack_sample_execution_contexts.add(iid=1, cpu=2)
    inline = {"frames": [{"function_name": "main"}, {"function_name": "wait", "line_number": 8}]}
    running = {"task_context_iid": 1, "execution_context_iid": 1, "callstack_iid": 1}
    waiting = {"task_context": {"pid": 3, "tid": 5}, "callstack": inline}
    profile = built(
        start,
        {
            "timestamp": 2000,
            "stack_sample": running | {"primary_weight": 2, "follower_weights": [9]},
        },
        {"timestamp": 3000, "stack_sample": waiting | {"primary_weight": 5}},
    ).profile()
    assert profile.sample_type() == ("wall-time", "nanoseconds")
    assert totals(profile) == {"main a": 2000, "main wait": 5000}
    assert totals(profile, "instructions") == {"main a": 9}
    assert [
        (s.labels["tid"], s.labels["status"], s.labels.get("cpu")) for s in profile.samples()
    ] == [
        (4, "active", "2"),
        (5, "suspended", None),
    ]


@pytest.mark.parametrize(("weight", "unit", "total"), [(3, "count", 3), (0.25, "thousandths", 250)])
def test_track_events_keep_weighted_and_unweighted_apart(weight, unit, total):
    profile = built(
        interned(STACKS, trace_packet_defaults={"track_event_defaults": {"track_uuid": 2}}),
        {"timestamp": 2000, "track_event": {"callstack_iid": 1, "callstack_weight": weight}},
        {"timestamp": 3000, "track_event": {"callstack": {"frames": [{"function_name": "x"}]}}},
        {"timestamp": 4000, "track_event": {"name": "no stack"}},
        {"track_descriptor": {"uuid": 2, "parent_uuid": 1}},
        {"track_descriptor": {"uuid": 1, "process": {"pid": 3, "process_name": "app"}}},
    ).profile(kind="event", process="app")
    assert totals(profile) == {"main a": 1, "x": 1}
    assert (profile.sample_type("weight").unit, totals(profile, "weight")) == (
        unit,
        {"main a": total},
    )


def test_a_stack_sample_with_only_a_tid_finds_its_process():
    frames = {"frames": [{"function_name": "work"}]}
    packet = pb.TracePacket(stack_sample={"task_context": {"tid": 101}, "callstack": frames})
    tree = made.process(100, "com.x", threads={101: "worker"})
    (process,) = tracesym.load(made.trace(packet, tree)).processes
    assert process[:3] == (100, "com.x", {101: "worker"})
