import os
import sys
from pathlib import Path

import pytest

import tracesym
from tests.support.data import SHOP_SYMBOLS, SHOP_TRACE
from tests.support.pprof import SHOP_STACKS, Pprof
from tests.support.programs import native_program


def install(path, script):
    Path(path).parent.mkdir(parents=True)
    Path(path).write_text(f"#!{sys.executable}\n{script}")
    Path(path).chmod(0o755)


def shop_pprof(cli, *flags):
    return cli("to-pprof", SHOP_TRACE, "-s", SHOP_SYMBOLS, "-o", "-", *flags)


def test_llvm_gives_the_same_bytes_as_builtin(cli):
    native_program("llvm-symbolizer-19")
    raw = shop_pprof(cli, "--symbolizer", "llvm").raw
    assert Pprof(raw).stacks() == SHOP_STACKS
    assert raw == shop_pprof(cli).raw


def test_llvm_is_found_in_the_newest_ndk_and_its_death_costs_one_address(cli, monkeypatch):
    script = f"""
import subprocess, sys
wanted = sys.stdin.readlines()
fatal = len(wanted) > 20
subprocess.run([{native_program("llvm-symbolizer-19")!r}, *sys.argv[1:]], text=True,
               input="".join(wanted[:10] if fatal else wanted))
if fatal:
    print('{{"Address":', end="")
    sys.exit(139)
"""
    place = "sdk/ndk/{}/toolchains/llvm/prebuilt/linux-x86_64/bin/llvm-symbolizer"
    install(place.format("9.0"), "raise SystemExit(1)")
    install(place.format("27.1"), script)
    monkeypatch.setenv("PATH", os.devnull)
    assert "neither on PATH nor" in shop_pprof(cli, "--symbolizer", "llvm").err
    monkeypatch.setenv("ANDROID_HOME", "sdk")
    outcome = shop_pprof(cli, "--symbolizer", "llvm")
    assert "llvm-symbolizer died" in outcome.err
    assert "27 of 28" in outcome.err


def test_an_outside_symbolizer_by_entry_point(cli, monkeypatch):
    Path("outside-1.dist-info").mkdir()
    Path("outside-1.dist-info/METADATA").write_text("Name: outside\nVersion: 1\n")
    Path("outside-1.dist-info/entry_points.txt").write_text(
        "[tracesym.symbolizers]\nmine = outside:S"
    )
    Path("outside.py").write_text(
        "from tracesym import Answer, Line\n"
        "class S:\n"
        "    def resolve(self, request):\n"
        "        return [Answer([Line(request.library.name)]) for _ in request.vaddrs]\n"
    )
    monkeypatch.syspath_prepend(Path.cwd())
    assert (
        Pprof(shop_pprof(cli, "--symbolizer", "mine").raw).by_function()["libplugin.so"] == 33_234
    )
    assert "builtin, llvm, mine" in shop_pprof(cli, "--symbolizer", "other").err


@pytest.mark.parametrize(
    ("prefixes", "path"),
    [
        ({"/src/demo": "/home/me"}, "/home/me/shop.cc"),
        ({"/src/": "/a/", "/src/demo/": "/b/"}, "/b/shop.cc"),
        ({"/src/de": "/a"}, "/src/demo/shop.cc"),
        ({"/src": ""}, "demo/shop.cc"),
        ({"/src": "/src/v2"}, "/src/v2/demo/shop.cc"),
    ],
)
def test_source_map(prefixes, path):
    tracesym.symbolize(tracesym.load(SHOP_TRACE), SHOP_SYMBOLS, source_map=prefixes).write("once")
    table = tracesym.symbolize(tracesym.load("once"), source_map=prefixes).table
    assert {lines[0].file for _, lines in table.items() if lines[0].function == "main"} == {path}
