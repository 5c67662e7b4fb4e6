import gzip
import io
import zlib
from pathlib import Path

import pytest
import zstandard
from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as pb

import tracesym
from tests.support.archives import tarred, zipped
from tests.support.data import SHOP, SHOP_SYMBOLS, SHOP_TRACE, trace_of
from tests.support.pprof import SHOP_STACKS, heap_of

RAW = SHOP_TRACE.read_bytes()

FORMS = {
    "gzip": gzip.compress(RAW),
    "gzip members": gzip.compress(RAW[:1000]) + gzip.compress(RAW[1000:]),
    "zstd frames": zstandard.compress(RAW[:1000]) + zstandard.compress(RAW[1000:]),
    "zip": zipped({"a/trace": RAW, "__MACOSX/._trace": b"junk"}),
    "tar": tarred({"./trace": RAW}),
    "nested": zstandard.compress(tarred({"x.zip": zipped({"t.gz": gzip.compress(RAW)})})),
    "deflate packet": pb.Trace(packet=[{"compressed_packets": zlib.compress(RAW)}]),
    "other top-level fields": RAW + b"\x10\x05\x1a\x02hi\x0a\x00",
    "message": pb.Trace.FromString(RAW),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_wrapping_gives_the_same_profile(form):
    assert tracesym.load(FORMS[form]).notices == ()
    assert heap_of(FORMS[form], SHOP_SYMBOLS).stacks() == SHOP_STACKS


def test_a_file_object_may_be_closed_before_the_trace_is_written():
    with SHOP_TRACE.open("rb") as file:
        trace = tracesym.load(file)
    tracesym.symbolize(trace).write(output := io.BytesIO())
    assert output.getvalue() == RAW


def test_symbols_in_an_archive_apply_wherever_they_stand():
    archive = tarred({"a": (SHOP / "peer/symbols.pb").read_bytes(), "b": RAW, "c.txt": b"notes"})
    assert heap_of(archive).stacks() == SHOP_STACKS
    assert [notice.code for notice in tracesym.load(archive).notices] == ["foreign-member"]


def test_a_trace_cut_anywhere_keeps_its_complete_dumps():
    whole = trace_of("continuous").read_bytes()
    truth = [520_000, 530_000, 40_000, 57_777, 57_777]
    counts = set()
    for size in range(150, len(whole), 97):
        trace = tracesym.load(whole[:size])
        counts.add(len(trace.heap_dumps))
        if trace.heap_dumps:
            live = [profile.total() for profile in tracesym.symbolize(trace).profiles(dump="all")]
            assert live == truth[: len(live)]
    assert counts >= {0, 1, 2, 3, 4}


def test_a_cut_off_gzip_keeps_what_came_before_the_cut():
    trace = tracesym.load(gzip.compress(trace_of("continuous").read_bytes())[:-300])
    assert trace.notices[0].code == "trace-cut-off"
    assert trace.heap_dumps[0].allocated_bytes == 526_000


@pytest.mark.parametrize("tail", [b"\0" * 100, b"\x0a\x03\xaa\x02\x7f" + RAW])
def test_damage_ends_the_trace_with_a_notice(tail):
    trace = tracesym.load(RAW + tail)
    assert [notice.code for notice in trace.notices] == ["trace-damaged"]
    assert f"{len(RAW):,}" in trace.notices[0].message
    assert len(trace.heap_dumps) == 1


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        ((SHOP / "config.pbtxt").read_bytes(), "text"),
        (b"\n" + (SHOP / "config.pbtxt").read_bytes(), "text"),
        ((SHOP_SYMBOLS / "shop").read_bytes(), "ELF"),
        (RAW[:20], "cut short"),
        (RAW.replace(b"\n", b"\r\n"), "adb pull"),
        (gzip.compress(RAW)[:12], "cut short"),
        (zipped({"trace": RAW})[:-30], "cut-off zip"),
        (zipped({"notes.txt": b"hello"}), "holds no trace"),
        (pb.Trace(packet=[{"compressed_packets": b"nonsense"}]).SerializeToString(), "compressed"),
    ],
    ids=range(10),
)
def test_what_is_no_trace_is_named_with_the_cause(content, cause):
    Path("input.pb").write_bytes(content)
    with pytest.raises(tracesym.InputError, match=f"input.pb: .*{cause}"):
        tracesym.load("input.pb")
