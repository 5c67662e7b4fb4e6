import json
import os
import re
from pathlib import Path

import pytest

import tracesym
from tests.support import made
from tests.support.archives import zipped
from tests.support.binaries import recorded
from tests.support.data import SHOP, SHOP_SYMBOLS, SHOP_TRACE, case, shared, trace_of
from tests.support.pprof import Pprof
from tests.support.programs import program, run
from tracesym.objects.elf.file import open_elf


def build_id(path):
    with open_elf(path) as elf:
        return elf.build_id


def diagnosis(cli, trace, *flags):
    outcome = cli("doctor", trace, "--json", *flags)
    assert outcome.code == 0
    return json.loads(outcome.out)


@pytest.mark.parametrize(
    ("flags", "reason", "fix"),
    [
        ([], "no-file", "merged_native_libs"),
        (["-s", SHOP / "stripped"], "stripped", "debugSymbolLevel"),
        (["-s", case("cpp-gcc") / "symbols"], "other-build", "very build"),
    ],
)
def test_the_worst_library_comes_first_with_its_reason(cli, flags, reason, fix):
    worst = diagnosis(cli, SHOP_TRACE, *flags)["libraries"][0]
    assert (worst["path"], worst["reason"]) == ("/opt/demo/bin/shop", reason)
    assert fix in worst["fix"]
    text = cli("doctor", SHOP_TRACE, *flags).out
    assert text.index("app's") < text.index(fix) < text.index("System") < text.index("libc.so.6")


def test_the_wrong_builds_symbols_name_nothing_and_both_ids_are_shown(cli):
    wrong = case("cpp-gcc") / "symbols"
    outcome = cli("to-pprof", SHOP_TRACE, "-s", wrong, "-o", "-", discover=True)
    assert outcome.code == 4
    assert "main" not in Pprof(outcome.raw).by_function()
    assert build_id(wrong / "shop").hex() in outcome.err
    assert build_id(SHOP_SYMBOLS / "shop").hex() in outcome.err


def test_addresses_outside_the_code(cli):
    packet = made.interned({1: "@0x900000"}, build_id=build_id(SHOP_SYMBOLS / "shop"))
    Path("t").write_bytes(made.trace(packet, made.dump({1: 1})))
    assert diagnosis(cli, "t", "-s", SHOP_SYMBOLS)["libraries"][0]["reason"] == "outside-code"


def test_coverage_is_weighted_by_bytes_and_can_be_a_gate(cli):
    Path("t").write_bytes(made.trace(made.interned({1: "a b", 2: "a @1"}), made.dump({1: 1, 2: 3})))
    assert diagnosis(cli, "t")["coverage_percent"] == 62.5
    for command in ("doctor", "info", "symbolize", "to-pprof"):
        assert [cli(command, "t", "--min-coverage", bar).code for bar in ("62.5", "63%")] == [0, 1]


@pytest.mark.parametrize(
    ("name", "cause", "cure"),
    [
        ("ring-wrapped", "wrapped", "size_kb"),
        ("buffer-overrun", "overran", "shmem_size_bytes"),
        ("no-match", "no process matched", "process_cmdline"),
    ],
)
def test_recording_faults_are_not_taken_for_symbol_faults(cli, name, cause, cure):
    for said in (cli("doctor", trace_of(name)).out, cli("to-pprof", trace_of(name)).err):
        assert cause in said
        assert cure in said


def test_hundreds_of_system_libraries_make_a_short_summary(cli):
    packets = [made.interned({1: "@1"}, path="/data/app/x/libmine.so", build_id=b"mine")]
    for n in range(2, 300):
        path = f"/system/lib64/lib{n}.so"
        packets.append(made.interned({n: "@1"}, clear=False, path=path, build_id=b"%d" % n))
    Path("t").write_bytes(made.trace(*packets, made.dump({n: n for n in range(1, 300)})))
    summary, said = cli("to-pprof", "t").err, cli("doctor", "t").out
    assert len(summary.splitlines()) == 3 and "libmine.so" in summary
    assert len(said.splitlines()) < 30
    assert said.index("libmine.so") < said.index("lib299.so") < said.index("lib298.so")


def test_names_from_the_trace_make_safe_file_names(cli):
    names = ["../../up", "a/b", "a:b", "A_B", "c\\d"]
    dumps = [made.dump({1: 1}, heap_name=name) for name in names]
    Path("t").write_bytes(made.trace(made.interned({1: "a"}), *dumps))
    written = cli("to-pprof", "t", "-o", "out/").out.splitlines()
    assert sorted(map(Path, written)) == sorted(Path("out").iterdir())
    assert len({name.lower() for name in written}) == len(names)
    assert not [name for name in os.listdir("out") if ".." in name or ":" in name or "\\" in name]


@pytest.mark.parametrize(
    ("source", "advice"),
    [("linux.ftrace", "Add android.heapprofd"), ("linux.perf", "callstack_sampling is set")],
)
def test_a_trace_with_no_profile_says_what_to_configure(cli, source, advice):
    config = {"data_sources": [{"config": {"name": source}}]}
    Path("trace").write_bytes(made.trace(made.pb.TracePacket(trace_config=config)))
    assert advice in cli("doctor", "trace").out


def fix_for(path, build_id=b"id", **options):
    packet = made.interned({1: "@16"}, path=path, build_id=build_id)
    return tracesym.read(made.trace(packet, made.dump({1: 1})), **options).coverage.libraries[0].fix


@pytest.mark.parametrize(
    ("path", "advice"),
    [
        ("/data/app/x/lib/arm/libil2cpp.so", "Unity"),
        ("/data/app/x/base.apk!libflutter.so", "Flutter engine"),
        ("/data/app/x/base.apk!libapp.so", "--split-debug-info"),
        ("/vendor/lib/egl/libGLESv2_adreno.so", "only the vendor"),
        ("/usr/lib/libz.so", "distribution"),
    ],
)
def test_the_fix_fits_the_library(path, advice):
    assert advice in fix_for(path)
    assert "Gradle" not in fix_for(path)


def test_a_flag_that_was_given_is_not_advised(cli):
    assert "--match-by-name" not in cli("doctor", trace_of("awkward"), "--match-by-name").out
    assert "debuginfod" not in fix_for("/usr/lib/libz.so", debuginfod="file:///nowhere")


def test_anonymous_memory_takes_one_entry(cli):
    shown = cli("doctor", shared("public/android/sched-switch-cpu/trace.pftrace")).out
    assert "anonymous memory and 8 other regions: 143 addresses unnamed" in shown


def test_names_from_the_device_come_with_how_to_get_lines(cli):
    trace = shared("public/android/unity-heap/trace.pftrace")
    assert "libunity.so: named on the device" in cli("doctor", trace).out
    assert "No lines for libunity.so, libil2cpp.so" in cli("top", trace).err


def test_only_stripped_files_are_pointed_out(cli):
    assert (
        "is stripped, so it adds no lines"
        in cli("top", SHOP_TRACE, "-s", SHOP_SYMBOLS.with_name("stripped")).err
    )


def test_a_file_of_another_name_and_build_is_shown_beside_what_is_wanted(cli):
    Path("other").write_bytes(next(case("c-gcc").glob("symbols/*")).read_bytes())
    found = re.search(r"Build ID: (\w+)", run(program("readelf"), "-n", "other").stdout)[1]
    for shown in (
        cli("doctor", SHOP_TRACE, "-s", "other").out,
        cli("top", SHOP_TRACE, "-s", "other").err,
    ):
        assert f"other: it has build id {found}" in shown
        assert "466b4b1829114a28ba11ed370c7d6db93d01a2d9 for shop" in shown


def deflate64_zip():
    content = bytearray(zipped({"shop": b"x"}))
    content[8] = content[content.rfind(b"PK\x01\x02") + 10] = 9
    return content


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"7z\xbc\xaf\x27\x1c...", "not read: it is a 7z archive"),
        (deflate64_zip(), "not read: its zip uses Deflate64"),
        (b"notes", "it is no symbol file"),
    ],
)
def test_a_file_that_is_not_read_is_named(cli, content, said):
    Path("given").write_bytes(content)
    shown = cli("doctor", SHOP_TRACE, "-s", "given").out
    assert f"given: {said}" in shown
    assert "damaged" not in shown


def test_a_stripped_go_program_gets_gos_advice():
    Path("main.go").write_text("package main\nfunc main() {}\n")
    run(program("go"), "build", "-ldflags=-s -w -B 0x0102", "main.go")
    with open_elf(Path("main")) as elf:
        trace = recorded("main", elf.lowest_code_vaddr + 64, is_fixed=True)
    assert "without -s and -w" in tracesym.read(trace, "main").coverage.libraries[0].fix


def test_a_library_with_names_but_no_build_id_comes_with_how_to_get_lines(cli):
    packets = made.interned({1: "named"}, path="/data/app/libgame.so"), made.dump({1: 1})
    Path("t").write_bytes(made.trace(*packets))
    report = cli("doctor", "t").out
    assert all(words in report for words in ("without lines", "--build-id", "--match-by-name"))
