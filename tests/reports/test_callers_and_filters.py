"""Callers and filters, against `go tool pprof`."""

import json
import re
from collections import Counter

import pytest

import tracesym
from tests.support import made
from tests.support.data import ROOT, SHOP_SYMBOLS, SHOP_TRACE, case, shared, trace_of
from tests.support.pprof import Pprof, go_pprof

SYSTEM = "public/android/sched-switch-cpu/trace.pftrace"
AS_IT_IS = "-symbolize=none", "-nodefraction=0", "-edgefraction=0", "-nodecount=99999"


def inputs(name):
    """The trace's flags, its unit, and the pprof file that it gives."""
    if name == "android":
        return [shared(SYSTEM), "--sample-type", "samples"], "count"
    unit = "ns" if name == "cpu" else "B"
    return [trace_of(name), "-s", case(name) / "symbols"], unit


def by_lines(pprof):
    """pprof takes two paths of one build for one."""
    totals = Counter()
    for stack, values in Pprof(pprof).stacks().items():
        totals[tuple(lines for _, lines in stack)] += values[1]
    return totals


def peeked(text):
    """For each function: its self, its total, and the weights of its callers and callees."""
    found = {}
    for block in re.split(r"-+\+-+\n", text)[2:-1]:
        sides, own = ({}, {}), None
        for line in block.splitlines():
            figures, _, name = line.partition("|")
            numbers = [
                int(re.match(r"-?\d+", word)[0]) for word in figures.split() if "%" not in word
            ]
            name = re.sub(r" \((partial-)?inline\)$", "", name.strip())
            # These are the ways in which `top` spells an unnamed frame more plainly.
            name = re.sub(r"^\[.*!", "[", name).replace("<unknown>", "[unknown]")
            name = re.sub(r"^\[(\[.*\])\]$", r"\1", name)
            if len(numbers) == 2:
                own = name, numbers
            else:
                sides[own is not None][name] = numbers[0]
        found[own[0]] = [*own[1], *sides]
    return found


@pytest.mark.parametrize("name", ["shop", "c-gcc", "c-gcc-lto", "cpu", "rust-legacy", "android"])
def test_callers_equal_pprofs(cli, name):
    arguments, unit = inputs(name)
    cli("to-pprof", *arguments, "-o", "p.pb.gz")
    expected = peeked(go_pprof("-peek=.", f"-unit={unit}", *AS_IT_IS, "p.pb.gz").stdout)
    assert len(expected) > 5
    for flags in (arguments, ["p.pb.gz"]):
        found = {
            it["name"]: [
                it["self"],
                it["total"],
                *({c["name"]: c["total"] for c in it[side]} for side in ("callers", "callees")),
            ]
            for it in json.loads(
                cli("callers", flags[0], ".", *flags[1:], "--json", "--runtime-frames").out
            )["functions"]
        }
        assert found == expected


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("shop", "focus=Worker"),
        ("shop", "focus=libplugin"),
        ("shop", r"ignore=plugin\.cc hide=malloc"),
        ("shop", "focus=^main$ hide=std::|^main$"),
        ("shop", "hide=libc|new_allocator"),
        ("cpu", "focus=spin hide=."),
        ("android", "focus=binder ignore=epoll hide=/kernel|libart"),
    ],
)
def test_filters_equal_pprofs(cli, name, flags):
    arguments, _ = inputs(name)
    cli("to-pprof", *arguments, "-o", "p.pb.gz")
    go_pprof(
        "-proto",
        "-symbolize=none",
        "-output=e.pb.gz",
        *(f"-{flag}" for flag in flags.split()),
        "p.pb.gz",
    )
    expected = by_lines("e.pb.gz")
    assert expected != by_lines("p.pb.gz")
    ours = [f"--{flag}" for flag in flags.split()]
    for command in (["to-pprof", *arguments], ["to-pprof", "p.pb.gz"], ["merge", "p.pb.gz"]):
        outcome = cli(*command, *ours, "-o", "-")
        if expected or command[0] == "merge":
            assert by_lines(outcome.raw) == expected
        else:
            assert (outcome.code, "no sample is left after --focus spin" in outcome.err) == (
                2,
                True,
            )


def test_a_bad_expression_is_named(cli):
    outcome = cli("top", SHOP_TRACE, "--focus", "f(")
    assert (outcome.code, "--focus 'f(' is no regular expression" in outcome.err) == (2, True)


@pytest.mark.parametrize(
    ("wanted", "names"),
    [
        ("main", ["main"]),
        ("^ma.n$", ["main"]),
        ("Worker(in", ["shop::(anonymous namespace)::Worker(int)"]),
    ],
)
def test_a_function_is_found_by_its_name_an_expression_or_a_part(wanted, names):
    found = tracesym.callers(tracesym.read(SHOP_TRACE, SHOP_SYMBOLS).heap(), wanted)
    assert [function.name for function in found.functions] == names


def test_a_function_that_is_not_there_gets_suggestions(cli):
    outcome = cli("callers", SHOP_TRACE, "mian", "-s", SHOP_SYMBOLS)
    assert (outcome.code, "there are: main" in outcome.err) == (2, True)


def test_kernel_frames_are_marked_in_text_and_can_be_hidden(cli):
    assert "_sched_switch [kernel]" in cli("top", shared(SYSTEM)).out
    assert "__schedule [kernel]" in cli("callers", shared(SYSTEM), "schedule [kernel]").out
    rows = json.loads(cli("top", shared(SYSTEM), "--json", "-n", "9999").out)["rows"]
    assert "__schedule" in [row["name"] for row in rows if row["is_kernel"]]
    rows = json.loads(cli("top", shared(SYSTEM), "--json", "-n", "9999", "--no-kernel").out)["rows"]
    assert rows and not any(row["is_kernel"] for row in rows)


def test_leaks_takes_the_filters():
    dumps = [made.dump({1: 100 * n, 2: 200 * n}, time=n * 10**9) for n in range(1, 9)]
    result = tracesym.read(made.trace(made.interned({1: "main a", 2: "main b wrap"}), *dumps))
    (entry,) = tracesym.leaks(result, ignore="^a$", hide="wrap").entries
    assert (entry.function, entry.live_bytes[-1]) == ("b", 1600)


@pytest.mark.parametrize(
    ("flags", "code", "said"),
    [
        (("--focus", "x{99999999999}"), 2, "is no regular expression"),
        (("--focus", "[[:alpha:]]ain"), 2, "POSIX class"),
        (("--focus", "(?i)MAIN", "--focus", "(?i)other"), 0, ""),
        (("--hide", "f(int)"), 0, "matches no frame"),
    ],
)
def test_odd_patterns(cli, flags, code, said):
    outcome = cli("top", SHOP_TRACE, "-s", SHOP_SYMBOLS, *flags)
    assert (outcome.code, said in outcome.err) == (code, True)


def test_autofdo_filters_a_trace_by_the_binarys_names(cli):
    cpu = ROOT / "examples/cpu"
    arguments = "to-autofdo", cpu / "trace.pftrace", "--binary", cpu / "symbols/spin", "-o", "-"
    assert cli(*arguments, "--focus", "Burn").code == 0
    assert cli(*arguments, "--ignore", "Heavy").out != cli(*arguments).out
