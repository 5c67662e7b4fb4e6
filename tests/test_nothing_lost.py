"""Outputs, threads, the cache and abrupt ends never cost the user data."""

import gzip
import io
import os
import random
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import zstandard

import tracesym
from tests.support import made
from tests.support.archives import contents, zipped
from tests.support.binaries import address_of, recorded
from tests.support.data import SHOP_SYMBOLS, SHOP_TRACE
from tests.support.pprof import SHOP_STACKS, heap_of
from tests.support.processes import cap, finish, start
from tests.support.programs import program, run
from tests.support.systems import needs_posix

RAW = SHOP_TRACE.read_bytes()


def at_fsync(action):
    """Set-up that acts when the new file is written but not yet in place."""
    return f"import os\nos.fsync = lambda _: {action}\n"


@needs_posix("paths for open files")
@pytest.mark.parametrize("command", ["to-folded", "symbolize"])
@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1"])
def test_stdout_by_its_path_is_appended_to(cli, command, name):
    Path("log").write_bytes(b"before\n")
    with open("log", "ab") as log:
        assert finish(start(command, SHOP_TRACE, "-o", name, stdout=log))[0] == 0
    assert Path("log").read_bytes() == b"before\n" + cli(command, SHOP_TRACE, "-o", "-").raw


@pytest.mark.parametrize("command", ["to-pprof", "symbolize"])
def test_the_file_behind_stdin_or_stdout_is_not_replaced(command):
    Path("t").write_bytes(RAW)
    with open("t", "rb") as source, open("t", "ab") as end:
        assert finish(start(command, "-", "-o", "t", stdin=source))[0] == 3
        assert finish(start(command, "t", "-o", "-", stdout=end))[0] == 3
    assert Path("t").read_bytes() == RAW


@pytest.mark.parametrize("command", ["to-pprof", "symbolize", "merge"])
@pytest.mark.parametrize("name", ["shop", "all.zip"])
def test_a_symbol_file_in_a_folder_is_not_replaced(cli, command, name):
    content = contents(SHOP_SYMBOLS)
    Path("s").mkdir()
    (file := Path("s", name)).write_bytes(before := content.get(name) or zipped(content))
    assert cli(command, SHOP_TRACE, "-s", "s", "-o", file).code == 3
    assert file.read_bytes() == before


def test_a_trace_that_grows_meanwhile_is_not_replaced():
    Path("t").write_bytes(RAW)
    grow = at_fsync("open('t', 'ab', 0).write(b'\\n\\0')")
    code, _, err = finish(start("symbolize", "t", "--in-place", "--no-cache", setup=grow))
    assert (code, Path("t").read_bytes()) == (3, RAW + b"\n\0")
    assert "changed" in err


@pytest.mark.parametrize("codec", [gzip, zstandard])
def test_in_place_keeps_the_compression(cli, codec):
    Path("t").write_bytes(codec.compress(RAW))
    cli("symbolize", "t", "--in-place", "-s", SHOP_SYMBOLS)
    with codec.open("t") as file:
        assert heap_of(file.read()).stacks() == SHOP_STACKS


@pytest.mark.parametrize("wrap", [bytes, io.BytesIO])
def test_threads_write_the_same_bytes(wrap):
    generator = random.Random(0)
    noise = [
        made.pb.TracePacket(synchronization_marker=generator.randbytes(1 << 20)) for _ in range(20)
    ]
    result = tracesym.read(wrap(content := RAW + made.trace(*noise)))

    def written(_):
        result.write(output := io.BytesIO())
        return output.getvalue() == content

    with ThreadPoolExecutor(8) as threads:
        assert all(threads.map(written, range(16)))


def test_a_full_temporary_folder_is_not_remembered_as_damage():
    Path("s.zip").write_bytes(zipped({"inner.zip": zipped(contents(SHOP_SYMBOLS))}))
    _, out, _ = finish(start("doctor", SHOP_TRACE, "-s", "s.zip", setup=cap("FSIZE", 4000)))
    assert b"temporary file" in out
    assert b"damaged" not in out
    assert b"Card::Settle" in finish(start("top", SHOP_TRACE, "-s", "s.zip"))[1]


def test_builds_with_one_id_size_and_time_are_told_apart():
    for name in ("older", "newer"):
        Path("l.c").write_text(f"void {name}(void) {{}}")
        run(program("gcc"), "-shared", "-nostdlib", "-Wl,--build-id=0x0102", "l.c", "-o", "built")
        os.utime(shutil.copyfile("built", "l.so"), (1, 1))
        trace = recorded("l.so", address_of(name, "l.so"))
        assert made.totals(tracesym.read(trace, "l.so", cache="cache").heap()) == {name: 1}


@pytest.mark.parametrize("name", ["SIGTERM", pytest.param("SIGHUP", marks=needs_posix("SIGHUP"))])
def test_a_signal_leaves_no_temporary_file(name):
    number = getattr(signal, name)
    Path("t").write_bytes(RAW)
    setup = f"signal.signal({number.value}, signal.SIG_DFL)\n"  # nohup would have it ignored.
    setup += at_fsync(f"signal.raise_signal({number.value})")
    assert (
        finish(start("symbolize", "t", "--in-place", "--no-cache", setup=setup))[0] == 128 + number
    )
    assert (os.listdir(), Path("t").read_bytes()) == (["t"], RAW)


def test_running_out_of_memory_is_a_message():
    code, _, err = finish(start("to-pprof", SHOP_TRACE, setup=at_fsync("bytes(1 << 60)")))
    assert (code, os.listdir()) == (3, [])
    assert "out of memory" in err


@pytest.mark.parametrize(
    "start",
    [b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"\xef\xbb\xbfMODULE mac", b"Microsoft C/C++ MSF 7"],
)
def test_no_program_or_symbol_file_is_overwritten(cli, start):
    Path("precious").write_bytes(start)
    assert cli("to-pprof", SHOP_TRACE, "-o", "precious").code == 3
    assert Path("precious").read_bytes() == start


def test_a_full_disk_leaves_all_the_old_tables(cli):
    Path("small").write_bytes(made.trace(made.interned({1: "f"}), made.dump({1: 1})))
    cli("to-tables", "small", "-o", "tables")
    before = contents(Path("tables"))
    arguments = "to-tables", SHOP_TRACE, "-s", SHOP_SYMBOLS, "-o", "tables"
    assert finish(start(*arguments, setup=cap("FSIZE", 2000)))[0] == 3
    assert contents(Path("tables")) == before
