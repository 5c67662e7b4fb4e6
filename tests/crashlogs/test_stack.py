import gzip
import json
import re
import subprocess
from pathlib import Path
from zipfile import ZIP_STORED

import pytest

import tracesym
from tests.support.archives import zipped
from tests.support.binaries import addresses, build
from tests.support.data import SHARED, shared
from tests.support.processes import start
from tests.support.programs import execute, llvm, program, run

LOGS = sorted(
    str(path.relative_to(SHARED))
    for path in SHARED.glob("public/tombstone/**/*.txt")
    if not path.name.startswith(("expected", "maps"))
)
CRASH = """\
static inline __attribute__((always_inline)) void poke(volatile int *at) {
  *at = 1;
}
__attribute__((noinline)) void crash(int *at) {
  poke(at);
}
int main(int count, char **words) {
  crash((int *)(long)count);
  return 0;
}
"""


def frames_of(log, *symbols, **options):
    return [frame for part in tracesym.stack(log, symbols, **options) for frame in part.frames]


@pytest.fixture
def library():
    """Its path and build id, and an address with inlined calls and its lines."""
    path = build("clang")
    build_id = re.search(r"Build ID: (\w+)", run(llvm("llvm-readelf"), "-n", path).stdout)[1]
    vaddrs = addresses(path)
    replies = json.loads(
        run(llvm("llvm-symbolizer"), "--output-style=JSON", "-e", path, *map(hex, vaddrs)).stdout
    )
    reply = max(replies, key=lambda reply: len(reply["Symbol"]))
    lines = [(it["FunctionName"], it["FileName"], it["Line"]) for it in reply["Symbol"]]
    return path, build_id, int(reply["Address"], 16), lines


@pytest.mark.parametrize("name", LOGS)
def test_every_frame_of_a_real_log_is_parsed_and_the_log_is_copied(name, cli):
    text = shared(name).read_text("utf-8")
    pattern = r"#\d+ (?:pc (\w+) +(\S+)|0x\w+ +\((\S+)\+0x(\w+)\))(?:.*BuildId: (\w+))?"
    expected = [
        (int(pc or offset, 16), path or module, build_id)
        for pc, path, module, offset, build_id in re.findall(pattern, text)
    ]
    assert expected
    assert [(it.pc, it.path.split()[0], it.build_id) for it in frames_of(shared(name))] == expected
    assert cli("stack", shared(name)).raw == shared(name).read_bytes()


def test_a_protobuf_tombstone(cli):
    path = shared("public/tombstone/sentry/tombstone.pb.gz")
    crashed, *others = cli("stack", path).out.split("--- " * 15)
    assert (len(others), crashed.count(" pc ")) == (61, 69)
    assert "tid: 21891" in crashed
    assert "(SIGSEGV)" in crashed
    assert re.search(
        r"#00 pc 0+a7c .*\(Java_io_sentry_samples_android_NativeSample_crash\+52\)", crashed
    )
    Path("cut.pb").write_bytes(gzip.decompress(path.read_bytes())[:5000])
    assert "cut.pb: a protobuf tombstone that is cut short" in cli("stack", "cut.pb").err


@pytest.mark.parametrize(
    ("rest", "path"),
    [
        ("/my lib (1).so (f(int) const (.__uniq.1)+4) (BuildId: ab)", "/my lib (1).so"),
        ("/a.apk!b.so (offset 0x4000) (operator()()+8)", "/a.apk!b.so"),
        ("/memfd:jit-cache (deleted) (offset 0x2000000) (a.B.c+0)", "/memfd:jit-cache (deleted)"),
        ("/b.so (deleted)", "/b.so (deleted)"),
        (
            "[anon:dalvik-classes3.dex extracted from /a.apk] (a.B.c+2)",
            "[anon:dalvik-classes3.dex extracted from /a.apk]",
        ),
        ("/b.so (cut(by, logcat(", "/b.so"),
        ("/b.so (f+4)\x1b[0m", "/b.so"),
    ],
)
def test_paths_with_spaces_and_parentheses(rest, path):
    assert [frame.path for frame in frames_of(f"#01 pc 0010  {rest}\n".encode())] == [path]


def test_a_real_crash_gets_llvms_lines(cli):
    Path("crash.c").write_text(CRASH)
    run(
        program("gcc"),
        "-g",
        "-O1",
        "-fsanitize=address",
        "-Wl,--build-id",
        "crash.c",
        "-o",
        "crash",
    )
    crashed = execute("./crash", variables={"ASAN_OPTIONS": "symbolize=0"})
    Path("report").write_bytes(crashed.stderr)
    outcome = cli("stack", "report", "-s", "crash", "--match-by-name", "--json")
    ours = [it for it in json.loads(outcome.out)["frames"] if it["path"].endswith("/crash")][:2]
    assert [[(line["function"], line["line"]) for line in it["lines"]] for it in ours] == [
        [("poke", 2), ("crash", 5)],
        [("main", 8)],
    ]
    for frame in ours:
        theirs = run(llvm("llvm-symbolizer"), "-e", "crash", hex(frame["pc"])).stdout
        assert re.findall(r"(.+)\n(.+):(\d+):", theirs) == [
            (line["function"], line["file"], str(line["line"])) for line in frame["lines"]
        ]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode(),
        lambda text: b"\xff\x00\n" + text.replace("\n", "\r\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.rstrip().encode("utf-16"),
        lambda text: zipped({"tombstone_00": text.encode()}),
    ],
)
def test_a_log_as_people_save_it(library, saved):
    path, build_id, vaddr, lines = library
    frame = f"E DEBUG : #00 pc {vaddr:016x}  /base.apk (offset 0x4000) (BuildId: {build_id})\n"
    found = frames_of(saved(f"backtrace:\n{frame}other\n{frame}"), path)
    assert [[line[:3] for line in frame.lines] for frame in found] == [lines, lines]


def test_a_wrong_build_id_leaves_the_frame_alone_and_says_why(library, cli):
    path, build_id, vaddr, _ = library
    Path("log").write_text(log := f"#00 pc {vaddr:08x}  /libshapes.so (BuildId: bad012345)\n")
    outcome = cli("stack", "log", "-s", path)
    assert outcome.out == log
    assert f"another build: it has build id {build_id}" in outcome.err
    assert [frame.reason for frame in frames_of("log", path)] == ["other-build"]


def test_a_frame_with_no_build_id_is_matched_only_on_request(library, cli):
    path, _, vaddr, lines = library
    Path("log").write_text(f"#00 pc {vaddr:08x}  /a.apk!libshapes.so (offset 0x1000)\n")
    assert [frame.reason for frame in frames_of("log", path)] == ["no-build-id"]
    outcome = cli("stack", "log", "-s", path, "--match-by-name")
    assert "{} at {}:{} (inlined)".format(*lines[0]) in outcome.out
    assert "unverified" in outcome.err


def test_a_live_log_is_answered_before_it_ends(library):
    path, build_id, vaddr, lines = library
    with start("stack", "-s", path, "--no-discover", stdin=subprocess.PIPE) as process:
        process.stdin.write(f"#00 pc {vaddr:08x}  /a.so (BuildId: {build_id})\n".encode())
        process.stdin.flush()
        process.stdout.readline()
        assert lines[0][0].encode() in process.stdout.readline()


def test_addr_by_file_and_by_build_id(library, cli):
    path, build_id, vaddr, lines = library
    run(llvm("llvm-objcopy"), "--remove-section=.note.gnu.build-id", path, "no-id.so")
    for target in ([path], [build_id, "-s", path], ["no-id.so"]):
        outcome = cli("addr", target[0], f"{vaddr:x}", "0x0", *target[1:], "--json")
        named, outside = json.loads(outcome.out)["frames"]
        assert [tuple(line.values()) for line in named["lines"]] == lines
        assert (named["reason"], outside["reason"]) == (None, "outside-code")
    assert "no such file" in cli("addr", "nothing.so", "10").err


def test_thread_sanitizers_frames():
    log = b"    #0 <null> <null> (ts+0x11c3)\n    #1 f /src/t.c:2 (lib.so+0x44) (BuildId: ab)\n"
    assert [frame[:3] for frame in frames_of(log)] == [(0x11C3, "ts", ""), (0x44, "lib.so", "ab")]


def test_a_bare_apk_is_told_by_the_offset_alone():
    path = build("clang", "-Wl,-z,max-page-size=65536")
    run(llvm("llvm-strip"), path, "-o", "stripped.so")
    stripped, vaddr = Path("stripped.so").read_bytes(), max(addresses(path))
    assert vaddr > len(stripped)
    Path("base.apk").write_bytes(apk := zipped({"lib/x86_64/libshapes.so": stripped}, ZIP_STORED))
    log = f"#00 pc {vaddr:08x}  /data/app/base.apk (offset {apk.index(stripped):#x})\n".encode()
    (frame,) = frames_of(log, "base.apk", path, match_by_name=True)
    assert frame.lines[-1].function in run(llvm("llvm-symbolizer"), "-e", path, hex(vaddr)).stdout
