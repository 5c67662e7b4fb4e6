"""Programs and files from earlier releases keep working."""

import argparse
import dataclasses
import enum
import functools
import inspect
import json
import pickle
import re
import subprocess
import sys
import types
from pathlib import Path

import pytest

import tracesym
from tests.support.data import ROOT, SHOP_SYMBOLS, SHOP_TRACE, case, trace_of
from tests.support.graphs import graph_trace
from tests.support.java import MAP, java_trace
from tests.support.pprof import SHOP_STACKS, Pprof, heap_of
from tracesym.cli import main
from tracesym.cli.traceconv import main as traceconv
from tracesym.reports.merge import MergeOptions

INTERNAL = (
    ".stack_indexes", ".counters", " = recorded", ".location_shares", ".stack_table", ".known",
    ".unix_times", ".config_text", ".recording", ".process_by_id", ".frame_shares",
    ".coverage_by", ".coverage_by(0: shares)", "(*: session=None)", ".about", ".detail",
    ".is_pseudo", "HeapGraph.field_indexes", "HeapGraph.recorded",
    "Profile.timeline", "PprofFile.timeline", ".source_records", ".provenance", ".end_time",
    ".bare_coverage", ".stackless_processes", ".exited_pids", ".faulty_samples",
    ".considering", ".considering(0: notices)", ".with_prefix", ".with_prefix(0: prefix)",
    ".missing_heaps", " = address_kind", ".meaning_of", ".meaning_of(0: column)",
    "SymbolTable.unrenamed", "SymbolTable.unrenamed(0: rows)",
)  # fmt: skip
DOCUMENTABLE = property, staticmethod, functools.cached_property, types.FunctionType
HERE = Path(__file__).parent


def parameters(name, function):
    listed = [
        each for each in inspect.signature(function).parameters.values() if each.name != "self"
    ]
    for place, each in enumerate(listed):
        default = (
            "" if each.default is each.empty or callable(each.default) else f"={each.default!r}"
        )
        position = place if each.kind == each.POSITIONAL_OR_KEYWORD else "*"
        yield f"{name}({position}: {each.name}{default})"


def members(name, kind):
    if issubclass(kind, enum.Enum):
        yield from (f"{name}.{each.name} = {each.value}" for each in kind)
        return
    yield from (
        f"{name}[{place}] = {each}" for place, each in enumerate(getattr(kind, "_fields", ()))
    )
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    for member, value in ({each.name: None for each in fields} | vars(kind)).items():
        if member[0] != "_" and member not in getattr(kind, "_fields", ()):
            yield f"{name}.{member}"
            yield from parameters(f"{name}.{member}", value) if inspect.isfunction(value) else ()
    if name in ("SymbolTable", "ProfileBuilder"):
        yield from parameters(name, kind)


def flags(name, parser):
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for command, child in action.choices.items():
                yield from flags(f"{name} {command}", child)
        elif action.dest != "help":
            for flag in action.option_strings or [action.dest.upper()]:
                yield from (f"{name} {flag} {choice}".strip() for choice in action.choices or [""])
                if action.default not in (None, argparse.SUPPRESS):
                    yield f"{name} {flag} = {action.default!r}"


def surface():
    for name in tracesym.__all__:
        value = getattr(tracesym, name)
        yield name
        yield from (
            line
            for line in (members if inspect.isclass(value) else parameters)(name, value)
            if not line.endswith(INTERNAL)
        )
    result = tracesym.read(SHOP_TRACE)
    yield from (f"Symbolized.{name}" for name in vars(result) if name[0] != "_")
    yield from (f"**{keyword}" for keyword in MergeOptions.__annotations__)
    yield from flags("tracesym", main.build_parser())
    yield from flags("tracesym traceconv", traceconv.build_parser())


def keys(place, value):
    if isinstance(value, dict):
        for key, inner in value.items():
            yield f"{place}.{key}"
            yield from keys(f"{place}.{key}", inner)
    for item in value if isinstance(value, list) else ():
        yield from keys(f"{place}[]", item)


def json_surface(cli):
    """The runs are chosen so that every list has an item in one of them."""
    Path("graph").write_bytes(graph_trace({1: ("A", 8, [])}, [1]))
    Path("java").write_bytes(java_trace("a.b.c"))
    Path("map").write_text(MAP)
    cli("to-pprof", SHOP_TRACE, "-s", SHOP_SYMBOLS, "-o", "named")
    for command, *arguments in [
        ("info", trace_of("cpu-and-heap")),
        ("info", trace_of("buffer-overrun")),
        ("info", "graph"),
        ("doctor", SHOP_TRACE, "-s", case("cpp-gcc") / "symbols"),
        ("doctor", trace_of("buffer-overrun")),
        ("doctor", "java", "--mapping", "map"),
        ("top", SHOP_TRACE),
        ("top", SHOP_TRACE, "--by", "line"),
        ("top", trace_of("cpu"), "--by", "thread"),
        ("callers", "named", "main"),
        ("source", "named", "main"),
        ("leaks", SHOP_TRACE),
        ("leaks", ROOT / "examples/activity/dump.hprof.gz"),
        ("retainers", "graph"),
        ("stack", ROOT / "examples/cpu/crash.txt", "-s", ROOT / "examples/cpu/symbols"),
        ("addr", ROOT / "examples/cpu/symbols/spin", "0"),
        ("diff", SHOP_TRACE, "named", "--max-increase", "1%"),
        ("flamegraph", SHOP_TRACE),
        ("merge", SHOP_TRACE, "missing", "-o", "out"),
    ]:
        yield from keys(command, json.loads(cli(command, *arguments, "--json").out))


def check_against(name, lines):
    listed, actual = set((HERE / name).read_text().splitlines()), set(lines)
    assert sorted(listed - actual) == [], "these are promised and must stay"
    assert sorted(actual - listed) == [], f"add these to {name} only to keep them for good"


def test_the_api_and_the_flags_are_those_listed():
    check_against("public_surface.txt", surface())


def test_the_json_keys_are_those_listed(cli):
    check_against("public_json.txt", json_surface(cli))


def test_stacks_are_a_sequence_of_lists():
    stacks = tracesym.read(SHOP_TRACE).heap().stacks
    assert list(stacks) == [stacks[row] for row in range(len(stacks))]
    assert stacks[0] == stacks.entries[: stacks.offsets[1]].tolist()


@pytest.mark.parametrize("name", ["both.pftrace", "frame.pftrace", "bundle.tar"])
def test_stored_traces_open(name):
    assert heap_of(HERE / "stored" / name).stacks() == SHOP_STACKS


def test_stored_tables_open():
    assert Pprof(tracesym.from_tables(HERE / "stored/tables")).stacks() == SHOP_STACKS


def test_changing_a_list_that_a_trace_gave_does_not_change_the_trace():
    trace = tracesym.load(trace_of("continuous"))
    trace.heap_dumps.reverse()
    assert tracesym.symbolize(trace).heap(dump=1).total() == 520_000


@pytest.mark.parametrize("name", [n for n in tracesym.__all__ if not n.endswith("Error")])
def test_help_describes_every_public_field(name):
    value = getattr(tracesym, name)
    assert value.__doc__ and not value.__doc__.startswith(f"{value.__name__}(")
    if not inspect.isclass(value) or issubclass(value, enum.Enum):
        return
    lines = [line for line in members(name, value) if not line.endswith(INTERNAL)]
    fields = {re.split(r"\.| = ", line)[-1] for line in lines if "(" not in line}
    described = {
        field
        for field in fields
        if re.search(rf"\b{field}\b", " ".join(base.__doc__ or "" for base in value.__mro__))
        or (isinstance(member := vars(value).get(field), DOCUMENTABLE) and member.__doc__)
    }
    assert fields - described == set()


def test_the_short_form_passes_a_strict_type_check():
    api = pytest.importorskip("mypy.api")
    Path("script.py").write_text(
        "import tracesym\n\ntotal: int = tracesym.read('trace').heap(dump=2).total()\n"
    )
    report, _, code = api.run(["--strict", "script.py"])
    assert code == 0, report


def test_at_most_four_calls_lie_between_read_and_a_symbolizer():
    class Counting(tracesym.BuiltinSymbolizer):
        def resolve(self, request):
            depths.append([call.function for call in inspect.stack(0)].index("read") - 1)
            return super().resolve(request)

    depths = []
    tracesym.read(SHOP_TRACE, SHOP_SYMBOLS, symbolizer=Counting())
    assert 0 < max(depths) <= 4


def test_a_plug_in_may_edit_the_built_in_answers_in_place():
    class Renaming(tracesym.BuiltinSymbolizer):
        def resolve(self, request):
            answers = super().resolve(request)
            answers[0] = tracesym.Answer([tracesym.Line("edited")])
            answers.append(answers.pop())
            return answers

    table = tracesym.read(SHOP_TRACE, SHOP_SYMBOLS, symbolizer=Renaming()).table
    assert {"edited", "main"} < {lines[-1].function for _, lines in table.items()}


def test_a_thread_that_outlives_the_main_one_can_write():
    script = f"""if True:
        import threading, tracesym
        result = tracesym.read({str(SHOP_TRACE)!r}, {str(SHOP_SYMBOLS)!r})
        def write():
            threading.main_thread().join()
            result.write("late.pftrace")
            tracesym.write_pprof(result.heap(), "late.pb.gz")
        threading.Thread(target=write).start()
    """
    subprocess.run([sys.executable, "-c", script], check=True)
    assert Pprof(tracesym.read("late.pftrace").heap()).stacks() == SHOP_STACKS
    assert Pprof(Path("late.pb.gz").read_bytes()).stacks() == SHOP_STACKS


def test_a_result_can_be_pickled():
    result = pickle.loads(pickle.dumps(tracesym.read(SHOP_TRACE, SHOP_SYMBOLS)))
    assert Pprof(result.heap()).stacks() == SHOP_STACKS
