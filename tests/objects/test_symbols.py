"""Where a symbol table would give a believable, wrong name."""

from pathlib import Path

import pytest

import tracesym
from tests.support.binaries import address_of, recorded
from tests.support.programs import both_symbolizers, llvm, program, run
from tracesym.objects.build_id import breakpad_id
from tracesym.objects.elf.file import open_elf

STUB = """
__asm__(".text\\n.globl stub\\nstub: ret\\n");
__attribute__((visibility("hidden"))) int hidden(int x) { return x * 3; }
int exported(int x) { return hidden(x); }
"""


def link(*flags, **sources):
    for name, text in sources.items():
        Path(f"{name}.c").write_text(text)
    common = f"--ld-path={llvm('ld.lld')}", "-fPIC", "-shared", "-nostdlib", "-Wl,--build-id"
    run(llvm("clang"), *common, *flags, *(f"{name}.c" for name in sources), "-o", "l.so")


def lines_at(vaddr, symbols="l.so", symbolizer="builtin"):
    result = tracesym.read(recorded("l.so", vaddr), symbols, symbolizer=symbolizer)
    return [
        (line.function, Path(line.file).name) for line in result.table.get(*result.trace.frames)
    ]


@both_symbolizers
@pytest.mark.parametrize("strip", ["--strip-all", "--discard-all"])
def test_a_stub_of_no_size_does_not_name_the_hidden_code_after_it(symbolizer, strip):
    link(stub=STUB)
    stub, hidden = address_of("stub", "l.so"), address_of("hidden", "l.so")
    run(program("strip"), "--strip-debug", strip, "l.so")
    assert lines_at(stub, symbolizer=symbolizer) == [("stub", "")]
    assert lines_at(hidden + 2, symbolizer=symbolizer) == []


@pytest.mark.parametrize("flag", ["-Wl,-x", "-g0"])
def test_a_stub_does_not_name_static_code_where_only_file_symbols_are_left(flag):
    source = STUB.replace('__attribute__((visibility("hidden")))', "__attribute__((used)) static")
    link(stub=source)
    stub, hidden = address_of("stub", "l.so"), address_of("hidden", "l.so")
    link(flag, stub=source)
    run(llvm("llvm-strip"), "-x", "l.so")
    assert lines_at(stub) == [("stub", "")]
    assert lines_at(hidden + 2) == []


@both_symbolizers
@pytest.mark.parametrize("flag", ["-g", "-g0"])
def test_a_label_does_not_name_its_function(symbolizer, flag):
    link(flag, spin='void spin(void) { __asm__("nop\\nretry: nop\\nnop"); }')
    ((name, _),) = lines_at(address_of("retry", "l.so") + 1, symbolizer=symbolizer)
    assert name == "spin"


@both_symbolizers
@pytest.mark.parametrize("has_entries", [True, False])
def test_folded_functions_without_linkage_names(symbolizer, has_entries):
    """With line tables only, a function has an entry only if something was inlined into it."""
    body = "times(x) + 1" if has_entries else "x * 7"
    helper = "static int times(int x) { return x * 7; }\n"
    sources = {
        kind: f"{helper}int {kind}_buffer(int x) {{ return {body}; }}"
        for kind in ("audio", "video")
    }
    link("-xc++", "-gline-tables-only", "-O2", "-ffunction-sections", "-Wl,--icf=all", **sources)
    *_, (name, file) = lines_at(address_of("_Z12video_bufferi", "l.so"), symbolizer=symbolizer)
    assert name == file.replace(".c", "_buffer(int)") if has_entries else not file


@both_symbolizers
def test_a_folded_function_has_a_name_and_a_file_that_belong_together(symbolizer):
    sources = {kind: f"int {kind}_buffer(int x) {{ return x * 7; }}" for kind in ("audio", "video")}
    link("-g", "-O2", "-ffunction-sections", "-Wl,--icf=all", **sources)
    vaddr = address_of("video_buffer", "l.so")
    assert address_of("audio_buffer", "l.so") == vaddr
    ((name, file),) = lines_at(vaddr, symbolizer=symbolizer)
    assert name == file.replace(".c", "_buffer")


def write_breakpad(*records):
    with open_elf(Path("l.so")) as elf:
        module = f"MODULE Linux x86_64 {breakpad_id(elf.build_id).decode()} l.so"
    Path("l.sym").write_text("\n".join([module, *records, ""]))


@pytest.mark.parametrize("order", [1, -1])
def test_a_symbol_table_outranks_public_records(order):
    link(stub=STUB)
    write_breakpad(f"PUBLIC {address_of('stub', 'l.so'):x} 0 stub")
    assert lines_at(address_of("hidden", "l.so"), ["l.sym", "l.so"][::order])[0][0] == "hidden"


def test_a_public_record_ends_where_another_function_starts():
    link(stub=STUB)
    stub, hidden = address_of("stub", "l.so"), address_of("hidden", "l.so")
    write_breakpad(f"PUBLIC {stub:x} 0 stub", f"STACK CFI INIT {hidden:x} 8 .cfa: $rsp 8 +")
    assert [lines_at(vaddr, "l.sym") for vaddr in (stub, hidden)] == [[("stub", "")], []]


@pytest.mark.parametrize("number", [-376, 4294966920])
def test_a_nonsense_line_in_a_breakpad_file_is_no_line(number):
    link(stub=STUB)
    at = address_of("hidden", "l.so")
    inline = f"INLINE 0 {number} 0 0 {at:x} 8"
    write_breakpad(
        "FILE 0 a.c", "INLINE_ORIGIN 0 g", f"FUNC {at:x} 8 0 f", inline, f"{at:x} 8 {number} 0"
    )
    result = tracesym.read(recorded("l.so", at), "l.sym")
    assert [line[:3] for line in result.table.get(*result.trace.frames)] == [
        ("g", "a.c", 0),
        ("f", "a.c", 0),
    ]
