"""Slices, thread states, start-ups and frames equal those of Perfetto's trace processor."""

import csv
import gzip
import random
import zlib
from collections import Counter, defaultdict

import pytest
from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as pb

import tracesym
from tests.support import made, perfetto
from tests.support import system_traces as system
from tests.support.data import shared
from tracesym.model.slices import without_counter

STARTS = ["start-cold-slow", "start-cold-fixed", "start-warm"]
THREAD_SLICES = """
    select pid, tid, ts, dur, slice.name, slice.id, slice.parent_id from slice
    join thread_track on track_id = thread_track.id join thread using (utid)
    join process using (upid) order by ts, slice.id
"""
STATES = "select tid, ts, dur, state from thread_state join thread using (utid) where dur > 0"
STARTUPS = """
    include perfetto module android.startup.startups;
    select package, s.startup_type, ts, ts_end, coalesce(process.pid, 0) as pid
    from android_startups s
    left join android_startup_processes using (startup_id) left join process using (upid)
    order by ts
"""
COLUMNS = {"Running": "running", "R": "runnable", "R+": "runnable", "D": "blocked", "DK": "blocked"}


def recorded(name):
    return shared(f"public/slices/{name}.pftrace")


def answers(name):
    path = shared(f"public/slices/{name}")
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def without_driver_events(path):
    """Perfetto also makes slices from drivers' events, such as binder's. tracesym does not."""
    packets = []
    for outer in pb.Trace.FromString(path.read_bytes()).packet:
        inner = outer.compressed_packets and zlib.decompress(outer.compressed_packets)
        packets += pb.Trace.FromString(inner).packet if inner else [outer]
    for events in (packet.ftrace_events.event for packet in packets):
        kinds = [event.WhichOneof("event") or "" for event in events]
        for index in reversed(range(len(kinds))):
            if not kinds[index].startswith(("print", "sched", "task")):
                del events[index]
    return made.trace(*packets)


def thread_slices(trace):
    slices = tracesym.load(trace).slices
    return Counter(
        (it.pid, it.tid, it.start, -1 if it.end is None else it.end - it.start, it.name)
        for it in slices
        if it.tid
    )


def expected_times(slices, states):
    """Add up own time by thread, path and column. Skip threads that Perfetto knows only in part."""
    by_thread, paths = defaultdict(list), {None: ()}
    for tid, start, length, state in states:
        by_thread[tid].append((start, start + length, COLUMNS.get(state, "sleeping")))
    sums, partly_known = Counter(), set()
    for _, tid, start, length, name, number, parent in slices:
        paths[number] = (*paths[parent], without_counter(name or ""))
        parts = Counter(wall=length)
        for first, last, column in by_thread[tid]:
            if first < start + length and last > start:
                parts[column] += min(last, start + length) - max(first, start)
        if length < 0 or (states and parts.total() != 2 * length):
            partly_known.add(tid)
        for column, time in parts.items():
            sums[tid, paths[number], column] += time
            sums[tid, paths[parent], column] -= time
    known = {key: time for key, time in sums.items() if key[0] not in partly_known}
    return {key: time for key, time in known.items() if key[1] and time}


def assert_same_times(trace, slices, states, least_threads):
    expected = expected_times(slices, states)
    threads, found = {tid for tid, _, _ in expected}, Counter()
    for sample in tracesym.read(trace).profile(kind="slices").samples():
        path = tuple(location.lines[0].function for location in reversed(sample.stack))
        for column, time in sample.values.items():
            if time and sample.labels["tid"] in threads:
                found[sample.labels["tid"], path, column] += time
    assert len(threads) >= least_threads
    assert dict(found) == expected


@pytest.mark.parametrize("name", STARTS)
def test_a_real_start_up(name):
    trace = without_driver_events(recorded(name))
    slices, states, startups = perfetto.query(trace, THREAD_SLICES, STATES, STARTUPS)
    assert thread_slices(recorded(name)) == Counter(row[:5] for row in slices)
    assert_same_times(recorded(name), slices, states, least_threads=25)
    found = tracesym.load(recorded(name)).slices.startups
    assert [(*it[:4], it.pid) for it in found] == startups != []


@pytest.mark.parametrize("name", STARTS)
def test_async_slices_and_frames(name):
    slices = tracesym.load(recorded(name)).slices
    rows = answers(f"{name}.async-slices.tsv.gz")
    assert Counter(
        (it.pid, it.start, -1 if it.end is None else it.end - it.start, it.name)
        for it in slices
        if not it.tid
    ) == Counter((int(it["pid"]), int(it["ts"]), int(it["dur"]), it["name"]) for it in rows)
    rows = [row for row in answers(f"{name}.frames.tsv.gz") if row["layer"]]
    assert Counter(
        (it.pid, it.token, it.start, it.end - it.start, it.is_missed_by_app) for it in slices.frames
    ) == Counter(
        (*(int(it[key]) for key in ("pid", "token", "ts", "dur")), "App " in it["jank_type"])
        for it in rows
    )


def test_chromes_track_events():
    (slices,) = perfetto.query(trace := recorded("chrome-track-events"), THREAD_SLICES)
    assert thread_slices(trace) == Counter((*row[:4], row[4] or "") for row in slices)
    assert_same_times(trace, slices, [], least_threads=3)


def test_the_samples_in_janky_frames():
    content = tracesym.read(trace := shared("public/android/sched-switch-cpu/trace.pftrace"))
    (rows,) = perfetto.query(
        trace,
        """select pid, tid, count(*) as samples from perf_sample s join thread using (utid)
        join process using (upid) where callsite_id is not null and exists (
          select 1 from actual_frame_timeline_slice f where f.upid = process.upid
          and jank_type glob '*App Deadline*' and s.ts >= f.ts and s.ts < f.ts + f.dur)
        group by utid""",
    )
    found = Counter()
    for sample in content.profile(during="jank").samples():
        found[sample.labels["pid"], sample.labels["tid"]] += sample.values["samples"]
    assert found == {(pid, tid): count for pid, tid, count in rows}
    assert found.total() == 121
    of_main_threads = sum(count for pid, tid, count in rows if pid == tid)
    assert content.profile(during="jank", thread="main").total("samples") == of_main_threads


def test_off_cpu_time_is_the_time_between_a_threads_turns():
    content = tracesym.read(trace := shared("public/android/sched-switch-cpu/trace.pftrace"))
    (rows,) = perfetto.query(
        trace,
        """with waits as (
          select utid, ts + dur as start, lead(ts, 1, (select max(ts) from ftrace_event))
            over (partition by utid order by ts) as end
          from sched),
        sampled as (
          select utid, ts, (select start from (
            select start, abs(start - s.ts) as distance from waits w where w.utid = s.utid)
            order by distance limit 1) as start
          from perf_sample s join thread using (utid)
          where callsite_id is not null and tid in (582, 980, 1323))
        select tid, sum(end - start) as waited from sampled join waits using (utid, start)
        join thread using (utid) where abs(ts - start) < 1e6 group by tid""",
    )
    assert len(rows) == 3
    for tid, waited in rows:
        assert content.profile(event="off-cpu", thread=tid).total() == waited


@pytest.mark.parametrize(("name", "in_startup"), [("start-cold-slow", 1881), ("start-warm", 19)])
def test_samples_on_another_clock_are_found_in_their_slices(name, in_startup):
    samples = shared(f"public/slices/{name}.made-samples.pb")
    content = tracesym.read(recorded(name).read_bytes() + samples.read_bytes())
    assert content.profile(during="startup").total("samples") == in_startup
    for row in answers(f"{name}.made-samples.by-slice.tsv"):
        profile = content.profile(during=row["slice"], thread=int(row["tid"]))
        assert profile.total("samples") == int(row["samples_inside"]), row


def simulated(seed, is_compact):
    """Six threads take turns on three CPUs, and write slices. Bundles arrive out of order."""
    generator, running, depths = random.Random(seed), [0, 0, 0], Counter()
    runnable, events = set(), [[system.switch(10 + cpu, 0, 0, 0)] for cpu in range(3)]
    for time in range(1000, 3_000_000, 1000):
        tid, its_events = running[cpu := generator.randrange(3)], events[cpu]
        if (draw := generator.random()) < 0.2:
            its_events.append(system.waking(time, woken := generator.randrange(7, 13)))
            runnable |= {woken} - {*running}
        elif draw < 0.5 or not tid:
            running[cpu] = generator.choice([0, *sorted(runnable)])
            state = (
                generator.choice([system.RUNNABLE, system.SLEEPING, system.BLOCKED]) if tid else 0
            )
            its_events.append(system.switch(time, tid, state, running[cpu]))
            runnable = (runnable | ({tid} if tid and not state else set())) - {running[cpu]}
        elif depths[tid] > generator.randrange(4) or time > 2_500_000:
            depths[tid] = max(depths[tid] - 1, 0)
            its_events.append(system.mark(time, "E|7", tid))
        else:
            depths[tid] += 1
            its_events.append(system.mark(time, f"B|7|{generator.choice('abc')} {time}", tid))
    for cpu, tid in enumerate(running):
        events[cpu].append(system.switch(3_000_000, tid, system.SLEEPING, 0))
    packets = [system.APP]
    while waiting := [cpu for cpu in range(3) if events[cpu]]:
        cpu, size = generator.choice(waiting), generator.randrange(1, 90)
        packets.append(system.bundle(events[cpu][:size], cpu=cpu, is_compact=is_compact))
        del events[cpu][:size]
    return made.trace(*packets)


@pytest.mark.parametrize(("seed", "is_compact"), [(1, False), (2, True)])
def test_a_random_schedule_read_in_many_batches(seed, is_compact, monkeypatch):
    monkeypatch.setattr("tracesym.inputs.perfetto.framing._CHUNK_BYTES", 500)
    monkeypatch.setattr("tracesym.inputs.perfetto.slices.bundles._BATCH_BYTES", 1000)
    slices, states = perfetto.query(trace := simulated(seed, is_compact), THREAD_SLICES, STATES)
    assert thread_slices(trace) == Counter(row[:5] for row in slices)
    assert_same_times(trace, slices, states, least_threads=5)


APP_STEPS = system.spans(("activityStart", 300, 400), ("activityResume", 500, 600))
LAUNCHING = [system.mark(t, f"{c}|2|launching: com.shop|0", 2) for t, c in ((200, "S"), (900, "F"))]
METRICS = system.spans(
    ("MetricsLogger:launchObserverNotifyIntentStarted", 100, 110),
    ("MetricsLogger:launchObserverNotifyActivityLaunchFinished", 950, 960),
    pid=2,
    tid=2,
)


@pytest.mark.parametrize(
    ("sdk", "events", "count"),
    [
        (28, LAUNCHING, 1),
        (30, LAUNCHING + METRICS, 1),
        (None, LAUNCHING + METRICS, 1),
        (30, LAUNCHING + METRICS[::2], 0),
        (33, LAUNCHING + system.launch(150, 910), 1),
        (33, system.launch(150, 910, "same-process"), 0),
    ],
)
def test_the_start_ups_of_each_android_version(sdk, events, count):
    info = pb.TracePacket(system_info={"android_sdk_version": sdk})
    server = made.process(2, "system_server")
    trace = made.trace(info, server, system.APP, system.bundle(events, APP_STEPS))
    found = [(*it[:4], it.pid) for it in tracesym.load(trace).slices.startups]
    assert [found] == perfetto.query(trace, STARTUPS)
    assert len(found) == count


def test_odd_atrace_lines_and_track_events():
    lines = ["B|7|a|b", "B|7|", "B|x|no", "C|7|n|1", "I|7|i|j", "E", "Begin", "E|7|c", "E", "B|7|z"]
    legacy = {"phase": ord("X"), "duration_us": 2}
    trace = made.trace(
        system.APP,
        system.bundle([system.mark(100 * step, line) for step, line in enumerate(lines, 1)]),
        system.track(1, thread={"pid": 7, "tid": 8}),
        system.track_event(5000, 2, track=1),
        system.track_event(1000, 1, "outer", track=1),
        system.track_event(2000, None, "whole", track=1, legacy_event=legacy),
        system.track_event(4200, 2, "never begun", track=1),
        system.track_event(4500, 3, "instant", track=1),
    )
    (slices,) = perfetto.query(trace, THREAD_SLICES)
    assert thread_slices(trace) == Counter(row[:5] for row in slices)
    assert_same_times(trace, slices, [], least_threads=1)


def test_legacy_async_events_are_paired_by_id():
    def event(time, phase, name, track, **its_id):
        legacy = {"phase": ord(phase), **its_id}
        return system.track_event(time, None, name, track, legacy_event=legacy)

    tracks = [system.track(pid, thread={"pid": pid, "tid": pid}) for pid in (7, 9)]
    events = event(100, "b", "load", 7, global_id=4), event(300, "e", None, 9, global_id=4)
    (expected,) = perfetto.query(trace := made.trace(*tracks, *events), "select ts, dur from slice")
    assert [(it.start, it.end - it.start) for it in tracesym.load(trace).slices] == expected
