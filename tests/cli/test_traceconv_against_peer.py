"""The stand-in writes the peer's files. docs/traceconv.md explains each difference allowed here."""

from pathlib import Path

import pytest

from tests.support.data import folders_with
from tests.support.pprof import Pprof

PLT_GUESS = (("_fini", "crtstuff.c", 0),)
FLAGS = {"heap_dump": "--alloc", "profile": "--perf", "java_heap_dump": "--java-heap"}


def without_plt_guess(stacks):
    """The peer names a PLT stub after `_fini`, a symbol of size 0 in another section."""
    mended = {}
    for stack, values in stacks.items():
        key = tuple((path, () if lines == PLT_GUESS else lines) for path, lines in stack)
        mended[key] = [
            a + b for a, b in zip(values, mended.get(key, [0] * len(values)), strict=True)
        ]
    return mended


def without_libraries(stacks):
    """The peer's Java heap profiles have no mappings."""
    return {tuple(("", lines) for _, lines in stack): values for stack, values in stacks.items()}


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
        stacks = (
            without_libraries(profile.stacks()) if name.startswith("java") else profile.stacks()
        )
        assert profile.types == theirs[name].types
        assert stacks == without_plt_guess(theirs[name].stacks()), name
