import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import made
from tests.support.data import SHOP_SYMBOLS, SHOP_TRACE, case, trace_of
from tests.support.pprof import Pprof


def test_each_heap_gets_a_file(cli):
    outcome = cli("to-pprof", trace_of("named-heaps"), "-o", "out/")
    assert {Path(path).name: Pprof(path).total() for path in outcome.out.splitlines()} == {
        "trace.heap.libc.malloc.pb.gz": 4321,
        "trace.heap.demo.textures.pb.gz": 262_144,
        "trace.heap.demo.meshes.pb.gz": 12_000,
    }


def test_one_file_for_several_profiles_lists_the_flags_that_choose(cli):
    outcome = cli("to-pprof", trace_of("named-heaps"), "-o", "one.pb.gz")
    assert outcome.code == 2
    assert "--heap demo.meshes" in outcome.err
    assert not Path("one.pb.gz").exists()


@pytest.mark.parametrize(
    ("flags", "live"),
    [
        ("", 57_777),
        ("--dump 2", 530_000),
        ("--dump 3 --since 2", 40_000 - 530_000),
        ("--since 3", 17_777),
        ("--to 4s", 530_000),
        ("--from 4000ms --to 5s --dump all", 40_000),
        ("--process phases --kind heap --heap libc.malloc", 57_777),
        ("--process 17", 57_777),
    ],
)
def test_selection(cli, flags, live):
    assert (
        Pprof(cli("to-pprof", trace_of("continuous"), "-o", "-", *flags.split()).raw).total()
        == live
    )


@pytest.mark.parametrize(
    ("flags", "hint"),
    [
        ("--dump 9", "to 5"),
        ("--dump 0", "from 1"),
        ("--dump 2 --since 3", "follow dump 3"),
        ("--process other", "phases (17)"),
        ("--heap other", "libc.malloc"),
        ("--from 5", "unit"),
    ],
)
def test_a_wrong_selection_says_what_there_is(cli, flags, hint):
    outcome = cli("to-pprof", trace_of("continuous"), *flags.split())
    assert outcome.code == 2
    assert hint in outcome.err


def test_processes_share_a_profile_and_are_told_apart_by_labels(cli):
    Path("t").write_bytes(
        made.trace(
            made.interned({1: "a"}),
            made.dump({1: 10}, pid=1),
            made.dump({1: 20}, pid=2),
            made.process(2, "com.example"),
        )
    )
    profile = Pprof(cli("to-pprof", "t", "-o", "-").raw)
    assert profile.total() == 30
    assert list(profile.stacks(process="com.example").values()) == [[0, 20, 0, 20]]


def test_short_names(cli):
    raw = cli("to-pprof", SHOP_TRACE, "-s", SHOP_SYMBOLS, "--names", "short", "-o", "-").raw
    assert Pprof(raw).by_function()["shop::inventory::Pool::Grow"] == 4800 + 256


def test_it_needs_no_other_program_and_gives_the_same_bytes_each_time(cli):
    cli("to-pprof", SHOP_TRACE, "-s", SHOP_SYMBOLS, "-o", "first.pb.gz")
    flags = "--no-discover", "--no-cache"
    second = subprocess.run(
        [sys.executable, "-m", "tracesym", "to-pprof", "-", "-s", SHOP_SYMBOLS, "-o", "-", *flags],
        input=SHOP_TRACE.read_bytes(),
        env={"PATH": ""},
        capture_output=True,
        check=True,
    )
    assert second.stdout == Path("first.pb.gz").read_bytes()


@pytest.mark.parametrize("command", ["symbolize", "to-pprof"])
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.pb", "-o", "out"], "missing.pb: cannot read"),
        ([".", "-o", "out"], ".: is a folder"),
        ([SHOP_SYMBOLS / "shop", "-o", "out"], "not a Perfetto trace"),
        (["cut.pb", "-o", "out"], "dump in the trace is cut off"),
        ([trace_of("no-match"), "-o", "out"], "no process matched"),
        ([SHOP_TRACE, "-o", "no/such/out"], "no/such/out: cannot write"),
        ([SHOP_TRACE, "-o", "out", "-s", "typo"], "typo: no such file"),
    ],
)
def test_bad_input_gives_the_cause_and_no_file(cli, command, arguments, cause):
    Path("cut.pb").write_bytes(SHOP_TRACE.read_bytes()[:3900])
    outcome = cli(command, *arguments)
    assert outcome.code == 3
    assert cause in outcome.err
    assert list(Path().iterdir()) == [Path("cut.pb")]


def test_symbols_that_match_nothing_give_exit_4(cli):
    assert cli("to-pprof", SHOP_TRACE, "-s", case("apk") / "symbols", "-o", "out").code == 4
    assert Pprof("out").total() == 193_331


def test_info(cli):
    info = json.loads(cli("info", trace_of("continuous"), "--json").out)
    assert [(process["pid"], Path(process["name"]).name) for process in info["processes"]] == [
        (17, "phases")
    ]
    live = [dump["live_bytes"] for dump in info["heaps"][0]["dumps"]]
    assert live == [520_000, 530_000, 40_000, 57_777, 57_777]
    assert "dump_interval_ms: 1000" in info["config"]
    assert "shmem_size_bytes or" in cli("info", trace_of("buffer-overrun")).out


def test_an_output_is_named_after_its_trace_in_any_script(cli):
    for name in ("旧版", "新版", "काम", "किम"):
        Path(f"{name}.pftrace").write_bytes(SHOP_TRACE.read_bytes())
        cli("to-pprof", f"{name}.pftrace", "-o", "out/")
    assert {path.name.split(".")[0] for path in Path("out").iterdir()} == {
        "旧版",
        "新版",
        "काम",
        "किम",
    }


def test_a_wildcard_below_a_folder_with_brackets(cli):
    Path("run[1]").mkdir()
    Path("run[1]/t.pftrace").write_bytes(SHOP_TRACE.read_bytes())
    assert cli("to-pprof", "run[1]/*.pftrace", "-o", "out").code == 0
