import re
from pathlib import Path

import pytest

from tests.support.data import ROOT, SHOP_SYMBOLS, case, shared, trace_of
from tests.support.programs import llvm, run
from tracesym.autofdo.counts import parse_counts
from tracesym.objects.elf.file import open_elf

SPIN = case("cpu") / "symbols/spin"
SOURCE = """\
__attribute__((noinline)) static int leaf(int x) { return x + 1; }
static inline __attribute__((always_inline)) int helper(int x) {
  return leaf(x);
}
int top(int x) {
  int y = helper(x);
  return y;
}
"""


def compile_small(*flags):
    Path("small.c").write_text(SOURCE)
    target = "--target=aarch64-linux-android", f"--ld-path={llvm('ld.lld')}", "-Wl,--build-id"
    run(llvm("clang"), *target, "-O0", "-shared", "-nostdlib", *flags, "small.c", "-o", "small.so")


def test_clang_applies_spins_samples_to_its_hot_lines(cli):
    assert cli("to-autofdo", trace_of("cpu"), "--binary", SPIN).out == "spin.prof\n"
    shown = run(llvm("llvm-profdata"), "show", "--sample", "spin.prof").stdout
    assert "Function: _ZN4spin5HeavyEv: 137," in shown
    flags = "-O2", "-g", "-c", "-fprofile-sample-use=spin.prof", "-Rpass-analysis=sample-profile"
    remarks = run(llvm("clang++"), *flags, ROOT / "examples/cpu/src/spin.cc").stderr
    assert {"13", "18"} & set(re.findall(r"spin\.cc:(\d+):\d+: remark: Applied [1-9]", remarks))


def test_autofdos_own_text_gives_the_same_profile(cli):
    cli("to-autofdo", trace_of("cpu"), "--binary", SPIN, "--format", "autofdo", "-o", "counts")
    assert Path("counts").read_text("utf-8").startswith("0\n")
    direct, indirect = (
        cli("to-autofdo", x, "--binary", SPIN, "-o", "-").out for x in (trace_of("cpu"), "counts")
    )
    assert indirect == direct


def test_ranges_and_branches_against_the_disassembly(cli):
    compile_small("-g")
    listing = run(llvm("llvm-objdump"), "-d", "-l", "-p", "--no-show-raw-insn", "small.so").stdout
    offset, vaddr = (
        int(n, 16) for n in re.search(r"off +(\w+) vaddr (\w+).*\n.*r-x", listing).groups()
    )
    code, line = [], 0
    for text in listing.splitlines():
        if match := re.match(r"; .*small\.c:(\d+)", text):
            line = int(match[1])
        elif match := re.match(r" +([0-9a-f]+):\s+(\w+)", text):
            code.append((int(match[1], 16) - vaddr + offset, match[2], line))
    top, leaf = ([each for each in code if (each[2] == 1) == is_leaf] for is_leaf in (False, True))
    call = next(at for at, mnemonic, _ in top if mnemonic == "bl")
    # top runs 7 times and calls leaf each time. Every byte of a range counts.
    ranges = [(top[0][0], call + 3), (call + 4, top[-1][0] + 3), (leaf[0][0], leaf[-1][0] + 3)]
    branches = f"2\n{call:x}->{leaf[0][0]:x}:7\n{leaf[-1][0]:x}->{call + 4:x}:7\n"
    Path("counts").write_text(
        "3\n" + "".join(f"{a:x}-{b:x}:7\n" for a, b in ranges) + "0\n" + branches
    )
    inlined = sum(line == 3 for _, _, line in top)
    assert cli("to-autofdo", "counts", "--binary", "small.so", "-o", "-").out.splitlines() == [
        f"top:{28 * len(top)}:0",
        *(" 0: 7", " 1: 7", " 2: 7"),
        f" 1: helper:{28 * inlined}",
        "  1: 7 leaf:7",
        f"leaf:{28 * len(leaf)}:7",
        " 0: 7",
    ]


@pytest.mark.parametrize("flag", ["-g0", "-gline-tables-only"])
def test_too_little_debug_information_is_refused_with_the_flags(cli, flag):
    compile_small(flag)
    Path("counts").write_text(
        "200\n" + "".join(f"{at:x}-{at + 3:x}:9\n" for at in range(0x200, 0x520, 4)) + "0\n0\n"
    )
    outcome = cli("to-autofdo", "counts", "--binary", "small.so")
    assert outcome.code == 3
    assert "-fdebug-info-for-profiling" in outcome.err


def test_another_build_is_refused(cli):
    Path("counts").write_text("0\n1\n1000:50\n0\n// build_id: 0x0102\n// /data/spin\n")
    for source in ("counts", trace_of("cpu")):
        outcome = cli("to-autofdo", source, "--binary", SHOP_SYMBOLS / "shop")
        assert outcome.code == 3
        assert "has build id 466b" in outcome.err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("2\n10-20:1\n0\n0\n", "line 3"),
        ("0\n0\n", "ends where"),
        ("0\n0\n0\n1->2:3\n", "line 4: more"),
    ],
)
def test_bad_counts_name_the_line(cli, text, message):
    Path("counts").write_text(text)
    assert message in cli("to-autofdo", "counts", "--binary", SPIN).err


@pytest.mark.parametrize(
    ("name", "sizes"),
    [("etm_perf_inject.txt", [10, 0, 9]), ("test_kernel_module.textprof", [340, 0, 297])],
)
def test_real_counts_parse(name, sizes):
    (counts,) = parse_counts(shared(f"public/autofdo/{name}").read_text("utf-8"), name)
    assert list(map(len, counts.sections)) == sizes


def every_byte_counted():
    with open_elf(Path("small.so")) as elf:
        (text,) = [header for header in elf.headers if header.name == ".text"]
    offsets = range(text.file_offset, text.file_offset + text.size)
    Path("counts").write_text(
        f"0\n{len(offsets)}\n" + "".join(f"{at:x}:9\n" for at in offsets) + "0\n"
    )


@pytest.mark.parametrize(
    "flag", ["-fpseudo-probe-for-profiling", "-mllvm -enable-fs-discriminator"]
)
def test_builds_whose_discriminators_mean_something_else_are_refused(cli, flag):
    Path("loop.c").write_text("void spin(volatile int *n) { while (*n) if (*n & 1) --*n; }")
    compile_small("-g", "-O2", "-fPIC", "-fdebug-info-for-profiling", "loop.c", *flag.split())
    every_byte_counted()
    outcome = cli("to-autofdo", "counts", "--binary", "small.so")
    assert outcome.code == 3
    assert flag in outcome.err


def test_a_function_under_cfi_goes_by_the_name_that_clang_looks_for(cli):
    Path("pointer.c").write_text("int top(int); int (*p)(int) = top; int call() { return p(1); }")
    flags = "-flto", "-fsanitize=cfi-icall", "-fno-sanitize-ignorelist", "-fPIC", "pointer.c"
    compile_small("-g", *flags)
    assert " top.cfi" in run(llvm("llvm-nm"), "small.so").stdout
    every_byte_counted()
    profile = cli("to-autofdo", "counts", "--binary", "small.so", "-o", "-").out
    assert re.search(r"^top:\d", profile, re.M)
    assert ".cfi" not in profile
