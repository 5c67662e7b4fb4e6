import json
import re
from dataclasses import replace
from pathlib import Path

import pytest

import tracesym
from tests.support import made
from tests.support.data import SHOP_SYMBOLS, SHOP_TRACE, case, trace_of
from tests.support.pprof import Pprof
from tests.support.programs import program, run
from tracesym.cli import terminal

SHOP = SHOP_TRACE, "-s", SHOP_SYMBOLS
SPIN = trace_of("cpu"), "-s", case("cpu") / "symbols"


def rows(cli, *arguments):
    report = json.loads(cli("top", *arguments, "--json", "-n", "999").out)
    return {row["name"]: (row["self"], row["total"]) for row in report["rows"]}


@pytest.mark.parametrize(("source", "unit"), [(SHOP, "B"), (SPIN, "ns")])
def test_top_agrees_with_pprof(cli, source, unit):
    cli("to-pprof", *source, "-o", "p")
    listing = run(
        program("go"),
        "tool",
        "pprof",
        "-top",
        "-nodefraction=0",
        f"-unit={unit}",
        "-symbolize=none",
        "p",
    )
    pattern = (
        rf"^ *(\d+)(?:{unit})? +\S+% +\S+% +(\d+){unit} +\S+%  (.*?)(?: \((?:partial-)?inline\))?$"
    )
    theirs = {
        name: (int(own), int(total))
        for own, total, name in re.findall(pattern, listing.stdout, re.MULTILINE)
    }
    assert rows(cli, *source, "--no-charge") == rows(cli, "p", "--no-charge") == theirs


def test_allocations_are_charged_past_the_allocator_and_containers(cli):
    by_function = rows(cli, *SHOP)
    assert by_function["shop::(anonymous namespace)::FillVector()"][0] == 24 + 4096
    assert by_function["shop::(anonymous namespace)::Worker(int)"][0] == 120_000
    assert (
        rows(cli, *SHOP, "--by", "line")["shop::Card::Settle() const /src/demo/shop.cc:38"][0]
        == 7001
    )
    assert rows(cli, *SHOP, "--by", "library")["libplugin.so"][0] == 33_234


def test_by_thread(cli):
    assert rows(cli, *SPIN, "--by", "thread", "--sample-type", "samples")["tid 14"] == (114, 114)
    assert cli("top", *SHOP, "--by", "thread").code == 2


def test_the_table_fits_a_terminal(cli, monkeypatch):
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "60")
    lines = cli("top", *SHOP).out.splitlines()
    assert max(map(len, lines)) == 60
    assert lines[2].split()[:3] == ["117.2", "KB", "62.1%"]


def test_two_compilers_builds_match_by_function(cli):
    symbols = [flag for name in ("c-gcc", "c-clang") for flag in ("-s", case(name) / "symbols")]
    outcome = cli(
        "diff", trace_of("c-gcc"), trace_of("c-clang"), *symbols, "--json", "--max-increase", "0%"
    )
    report = json.loads(outcome.out)
    assert (outcome.code, report["total"]["old"], report["total"]["new"]) == (0, 32_981, 32_981)
    assert [
        row
        for row in report["rows"]
        if (row["old"], row["old_total"]) != (row["new"], row["new_total"])
    ] == []
    assert "leak_cold_path" in {row["name"] for row in report["rows"]}


def write(name, sizes, interval=1):
    stacks = dict(enumerate(sizes, 1))
    dump = made.dump(dict(enumerate(sizes.values(), 1)), sampling_interval_bytes=interval)
    for sample in dump.profile_packet.process_dumps[0].samples:
        sample.alloc_count = sample.self_allocated // interval
    Path(name).write_bytes(made.trace(made.interned(stacks), dump))


@pytest.mark.parametrize(
    ("old", "limit", "code"),
    [
        (1 << 20, "100%", 0),
        (1 << 20, "99.9%", 1),
        (1 << 20, "1MB", 0),
        (1 << 20, "1023KB", 1),
        (0, "1000000%", 1),
        (0, "5ms", 2),
    ],
)
def test_the_gate(cli, old, limit, code):
    write("old", {"a": old})
    write("new", {"a": 2 << 20})
    assert cli("diff", "old", "new", "--max-increase", limit).code == code


def test_noise_markdown_and_the_pprof_of_the_difference(cli):
    write("old", {"main a": 10_000, "main b|`c": 10_000, "main gone": 3000}, interval=100)
    write("new", {"main a": 11_000, "main b|`c": 20_000}, interval=100)
    cli("diff", "old", "new", "-o", "d.md")
    assert Path("d.md").read_text("utf-8").splitlines()[4:7] == [
        "| +9.77 KB | 9.77 KB | 19.5 KB | `` b\\|`c `` |",
        "| -2.93 KB | 2.93 KB | 0 | `gone` |",
        "| ~+1,000 B | 9.77 KB | 10.7 KB | `a` |",
    ]
    cli("diff", "old", "new", "-o", "d.pb.gz")
    assert Pprof("d.pb.gz").by_function() == {
        "main": 8000,
        "a": 1000,
        "b|`c": 10_000,
        "gone": -3000,
    }


def test_a_side_with_no_symbols_is_warned_of():
    named, unnamed = (tracesym.read(SHOP_TRACE, symbols).heap() for symbols in (SHOP_SYMBOLS, ()))
    assert [notice.code for notice in tracesym.diff(unnamed, named).notices] == ["coverage-differs"]


@pytest.mark.parametrize("event", ["sched_switch", "kmalloc", "mm_page_alloc"])
@pytest.mark.parametrize("is_from_file", [False, True])
def test_the_name_of_an_event_does_not_make_its_samples_a_heap(event, is_from_file):
    def profile(count):
        timebase = {"period": 1, "tracepoint": {"name": f"kmem:{event}"}}
        defaults = {"perf_sample_defaults": {"timebase": timebase}}
        packets = [made.interned({1: "main work malloc"}, trace_packet_defaults=defaults)]
        packets += [made.sample(1, time=2000 + number) for number in range(count)]
        recorded = tracesym.read(made.trace(made.CLOCKS, *packets)).profile()
        tracesym.write_pprof(recorded, "saved")
        return tracesym.read("saved") if is_from_file else recorded

    old, new = profile(100), profile(105)
    assert old.kind is tracesym.Kind.CPU
    assert tracesym.top(old).rows[0].name == "malloc"
    assert tracesym.diff(old, new).total.is_noise


def test_columns_line_up_after_wide_letters():
    assert list(terminal.columns([("渲染", "1"), ("draw", "2")], "<>")) == [
        "  渲染  1",
        "  draw  2",
    ]


def test_another_profilers_heap_is_charged_to_callers():
    builder = tracesym.ProfileBuilder([("allocations", "count")])
    stack = [builder.add_location([(builder.add_function(name), 1)]) for name in ("malloc", "work")]
    builder.add_sample(stack, [1])
    profile = tracesym.read(builder.serialize())
    assert tracesym.top(profile).rows[0].name == "work"
    with pytest.raises(tracesym.UsageError, match="not a java-heap one"):
        profile.profile(kind="java-heap")


def test_a_copy_of_a_row_keeps_every_field():
    row = tracesym.top(tracesym.read(SHOP_TRACE, SHOP_SYMBOLS).heap(), "line").rows[0]
    assert replace(row, name="other").file.endswith("shop.cc")


def test_a_flame_graph_of_a_pprof_file_takes_dump_all(cli):
    cli("to-pprof", SHOP_TRACE, "-o", "p.pb.gz")
    assert cli("flamegraph", "p.pb.gz", "--dump", "all", "-o", "f.html").code == 0
