"""Programs and files from earlier releases keep working."""

import json
from pathlib import Path

import pytest

import tracesym
from tests.support.data import ROOT, SHOP_SYMBOLS, SHOP_TRACE, case, trace_of
from tests.support.graphs import graph_trace
from tests.support.java import MAP, java_trace
from tests.support.pprof import SHOP_STACKS, Pprof

HERE = Path(__file__).parent
MAP_OF_CRASHES = ROOT / "examples/crashes/mapping.txt"


def keys(place, value):
    if isinstance(value, dict):
        for key, inner in value.items():
            yield f"{place}.{key}"
            yield from keys(f"{place}.{key}", inner)
    for item in value if isinstance(value, list) else ():
        yield from keys(f"{place}[]", item)


def json_surface(cli):
    """The runs are chosen so that every list has an item in one of them."""
    Path("graph").write_bytes(graph_trace({1: ("A", 8, [])}, [1]))
    Path("java").write_bytes(java_trace("a.b.c"))
    Path("map").write_text(MAP)
    cli("to-pprof", SHOP_TRACE, "-s", SHOP_SYMBOLS, "-o", "named")
    for command, *arguments in [
        ("info", trace_of("cpu-and-heap")),
        ("info", trace_of("buffer-overrun")),
        ("info", "graph"),
        ("info", ROOT / "examples/startup/slow.pftrace"),
        ("tree", "named", "--min", "90"),
        ("doctor", SHOP_TRACE, "-s", case("cpp-gcc") / "symbols"),
        ("doctor", trace_of("buffer-overrun")),
        ("doctor", "java", "--mapping", "map"),
        ("top", SHOP_TRACE),
        ("top", SHOP_TRACE, "--by", "line"),
        ("top", trace_of("cpu"), "--by", "thread"),
        ("callers", "named", "main"),
        ("source", "named", "main"),
        ("leaks", SHOP_TRACE),
        ("leaks", ROOT / "examples/activity/dump.hprof.gz"),
        ("retainers", "graph"),
        ("retainers", "graph", "--objects"),
        ("stack", ROOT / "examples/cpu/crash.txt", "-s", ROOT / "examples/cpu/symbols"),
        ("stack", ROOT / "examples/crashes/java.txt", "--mapping", MAP_OF_CRASHES),
        ("crashes", ROOT / "examples/crashes"),
        ("addr", ROOT / "examples/cpu/symbols/spin", "0"),
        ("diff", SHOP_TRACE, "named", "--max-increase", "1%"),
        ("flamegraph", SHOP_TRACE),
        ("merge", SHOP_TRACE, "missing", "-o", "out"),
    ]:
        yield from keys(command, json.loads(cli(command, *arguments, "--json").out))


def test_the_json_keys_are_those_listed(cli):
    listed, actual = (
        set((HERE / "public_json.txt").read_text("utf-8").splitlines()),
        set(json_surface(cli)),
    )
    assert sorted(listed - actual) == [], "these are promised and must stay"
    assert sorted(actual - listed) == [], "add these to public_json.txt only to keep them for good"


def test_stacks_are_a_sequence_of_lists():
    stacks = tracesym.read(SHOP_TRACE).heap().stacks
    assert list(stacks) == [stacks[row] for row in range(len(stacks))]
    assert stacks[0] == stacks.entries[: stacks.offsets[1]].tolist()


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_stored_files_open_whole(version):
    folder = HERE / "stored" / version
    for name in ("both.pftrace", "frame.pftrace", "bundle.tar", "heap.pb.gz"):
        assert Pprof(tracesym.read(folder / name).heap()).stacks() == SHOP_STACKS
    assert Pprof(tracesym.from_tables(folder / "tables")).stacks() == SHOP_STACKS


@pytest.mark.parametrize(
    ("baseline", "recording"),
    [
        ("v1/heap.pb.gz", "shop/trace.pftrace"),
        ("v2/heap.pb.gz", "shop/trace.pftrace"),
        ("v2/cpu.pb.gz", "cpu/trace.pftrace"),
        ("v2/java.pb.gz", "activity/dump.hprof.gz"),
    ],
)
def test_a_stored_baseline_equals_the_recording_that_it_was_made_from(cli, baseline, recording):
    new = ROOT / "examples" / recording
    symbols = [f"--symbols={folder}" for folder in new.parent.glob("symbols")]
    outcome = cli("diff", HERE / "stored" / baseline, new, *symbols, "--max-increase", "0%")
    assert (outcome.code, "is unchanged" in outcome.out) == (0, True)
    assert "warning" not in outcome.err


def test_stored_tables_keep_their_recordings_fault():
    profile = tracesym.from_tables(HERE / "stored/v2/overrun-tables")
    assert [notice.code for notice in profile.notices] == ["buffer-overrun"]


@pytest.mark.parametrize("name", tracesym.__all__)
def test_every_public_name_has_help(name):
    value = getattr(tracesym, name)
    assert value.__doc__ and not value.__doc__.startswith(f"{value.__name__}(")
