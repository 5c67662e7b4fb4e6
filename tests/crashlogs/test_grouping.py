"""Which crashes are found in a log, which are the same, and which have one cause."""

import gzip
import json
from itertools import chain
from pathlib import Path

import pytest

import tracesym
from tests.support.archives import zipped
from tests.support.crash_logs import PREFIXES, crashes, dump, java, logged, native, thread, titles
from tests.support.data import ROOT


@pytest.mark.parametrize("style", PREFIXES)
def test_two_processes_that_crash_at_once_in_each_logcat_format(style):
    first, second = (logged(java(f"com.x.A.f{n}", pid=n), pid=n, style=style) for n in (1, 2))
    handled = logged(java("com.x.A.caught")[2:] * 2, "System.err", 3, style)
    log = chain.from_iterable(zip(first, handled, second, strict=True))
    assert titles(log) == {"java.lang.Error in com.x.A.f1": 1, "java.lang.Error in com.x.A.f2": 1}


def test_messages_that_go_on_without_a_prefix():
    first, *rest = java("com.x.A.f")
    studio = [*logged([first], style="studio"), *(" " * 60 + line for line in rest)]
    long = ["[ 03-02 09:14:07.001     8:    8 E/AndroidRuntime ]", *java("com.x.A.f", pid=8), ""]
    assert titles(studio, long) == {"java.lang.Error in com.x.A.f": 2}


@pytest.mark.parametrize("time", ["", "09:14:07.5"])
def test_a_crash_in_a_logcat_and_in_its_tombstone_counts_once(time):
    other_thread = ["--- " * 15 + "---", *(it for it in native("idle")[1:] if "signal" not in it)]
    tombstone = [*native("f", time=time), *other_thread]
    assert titles(logged(native("f", time=time), "DEBUG", 99), tombstone) == {"SIGABRT in f": 1}


def test_crashes_that_happen_to_share_a_pid_count_apart():
    assert titles(native("f", time="09:14:07"), native("f", time="10:00:00")) == {"SIGABRT in f": 2}
    assert titles(native("f"), native("f")) == {"SIGABRT in f": 2}


def test_two_assertions_in_one_function_stay_apart_but_their_lines_do_not_matter():
    messages = (
        f'a.cc:{line}: assertion "{it}" failed' for line, it in ((1, "a"), (2, "b"), (3, "b"))
    )
    found = titles(*(native("f", message=message) for message in messages))
    assert found == {"SIGABRT (assertion a) in f": 1, "SIGABRT (assertion b) in f": 2}


def test_what_a_compiler_numbers_or_adds_does_not_split_a_group():
    old = java(
        "java.util.Objects.check", "com.x.A.lambda$f$0", "com.x.A$$ExternalSyntheticLambda0.run"
    )
    new = java("com.x.A.lambda$f$3", "com.x.A$$ExternalSyntheticLambda7.run", pid=8)
    assert list(titles(old, new).values()) == [2]
    cold = native("std::vector<int>::at(long)", "f(int) (.cold)", "g::$_1::operator()()")
    assert list(titles(cold, native("f(long)", "g::$_4::operator()() const")).values()) == [2]


def test_the_title_prefers_the_apps_package_to_a_librarys():
    assert list(titles(java("okhttp3.Call.run", "com.x.A.f"))) == ["java.lang.Error in com.x.A.f"]


def test_a_remote_stack_is_not_the_cause():
    remote = (
        "Caused by: android.os.RemoteException: Remote stack trace:",
        "\tat com.s.B.g(B.java:1)",
    )
    assert list(titles([*java("com.x.A.f"), *remote])) == ["java.lang.Error in com.x.A.f"]


def test_an_owner_that_is_left_out_is_not_a_thread_that_called_wait():
    lock = "<0x1> (a java.lang.Object)"
    waiter = thread(2, "idle", f"waiting on {lock}", f"locked {lock}")
    log = dump(
        thread(1, "f", f"waiting to lock {lock}"), waiter, thread(3, "slow", f"locked {lock}")
    )
    assert list(titles(log)) == ["ANR: main waits for t3 in com.x.A.slow"]


def test_a_deadlock_is_one_group_wherever_main_runs_into_it():
    def waits(owner):
        return f"waiting to lock <0x{owner}> (a X) held by thread {owner}"

    circle = thread(2, "g", waits(3)), thread(3, "h", waits(2))
    logs = (dump(thread(1, f"f{n}", waits(n)), *circle, pid=n) for n in (2, 3))
    assert [(it.count, it.example.is_deadlock) for it in crashes(*logs).groups] == [(2, True)]


def test_only_the_first_process_of_an_anr_file_hung():
    found = crashes([*dump(thread(1, "f")), *dump(thread(1, "g"), pid=8, process="system_server")])
    assert [group.title for group in found.groups] == ["ANR in com.x.A.f"]
    assert [notice.code for notice in found.notices] == ["not-an-anr"]


def test_a_bug_report_counts_each_crash_once_and_no_routine_dump():
    anr = dump(thread(1, "slow"))
    report = [
        "== dumpstate: 2026-03-02",
        "------ SYSTEM LOG (logcat) ------",
        *logged(native("f"), "DEBUG", 99),
        "------ VM TRACES JUST NOW (/data/anr/dumptrace_x) ------",
        *dump(thread(1, "idle"), pid=5),
        "------ VM TRACES AT LAST ANR (/data/anr/anr_1) ------",
        *anr,
        "------ DUMPSYS (dumpsys) ------",
        *java("com.x.A.noted")[2:],
    ]
    texts = {"bugreport.txt": report, "FS/data/anr/anr_1": anr, "FS/tombstone_00": native("f")}
    members = {name: "\n".join(lines).encode() for name, lines in texts.items()}
    found = tracesym.crashes(zipped(members | {"a.png": b"\x89PNG" + bytes(99)}))
    assert {it.title: (it.count, len(it.sources)) for it in found.groups} == {
        "ANR in com.x.A.slow": (1, 2),
        "SIGABRT in f": (1, 2),
    }
    assert [skipped.source for skipped in found.skipped] == ["the log!a.png"]


def test_each_leak_and_each_undefined_operation_is_a_crash():
    log = ["==5==ERROR: LeakSanitizer: detected memory leaks"]
    for name in "fg":
        log += ["Direct leak of 8 byte(s) in 1 object(s) allocated from:"]
        log += ["  #0 0x4f5a10 in malloc (/libasan.so.8+0x1)", f"  #1 0x4f5a20 in {name} /a.c:3:1"]
    log += ["/src/b.c:9:3: runtime error: signed integer overflow: 1 + 2147483647 cannot be"]
    assert list(titles(log)) == [
        "LeakSanitizer: leak in f",
        "LeakSanitizer: leak in g",
        "UndefinedBehaviorSanitizer: signed integer overflow in b.c:9",
    ]


def test_files_that_give_no_crash_are_listed_and_never_end_the_run(cli):
    Path("logs").mkdir()
    sound = "\n".join(java("com.x.A.f")).encode()
    files = {
        "a": b"hello",
        "b": zipped({"x": sound})[:-30],
        "c": gzip.compress(sound)[:-4],
        "d": b"",
    }
    for name, content in files.items():
        Path("logs", name).write_bytes(content)
    outcome = cli("crashes", "missing", "logs", "--json")
    report = json.loads(outcome.out)
    assert [Path(it["source"]).name for it in report["skipped"]] == ["missing", *files]
    assert (outcome.code, report["crash_count"]) == (4, 1)
    assert cli("crashes", "logs/a", "logs/d").code == 0


def test_names_from_a_log_stay_text_and_no_log_is_overwritten(cli):
    Path("logs").mkdir()
    Path("logs/a").write_text(text := "\n".join(native("<img>`\x1b]0;x", message="[a](b)")))
    assert cli("crashes", "logs", "-o", "report.md").code == 0
    report = Path("report.md").read_text("utf-8")
    assert "\x1b" not in report and "\n    [a](b)" in report and "x ``" in report
    assert (cli("crashes", "logs", "-o", "logs/a").code, Path("logs/a").read_text()) == (3, text)


def test_two_releases_with_their_own_maps_give_one_signature():
    examples = ROOT / "examples/crashes"
    for name in ("java.txt", "mapping.txt"):
        text = (examples / name).read_text("utf-8").replace("5b46fdc", "0123abc")
        Path(name).write_text(text.replace(" a.a", " x.y").replace("a.c:", "x.z:"))
    old, new = (
        tracesym.crashes(it / "java.txt", mappings=it / "mapping.txt") for it in (examples, Path())
    )
    assert old.groups[0].signature == new.groups[0].signature
    assert old.groups[0].signature != tracesym.crashes("java.txt").groups[0].signature


def test_the_output_replaces_an_earlier_report_but_no_other_file_that_was_read(cli):
    Path("logs").mkdir()
    files = {"logs/a.zip": zipped({"x": "\n".join(java("com.x.A.f"))}), "logs/b": b"notes"}
    for name, content in files.items():
        Path(name).write_bytes(content)
        assert (cli("crashes", "logs", "-o", name).code, Path(name).read_bytes()) == (3, content)
    assert [cli("crashes", "logs", "-o", "logs/report.md").code for _ in "12"] == [0, 0]


def test_symbols_that_match_nothing_make_the_run_incomplete(cli):
    Path("log").write_text("#00 pc 00001000  /data/app/libx.so (BuildId: abcd)")
    outcome = cli("crashes", "log", "-s", ROOT / "examples/cpu/symbols")
    assert (outcome.code, "matches a frame" in outcome.err) == (4, True)


@pytest.mark.parametrize("library", ["com.google.gson", "org.unheard.of"])
def test_two_callers_of_a_library_stay_apart(library):
    inside = [f"{library}.Reader.f{n}" for n in range(3)]
    assert len(titles(java(*inside, "com.x.Login.parse"), java(*inside, "com.x.Cart.load"))) == 2


def test_two_aborts_of_art_stay_apart():
    aborter = "android::base::SetAborter(std::function<void ()>&&)::$_3::__invoke(char const*)"
    machinery = (
        "art::Runtime::Abort(char const*)",
        aborter,
        "android::base::LogMessage::~LogMessage()",
    )
    found = titles(native(*machinery, "art::AddGlobalRef()"), native(*machinery, "art::Suspend()"))
    assert set(found) == {"SIGABRT in art::AddGlobalRef", "SIGABRT in art::Suspend"}


def test_an_address_in_a_failed_check_does_not_split_a_group():
    logs = (native("f", message=f"Check failed: p != nullptr {it}") for it in ("0x7f12", "0x7f99"))
    assert list(titles(*logs).values()) == [2]


def test_an_overflow_is_blamed_on_the_recursion_wherever_it_ends():
    tops = ["leaf"], [], ["pong"]
    logs = (native(*top, *["ping", "pong"] * 20) for top in tops)
    segvs = ([line.replace("6 (SIGABRT)", "11 (SIGSEGV)") for line in log] for log in logs)
    assert titles(*segvs) == {"SIGSEGV in ping": 3}
    log = java("com.x.U.log", *["com.x.A.f"] * 5, thrown="java.lang.StackOverflowError")
    assert list(titles(log)) == ["java.lang.StackOverflowError in com.x.A.f"]


def test_undefined_operations_without_stacks_are_told_apart_by_kind_and_line():
    errors = {
        3: "load of null pointer of type 'int'",
        4: "load of null pointer of type 'char'",
        5: "load of misaligned address 0x1 for type 'int', which requires 4 byte alignment",
    }
    log = [f"a.c:{line}:5: runtime error: {error}" for line, error in errors.items()]
    assert [it.partition(": ")[2] for it in titles([*log, "a.lua:3: runtime error: nil"])] == [
        "load of misaligned address in a.c:5",
        "load of null pointer in a.c:3",
        "load of null pointer in a.c:4",
    ]
