import gzip
import os
import shutil
from pathlib import Path

import pytest
from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as pb

import tracesym
from tests.support.archives import contents, tarred, zipped
from tests.support.data import SHOP, SHOP_SYMBOLS, SHOP_TRACE, case, trace_of
from tests.support.java import MAP, java_trace
from tests.support.pprof import SHOP_STACKS, Pprof, heap_of
from tests.support.programs import program, run
from tests.support.systems import IS_WINDOWS

AAB_SYMBOLS = "BUNDLE-METADATA/com.android.tools.build.debugsymbols/arm64-v8a/{}.dbg"
ARCHIVES = {
    "zip": zipped(contents(SHOP_SYMBOLS, "arm64-v8a/{}.sym")),
    "aab": zipped(contents(SHOP / "stripped", "base/lib/{}") | contents(SHOP_SYMBOLS, AAB_SYMBOLS)),
    "tar.gz": gzip.compress(tarred(contents(SHOP_SYMBOLS, "symbols/system/lib64/{}"))),
    "nested": zipped({"lib.aar": zipped({"symbols.tar": tarred(contents(SHOP_SYMBOLS))})}),
    "escaping names": tarred(contents(SHOP_SYMBOLS, "../../escaped-{}")),
}


def library_named(name, result):
    return next(each for each in result.coverage.libraries if each.library.name == name)


@pytest.mark.parametrize("order", [1, -1])
def test_the_richest_file_wins_in_either_order(order):
    result = tracesym.symbolize(
        tracesym.load(SHOP_TRACE), [SHOP / "stripped", SHOP_SYMBOLS][::order]
    )
    assert Pprof(result.heap()).stacks() == SHOP_STACKS
    assert library_named("shop", result).file == str(SHOP_SYMBOLS / "shop")


@pytest.mark.parametrize("kind", ARCHIVES)
@pytest.mark.parametrize("given", ["deep/in/symbols.bin", "deep"])
def test_archives_serve_as_folders_do(kind, given):
    Path("deep/in").mkdir(parents=True)
    Path("deep/in/symbols.bin").write_bytes(ARCHIVES[kind])
    assert heap_of(SHOP_TRACE, given).stacks() == SHOP_STACKS
    assert [path.name for path in Path().rglob("*") if path.is_file()] == ["symbols.bin"]


def test_only_what_is_wanted_is_extracted():
    unwanted = contents(case("cpp-gcc") / "symbols", "x86/{}")
    Path("s.zip").write_bytes(zipped(unwanted | {"arm/shop": (SHOP_SYMBOLS / "shop").read_bytes()}))
    result = tracesym.symbolize(tracesym.load(SHOP_TRACE), "s.zip", cache="cache")
    assert library_named("shop", result).file == "s.zip!arm/shop"
    assert library_named("libplugin.so", result).reason == tracesym.Reason.OTHER_BUILD
    assert len(list(Path("cache").rglob("*.file"))) == 1


def test_a_messy_tree():
    tree = Path(shutil.copytree(SHOP_SYMBOLS, "tree/a/b")).parents[1]
    if not IS_WINDOWS:
        (tree / "a/loop").symlink_to(tree.absolute())
        (tree / "self").symlink_to("self")
        (tree / "broken.so").symlink_to("nowhere")
        os.mkfifo(tree / "pipe")
    (tree / "empty.so").touch()
    (tree / "shop").write_bytes((SHOP_SYMBOLS / "shop").read_bytes()[:5000])
    (tree / "bad.zip").write_bytes(ARCHIVES["zip"][:-50])
    (tree / "unreadable.so").touch(mode=0)
    assert heap_of(SHOP_TRACE, tree).stacks() == SHOP_STACKS


def test_a_damaged_file_gives_way_to_the_next_source(cli):
    damaged = bytearray((SHOP_SYMBOLS / "shop").read_bytes())
    damaged[10_000:30_000] = b"\xff" * 20_000
    Path("damaged").write_bytes(damaged)
    outcome = cli("to-pprof", SHOP_TRACE, "-s", "damaged", "-s", SHOP_SYMBOLS, "-o", "-")
    assert Pprof(outcome.raw).stacks() == SHOP_STACKS
    assert "warning: damaged: damaged" in outcome.err


def test_a_damaged_archive_is_named(cli):
    Path("s.zip").write_bytes(ARCHIVES["zip"][:-50])
    outcome = cli("to-pprof", SHOP_TRACE, "-s", "s.zip")
    assert outcome.code == 4
    assert "warning: s.zip: damaged" in outcome.err


def test_an_outside_source_is_checked_by_build_id():
    class Careless:
        def find(self, libraries):
            return [tracesym.Candidate(each, SHOP_SYMBOLS / "shop", "store") for each in libraries]

    result = tracesym.symbolize(tracesym.load(SHOP_TRACE), [Careless()])
    assert [each.library.name for each in result.coverage.libraries if each.file] == ["shop"]


@pytest.mark.parametrize(
    "place",
    [
        "project/app/build/intermediates/cxx/Debug/1x/obj/arm64-v8a",
        "project/libs/engine/build/intermediates/merged_native_libs/debug/out/lib",
        "project/app/build/intermediates/cmake/debug/obj",
        "project/app/build/outputs/native-debug-symbols",
        "product/symbols/system",
        "home/.debug/.build-id/46",
        "debug/usr",
    ],
)
def test_discovery(cli, place, tmp_path, monkeypatch):
    shutil.copytree(SHOP_SYMBOLS, place)
    Path("project/app/src").mkdir(parents=True)
    Path("project/settings.gradle.kts").touch()
    Path("project/app/build.gradle").touch()
    monkeypatch.setenv("ANDROID_PRODUCT_OUT", str(tmp_path / "product"))
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    monkeypatch.chdir("project/app/src")
    for discover, expected in ((True, 7001), (False, 0)):
        profile = Pprof(cli("to-pprof", SHOP_TRACE, "-o", "-", discover=discover).raw)
        assert profile.by_function()["shop::Card::Settle() const"] == expected


def test_a_mappings_own_path_counts_only_with_the_right_build_id(shapes_trace):
    path = Path("program").absolute()
    trace = shapes_trace(SHOP_SYMBOLS / "shop", path=path.as_posix().removeprefix(path.drive))
    for symbols, is_used in ((SHOP_SYMBOLS, True), (case("cpp-gcc") / "symbols", False)):
        shutil.copyfile(symbols / "shop", "program")
        coverage = tracesym.symbolize(trace, discover=True).coverage
        assert bool(coverage.libraries[0].file) == is_used
        assert not coverage.symbols_matched


def test_two_windows_folders_in_the_variable(cli, monkeypatch):
    folders = [os.path.abspath(name) for name in "ab"] if IS_WINDOWS else [r"E:\a", r"F:\b"]
    for folder, name in zip(folders, ("shop", "libplugin.so"), strict=True):
        Path(folder).mkdir()
        shutil.copy(SHOP_SYMBOLS / name, folder)
    monkeypatch.setenv("PERFETTO_BINARY_PATH", ";".join(folders))
    totals = Pprof(cli("to-pprof", SHOP_TRACE, "-o", "-").raw).by_function()
    assert (totals["shop::Card::Settle() const"], totals["_GLOBAL__sub_I_plugin.cc"]) == (
        7001,
        1234,
    )


@pytest.mark.parametrize("knows_the_header", [True, False])
def test_a_bare_apk_path_resolves_against_the_apk(knows_the_header):
    trace = pb.Trace.FromString(trace_of("apk").read_bytes())
    (data,) = (packet.interned_data for packet in trace.packet if packet.interned_data.mappings)
    for path in data.mapping_paths:
        path.str = path.str.partition(b"!")[0]
    for mapping in filter(lambda mapping: mapping.start_offset, data.mappings):
        mapping.build_id = 0
        if not knows_the_header:
            for frame in filter(lambda frame: frame.mapping_id == mapping.iid, data.frames):
                frame.rel_pc += mapping.start_offset - mapping.load_bias
            mapping.start_offset = mapping.load_bias = 0
    shutil.copy(case("apk") / "stripped/base.apk", "app-release.apk")
    symbols = ["app-release.apk", case("apk") / "symbols"]
    assert "game_load_assets" not in heap_of(trace, *symbols).by_function()
    result = tracesym.symbolize(tracesym.load(trace), symbols, match_by_name=True)
    totals = Pprof(result.heap()).by_function()
    assert (totals["game_load_assets"], totals["audio_load_assets"]) == (3000, 300)
    assert library_named("libgame.so", result).is_unverified


@pytest.mark.parametrize("kind", ["tar.xz", "tar.bz2", "deb"])
def test_other_archives(kind):
    shutil.copytree(SHOP_SYMBOLS, "tree/usr/lib/debug", copy_function=shutil.copyfile)
    if kind == "deb":
        Path("tree/DEBIAN").mkdir()
        fields = "Package: shop-dbg\nVersion: 1\nArchitecture: all\nMaintainer: -\nDescription: -\n"
        Path("tree/DEBIAN/control").write_text(fields)
        run(program("dpkg-deb"), "--build", "tree", "s.deb")
    else:
        run(program("tar"), "caf", f"s.{kind}", "tree")
    assert heap_of(SHOP_TRACE, f"s.{kind}").stacks() == SHOP_STACKS


@pytest.mark.parametrize("folder", [".", "android"])
@pytest.mark.parametrize(
    "build", ["build/app", "android/app/build", "node_modules/@a/b/android/build"]
)
def test_flutter_and_react_native_projects(cli, monkeypatch, folder, build):
    shutil.copytree(SHOP_SYMBOLS, f"{build}/intermediates/merged_native_libs/release")
    Path("android").mkdir(exist_ok=True)
    Path("android/settings.gradle").touch()
    monkeypatch.chdir(folder)
    assert "shop::Card::Settle" in cli("top", SHOP_TRACE, discover=True).out


@pytest.mark.parametrize("build", ["app/build", "build/app", "android/app/build"])
def test_a_projects_root_serves_its_map(build):
    (folder := Path("project", build, "outputs/mapping/release")).mkdir(parents=True)
    (folder / "mapping.txt").write_text(MAP)
    Path("project/android").mkdir(exist_ok=True)
    Path("project/android/settings.gradle").touch()
    coverage = tracesym.read(java_trace("a.b.c"), "project").coverage
    assert ([use.renamed for use in coverage.mappings], coverage.unused) == ([1], ())
