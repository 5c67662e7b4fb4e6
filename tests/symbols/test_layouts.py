"""Files whose segments are not as the trace's mapping suggests."""

import shutil
from pathlib import Path

import pytest

import tracesym
from tests.support import made
from tests.support.binaries import address_of, addresses, build, oracle, recorded
from tests.support.programs import llvm, program, run

PADDED = "".join(f'void f{n}(void) {{ __asm__(".fill 4096, 1, 0x90"); }}\n' for n in range(4))


def name_in(trace, *symbols):
    (stack,) = made.totals(tracesym.read(trace, symbols).heap())
    return stack


@pytest.mark.parametrize("symbols", ["app", "app.debug"])
@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_a_program_that_was_patched_after_its_build(symbols, linker):
    Path("app.c").write_text(PADDED + "int main(void) { return 0; }")
    link = f"--ld-path={llvm('ld.lld') if linker == 'lld' else program('ld.bfd')}"
    run(llvm("clang"), link, "-g", "-no-pie", "-Wl,--build-id", "app.c", "-o", "app")
    run(program("objcopy"), "--only-keep-debug", "app", "app.debug")
    run(program("patchelf"), "--set-rpath", "/opt/lib" * 40, shutil.copy("app", "patched"))
    trace = recorded("patched", address_of("f1", "app") + 16, is_fixed=True)
    assert name_in(trace, symbols) == "f1"


@pytest.mark.parametrize("bias", [None, 0])
@pytest.mark.parametrize("order", [1, -1])
def test_two_code_segments_whatever_the_order_of_the_files(order, bias):
    Path("l.c").write_text(PADDED + '__attribute__((section("far"))) void away(void) {}')
    flags = "-g", "-shared", "-nostdlib", "-Wl,--build-id,--section-start=far=0x90000"
    run(program("gcc"), *flags, "l.c", "-o", "l.so")
    vaddr = address_of("away", "l.so")
    run(program("objcopy"), "--only-keep-debug", "l.so", "l.dbg")
    run(program("objcopy"), "--strip-all", "l.so")
    trace = recorded("l.so", vaddr, bias=bias)
    table = tracesym.read(trace, ["l.dbg", "l.so"][::order]).table
    assert [lines[0][::2][:2] for _, lines in table.items()] == [("away", 5)]


@pytest.mark.parametrize("flags", [[], ["--only-keep-debug"]])
def test_a_file_with_no_program_headers(flags):
    library = build("clang")
    vaddr = addresses(library)[50]
    run(llvm("llvm-objcopy"), *flags, library, "debug")
    content = bytearray(Path("debug").read_bytes())
    content[56:58] = bytes(2)
    Path("debug").write_bytes(content)
    expected = " ".join(line[0] for line in reversed(oracle(library, [vaddr])[0]))
    assert name_in(recorded(library, vaddr), "debug") == expected


def test_without_program_headers_a_wrong_bias_gives_no_name():
    Path("l.c").write_text(PADDED)
    flags = f"--ld-path={llvm('ld.lld')}", "-g", "-shared", "-nostdlib", "-Wl,--build-id"
    run(llvm("clang"), *flags, "l.c", "-o", "l.so")
    run(llvm("llvm-objcopy"), "--only-keep-debug", "l.so", "debug")
    content = bytearray(Path("debug").read_bytes())
    content[56:58] = bytes(2)
    Path("debug").write_bytes(content)
    assert name_in(recorded("l.so", address_of("f2", "l.so") + 16, bias=0), "debug")[0] == "@"
