import io
import re
from pathlib import Path

import pytest

import tracesym
from tests.support.data import SHOP_SYMBOLS, SHOP_TRACE, case, shared, trace_of
from tests.support.pprof import Pprof
from tests.support.programs import program, run

SPIN = trace_of("cpu"), "-s", case("cpu") / "symbols"


def total(text):
    return sum(int(line.rpartition(" ")[2]) for line in text.splitlines())


def folded(**options):
    builder = tracesym.ProfileBuilder([("samples", "count")])
    main, odd = (
        builder.add_location([(builder.add_function(n), 1)]) for n in ("main", "a;b\nc 12")
    )
    unnamed = builder.add_location(
        address=0x1010, mapping=tracesym.ProfileMapping("/x/lib.so", start=0x1000)
    )
    builder.add_sample([unnamed, main], [4], {"tid": 2, "thread": "io", "status": "suspended"})
    builder.add_sample([odd, main], [2], {"tid": 1, "thread": "ui", "status": "active"})
    builder.add_sample([odd, main], [1], {"tid": 2, "thread": "io", "status": "active"})
    tracesym.write_folded(builder.build(), output := io.BytesIO(), **options)
    return output.getvalue().decode().splitlines()


def test_the_line_forms():
    assert folded() == ["main;a:b c_12 3", "main;lib.so+0x10 4"]
    assert folded(threads="prefix", cold=True) == [
        "io (2);active;main;a:b c_12 1",
        "io (2);suspended;main;lib.so+0x10 4",
        "ui (1);active;main;a:b c_12 2",
    ]
    assert folded(style="ark")[1] == "main; lib.so+0x10; 4"
    assert folded(style="ark", threads="prefix", cold=True)[2] == (
        "thread_id = 2; status = suspended; main; lib.so+0x10; 4"
    )


@pytest.mark.parametrize(("threads", "files"), [("merge", 1), ("prefix", 1), ("split", 3)])
def test_totals_equal_the_pprofs_and_flamegraph_pl_draws_them(cli, threads, files):
    paths = cli("to-folded", *SPIN, "--threads", threads).out.splitlines()
    text = "".join(Path(path).read_text("utf-8") for path in paths)
    assert (len(paths), total(text)) == (
        files,
        Pprof(cli("to-pprof", *SPIN, "-o", "-").raw).total(),
    )
    renderer = program("flamegraph.pl", "/usr/share/perl5/Devel/NYTProf/flamegraph.pl")
    drawn = run("perl", renderer, input=text)
    assert re.search(r"spin::Heavy\(\) \(685,000,000 samples", drawn.stdout)
    assert drawn.stderr == ""


def test_heaps_by_any_column_with_their_inlined_frames(cli):
    text = cli(
        "to-folded", SHOP_TRACE, "-s", SHOP_SYMBOLS, "--sample-type", "alloc_space", "-o", "-"
    ).out
    assert total(text) == 197_479
    assert "main;shop::Basket::operator+=(int);shop::Basket::Reserve(int);operator new" in text


def test_context_switches_show_as_suspended(cli):
    trace = shared("public/android/sched-switch-cpu/trace.pftrace")
    lines = cli("to-folded", trace, "--cold", "-o", "-").out.splitlines()
    assert {line.partition(";")[0] for line in lines} == {"suspended"}
