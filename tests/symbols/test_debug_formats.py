"""One program gives the same lines however its debug information is kept."""

import shutil
from pathlib import Path

import pytest

import tracesym
from tests.support.archives import zipped
from tests.support.binaries import build, oracle
from tests.support.data import case
from tests.support.programs import both_symbolizers, llvm, program, run


def chains(trace, *symbols, **options):
    table = tracesym.symbolize(trace, symbols, **options).table
    assert [each.problem for each in table.coverage.libraries] == [""]
    return [[tuple(line[:3]) for line in table.get(frame)] for frame in trace.frames]


def expected(trace, library):
    answers = oracle(library, [frame.rel_pc for frame in trace.frames])
    return [[line[:3] for line in chain if line[0]] for chain in answers]


def move(*names, into):
    Path(into).mkdir(exist_ok=True)
    for name in names:
        shutil.move(name, into)


@pytest.mark.parametrize("compiler", ["clang", "gcc"])
@pytest.mark.parametrize("version", [4, 5])
@pytest.mark.parametrize("kept", ["in place", "elsewhere", "in a zip", "in a dwp"])
def test_split_dwarf(shapes_trace, compiler, version, kept):
    flags = f"-gdwarf-{version}", "-ffunction-sections"
    plain = build(compiler, *flags, output="plain.so")
    library = build(compiler, *flags, "-gsplit-dwarf")
    trace = shapes_trace(library)
    (dwo,) = Path().glob("*.dwo")
    symbols = [library]
    if kept == "elsewhere":
        move(dwo, into="objects")
        symbols.append("objects")
    elif kept == "in a zip":
        Path("s.zip").write_bytes(zipped({path.name: path.read_bytes() for path in (library, dwo)}))
        symbols = ["s.zip"]
    elif kept == "in a dwp":
        run(llvm("llvm-dwp"), dwo, "-o", f"{library}.dwp")
    if kept in ("in a zip", "in a dwp"):
        dwo.unlink()
    assert chains(trace, *symbols) == expected(trace, plain)


@both_symbolizers
def test_a_missing_dwo_is_reported_and_does_not_poison_the_cache(shapes_trace, symbolizer):
    library = build("clang", "-gsplit-dwarf")
    trace, (dwo,) = shapes_trace(library), Path().glob("*.dwo")
    truth = expected(trace, library)
    move(dwo, into="objects")
    (coverage,) = tracesym.symbolize(
        trace, library, cache=True, symbolizer=symbolizer
    ).coverage.libraries
    assert dwo.name in coverage.problem
    assert chains(trace, library, "objects", cache=True, symbolizer=symbolizer) == truth


@pytest.mark.parametrize("flags", [[], ["--dwarf-5"]])
def test_dwz(shapes_trace, flags):
    library, twin = (shutil.copy(case("cpp-gcc") / "symbols/shop", name) for name in ("a", "b"))
    trace = shapes_trace(library := Path(library))
    truth = expected(trace, library)
    run(program("dwz"), *flags, "-m", "common.debug", library, twin)
    assert chains(trace, library) == truth
    move("common.debug", into="shared")
    assert "common.debug" in tracesym.symbolize(trace, library).coverage.libraries[0].problem
    if not flags:  # Only the GNU form gives the file a build id to search for.
        assert chains(trace, library, "shared") == truth


@pytest.mark.parametrize("has_build_id", [True, False])
def test_a_debug_link(shapes_trace, has_build_id):
    library, objcopy = build("clang"), program("objcopy")
    trace = shapes_trace(library)
    truth = expected(trace, library)
    flags = [] if has_build_id else ["--remove-section=.note.gnu.build-id"]
    run(llvm("llvm-objcopy"), "--only-keep-debug", *flags, library, "linked")
    run(objcopy, "--strip-all", "--add-gnu-debuglink=linked", library)
    move("linked", into=".debug")
    assert chains(trace, library) == truth


def test_mini_debug_info_gives_the_same_function_names(shapes_trace):
    library, objcopy = build("clang", "--target=aarch64-linux-android"), llvm("llvm-objcopy")
    trace = shapes_trace(library)
    truth = [chain[-1][0] for chain in expected(trace, library)]
    run(objcopy, "--only-keep-debug", library, "mini")
    run(objcopy, "--strip-debug", "--strip-symbol=_ZN6shapes7measureEi", "mini")
    run(program("xz"), "mini")
    run(objcopy, "--strip-all", library)
    run(objcopy, "--add-section", ".gnu_debugdata=mini.xz", library)
    assert [chain[0][0] for chain in chains(trace, library)] == truth
    assert {"shapes::measure(int)", "shapes::complain(int)"} <= set(truth)


@pytest.mark.parametrize("has_twin", [False, True])
@pytest.mark.parametrize("command", ["clang", "gcc", "clang -fsplit-dwarf-inlining"])
def test_split_dwarf_without_its_dwo_still_has_lines(shapes_trace, command, has_twin):
    library = build(*command.split(), "-gsplit-dwarf")
    trace, (dwo,) = shapes_trace(library), Path().glob("*.dwo")
    dwo.unlink()
    run(program("strip"), "-g", library, "-o", "twin.so")
    table = tracesym.symbolize(trace, ["twin.so", library] if has_twin else library).table
    found = [[tuple(line[:3]) for line in table.get(frame)] for frame in trace.frames]
    assert found == expected(trace, library)
    assert dwo.name in table.coverage.libraries[0].problem


@pytest.mark.parametrize("folder", [".", ".debug"])
def test_a_dwp_beside_a_file_with_a_debug_link(shapes_trace, folder):
    library, objcopy = build("clang", "-gsplit-dwarf", output="built.so"), program("objcopy")
    trace, (dwo,) = shapes_trace(library), Path().glob("*.dwo")
    truth = expected(trace, library)
    run(llvm("llvm-dwp"), dwo, "-o", "built.so.dwp")
    dwo.unlink()
    Path(".debug").mkdir()
    run(objcopy, "--only-keep-debug", library, f"{folder}/linked")
    run(objcopy, "--strip-all", f"--add-gnu-debuglink={folder}/linked", library)
    assert chains(trace, library) == truth


@pytest.mark.parametrize("is_packaged", [False, True])
def test_a_librarys_own_split_dwarf_wins_over_another_package_with_its_id(
    shapes_trace, is_packaged
):
    library = build("clang", "-gsplit-dwarf")
    trace, (dwo,) = shapes_trace(library), Path().glob("*.dwo")
    truth = expected(trace, library)
    run(llvm("llvm-dwp"), dwo, "-o", own := Path(f"{library.name}.dwp"))
    Path("another.dwp").write_bytes(own.read_bytes().replace(b"shapes", b"others"))
    (dwo if is_packaged else own).unlink()
    assert chains(trace, library) == truth


def test_a_package_is_found_under_the_name_of_the_file_that_was_passed(shapes_trace):
    library = build("clang", "-gsplit-dwarf")
    trace = shapes_trace(library, path="/app")
    run(llvm("llvm-dwp"), "-e", library, "-o", package := f"{library.name}.dwp")
    move(package, into="far")
    for dwo in Path().glob("*.dwo"):
        dwo.unlink()
    coverage = tracesym.symbolize(trace, [library, "far"]).coverage
    assert (coverage.libraries[0].problem, coverage.unused) == ("", ())
