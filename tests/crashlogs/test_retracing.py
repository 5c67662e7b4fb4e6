"""Which map a log's Java stacks get, and what is rewritten besides their frames."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.data import ROOT
from tests.support.processes import start

EXAMPLES = ROOT / "examples/crashes"
MAP = (EXAMPLES / "mapping.txt").read_text("utf-8")
STAMPED = (EXAMPLES / "java.txt").read_text("utf-8")
PLAIN = STAMPED.replace("r8-map-id-5b46fdc", "SourceFile")
OTHER_BUILD = MAP.replace("5b46fdc", "0123abc").replace("Cart", "Basket")
TOTAL = "com.example.shop.Cart.total(Cart.kt:31)"


def stack(cli, log, *maps, flag="--mapping"):
    Path("log").write_text(log, "utf-8")
    for number, text in enumerate(maps):
        Path(f"{number}.mapping.txt").write_text(text)
    return cli("stack", "log", *(f"{flag}={number}.mapping.txt" for number in range(len(maps))))


def test_a_frames_id_chooses_the_map_for_its_exception_too(cli):
    shown = stack(cli, STAMPED, OTHER_BUILD.replace("UnknownItem", "Other"), MAP).out
    assert TOTAL in shown and "UnknownItemException: no price" in shown


def test_another_builds_map_is_refused(cli):
    outcome = stack(cli, STAMPED, OTHER_BUILD)
    assert (outcome.out, "No map has the id 5b46fdc" in outcome.err) == (STAMPED, True)


def test_maps_that_disagree_are_not_used(cli):
    outcome = stack(cli, PLAIN, OTHER_BUILD, MAP)
    assert (outcome.out, "disagree" in outcome.err) == (PLAIN, True)
    assert TOTAL in stack(cli, PLAIN, MAP, MAP + "\n").out


def test_a_map_that_was_only_found_must_fit_the_stack(cli):
    assert TOTAL in stack(cli, PLAIN, MAP, flag="--symbols").out
    stale = PLAIN.replace("File:2", "File:99")
    outcome = stack(cli, stale, MAP, flag="--symbols")
    assert (outcome.out, "does not fit" in outcome.err) == (stale, True)
    assert "The names may be wrong" in stack(cli, stale, MAP).err


def test_a_gradle_projects_map_is_discovered(cli):
    Path("settings.gradle").touch()
    (folder := Path("app/build/outputs/mapping/release")).mkdir(parents=True)
    Path("app/build.gradle").touch()
    shutil.copy(EXAMPLES / "mapping.txt", folder)
    assert TOTAL in cli("stack", EXAMPLES / "java.txt", discover=True).out


def test_another_apps_crash_in_the_same_log_keeps_its_names(cli):
    theirs = PLAIN.replace("com.example.shop,", "org.other,").replace("a.a.a(", "a.a.z(")
    shown = stack(cli, theirs + PLAIN, MAP).out
    assert shown.startswith(theirs) and TOTAL in shown


def test_a_trace_that_was_pasted_on_one_line(cli):
    shown = stack(cli, "a.c: boom at a.a.a(SourceFile:3) at a.b.run(SourceFile:5)", MAP).out
    assert shown.splitlines() == [
        "com.example.shop.UnknownItemException: boom",
        "at com.example.shop.Prices.of(Prices.kt:14)",
        f"at {TOTAL}",
        "at com.example.shop.SyncWorker.run(SyncWorker.kt:21)",
    ]


def test_an_anrs_locks_and_a_tombstones_java_frames(cli):
    shown = stack(cli, (EXAMPLES / "anr.txt").read_text("utf-8"), MAP).out
    assert "- locked <0x0d3a2f0a> (a com.example.shop.Cart)" in shown
    frame = "#00 pc 00001234  /data/app/x/base.apk (a.a.b+12)"
    assert "com.example.shop.Cart.save" in stack(cli, frame, MAP).out


def test_an_outlines_line_reaches_its_caller_past_another_writers_line(cli):
    text = (
        '# {"id":"com.android.tools.r8.mapping","version":"2.2"}\nOutline -> o:\n'
        '    1:2:int outline():0:1 -> a\n    # {"id":"com.android.tools.r8.outline"}\n'
        "Main -> m:\n    7:7:void draw():0:0 -> e\n"
        '    # {"id":"com.android.tools.r8.outlineCallsite","positions":{"2":9}}\n'
        "    9:9:void draw():31:31 -> e\n"
    )
    log = "E/A( 1): at o.a(S:2)\nI/B( 2): hello\nE/A( 1): at m.e(S:7)\n"
    assert stack(cli, log, text).out == "I/B( 2): hello\nE/A( 1): at Main.draw(Main.java:31)\n"


@pytest.mark.parametrize(("maps", "code"), [([], 1), (["--mapping", EXAMPLES / "mapping.txt"], 0)])
def test_obfuscated_frames_count_against_coverage(cli, maps, code):
    outcome = cli("stack", EXAMPLES / "java.txt", *maps, "--min-coverage", "90", "--json")
    first = json.loads(outcome.out)["java_frames"][0]
    assert (outcome.code, first["device_function"]) == (code, "a.a.a")
    assert len(first["candidates"]) == 1 - code


def test_a_live_log_is_retraced_before_it_ends():
    with start("stack", "--mapping", EXAMPLES / "mapping.txt", stdin=subprocess.PIPE) as process:
        process.stdin.write(b"\tat a.b.run(SourceFile:1)\n")
        process.stdin.flush()
        assert b"SyncWorker.kt:17" in process.stdout.readline()


def test_another_apps_exception_is_not_renamed(cli):
    log = "Process: org.other, PID: 1\na.c: boom\n\tat org.other.Main.run(Main.java:1)\n"
    assert stack(cli, log, MAP).out == log


def test_maps_must_agree_on_the_exception_too(cli):
    assert stack(cli, PLAIN, MAP, MAP.replace("UnknownItem", "Other")).out == PLAIN


def test_a_stack_that_does_not_fit_costs_no_later_stack_its_names(cli):
    fitting = PLAIN.replace("com.example.shop,", "com.example.shop.debug,")
    assert TOTAL in stack(cli, fitting.replace("File:2", "File:99") + fitting, MAP).out


def test_a_sentence_that_mentions_two_frames_is_left_alone(cli):
    log = "failed at com.a.B.c(B.java:1) and at com.a.B.d(B.java:2) in C:\\new\\temp\n"
    assert stack(cli, log, MAP).out == log


def test_frames_as_logcats_process_format_art_and_crashlytics_print_them(cli):
    shown = stack(cli, "E(  7) \tat a.b.run(SourceFile:1)  (Tag)", MAP).out
    assert shown.endswith("SyncWorker.kt:17)  (Tag)\n")
    for frame in ("<anonymous:7942abc000> (a.a.b+0)", "base.odex (a.a.b + 4)"):
        assert "com.example.shop.Cart.save" in stack(cli, f"#00 pc 000012a4  {frame}", MAP).out
