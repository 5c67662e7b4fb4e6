import json
import re
from pathlib import Path

import pytest
from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as pb

import tracesym
from tests.support import made
from tests.support.archives import zipped
from tests.support.data import shared
from tests.support.graphs import graph_trace
from tests.support.java import APK, MAP, java_trace
from tests.support.made import totals
from tests.support.pprof import Pprof
from tests.support.programs import program, run
from tracesym.java.r8_map import open_map


def lines(trace, **options):
    profile = tracesym.symbolize(tracesym.load(trace), **options).profile(annotations=False)
    return [[line[:3] for at in sample.stack for line in at.lines] for sample in profile.samples()]


def names(trace, **options):
    return [" < ".join(line[0] for line in stack) for stack in lines(trace, **options)]


@pytest.fixture(autouse=True)
def _map_file(_own_folder_and_environment):
    Path("mapping.txt").write_text(MAP)


CLAMP, RUN, DRAW = "com.x.Util.clamp", "com.x.Main.run", "com.x.Main.draw"
RETRACED = {
    "a.b.c:2": [(CLAMP, "Util.java", 41), (RUN, "Main.kt", 17)],
    "a.b.c:5": [(RUN, "Main.kt", 19)],
    "a.b.c": [(RUN, "Main.kt", 0)],
    "a.b.c:99": [(RUN, "Main.kt", 0)],
    "a.b.d": [("com.x.Main.close | com.x.Main.open", "Main.kt", 0)],
    "a.b.kept": [("com.x.Main.kept", "Main.kt", 0)],
    "a.b.g:1": [("com.x.Main.lambda", "Main.kt", 50)],
    "a.b.e:7 o.a:2": [(CLAMP, "Util.java", 44), (DRAW, "Main.kt", 31)],
    "a.b.e:7 o.a:1": [(DRAW, "Main.kt", 30)],
    "z.z": [("z.z", "", 0)],
}


def test_retracing():
    assert lines(java_trace(*RETRACED), mappings="mapping.txt") == list(RETRACED.values())


def test_the_appended_packets_give_the_same_names_and_hold_only_what_is_used(cli):
    Path("t").write_bytes(
        recorded := java_trace(*(stack for stack in RETRACED if "o.a" not in stack))
    )
    assert (
        "Deobfuscated 7 names of com.x"
        in cli("symbolize", "t", "--in-place", "--mapping", "mapping.txt").err
    )
    assert names("t") == names(recorded, mappings="mapping.txt")
    once = Path("t").read_bytes()
    (packet,) = pb.Trace.FromString(once[len(recorded) :]).packet
    (only,) = packet.deobfuscation_mapping.obfuscated_classes
    assert (packet.deobfuscation_mapping.package_name, only.obfuscated_name) == ("com.x", "a.b")
    cli("symbolize", "t", "--in-place", "--mapping", "mapping.txt")
    assert Path("t").read_bytes() == once


@pytest.mark.parametrize("path", [APK, "/memfd:jit-cache (deleted)", "/data/local/tmp/x.jar"])
@pytest.mark.parametrize("more", [(), [made.process(7, "com.x:remote")]])
def test_the_package_is_worked_out_and_survives_a_bundle(path, more):
    trace = java_trace("a.b.c", path=path, more=more)
    tracesym.symbolize(tracesym.load(trace), mappings="mapping.txt").write("b.tar", bundle=True)
    assert names("b.tar") == [RUN]


@pytest.mark.parametrize("path", ["/data/app/com.other-1/base.apk", "/system/framework/boot.oat"])
def test_other_code_with_the_same_names_is_left_alone(path):
    theirs = [made.interned({2: "a.b.c"}, clear=False, path=path), made.dump({2: 1}, pid=8)]
    assert names(java_trace("a.b.c", more=theirs), mappings="mapping.txt") == [RUN, "a.b.c"]


def test_a_map_that_changes_nothing_says_so(cli, monkeypatch):
    Path("t").write_bytes(java_trace("a.b.c"))
    monkeypatch.setenv("PERFETTO_PROGUARD_MAP", "com.wrong=mapping.txt")
    assert "changed no name. The trace's Java code is of com.x" in cli("to-pprof", "t").err


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + MAP.split("\n", 1)[1].replace("\n", "\r\n").encode(),
        MAP.replace("    ", "\t").encode(),
        MAP.replace("\n", "  \n\n").rstrip().encode(),
        zipped({"BUNDLE-METADATA/com.android.tools.build.obfuscation/proguard.map": MAP}),
    ],
    ids=["windows", "tabs", "spaces", "aab"],
)
def test_however_it_was_saved(saved):
    Path("saved").write_bytes(saved)
    result = tracesym.symbolize(tracesym.load(java_trace(*RETRACED)), mappings="saved")
    assert result.coverage.notices == ()
    assert lines(java_trace(*RETRACED), mappings="saved") == list(RETRACED.values())


def test_a_bad_line_is_reported_and_costs_only_itself(cli):
    broken = MAP.replace("int count -> f", "int count").replace("Outline0 -> o:", "Outline0 -> ")
    Path("mapping.txt").write_text(broken)
    Path("t").write_bytes(java_trace("a.b.c", "a.b.a"))
    assert (
        "mapping.txt: cannot read line 4, 20,"
        in cli("to-pprof", "t", "--mapping", "mapping.txt").err
    )
    assert names("t", mappings="mapping.txt") == [RUN, "com.x.Main.a"]


@pytest.mark.parametrize("content", [b"", b"\x7fELF"])
def test_what_is_no_map_is_refused(content):
    Path("bad").write_bytes(content)
    with pytest.raises(tracesym.InputError, match="bad: not an R8 or ProGuard map"):
        names(java_trace("a.b.c"), mappings="bad")


def test_a_gradle_projects_map_is_found_unless_its_variants_disagree():
    def add(variant, content, application_id=None):
        Path(f"app/build/outputs/mapping/{variant}").mkdir(parents=True, exist_ok=True)
        Path(f"app/build/outputs/mapping/{variant}/mapping.txt").write_text(content)
        if application_id:
            Path(folder := f"app/build/outputs/apk/{variant}").mkdir(parents=True)
            metadata = {"variantName": variant, "applicationId": application_id}
            Path(folder, "output-metadata.json").write_text(json.dumps(metadata))

    trace = java_trace("a.b.c")
    Path("settings.gradle").touch()
    add("release", MAP)
    assert (names(trace), names(trace, discover=True)) == (["a.b.c"], [RUN])
    add("beta", MAP.replace("run", "walk"))
    assert names(trace, discover=True) == ["a.b.c"]
    assert (
        tracesym.symbolize(tracesym.load(trace), discover=True).coverage.notices[0].code
        == "several-maps"
    )
    add("beta", MAP.replace("run", "walk"), "com.x.beta")
    assert names(trace, discover=True) == [RUN]


def test_classes_and_fields_of_a_heap_graph():
    objects = {1: ("java.lang.Class<a.b[]>", 8, [2]), 2: ("a.b", 4, [])}
    trace = graph_trace(objects, [1], extra={"field_names": [{"iid": 1, "str": b"int a.b.f"}]})
    result = tracesym.symbolize(tracesym.load(trace), mappings=[("com.x", "mapping.txt")])
    assert (
        totals(result.profile())["java.lang.Class<com.x.Main[]> [ROOT_JAVA_FRAME] com.x.Main"] == 4
    )
    result.write("out", symbols_only=True)
    (only,) = (
        pb.Trace.FromString(Path("out").read_bytes())
        .packet[0]
        .deobfuscation_mapping.obfuscated_classes
    )
    assert only.obfuscated_members[0].deobfuscated_name == "com.x.Main.count"


def test_arts_suffixes_and_its_allocations(cli):
    paths = [
        "/a/libart.so",
        "/memfd:jit-cache",
        "/a/libart.so",
        "/a/x.oat",
        "/a/x.odex",
        "/a/x.vdex",
    ]
    words = ["start", "hot", "nterp_helper", "art_jni_trampoline", "jni", "slow"]
    packets = [
        made.interned({n: w}, clear=n == 1, path=p)
        for n, (w, p) in enumerate(zip(words, paths, strict=True), 1)
    ]
    packets[-1].interned_data.callstacks.add(iid=9, frame_ids=[100, 200, 300, 400, 500, 600])
    Path("t").write_bytes(
        made.trace(*packets, made.dump({9: (10, 4)}, heap_name="com.android.art"))
    )
    profile = Pprof(cli("to-pprof", "t", "-o", "-").raw)
    ((stack, values),) = profile.stacks().items()
    assert [lines[0][0] for _, lines in stack[::-1]] == [
        *("start", "hot [jit]", "nterp_helper [common-frame-interp]"),
        *("art_jni_trampoline [common-frame]", "jni", "slow [interp]"),
    ]
    assert (profile.types[-1][0], values) == ("alloc_space", [0, 10])
    assert set(Pprof(cli("to-pprof", "t", "-o", "-", "--no-annotations").raw).by_function()) == set(
        words
    )


@pytest.mark.parametrize("name", ["callback", "inlines", "outline-complex", "r8", "zero-line-info"])
def test_real_maps_load_whole(name):
    path = shared(f"public/r8/mapping-{name}.txt")
    headings = re.findall(r"^[^#\s].*:\s*$", path.read_text("utf-8"), re.MULTILINE)
    with open_map(path) as r8_map:
        assert (len(r8_map.renames()), r8_map.notices()) == (len(headings), [])


PROGRAM = """package shop;
public class Main {
  static class Basket { void add(int n) { new Ledger().record(n); } }
  static class Ledger {
    void record(int n) {
      for (StackTraceElement e : new Throwable().getStackTrace())
        System.out.println(e.getClassName() + "." + e.getMethodName() + ":" + e.getLineNumber());
    }
  }
  public static void main(String[] arguments) { new Basket().add(1); }
}"""


def test_a_program_shrunk_by_proguard_gets_its_names_back():
    Path("Main.java").write_text(PROGRAM)
    run(program("javac"), "-g", "--release", "8", "-d", "classes", "Main.java")
    rules = "-injars classes -outjars small.jar -printmapping real.txt -dontwarn -dontoptimize"
    rules += " -dontpreverify -keepattributes SourceFile,LineNumberTable"
    run(
        program("proguard"),
        *rules.split(),
        "-keep class shop.Main { public static void main(...); }",
    )
    truth, shrunk = (
        run(program("java"), "-noverify", "-cp", path, "shop.Main").stdout.split()
        for path in ("classes", "small.jar")
    )
    assert shrunk != truth
    (stack,) = lines(java_trace(" ".join(reversed(shrunk))), mappings="real.txt")
    assert [f"{name}:{line}" for name, _, line in stack] == truth


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_a_map_as_powershell_saves_it(encoding):
    Path("saved").write_text(f"# caf\xe9\n{MAP}", encoding, newline="\r\n")
    table = tracesym.read(trace := java_trace("a.b.d"), mappings=["saved"]).table
    assert table.get(tracesym.load(trace).frames[0])[0].function.startswith("com.x.Main.")
