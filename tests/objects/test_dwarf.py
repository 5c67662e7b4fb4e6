import gc
import random
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from tests.support.binaries import address_of, addresses, build, builtin, oracle
from tests.support.data import ROOT, SHOP_SYMBOLS
from tests.support.programs import llvm, program, run
from tracesym import BuiltinSymbolizer, Library, Request
from tracesym.base.errors import MalformedError
from tracesym.base.threads import limited_to
from tracesym.core.sections import CompressedSection, decode_zlib
from tracesym.objects.elf.file import open_elf

TARGETS = ["aarch64", "armv7a", "thumbv7a", "i686", "x86_64", "riscv64"]
BUILDS = [
    *(f"clang --target={target}-linux-android -gdwarf-{v}" for target in TARGETS for v in (4, 5)),
    *(f"{compiler} -gdwarf-{v}" for compiler in ("clang", "gcc") for v in (2, 3)),
    *(f"gcc -gdwarf-{version}{lto}" for version in (4, 5) for lto in ("", " -flto")),
    "gcc -O0",
    "gcc -gz=zlib",
    "gcc -gdwarf64",
    "gcc -gdwarf-4 -fdebug-types-section",
    "clang -flto",
    "clang -gdwarf64",
    *(f"clang -mllvm -minimize-addr-in-v5={way}" for way in ("Form", "Ranges")),
    "clang -gline-tables-only",
    "clang -fdebug-types-section -ffunction-sections -fdebug-info-for-profiling",
    "clang -fdebug-compilation-dir=. -gdwarf-aranges",
    "clang -Wl,--compress-debug-sections=zstd",
]

TWO_INLINED_CALLS = """\
#define INLINED static inline __attribute__((always_inline))
INLINED int first_in_@(volatile int *p) { *p = 1; return *p * 3; }
INLINED int second_in_@(volatile int *p) { *p = 2; return *p * 5; }
int entry_of_@(volatile int *p) { int x = first_in_@(p); return x + second_in_@(p); }
"""


@pytest.mark.parametrize("command", BUILDS)
def test_answers_equal_llvm_symbolizers(command, monkeypatch):
    monkeypatch.setattr("tracesym.objects.dwarf._THREADED_FROM_BYTES", 0)
    library = build(*command.split())
    vaddrs = addresses(library)
    expected = oracle(library, vaddrs)
    assert builtin(library, vaddrs) == expected
    assert any(len(chain) == 3 for chain in expected)


@pytest.mark.parametrize("flag", ["--strip-debug", "--strip-all"])
@pytest.mark.parametrize("target", ["aarch64", "thumbv7a"])
def test_symbol_tables_without_dwarf(target, flag):
    library = build("clang", f"--target={target}-linux-android")
    run(llvm("llvm-objcopy"), flag, library)
    vaddrs = addresses(library)
    assert builtin(library, vaddrs) == (expected := oracle(library, vaddrs))
    assert "shapes::measure(int)" in {chain[0][0] for chain in expected if chain}


@pytest.mark.parametrize("compiler", ["clang", "gcc"])
@pytest.mark.parametrize("version", [4, 5])
def test_discarded_code_names_nothing(compiler, version):
    flags = f"-gdwarf-{version}", "-fvisibility=hidden", "-ffunction-sections", "-Wl,--gc-sections"
    library = build(compiler, *flags)
    chains = builtin(library, addresses(library))
    assert "entry" in {chain[-1][0] for chain in chains if chain}
    assert not [line for chain in chains for line in chain if "never" in line[0] or line[2] > 38]


def test_a_large_compressed_section_is_streamed(monkeypatch):
    monkeypatch.setattr("tracesym.core.sections._STREAMED_FROM_BYTES", 0)
    monkeypatch.setattr("tracesym.core.sections._INPUT_BYTES", 50)
    library = build("gcc", "-flto", "-gz=zlib")
    assert builtin(library, addresses(library)) == oracle(library, addresses(library))


def test_a_symbol_of_size_zero_ends_with_its_section():
    with open_elf(SHOP_SYMBOLS / "shop") as elf:
        starts = {header.name: header.vaddr for header in elf.headers}
    fini, plt = builtin(SHOP_SYMBOLS / "shop", [starts[".fini"] + 4, starts[".plt"] + 20])
    assert (fini[0][0], plt) == ("_fini", [])


def test_indirect_forms():
    """No compiler writes them, so this unit is assembled by hand."""
    library = build("clang", "-g0", ROOT / "tests/objects/source/indirect.s")
    vaddrs = addresses(library)
    assert builtin(library, vaddrs) == (expected := oracle(library, vaddrs))
    assert ("inlined_by_hand", "", 0, 9, 0) in [chain[0] for chain in expected if chain]


@pytest.mark.parametrize("code", [700, 1 << 14, 1 << 31])
def test_large_abbreviation_codes(code):
    source = (ROOT / "tests/objects/source/indirect.s").read_text()
    source = source.replace(".byte 3,", f".uleb128 {code}; .byte")
    Path("large.s").write_text(source.replace(".byte 3\n", f".uleb128 {code}\n"))
    library = build("clang", "-g0", "large.s")
    assert builtin(library, addresses(library)) == (expected := oracle(library, addresses(library)))
    assert "inlined_by_hand" in [chain[0][0] for chain in expected if chain]


def test_gnus_older_compression():
    """LLVM 19 no longer reads `.zdebug_info`, so it is asked about the file before."""
    library = build("gcc")
    expected = oracle(library, vaddrs := addresses(library))
    run(program("objcopy"), "--compress-debug-sections=zlib-gnu", library)
    assert b".zdebug_info" in library.read_bytes()
    assert builtin(library, vaddrs) == expected


@pytest.mark.parametrize(
    "stretches", [[range(9000)], [range(100, 700), range(5000, 5100)], [range(8000, 20_000)]]
)
def test_a_streamed_section_gives_its_bytes_whether_or_not_they_were_expected(
    monkeypatch, stretches
):
    monkeypatch.setattr("tracesym.core.sections._STREAMED_FROM_BYTES", 0)
    monkeypatch.setattr("tracesym.core.sections._OUTPUT_BYTES", 64)
    generator = random.Random(0)
    content = generator.randbytes(9000)
    for _ in range(30):
        section = CompressedSection(lambda: iter([zlib.compress(content)]), 9000, decode_zlib)
        with ThreadPoolExecutor(1) as thread:
            section.prefetch(thread, stretches)
        starts = [*generator.choices(generator.choice(stretches), k=4), generator.randrange(9500)]
        for start in sorted(starts):
            size = generator.randrange(200)
            assert section.read(start, size) == content[start : start + size]


def test_a_damaged_unit_lends_no_names_to_the_next():
    for name in "ab":
        Path(f"{name}.c").write_text(TWO_INLINED_CALLS.replace("@", name))
    run(program("gcc"), "-O0", "-g", "-shared", "-nostdlib", "-fPIC", "a.c", "b.c", "-o", "lib.so")
    start = address_of("entry_of_b", "lib.so")
    vaddrs, content = (
        list(range(address_of("entry_of_a", "lib.so"), start + 60)),
        Path("lib.so").read_bytes(),
    )
    expected = oracle(Path("lib.so"), vaddrs)[-60:]
    with open_elf(Path("lib.so")) as elf:
        strings, info = elf.section(".debug_str"), elf.section(".debug_info")
        name = strings.read(0, strings.size).index(b"second_in_a").to_bytes(4, "little")
        entries = info.read(0, info.size)
    damaged = entries.replace(name, b"\xff\xff\xff\0", 1)
    Path("bad.so").write_bytes(content.replace(entries, damaged))
    answers = builtin(Path("bad.so"), vaddrs)
    assert answers[-60:] == expected
    assert "first_in_b" in {chain[0][0] for chain in expected}
    assert "second_in_a" not in {line[0] for chain in answers for line in chain}


def test_a_file_of_one_symbol():
    Path("a.c").write_text("int only(void) { return 1; }")
    flags = "-shared", "-nostdlib", "-fPIC", "-s"
    run(program("gcc"), *flags, "a.c", "-o", "lib.so")
    start = int(run(llvm("llvm-nm"), "-D", "lib.so").stdout.split()[0], 16)
    before, within = builtin(Path("lib.so"), [start - 1, start])
    assert (before, within[0][0]) == ([], "only")


def test_a_section_that_is_cut_short_keeps_its_sound_part(monkeypatch):
    monkeypatch.setattr("tracesym.core.sections._STREAMED_FROM_BYTES", 0)
    content = random.Random(0).randbytes(9000)
    section = CompressedSection(lambda: iter([zlib.compress(content)[:5000]]), 9000, decode_zlib)
    with pytest.raises(MalformedError):
        section.read(100, 8000)
    assert section.read(200, 50) == content[200:250]


@pytest.mark.parametrize("stated_size", [0, 8999, 9001, 1 << 28])
def test_a_section_that_is_not_of_its_stated_size_is_damaged(stated_size):
    section = CompressedSection(
        lambda: iter([zlib.compress(bytes(9000))]), stated_size, decode_zlib
    )
    with pytest.raises(MalformedError, match="stated size"):
        section.cursor(0)


FOLDED_WITH_A_LOCAL_METHOD = """\
#define APART __attribute__((noinline))
int host(int x) {
  struct Local {
    APART static int twin(int y) { return y * 7 + 3; }
    APART static int other(int y) { return y ^ 99; }
  };
  return Local::twin(x) + Local::other(x);
}
APART int plain(int y) { return y * 7 + 3; }
int last(int x) { return plain(x) + host(x); }
"""


@pytest.mark.parametrize("is_reversed", [False, True])
def test_an_answer_does_not_depend_on_the_other_addresses(is_reversed):
    lines = FOLDED_WITH_A_LOCAL_METHOD.splitlines(keepends=True)
    Path("a.cc").write_text(
        "".join([lines[0], lines[8], *lines[1:8], lines[9]] if is_reversed else lines)
    )
    flags = (
        "-O1",
        "-g",
        "-ffunction-sections",
        "-fvisibility=hidden",
        "-shared",
        "-nostdlib",
        "-fPIC",
    )
    program("ld.gold")
    run(program("g++"), *flags, "-fuse-ld=gold", "-Wl,--icf=all", "a.cc", "-o", "lib.so")
    assert address_of("_Z5plaini", "lib.so") == address_of("_ZZ4hostiEN5Local4twinEi", "lib.so")
    vaddrs = addresses(library := Path("lib.so"))
    assert [builtin(library, [vaddr])[0] for vaddr in vaddrs] == builtin(library, vaddrs)


def test_an_inlined_call_that_overhangs_its_caller_gives_one_answer_in_any_batch():
    library = build("clang", "-g0", ROOT / "tests/objects/source/overhang.s")
    vaddrs = [address_of("host", library) + offset for offset in (13, 20)]
    within, beyond = builtin(library, vaddrs)
    assert [line[0] for line in within] == ["inner", "outer", "host"]
    assert [beyond] == builtin(library, vaddrs[1:])


@pytest.mark.skipif(not hasattr(psutil.Process, "memory_maps"), reason="macOS lists no mappings")
@pytest.mark.parametrize("threaded_from", [0, 1 << 30])
def test_a_damaged_unit_leaves_its_file_unmapped(monkeypatch, threaded_from):
    """Windows cannot replace a mapped file, so this must not wait for a garbage collection."""
    monkeypatch.setattr("tracesym.objects.dwarf._THREADED_FROM_BYTES", threaded_from)
    source = (ROOT / "tests/objects/source/overhang.s").read_text()
    Path("bad.s").write_text(source.replace("    .byte 4\n", "    .byte 9\n"))
    library = build("clang", "-g0", "bad.s")
    request = Request(Library("lib", b""), library, [address_of("host", library) + 13])
    gc.disable()
    try:
        with limited_to(2):
            assert "abbreviation 9" in BuiltinSymbolizer().resolve(request)[0].problem
        assert str(library.resolve()) not in [it.path for it in psutil.Process().memory_maps()]
    finally:
        gc.enable()
