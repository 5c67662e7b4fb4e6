"""What `symbolize` writes loads in Perfetto itself, with our names, lines, inlines and totals."""

import gzip
from collections import Counter, defaultdict
from pathlib import Path

import pytest

import tracesym
from tests.support import made
from tests.support.archives import zipped
from tests.support.data import SHOP_SYMBOLS, SHOP_TRACE, case, trace_of
from tests.support.java import MAP, java_trace
from tests.support.perfetto import IMPORT_ERRORS, query

RAW = SHOP_TRACE.read_bytes()
LIVE_BYTES = "select callsite_id, sum(size) as n from heap_profile_allocation group by 1"
SAMPLES = "select callsite_id, count(*) as n from perf_sample where callsite_id >= 0 group by 1"


def perfettos_stacks(trace, weights=LIVE_BYTES):
    """Weights by stack. A frame is its address and the lines that symbol packets gave it."""
    errors, symbols, callsites, totals = query(
        trace,
        IMPORT_ERRORS,
        "select symbol_set_id, name, source_file, line_number "
        "from stack_profile_symbol order by id",
        "select c.id, parent_id, rel_pc, symbol_set_id from stack_profile_callsite c "
        "join stack_profile_frame f on f.id = frame_id order by c.id",
        weights,
    )
    assert errors == []
    lines, stacks, found = defaultdict(tuple), {None: ()}, Counter()
    for symbol_set, name, file, line in symbols:
        lines[symbol_set] += ((name, file or "", line or 0),)
    for callsite, parent, rel_pc, symbol_set in callsites:
        stacks[callsite] = (rel_pc, lines[symbol_set]), *stacks[parent]
    for callsite, weight in totals:
        found[stacks[callsite]] += weight
    return +found


def our_stacks(trace, symbols, kind="heap"):
    result = tracesym.symbolize(tracesym.load(trace), symbols)
    named, found = dict(result.table.items()), Counter()
    if kind == "heap":
        changes = [change for dump in result.trace.heap_dumps for change in dump.changes()]
        rows = [(c.callstack, c.allocated_bytes - c.freed_bytes) for c in changes]
    else:
        rows = [(s.callstack(row), 1) for s in result.trace.samples for row in range(len(s))]
    for frames, weight in rows:
        stack = [(f.rel_pc, tuple(line[:3] for line in named.get(f, ()))) for f in frames]
        found[tuple(stack)] += weight
    return +found


@pytest.mark.parametrize(
    ("content", "flags"),
    [
        (RAW, []),
        (RAW, ["--packets", "module"]),
        (RAW, ["--bundle"]),
        (gzip.compress(RAW), []),
        (zipped({"trace": RAW}), []),
    ],
    ids=["both", "module", "bundle", "from gzip", "from zip"],
)
def test_each_form(cli, content, flags):
    Path("t").write_bytes(content)
    cli("symbolize", "t", "-s", SHOP_SYMBOLS, "-o", "out", *flags)
    found = perfettos_stacks("out")
    assert found == our_stacks(RAW, SHOP_SYMBOLS)
    assert found.total() == 193_331
    assert any(len(lines) > 1 for stack in found for _, lines in stack)


def test_symbols_alone_load_after_their_trace(cli):
    symbols = cli("symbolize", SHOP_TRACE, "-s", SHOP_SYMBOLS, "--symbols-only", "-o", "-").raw
    assert perfettos_stacks(RAW + symbols) == our_stacks(RAW, SHOP_SYMBOLS)


def test_a_second_run_in_place_adds_the_other_libraries(cli):
    Path("t").write_bytes(RAW)
    for symbols in (SHOP_SYMBOLS / "shop", SHOP_SYMBOLS):
        cli("symbolize", "t", "--in-place", "-s", symbols)
    assert perfettos_stacks("t") == our_stacks(RAW, SHOP_SYMBOLS)


def test_frame_symbols_alone_do_no_harm(cli):
    """Perfetto no longer reads ProfiledFrameSymbols, so it sees the trace as it was."""
    cli("symbolize", SHOP_TRACE, "-s", SHOP_SYMBOLS, "--packets", "frame", "-o", "out")
    assert perfettos_stacks("out") == our_stacks(RAW, ())


@pytest.mark.parametrize(
    ("name", "kind", "weights"), [("apk", "heap", LIVE_BYTES), ("cpu", "cpu", SAMPLES)]
)
def test_other_recordings(cli, name, kind, weights):
    cli("symbolize", trace_of(name), "-s", case(name) / "symbols", "-o", "out")
    ours = our_stacks(trace_of(name), case(name) / "symbols", kind)
    assert perfettos_stacks("out", weights) == ours


def test_java_names(cli):
    Path("t").write_bytes(made.trace(made.CLOCKS) + java_trace("a.b.c a.b.kept"))
    Path("map").write_text(MAP)
    cli("symbolize", "t", "--mapping", "map", "-o", "out")
    errors, names = query("out", IMPORT_ERRORS, "select deobfuscated_name from stack_profile_frame")
    assert (errors, sorted(names)) == ([], [("com.x.Main.kept",), ("com.x.Main.run",)])
