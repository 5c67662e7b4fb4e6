"""Programs and files from earlier releases keep working."""

import argparse
import dataclasses
import enum
import inspect
from pathlib import Path

import pytest

import tracesym
from tests.support.pprof import SHOP_STACKS, Pprof, heap_of
from tracesym.api.merging import MergeOptions
from tracesym.cli import main, traceconv

INTERNAL = ("stack_indexes", "counters", "recorded", "location_shares")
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


def surface():
    for name in tracesym.__all__:
        value = getattr(tracesym, name)
        yield name
        yield from (
            line
            for line in (members if inspect.isclass(value) else parameters)(name, value)
            if not line.endswith(INTERNAL)
        )
    yield from (f"**{keyword}" for keyword in MergeOptions.__annotations__)
    yield from flags("tracesym", main.build_parser())
    yield from flags("tracesym traceconv", traceconv.build_parser())


def test_the_api_and_the_flags_are_those_listed():
    listed, actual = set((HERE / "public_surface.txt").read_text().splitlines()), set(surface())
    assert sorted(listed - actual) == [], "these are promised and must stay"
    assert sorted(actual - listed) == [], (
        "add these to public_surface.txt only to keep them for good"
    )


@pytest.mark.parametrize("name", ["both.pftrace", "frame.pftrace", "bundle.tar"])
def test_stored_traces_open(name):
    assert heap_of(HERE / "stored" / name).stacks() == SHOP_STACKS


def test_stored_tables_open():
    assert Pprof(tracesym.from_tables(HERE / "stored/tables")).stacks() == SHOP_STACKS
