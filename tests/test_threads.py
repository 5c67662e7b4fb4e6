"""Work on several threads, and what a small run imports."""

import gc
import gzip
import subprocess
import sys
import threading
import weakref
from pathlib import Path
from types import SimpleNamespace

import pytest

import tracesym
from tests.support.binaries import address_of, builtin, oracle
from tests.support.data import SHOP_SYMBOLS, SHOP_TRACE, case, trace_of
from tests.support.programs import program, run
from tracesym._proto import pprof_pb2
from tracesym.base.threads import limited_to
from tracesym.core import ragged, sections
from tracesym.objects import dwarf, elf
from tracesym.objects.elf.file import open_elf


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr(ragged, "_BLOCK_ENTRIES", 16)
    monkeypatch.setattr(sections, "_PREFETCHED_FROM_BYTES", 0)
    monkeypatch.setattr(dwarf, "_THREADED_FROM_BYTES", 0)


@pytest.mark.parametrize("command", ["symbolize", "to-pprof", "flamegraph", "top"])
@pytest.mark.parametrize("name", ["shop", "cpu"])
def test_any_number_of_jobs_gives_the_same_bytes(cli, small_pieces, command, name):
    flags = [trace_of(name), "-s", case(name) / "symbols", "--no-cache"]
    flags += [] if command == "top" else ["-o", "-"]
    outcomes = [cli(command, *flags, "-j", jobs) for jobs in ("1", "2", "7")]
    assert len({(it.code, it.raw, it.err) for it in outcomes}) == 1 and outcomes[0].code == 0


def test_pieces_that_are_compressed_apart_make_one_gzip_stream(small_pieces):
    profile = tracesym.read(SHOP_TRACE, SHOP_SYMBOLS).heap()
    tracesym.write_pprof(profile, "out")
    message = pprof_pb2.Profile.FromString(gzip.decompress(Path("out").read_bytes()))
    assert [list(it.value) for it in message.sample] == profile.values.tolist()


def test_libraries_are_looked_up_at_the_same_time(monkeypatch):
    both, lookup = threading.Barrier(2, timeout=60), elf.lookup

    def meeting(request, path):
        if request.library.name in ("shop", "libplugin.so"):
            both.wait()
        return lookup(request, path)

    monkeypatch.setattr(elf, "lookup", meeting)
    tracesym.read(SHOP_TRACE, SHOP_SYMBOLS, jobs=4)
    assert not both.broken


def test_the_units_of_one_library_are_walked_at_the_same_time(small_pieces, monkeypatch):
    both, finder_of = threading.Barrier(2, timeout=60), dwarf.ScopeFinder

    def meeting(unit, addresses):
        finder = finder_of(unit, addresses)
        return SimpleNamespace(run=lambda: (both.wait(), finder.run())[1])

    for name in "ab":
        Path(f"{name}.c").write_text(f"int {name}(int x) {{ return x + 1; }}")
    run(program("gcc"), "-g", "-shared", "-nostdlib", "-fPIC", "a.c", "b.c", "-o", "lib.so")
    vaddrs = [address_of(name, "lib.so") for name in "ab"]
    monkeypatch.setattr(dwarf, "ScopeFinder", meeting)
    with limited_to(2):
        assert builtin(Path("lib.so"), vaddrs) == oracle(Path("lib.so"), vaddrs)


def test_one_job_starts_no_thread(cli, small_pieces, monkeypatch):
    started = []
    monkeypatch.setattr("concurrent.futures.ThreadPoolExecutor.submit", started.append)
    for command in ("symbolize", "to-pprof"):
        assert cli(command, SHOP_TRACE, "-s", SHOP_SYMBOLS, "-o", "out", "-j", "1").code == 0
    assert not started


def test_a_plug_in_is_called_from_one_thread():
    callers = set()

    class Watching(tracesym.BuiltinSymbolizer):
        def resolve(self, request):
            callers.add(threading.current_thread())
            return super().resolve(request)

    tracesym.read(SHOP_TRACE, SHOP_SYMBOLS, symbolizer=Watching(), jobs=4)
    assert callers == {threading.current_thread()}


def test_a_conversion_imports_no_report_and_no_other_reader():
    script = (
        "import sys; from tracesym.cli.main import main; main(sys.argv[1:]); print(*sys.modules)"
    )
    command = sys.executable, "-c", script, "to-pprof", SHOP_TRACE, "-s", SHOP_SYMBOLS, "-o", "out"
    modules = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert "tracesym.outputs.pprof" in modules
    unneeded = "reports", "crashlogs", "inputs.perf", "inputs.hprof", "java.parse", "core.unwind"
    assert not {f"tracesym.{name}" for name in unneeded}.intersection(modules)
    assert not {"rich.table", "elftools.dwarf"}.intersection(modules)


def test_a_source_is_asked_from_one_thread_even_after_a_damaged_file():
    callers, damaged = set(), bytearray((SHOP_SYMBOLS / "shop").read_bytes())
    with open_elf(SHOP_SYMBOLS / "shop") as opened:
        (info,) = (it for it in opened.headers if it.name == ".debug_info")
    damaged[info.file_offset + 4] = 99  # This is the DWARF version.
    Path("shop").write_bytes(damaged)

    class Watching:
        def find(self, libraries):
            callers.update((threading.current_thread(), it.name) for it in libraries)
            return []

    tracesym.read(SHOP_TRACE, ["shop", Watching()], jobs=4)
    assert (threading.current_thread(), "shop") in callers
    assert {thread for thread, _ in callers} == {threading.current_thread()}


def test_a_dropped_result_is_freed_without_a_garbage_collection():
    gc.disable()
    try:
        table = weakref.ref(tracesym.read(SHOP_TRACE, SHOP_SYMBOLS).trace.stack_table)
        assert table() is None
    finally:
        gc.enable()
