"""Real programs crash, and each cause is one group, however the program was built."""

import json
import re
from pathlib import Path

import pytest

import tracesym
from tests.support.data import shared
from tests.support.programs import execute, llvm, program, run

SOURCE = Path(__file__).with_name("source")
CAUSES = {
    "null": "SIGSEGV in shop::Cart::Total",
    "empty": "SIGABRT in shop::CheckNotEmpty",
    "negative": "SIGABRT in shop::CheckPrice",
    "ping": "SIGSEGV (stack overflow) in shop::P",
}


def test_native_crashes_of_two_builds_fall_into_one_group_for_each_cause():
    Path("logs").mkdir()
    Path("symbols").mkdir()
    for name, flags in (("a", ["-O0"]), ("b", ["-O2", "-DPADDING", "-fno-optimize-sibling-calls"])):
        built, source = f"symbols/{name}", SOURCE / "crashing.cc"
        run(program("g++"), "-g", "-Wl,--build-id", *flags, source, "-o", built)
        build_id = re.search(r"Build ID: (\w+)", run(llvm("llvm-readelf"), "-n", built).stdout)[1]
        for cause in CAUSES:
            Path(f"logs/{name}-{cause}").write_bytes(execute(built, cause, build_id).stdout)
    found = tracesym.crashes("logs", "symbols")
    assert (found.crash_count, found.skipped, found.percent_named) == (8, (), 100)
    for group in found.groups:
        (cause,) = {Path(source).name[2:] for source in group.sources}
        assert (group.count, group.title.startswith(CAUSES[cause])) == (2, True)
    (null,) = (group for group in found.groups if group.title == CAUSES["null"])
    lines = (SOURCE / "crashing.cc").read_text("utf-8").splitlines()
    assert "return *price" in lines[null.example.frames[0].line - 1]


@pytest.mark.parametrize("symbolize", "01")
def test_sanitizer_reports_of_two_builds(symbolize):
    Path("freed.c").write_text(
        "#include <stdlib.h>\n"
        "__attribute__((noinline)) int stale(volatile int *p) { free((void *)p); return *p; }\n"
        "__attribute__((noinline)) int past(volatile int *p) { return p[1]; }\n"
        "int main(int n, char **v) { return 1 + (n > 1 ? stale : past)(malloc(4)); }\n"
    )
    for name, level in (("a", "-O0"), ("b", "-O1")):
        Path(name).mkdir()
        run(program("gcc"), "-g", level, "-fsanitize=address", "freed.c", "-o", f"{name}/{name}")
        for number, words in enumerate(([], ["stale"])):
            options = {"ASAN_OPTIONS": f"symbolize={symbolize}"}
            report = execute(f"./{name}/{name}", *words, variables=options).stderr
            Path(f"{name}{number}.txt").write_bytes(report)
    found = tracesym.crashes(Path().glob("*.txt"), ["a", "b"], match_by_name=True)
    assert [(it.kind, it.count, it.title, it.example.frames[0].line) for it in found.groups] == [
        ("sanitizer", 2, "AddressSanitizer: heap-buffer-overflow in past", 3),
        ("sanitizer", 2, "AddressSanitizer: heap-use-after-free in stale", 2),
    ]


def test_java_crashes_of_an_obfuscated_and_a_plain_build():
    run(program("javac"), "--release", "8", "-g", "-d", "plain", SOURCE / "Shop.java")
    Path("rules").write_text(
        "-injars plain\n-outjars small\n-dontwarn\n-dontoptimize\n-dontpreverify\n"
        "-printmapping mapping.txt\n-keepattributes SourceFile,LineNumberTable\n"
        "-renamesourcefileattribute SourceFile\n"
        "-keep class shop.Shop { public static void main(java.lang.String[]); }\n"
    )
    run(program("proguard"), "@rules")
    for build in ("plain", "small"):
        for cause in ("wrapped", "suppressed"):
            crashed = execute(program("java"), "-noverify", "-cp", build, "shop.Shop", cause)
            Path(f"{build}-{cause}.log").write_bytes(crashed.stderr)
    assert b"Ledger" not in Path("small-wrapped.log").read_bytes()
    found = tracesym.crashes(Path().glob("*.log"), mappings="mapping.txt")
    assert [(group.count, group.title) for group in found.groups] == [
        (2, "java.lang.ArithmeticException in shop.Shop$Ledger.split"),
        (2, "shop.Shop$OutOfStock in shop.Shop$Ledger.reserve"),
    ]
    assert [frame.function for frame in found.groups[1].example.frames] == [
        "shop.Shop$Ledger.reserve",
        "shop.Shop$Ledger.order",
        "shop.Shop.main",
    ]


def test_a_real_jvm_deadlock_in_arts_words(cli):
    run(program("javac"), "-g", "-d", "classes", SOURCE / "Deadlock.java")
    Path("anr").write_text(run(program("java"), "-cp", "classes", "shop.Deadlock").stdout)
    (group,) = json.loads(cli("crashes", "anr", "--json").out)["groups"]
    assert (group["kind"], group["is_deadlock"]) == ("anr", True)
    assert [(it["thread"], it["state"], it["function"]) for it in group["chain"]] == [
        ("main", "Blocked", "shop.Deadlock.main"),
        ("saver", "Blocked", "shop.Deadlock.save"),
        ("loader", "Blocked", "shop.Deadlock.load"),
    ]
    assert group["title"] == "ANR: deadlock in shop.Deadlock.load"


@pytest.mark.parametrize(
    ("name", "chain", "place"),
    [
        ("crashes/anr-main-sleeping.txt", ["main"], ("BaseCrashyActivity.kt", 52)),
        ("tombstone/sentry/thread_dump.txt", ["main", "Thread-9"], ("MainActivity.java", 162)),
    ],
)
def test_the_anrs_of_real_devices(name, chain, place):
    (group,) = tracesym.crashes(shared(f"public/{name}")).groups
    crash = group.example
    assert ([thread.name for thread in crash.threads], crash.is_deadlock) == (chain, False)
    assert next(frame[1:3] for frame in crash.frames if frame.is_app) == place


def test_an_anr_with_only_native_stacks():
    found = tracesym.crashes(shared("public/crashes/anr-native-only.txt"))
    assert (found.crash_count, found.groups[0].example.frames[0].function) == (1, "syscall")


def test_a_devices_protobuf_tombstone_and_its_text_are_one_crash(cli):
    path = shared("public/tombstone/sentry/tombstone.pb.gz")
    Path("text").write_bytes(cli("stack", path).raw)
    (group,) = tracesym.crashes([path, "text"]).groups
    assert (group.count, len(group.sources), len(group.example.frames)) == (1, 2, 69)
    assert group.title == "SIGSEGV in Java_io_sentry_samples_android_NativeSample_crash"


def test_a_sanitizers_report_in_an_abort_message_is_one_crash():
    (group,) = tracesym.crashes(shared("public/tombstone/ndk-stack/hwasan.txt")).groups
    assert (group.count, group.example.cause) == (1, "HWAddressSanitizer: tag-mismatch")
    assert group.example.frames[0].function == "libc64.so+0x7b138"
