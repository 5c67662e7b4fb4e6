"""The names of a perf recording's JIT code, kernel, vDSO and files with no listed build id."""

import os
import re
import shutil
import struct
from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile

import tracesym
from tests.support import perf_data
from tests.support.live_perf import (
    codes_in,
    names_in,
    our_stacks,
    perfs_stacks,
    reads_this_machine,
    record,
)
from tests.support.perf_data import Recording, words
from tests.support.programs import llvm, program, run
from tracesym._proto.simpleperf_pb2 import FileFeature

CLOCKS = """\
#include <time.h>
#include <unistd.h>
void ask(void) { for (int i = 0; i < 300000; i++) { time(0); time(0); time(0); getppid(); } }
int main(void) { ask(); return 0; }
"""
SCRIPT = """\
function hot(n) {
  let sum = 0;
  for (let i = 0; i < n; i++) sum = (sum * 31 + i) | 0;
  return sum;
}
for (let i = 0; i < 2000; i++) hot(100000);
"""


def record_clocks(*flags, build_id="sha1"):
    Path("app.c").write_text(CLOCKS)
    run(program("gcc"), "-g", f"-Wl,--build-id={build_id}", "app.c", "-o", "app")
    record("-g", "-e", "cpu-clock", *flags, "./app")


@reads_this_machine
@pytest.mark.parametrize(
    ("flags", "build_id"), [((), "0x" + "ab" * 32), (("-z",), "sha1"), ((), "none")]
)
def test_a_recording_of_this_machine_needs_no_flag(flags, build_id):
    record_clocks(*flags, build_id=build_id)
    result = tracesym.read("perf.data", discover=True)
    ours, theirs = our_stacks(result), perfs_stacks()
    pairs = [pair for key in theirs for pair in zip(ours[key], theirs[key], strict=False)]
    assert {"main", "ask"} <= {name for (_, name), _ in pairs}
    assert {"time", "__vdso_time"} & {name for (_, name), _ in pairs}
    assert "no-build-ids" not in codes_in(result)
    assert not any(library.is_unverified for library in result.coverage.libraries)
    assert tracesym.merge(["perf.data"], discover=True, focus="^ask$").profile.total()
    in_kernel = [(our, name) for (_, our), (at, name) in pairs if at >> 63 and name != "[unknown]"]
    if not in_kernel:
        pytest.skip("perf may not see the kernel here")
    assert all(our == their for our, their in in_kernel)


def record_two_builds(script):
    for name in ("ask", "other"):
        Path("app.c").write_text(CLOCKS.replace("ask", name).replace("300000", "3000000"))
        run(program("gcc"), "-g", "-Wl,--build-id", "app.c", "-o", name)
    shutil.copy("ask", "app")
    record("-g", "-e", "cpu-clock:u", "-F", "200", "sh", "-c", script)


@reads_this_machine
def test_a_program_that_is_rebuilt_before_the_recording_is_copied_keeps_its_names(cli):
    record_two_builds("./app")
    shutil.copy("other", "new")
    os.replace("new", "app")
    shutil.copy("perf.data", "copy.data")
    assert " ask\n" in cli("top", "copy.data", "-n", "999", "-s", "ask").out


@reads_this_machine
@pytest.mark.parametrize("command", ["cp", "mv"])
def test_a_program_that_is_replaced_while_perf_records_gets_no_wrong_name(cli, command):
    record_two_builds(f"./app; {command} other app; sleep 0.2")
    outcome = cli("top", "perf.data", "-n", "999", "-s", "app", "--match-by-name")
    assert " other\n" not in outcome.out and "app changed after it was loaded" in outcome.err


@reads_this_machine
def test_a_file_that_changed_since_the_recording_is_not_used(cli):
    record_clocks("-z")
    assert " ask\n" in cli("top", "perf.data", "-s", "app", "-n", "999").out
    os.utime("perf.data", (0, Path("perf.data").stat().st_mtime - 60))
    outcome = cli("doctor", "perf.data", discover=True)
    assert "changed after it was loaded" in outcome.out and "-Wl,--build-id" not in outcome.out
    assert " ask\n" not in cli("top", "perf.data", "-n", "999", discover=True).out


@pytest.fixture
def record_node():
    """node writes its map to /tmp, whatever the working directory."""
    maps = []

    def recorded(*flags):
        Path("script.js").write_text(SCRIPT)
        record("-g", "-e", "cpu-clock:u", *flags[:-1], program("node"), flags[-1], "script.js")
        maps.append(Path(f"/tmp/perf-{tracesym.load('perf.data').processes[0].pid}.map"))
        return maps[-1]

    yield recorded
    for path in maps:
        path.unlink(missing_ok=True)


@reads_this_machine
def test_a_perf_map_gives_perfs_names(record_node, cli):
    perf_map = record_node("--perf-basic-prof")
    ours, theirs = our_stacks(tracesym.read("perf.data", discover=True)), perfs_stacks()
    pairs = [pair for key in theirs for pair in zip(ours[key], theirs[key], strict=False)]
    in_script = [(our, their) for (_, our), (_, their) in pairs if their.startswith("JS:")]
    assert sum(our == their for our, their in in_script) >= 0.99 * len(in_script) > 100
    same_lengths = sum(len(ours[key][:127]) == len(theirs[key]) for key in theirs)
    assert same_lengths >= 0.99 * len(theirs)

    shutil.copy(perf_map, ".")
    os.utime(perf_map, (0, 0))  # An earlier process had this pid.
    outcome = cli("top", "perf.data", discover=True)
    assert "JS:" not in outcome.out and "another process" in outcome.err
    assert "--perf-basic-prof" in cli("doctor", "perf.data").out
    for command in ("top", "-n", "1"), ("merge", "-o", "sum"):
        assert cli(command[0], "perf.data", *command[1:], "-s", perf_map.name).code == 0
    assert "hot" in cli("top", "sum", "-n", "1").out


@reads_this_machine
def test_a_jitdump_gives_the_line(record_node):
    record_node("-k", "mono", "--perf-prof")
    (row,) = tracesym.top(tracesym.read("perf.data", discover=True).profile(), "line").rows[:1]
    assert "hot" in row.name and row.name.endswith("script.js:3")


@pytest.mark.parametrize(
    ("target", "flag"),
    [("x86_64", "-fuse-ld=lld-19"), ("x86_64", "-Wl,-z,ibtplt"), ("aarch64", "-fuse-ld=lld-19")],
)
def test_stubs_have_objdumps_names(target, flag):
    Path("s.cc").write_text("int one(int), two(); int f() { return one(two()); }")
    flags = "-shared", "-fPIC", "-nostdlib", "-Wl,--build-id=0xab,-z,norelro"
    run(llvm("clang"), f"--target={target}-linux-gnu", flag, *flags, "s.cc", "-o", "s.so")
    objdump = program("objdump") if target == "x86_64" else llvm("llvm-objdump")
    listing = (
        run(objdump, "-d", "s.so").stdout.replace("_Z3onei", "one(int)").replace("_Z3twov", "two()")
    )
    stubs = re.findall(r"^(\w+) <([^>]*\)@plt)>:", listing, re.MULTILINE)
    with open("s.so", "rb") as file:
        (code,) = (it for it in ELFFile(file).iter_segments("PT_LOAD") if it["p_flags"] & 1)
    recording = Recording().build_id("/s.so", b"\xab")
    recording.map(
        0x7000000 + (code["p_vaddr"] & ~0xFFF), 0x1000, "/s.so", code["p_offset"] & ~0xFFF
    )
    for time, (address, _) in enumerate(stubs, 9):
        recording.sample(0x7000000 + int(address, 16) + 4, time=time)
    assert len(stubs) == 2
    assert names_in(tracesym.read(recording.content, "s.so")) == [[name] for _, name in stubs]


def jit_recording(**options):
    recording = Recording(**options).map(0x1000, 0x9000, "//anon")
    recording.map(0xA000, 0x1000, "/run/jit-7.dump")
    return recording.sample(0x1010, time=15).sample(0x1010, time=25).sample(0x2010, time=35).content


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_address_that_a_map_gives_to_two_functions_has_no_name(encoding):
    text = "2000 20 kept (a b)\r\n0x1000 0x20 old\r\n1008 20 new\r\n2000 20 kept (a b)\r\n20"
    Path("perf-7.map").write_bytes(text.encode(encoding))
    result = tracesym.read(jit_recording(), "perf-7.map")
    assert names_in(result) == [[""], [""], ["kept (a b)"]]
    assert codes_in(result) == ["jit-addresses-reused"] and not result.coverage.unused


def test_a_fork_has_its_parents_jit_names_until_it_calls_exec():
    recording = Recording().map(0x1000, 0x9000, "//anon").fork(8, 2).fork(9, 2).exec("new", 3, 9)
    Path("perf-7.map").write_text("1000 20 compiled\n")
    content = recording.sample(0x1010, pid=8, time=5).sample(0x1010, pid=9, time=6).content
    assert names_in(tracesym.read(content, [".", "perf-7.map"])) == [["compiled"], [""]]


def test_a_bpf_program_has_the_name_that_the_kernel_announced():
    start = 0xFFFFFFFFC0001000
    recording = Recording().add(17, 0, struct.pack("<QII8s", start, 64, 1, b"bpf_a"))
    assert names_in(tracesym.read(recording.sample(start + 8, misc=1).content)) == [["bpf_a"]]


def jitdump():
    def entry(kind, time, body):
        return struct.pack("<IIQ", kind, 16 + len(body), time) + body

    lines = words(0x1000, 2) + struct.pack("<QII2sQII2s", 0x1000, 4, 0, b"a", 0x1010, 5, 0, b"\xff")
    return b"".join([
        struct.pack("<6I2Q", 0x4A695444, 1, 40, 62, 0, 7, 0, 0),
        entry(0, 10, words(0, 0x1000, 0x1000, 0x20, 1) + b"old\0"),
        entry(2, 20, lines),
        entry(0, 20, words(0, 0x1000, 0x1000, 0x20, 2) + b"new\0"),
        entry(1, 30, words(0, 0x2000, 0x1000, 0x2000, 0x20, 2)),
        b"cut off",
    ])  # fmt: skip


def test_a_fork_has_its_own_jit_names_and_those_from_before_it_began():
    Path("jit-7.dump").write_bytes(jitdump())
    Path("perf-8.map").write_text("3000 20 own\n")
    recording = Recording(is_monotonic=True).map(0x1000, 0x9000, "//anon")
    recording.map(0x20000, 0x1000, "/a/jit-7.dump").fork(8, 15)
    content = recording.sample(0x1010, pid=8, time=40).sample(0x3010, pid=8, time=41).content
    assert names_in(tracesym.read(content, ".")) == [["old"], ["own"]]


@pytest.mark.parametrize(("is_monotonic", "names"), [(True, ["old", "new"]), (False, ["", ""])])
def test_a_jitdump_names_reused_addresses_if_the_clocks_agree(is_monotonic, names):
    Path("jit-7.dump").write_bytes(jitdump())
    result = tracesym.read(jit_recording(is_monotonic=is_monotonic), ".")
    assert [stack[0] for stack in names_in(result)] == [*names, "new"]
    assert result.trace.samples[0].callstack(2)[0][2:] == ("new", "a", 5)


KALLSYMS = """\
ffffffff81000000 T _text
ffffffff81000100 t schedule
ffffffff81000200 T {end}
ffffffffc0000000 t fan_spin\t[my_fan]
ffffffffc0005000 t moved\t[other]
"""


@pytest.mark.parametrize(
    ("text", "names", "codes"),
    [
        (KALLSYMS.format(end="_etext"), ["schedule", "fan_spin", ""], []),
        (KALLSYMS.format(end="_etext").replace("\n", "\r\n"), ["schedule", "fan_spin", ""], []),
        (KALLSYMS.format(end="longer"), ["", "", ""], ["side-file-unused"]),
        ("0000000000000000 T _text\n", ["", "", ""], ["side-file-unused"]),
    ],
)
def test_a_copy_of_kallsyms_is_used_only_where_it_fits(text, names, codes):
    kernel, modules = 0xFFFFFFFF85000000, 0xFFFFFFFFC0000000
    recording = Recording().map(kernel, 0x200, "[kernel.kallsyms]_text", kernel, in_kernel=True)
    recording.map(modules, 0x1000, "/lib/modules/my-fan.ko.xz", in_kernel=True)
    recording.map(modules + 0x4000, 0x2000, "[other]", in_kernel=True)
    for time, address in enumerate((kernel + 0x110, modules + 8, modules + 0x5008)):
        recording.sample(address, misc=1, time=time)
    Path("kallsyms.txt").write_bytes(text.encode())
    result = tracesym.read(recording.content, "kallsyms.txt")
    assert ([stack[0] for stack in names_in(result)], codes_in(result)) == (names, codes)


def test_simpleperfs_copy_of_a_perf_map_names_memory_that_it_lists_no_map_for():
    symbol = {"vaddr": 0x1000, "length": 0x20, "name": b"compiled"}
    file = FileFeature(path=b"perf-7.map", kind=4, symbols=[symbol]).SerializeToString()
    attr = struct.pack("<IIQQQQQ16x", 1, 64, 0, 1000, 7, 0, 0) + words(0, 0)
    data = perf_data.record(9, 2, struct.pack("<QIIQ", 0x1010, 7, 7, 1))
    start, features = 104 + len(attr), (1 << 132).to_bytes(32, "little")
    header = b"PERFILE2" + words(104, len(attr), 104, len(attr), start, len(data), 0, 0) + features
    table = words(start + len(data) + 16, len(file) + 4) + struct.pack("<I", len(file))
    assert names_in(tracesym.read(header + attr + data + table + file)) == [["compiled"]]
