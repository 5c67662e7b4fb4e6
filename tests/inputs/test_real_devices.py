"""What real devices write, and where they put names and times."""

import gzip
from pathlib import Path

import pytest

import tracesym
from tests.support import made, perfetto
from tests.support.data import case, shared, trace_of
from tests.support.pprof import Pprof
from tests.support.programs import program, run

UNITY, SYSTEM = (
    f"public/android/{name}/trace.pftrace" for name in ("unity-heap", "sched-switch-cpu")
)


def test_thread_names_equal_perfettos():
    query = "select distinct tid, name from perf_sample join thread using (utid) "
    query += "where callsite_id not null and name != ''"
    (expected,) = perfetto.query(shared(SYSTEM), query)
    names = {}
    for process in tracesym.load(shared(SYSTEM)).processes:
        names |= process.threads
    assert {tid: names.get(tid) for tid, _ in expected} == dict(expected)
    assert "RenderThread" in names.values()


@pytest.mark.parametrize(
    "bundle",
    [
        {"event": [{"timestamp": 9, "sched_switch": {"prev_pid": 8, "prev_comm": "new"}}]},
        {
            "event": [
                {
                    "timestamp": 9,
                    "sched_switch": {
                        "prev_pid": 0,
                        "prev_comm": "idle",
                        "next_pid": 8,
                        "next_comm": "new",
                    },
                }
            ]
        },
        {"event": [{"timestamp": 9, "sched_waking": {"pid": 8, "comm": "new"}}]},
        {"event": [{"timestamp": 9, "task_newtask": {"pid": 8, "comm": "new"}}]},
        {
            "event": [
                {"timestamp": 9, "task_rename": {"pid": 8, "oldcomm": "old", "newcomm": "new"}}
            ]
        },
    ],
)
def test_the_latest_scheduler_event_names_a_thread(bundle):
    earlier = {"event": [{"timestamp": 5, "sched_waking": {"pid": 8, "comm": "old"}}]}
    events = [made.pb.TracePacket(ftrace_events=fields) for fields in (bundle, earlier)]
    trace = made.trace(*events, made.interned({1: "f"}), made.sample(1, time=10, tid=8))
    assert tracesym.load(trace).processes[0].threads == {8: "new"}


def test_a_packet_with_no_clock_is_in_boot_time():
    trace = tracesym.load(shared("pitfalls/primary-clock.pftrace"))
    assert [(dump.time - trace.start_time) / 1e9 for dump in trace.heap_dumps] == [10, 20, 30]


def test_another_machines_samples_are_in_the_hosts_time():
    host, guest = tracesym.load(shared("pitfalls/remote-clock.pftrace")).samples
    assert host.times.tolist() == guest.times.tolist() == [1001 * 10**9, 1002 * 10**9]


def test_art_names_a_heap_graphs_process():
    (process,) = tracesym.load(shared("pitfalls/art-metadata.pftrace")).processes
    assert (process.name, process.package) == ("com.x", "com.x")


def test_stacks_that_reach_their_threads_start_are_no_failures():
    result = tracesym.read(shared(UNITY))
    assert [notice.code for notice in result.trace.notices] == []
    assert "ERROR" not in " ".join(made.totals(result.heap(), "alloc_space"))


def test_stacks_that_do_not_are_still_marked_and_counted():
    packet = made.interned({1: "E __start_thread f", 2: "E g"})
    packet.interned_data.function_names[0].str = b"ERROR 2"
    dump = made.dump({1: 1, 2: 1}, stats={"unwinding_errors": 7, "heap_samples": 9})
    for row, count in zip(dump.profile_packet.process_dumps[0].samples, (5, 2), strict=True):
        row.alloc_count = count
    result = tracesym.read(made.trace(packet, dump))
    assert set(made.totals(result.heap())) == {"__start_thread f", "ERROR 2 g"}
    assert "2 of 9 stacks" in result.trace.notices[0].message


def unknown_bias():
    packet = made.interned({1: "@0x1234"})
    mapping = packet.interned_data.mappings[0]
    mapping.start, mapping.end, mapping.load_bias = 0x70000, 0x80000, 2**63 - 1
    return made.trace(packet, made.dump({1: 1}))


@pytest.mark.parametrize(
    "source",
    [
        unknown_bias,
        lambda: trace_of("android10-layout"),
        lambda: shared(UNITY),
        lambda: shared(SYSTEM),
    ],
)
def test_every_address_lies_inside_its_mapping(source):
    result = tracesym.read(source())
    written = Pprof(profile := result.profile())
    for location in written.locations.values():
        mapping = written.mappings[location.mapping_id]
        assert mapping.memory_start <= location.address < mapping.memory_limit
    assert {place.rel_pc for place in profile.locations} <= {f.rel_pc for f in result.trace.frames}
    assert profile.mappings[0].path not in ("/ERROR", "/kernel", "")


def test_pprof_selects_by_cpu(cli):
    cli("to-pprof", trace_of("cpu"), "-o", "cpu.pb.gz")
    shown = run(
        program("go"), "tool", "pprof", "-top", "-nodefraction=0", "-tagfocus=cpu=1", "cpu.pb.gz"
    )
    assert "accounting for 305ms" in shown.stdout
    assert "1" in tracesym.read("cpu.pb.gz").labelled("cpu")


@pytest.mark.parametrize("flags", [[], ["--sample-type", "alloc_space"]])
def test_traceconvs_pprof_serves_as_a_baseline(cli, flags):
    peers = case("apk") / "peer/heap_dump.1.15.libc.malloc.pb"
    outcome = cli("diff", peers, trace_of("apk"), "-s", case("apk") / "symbols", *flags)
    assert "_space is unchanged" in outcome.out
    assert cli("flamegraph", trace_of("apk"), "--base", peers).code == 0
    assert Path("trace.html").exists()


@pytest.mark.parametrize("order", [1, -1])
def test_a_thread_does_not_take_the_name_of_a_later_one_with_its_id(order):
    events = [
        {"timestamp": 5, "sched_waking": {"pid": 8, "comm": "RenderThread"}},
        {"timestamp": 3000, "task_newtask": {"pid": 8, "comm": "logd"}},
        {"timestamp": 4000, "sched_waking": {"pid": 8, "comm": "logd.writer"}},
    ]
    packets = [made.pb.TracePacket(ftrace_events={"event": [event]}) for event in events[::order]]
    samples = made.sample(1, time=2000, tid=8), made.sample(1, time=5000, pid=9, tid=8)
    processes = tracesym.load(made.trace(*packets, made.interned({1: "f"}), *samples)).processes
    assert [process.threads for process in processes] == [{8: "RenderThread"}, {8: "logd.writer"}]


@pytest.mark.parametrize("packing", [bytes, gzip.compress])
def test_a_long_trace_is_read_back_as_far_as_its_threads_names(packing, monkeypatch):
    monkeypatch.setattr("tracesym.inputs.perfetto.recording._STRETCH_BYTES", 1)
    monkeypatch.setattr("tracesym.inputs.perfetto.ftrace_names._DISORDER_BYTES", 200)

    def waking(time, tid, name):
        event = {"timestamp": time, "sched_waking": {"pid": tid, "comm": name}}
        return made.pb.TracePacket(
            ftrace_events={"event": [event]}, trusted_packet_sequence_id=time
        )

    others = [waking(time, 5, "other") for time in range(100, 200)]
    # Another CPU's later event comes before an earlier one.
    ending = waking(990, 9, "latest"), waking(900, 9, "older"), waking(910, 5, "other")
    samples = made.sample(1, time=20, tid=8), made.sample(1, time=950, tid=9)
    trace = made.trace(waking(10, 8, "early"), *others, *ending, made.interned({1: "f"}), *samples)
    assert tracesym.load(packing(trace)).processes[0].threads == {8: "early", 9: "latest"}


def test_the_reuse_of_an_id_is_found_long_before_the_later_threads_last_name(monkeypatch):
    monkeypatch.setattr("tracesym.inputs.perfetto.recording._STRETCH_BYTES", 300)
    monkeypatch.setattr("tracesym.inputs.perfetto.framing._CHUNK_BYTES", 300)
    monkeypatch.setattr("tracesym.inputs.perfetto.ftrace_names._DISORDER_BYTES", 400)
    events = {time: {"sched_waking": {"pid": 5, "comm": "other"}} for time in range(1, 900)}
    events[10] = {"sched_waking": {"pid": 8, "comm": "RenderThread"}}
    events[899] = {"sched_waking": {"pid": 8, "comm": "logd.writer"}}
    for start in range(300, 304):  # So that it is not always the last of a stretch.
        timed = (events | {start: {"task_newtask": {"pid": 8}}}).items()
        bundles = [{"event": [{"timestamp": time, **event}]} for time, event in timed]
        packets = [made.pb.TracePacket(ftrace_events=bundle) for bundle in bundles]
        trace = made.trace(made.interned({1: "f"}), made.sample(1, time=20, tid=8), *packets)
        assert tracesym.load(trace).processes[0].threads == {8: "RenderThread"}
