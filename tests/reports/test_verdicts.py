"""Both gates pass only on evidence, and say what they judged."""

import json
from pathlib import Path

import pytest

import tracesym
from tests.support import made
from tests.support.data import case, shared, trace_of
from tests.support.graphs import graph_trace
from tests.support.processes import finish, start
from tests.support.recordings import (
    FLAT,
    LEAKING,
    PERIOD,
    SECOND,
    by_the_service,
    config,
    cpu,
    heap,
    java,
)


def read(*packets):
    return tracesym.read(made.trace(*packets))


def outcome(gate):
    return gate.verdict, *(doubt.code for doubt in gate.doubts)


def leaks(*packets, **choices):
    return outcome(tracesym.leaks(read(*packets), **choices).gate)


def diff(old, new, limit="5%", **choices):
    sides = (read(*side).profile(**choices) for side in (old, new))
    return outcome(tracesym.diff(*sides, max_increase=limit).gate)


def saved(name, packets):
    Path(name).write_bytes(made.trace(*packets))
    return name


def test_native_and_java_heaps_are_both_judged(cli):
    sound = saved("sound", heap({"f": FLAT}) + java([50] * 10))
    result = cli("leaks", sound, "--fail", "--json")
    gate = json.loads(result.out)["gate"]
    assert (result.code, gate["verdict"], gate["passed"]) == (0, "passed", True)
    assert gate["judged"] == [
        {"process": "app", "kind": "heap", "heap": "libc.malloc"},
        {"process": "app", "kind": "java-heap", "heap": "java"},
    ]
    leaking = *heap({"f": FLAT}), *java(range(10, 110, 10))
    assert leaks(*leaking) == ("failed",)
    assert leaks(*leaking, kind="heap") == ("passed",)
    assert leaks(*leaking, focus="f") == ("inconclusive", "heap-not-judged")
    assert leaks(*heap({"f": LEAKING}), *java([50] * 10)) == ("failed",)
    assert leaks(*heap({"f": FLAT}), *java([50])) == ("inconclusive", "too-few-dumps")


def test_java_allocations_without_frees_are_no_evidence():
    both = *heap({"f": FLAT}), *heap({"g": LEAKING}, 8, heap_name="com.android.art")
    assert leaks(*both) == ("inconclusive", "heap-not-judged")
    assert leaks(*both, heap="libc.malloc") == ("passed",)


def test_an_idle_process_is_no_evidence():
    assert leaks(*heap({"f": FLAT}, is_idle=True)) == ("inconclusive", "process-idle")
    assert leaks(*heap({"f": FLAT}, timestamp=5)) == ("inconclusive", "process-idle")
    graphs = [java([50])[0] for _ in range(3)]
    for number, packet in enumerate(graphs):
        packet.timestamp, packet.trusted_packet_sequence_id = number * SECOND, number + 1
    assert leaks(*graphs) == ("inconclusive", "process-idle")


@pytest.mark.parametrize("sixteenths", range(16))
def test_a_vector_that_doubles_for_ever_fails(sixteenths):
    sizes = (100_000 * 2 ** (sixteenths / 16) * dump for dump in range(1, 25))
    assert leaks(*heap({"push": [2 ** int(size).bit_length() for size in sizes]})) == ("failed",)


@pytest.mark.parametrize(
    ("megabytes", "verdict"),
    [
        ([0, *range(50, 73)], "leak"),
        ([*range(1, 12), 7], "leak"),
        ([0, 30, 60, *range(90, 110)], "leak"),
        ([1, 2, 3, 4, 5, 99, 7, 8, 9, 10], "leak"),
        ([0, 0, 0, 1, 4, 16, 64, 256], "leak"),
        ([4 + 4 * (n // 2) + 28 * (n % 2) for n in range(20)], "leak"),
        ([*[1] * 8, 20, 40], "unclear"),
        ([*range(1, 12), 1], "sawtooth"),
        ([1, 2, 4, 4, *[8] * 16], "levels-off"),
        ([1, 2, 2, 4, 4, 4], "unclear"),
        ([1, 1, 2], "unclear"),
        ([*range(1, 24), *[23] * 6], "unclear"),
    ],
)
def test_growth_of_each_shape(megabytes, verdict):
    found = tracesym.leaks(read(*heap({"f": [n << 20 for n in megabytes]})), everything=True)
    gate = {"leak": ("failed",), "unclear": ("inconclusive", "too-short")}.get(verdict, ("passed",))
    assert (found.entries[0].verdict, outcome(found.gate)) == (verdict, gate)


def test_what_a_process_frees_as_it_exits_has_leaked():
    packets = heap({"f": [*LEAKING, 0]})
    assert leaks(*packets) == ("passed",)
    packets[-1].profile_packet.process_dumps[0].disconnected = True
    assert leaks(*packets) == ("failed",)


@pytest.mark.parametrize(
    "asked",
    [
        config("android.heapprofd", heapprofd_config={"process_cmdline": ["/bin/app@1", "other"]}),
        config("android.heapprofd", heapprofd_config={"process_cmdline": ["a*"], "pid": [8]}),
        config("android.java_hprof", java_hprof_config={"process_cmdline": ["other"]}),
    ],
)
def test_every_target_needs_data_unless_it_is_left_out(asked):
    assert leaks(asked, *heap({"f": FLAT})) == ("inconclusive", "target-missing")
    assert leaks(asked, *heap({"f": FLAT}), process="app") == ("passed",)


def test_a_target_may_be_listed_under_the_name_that_it_had_before_it_started():
    asked = config("android.heapprofd", heapprofd_config={"process_cmdline": ["com.x"]})
    assert leaks(asked, *heap({"f": FLAT}, name="zygote64")) == ("passed",)


def test_a_rejected_process_is_in_the_report(cli):
    rejected = made.dump({}, sequence=3, pid=8, rejected_concurrent=True)
    trace = saved("t", [*heap({"f": FLAT}), rejected])
    assert cli("leaks", trace, "--fail", "-o", "r.md").code == 1
    assert Path("r.md").read_text("utf-8").count("Process 8: It was not profiled") == 1
    assert cli("leaks", trace, "--fail", "--process", "app").code == 0


@pytest.mark.parametrize(("flag", "right"), [("--process", "app"), ("--focus", "^f$")])
def test_every_selector_needs_data(cli, flag, right):
    trace = saved("t", heap({"f": FLAT}))
    for gate in (("leaks", trace, "--fail"), ("diff", trace, trace, "--max-increase", "5%")):
        assert cli(*gate, flag, right).code == 0
        result = cli(*gate, flag, right, flag, "typo")
        assert (result.code, f"{flag} typo matches no" in result.out) == (1, True)
    assert "typo" in cli("top", trace, flag, right, flag, "typo").err


def test_a_focus_on_a_function_that_frees_everything_passes():
    assert leaks(*heap({"f": LEAKING}), focus="churn") == ("passed",)


def test_a_focus_that_leaves_nothing_is_named(cli):
    error = cli("leaks", trace_of("plateau"), "--focus", "nothing_here").err
    assert error == "tracesym: error: no allocation is left after --focus nothing_here\n"


def test_filters_must_match_on_both_sides():
    old, new = heap({"f": FLAT, "g": FLAT}), heap({"f": FLAT, "renamed": LEAKING})
    assert diff(old, new, focus="^g$")[:2] == ("inconclusive", "filter-unmatched")
    assert diff(old, new, ignore="renamed") == ("inconclusive", "filter-unmatched")


@pytest.mark.parametrize(("size", "verdict"), [(10**6, "inconclusive"), (10**4, "passed")])
@pytest.mark.parametrize("order", [1, -1])
def test_a_process_that_one_side_lacks(size, verdict, order):
    alone = heap({"f": FLAT}, sampling_interval_bytes=1)
    both = alone + heap({"g": [size] * 10}, 8, "service", sampling_interval_bytes=1)
    assert diff(*[both, alone][::order])[0] == verdict


def test_a_small_missing_process_counts_if_it_hides_growth():
    old = heap({"f": [1000]}, sampling_interval_bytes=1) + heap(
        {"g": [40]}, 8, "service", sampling_interval_bytes=1
    )
    assert diff(old, heap({"f": [1080]}, sampling_interval_bytes=1)) == (
        "inconclusive",
        "process-missing",
    )


@pytest.mark.parametrize(
    ("old", "new", "codes"),
    [
        ((1000, 0), (100, 3000), ["samples-skipped", "losses-differ"]),
        ((1000, 0), (900, 300), ["losses-differ"]),
        ((1000, 100), (1000, 110), []),
        ((100, 900), (100, 900), ["samples-skipped"]),
    ],
)
def test_about_the_same_share_of_samples_must_have_a_stack(old, new, codes):
    sides = (cpu({"f": kept}, spacing=3 * PERIOD, skipped=skipped) for kept, skipped in (old, new))
    assert list(diff(*sides)[1:]) == codes


def test_samples_that_were_not_asked_for_are_no_loss():
    assert read(*cpu({"f": 10}, skipped=99, reason=4)).trace.notices == ()


def test_a_thread_that_is_always_busy_says_nothing(cli):
    old, new = saved("old", cpu({"f": 168, "g": 32})), saved("new", cpu({"f": 112, "g": 88}))
    cli("to-pprof", new, "-o", "new.pb.gz")
    for side in (new, "new.pb.gz"):
        result = cli("diff", old, side, "--max-increase", "5%")
        assert (result.code, result.out.split()[0]) == (1, "INCONCLUSIVE")
        assert "To get a verdict: Gate one function with --focus" in result.out
    assert cli("diff", old, new, "--max-increase", "5%", "--focus", "^g$").out.startswith("FAILED")
    assert cli("diff", old, new, "--max-increase", "5%", "--focus", "^f$").code == 0


def test_a_total_that_was_free_to_grow_passes(cli):
    idle = [cpu({"f": count}, spacing=2 * PERIOD) for count in (200, 201)]
    assert diff(*idle) == ("passed",)
    busy = [cpu({"f": count}) for count in (200, 201)]
    assert diff(*busy) == ("inconclusive", "total-fixed")
    old, new = (saved(f"t{n}", by_the_service(side)) for n, side in enumerate(busy))
    cli("to-pprof", new, "-o", "new.pb.gz")
    assert cli("diff", old, "new.pb.gz", "--max-increase", "5%").code == 0


def test_sound_real_recordings_pass(cli):
    Path("accepted").write_text("leak:drip\n")
    symbols = "-s", case("plateau") / "symbols"
    assert (
        cli("leaks", trace_of("plateau"), *symbols, "--fail", "--suppressions", "accepted").code
        == 0
    )
    for name in ("cpu", "shop", "plateau"):
        assert cli("diff", trace_of(name), trace_of(name), "--max-increase", "0%").code == 0


def test_warnings_speak_of_the_selection_once(cli):
    packets = cpu({"f": 90}, skipped=10) + cpu({"g": 70}, 8, "other", skipped=30)
    trace = saved("t", packets + cpu({"h": 5}, 9, "sound"))
    assert "40 of 205 samples" in cli("top", trace).err
    assert "10 of 100 samples" in cli("top", trace, "--process", "app").err
    assert "30 of 100 samples" in cli("top", trace, "--thread", "8").err
    assert "samples have no" not in cli("top", trace, "--process", "sound").err
    assert "samples have no" not in cli("top", trace, "--to", "0.3s").err
    result = cli("diff", trace, trace, "--process", "app")
    assert (result.out + result.err).count("samples have no stack") == 1


def test_a_fault_of_one_kind_of_profile_spares_the_others():
    assert leaks(*heap({"f": FLAT}), *cpu({"g": 5}, 8, skipped=99)) == ("passed",)


def test_a_diff_of_unnamed_frames_says_so():
    profile = read(*cpu({"@16": 5})).profile()
    assert [notice.code for notice in tracesym.diff(profile, profile).notices] == ["no-names"]


def test_markdown_shows_names_as_they_are(cli):
    name = r"Set::operator|(C:\src)"
    old, new = saved("old", heap({name: FLAT})), saved("new", heap({name: LEAKING}))
    assert f"  - `{name} in lib.so`" in cli("leaks", new, "--format", "markdown").out
    assert r"| `Set::operator\|(C:\src)` |" in cli("diff", old, new, "--format", "markdown").out


@pytest.mark.parametrize("command", [["top"], ["flamegraph"], ["source", "."], ["to-pprof"]])
def test_min_coverage_sees_the_filters_in_every_command(cli, command):
    trace = saved("t", cpu({"@16 named": 5}))
    arguments = command[0], trace, *command[1:], "--min-coverage", "80"
    assert cli(*arguments).code == 1
    assert cli(*arguments, "--hide", "named").code == 1
    Path(trace).write_bytes(made.trace(*cpu({"@16 named": 9, "good": 1})))
    assert (cli(*arguments).code, cli(*arguments, "--focus", "good").code) == (1, 0)


def test_an_event_may_be_given_without_its_modifier(cli):
    recording = shared("public/simpleperf/perf_with_trace_offcpu_v2.data")
    short, full = (cli("top", recording, "--event", name) for name in ("cpu-clock", "cpu-clock:u"))
    assert (short.code, short.out) == (0, full.out)


@pytest.mark.parametrize(
    "flags", [["--dump", "all"], ["--no-charge"], ["--no-kernel"], ["--source-map", "/a=/b"]]
)
def test_a_flag_with_no_effect_is_reported(cli, flags):
    result = cli("top", saved("t", cpu({"f": 5})), *flags)
    assert (result.code, f"warning: {flags[0]}" in result.err) == (0, True)


@pytest.mark.parametrize(
    ("setup", "code"),
    [
        ("os.dup2(os.pipe()[0], 2)", 0),
        ("os.close(2); sys.stderr = None", 0),
        ("os.close(1); sys.stdout = None", 3),
    ],
)
def test_a_stream_that_cannot_be_written_is_no_failed_gate(setup, code):
    arguments = "diff", trace_of("cpu"), trace_of("cpu"), "--max-increase", "5%"
    assert finish(start(*arguments, setup=f"import os\n{setup}\n"))[0] == code


def test_a_leak_spread_over_sibling_functions_does_not_pass():
    siblings = {f"f{n}": [(dump > n) << 20 for dump in range(12)] for n in range(11)}
    assert leaks(*heap(siblings)) == ("inconclusive", "too-short")


def test_a_heap_that_is_sampled_too_coarsely_does_not_pass():
    sizes = [8 << 20, *[16 << 20] * 3, *[24 << 20] * 3, *[32 << 20] * 3]
    assert leaks(*heap({"f": sizes}, sampling_interval_bytes=8 << 20))[0] == "inconclusive"


def test_a_heap_that_was_asked_for_needs_data():
    asked = config("android.heapprofd", heapprofd_config={"heaps": ["libc.malloc", "my.pool"]})
    assert leaks(asked, *heap({"f": FLAT})) == ("inconclusive", "heap-not-judged")
    assert leaks(asked, *heap({"f": FLAT}), heap="libc.malloc") == ("passed",)


@pytest.mark.parametrize(
    ("pattern", "is_missing"), [("/vendor/bin/*", True), ("/system/*", False), ("*-service", False)]
)
def test_targets_match_as_in_perfetto(pattern, is_missing):
    asked = config("android.heapprofd", heapprofd_config={"process_cmdline": [pattern]})
    trace = read(asked, *heap({"f": FLAT}, name="/system/bin/foo@1.0-service")).trace
    assert bool(trace.notices) == is_missing


@pytest.mark.parametrize(("full", "verdict"), [(0, "passed"), (1, "inconclusive")])
def test_only_the_profilers_own_buffer_counts(full, verdict):
    asked = config("android.heapprofd", target_buffer_name="heap")
    for name in ("ftrace", "heap"):
        asked.trace_config.buffers.add(name=name)
    stats = [{"chunks_discarded": int(index == full)} for index in range(2)]
    ending = made.pb.TracePacket(trace_stats={"buffer_stats": stats})
    assert leaks(asked, *heap({"f": FLAT}), ending)[0] == verdict


def test_a_growing_java_array_fails_and_a_few_more_strings_do_not():
    def series(name, size_at, count_at):
        for n in range(1, 11):
            held = dict.fromkeys(range(2, count_at(n) + 2), (name, size_at(n), []))
            objects = {1: ("App", 8, list(held))} | held
            yield from made.pb.Trace.FromString(graph_trace(objects, [1], n * SECOND)).packet

    assert leaks(*series("java.lang.Object[]", lambda n: n << 20, lambda n: 1)) == ("failed",)
    assert leaks(*series("java.lang.String", lambda n: 24, lambda n: 900 + 2 * n)) == ("passed",)
    assert leaks(*series("java.io.FileInputStream", lambda n: 24, lambda n: 2 * n)) == ("failed",)


@pytest.mark.parametrize(
    "new",
    [
        heap({"f": FLAT}, heap_name="my.pool"),
        heap({"f": FLAT}, from_startup=True),
    ],
)
def test_both_sides_must_be_recorded_in_the_same_way(new):
    assert diff(heap({"f": FLAT}), new) == ("inconclusive", "methods-differ")


@pytest.mark.parametrize(
    "making",
    [
        ("to-pprof", "--ignore", "^g"),
        ("to-pprof", "--since", "1"),
        ("to-pprof", "--to", "5s"),
        ("to-pprof", "--hide", "^g"),
        ("merge", "t"),
    ],
)
def test_a_stored_profile_remembers_how_it_was_made(cli, making):
    trace = saved("t", heap({"f": FLAT, "g": FLAT}))
    cli(making[0], trace, *making[1:], "-o", "made.pb.gz")
    assert (
        "totals cannot be compared" in cli("diff", "made.pb.gz", trace, "--max-increase", "5%").out
    )


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("--to=3.9s", "--to=2s"),
        ("--from=2s --to=100s", "--from=3s --to=101s"),
        ("--thread=14", "--thread=15"),
    ],
    ids=str,
)
def test_profiles_of_different_times_or_threads_are_not_compared(cli, old, new):
    for name, flag in (("old", old), ("new", new)):
        cli("to-pprof", trace_of("cpu"), *flag.split(), "-o", name)
    assert "totals cannot be compared" in cli("diff", "old", "new", "--max-increase", "5%").out
    assert cli("diff", "old", "old", "--max-increase", "5%").code == 0


def test_differences_over_unequal_numbers_of_dumps_are_not_compared(cli):
    trace = saved("t", heap({"f": FLAT}))
    for since in "25":
        cli("to-pprof", trace, "--dump", "8", "--since", since, "-o", since)
    assert "totals cannot be compared" in cli("diff", "2", "5", "--max-increase", "5%").out


def test_a_merge_of_recordings_that_were_filtered_differently(cli):
    trace = saved("t", heap({"f": FLAT, "g": FLAT, "h": FLAT}))
    for name, flag in (("no-g", "--ignore=^g"), ("only-f", "--focus=^f")):
        cli("to-pprof", trace, flag, "-o", name)
        cli("merge", name, trace, "-o", f"with-{name}")
    cli("merge", trace, trace, "-o", "twice")
    assert cli("diff", "with-no-g", "with-only-f", "--max-increase", "5%").code == 1
    assert cli("diff", "with-no-g", "twice", "--ignore=^g", "--max-increase", "5%").code == 0


def test_a_baseline_may_be_stored_with_the_filters_of_the_gate(cli):
    trace, filters = (
        saved("t", heap({"f": FLAT, "g": FLAT, "h": FLAT})),
        ("--ignore", "^g", "--hide", "^h"),
    )
    cli("to-pprof", trace, *filters, "-o", "old.pb.gz")
    assert cli("diff", "old.pb.gz", trace, *filters, "--max-increase", "5%").code == 0


def test_a_new_side_that_did_next_to_nothing_does_not_pass():
    old = cpu({"f": 400}, spacing=2 * PERIOD)
    assert diff(old, cpu({"f": 2})) == ("inconclusive", "no-work")
    empty = tracesym.ProfileBuilder([("samples", "count")]).build()
    assert outcome(tracesym.diff(empty, empty, max_increase="5%").gate)[1:] == ("nothing-judged",)


def test_large_growth_is_not_put_down_to_noise():
    old, new = (heap({"f": [4096 * samples]}) for samples in (8, 13))
    for side in (old, new):
        side[-1].profile_packet.process_dumps[0].samples[0].alloc_count = 10
    assert diff(old, new) == ("inconclusive", "too-few-samples")


def test_one_glob_pairs_a_renamed_program():
    old, new = (heap({"f": FLAT}, name=name) for name in ("w", "w-v2"))
    assert (diff(old, new)[1], diff(old, new, process="w*")) == ("process-missing", ("passed",))


def test_two_threads_that_share_a_busy_cpu_say_nothing():
    def shared_cpu(count):
        return cpu({"f": count}, spacing=2 * PERIOD) + cpu({"f": count}, 8, spacing=2 * PERIOD)

    assert diff(shared_cpu(200), shared_cpu(201)) == ("inconclusive", "total-fixed")


def test_a_selector_needs_data_in_only_one_of_the_inputs(cli):
    traces = [saved(name, heap({"f": FLAT}, name=name)) for name in "ab"]
    flags = "--process", "a", "--process", "b", "-o", "all.pb.gz"
    assert "In 1 of 2 inputs, --process b matches" in cli("merge", *traces, *flags).err
    assert cli("diff", "all.pb.gz", "all.pb.gz", "--max-increase", "5%").code == 0
    both = saved("both", heap({"f": FLAT}, name="a") + heap({"f": FLAT}, 8, "b"))
    cli("merge", both, both, *flags[:-1], "more.pb.gz")
    assert cli("diff", "more.pb.gz", "all.pb.gz", "--max-increase", "5%").code == 1
    assert cli("merge", *traces, *flags, "--process", "c").err.count("c matches nothing") == 1


def test_choosing_a_process_in_a_stored_profile_does_not_hide_its_losses(cli):
    sound = cpu({"f": 100}, spacing=3 * PERIOD)
    lossy = cpu({"f": 100}, spacing=3 * PERIOD, skipped=60) + cpu({"g": 5}, 8, "other")
    cli("to-pprof", saved("lossy", lossy), "-o", "new.pb.gz")
    result = cli(
        "diff", saved("old", sound), "new.pb.gz", "--process", "app", "--max-increase", "5%"
    )
    assert (result.code, "an unknown share" in result.out) == (1, True)


def test_a_small_heap_that_has_warmed_up_passes():
    assert leaks(*heap({"f": [4096, 8192, 12288, *[16384] * 27]})) == ("passed",)
