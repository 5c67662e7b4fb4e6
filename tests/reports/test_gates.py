import json
from pathlib import Path

import pytest

import tracesym
from tests.support import made
from tests.support.data import SHOP_TRACE, case, shared, trace_of

PLATEAU = trace_of("plateau"), "-s", case("plateau") / "symbols"


def heap(name, samples, process="app"):
    dump = made.dump({1: 4096 * samples}, sampling_interval_bytes=4096)
    dump.profile_packet.process_dumps[0].samples[0].alloc_count = samples
    Path(name).write_bytes(made.trace(made.process(7, process), made.interned({1: "f"}), dump))
    return name


@pytest.mark.parametrize("as_pprof", [False, True])
@pytest.mark.parametrize("order", [1, -1])
def test_a_broken_recording_never_passes(cli, as_pprof, order):
    sides = [trace_of("c-clang"), trace_of("buffer-overrun")]
    if as_pprof:
        cli("to-pprof", sides[1], "-o", "broken.pb.gz")
        sides[1] = "broken.pb.gz"
    outcome = cli("diff", *sides[::order], "--max-increase", "99999%", "--format", "markdown")
    first, *rest = outcome.out.splitlines()
    assert outcome.code == 1
    assert all(word in first for word in ("INCONCLUSIVE", "99999%", *map(str, sides), "overran"))
    assert any(line.startswith("To get a verdict: Raise shmem") for line in rest)
    assert (outcome.out + outcome.err).count("overran") == 1


def test_a_recording_that_is_cut_short_never_passes(cli):
    Path("cut").write_bytes(SHOP_TRACE.read_bytes() + b"\n\x7f")
    gate = json.loads(cli("diff", SHOP_TRACE, "cut", "--max-increase", "5%", "--json").out)["gate"]
    assert (gate["passed"], gate["threshold"], "cut short" in gate["reason"]) == (False, "5%", True)


@pytest.mark.parametrize(("lost", "passed"), [(1, True), (50, False)])
def test_a_few_lost_samples_are_borne(lost, passed):
    loss = made.pb.TracePacket(
        trusted_packet_sequence_id=1, perf_sample={"kernel_records_lost": lost}
    )
    samples = [made.sample(1, time=time) for time in range(1, 200)]
    profile = tracesym.read(made.trace(made.interned({1: "f"}), *samples, loss)).profile()
    assert tracesym.diff(profile, profile, max_increase="5%").gate.passed == passed


@pytest.mark.parametrize(("old", "new", "code"), [(10, 11, 0), (1000, 1040, 0), (1000, 1200, 1)])
def test_growth_within_noise_or_the_limit_passes(cli, old, new, code):
    outcome = cli("diff", heap("old", old), heap("new", new), "--max-increase", "5%")
    assert (outcome.code, outcome.out.split()[0]) == (code, ["PASSED", "FAILED"][code])


def test_sides_with_no_process_in_common_are_warned_of_in_the_report(cli):
    report = cli("diff", heap("old", 5), heap("new", 5, "<b>other"), "--format", "markdown").out
    assert "no process in common" in report and "\\<b>other" in report


def test_leaks_fails_on_a_leak_and_writes_markdown(cli):
    assert cli("leaks", *PLATEAU).code == 0
    assert cli("leaks", *PLATEAU, "--fail", "-o", "r.md").code == 1
    first, *rest = Path("r.md").read_text("utf-8").splitlines()
    assert first == f"**FAILED** (limit: no leak) for `{PLATEAU[0]}`: 1 leak over 17 dumps."
    assert "  - `at /src/demo/plateau.c:5`" in rest
    Path("accepted").write_text("leak:drip\n")
    outcome = cli("leaks", *PLATEAU, "--fail", "--suppressions", "accepted", "--json")
    assert (outcome.code, json.loads(outcome.out)["gate"]["passed"]) == (0, True)


@pytest.mark.parametrize(
    ("name", "why"), [("shop", "fewer than 3 dumps"), ("buffer-overrun", "overran")]
)
def test_leaks_gives_no_verdict_on_what_cannot_show_a_leak(cli, name, why):
    outcome = cli("leaks", trace_of(name), "--fail")
    assert (outcome.code, why in outcome.out.splitlines()[0]) == (1, True)


@pytest.mark.parametrize("flags", [[], ["--no-annotations"], ["--mine", "com.*"]])
def test_leaks_shows_the_java_caller_and_not_arts_plumbing(cli, flags):
    shown = cli("leaks", shared("public/android/unity-heap/trace.pftrace"), "-n", "99", *flags).out
    assert "com.unity3d.player.UnityPlayer" in "".join(
        x for x in shown.splitlines() if " from " in x
    )
    assert [word for word in ("art_quick", "Mterp", "in unknown", ".apk]") if word in shown] == []


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ((*PLATEAU, "--focus", "nosuch"), 2),
        ((PLATEAU[0], "--focus", "drip"), 2),
        ((*PLATEAU, "--hide", "plateau"), 1),
    ],
)
def test_no_filter_makes_a_leak_pass_unseen(cli, arguments, code):
    assert cli("leaks", *arguments, "--fail").code == code


def test_a_focus_that_lacks_names_to_match_gives_no_verdict(cli):
    cli("to-pprof", trace_of("c-clang"), "-s", case("c-clang") / "symbols", "-o", "old.pb.gz")
    flags = "--max-increase", "5%", "--focus", "leak_direct"
    outcome = cli("diff", "old.pb.gz", trace_of("c-gcc"), *flags)
    assert (outcome.code, "In the new recording: --focus" in outcome.out) == (1, True)
    assert cli("merge", "old.pb.gz", "--focus", "nosuch", "-o", "none.pb.gz").code == 2


def test_low_coverage_is_in_the_verdict(cli):
    flags = "--max-increase", "5%", "--min-coverage", "90"
    assert cli("diff", SHOP_TRACE, SHOP_TRACE, *flags).out.startswith("INCONCLUSIVE")
