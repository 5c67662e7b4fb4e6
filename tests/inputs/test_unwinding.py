"""Unwinding raw stacks, against `perf script` on x86-64 and a program's known calls on arm64."""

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
from tests.support.perf_data import USER, Recording, words
from tests.support.programs import execute, llvm, program, run

CUT = "[truncated]"
WORK = """\
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>
#define FUNCTION __attribute__((noinline)) static
volatile long sink;
FUNCTION void leaf(int n) { for (int i = 0; i < n; i++) sink += i; }
FUNCTION int compare(const void *a, const void *b) { leaf(40); return *(char *)a - *(char *)b; }
FUNCTION void sorts(void) { char text[200] = "unsorted"; qsort(text, 200, 1, compare); sink++; }
FUNCTION void realigns(int n) {
  __attribute__((aligned(64))) volatile char wide[64];
  volatile char *more = (char *)alloca(n);
  more[0] = wide[0] = 1; leaf(30000); sink += more[0];
}
FUNCTION void deep(int n) { volatile char b[512]; b[0] = n; n ? deep(n - 1) : leaf(9000); sink++; }
FUNCTION void handler(int) { leaf(90000); sink++; }
FUNCTION void *work(void *) {
  for (int i = 0; i < 1500; i++) { sorts(); realigns(i % 99 + 1); deep(i % 2 ? 3 : 30); }
  return 0;
}
int main() {
  signal(SIGALRM, handler); ualarm(3000, 3000);
  pthread_t thread; pthread_create(&thread, 0, work, 0); work(0); return pthread_join(thread, 0);
}
"""


def record_work(compiler, *flags, how="dwarf", recording=()):
    Path("work.c").write_text(WORK)
    run(
        program(compiler),
        "-g",
        "-O2",
        "-w",
        "-pthread",
        "-Wl,--build-id",
        *flags,
        "work.c",
        "-o",
        "work",
    )
    record("-e", "cpu-clock:u", "-F", "2000", "--call-graph", how, *recording, "./work")


@reads_this_machine
@pytest.mark.parametrize(
    ("compiler", "flags", "how", "recording"),
    [
        ("gcc", ["-fomit-frame-pointer"], "dwarf", []),
        ("g++", ["-fno-omit-frame-pointer", "-no-pie"], "dwarf", ["-z"]),
        ("g++", ["-fno-omit-frame-pointer"], "fp", []),
    ],
)
def test_stacks_are_those_of_perf_script(compiler, flags, how, recording):
    record_work(compiler, *flags, how=how, recording=recording)
    result = tracesym.read("perf.data", discover=True)
    ours, theirs = our_stacks(result), perfs_stacks()

    def agree(one, other):
        """perf prints a return address, or the address before it, and -1 where a stack is cut."""
        pairs = zip(one, other, strict=False)
        near = (name == CUT or (a - b + 1) % 0x1000 <= 2 for (a, name), (b, _) in pairs)
        return len(one) == len(other) and all(near)

    assert sum(agree(ours[key], theirs[key]) for key in theirs) >= 0.99 * len(theirs) > 100
    if how == "dwarf":
        paths = [";".join(stack) for stack in names_in(result)]
        assert any("handler" in path and ";main;" in path for path in paths)
        assert {path.endswith(CUT) for path in paths if path.count("deep") > 12} == {True}
        assert "stack-copy-short" in codes_in(result)


@reads_this_machine
def test_a_missing_file_is_named_and_merge_unwinds_too(cli):
    record_work("gcc", recording=["--buildid-mmap"])
    notices = {it.code: it for it in tracesym.read("perf.data", "work").trace.notices}
    assert "libc.so.6" in notices["unwind-tables-missing"].message
    shutil.copy("perf.data", "second.data")
    cli("merge", "perf.data", "second.data", "-o", "sum", "-j", "2", discover=True)
    assert "main;work;sorts" in cli("to-folded", "sum", "-o", "-").out
    assert [notice.code for notice in tracesym.load("perf.data").notices] == ["not-unwound"]


ARM64 = r"""
#define FUNCTION __attribute__((noinline))
__asm__(
  ".text\n .type dump,%function\n dump: .cfi_startproc\n"
  " adrp x9, registers\n add x9, x9, :lo12:registers\n stp x19, x20, [x9, 152]\n"
  " stp x29, x30, [x9, 232]\n mov x1, sp\n adr x10, .\n stp x1, x10, [x9, 248]\n"
  " mov x8, 64\n mov x0, 1\n mov x1, x9\n mov x2, 264\n svc 0\n"
  " mov x0, 1\n mov x1, sp\n mov x2, 8192\n svc 0\n ret\n .cfi_endproc\n .size dump, .-dump\n"
  ".type restorer,%function\n restorer: mov x8, 139\n svc 0\n .size restorer, .-restorer\n"
  ".globl _start\n .type _start,%function\n _start: .cfi_startproc\n .cfi_undefined x30\n"
  " mov x29, 0\n sub sp, sp, 8192\n bl outer\n mov x8, 93\n mov x0, 0\n svc 0\n"
  " .cfi_endproc\n .size _start, .-_start\n");
long registers[33];
volatile long sink;
void dump(void), restorer(void);
static inline long call(long number, long a, long b, long c, long d) {
  register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b;
  register long x2 __asm__("x2") = c, x3 __asm__("x3") = d;
  __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3) : "memory");
  return x0;
}
FUNCTION void handler(void) { dump(); sink++; }
FUNCTION void interrupted(void) { call(129, call(172, 0, 0, 0, 0), 10, 0, 0); sink++; }
FUNCTION void sized(int n) { volatile char some[n]; some[0] = 1; dump(); interrupted(); sink++; }
FUNCTION void outer(void) {
  volatile long action[4] = {(long)handler, 0x04000000, (long)restorer, 0};
  call(134, 10, (long)action, 0, 8); sized(sink + 40); sink++;
}
"""
CALLS = ["dump", "sized", "outer", "_start"]
IN_HANDLER = ["dump", "handler", "restorer", "interrupted", *CALLS[1:]]


def arm64_samples(*flags):
    Path("arm.c").write_text(ARM64)
    target = "--target=aarch64-linux-gnu", "-nostdlib", "-static", "-fuse-ld=lld-19"
    run(
        llvm("clang"),
        *target,
        "-O1",
        "-g",
        "-Wl,--build-id=0xabcdef01",
        *flags,
        "arm.c",
        "-o",
        "arm",
    )
    written = execute(program("qemu-aarch64"), "-cpu", "max", "./arm").stdout
    assert len(written) == 2 * (264 + 8192)
    return [(written[at : at + 264], written[at + 264 :][:8192]) for at in (0, 264 + 8192)]


def arm64_recording(fields, registers):
    recording = Recording(fields, registers=registers).feature(perf_data.ARCHITECTURE, "aarch64")
    with Path("arm").open("rb") as file:
        for load in ELFFile(file).iter_segments("PT_LOAD"):
            slack = load["p_vaddr"] % 0x1000
            place = load["p_vaddr"] - slack, load["p_memsz"] + slack
            if load["p_flags"] & 1:
                recording.map(*place, "/arm", load["p_offset"] - slack)
    return recording.build_id("/arm", bytes.fromhex("abcdef01"))


def unwound(samples, symbols="arm", valid=8192):
    recording = arm64_recording(perf_data.REGISTERS | perf_data.STACK, 2**33 - 1)
    for time, (registers, stack) in enumerate(samples, 9):
        raw = words(2) + registers + words(8192) + stack + words(valid)
        recording.sample(struct.unpack("<33Q", registers)[32], more=raw, time=time)
    return tracesym.read(recording.content, symbols)


@pytest.mark.parametrize(
    "flags",
    [
        "-fomit-frame-pointer",
        "-march=armv8.3-a -mbranch-protection=pac-ret",
        "-fomit-frame-pointer -fno-unwind-tables -fno-asynchronous-unwind-tables",
    ],
)
def test_arm64_through_a_signal_with_signed_addresses_or_debug_frame(flags):
    result = unwound(arm64_samples(*flags.split()))
    assert (names_in(result), codes_in(result)) == ([CALLS, IN_HANDLER], [])


def test_a_short_copy_is_marked():
    result = unwound(arm64_samples(), valid=512)
    assert names_in(result) == [CALLS, [*IN_HANDLER[:3], CUT]]
    assert codes_in(result) == ["stack-copy-short"]


def test_the_frame_pointer_is_followed_where_there_is_no_table():
    samples = arm64_samples("-g0", "-fno-unwind-tables", "-fno-asynchronous-unwind-tables")
    assert names_in(unwound(samples))[0] == CALLS


def test_a_damaged_table_costs_only_the_stacks_that_need_it():
    samples = arm64_samples()
    with Path("arm").open("rb+") as file:
        elf = ELFFile(file)
        (handler,) = elf.get_section_by_name(".symtab").get_symbol_by_name("handler")
        entries = (
            it for it in elf.get_dwarf_info().EH_CFI_entries() if hasattr(it, "lsda_pointer")
        )
        (fde,) = (it for it in entries if it["initial_location"] == handler["st_value"])
        file.seek(elf.get_section_by_name(".eh_frame")["sh_offset"] + fde.offset + 17)
        file.write(b"\x3f")
    result = unwound(samples)
    assert names_in(result) == [CALLS, ["dump", "handler", CUT]]
    assert codes_in(result) == ["unwind-tables-damaged"]


def test_an_arm64_leafs_caller_comes_from_the_link_register():
    registers, stack = arm64_samples()[0]
    fp, link, sp, pc = struct.unpack("<33Q", registers)[29:]
    (into_outer,) = struct.unpack_from("<Q", stack, fp - sp + 8)
    recording = arm64_recording(perf_data.REGISTERS, 1 << 30)
    recording.sample(pc, [USER, pc, into_outer], words(2, link), time=9)
    recording.sample(link, [USER, link, into_outer], words(2, link), time=10)
    in_kernel = [perf_data.KERNEL, 2**64 - 2**30, USER, pc, into_outer]
    recording.sample(in_kernel[1], in_kernel, words(2, link), misc=1, time=11)
    expected = [CALLS[:3], CALLS[1:3], ["", *CALLS[:3]]]
    assert names_in(tracesym.read(recording.content, "arm")) == expected


def test_a_zero_frame_pointer_in_generated_code_is_no_root():
    recording = Recording(perf_data.REGISTERS | perf_data.STACK, registers=0x1C0)
    recording.feature(perf_data.ARCHITECTURE, "x86_64").map(0x1000, 0x1000, "//anon")
    recording.sample(0x1800, more=words(2, 0, 0x7000, 0x1800, 16, 0, 0, 16))
    assert names_in(tracesym.read(recording.content)) == [["", CUT]]


GO = """\
package main
var kept [9000][]byte
func main() { for i := 0; i < 3000000; i++ { kept[i%9000] = make([]byte, 500) } }
"""


@reads_this_machine
def test_a_go_stack_ends_where_go_switches_stacks():
    Path("main.go").write_text(GO)
    run(
        program("go"),
        "build",
        "-o",
        "app",
        "main.go",
        variables={"GOCACHE": str(Path("go").absolute())},
    )
    record("-e", "cpu-clock:u", "--call-graph", "dwarf", "./app")
    stacks = names_in(result := tracesym.read("perf.data", discover=True))
    assert "stack-switched" in codes_in(result)
    switches = [
        (it, at)
        for it in stacks
        for at, name in enumerate(it)
        if name.startswith("runtime.systemstack")
    ]
    assert {tuple(stack[at + 1 :]) for stack, at in switches} == {(CUT,)}


@reads_this_machine
def test_code_without_frame_pointers_is_pointed_out():
    record_work("gcc", "-fomit-frame-pointer", how="fp")
    assert "shallow-stacks" in codes_in(tracesym.read("perf.data"))
