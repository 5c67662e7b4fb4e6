"""Another producer's pprof file means what it means to pprof."""

import io
import random
import re
from dataclasses import replace
from pathlib import Path

import pytest

import tracesym
from tests.support import made
from tests.support.binaries import address_of, build
from tests.support.data import case, folders_with, trace_of
from tests.support.pprof import Pprof, go_pprof
from tests.support.programs import llvm, run
from tracesym.objects.elf.file import open_elf

BASE = 0x7F44_0000_0000
NAMES = (
    "main",
    "run(int)",
    "drop_a",
    "drop_b(char)",
    ".drop_c",
    "drop_kept",
    "drop::operator()(int)",
)


def built(stacks, types=(("samples", "count"),), **fields):
    """Each stack is a list of locations, leaf first, and each location a list of names."""
    builder = tracesym.ProfileBuilder(types)
    for stack in stacks:
        lines = ([(builder.add_function(n, system_name=n), 1) for n in names] for names in stack)
        builder.add_sample(map(builder.add_location, lines), [3] * len(types))
    tracesym.write_pprof(replace(builder.build(), **fields), "p.pb.gz")
    return tracesym.read("p.pb.gz")


def pprofs_stacks(path):
    go_pprof("-symbolize=none", "-proto", "-output", "seen.pb.gz", path)
    return Pprof("seen.pb.gz").stacks()


@pytest.mark.parametrize("seed", range(3))
def test_drop_frames_cuts_where_pprof_cuts(seed):
    generator = random.Random(seed)
    stacks = [
        [generator.sample(NAMES, generator.randint(1, 2)) for _ in range(generator.randint(1, 5))]
        for _ in range(60)
    ]
    profile = built(
        stacks, drop_frames=r"drop_[[:alpha:]]+|drop::operator\(\)", keep_frames=".*kept"
    )
    assert Pprof(profile).stacks() == pprofs_stacks("p.pb.gz")
    assert Pprof(tracesym.merge(["p.pb.gz"]).profile).stacks() == pprofs_stacks("p.pb.gz")


def test_a_drop_frames_that_cannot_be_read_is_reported():
    profile = built([[["f"], ["main"]]], drop_frames="f(")
    assert (made.totals(profile), profile.notices[0].code) == ({"main f": 3}, "drop-frames-unread")


def test_mangled_names_are_demangled_before_frames_are_dropped():
    stacks = [[["_ZN4shop4Cart3AddEi"], ["__ZN4shop3RunEv"]], [["_ZN4shop4SkipEv"], ["__main"]]]
    profile = built(stacks, drop_frames="shop::Skip").profile(names="short")
    shown = re.findall(r"% +(\S+)$", go_pprof("-top", "-symbolize=local", "p.pb.gz").stdout, re.M)
    assert "shop::Cart::Add" in shown and "shop::Skip" not in shown
    assert made.totals(profile) == {"shop::Run shop::Cart::Add": 3, "__main": 3}


def test_objects_and_space_are_a_native_heap():
    profile = built([[["malloc"], ["load"]]], [("objects", "count"), ("space", "bytes")])
    assert (profile.kind, tracesym.top(profile).rows[0].name) == ("heap", "load")
    assert tracesym.leaks(profile).entries[0].live_bytes == (3,)
    ours = tracesym.read(trace_of("shop")).heap()
    assert tracesym.diff(profile, ours).total.old == 3


def test_our_java_heap_stays_one_in_a_pprof_file():
    profile = tracesym.read(case("activity") / "dump.hprof.gz").profile()
    for stored in (profile, tracesym.diff(profile, profile).profile()):
        tracesym.write_pprof(stored, stream := io.BytesIO())
        assert tracesym.read(stream.getvalue()).kind == "java-heap"


@pytest.mark.parametrize("compiler", ["clang", "gcc"])
@pytest.mark.parametrize("base", [0, BASE])
def test_bare_addresses_are_named_by_build_id(cli, compiler, base):
    library = build(compiler)
    with open_elf(library) as elf:
        build_id, (code,) = elf.build_id.hex(), elf.layout.code
    place = (base + code.vaddr, base + code.vaddr + code.size, code.file_offset) if base else ()
    builder = tracesym.ProfileBuilder([("inuse_space", "bytes")])
    mapping = tracesym.ProfileMapping("/srv/libshapes.so", build_id, *place)
    address = base + address_of("entry", library)
    builder.add_sample([builder.add_location(address=address, mapping=mapping)], [8])
    tracesym.write_pprof(builder.build(), "p.pb.gz")
    assert cli("merge", "p.pb.gz", "-s", library, "-o", "merged.pb.gz").code == 0
    for named in (tracesym.read("p.pb.gz", library), tracesym.read("merged.pb.gz")):
        assert named.locations[0].lines[-1].system_name == "entry"
    other = build(compiler, "-O0", output="libshapes.so")
    assert "no symbol file matches" in cli("top", "p.pb.gz", "-s", other).err


@pytest.mark.parametrize("folder", folders_with("symbols"))
def test_our_own_bare_addresses_get_the_names_that_the_trace_gets(folder):
    trace, symbols = tracesym.load(folder / "trace.pftrace"), folder / "symbols"
    if not trace.kinds:
        return
    bare, named = (tracesym.symbolize(trace, given).profiles() for given in ((), symbols))
    for without, expected in zip(bare, named, strict=True):
        tracesym.write_pprof(without, stream := io.BytesIO())
        found = tracesym.read(stream.getvalue(), symbols).locations
        rows = zip(without.locations, found, expected.locations, strict=True)
        assert all(ours.lines == right.lines for before, ours, right in rows if not before.lines)


def bare(mapping, address):
    builder = tracesym.ProfileBuilder([("inuse_space", "bytes")])
    builder.add_sample([builder.add_location(address=address, mapping=mapping)], [8])
    return builder.serialize()


@pytest.mark.parametrize("compiler", ["clang", "gcc"])
def test_a_mapping_that_pprof_has_joined(compiler):
    library = build(compiler)
    run(llvm("llvm-objcopy"), "--only-keep-debug", library, "debug")
    with open_elf(library) as elf:
        build_id, (code,) = elf.build_id.hex(), elf.layout.code
    whole = tracesym.ProfileMapping("/lib.so", build_id, BASE, BASE + code.vaddr + code.size)
    for symbols in (library, "debug"):
        profile = tracesym.read(bare(whole, BASE + address_of("entry", library)), symbols)
        assert profile.locations[0].lines[-1].system_name == "entry"


@pytest.mark.parametrize(("bias", "names"), [(0, ["right"]), (0x1000, [])])
def test_a_breakpad_file_names_nothing_if_its_addresses_are_not_file_offsets(bias, names):
    module = "MODULE Linux x86_64 " + "1" * 32 + "0 lib.so"
    functions = f"FUNC {0x1000 + bias:x} 1000 0 wrong\nFUNC {0x2000 + bias:x} 800 0 right"
    Path("lib.sym").write_text(f"{module}\n{functions}\n")
    mapping = tracesym.ProfileMapping("/lib.so", "11" * 20, BASE, BASE + 0x4000, 0x1000)
    (location,) = tracesym.read(bare(mapping, BASE + 0x1010), "lib.sym").locations
    assert [line.function for line in location.lines] == names


def test_drop_frames_matches_a_template_without_its_arguments():
    profile = built([[["_Z8allocateIiEPT_m"], ["main"]]], drop_frames="allocate")
    assert made.totals(profile) == {"main": 3}
