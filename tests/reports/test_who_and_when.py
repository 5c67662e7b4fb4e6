import json
from pathlib import Path

import pytest

from tests.support import made, perfetto
from tests.support.data import SHOP_SYMBOLS, SHOP_TRACE, shared

SYSTEM = "public/android/sched-switch-cpu/trace.pftrace"
SECOND = 10**9


@pytest.fixture
def trace():
    """One thread works all along, and one bursts near the end."""
    steady = [
        made.sample(1, time=n * SECOND, pid=7, tid=7) for n in (*range(1, 10), *range(20, 26))
    ]
    burst = [made.sample(1, time=24 * SECOND + n, pid=8, tid=9) for n in range(30)]
    names = (
        made.process(7, "/bin/steady", threads={7: "work"}),
        made.process(8, "app:[x]", threads={9: "work"}),
    )
    Path("t").write_bytes(made.trace(*names, made.interned({1: "main f"}), *steady, *burst))
    return "t", "--sample-type", "samples"


def rows(cli, *arguments):
    return json.loads(cli("top", *arguments, "--json", "-n", "999").out)["rows"]


def test_processes_weigh_what_perfetto_says(cli):
    query = "select pid, count(*) from perf_sample join thread using (utid) "
    query += "join process using (upid) where callsite_id not null group by pid"
    (expected,) = perfetto.query(shared(SYSTEM), query)
    found = rows(cli, shared(SYSTEM), "--by", "process", "--sample-type", "samples")
    assert {int(row["name"].split()[-1].strip("()")): row["total"] for row in found} == dict(
        expected
    )
    assert all(sum(row["timeline"]) == row["total"] for row in found)


def test_a_burst_shows_and_a_thread_names_its_process(cli, trace):
    burst, steady = rows(cli, *trace, "--by", "thread")
    assert (burst["name"], burst["process"], burst["timeline"]) == (
        "work (9)",
        "app:[x] (8)",
        [0] * 23 + [30],
    )
    assert steady["timeline"] == [1] * 9 + [0] * 10 + [1] * 4 + [2]
    assert "█  work (9)  app:[x] (8)" in cli("top", *trace, "--by", "thread").out


@pytest.mark.parametrize(
    ("flags", "total"),
    [
        ("--process steady --process 8", 45),
        ("--process st*", 15),
        ("--process app:[x]", 30),
        ("--thread 7 --thread 9", 45),
        ("--thread w?rk --process app*", 30),
    ],
)
def test_processes_and_threads_repeat_and_take_globs(cli, trace, flags, total):
    for source in (trace, (cli("to-pprof", *trace, "-o", "p") and "p",)):
        assert json.loads(cli("top", *source, *flags.split(), "--json").out)["total"] == total


def test_one_of_several_that_matches_nothing_is_mentioned(cli, trace):
    assert (
        "--process stedy matches nothing"
        in cli("top", *trace, "--process", "stedy", "--process", "8").err
    )


def test_the_span_and_a_gap_are_given(cli, trace):
    assert "from 0.000s to 24.000s" in cli("info", "t").out
    assert "a gap, from 8.000s to 19.000s" in cli("top", *trace, "--from", "10s", "--to", "12s").err


def test_the_summary_is_short_and_can_be_silenced(cli):
    outcome = cli("top", shared(SYSTEM), "--process", "surfaceflinger", "-n", "1")
    assert len([line for line in outcome.err.splitlines() if "warning" not in line]) <= 3
    assert cli("top", SHOP_TRACE, "-s", SHOP_SYMBOLS, "-q").err == ""
    assert "warning" in cli("top", shared(SYSTEM), "-q").err


def test_top_has_no_rows_that_cost_nothing(cli, trace):
    assert [line.split()[-1] for line in cli("top", *trace).out.splitlines()[2:]] == ["f"]


def test_info_gives_long_lists_on_request(cli):
    short, whole = (
        cli("info", shared(SYSTEM), *flags).out.splitlines() for flags in ([], ["--all"])
    )
    assert len(short) < 45 < 150 < len(whole)


def test_a_flag_that_a_command_would_ignore_is_refused(cli):
    assert "--thread" not in cli("leaks", "--help").out and "--thread" in cli("top", "--help").out
    assert "unrecognized arguments: --thread" in cli("leaks", SHOP_TRACE, "--thread", "7").err
    assert cli("top", SHOP_TRACE, "--jobs", "2").code == 0


def test_wildcards_are_expanded_where_the_shell_does_not(cli):
    for name in ("a.pftrace", "b.pftrace"):
        Path(name).write_bytes(SHOP_TRACE.read_bytes())
    merged = cli("merge", "*.pftrace", "-s", SHOP_SYMBOLS / "*", "-o", "all.pb.gz").err
    assert "Merged 2 of 2" in merged and "shop (DWARF)" in merged
    assert cli("top", "a.*").code == 0
    assert "*.pftrace matches 2 files" in cli("top", "*.pftrace").err
