"""A backtrace gets its true names, or none, whatever wrote it and however it was pasted."""

import json
import re
from pathlib import Path
from zipfile import ZIP_STORED

import pytest

import tracesym
from tests.support.archives import zipped
from tests.support.binaries import address_of
from tests.support.programs import llvm, run
from tracesym._proto.tombstone_pb2 import Tombstone

APP = "/data/app/com.x-1/lib/arm64/libgame.so"
STEPS = ["step_300", "step_210", "step_150"]


class Game:
    """A library from lld, whose code lies a page further in memory than in its file."""

    def __init__(self):
        body = "(int x) { volatile int y = x; y *= 3; return y + %d; }\n"
        Path("game.c").write_text("".join(f"int step_{n}{body % n}" for n in range(400)))
        flags = [
            "-g",
            "-O1",
            "-fPIC",
            "-shared",
            "-nostdlib",
            "-Wl,--build-id=sha1,-z,max-page-size=4096",
        ]
        flags += "--target=aarch64-linux-android21", f"--ld-path={llvm('ld.lld')}"
        run(llvm("clang"), *flags, "game.c", "-o", "libgame.so")
        listing = run(llvm("llvm-readelf"), "-lWn", "libgame.so").stdout
        self.id = re.search(r"Build ID: (\w+)", listing)[1]
        code = re.search(r"LOAD +(\w+) (\w+).*R E", listing)
        self.code_offset, self.bias = int(code[1], 16), int(code[2], 16) - int(code[1], 16)
        self.pcs = [address_of(name, "libgame.so") + 8 for name in STEPS]
        assert self.bias

    def frames(self, less=0, has_id=True):
        end = f" (BuildId: {self.id})" if has_id else ""
        return [f"#{n:02} pc {pc - less:016x}  {APP}{end}" for n, pc in enumerate(self.pcs)]


@pytest.fixture
def game():
    return Game()


def read(log, symbols="libgame.so", **options):
    log = "\n".join(log).encode() if isinstance(log, list) else log
    parts = list(tracesym.stack(log, symbols, **options))
    names = [frame.lines[-1].function for part in parts for frame in part.frames if frame.lines]
    return names, [notice.code for part in parts for notice in part.notices]


def fingerprint(version):
    return f"Build fingerprint: 'acme/phone/phone:{version}/AB1C/123:user/release-keys'"


def test_each_androids_pcs(game):
    mapped_at = game.bias + (game.code_offset & ~0xFFF)
    for version, less in {"8.1.0": mapped_at, 9: game.bias, "Q": game.bias, 11: 0}.items():
        log = [fingerprint(version), *game.frames(less, has_id=version in ("Q", 11))]
        assert read(log, match_by_name=True) == (STEPS, []), version


def test_android_9_counts_from_the_start_of_an_apk(game):
    apk = zipped({"lib/arm64-v8a/libgame.so": Path("libgame.so").read_bytes()}, ZIP_STORED)
    Path("base.apk").write_bytes(apk)
    start = apk.index(b"\x7fELF")
    place = f"/data/app/com.x-1/base.apk (offset {start + (game.code_offset & ~0xFFF):#x})"
    frames = [f"#00 pc {start + pc - game.bias:016x}  {place}" for pc in game.pcs]
    assert read([fingerprint(9), *frames], ["base.apk"], match_by_name=True) == (STEPS, [])


def test_two_versions_in_one_log(game):
    log = [fingerprint(10), *game.frames(game.bias), "*** " * 16, *game.frames()]
    assert read(log) == (STEPS * 2, [])


def test_a_later_frames_path_tells_android_10(game):
    art = "#03 pc 00001000  /apex/com.android.runtime/lib64/libart.so (BuildId: ab)"
    assert read([*game.frames(game.bias), art]) == (STEPS, [])


def test_pcs_that_android_8_and_9_would_mean_differently_get_no_name(game, cli):
    log = [*game.frames(game.bias, has_id=False), "#03 pc 00001000  /system/lib64/libc.so"]
    Path("log").write_text("\n".join(log))
    outcome = cli("stack", "log", "-s", "libgame.so", "--match-by-name")
    assert ("step_" in outcome.out, "`Build fingerprint`" in outcome.err) == (False, True)


def test_a_long_log_is_never_cut_within_a_backtrace(game):
    art = "#03 pc 00001000  /apex/com.android.runtime/lib64/libart.so (BuildId: ab)"
    assert read([*game.frames(game.bias), art] * 8000) == (STEPS * 8000, [])


def test_android_10_names_the_function_at_the_pc_that_it_prints(game):
    pc = game.pcs[0] - game.bias
    seen = run(llvm("llvm-symbolizer"), "-e", "libgame.so", hex(pc)).stdout.split()[0]
    assert seen != STEPS[0]
    for end in ("", f" (BuildId: {game.id})"):
        log = [fingerprint(10), f"#00 pc {pc:016x}  {APP} ({seen}+4){end}"]
        assert read(log, match_by_name=True) == (STEPS[:1], [])


PASTINGS = {
    "one line": lambda text: text.replace("\n", " "),
    "one line of logcat": lambda text: text.replace("\n", " 01-02 03:04:05.678 1 1 F DEBUG : "),
    "escaped": lambda text: json.dumps({"stack": text}),
    "links": lambda text: re.sub(r"#0([1-9])", r"https://example.com/issues/\1", text),
    "colours": lambda text: text.replace("pc", "\x1b[01;31m\x1b[Kpc\x1b[m\x1b[K"),
    "no-break spaces": lambda text: text.replace(" ", "\xa0"),
    "wrapped": lambda text: text.replace(" (Build", "\n(Build"),
    "wrapped in the id": lambda text: re.sub(r"(BuildId: \w{9})", "\\1\n", text),
    "wrapped at the path": lambda text: text.replace("  /", "\n/"),
    "double spaced": lambda text: text.replace("\n", "\n\n"),
}


def test_a_backtrace_as_people_paste_it(game):
    libc = f"#00 pc {game.pcs[0]:016x}  /apex/com.android.runtime/lib64/bionic/libc.so (abort+164)"
    text = "\n".join([libc, *game.frames()[1:]])
    for name, paste in PASTINGS.items():
        log = paste(text).encode()
        assert read(log) == (STEPS[1:], []), name
        (group,) = tracesym.crashes(log, "libgame.so").groups
        assert [frame.function for frame in group.example.frames] == ["abort", *STEPS[1:]], name


def test_a_line_that_looks_like_a_frame_is_counted_and_lends_no_build_id(game):
    log = [f"#00 pc {game.pcs[0]:016x}  /libc.so #01 p{game.pcs[1]:x} {APP} (BuildId: {game.id})"]
    assert read(log) == ([], ["unread-frames"])
    assert read(["#00 pc ???"]) == read(["  at a.b.c(Sour"]) == ([], ["unread-frames"])


def test_a_contradicted_name_costs_the_librarys_names_in_that_backtrace_only(game, cli):
    sound = game.frames()
    log = [sound[0], sound[1].replace(" (Build", " (render(int)+8) (Build"), sound[2]]
    assert read([*log, *sound]) == (STEPS, ["name-contradicted"])
    Path("log").write_text("\n".join(log))
    outcome = cli("stack", "log", "-s", "libgame.so", "--json")
    frames = json.loads(outcome.out)["frames"]
    assert [(it["device_function"], it["reason"]) for it in frames][1] == (
        "render(int)",
        "untrusted",
    )
    assert "has step_210 at" in outcome.err


def test_the_nearest_exported_name_is_no_contradiction(game):
    distance = game.pcs[0] - address_of("step_7", "libgame.so")
    log = [game.frames()[0].replace(" (Build", f" (step_7+{distance}) (Build")]
    assert read(log) == (STEPS[:1], [])


def test_darts_unitys_and_hwasans_frames(game):
    pc, tag = game.pcs[0], f"(BuildId: {game.id})"
    for log in (
        [f"build_id: '{game.id}'", f"    #00 abs 00007a10001234 virt {pc:016x} _kDartIso+0x1"],
        [f"loading_unit: 2, build_id: '{game.id}'", f"#00 abs 7a10001234 unit 2 virt {pc:x} _k"],
        [f"E AndroidRuntime: \tat libgame.{pc:#x}(Native Method)"],
        [f"  record_addr:0x7a10 record:0x1234 ({APP}+{pc:#x}) {tag}"],
    ):
        assert read(log, match_by_name="libgame." in log[0]) == (STEPS[:1], []), log


def test_a_name_without_parameters_matches_by_name():
    Path("g.cc").write_text("namespace game { int tick(int n) { return n + 1; } }")
    flags = "-g", "-shared", "-nostdlib", f"--ld-path={llvm('ld.lld')}", "-Wl,--build-id=none"
    run(llvm("clang++"), *flags, "g.cc", "-o", "libgame.so")
    frame = f"  native: #00 pc {address_of('_ZN4game4tickEi', 'libgame.so'):08x}  {APP} (game::%s)"
    assert read([frame % "tick"], match_by_name=True)[0] == ["game::tick(int)"]
    assert read([frame % "tock"], match_by_name=True)[0] == []


def test_a_macos_sanitizers_frames_in_a_universal_file():
    Path("c.c").write_text("int price(int x) { return x * 3; }\nint main(void) { return 0; }\n")
    for cpu in ("x86_64", "arm64"):
        run(llvm("clang"), f"--target={cpu}-apple-macos12", "-g", "-c", "c.c", "-o", f"{cpu}.o")
        version = "-platform_version", "macos", "12", "12"
        run(llvm("ld64.lld"), "-arch", cpu, *version, f"{cpu}.o", "-o", cpu)
        run(llvm("dsymutil"), "--flat", cpu, "-o", f"{cpu}.dwarf")
    run(llvm("llvm-lipo"), "-create", "x86_64.dwarf", "arm64.dwarf", "-output", "Shop")
    uuid = run(llvm("llvm-dwarfdump"), "--uuid", "arm64").stdout.split()[1].replace("-", "")
    frame = f"#0 0x1023f3f2c in price+0x8 (/x/Shop:arm64+{address_of('_price', 'arm64') + 8:#x})"
    assert read([frame], "Shop", match_by_name=True) == (["price"], [])
    assert read([f"{frame} (BuildId: {uuid}{'32' * 16})"], "Shop") == (["price"], [])


def tombstone(game):
    frames = [{"vaddr": pc, "path": APP.encode(), "build_id": game.id.encode()} for pc in game.pcs]
    return Tombstone(
        architecture=3,
        fingerprint=b"google/sdk/emu:14/A/1:user/keys",
        pid=7,
        tid=7,
        signal={"number": 11, "name": b"SIGSEGV"},
        threads={7: {"frames": [{"path": b"/system/lib64/libndk.so"}], "notes": [b"A note."]}},
        guest_threads={7: {"frames": frames[:1]}},
        causes=[{"memory_error": {"heap": {"free": frames[1:2]}}}],
        stack_history={"entries": [{"frame": frames[2]}]},
        details=[{"name": b"level", "data": b"7"}],
        open_files=[{"path": b"/a.db"}],
        log_buffers=[{"entries": [{"message": b"Last words."}]}],
    ).SerializeToString()


def test_all_that_a_protobuf_tombstone_holds(game, cli):
    Path("t.pb").write_bytes(tombstone(game))
    assert sorted(read("t.pb")[0]) == sorted(STEPS)
    shown = cli("stack", "t.pb").out
    assert [it for it in ("A note.", "level: '7'", "/a.db", "Last words.") if it not in shown] == []
    assert tracesym.crashes("t.pb", "libgame.so").groups[0].title == "SIGSEGV in step_300"


def test_a_bug_reports_pictures_and_other_protobufs_are_passed_over(game, cli):
    text = "\n".join(game.frames()).encode()
    members = {
        "screenshot.png": b"\x89PNG\r\n\x1a\n" + bytes(range(256)),
        "proto/settings.proto": b"\x12\x12\x0a\x10\x0a\x011\x12\x0badb_enabled",
        "bugreport.txt": text,
    }
    Path("bugreport.zip").write_bytes(zipped(members))
    outcome = cli("stack", "bugreport.zip")
    assert (outcome.code, outcome.raw) == (0, text)
    assert "passed over 2 files" in outcome.err


def test_addresses_from_a_list_that_was_saved_on_windows(game, cli):
    assert STEPS[0] in cli("addr", "libgame.so", f"\ufeff{game.pcs[0]:#x}\r").out
