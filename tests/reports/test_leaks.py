import json
from pathlib import Path

import pytest

import tracesym
from tests.support import made
from tests.support.data import SHOP_SYMBOLS, SHOP_TRACE, case, trace_of
from tools.measure_leaks import LEAKS, LOOKALIKES, reported


def leaks_in(name, **options):
    return tracesym.leaks(tracesym.read(trace_of(name), case(name) / "symbols"), **options)


def growing(stacks, series, times=None, **options):
    """`series` has each stack's bytes at each dump, and `times` when the process was last busy."""
    dumps = []
    for n, sizes in enumerate(zip(*series, strict=True)):
        dumps.append(
            made.dump(
                dict(enumerate(sizes, 1)), time=(n + 1) * 60 * 10**9, sampling_interval_bytes=10
            )
        )
        dumps[-1].profile_packet.process_dumps[0].timestamp = times[n] if times else n
    return tracesym.leaks(
        tracesym.read(made.trace(made.CLOCKS, made.interned(dict(enumerate(stacks, 1))), *dumps)),
        **options,
    )


def test_only_the_drip_leaks_though_the_others_hold_more():
    (drip,) = leaks_in("plateau").entries
    assert (drip.function, drip.line.line, drip.library) == ("drip", 5, "plateau")
    assert drip.bytes_per_minute == pytest.approx(600_000, rel=0.02)
    assert {e.function: e.verdict for e in leaks_in("plateau", everything=True).entries} == {
        "drip": "leak",
        "warm_cache": "levels-off",
        "load_level": "one-off",
        "batch": "sawtooth",
    }


@pytest.mark.parametrize(
    ("name", "leak"), [("continuous", "steady_leak"), ("continuous-revisit", "anchor")]
)
def test_the_steady_leak_is_found(cli, name, leak):
    report = json.loads(cli("leaks", trace_of(name), "-s", case(name) / "symbols", "--json").out)
    assert [entry["function"] for entry in report["entries"]] == [leak]


def test_mine_chooses_the_line_to_blame():
    assert leaks_in("continuous").entries[0].line.function == "chain_inner"
    assert leaks_in("continuous", mine="*.c").entries[0].line[:3] == (
        "steady_leak",
        "/src/demo/phases.c",
        7,
    )


def test_a_glob_that_matches_nothing_is_reported():
    assert [notice.code for notice in leaks_in("plateau", mine="typo*").notices] == [
        "mine-unmatched"
    ]


def test_an_idle_process_has_not_levelled_off_and_its_time_counts():
    sizes = [100, 200, 300, 400, 400, 400, 400]
    assert growing(["a"], [sizes]).entries == ()
    (leak,) = growing(["a"], [sizes], times=[1, 2, 3, 4, 4, 4, 4]).entries
    assert leak.bytes_per_minute == pytest.approx(50)


def test_a_leak_spread_thinly_over_many_stacks():
    series = [[10 * (dump >= stack) for dump in range(9)] for stack in range(9)]
    (leak,) = growing([f"caller{n} leaky malloc" for n in range(9)], series).entries
    assert (leak.function, leak.live_bytes[-1] - leak.live_bytes[0]) == ("leaky", 80)


@pytest.mark.parametrize("dumps", [10, 30])
def test_hits_and_false_alarms_under_sampling(dumps):
    counts = reported(dumps, trials=100)
    for size in (100, 1000):
        hits = {leak.__name__: counts[leak.__name__, size, "leak"] for leak in LEAKS}
        assert {name for name in hits if hits[name] < 90} <= {"leak_under_a_sawtooth"}, hits
        alarms = {shape.__name__: counts[shape.__name__, size, "leak"] for shape in LOOKALIKES}
        assert max(alarms.values()) <= 2, alarms


@pytest.mark.parametrize(
    ("pattern", "left"), [("^dr*p$", 0), ("plateau.c", 0), ("bin/plateau", 0), ("^rip", 1)]
)
def test_suppressions(pattern, left):
    Path("lsan.supp").write_bytes(f"\ufeff# known\r\n\r\nleak:{pattern}\r\n".encode())
    found = leaks_in("plateau", suppressions="lsan.supp")
    assert (len(found.entries), found.suppressed) == (left, 1 - left)


def test_a_bad_suppression_names_its_line(cli):
    Path("lsan.supp").write_text("leak:a\ndrip\n")
    assert (
        "lsan.supp, line 2" in cli("leaks", trace_of("plateau"), "--suppressions", "lsan.supp").err
    )


def test_a_single_dump_lists_what_is_live_and_says_how_to_do_better(cli):
    cli("to-pprof", SHOP_TRACE, "-s", SHOP_SYMBOLS, "-o", "p")
    for arguments in ((SHOP_TRACE, "-s", SHOP_SYMBOLS), ("p",)):
        advice, _, figure, place = cli("leaks", *arguments).out.splitlines()[:4]
        assert "tracesym record heap" in advice
        assert (figure, place) == (
            "117.2 KB live",
            "  shop::(anonymous namespace)::Worker(int) in shop",
        )


def test_cpu_samples_hold_no_leaks(cli):
    assert cli("leaks", trace_of("cpu")).code == 3


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_suppressions_as_powershell_saves_them(encoding):
    Path("lsan.supp").write_text("# caf\xe9\nleak:drip\n", encoding, newline="\r\n")
    assert leaks_in("plateau", suppressions="lsan.supp").gate.passed
