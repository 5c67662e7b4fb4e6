"""The recorded traces give what traceconv gave, and what their workloads are known to do."""

import io
import itertools

import pytest

import tracesym
from tests.support.data import SHOP_SYMBOLS, case, folders_with, shared, trace_of
from tests.support.pprof import Pprof, heap_of
from tracesym._proto import packets_pb2


def symbolized(folder):
    symbols = [folder / "symbols"] if (folder / "symbols").exists() else []
    return tracesym.symbolize(tracesym.load(folder / "trace.pftrace"), symbols)


@pytest.mark.parametrize("folder", folders_with("peer/heap_dump.*"))
def test_every_dump_equals_the_peers(folder):
    theirs = {}
    for path in sorted(folder.glob("peer/heap_dump.*"), key=lambda p: int(p.name.split(".")[1])):
        _, _, pid, heap = path.stem.split(".", 3)
        series = theirs.setdefault((int(pid), heap.replace("unknown", "libc.malloc")), [])
        # It keeps Android 10's false mark of an error on stacks that are whole.
        stacks = Pprof(path).stacks().items()
        series.append({tuple(f for f in stack if f[0] != "/ERROR"): row for stack, row in stacks})
    result = symbolized(folder)
    assert {(dump.pid, dump.heap) for dump in result.trace.heap_dumps} == set(theirs)
    for (pid, heap), expected in theirs.items():
        ours = [Pprof(p).stacks() for p in result.profiles(process=pid, heap=heap, dump="all")]
        # The peer skips a dump in which nothing changed.
        assert [stacks for stacks, _ in itertools.groupby(ours)] == expected


def module_symbols(data):
    named = {}
    for packet in packets_pb2.Trace.FromString(data).packet:
        module = packet.module_symbols
        for entry in module.address_symbols:
            lines = [
                (line.function_name, line.source_file_name.replace(b"??", b""), line.line_number)
                for line in entry.lines
                if line.function_name
            ]
            if lines and lines[0][0] != b"_fini":  # The peer's guess at a PLT stub.
                named[module.path, module.build_id, entry.address] = lines
    return named


@pytest.mark.parametrize("folder", folders_with("peer/symbols.pb"))
def test_module_symbols_equal_the_peers(folder):
    symbolized(folder).write(ours := io.BytesIO(), symbols_only=True)
    assert module_symbols(ours.getvalue()) == module_symbols(
        (folder / "peer/symbols.pb").read_bytes()
    )


@pytest.mark.parametrize("folder", folders_with("symbols/*"))
def test_frame_symbols_alone_give_the_same_bytes_of_pprof(folder):
    if not (result := symbolized(folder)).trace.kinds:
        pytest.skip("holds no profile")
    result.write("frames.pb", packets="frame")
    reloaded = tracesym.symbolize(tracesym.load("frames.pb"))
    for ours, again in zip(result.profiles(), reloaded.profiles(), strict=True):
        assert Pprof(again).message == Pprof(ours).message


LEAKY_LIVE = {
    "leak_direct": 10000,
    "chain_inner": 8192,
    "leak_inlined": 8192,
    "leak_recursive": 1500,
    "leak_two_lines": 333,
    "grow_realloc": 800,
    "leak_through_libc": 17,
    "churn": 0,
    "on_signal": 777,
    "report_rare": 999,
    "ends_in_call": 4242,
}


@pytest.mark.parametrize("name", ["c-clang", "c-gcc", "c-gcc-nopie", "c-clang-16k"])
def test_leaky_leaks_what_its_source_says(name):
    profile = heap_of(trace_of(name), case(name) / "symbols")
    assert (profile.total(1), profile.total(3)) == (1_133_457, 32_981)
    assert {function: profile.by_function()[function] for function in LEAKY_LIVE} == LEAKY_LIVE


@pytest.mark.parametrize(
    ("name", "live", "allocated"),
    [
        ("continuous", [520_000, 530_000, 40_000, 57_777, 57_777], 572_777),
        ("continuous-revisit", [100, 200, 300, 400, 2500, 2600, 2700, 2700], 7700),
    ],
)
def test_retired_stacks_still_count(name, live, allocated):
    profiles = list(symbolized(case(name)).profiles(dump="all"))
    assert [profile.total() for profile in profiles] == live
    assert profiles[-1].total("alloc_space") == allocated


def test_a_peak_keeps_the_stacks_that_were_freed_after_it():
    folder = case("continuous-at-max")
    for dump in (3, 4, "last"):
        profile = heap_of(folder / "trace.pftrace", folder / "symbols", dump=dump)
        assert profile.total() == 543_000
        assert profile.by_function()["cache_fill"] == 500_000


@pytest.mark.parametrize("name", ["android10-layout", "android10-zero-bias", "compressed-zstd"])
def test_other_layouts_give_shops_stacks(name):
    expected = Pprof(case("shop") / "peer/heap_dump.1.15.libc.malloc.pb").stacks()
    assert heap_of(trace_of(name), SHOP_SYMBOLS).stacks() == expected


def test_a_frame_named_on_the_device_gains_its_file_line_and_inlined_callers():
    assert "shop::Basket::Reserve(int)" not in heap_of(trace_of("unstripped")).by_function()
    stacks = heap_of(trace_of("unstripped"), SHOP_SYMBOLS).stacks()
    assert (
        ("shop::Basket::Reserve(int)", "/src/demo/shop.cc", 31),
        ("shop::Basket::operator+=(int)", "/src/demo/shop.cc", 26),
    ) in {lines for stack in stacks for _, lines in stack}


def test_libraries_inside_an_apk():
    totals = heap_of(trace_of("apk"), case("apk") / "symbols").by_function()
    assert (totals["game_load_assets"], totals["game_start_engine"]) == (3000, 8000)
    assert (totals["audio_load_assets"], totals["audio_start_engine"]) == (300, 800)


def test_a_real_android_10_trace_with_nonsense_in_it():
    profile = heap_of(shared("public/android/unity-heap/trace.pftrace"))
    assert (profile.total(1), profile.total(3)) == (17_423_348, 119_849)
