"""Each kind of Java leak, in a program whose leaks are known."""

import json
import shutil
from pathlib import Path

import pytest

import tracesym
from tests.support import android_app, art_dumps
from tests.support.data import shared
from tests.support.programs import program, run


@pytest.fixture(scope="module")
def stand_ins(tmp_path_factory):
    return android_app.compile_stand_ins(tmp_path_factory.mktemp("android"))


@pytest.fixture
def dumps(stand_ins, tmp_path):
    return lambda step, **options: android_app.dumps_of(step, stand_ins, tmp_path, **options)


def leaks_in(source, **options):
    return tracesym.leaks(tracesym.read(source, **options))


def cuts(entry):
    return [path.steps[path.cut].field for path in entry.paths if path.object_count]


ENDED = """
  Sync running = new Sync(); ActivityThread.sCurrent.mServices.put("token", running);
  a = List.of(running, new Sync());

  DecorView shown = new DecorView(), dismissed = new DecorView(), unshown = new DecorView();
  shown.mAttachInfo = shown; shown.mWindowAttachCount = dismissed.mWindowAttachCount = 1;
  View recycled = new View(); recycled.mWindowAttachCount = 1;
  b = List.of(shown, dismissed, unshown, recycled);

  for (Lifecycle.State state : Lifecycle.State.values()) {
    var registry = new LifecycleRegistry(); registry.state = state;
    var owner = new FragmentViewLifecycleOwner(); owner.mLifecycleRegistry = registry;
    var tags = new android.util.SparseArray(); tags.mValues = new Object[] {owner};
    View view = new View(); view.mKeyedTags = tags; list.add(view);
  }

  Window window = new Window(); window.mDestroyed = true; c = List.of(window, new Window());

  Model old = new Model(), recent = new Model(); old.mCleared = true;
  var part = new androidx.lifecycle.viewmodel.internal.ViewModelImpl(); part.isCleared = true;
  recent.impl = part; d = List.of(old, recent, new Model());

  for (long since : new long[] {-1, 5}) {
    Session it = session(0); map.put("" + since, it);
    other.add(new leakcanary.KeyedWeakReference(it, since));
  }
"""


def test_every_kind_of_ended_object_is_found_and_no_live_one(dumps):
    assert {(it.function, it.state, it.counts) for it in leaks_in(dumps(ENDED)[0]).entries} == {
        ("App$Sync", "destroyed", (1,)),
        ("com.android.internal.policy.DecorView", "detached", (1,)),
        ("android.view.View", "destroyed", (1,)),
        ("android.view.Window", "destroyed", (1,)),
        ("App$Model", "cleared", (2,)),
        ("App$Session", "watched", (1,)),
    }


def test_what_a_leak_holds_is_listed_under_it(dumps, cli):
    step = "Screen it = ended(9000); Page page = new Page(); page.mCalled = true;"
    (dump,) = dumps(step + " it.mFragments = page; a = it;")
    (entry,) = leaks_in(dump).entries
    assert (entry.function, entry.retains, cuts(entry)) == ("App$Screen", (("App$Page", 1),), ["a"])
    assert {"  with 1 x App$Page", "       static App.a  <-- cut here"} <= {
        *cli("leaks", dump).out.splitlines()
    }


def test_every_path_has_its_bytes_and_the_heaviest_is_first(dumps, cli):
    arrays = (f"{it} = new Object[] {{ended(10), ended(10), ended({size})}};" for it, size in SIZES)
    (entry,) = json.loads(cli("leaks", *dumps(" ".join(arrays)), "--json").out)["entries"]
    fields = [
        path[cut]["field"] for path, cut in zip(entry["paths"], entry["path_cuts"], strict=True)
    ]
    assert (fields, entry["path_counts"], entry["other_paths"]) == ([*"edcba"], [3] * 5, 0)
    for found, (_, size) in zip(entry["path_bytes"], reversed(SIZES), strict=True):
        assert size < found < size + 200


SIZES = list(zip("abcde", (1000, 2000, 3000, 4000, 5_000_000), strict=True))


@pytest.mark.parametrize(
    ("more", "verdict", "code"),
    [
        ("", "framework", 0),
        ("android.os.Build.VERSION.SDK_INT = 34;", "leak", 1),
        ("a = it;", "leak", 1),
    ],
)
def test_a_known_leak_of_the_framework_does_not_fail_the_gate(dumps, cli, more, verdict, code):
    step = "Screen it = ended(9); View view = new View(); view.mContext = it;"
    step += " android.view.inputmethod.InputMethodManager.sInstance.mServedView = view;"
    outcome = cli("leaks", *dumps(step + more), "--fail", "--json")
    (entry,) = json.loads(outcome.out)["entries"]
    assert (entry["verdict"], outcome.code) == (verdict, code)
    cut = entry["paths"][0][entry["path_cuts"][0]]["field"]
    assert cut == ("a" if more == "a = it;" else "mServedView")


SESSIONS = 'for (int i = 0; i < 200; i++) map.put(n + "." + i, session(i));'


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        (SESSIONS, {("App$Session", "map")}),
        (
            SESSIONS + 'for (int i = 0; i < 90; i++) list.add("line " + i);',
            {("App$Session", "map"), ("java.lang.String", "list")},
        ),
        (
            "if (n == 0) a = session(0); for (int i = 0; i < 30; i++) list.add(a);",
            {("java.lang.Object[]", "list")},
        ),
        (
            "Screen it = ended(9000); list.add((Runnable) () -> it.hashCode());",
            {("App$Screen", "list")},
        ),
        (
            "if (n == 0) for (int i = 0; i < 900; i++) list.add(session(i));"
            " for (int i = 0; i < 100; i++) other.add(list.remove(0));",
            set(),
        ),
        (  # The shortest path to one of the shelves changes between dumps.
            "if (n == 0) list.addAll(List.of(new Shelf(), new Shelf()));"
            " a = n % 2 > 0 ? list.get(0) : null;"
            " for (int i = 0; i < 200; i++) ((Shelf) list.get(i % 2)).items.add(session(i));",
            {("App$Session", "items")},
        ),
        (  # A pool of the same class varies in size.
            "list.add(new byte[200000]); other.clear();"
            " for (int i = 0; i < new int[] {250, 20, 300, 90, 200, 5}[n]; i++)"
            " other.add(new byte[200000 / 100]);",
            {("byte[]", "list")},
        ),
        (
            "if (n == 0) { a = new Shelf(); b = new Shelf(); } for (int i = 0; i < 50; i++)"
            " { ((Shelf) a).items.add(session(i)); ((Shelf) b).items.add(new Screen(9)); }",
            {("App$Session", "items"), ("App$Screen", "items")},
        ),
        (
            "for (int i = 0; i < 50; i++)"
            " { Odd it = new Odd(); it.next = new Even(); it.next.next = (Odd) a; a = it; }",
            {("App$Even", "a")},
        ),
        (
            "if (n == 0) map.put(null, ended(9));" + SESSIONS,
            {("App$Session", "map"), ("App$Screen", "map")},
        ),
        ("for (int i = 0; i < 200; i++) map.put(String.valueOf(i), session(i));", set()),
    ],
)
def test_each_cause_of_growth_is_one_entry(dumps, step, expected):
    found = leaks_in(dumps(step, count=6))
    assert {(entry.function, cuts(entry)[0]) for entry in found.entries} == expected
    assert len(found.entries) == len(expected) and found.gate.passed == (not expected)


def test_each_cause_has_its_own_bytes_and_can_be_suppressed(dumps):
    step = "for (int i = 0; i < 100; i++) { list.add(session(i)); other.add(session(i)); }"
    steady = 'if (n == 0) for (int i = 0; i < 3000; i++) map.put("" + i, session(i));'
    content = tracesym.read(dumps(step + steady, count=4))
    sizes = [entry.live_bytes[-1] for entry in tracesym.leaks(content).entries]
    assert len(sizes) == 2 and all(400 * 2000 < size < 400 * 2200 for size in sizes)
    for pattern, left in (("App.other", 1), ("Session", 0)):
        Path("known").write_text(f"leak:{pattern}")
        found = tracesym.leaks(content, suppressions=["known"])
        assert (len(found.entries), found.suppressed) == (left, 2 - left)


def test_a_leak_of_the_framework_hides_no_growth(dumps):
    step = "if (n == 0) { View own = new View(), known = new View(); own.mKeyedTags = new Stack();"
    step += " a = own; known.mKeyedTags = ended(9);"
    step += " android.view.inputmethod.InputMethodManager.sInstance.mServedView = known; }"
    step += " for (int i = 0; i < 50; i++) ((List) ((View) a).mKeyedTags).add(session(i));"
    found = leaks_in(dumps(step, count=4))
    assert sorted(entry.verdict for entry in found.entries) == ["framework", "leak"]


def test_ended_objects_with_one_cut_are_one_entry(dumps):
    step = (
        "Page page = new Page(); page.mCalled = true; a = List.of(ended(9000), page, new Sync());"
    )
    (entry,) = leaks_in(dumps(step + " b = ActivityThread.sCurrent;")[0]).entries
    assert (entry.function, {*entry.retains}) == ("App$Screen", {("App$Page", 1), ("App$Sync", 1)})


def test_every_field_that_holds_an_ended_object_is_shown(dumps):
    (entry,) = leaks_in(dumps("a = b = c = d = e = ended(9);")[0]).entries
    assert {path.steps[path.cut].field for path in entry.paths} == {*"abcde"}


def test_a_second_holder_of_one_of_several_objects_is_shown(dumps):
    step = 'list.add(ended(9000)); list.add(ended(9)); map.put("a", List.of(list.get(1)));'
    (entry,) = leaks_in(dumps(step)[0]).entries
    assert {path.steps[path.cut].field for path in entry.paths} == {"list", "map"}


DIALOG = "View it = new DecorView(); it.mWindowAttachCount = 1; Screen screen = new Screen(9);"
ANIMATOR = "var it = new android.animation.ObjectAnimator(); a = it;"
ANIMATOR += " it.mTarget = new java.lang.ref.WeakReference<>(b = ended(9)); System.gc(); b = null;"
TOAST = "View it = new View(); it.mWindowAttachCount = 1; a = it;"


@pytest.mark.parametrize(
    ("step", "is_leak"),
    [
        (DIALOG + "screen.mFragments = it; a = screen;", False),
        (DIALOG + "screen.mFragments = it; a = screen; list.add(List.of(it));", True),
        (ANIMATOR, False),
        (ANIMATOR + "it.mRunning = true;", True),
        (TOAST + "it.mLayoutParams = new WindowManager.LayoutParams();", True),
    ],
)
def test_dialogs_animators_and_toasts(dumps, step, is_leak):
    found = leaks_in(dumps(step, collects=False)[0])
    assert [entry.verdict for entry in found.entries if entry.state] == ["leak"] * is_leak


def test_a_series_is_several_files_or_a_folder_in_order_of_time(dumps, cli):
    paths = dumps(SESSIONS, count=4)
    Path("0.hprof.md5").write_text("not a dump")
    assert cli("leaks", ".", "-o", "0.hprof").code == 3
    for series in (paths[::-1], ["."], ["*.hprof"]):
        report = json.loads(cli("leaks", *series, "--json").out)
        assert report["entries"][0]["counts"] == [200, 400, 600, 800] and not report["notices"]
    Path("9.hprof").write_bytes(b"")
    assert "9.hprof" in json.loads(cli("leaks", ".", "--json").out)["notices"][0]["message"]
    assert cli("leaks", paths[0], "missing.hprof").code == 3


def test_an_instance_holds_its_class_and_so_its_loader(dumps, cli):
    Path("plugin").mkdir()
    Path("P.java").write_text("public class P { static byte[] CACHE = new byte[1 << 20]; }")
    run(program("javac"), "-d", "plugin", "P.java")
    step = 'var url = new java.io.File("plugin").toURI().toURL();'
    step += ' list.add(new java.net.URLClassLoader(new java.net.URL[] {url}).loadClass("P")'
    paths = dumps(step + ".getConstructor().newInstance());", count=6)
    (plugins,) = tracesym.retainers(tracesym.read(paths[-1]), "P").rows
    assert plugins.retained_bytes > 6 << 20
    entry = leaks_in(paths).entries[0]
    assert (entry.function, cuts(entry)) == ("P", ["list"]) and entry.live_bytes[-1] > 6 << 20
    assert "App.list" in cli("retainers", paths[-1], "--class", "byte[]", "-n", "1").out


def test_single_objects_show_their_fields(dumps, cli):
    step = "for (int i = 1; i < 4; i++) list.add(session(i)); Session it = (Session) list.get(1);"
    (dump,) = dumps(step + " it.data = new byte[9000]; it.share = 0.0 / 0;")
    flags = "--class", "*Session", "--objects", "-n", "2"
    first, _ = json.loads(cli("retainers", dump, *flags, "--json").out)["objects"]
    assert first["fields"] == {"user": "us\u00e9r\u4e162", "visits": -2, "share": "nan"}
    assert first["retained_bytes"] > 9000 and first["path"][-1]["class"] == "App$Session"
    assert "  visits = -2" in cli("retainers", dump, *flags).out


def test_info_does_not_build_the_graph(dumps, cli, monkeypatch):
    monkeypatch.setattr("tracesym.inputs.hprof.dump.Linker", None)
    assert json.loads(cli("info", *dumps(""), "--json").out)["heap_graphs"][0]["objects"] > 9000


def test_a_dump_that_changes_before_it_is_read_again_is_an_error(dumps):
    first, second = dumps(SESSIONS, count=2)
    content = tracesym.read(first)
    shutil.copyfile(second, first)
    with pytest.raises(tracesym.InputError, match="changed since"):
        tracesym.retainers(content)


def test_leakcanarys_leaked_service(cli):
    outcome = cli("leaks", shared("public/java/leakcanary/leak_service_binder.hprof"), "--fail")
    assert outcome.code == 1 and len(outcome.out.splitlines()) < 25
    assert "x com.example.leakcanary.LeakyService" in outcome.out
    assert "LeakyService.leakAllTheBinders" in outcome.out


def test_garbage_that_awaits_its_finalizer_is_no_leak():
    dump = art_dumps.Dump()
    dump.add_class("java.lang.ref.Reference", fields=["referent"])
    dump.add_class("java.lang.ref.FinalizerReference", "java.lang.ref.Reference", ["zombie"])
    waiting = dump.new("java.lang.ref.FinalizerReference", zombie=dump.destroyed())
    dump.add_class(
        "java.lang.Daemons$FinalizerDaemon", finalizingObject=dump.destroyed(), queue=waiting
    )
    assert leaks_in(dump.content()).gate.passed


def test_a_path_starts_at_a_static_field_rather_than_at_the_zygote():
    dump = art_dumps.Dump()
    dump.add_class("java.util.ArrayList", fields=["array"])
    dump.add_root(
        art_dumps.VM_INTERNAL, held := dump.new("java.util.ArrayList", array=dump.destroyed())
    )
    dump.add_class("android.os.SystemProperties", sChangeCallbacks=held)
    assert cuts(leaks_in(dump.content()).entries[0]) == ["sChangeCallbacks"]


def test_a_known_leak_through_a_jni_reference():
    dump = art_dumps.Dump()
    dump.add_class("android.widget.Toast$TN", fields=["mContext"])
    dump.add_root(
        art_dumps.JNI_GLOBAL, dump.new("android.widget.Toast$TN", mContext=dump.destroyed())
    )
    assert [entry.verdict for entry in leaks_in(dump.content()).entries] == ["framework"]


def test_a_record_may_overrun_its_segment():
    dump = art_dumps.Dump()
    short, dump.heap = art_dumps.record(0x1C, dump.heap, len(dump.heap) - 3), b""
    dump.add_class("a.Bus", last=dump.destroyed())
    found = leaks_in(dump.content(short))
    assert (len(found.entries), found.faults) == (1, ())


def test_a_record_with_an_impossible_size_costs_only_its_segment():
    dump = art_dumps.Dump()
    instance = bytes([0x21, *[0, 0, 0, 9] * 3, 7, 0, 0, 0])
    damaged, dump.heap = art_dumps.record(0x1C, dump.heap + instance), b""
    dump.add_class("a.Bus", last=dump.destroyed())
    found = leaks_in(dump.content(damaged))
    assert (len(found.entries), [it.code for it in found.faults]) == (1, ["trace-damaged"])


def test_a_renamed_part_of_a_view_model_needs_its_map():
    dump, part = art_dumps.Dump(), "androidx.lifecycle.viewmodel.internal.a"
    dump.add_class("androidx.fragment.app.Fragment", fields=["mFragmentManager", "mCalled?"])
    dump.add_class("androidx.lifecycle.ViewModel", fields=["impl"])
    dump.add_class(part, fields=["d?"])
    dump.add_class("a.Bus", last=dump.new("androidx.lifecycle.ViewModel", impl=dump.new(part, d=1)))
    assert leaks_in(dump.content()).gate.verdict == "inconclusive"


CLASS_LINE = "androidx.fragment.app.Fragment -> androidx.fragment.app.o:\n"
FIELD_LINES = "    Object mFragmentManager -> t\n    boolean mCalled -> E\n"


@pytest.mark.parametrize(
    ("r8_map", "verdict"),
    [("", "inconclusive"), (CLASS_LINE, "inconclusive"), (CLASS_LINE + FIELD_LINES, "failed")],
)
def test_a_renamed_fragment_needs_its_map(r8_map, verdict):
    dump = art_dumps.Dump()
    dump.add_class("androidx.fragment.app.o", fields=["t", "E?"])
    dump.add_class("a.Bus", last=dump.new("androidx.fragment.app.o", E=1))
    Path("map").write_text(r8_map)
    gate = leaks_in(dump.content(), mappings=["map"] if r8_map else []).gate
    assert gate.verdict == verdict and ("mapping.txt" in gate.fix) == (verdict != "failed")


def test_many_bytes_that_no_root_reaches_are_reported():
    dump = art_dumps.Dump()
    dump.heap += bytes([0xC3, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0x40, 0, 0, 8])  # An array of 4 MiB.
    content = tracesym.read(dump.content())
    assert tracesym.retainers(content).unreachable_bytes == 4 << 20
    for report in (tracesym.retainers, tracesym.leaks):
        assert [notice.code for notice in report(content).notices] == ["much-unreachable"]
