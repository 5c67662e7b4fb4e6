"""Selecting by start-up, frame, slice and thread, and the gate on slices."""

import json
from pathlib import Path

import pytest
from google.protobuf import text_format
from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as pb

import tracesym
from tests.support import made
from tests.support import system_traces as system
from tests.support.archives import zipped
from tests.support.data import shared
from tests.support.system_traces import APP, MS, bundle, mark, spans, switch, waking

STACKS = made.interned({1: "main draw", 2: "main load"})
STARTED = pb.TracePacket(timestamp=1000, service_event={"tracing_started": True})
ENDED = [
    pb.TracePacket(timestamp=9000 * MS, service_event={event: True})
    for event in ("tracing_disabled", "read_tracing_buffers_completed")
]


def read(*packets):
    return tracesym.read(made.trace(made.CLOCKS, APP, *packets))


def saved(name, *packets):
    Path(name).write_bytes(made.trace(made.CLOCKS, APP, *packets))
    return name


def codes(profile):
    return {notice.code: notice.invalidates_totals for notice in profile.notices}


def starting(load_ms=100, kind="cold", idle_ms=0):
    end = (200 + load_ms) * MS
    steps = spans(("bindApplication", 100 * MS, end), ("load", 150 * MS, (150 + load_ms) * MS))
    resume = spans(("activityResume", end + 1, end + 10 * MS))
    later = spans(("later", 5000 * MS, 6000 * MS))
    return [*system.launch(50 * MS, end + (20 + idle_ms) * MS, kind), *steps, *resume, *later]


def verdict(old, new, **choices):
    sides = (read(*side).profile(kind="slices", **choices) for side in (old, new))
    gate = tracesym.diff(*sides, max_increase="10%").gate
    return gate.doubts[0].code if gate.doubts else gate.verdict


def test_own_time_is_split_by_thread_state():
    events = spans(("outer", 2000, 3000), ("inner", 2100, 2900))
    events += [switch(2200, 7, system.SLEEPING, 0), waking(2400, 7), switch(2450, 0, 0, 7)]
    events += [waking(2500, 7), switch(2600, 7, system.BLOCKED, 0), switch(2800, 0, 0, 7)]
    profile = read(bundle(events)).profile()
    assert {name: made.totals(profile, name) for name, _ in profile.sample_types} == {
        "wall": {"outer": 200, "outer inner": 800},
        "running": {"outer": 200, "outer inner": 350},
        "runnable": {"outer inner": 50},
        "sleeping": {"outer inner": 200},
        "blocked": {"outer inner": 200},
    }


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("Choreographer#doFrame 82521", "Choreographer#doFrame"),
        ("Choreographer#doFrame -1", "Choreographer#doFrame"),
        ("Choreographer#doFrame - resynced to 8 in 3.1ms", "Choreographer#doFrame - resynced"),
        ("doFrame - resynced to 8 in -0,3ms", "doFrame - resynced"),
        ("contention with owner io (41) at f()", "contention with owner io at f()"),
        ("Open(/data/app/~~" + "x" * 22 + "==/a-" + "y" * 22 + "==/b)", "Open(/data/app//a/b)"),
        ("TimerIteration #4", "TimerIteration"),
        ("Lock contention on a lock (owner tid: 12)", "Lock contention on a lock"),
        *((name, name) for name in ("sha256", "Handler: #159", "trimMemory: 20", "v 1.2", "404")),
    ],
)
def test_only_a_counter_is_dropped_from_a_name(name, shown):
    assert made.totals(read(bundle(spans((name, 2000, 2001)))).profile()) == {shown: 1}


def test_selectors_add_up_and_cut_slices_at_their_edges():
    events = spans(("a", 2000, 3000), ("b[1]", 2100, 2200), ("c 1", 2500, 2600))
    events += spans(("render", 2000, 4000), tid=8) + spans(("other", 2000, 4000), pid=9, tid=9)
    events += [mark(2550, "S|7|fetch|1"), mark(3500, "F|7|fetch|1", tid=8)]
    frames = system.frame(1, 2900, 3100, 64) + system.frame(1, 3000, 3200, 64, layer=1)
    content = read(bundle(events), *frames, *system.frame(2, 2000, 2100, system.COMPOSITOR_IS_LATE))

    def during(*selectors, **more):
        return made.totals(content.profile(during=selectors, **more))

    assert during("b[1]") == {"a b[1]": 100}
    assert during("c") == during("c 1") == during("c*") == {"a c": 100}
    assert during("fetch") == {"a": 400, "a c": 50, "render": 950}
    assert during("jank") == {"a": 100, "render": 300}
    assert during("jank", "fetch", "c", thread="main") == {"a": 400, "a c": 100}
    assert during("fetch", start=2e-6) == {"render": 500}


def test_a_sample_is_in_a_slice_from_its_start_until_just_before_its_end():
    samples = [made.sample(1, time) for time in (1999, 2000, 2999)] + [made.sample(2, 3000)]
    content = read(STACKS, bundle(spans(("a", 2000, 3000))), *samples, made.sample(2, 2500, tid=8))
    assert content.trace.kinds == ["cpu"]
    assert made.totals(content.profile(during="a"), "samples") == {"main draw": 2}
    assert made.totals(content.profile(kind="slices")) == {"a": 1000}


def test_slices_are_no_stand_in_for_a_profile_that_was_configured():
    config = pb.TracePacket(trace_config={"data_sources": [{"config": {"name": "linux.perf"}}]})
    content = read(config, bundle(spans(("a", 2000, 3000))))
    with pytest.raises(tracesym.NoProfileError, match="no process matched"):
        content.profile()
    assert content.profile(kind="slices").total() == 1000


def test_other_jobs_do_not_read_slices(monkeypatch):
    monkeypatch.setattr("tracesym.inputs.perfetto.slices.reader._SlicePass", None)
    content = read(STACKS, made.sample(1), bundle(spans(("a", 2000, 3000))))
    assert content.profile(thread="main", start=0).total("samples") == 1


def test_the_main_thread_is_the_first_whatever_its_name():
    named = made.process(7, "com.shop", threads={7: "ui", 8: "main"})
    content = read(named, STACKS, made.sample(1), made.sample(2, tid=8))
    assert made.totals(content.profile(thread="main"), "samples") == {"main draw": 1}
    assert made.totals(content.profile(thread="mai[n]"), "samples") == {"main load": 1}


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--kind", "slices"], "atrace_apps"),
        (["--during", "startup"], 'atrace_categories: ["am"'),
        (["--during", "jank"], "android.surfaceflinger.frametimeline"),
        (["--during", "draw*"], "atrace_apps"),
    ],
)
def test_a_trace_that_lacks_what_a_selector_needs_gets_config_lines(cli, flags, said):
    outcome = cli("top", saved("t.pb", STACKS, made.sample(1)), *flags)
    assert outcome.code == 2 and said in outcome.err and "t.pb" in outcome.err
    assert text_format.Parse(outcome.err.partition("\n")[2], pb.TraceConfig()).data_sources


def test_one_misspelt_selector_among_several_is_an_error(cli):
    trace = saved("t.pb", bundle(starting()))
    outcome = cli("top", trace, "--during", "load", "--during", "bindAplication")
    assert outcome.code == 2 and "there are: bindApplication" in outcome.err


def test_unfinished_slices_last_as_long_as_their_thread_is_known_to():
    events = spans(("stuck", 2000, None)) + spans(("killed", 2000, None), tid=8)
    events += [switch(2500, 8, system.DEAD, 0), waking(9000, 3)]
    begins = [system.track_event(time, 1, name, 1) for time, name in ((2000, "a"), (2100, "b"))]
    thread = system.track(1, thread={"pid": 7, "tid": 11})
    profile = read(bundle(events), thread, *begins, system.track_event(2300, 2, track=1)).profile()
    assert made.totals(profile) == {"stuck": 7000, "killed": 500, "a": 100, "a b": 200}
    assert profile.notices[0].message.startswith("3 slices never end")


def test_the_gate_on_a_start_up():
    usual, choices = [bundle(starting())], {"during": "startup", "thread": "main"}
    assert verdict(usual, [bundle(starting(105))], **choices) == "passed"
    assert verdict(usual, [bundle(starting(200))], **choices) == "failed"
    assert verdict(usual, [bundle(starting(50, "warm"))], **choices) == "methods-differ"
    assert verdict(usual, [bundle(starting(idle_ms=300))], **choices) == "startup-grew"


@pytest.mark.parametrize(
    ("lost_at", "expected"), [(120, "events-lost"), (10, "passed"), (4000, "passed")]
)
def test_lost_events_matter_only_if_they_could_change_the_verdict(lost_at, expected):
    before = bundle(waking(lost_at * MS, 3), cpu=1)
    after = bundle(waking((lost_at + 1) * MS, 3), cpu=1, lost_events=True)
    lossy = [bundle(starting()), before, after]
    assert verdict([bundle(starting())], lossy, during="startup") == expected
    assert codes(read(*lossy).profile()) == {"events-lost": True}


@pytest.mark.parametrize("how", ["dropped", "wrapped", "overwritten", "full", "joined"])
def test_every_way_to_lose_slices_blocks_a_pass(how):
    events = bundle(starting())
    other_cpu = bundle(waking(120 * MS, 3), cpu=1)
    packets = [STARTED, bundle(waking(MS, 3), cpu=2), events, other_cpu, *ENDED]
    assert verdict(packets, packets) == "passed"
    spoilt = [pb.TracePacket.FromString(packet.SerializeToString()) for packet in packets]
    if how == "dropped":
        spoilt[3].previous_packet_dropped = 1
    elif how == "wrapped":
        spoilt[3].ftrace_events.previous_bundle_end_timestamp = 110 * MS
    elif how == "joined":
        spoilt += [STARTED, *ENDED]
    else:
        counter = "chunks_discarded" if how == "full" else "chunks_overwritten"
        spoilt.append(pb.TracePacket(trace_stats={"buffer_stats": [{counter: 1}]}))
    assert verdict(packets, spoilt) in ("events-lost", "buffer-full", "several-recordings")


def test_events_from_before_every_cpu_has_data_are_dropped():
    late = bundle(spans(("kept", 5000, 6000)), cpu=1, previous_bundle_end_timestamp=4000)
    content = read(STARTED, bundle(spans(("its end was overwritten", 2000, None))), late, *ENDED)
    assert made.totals(content.profile()) == {"kept": 1000}


def test_work_that_outlasts_the_recording_cannot_pass():
    done = [bundle(spans(("work", 2000, 102_000)))]
    cut_off = [bundle(spans(("work", 2000, None)), waking(92_000, 3))]
    assert verdict(done, cut_off) == "unfinished-work"
    assert verdict(done, cut_off, during="work") == "selection-unfinished"
    assert verdict(cut_off, cut_off) == "passed"


def test_ftrace_on_a_kernel_clock_is_converted():
    clock = {"ftrace_clock": 2, "ftrace_timestamp": 100, "boot_timestamp": 5100}
    (found,) = read(bundle(spans(("a", 200, 300)), **clock)).trace.slices
    assert (found.start, found.end) == (5200, 5300)


def test_info_lists_start_ups_and_frames(cli):
    frames = [(1, system.ON_TIME, 0), (2, 64, 0), (2, 64, 1), (3, system.COMPOSITOR_IS_LATE, 0)]
    packets = [p for n, jank, at in frames for p in system.frame(n, n * MS, 9 * MS, jank, layer=at)]
    trace = saved("my trace", bundle(starting()), *packets)
    info = json.loads(cli("info", trace, "--json").out)
    assert info["startups"] == [
        {
            "package": "com.shop",
            "type": "cold",
            "pid": 7,
            "start": 0.049999,
            "duration_ns": 270 * MS,
        }
    ]
    assert info["frames"] == [
        {"pid": 7, "process": "com.shop", "count": 3, "missed": 2, "missed_by_app": 1}
    ]
    assert "tree 'my trace' --kind slices --during startup --thread main" in cli("info", trace).out


def test_every_report_and_export_works_on_slices(cli):
    old, new = saved("old", bundle(starting())), saved("new", bundle(starting(200)))
    flags = "--during", "startup", "--thread", "main"
    assert cli("to-pprof", old, "-o", "old.pb.gz", *flags).code == 0
    assert cli("to-pprof", new, "-o", "new.pb.gz", *flags).code == 0
    assert tracesym.read("old.pb.gz").kind == "slices"
    assert cli("diff", "old.pb.gz", "new.pb.gz", "--max-increase", "10%").code == 1
    assert cli("diff", "new.pb.gz", "old.pb.gz", "--max-increase", "10%").code == 0
    assert cli("merge", old, new, "-o", "both.pb.gz", "--during", "load").code == 0
    both = tracesym.read("both.pb.gz").profile(thread="main")
    assert made.totals(both) == {"bindApplication load": 300 * MS}
    assert "bindApplication" in cli("callers", new, "load").out
    assert "bindApplication;load 200000000" in cli("to-folded", new, "-o", "-").out
    assert cli("flamegraph", new, "--base", old, "-o", "page.html").code == 0
    assert cli("leaks", new).code == cli("symbolize", new, "-o", "out.pb").code != 0


def test_a_long_slice_is_spread_over_the_timeline():
    rows = tracesym.top(read(bundle(spans(("a", MS, 25 * MS)))).profile(), "thread").rows
    assert all(0.9 * MS < time < 1.1 * MS for time in rows[0].timeline)


def test_the_fix_of_a_real_start_up_is_at_the_top(cli):
    fixed, slow = (shared(f"public/slices/start-cold-{it}.pftrace") for it in ("fixed", "slow"))
    flags = "--kind", "slices", "--during", "startup", "--thread", "main", "--max-increase", "10%"
    outcome = cli("diff", fixed, slow, *flags, "--json")
    report = json.loads(outcome.out)
    assert (outcome.code, report["gate"]["verdict"]) == (1, "failed")
    names = [row["name"] for row in report["rows"][:3]]
    assert names == ["ImageLoader.init", "CrashReporter.init", "Analytics.init"]
    assert cli("diff", slow, fixed, *flags).code == 0


def test_off_cpu_time_is_cut_to_the_selection():
    timebase = {"period": 1, "tracepoint": {"name": "sched:sched_switch"}}
    defaults = {"perf_sample_defaults": {"timebase": timebase}}
    stacks = made.interned({1: "main read", 2: "main lock"}, trace_packet_defaults=defaults)
    events = [switch(2000, 7, 1, 0), switch(2010, 0, 0, 7), switch(3000, 7, 1, 0)]
    events += [switch(8000, 0, 0, 7), mark(2500, "S|7|a|1", 8), mark(4000, "F|7|a|1", 8)]
    samples = made.sample(1, 2020), made.sample(2, 2995)  # The samples' clock has drifted.
    content = read(stacks, *samples, bundle(events))
    assert made.totals(content.profile(event="off-cpu")) == {"main read": 10, "main lock": 5000}
    assert made.totals(content.profile(event="off-cpu", during="a")) == {"main lock": 1000}
    assert content.profile().name == "cpu.sched_switch"
    with pytest.raises(tracesym.UsageError, match="sched/sched_switch"):
        read(stacks, *samples).profile(event="off-cpu")


def test_a_hang_on_a_thread_of_track_events_cannot_pass():
    thread, later = system.track(1, thread={"pid": 7, "tid": 7}), bundle(waking(5000 * MS, 3))
    work = [system.track_event(MS, 1, "draw", 1), system.track_event(100 * MS, 2, track=1)]
    work += [system.track_event(101 * MS, 1, "save", 1), system.track_event(111 * MS, 2, track=1)]
    assert verdict([thread, *work, later], [thread, *work[:-1], later]) == "unfinished-work"


def test_a_slice_of_a_thread_that_exited_does_not_hide_a_failure():
    killed = spans(("killed", MS, None), tid=8), switch(2 * MS, 8, 0x40, 0), waking(5000 * MS, 3)
    old, new = ([bundle(spans(("work", MS, end * MS)), *killed)] for end in (100, 300))
    assert verdict(old, new) == "failed"


@pytest.mark.parametrize(
    ("new", "choices", "expected"),
    [
        (starting(idle_ms=300), {"hide": "load"}, "startup-grew"),
        (starting(idle_ms=300), {"focus": "load"}, "passed"),
        (starting(900), {"end": 0.3}, "startup-cut"),
        ([*starting(), system.launch(7000 * MS, 0, number=2)[0]], {}, "startup-unfinished"),
    ],
)
def test_no_selection_hides_a_slow_start_up(new, choices, expected):
    assert verdict([bundle(starting())], [bundle(new)], during="startup", **choices) == expected


@pytest.mark.parametrize("kind", ["slices", "cpu"])
def test_frames_without_jank_pass_a_gate_on_jank(cli, kind):
    work = [STACKS, bundle(spans(("draw", MS, 90 * MS)))]
    work += [made.sample(1, time * MS) for time in range(1, 90)]
    janky = saved("janky", *work, *system.frame(1, MS, 90 * MS, system.APP_IS_LATE))
    smooth = saved("smooth", *work, *system.frame(1, MS, 90 * MS, system.ON_TIME))
    flags = "--kind", kind, "--during", "jank", "--max-increase", "10%"
    flags += ("--sample-type", "samples") if kind == "cpu" else ()
    pairs = (janky, smooth), (smooth, smooth), (smooth, janky)
    verdicts = [cli("diff", *pair, *flags).out.split()[0] for pair in pairs]
    assert verdicts == ["PASSED", "PASSED", "FAILED"]
    assert "missed none" in cli("top", smooth, *flags[:4]).err


def test_lost_frames_block_a_gate_on_jank():
    frames = system.frame(1, MS, 9 * MS, 64) + system.frame(5, 50 * MS, 59 * MS, 1)
    frames[2].previous_packet_dropped = 1
    profile = read(bundle(spans(("draw", MS, 90 * MS))), *frames).profile(during="jank")
    assert codes(profile) == {"events-lost": True}


def test_runnable_time_gets_no_verdict_without_wakings():
    events = bundle(spans(("a", 2000, 3000)), switch(2100, 7, 0, 0), switch(2200, 0, 0, 7))
    profile = read(events).profile()
    gates = (
        tracesym.diff(profile, profile, sample_type=name, max_increase="1%").gate
        for name in ("wall", "runnable")
    )
    assert [gate.verdict for gate in gates] == ["passed", "inconclusive"]


def test_a_stored_baseline_takes_the_flags_that_made_it(cli):
    flags = "--kind", "slices", "--during", "startup", "--thread", "main"
    cli("to-pprof", saved("old", bundle(starting())), "-o", "old.pb.gz", *flags)
    new = saved("new", bundle(starting(101)))
    assert cli("diff", "old.pb.gz", new, *flags, "--max-increase", "5%").code == 0
    assert cli("diff", "old.pb.gz", new, "--during", "load").code == 2


def test_a_merge_remembers_a_run_that_had_no_start_up(cli):
    runs = saved("good", bundle(starting())), saved("hung", bundle(starting()[3:]))
    assert cli("merge", *runs, "-o", "both.pb.gz", "--during", "startup").code == 4
    assert cli("diff", "both.pb.gz", "both.pb.gz", "--max-increase", "5%").code == 1


@pytest.mark.parametrize(
    ("name", "shown"), [("usap64", "com.shop"), ("com.shop.ui",) * 2, ("com.shared",) * 2]
)
def test_a_start_up_finds_its_process_under_any_name(name, shown):
    events = bundle(starting(), spans(("activityStart", 299 * MS, 300 * MS)))
    content = read(made.process(7, name, threads={7: name}), events)
    assert content.profile(during="startup", process=shown).total()


def test_each_machine_has_its_own_start_ups_and_losses():
    guest = bundle(system.launch(9000 * MS, 9100 * MS, "warm", package="com.guest"))
    guest.machine_id, guest.ftrace_events.previous_bundle_end_timestamp = 5, 8000 * MS
    found = read(bundle(starting()), guest).trace.slices.startups
    assert [it[:2] for it in found] == [("com.shop", "cold"), ("com.guest", "warm")]


def test_globs_match_names_with_counters_and_brackets():
    content = read(bundle(spans(("C#doFrame 12", 2000, 2100), ("VRI[Main]-draw#x", 3000, 3001))))
    assert [content.profile(during=it).total() for it in ("*doFrame", "VRI[Main]*")] == [100, 1]


def test_a_sandboxed_thread_does_not_get_the_states_of_the_hosts_thread():
    thread = system.track(1, thread={"pid": 7, "tid": 2}, chrome_thread={"is_sandboxed_tid": True})
    events = system.track_event(2000, 1, "a", 1), system.track_event(3000, 2, track=1)
    host = bundle(switch(1500, 2, system.BLOCKED, 0), waking(4000, 2))
    profile = read(thread, *events, host).profile()
    assert (profile.total("blocked"), codes(profile)) == (0, {"no-thread-states": False})


def test_two_traces_in_an_archive_keep_their_own_tracks():
    def trace(pid, name):
        events = system.track_event(pid, 1, name, 1), system.track_event(100, 2, track=1)
        return made.trace(system.track(1, thread={"pid": pid, "tid": pid}), *events)

    content = tracesym.read(zipped({"1.pftrace": trace(10, "a"), "2.pftrace": trace(20, "b")}))
    assert made.totals(content.profile()) == {"a": 90, "b": 80}


def test_a_frame_that_hangs_or_was_lost_does_not_pass_a_gate_on_jank(cli):
    work = [STACKS, bundle(spans(("draw", MS, 90 * MS)))]
    work += [made.sample(1, time * MS) for time in range(1, 90)]
    saved("janky", *work, *system.frame(1, MS, 90 * MS, 64))
    frames = system.frame(1, MS, 9 * MS, 1) + system.frame(5, 50 * MS, 59 * MS, 1)
    saved("smooth", *work, *frames)
    hang = bundle(spans(("Choreographer#doFrame 6", 95 * MS, None)), waking(9000 * MS, 3))
    saved("hang", *work, hang, *frames)
    frozen = spans(("Choreographer#doFrame 6", 95 * MS, 995 * MS))
    saved("shown", *work, bundle(frozen), *frames, *system.frame(6, 95 * MS, 999 * MS, 1))
    saved("unshown", *work, bundle(frozen), *frames)
    frames[2].previous_packet_dropped = 1
    saved("lost", *work, *frames)
    for kind in ("cpu", "slices"):
        flags = "--kind", kind, "--during", "jank"
        cli("to-pprof", "smooth", *flags, "-o", "stored")
        gates = {
            new: cli("diff", "janky", new, *flags, "--max-increase", "10%").code
            for new in ("smooth", "stored", "shown", "unshown", "hang", "lost")
        }
        assert gates == {"smooth": 0, "stored": 0, "shown": 0, "unshown": 1, "hang": 1, "lost": 1}


def test_a_stored_profile_refuses_a_narrower_selection(cli):
    saved("both", bundle(spans(("A", MS, 2 * MS)), spans(("B", 3 * MS, 90 * MS))))
    cli("to-pprof", "both", "-o", "stored", "--during", "A", "--during", "B")
    assert cli("top", "stored", "--during", "A").code == 2
    assert cli("top", "stored", "--during", "B", "--during", "A").code == 0


def test_a_run_that_left_an_empty_file_is_not_forgotten_by_a_merge(cli):
    saved("good", bundle(starting()))
    Path("empty").touch()
    cli("merge", "good", "empty", "-o", "sum", "--during", "startup")
    assert "left out" in cli("diff", "sum", "sum", "--max-increase", "5%").out


def test_a_start_up_is_not_given_to_an_app_with_a_longer_name():
    other = made.process(30, "com.shopping", threads={30: "com.shopping"})
    resume = spans(("activityResume", 305 * MS, 306 * MS), pid=30, tid=30)
    (startup,) = read(other, bundle(starting(), resume)).trace.slices.startups
    assert startup.pid != 30
