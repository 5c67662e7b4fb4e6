import bz2
import gzip
import lzma
import os
import shutil
import tarfile
from pathlib import Path

import pytest
from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as upstream

import tracesym
from tests.support import made
from tests.support.archives import zipped
from tests.support.data import SHOP_SYMBOLS, SHOP_TRACE, case, trace_of
from tests.support.pprof import SHOP_STACKS, heap_of
from tests.support.programs import llvm, run

RAW = SHOP_TRACE.read_bytes()


@pytest.fixture
def trace():
    return Path(shutil.copy(SHOP_TRACE, "t.pb"))


def test_symbols_follow_the_traces_own_bytes(cli, trace):
    outcome = cli("symbolize", trace, "-s", SHOP_SYMBOLS)
    assert (outcome.code, outcome.out) == (0, "t.symbolized.pb\n")
    assert f"from {SHOP_SYMBOLS / 'libcatalog.so'} (DWARF)" in outcome.err
    written = Path("t.symbolized.pb").read_bytes()
    assert written.startswith(RAW)
    assert upstream.Trace.FromString(written[len(RAW) :]).packet[0].HasField("module_symbols")
    assert heap_of(written).stacks() == SHOP_STACKS


@pytest.mark.parametrize("packets", ["both", "module", "frame"])
def test_a_second_run_adds_nothing(cli, trace, packets):
    arguments = "symbolize", trace, "--in-place", "-s", SHOP_SYMBOLS, "--packets", packets
    cli(*arguments)
    first = trace.read_bytes()
    cli(*arguments)
    assert trace.read_bytes() == first
    assert heap_of(trace).stacks() == SHOP_STACKS


@pytest.mark.parametrize("order", [("poor", SHOP_SYMBOLS), (SHOP_SYMBOLS, "poor")])
@pytest.mark.parametrize("packets", [("both", "both"), ("both", "module"), ("module", "frame")])
def test_better_symbols_win_whichever_run_comes_first(cli, trace, order, packets):
    run(llvm("llvm-objcopy"), "--strip-debug", SHOP_SYMBOLS / "shop", "poor")
    for symbols, kinds in zip(order, packets, strict=True):
        cli("symbolize", trace, "--in-place", "-s", symbols, "--packets", kinds)
    assert heap_of(trace).stacks() == SHOP_STACKS


def test_frame_symbols_for_ids_that_a_clear_reused():
    class ByAddress:
        def resolve(self, request):
            return [tracesym.Answer([tracesym.Line(f"f{vaddr}")]) for vaddr in request.vaddrs]

    recorded = made.trace(
        made.interned({1: "@1"}, build_id=b"id"),
        made.dump({1: 10}),
        made.interned({1: "@2"}, build_id=b"id"),
        made.dump({1: 20}, time=3000),
    )
    tracesym.symbolize(tracesym.load(recorded), symbolizer=ByAddress()).write("o", packets="frame")
    assert made.totals(tracesym.symbolize(tracesym.load("o")).heap()) == {"f1": 10, "f2": 20}


def test_the_output_may_be_the_input(cli, trace):
    assert cli("symbolize", trace, "-o", trace, "-s", SHOP_SYMBOLS).code == 0
    assert trace.read_bytes().startswith(RAW)
    assert heap_of(trace).stacks() == SHOP_STACKS


@pytest.mark.parametrize("command", [("symbolize", "--symbols-only"), ("to-pprof",)])
def test_nothing_else_may_replace_the_input(cli, trace, command):
    os.link(trace, "link")
    assert cli(*command, trace, "-o", "link", "-s", SHOP_SYMBOLS).code == 3
    assert trace.read_bytes() == RAW


def test_a_file_of_which_parts_were_left_out_is_not_replaced(cli):
    Path("t.zip").write_bytes(archive := zipped({"trace": RAW, "notes.txt": b"keep me"}))
    assert cli("symbolize", "t.zip", "--in-place").code == 3
    assert Path("t.zip").read_bytes() == archive


@pytest.mark.parametrize("name", ["t.pb", "t.pb.gz"])
def test_a_gzipped_trace_is_unwrapped_whatever_its_name(cli, name):
    Path(name).write_bytes(gzip.compress(RAW))
    assert cli("symbolize", name, "-s", SHOP_SYMBOLS).code == 0
    assert Path("t.symbolized.pb").read_bytes().startswith(RAW)


def test_a_cut_off_packet_is_trimmed_so_that_the_symbols_load(cli):
    Path("cut").write_bytes(trace_of("continuous").read_bytes()[:-3000])
    outcome = cli("symbolize", "cut", "-o", "out", "-s", case("continuous") / "symbols")
    assert outcome.code == 0
    assert "cut short" in outcome.err
    packets = upstream.Trace.FromString(Path("out").read_bytes()).packet
    assert any(packet.HasField("module_symbols") for packet in packets)


def test_an_archive_gives_a_bundle_with_module_symbols_alone(cli):
    Path("t.zip").write_bytes(zipped({"trace.gz": gzip.compress(RAW)}))
    assert cli("symbolize", "t.zip", "-s", SHOP_SYMBOLS / "shop").out == "t.symbolized.tar\n"
    cli("symbolize", "t.symbolized.tar", "--in-place", "-s", SHOP_SYMBOLS)
    assert Path("t.symbolized.tar").read_bytes()[257:263] == b"ustar\0"
    with tarfile.open("t.symbolized.tar") as bundle:
        members = {entry.name: bundle.extractfile(entry).read() for entry in bundle}
    assert members.pop("trace.perfetto") == RAW
    packets = upstream.Trace.FromString(members.pop("symbols.pb")).packet
    assert [len(packet.ListFields()) for packet in packets if packet.module_symbols.path] == [1] * 3
    assert (len(packets), members) == (3, {})
    assert heap_of("t.symbolized.tar").stacks() == SHOP_STACKS


def test_symbols_only_starts_with_module_symbols(cli, monkeypatch):
    monkeypatch.setenv("PERFETTO_BINARY_PATH", str(SHOP_SYMBOLS))
    symbols = cli("symbolize", SHOP_TRACE, "--symbols-only", "-o", "-").raw
    assert b"\xea\x03" in symbols[2:5]
    assert heap_of(RAW + symbols).stacks() == SHOP_STACKS


def test_a_trace_that_changed_since_it_was_loaded_is_not_copied(trace):
    result = tracesym.symbolize(tracesym.load(trace))
    trace.write_bytes(RAW[:100])
    with pytest.raises(tracesym.InputError, match="changed"):
        result.write("out")
    assert list(Path().iterdir()) == [trace]


@pytest.mark.parametrize("flag", ["-s", "--mapping"])
def test_a_symbol_file_or_a_map_is_not_replaced_either(cli, trace, flag):
    Path("aid").write_text("a.B -> c:\n")
    assert cli("symbolize", trace, flag, "aid", "-o", "aid").code == 3
    assert Path("aid").read_text("utf-8") == "a.B -> c:\n"


@pytest.mark.parametrize(("suffix", "codec"), [("xz", lzma), ("bz2", bz2)])
def test_the_output_is_not_named_for_a_compression_that_it_lacks(cli, suffix, codec):
    Path(f"t.pftrace.{suffix}").write_bytes(codec.compress(SHOP_TRACE.read_bytes()))
    assert cli("symbolize", f"t.pftrace.{suffix}").out == "t.symbolized.pftrace\n"
