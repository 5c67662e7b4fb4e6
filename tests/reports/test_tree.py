"""`tree`, `top --sort total`, and the hiding of ART's frames."""

import json
from pathlib import Path

import pytest

import tracesym
from tests.support import made
from tracesym import ProfileMapping

LIBART, DEX = "/apex/com.android.art/lib64/libart.so", "/data/app/x/base.apk"
PATHS = {
    "nterp": LIBART, "invoke": LIBART, "art::GC": LIBART, "a.Main.run": DEX, "a.Db.open": DEX,
    "a.Ui.draw": "/system/framework/boot.oat", "art_jni_trampoline": "/system/framework/boot.oat",
    "in_apk(int)": DEX,
}  # fmt: skip


def profile_of(stacks):
    builder = tracesym.ProfileBuilder([("cpu", "nanoseconds")])
    for stack, value in stacks.items():
        locations = [
            builder.add_location(
                [(builder.add_function(name), 0)], mapping=ProfileMapping(PATHS.get(name, "/c.so"))
            )
            for name in reversed(stack.split())
        ]
        builder.add_sample(locations, [value])
    return builder.build()


def paths(nodes, above=()):
    for node in nodes:
        yield " ".join(path := (*above, node.name)), node.self, node.total
        yield from paths(node.children, path)


COSTS = {"main a b": 50, "main a": 10, "main b a b": 30, "main c": 6, "idle": 4}


def test_a_tree_keeps_the_paths_that_are_heavy_enough():
    assert list(paths(tracesym.tree(profile_of(COSTS), min_percent=6).roots)) == [
        ("main", 0, 96),
        ("main a", 10, 60),
        ("main a b", 50, 50),
        ("main b", 0, 30),
        ("main b a", 0, 30),
        ("main b a b", 30, 30),
        ("main c", 6, 6),
    ]


def test_the_commands(cli):
    tracesym.write_pprof(profile_of(COSTS), "p.pb.gz")
    assert cli("tree", "p.pb.gz", "--min", "50%").out.splitlines()[2:] == [
        "  96 ns  96.0%      0  main",
        "  60 ns  60.0%  10 ns    a",
        "  50 ns  50.0%  50 ns      b",
    ]
    assert json.loads(cli("tree", "p.pb.gz", "--min", "90", "--json").out) == {
        "sample_type": "cpu",
        "unit": "nanoseconds",
        "total": 100,
        "roots": [{"name": "main", "self": 0, "total": 96, "children": []}],
    }
    rows = cli("top", "p.pb.gz", "--sort", "total").out.splitlines()[2:]
    assert [row.split()[-1] for row in rows] == ["main", "a", "b", "c", "idle"]


@pytest.mark.parametrize(
    ("stack", "shown"),
    [
        ("main invoke nterp a.Main.run nterp a.Db.open nterp", "main a.Main.run a.Db.open"),
        ("a.Ui.draw art_jni_trampoline glDraw", "a.Ui.draw glDraw"),
        ("a.Main.run jni invoke write", "a.Main.run jni invoke write"),
        ("a.Ui.draw art_jni_trampoline art::GC", "a.Ui.draw art::GC"),
        ("in_apk(int) art::GC", "in_apk(int) art::GC"),
    ],
)
def test_runtime_frames_are_hidden_only_beside_java_methods(stack, shown):
    profile = profile_of({"a.Main.run": 0, "art::GC": 1, stack: 2})
    leaves = {path for path, own, _ in paths(tracesym.tree(profile).roots) if own}
    assert leaves == {shown, "art::GC"}
    assert (stack, 2, 2) in paths(tracesym.tree(profile, runtime_frames=True).roots)


@pytest.mark.parametrize("report", ["top", "tree", "callers IN run", "diff IN", "flamegraph -o -"])
def test_reports_hide_runtime_frames_and_exports_keep_them(cli, report):
    tracesym.write_pprof(profile_of({"main a.Main.run nterp": 5}), "IN")
    tracesym.write_pprof(profile_of({"main a.Main.run nterp": 1}), "OLD")
    command, *rest = report.split()
    arguments = (command, *rest) if command == "callers" else (command, "OLD", *rest)
    assert "nterp" not in cli(*arguments).out.replace("interp", "")
    assert "nterp" in cli(*arguments, "--runtime-frames").out.replace("interp", "")
    assert cli("to-pprof", "IN", "-o", "out.pb.gz").code == 0
    assert made.totals(tracesym.read(Path("out.pb.gz"))) == {"main a.Main.run nterp": 5}


def test_the_runtime_shows_when_it_is_asked_about():
    profile = profile_of({"main a.Main.run nterp": 5})
    assert tracesym.top(profile, "library").rows[0].name == "libart.so"
    assert tracesym.callers(profile, "nterp").functions[0].callers[0].name == "a.Main.run"
