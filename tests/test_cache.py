import builtins
import io
import os
import shutil
from pathlib import Path

import pytest

import tracesym
from tests.support import made
from tests.support.archives import contents, zipped
from tests.support.data import SHOP, SHOP_SYMBOLS, SHOP_TRACE
from tests.support.pprof import SHOP_STACKS, Pprof
from tests.support.systems import link, needs_posix
from tracesym._proto import packets_pb2 as pb
from tracesym.base.cache import Cache
from tracesym.inputs import perfetto

ROOT = Path(__file__).parents[1]
EVERY_TRACE = sorted([*ROOT.glob("examples/*/*.pftrace"), *ROOT.glob("tests/cases/*/*.pftrace")])


class Counting(tracesym.BuiltinSymbolizer):
    asked = 0

    def resolve(self, request):
        self.asked += len(request.vaddrs) * bool(request.file)
        return super().resolve(request)


def stacks(symbols, symbolizer="builtin", cache="cache"):
    trace = tracesym.load(SHOP_TRACE)
    return Pprof(
        tracesym.symbolize(trace, symbols, symbolizer=symbolizer, cache=cache).heap()
    ).stacks()


def test_a_second_run_asks_nothing_until_the_version_changes():
    runs = [Counting(), Counting(), Counting()]
    runs[2].version = "next"
    assert [stacks(SHOP_SYMBOLS, symbolizer) for symbolizer in runs] == [SHOP_STACKS] * 3
    assert [symbolizer.asked for symbolizer in runs] == [38, 0, 38]


def test_a_poor_answer_does_not_hide_a_better_one():
    assert stacks(SHOP / "stripped") != SHOP_STACKS
    assert stacks(SHOP_SYMBOLS) == SHOP_STACKS


def test_only_changed_files_are_read_again(monkeypatch):
    shutil.copytree(SHOP_SYMBOLS, "tree")
    shutil.copyfile(SHOP / "stripped/libplugin.so", "tree/shop")
    Path("tree/notes.txt").touch()
    stacks("tree")
    shutil.copyfile(SHOP_SYMBOLS / "shop", "tree/shop")
    opened, real_open = [], open

    def recording_open(path, *arguments, **options):
        opened.append(str(path))
        return real_open(path, *arguments, **options)

    for module in (builtins, io):
        monkeypatch.setattr(module, "open", recording_open)
    assert stacks("tree") == SHOP_STACKS
    names = {os.path.basename(path) for path in opened}
    assert "shop" in names and "notes.txt" not in names


@pytest.mark.parametrize(
    "damage", [lambda b: b[: len(b) // 2], lambda b: b.replace(b"Card", b"Dart")]
)
def test_a_damaged_cache_is_rebuilt(damage):
    Path("s.zip").write_bytes(zipped(contents(SHOP_SYMBOLS)))
    stacks("s.zip")
    for path in Path("cache/entries").iterdir():
        path.write_bytes(damage(path.read_bytes()))
    assert stacks("s.zip") == SHOP_STACKS


def test_a_cache_that_cannot_be_written_costs_only_time():
    Path("s.zip").write_bytes(zipped(contents(SHOP_SYMBOLS)))
    assert stacks("s.zip", cache="s.zip/cache") == SHOP_STACKS


def test_the_least_recently_used_go_first_and_nothing_else_is_touched(monkeypatch):
    monkeypatch.setattr("tracesym.base.limits.CACHE_BYTES", 3500)
    Path("mine.txt").write_bytes(bytes(9000))
    with Cache.opened(".") as cache:
        for number in range(5):
            cache.store((number,), bytes(1000))
        for path in Path("entries").iterdir():
            os.utime(path, (0, 0))
        for number in (0, 3, 4):
            cache.load((number,))
    assert [number for number in range(5) if cache.load((number,))] == [0, 3, 4]
    assert Path("mine.txt").exists()


def test_no_cache_leaves_it_alone(cli):
    cli("to-pprof", SHOP_TRACE, "-s", SHOP_SYMBOLS, "--no-cache")
    assert os.listdir(os.environ["TRACESYM_CACHE_DIR"]) == []
    cli("to-pprof", SHOP_TRACE, "-s", SHOP_SYMBOLS)
    assert os.listdir(os.environ["TRACESYM_CACHE_DIR"]) == ["entries"]


def test_pruning_passes_over_an_entry_that_another_run_has_just_taken_away():
    Path("entries").mkdir()
    link("entries/gone.tmp", "nowhere")  # It is listed, and then is not there.
    with Cache.opened(".") as cache:
        cache.store(("key",), 7)
    with Cache.opened(".") as cache:
        assert cache.load(("key",)) == 7


def test_an_upgrade_rebuilds_even_a_plug_ins_answers(monkeypatch):
    before, after = Counting(), Counting()
    stacks(SHOP_SYMBOLS, before)
    monkeypatch.setattr("tracesym.base.cache.code_version", lambda: "newer")
    assert stacks(SHOP_SYMBOLS, after) == SHOP_STACKS
    assert after.asked == before.asked > 0


@pytest.fixture
def parses(monkeypatch):
    """Makes every trace large enough to be cached, and lists the traces that are parsed."""
    names, parsed = [], perfetto._parsed
    monkeypatch.setattr(perfetto, "_CACHED_FROM_BYTES", 0)
    monkeypatch.setattr(perfetto, "_parsed", lambda it: names.append(it.origin.name) or parsed(it))
    return names


def everything_in(result):
    written = io.BytesIO()
    for kind in result.trace.kinds:
        if kind != "slices":
            result.write(written)
        for profile in result.profiles(kind=kind):
            tracesym.write_pprof(profile, written)
    trace = result.trace
    return written.getvalue(), trace.notices, trace.config, trace.slices.startups, result.coverage


@pytest.mark.parametrize("trace", EVERY_TRACE, ids=lambda it: f"{it.parent.name}/{it.name}")
def test_a_cached_trace_gives_the_same_answers(parses, trace):
    results = [tracesym.read(trace, cache=cache) for cache in (False, "cache", "cache")]
    assert len(parses) == 2
    assert everything_in(results[2]) == everything_in(results[0])


def test_a_trace_whose_notice_names_an_option_is_cached(parses):
    source = {"name": b"android.heapprofd", "heapprofd_config": {"process_cmdline": [b"absent"]}}
    config = pb.TraceConfig(data_sources=[{"config": source}]).SerializeToString()
    Path("t").write_bytes(
        SHOP_TRACE.read_bytes() + pb.Trace(packet=[{"trace_config": config}]).SerializeToString()
    )
    first, second = (tracesym.read("t", cache="cache").trace.notices for _ in range(2))
    assert len(parses) == 1 and first == second and first[-1].code == "target-missing"


def test_a_trace_that_changes_is_parsed_again(parses):
    def total_of(size):
        content = made.trace(made.interned({1: "f"}), made.dump({1: size}))
        Path("t").write_bytes(content)
        os.utime("t", (1, 1))
        return tracesym.read("t", cache="cache").heap().total()

    assert [total_of(1000), total_of(2000)] == [1000, 2000]


def test_a_cache_record_can_only_hold_data():
    class Call:
        def __reduce__(self):
            return os.mkdir, ("made",)

    with Cache.opened("cache") as cache:
        cache.store(("key",), Call())
        assert cache.load(("key",)) is None and not Path("made").exists()


@needs_posix("file modes")
def test_only_the_owner_can_read_an_entry():
    Path("s.zip").write_bytes(zipped(contents(SHOP_SYMBOLS)))
    stacks("s.zip")
    assert {path.stat().st_mode & 0o777 for path in Path("cache/entries").iterdir()} == {0o600}


@pytest.mark.parametrize("content", [b"", bytes(12), bytes(4800)])
def test_a_record_that_a_power_cut_left_empty_or_zeroed_counts_as_absent(content):
    with Cache.opened("cache") as cache:
        cache.store(("key",), "value")
        (path,) = Path("cache/entries").iterdir()
        path.write_bytes(content)
        assert cache.load(("key",)) is None
