import json
import os
import re
from pathlib import Path

import pytest

import tracesym
from tests.support import made
from tests.support.binaries import SOURCE, address_of
from tests.support.programs import llvm, program, run
from tests.support.wine import host_form


def linked(arch, *flags):
    """A library and its dSYM."""
    target, name = f"--target={arch}-apple-macos11", f"shapes-{arch}"
    run(
        llvm("clang++"),
        target,
        "-O2",
        "-g",
        "-fno-exceptions",
        *flags,
        "-c",
        SOURCE,
        "-o",
        f"{name}.o",
    )
    platform = "-platform_version", "macos", "11.0", "11.0", "-undefined", "dynamic_lookup"
    run(llvm("ld64.lld"), "-arch", arch, *platform, "-dylib", f"{name}.o", "-o", name)
    run(llvm("dsymutil"), name)
    return name


def uuid_of(path):
    return re.search(r"UUID: (\S+)", run(llvm("llvm-dwarfdump"), "--uuid", path).stdout)[1]


def code_addresses(path):
    listing = run(llvm("llvm-objdump"), "-h", path).stdout
    size, start = (int(it, 16) for it in re.search(r"__text +(\w+) (\w+)", listing).groups())
    return list(range(start, start + size, 4))


def llvms(path, vaddrs):
    command = llvm("llvm-symbolizer"), "--output-style=JSON", f"--obj={path}", *map(hex, vaddrs)
    return [
        [(line["FunctionName"], line["FileName"], line["Line"]) for line in reply["Symbol"]]
        for reply in json.loads(run(*command).stdout)
    ]


def ours(target, vaddrs, *symbols):
    frames = tracesym.addr(target, vaddrs, symbols).frames
    return [[line[:3] for line in frame.lines] for frame in frames]


@pytest.mark.parametrize(("arch", "flag"), [("arm64", "-gdwarf-4"), ("x86_64", "-gdwarf-5")])
def test_a_dsym_answers_as_llvm_does(arch, flag):
    vaddrs = code_addresses(path := linked(arch, flag))
    expected = llvms(path, vaddrs)
    assert max(map(len, expected)) > 1
    assert ours(f"{path}.dSYM", vaddrs) == ours(path, vaddrs) == expected


def test_each_build_in_a_universal_file_is_found_by_its_uuid():
    thin = [linked("arm64"), linked("x86_64")]
    dwarf_files = [f"{name}.dSYM/Contents/Resources/DWARF/{name}" for name in thin]
    run(llvm("llvm-lipo"), "-create", *dwarf_files, "-output", "both")
    for name in thin:
        vaddrs = code_addresses(name)
        assert ours(uuid_of(name), vaddrs, "both") == llvms(name, vaddrs)
    with pytest.raises(tracesym.UsageError, match=uuid_of(thin[1]).replace("-", "").lower()):
        ours("both", [0])


def test_a_stripped_function_does_not_get_its_neighbours_name():
    Path("two.c").write_text(
        "__attribute__((noinline)) static int hidden(int x) { return x * x; }\n"
        "int shown(int x) { return hidden(x) + 1; }\n"
    )
    run(llvm("clang"), "--target=arm64-apple-macos11", "-O1", "-c", "two.c")
    platform = "-platform_version", "macos", "11.0", "11.0"
    run(llvm("ld64.lld"), "-arch", "arm64", *platform, "-dylib", "two.o", "-o", "two")
    shown, hidden = address_of("_shown", "two"), address_of("_hidden", "two")
    assert shown < hidden
    assert ours("two", [shown, hidden]) == [[("shown", "", 0)], [("hidden", "", 0)]]
    run(llvm("llvm-strip"), "-x", "two")
    assert ours("two", [shown, hidden]) == [[("shown", "", 0)], []]


def test_a_traces_frames_count_from_the_start_of_the_image():
    Path("main.c").write_text("int main(void) {\n  return 0;\n}\n")
    run(llvm("clang"), "--target=arm64-apple-macos11", "-g", "-c", "main.c")
    platform = "-platform_version", "macos", "11.0", "11.0"
    run(llvm("ld64.lld"), "-arch", "arm64", *platform, "main.o", "-o", "app")
    run(llvm("dsymutil"), "app")
    vaddr, uuid = address_of("_main", "app"), bytes.fromhex(uuid_of("app").replace("-", ""))
    packet = made.interned({1: f"@{vaddr - (1 << 32)}"}, path="/app", build_id=uuid)
    result = tracesym.read(made.trace(packet, made.dump({1: 1})), "app.dSYM")
    ((_, (line,)),) = result.table.items()
    assert [[line[:3]]] == llvms("app", [vaddr])


def test_a_java_class_file_is_not_taken_for_a_universal_file():
    Path("A.class").write_bytes(b"\xca\xfe\xba\xbe\0\0\0\x3d" + bytes(99))
    with pytest.raises(tracesym.InputError, match="no symbol file"):
        ours("A.class", [0])


def test_go_compresses_its_dwarf():
    Path("m.go").write_text(
        "package main\n\n//go:noinline\nfunc work() { println() }\nfunc main() { work() }\n"
    )
    target = {"GOOS": "darwin", "GOARCH": "arm64", "GOCACHE": os.path.abspath("cache")}
    run(program("go"), "build", "-o", "app", "m.go", variables=target)
    assert "__zdebug_info" in run(llvm("llvm-objdump"), "-h", "app").stdout
    vaddr = int(
        re.search(r"(\w+) T main.work", run(program("go"), "tool", "nm", "app").stdout)[1], 16
    )
    assert ours("app", [vaddr]) == [[("main.work", host_form(Path("m.go").absolute()), 4)]]
