"""The stand-in writes the peer's files. docs/traceconv.md explains each difference allowed here."""

import functools
import re
from pathlib import Path

import pytest

from tests.support.data import folders_with
from tests.support.pprof import Pprof
from tests.support.programs import llvm, run

PLT_GUESS = (("_fini", "crtstuff.c", 0),)
FLAGS = {"heap_dump": "--alloc", "profile": "--perf", "java_heap_dump": "--java-heap"}


@functools.cache
def mended(lines):
    """The peer names a PLT stub after `_fini`, and leaves a name with ThinLTO's hash mangled."""
    if lines and (hashed := re.fullmatch(r"(_Z.*)\$[0-9a-f]{32}", lines[0][0])):
        return ((run(llvm("llvm-cxxfilt"), hashed[1]).stdout.strip(), "", 0),)
    return () if lines == PLT_GUESS else lines


def comparable(profile, has_libraries):
    """The peer gives two copies of a library one path."""
    stacks = {}
    for stack, values in profile.stacks().items():
        key = tuple(
            (path.rpartition("/")[2] if has_libraries else "", mended(lines))
            for path, lines in stack
        )
        stacks[key] = [
            a + b for a, b in zip(values, stacks.get(key, [0] * len(values)), strict=True)
        ]
    return stacks


@pytest.mark.parametrize("folder", folders_with("peer/*.*.pb"))
def test_same_names_types_stacks_and_values(cli, folder, monkeypatch):
    if folder.name.startswith("android10"):
        pytest.skip("its peer/ is that of another trace")
    monkeypatch.setenv("PERFETTO_BINARY_PATH", str(folder / "symbols"))
    theirs = {path.name: Pprof(path) for path in folder.glob("peer/*.*.pb")}
    for kind in {name.partition(".")[0] for name in theirs}:
        outcome = cli(
            "traceconv", FLAGS[kind], "profile", folder / "trace.pftrace", "--output-dir", "o"
        )
        assert (outcome.code, outcome.out) == (0, "Wrote profiles to o\n")
    ours = {path.name: Pprof(path) for path in Path("o").iterdir()}
    assert sorted(ours) == sorted(theirs)
    for name, profile in ours.items():
        has_libraries = not name.startswith("java")
        assert profile.types == theirs[name].types
        assert comparable(profile, has_libraries) == comparable(theirs[name], has_libraries), name
        assert "_fini" not in profile.by_function()
