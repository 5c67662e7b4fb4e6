import gzip
import os
import subprocess
import sys
import tarfile
from importlib.metadata import entry_points
from pathlib import Path

import pytest
from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as pb

import tracesym
from tests.support import made
from tests.support.data import SHOP_SYMBOLS, SHOP_TRACE, trace_of
from tests.support.pprof import SHOP_STACKS, Pprof, heap_of

MAP = "a.B -> c:\n    1:1:void a.I.inlined():5 -> d\n    1:1:void real():9 -> d\na.Unused -> e:\n"


def test_the_steps_of_perfettos_heap_profile_script(tmp_path):
    def traceconv(*arguments):
        (script,) = entry_points(group="console_scripts", name="tracesym-traceconv")
        launch = f"import sys, {script.module} as module; sys.exit(module.{script.attr}())"
        environment = os.environ | {
            "PERFETTO_BINARY_PATH": str(SHOP_SYMBOLS),
            "TMPDIR": str(tmp_path),
        }
        return subprocess.run(
            [sys.executable, "-c", launch, *arguments],
            env=environment,
            capture_output=True,
            check=True,
        )

    symbols = traceconv("symbolize", SHOP_TRACE).stdout
    assert all(packet.HasField("module_symbols") for packet in pb.Trace.FromString(symbols).packet)
    Path("symbolized-trace").write_bytes(SHOP_TRACE.read_bytes() + symbols)
    done = traceconv("profile", "--no-annotations", "symbolized-trace")
    folder = [
        word for word in (done.stdout + done.stderr).decode().split() if "heap_profile-" in word
    ][-1]
    (path,) = Path(folder).iterdir()
    assert not path.read_bytes().startswith(b"\x1f\x8b")
    assert Pprof(path).stacks() == SHOP_STACKS


def test_timestamps_and_pid_filter_before_numbering(cli):
    time = tracesym.load(trace_of("continuous")).heap_dumps[1].last_activity
    cli(
        "traceconv",
        "profile",
        trace_of("continuous"),
        "--timestamps",
        f"1,{time}",
        "--output-dir",
        "o",
    )
    assert Pprof("o/heap_dump.1.17.libc.malloc.pb").total() == 530_000
    nothing = cli(
        "traceconv", "profile", trace_of("continuous"), "--pid", "5", "--output-dir", "none"
    )
    assert (nothing.code, nothing.out, Path("none").exists()) == (0, "", False)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["json", SHOP_TRACE], "not replaced"),
        (["symbolize", SHOP_TRACE], "PERFETTO_BINARY_PATH"),
        (["deobfuscate", SHOP_TRACE], "PERFETTO_PROGUARD_MAP"),
        (["profile", trace_of("cpu-and-heap")], "--alloc or --perf"),
        (["profile", trace_of("no-match")], "no profile"),
        (["profile", "missing"], "cannot read"),
        (["profile", SHOP_TRACE, "out"], "--output-dir"),
        (["bundle", SHOP_TRACE], "paths"),
        (["bundle", SHOP_TRACE, "out", "--pid", "1"], "profile modes"),
        (["bundle", SHOP_TRACE, "out", "--proguard-map", "missing"], "no such mapping"),
    ],
)
def test_failures_exit_with_1(cli, arguments, message):
    outcome = cli("traceconv", *arguments)
    assert (outcome.code, os.listdir()) == (1, [])
    assert message in outcome.err


def test_a_bad_map_is_only_a_warning_for_profile(cli, monkeypatch):
    monkeypatch.setenv("PERFETTO_PROGUARD_MAP", "a=missing")
    outcome = cli("traceconv", "profile", SHOP_TRACE, "--output-dir", "o")
    assert (outcome.code, len(os.listdir("o"))) == (0, 1)
    assert "warning: missing" in outcome.err


def test_deobfuscate_writes_the_whole_map_and_spells_out_what_the_trace_uses(cli, monkeypatch):
    Path("map").write_text(MAP)
    monkeypatch.setenv("PERFETTO_PROGUARD_MAP", "app=map")
    recorded = made.trace(
        made.interned({1: "c.d c.run"}, path="/data/app/app-1/base.apk"), made.dump({1: 1})
    )
    Path("t").write_bytes(recorded)
    for trace, methods in (
        (os.devnull, ["a.I.inlined", "a.B.real"]),
        ("t", ["a.B.real", "a.B.run"]),
    ):
        (packet,) = pb.Trace.FromString(cli("traceconv", "deobfuscate", trace).raw).packet
        used, unused = packet.deobfuscation_mapping.obfuscated_classes
        assert [method.deobfuscated_name for method in used.obfuscated_methods] == methods
        assert (packet.deobfuscation_mapping.package_name, unused.obfuscated_name) == ("app", "e")


def test_bundle_keeps_the_input_byte_for_byte(cli):
    Path("t.gz").write_bytes(packed := gzip.compress(SHOP_TRACE.read_bytes()))
    flags = "--no-auto-symbol-paths", "--symbol-paths", f"nowhere,{SHOP_SYMBOLS}"
    assert cli("traceconv", "bundle", *flags, "t.gz", "b.tar").out == "Wrote b.tar.\n"
    with tarfile.open("b.tar") as bundle:
        assert bundle.getnames() == ["trace.perfetto", "symbols.pb"]
        assert bundle.extractfile("trace.perfetto").read() == packed
    assert heap_of("b.tar").stacks() == SHOP_STACKS


def test_decompress_packets(cli):
    plain = cli("traceconv", "decompress_packets", trace_of("compressed-zstd")).raw
    assert not any(packet.zstd_compressed_packets for packet in pb.Trace.FromString(plain).packet)
    assert heap_of(plain, SHOP_SYMBOLS).stacks() == SHOP_STACKS
    unchanged = cli("traceconv", "decompress_packets", SHOP_TRACE).raw
    assert pb.Trace.FromString(unchanged) == pb.Trace.FromString(SHOP_TRACE.read_bytes())
