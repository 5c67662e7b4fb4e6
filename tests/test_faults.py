"""Kills, full disks, closed pipes, damaged symbols, and inputs past the limits."""

import gzip
import os
import random
import shutil
import signal
import struct
import zlib
from pathlib import Path, PureWindowsPath

import pytest
import zstandard
from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as pb

import tracesym
from tests.support import made
from tests.support.archives import contents, zipped
from tests.support.binaries import addresses, build, builtin
from tests.support.data import SHOP_SYMBOLS, SHOP_TRACE, case
from tests.support.pprof import SHOP_STACKS, Pprof, heap_of
from tests.support.processes import cap, finish, start
from tests.support.programs import llvm, run
from tests.support.systems import IS_WINDOWS
from tracesym.cli import paths, symbol_options
from tracesym.objects.elf.file import open_elf
from tracesym.symbols.source_map import SourceMap

RAW = SHOP_TRACE.read_bytes()
# At the cap on a file's size the kernel fails the write or, with this, kills the process.
DIE_AT_THE_CAP = "signal.signal(signal.SIGXFSZ, signal.SIG_DFL)"


@pytest.mark.parametrize("size", [0, 700, 4096, 9000])
@pytest.mark.parametrize("is_killed", [True, False], ids=["kill", "full disk"])
@pytest.mark.parametrize(
    "output", [["--in-place"], ["-o", "old"], ["--bundle", "-o", "old"]], ids=str
)
def test_a_write_that_stops_anywhere_leaves_everything_as_it_was(size, is_killed, output):
    shutil.copyfile(SHOP_TRACE, "t")
    Path("old").write_text("old")
    setup = cap("FSIZE", size) + DIE_AT_THE_CAP * is_killed
    code, _, err = finish(
        start("symbolize", "t", "-s", SHOP_SYMBOLS, "--no-cache", *output, setup=setup)
    )
    assert (Path("t").read_bytes(), Path("old").read_text("utf-8")) == (RAW, "old")
    assert code == (-signal.SIGXFSZ if is_killed else 3)
    assert is_killed or ("cannot write" in err and sorted(os.listdir()) == ["old", "t"])


def test_eight_runs_share_a_cache_that_a_kill_has_been_through():
    Path("s.zip").write_bytes(zipped(contents(SHOP_SYMBOLS)))
    arguments = "to-pprof", SHOP_TRACE, "-s", "s.zip", "-o", "-"
    kill = "import os; os.fsync = lambda _: os._exit(9)"
    assert finish(start(*arguments, setup=kill))[0] == 9
    for process in [start(*arguments) for _ in range(8)]:
        code, out, _ = finish(process)
        assert (code, Pprof(out).stacks()) == (0, SHOP_STACKS)


def test_a_read_only_folder_and_cache(cli, monkeypatch):
    real_open = Path.open

    def read_only(path, mode="r", *arguments, **options):  # Root ignores permissions.
        if mode[0] in "wx":
            raise OSError(30, "Read-only file system")
        return real_open(path, mode, *arguments, **options)

    shutil.copyfile(SHOP_TRACE, "t")
    monkeypatch.setattr(Path, "open", read_only)
    assert Pprof(cli("to-pprof", "t", "-s", SHOP_SYMBOLS, "-o", "-").raw).stacks() == SHOP_STACKS
    outcome = cli("symbolize", "t")
    assert (outcome.code, outcome.err) == (
        3,
        "tracesym: error: t.symbolized: cannot write: Read-only file system\n",
    )


@pytest.mark.parametrize("command", [["top"], ["to-pprof", "-o", "-"], ["info", "--json"]], ids=str)
def test_a_closed_pipe_ends_quietly(command):
    reader, writer = os.pipe()
    os.close(reader)
    code, _, err = finish(start(*command, SHOP_TRACE, stdout=writer))
    os.close(writer)
    assert code == 141
    assert "rror" not in err


def test_ctrl_c_ends_quietly_and_leaves_no_file():
    interrupt = "import os; os.fsync = lambda _: signal.default_int_handler(2, None)"
    assert finish(start("symbolize", SHOP_TRACE, "-o", "out", "--no-cache", setup=interrupt)) == (
        130,
        b"",
        "",
    )
    assert os.listdir() == []


@pytest.mark.parametrize("seed", range(15))
def test_a_damaged_debug_file_costs_only_its_own_library(cli, seed):
    generator, damaged = random.Random(seed), bytearray((SHOP_SYMBOLS / "shop").read_bytes())
    for _ in range(len(damaged) // 400):
        damaged[generator.randrange(len(damaged))] = generator.randrange(256)
    shutil.copytree(SHOP_SYMBOLS, "symbols")
    Path("symbols/shop").write_bytes(damaged)
    outcome = cli("to-pprof", SHOP_TRACE, "-s", "symbols", "-o", "-")
    assert Pprof(outcome.raw).by_function()["catalog::Index::Index(unsigned long)"] == 1024
    assert f"warning: {Path('symbols/shop')}" in outcome.err


def test_a_damaged_unit_costs_only_its_own_addresses():
    path = Path(shutil.copyfile(case("c-gcc") / "symbols/leaky", "leaky"))
    whole = builtin(path, vaddrs := addresses(path))
    with open_elf(path) as elf:
        start = next(each.file_offset for each in elf.headers if each.name == ".debug_info")
    data, damaged = path.read_bytes(), Path("damaged")
    damaged.write_bytes(data[: start + 40] + b"\xff" * 400 + data[start + 440 :])
    pairs = list(zip(whole, builtin(damaged, vaddrs), strict=True))
    assert {
        before == after for before, after in pairs if before and "other.c" in before[-1][1]
    } == {True}
    assert {after[0][0] for before, after in pairs if before and before[-1][0] == "churn"} == {
        "churn"
    }
    assert any(before != after for before, after in pairs)


def test_entries_that_refer_to_each_other_in_a_circle():
    library = build("clang", "-gdwarf-4")
    listing = run(llvm("llvm-dwarfdump"), "--debug-info", library).stdout
    with open_elf(library) as elf:
        start = next(each.file_offset for each in elf.headers if each.name == ".debug_info")
    data = bytearray(library.read_bytes())
    for line in listing.splitlines():
        if "DW_TAG_inlined_subroutine" in line:  # Its first attribute is its origin.
            offset = int(line.partition(":")[0], 16)
            struct.pack_into("<I", data, start + offset + 1, offset)
    (circular := Path("circular.so")).write_bytes(data)
    answers = tracesym.BuiltinSymbolizer().resolve(
        tracesym.Request(tracesym.Library("", b""), circular, addresses(library))
    )
    assert any("circle" in answer.problem for answer in answers)


def test_debug_links_that_loop_or_leave_the_folder():
    Path("in").mkdir()
    shutil.copyfile(SHOP_SYMBOLS / "shop", "outside")
    for name, link in (("a", b"b\0\0\0"), ("b", b"a\0\0\0"), ("c", b"../outside\0\0")):
        Path("link").write_bytes(link + bytes(4))
        run(llvm("llvm-objcopy"), "--strip-all", "outside", f"in/{name}")
        run(llvm("llvm-objcopy"), "--add-section", ".gnu_debuglink=link", f"in/{name}")
    assert "main" not in heap_of(SHOP_TRACE, "in").by_function()


def test_escapes_in_names_are_shown_as_text(cli):
    name = "\x1b]0;x\x07[bold]\u202e"
    dumps = [made.dump({1: 10}, heap_name=name), made.process(7, name)]
    Path("t").write_bytes(made.trace(made.interned({1: f"{name} @1"}, path=f"/{name}"), *dumps))
    for command in (
        ["top"],
        ["leaks"],
        ["info"],
        ["doctor"],
        ["to-pprof"],
        ["top", "--process", "x"],
    ):
        outcome = cli(*command, "t")
        assert "\\x1b]0;x\\x07[bold]\\u202e" in outcome.out + outcome.err
        assert "\x1b" not in outcome.out + outcome.err


def nested(data, depth):
    return nested(gzip.compress(data), depth - 1) if depth else data


EMPTY_PACKETS = b"\x0a\x00" * (32 << 20)
PAST_THE_LIMITS = {
    "nest more than 8 deep": lambda: nested(RAW, 9),
    "limit on size": lambda: b"\x0a\xff\xff\xff\xff\x07" + bytes(1000),
    "limit of 500-fold": lambda: zstandard.compress(b"\x0a\x80\x80\x80\x60" + bytes(192 << 20)) * 8,
    "expands past the limit": lambda: made.trace(
        pb.TracePacket(compressed_packets=zlib.compress(EMPTY_PACKETS))
    ),
    "deeper than the limit": lambda: made.trace(
        made.interned({1: "f " * 70_000}), made.dump({1: 1})
    ),
}


@pytest.mark.parametrize("message", PAST_THE_LIMITS)
def test_past_a_limit_it_refuses_under_a_cap_on_memory_and_cpu(message):
    Path("t").write_bytes(PAST_THE_LIMITS[message]())
    caps = cap("DATA", 600 << 20) + cap("CPU", 20)
    code, _, err = finish(start("to-pprof", "t", setup=caps))
    assert code == 3
    assert message in err


def test_windows_path_rules(monkeypatch):
    monkeypatch.setenv("PERFETTO_PROGUARD_MAP", r"com.a=C:\x\a.txt:com.b=D:/b.txt;E:\c.txt")
    assert symbol_options.proguard_maps() == [
        ("com.a", r"C:\x\a.txt"),
        ("com.b", "D:/b.txt"),
        (None, r"E:\c.txt"),
    ]
    assert SourceMap({"C:\\build\\": "/src"})[r"C:\build\a.cc"] == r"/src\a.cc"
    for name in ("C:x", r"..\..\x", 'a<>:"|?*', "x. ", "NUL", "com1.heap"):
        path = PureWindowsPath(paths.Folder("").new_file(name, ".pb"))
        assert (len(path.parts), path.drive, set(path.name) & set('<>:"|?* ')) == (1, "", set())
        assert path.name.partition(".")[0].upper() not in ("NUL", "COM1")


@pytest.mark.skipif(IS_WINDOWS, reason="Python on Windows always has ctypes")
def test_a_python_without_ctypes():
    process = start("top", SHOP_TRACE, "-s", SHOP_SYMBOLS, setup="sys.modules['_ctypes'] = None")
    code, out, _ = finish(process)
    assert (code, b"function" in out) == (0, True)
