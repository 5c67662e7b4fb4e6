"""Names and places that real apps have."""

from pathlib import Path

import pytest

import tracesym
from tests.support import made
from tests.support.data import shared
from tests.support.graphs import graph_trace
from tests.support.java import APK, MAP, java_trace


def renamed(frame, text, **options):
    Path("map").write_text(text)
    result = tracesym.read(java_trace(frame, **options), mappings=[("com.x", "map")])
    return [line.function for line in result.table.get(*result.trace.frames)]


def test_a_deduped_method_keeps_its_mark_in_the_written_trace_too():
    packet = made.interned({1: "name"}, path=APK)
    packet.interned_data.function_names[0].str = b"a.B.c [DEDUPED]"
    Path("map").write_text("Cache -> a.B:\n    void fill() -> c\n")
    result = tracesym.read(made.trace(packet, made.dump({1: 1})), mappings="map")
    result.write("out")
    for source in (result, tracesym.read("out")):
        assert made.totals(source.heap(annotations=False)) == {"Cache.fill [DEDUPED]": 1}


def test_kotlin_names_with_spaces():
    text = "T$it works$1 -> a.b:\n    1:2:void does not leak(int):7:8 -> c # a -> b\n"
    assert renamed("a.b.c:2", text) == ["T$it works$1.does not leak"]


@pytest.mark.parametrize("line", [1, 9])
def test_one_synthesized_marker_covers_the_whole_method(line):
    text = shared("public/r8/mapping-outline-complex.txt").read_text("utf-8")
    assert (
        renamed(f"uu0.k.f:{line}", text)[-1]
        == "com.example.MapAnnotations.createProjectionPolyline"
    )


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("/system/priv-app/X/X.apk", "com.x.Main.run"),
        ("/data/dalvik-cache/arm64/product@app@X@X.apk@classes.dex", "com.x.Main.run"),
        ("/system/framework/framework.jar", "a.b.c"),
    ],
)
def test_a_preinstalled_app_takes_its_map(path, name):
    assert renamed("a.b.c", MAP, path=path, more=[made.process(7, "com.x")]) == [name]


def test_another_preinstalled_app_in_the_same_process_does_not():
    Path("map").write_text(MAP)
    own, guest = (
        made.interned({1: "a.b.c"}, path=APK),
        made.interned({2: "a.b.d"}, clear=False, path="/product/app/W/W.apk"),
    )
    trace = made.trace(made.process(7, "com.x"), own, guest, made.dump({1: 1, 2: 1}))
    profile = tracesym.read(trace, mappings=[("com.x", "map")]).heap(annotations=False)
    assert set(made.totals(profile)) == {"com.x.Main.run", "a.b.d"}


@pytest.mark.parametrize(("path", "warns"), [("/[anon:dalvik-DEX data]", True), (APK, False)])
def test_symbolize_says_when_perfetto_will_not_show_the_names(cli, path, warns):
    Path("map").write_text(MAP)
    Path("t").write_bytes(java_trace("a.b.c", path=path, more=[made.process(7, "com.x")]))
    assert ("packages_list" in cli("symbolize", "t", "--mapping", "com.x=map").err) == warns


@pytest.mark.parametrize(
    ("name", "advises"), [("a.b.c", True), ("int[]", False), ("x.Main", False)]
)
def test_obfuscated_classes_with_no_map_are_pointed_out(cli, name, advises):
    Path("t").write_bytes(graph_trace({1: (name, 8, [])}, [1]))
    assert ("--mapping" in cli("doctor", "t").out) == advises
