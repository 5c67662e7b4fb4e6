"""Where a report starts and ends, as Android, consoles and crash services print them."""

import json

import pytest

import tracesym
from tests.support.archives import zipped
from tests.support.crash_logs import crashes, dump, java, logged, native, thread, titles

TRACE = java("com.x.A.f")[2:]
ONE_ERROR = {"java.lang.Error in com.x.A.f": 1}
ASAN = ["==5==ERROR: AddressSanitizer: SEGV on 0x0", "  #0 0x4f5a20 in g /a.c:3:1"]


@pytest.mark.parametrize(
    "message", ["Binary XML file line #12 in com.x:layout/main: oops", "at com.z.Q.r(Q.java:3)"]
)
def test_a_message_is_not_a_frame(message):
    assert titles(java("com.x.A.f", thrown=f"java.lang.Error: {message}")) == ONE_ERROR


@pytest.mark.parametrize(
    "above",
    [native("g"), [*native("g"), "--- " * 16, *native("h")[1:2]], ASAN, dump(thread(1, "g"))[:-1]],
)
def test_a_java_trace_below_another_report(above):
    assert titles([*above, *TRACE]) == titles(above) | ONE_ERROR


def test_two_backtraces_that_each_start_with_their_signal():
    assert titles(native("f")[2:] + native("g")[2:]) == {"SIGABRT in f": 1, "SIGABRT in g": 1}


@pytest.mark.parametrize(
    "odd", ["\tat \b\b\b(Coroutine boundary.\b(\b)", "at a.B.can do(B.kt:1)", "..."]
)
def test_an_odd_line_does_not_split_a_trace(odd):
    assert titles([*TRACE, odd, "\tat com.x.B.g(B.java:1)"]) == ONE_ERROR


def test_what_a_dying_process_logs_after_its_crash_is_no_second_crash():
    rest = "end of message", "\tat com.x.A.g(A.java:1)", "Error reporting crash", *TRACE
    assert titles(logged([*java("com.x.A.f"), *rest])) == ONE_ERROR


def test_omitted_frames_are_added_once_to_a_cause():
    cause = ["Caused by: java.lang.Error", *["\t... 99999 more"] * 3]
    assert len(crashes(TRACE + cause * 12).groups[0].example.frames) == 1


def test_the_process_format_of_logcat_and_monkeys_output():
    assert titles([f"E(    7) {line}  (AndroidRuntime)" for line in java("com.x.A.f")]) == ONE_ERROR
    assert titles([f"// {line}" for line in ("CRASH: com.x (pid 7)", *TRACE)]) == ONE_ERROR


def test_android_studios_export():
    header = {"logLevel": "ERROR", "pid": 7, "tid": 7, "tag": "AndroidRuntime"}
    entry = {"header": header, "message": "\n".join(java("com.x.A.f"))}
    export = json.dumps({"metadata": {"filter": "x" * 999}, "logcatMessages": [entry]})
    assert titles([export]) == ONE_ERROR
    assert crashes([export[:-9]]).skipped[0].is_unreadable


def test_the_other_threads_in_an_export_of_crashlytics_are_no_crashes():
    idle = ["", "pool-1-thread-1:", "   at com.x.W.run(W.java:3)"]
    assert titles([f"Fatal Exception: {TRACE[0]}", TRACE[1], *idle, *idle]) == ONE_ERROR
    frames = ["libart.so", "libgame.so (Game::tick + 180)"]
    log = [
        "Crashed: Thread: SIGABRT  0x01",
        *(f"#0{n} pc 0x20 {it}" for n, it in enumerate(frames)),
    ]
    assert titles([*log, "", "Thread:", "#00 pc 0x4b20 libc.so"]) == {"SIGABRT in Game::tick": 1}


def test_the_anrs_of_crashlytics_and_of_play_console():
    wants = "waiting to lock <0x0a> (com.x.L) held by thread 2"
    crashlytics = [
        f"main (blocked):tid=1 systid=7 | {wants}",
        "   at com.x.A.f(A.java:1)",
        "t2 (native):tid=2 systid=8",
        "   at com.x.A.slow(A.java:1)",
    ]
    play = ['"main" tid=1 Blocked', *thread(1, "f", wants), '"t2" tid=2 Native', *thread(2, "slow")]
    assert titles(crashlytics, play) == {"ANR: main waits for t2 in com.x.A.slow": 2}


def test_an_app_whose_threads_could_not_be_dumped_still_has_the_anr():
    channels = [line.replace("- pid", "- Waiting Channels: pid") for line in dump()]
    others = dump(thread(1, "g"), pid=8, process="system_server")
    assert titles(channels + others) == {"ANR in com.x, with no stack": 1}
    for log in (channels + dump(thread(1, "f")), dump(thread(1, "f")) + channels):
        assert titles(log) == {"ANR in com.x.A.f": 1}


def test_a_fatal_event_counts_without_its_stack_and_only_once_with_it():
    signal = logged(["Fatal signal 6 (SIGABRT), code -1 in tid 7 (x), pid 7 (com.x)"], "libc")
    anr = logged(["ANR in com.x (com.x/.Main)", "PID: 7", "Reason: slow"], "ActivityManager", 99)
    assert set(titles(signal + anr)) == {
        f"{it} in com.x, with no stack" for it in ("SIGABRT", "ANR")
    }
    found = titles(signal + anr, native("f"), dump(thread(1, "f")))
    assert found == {"SIGABRT in f": 1, "ANR in com.x.A.f": 1}


def test_a_bug_reports_dropbox():
    entry = ["2026-03-02 09:00:00 system_app_crash (text, 900 bytes)", "Process: com.x", "PID: 7"]
    report = ["== dumpstate: 2026", "------ DROPBOX ------", *entry, "Flags: 0x1", "", *TRACE]
    assert titles(report) == titles(report, logged(java("com.x.A.f"))) == ONE_ERROR


def test_only_a_real_bug_report_hides_plain_traces():
    assert titles(["------ run 1 ------", *TRACE]) == ONE_ERROR
    assert tracesym.crashes(zipped({"bugreports/a.txt": "\n".join(TRACE)})).crash_count == 1


def test_unitys_native_crash():
    log = java(
        "libc.abort", "libmono.invoke", thrown="java.lang.Error: signal 11 (SIGSEGV), code 1"
    )
    assert titles(log) == {"SIGSEGV in libmono.invoke": 1}


@pytest.mark.parametrize(("heading", "count"), [("Unhandled Exception:", 1), ("caught", 0)])
def test_only_an_unhandled_dart_stack_counts(heading, count):
    log = [
        f"[ERROR:flutter/vm.cc(41)] {heading} Bad state",
        "*** " * 16,
        "#00 abs 751c virt 2031 x",
    ]
    messages = [it.example.message for it in crashes(logged(log, "flutter")).groups]
    assert messages == ["Bad state"] * count


def test_a_utf16_log_that_is_cut_keeps_its_crashes():
    found = tracesym.crashes("\n".join([*TRACE, "more"]).encode("utf-16")[:-1])
    assert (found.crash_count, "cut short" in found.skipped[0].reason) == (1, True)


STACK = ["\tat com.x.A.f(A.java:1)", "\tat com.x.A.g(A.java:2)"]
SIGNAL = "Fatal signal 6 (SIGABRT), code -1 in tid 7 (x), pid 7 (x)"
IN_GLIDE = java(*(f"com.bumptech.glide.R.{name}" for name in "abc"), "com.x.A.f")
UBSAN = "a.c:5:3: runtime error: null pointer passed as argument 1, which is declared nonnull"


@pytest.mark.parametrize(
    ("log", "expected"),
    [
        (["a.Error: I/O error: disk full", *STACK], {"a.Error in com.x.A.f": 1}),
        (
            [f"c.txt:{n}:{it}" for n, it in enumerate(["a.Error", *STACK])],
            {"a.Error in com.x.A.f": 1},
        ),
        (
            [
                "Fatal Exception: a.Error",
                *STACK,
                "",
                "a.pool.thread1:",
                *STACK,
                "",
                "main:",
                *STACK,
            ],
            {"a.Error in com.x.A.f": 1},
        ),
        (
            [*logged(IN_GLIDE), "Fatal Exception: java.lang.Error", *IN_GLIDE[3:]],
            {"java.lang.Error in com.x.A.f": 2},
        ),
        ([f"A/libc: {SIGNAL[:-12]}", *logged(native("f"), "DEBUG")], {"SIGABRT in f": 1}),
        ([*logged([SIGNAL], "libc"), *logged(native("f")[3:], "DEBUG")], {"Crash in f": 1}),
        (
            [*logged([SIGNAL], "libc"), *logged(native()[:3], "DEBUG")],
            {"SIGABRT in com.x, with no stack": 1},
        ),
        (
            [*logged(java("com.x.A.f")), *logged([SIGNAL], "libc")],
            {"java.lang.Error in com.x.A.f": 1, "SIGABRT in x, with no stack": 1},
        ),
        (
            [UBSAN, "a.h:1:30: note: specified here", "    #0 0x4011 in f /s/a.c:5:3"],
            {"UndefinedBehaviorSanitizer: null pointer passed as argument in f": 1},
        ),
        (
            [
                "Crashed: T: SIGSEGV",
                "#00 pc 0x1 libartist.so (draw + 4)",
                "#01 pc 0x2 libx.so (f + 4)",
            ],
            {"SIGSEGV in draw": 1},
        ),
    ],
)
def test_a_line_that_resembles_another_format_changes_no_count(log, expected):
    assert titles(log) == expected


def test_a_null_pointer_deep_in_a_recursion_is_no_overflow():
    def deep(leaf):
        heading = ["*** *** ***", "signal 11 (SIGSEGV)", "Cause: null pointer dereference"]
        return heading + native(leaf, *["parse"] * 40)[3:]

    assert titles(deep("text"), deep("number")) == {"SIGSEGV in text": 1, "SIGSEGV in number": 1}


def test_two_copies_of_a_log_count_once_in_any_format_and_time_zone():
    elsewhere = [line.replace(" 09:", " 08:") for line in logged(java("com.x.A.f"), style="studio")]
    assert crashes(logged(java("com.x.A.f")), elsewhere).groups[0].count == 1
