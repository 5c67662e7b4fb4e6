"""One trace gives one profile and one coverage, whichever command makes them."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import tracesym
from tests.support import made
from tests.support.data import SHOP_SYMBOLS, SHOP_TRACE, case, trace_of
from tests.support.java import APK, MAP, java_trace
from tests.support.pprof import Pprof

EXECUTE = "_ZN3art11interpreter7ExecuteEPNS_6ThreadE"


def art_trace():
    """The interpreter, called from Java code."""
    java = made.interned({1: "a.b.c"}, path=APK)
    runtime = made.interned({2: EXECUTE}, clear=False, path="/apex/lib64/libart.so")
    runtime.interned_data.callstacks[0].frame_ids.insert(0, java.interned_data.frames[0].iid)
    return made.trace(java, runtime, made.dump({2: 5}))


@pytest.mark.parametrize(
    ("name", "choices"),
    [
        ("shop", {}),
        ("shop", {"names": "short"}),
        ("unstripped", {"names": "short", "annotations": False}),
        ("continuous", {"dump": 3, "since": 1}),
        ("continuous", {"end": 4.0}),
        ("named-heaps", {"heap": "demo.meshes"}),
        ("cpu-and-heap", {"kind": "heap"}),
        ("cpu-and-heap", {"kind": "cpu", "process": 20, "start": 0.5}),
        ("cpu", {"thread": 13, "event": "cpu-clock"}),
    ],
    ids=str,
)
def test_merging_one_trace_gives_its_profile(name, choices):
    symbols = [SHOP_SYMBOLS, *case(name).glob("symbols")]
    result = tracesym.read(trace_of(name), symbols)
    merged = tracesym.merge(trace_of(name), symbols, **choices)
    assert Pprof(merged.profile).stacks() == Pprof(result.profile(**choices)).stacks() != {}
    assert merged.coverage.percent == pytest.approx(result.coverage_of(**choices).percent)


def test_a_short_name_keeps_arts_suffix_on_every_path():
    Path("t").write_bytes(art_trace())
    Path("map").write_text(MAP)
    result = tracesym.read("t", mappings="map")
    tracesym.write_pprof(result.profile(), "full")
    for profile in (
        result.profile(names="short"),
        tracesym.select(result.profile(), names="short"),
        tracesym.read("full").heap(names="short"),
        tracesym.merge("t", mappings="map", names="short").profile,
        tracesym.merge("full", names="short").profile,
    ):
        expected = "com.x.Main.run [interp] art::interpreter::Execute [common-frame-interp]"
        assert made.totals(profile) == {expected: 5}


def test_a_symbol_file_does_not_undo_a_map_in_a_merge():
    class Obfuscated:
        def resolve(self, request):
            return [tracesym.Answer([tracesym.Line("a.b.c")])] * len(request.vaddrs)

    Path("t").write_bytes(java_trace("a.b.c", build_id=b"odex"))
    Path("map").write_text(MAP)
    merged = tracesym.merge("t", mappings="map", symbolizer=Obfuscated(), annotations=False)
    assert made.totals(merged.profile) == {"com.x.Main.run": 1}


@pytest.mark.parametrize(
    "command",
    [["to-pprof", "-o", "p"], ["merge", "-o", "m"], ["top"], ["leaks"], ["flamegraph"]],
    ids=lambda command: command[0],
)
def test_the_gate_judges_what_was_selected(cli, command):
    """The CPU samples are all named, and of the heap's frames 5 in 8, by weight."""
    packets = [made.interned({1: "a b", 2: "a @1"}), made.dump({1: 1, 2: 3}), made.sample(1)]
    Path("t").write_bytes(made.trace(made.CLOCKS, *packets))
    outcomes = [cli(*command, "t", "--kind", "heap", "--min-coverage", bar) for bar in (62, 63)]
    assert [outcome.code for outcome in outcomes] == [0, 1]
    assert set(re.findall(r"[\d.]+%", outcomes[1].err)) == {"62.5%", "63%"}
    assert cli("doctor", "t", "--min-coverage", 81).code == 0
    assert cli("to-pprof", "t", "--min-coverage", 63).code == 1


def test_the_library_speaks_of_arguments_and_the_command_of_flags(cli):
    result = tracesym.read(trace_of("cpu-and-heap"))
    with pytest.raises(tracesym.UsageError, match=r"kind='heap', heap='libc\.malloc'"):
        result.profile()
    with pytest.raises(tracesym.UsageError, match="kind must be one of heap, cpu"):
        result.profile(kind="hep")
    assert "--kind heap --heap libc.malloc" in cli("top", trace_of("cpu-and-heap")).err
    assert not [row.fix for row in result.coverage.libraries if re.search(r" -s\b| --\w", row.fix)]


def test_a_pprof_file_selects_as_a_trace_does():
    tracesym.write_pprof(tracesym.read(SHOP_TRACE).heap(), "heap")
    assert tracesym.read("heap").heap(process=15).total() == 193_331
    with pytest.raises(tracesym.UsageError, match="not a cpu one"):
        tracesym.read("heap").profile(kind="cpu")
    with pytest.raises(tracesym.UsageError, match="`dump` does not apply"):
        tracesym.read("heap").heap(dump=1)


def test_the_short_form_passes_a_strict_type_check():
    pytest.importorskip("mypy")
    Path("script.py").write_text(
        "import tracesym\n"
        "total: int = tracesym.read('t').heap(process=1).total()\n"
        "wrong: str = tracesym.read('t').profile(kind='cpu').total()\n"
    )
    checked = subprocess.run(
        [sys.executable, "-m", "mypy", "--strict", "script.py"], capture_output=True, text=True
    )
    assert re.findall(r"^\S+:(\d+): error", checked.stdout, re.M) == ["3"]
