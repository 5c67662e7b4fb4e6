"""Show who calls a function, and what it calls."""

from __future__ import annotations

import argparse

import tracesym
from tracesym.base.phrases import counted
from tracesym.base.units import amount, share
from tracesym.cli import inputs, selection_options, terminal

_MOST_FUNCTIONS = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    inputs.add_input(parser)
    add("function", metavar="FUNCTION", help="the function's exact name, or a regular expression")
    inputs.add_row_count(parser, "callers and callees")
    selection_options.add_sample_type(parser)
    add("--json", action="store_true", help="print every caller and callee as JSON")
    selection_options.add_runtime_frames(parser)
    inputs.add_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    source = inputs.Input(arguments.trace, arguments)
    found = tracesym.callers(
        source.profile(), arguments.function, runtime_frames=arguments.runtime_frames
    )
    code = source.conclude()
    name, unit = found.sample_type
    if arguments.json:
        functions = list(map(_describe, found.functions))
        heading = {"sample_type": name, "unit": unit, "total": found.total}
        terminal.show_json(heading | {"functions": functions})
        return code
    terminal.show(f"{name}: {amount(found.total, unit)} in all")
    for function in found.functions[:_MOST_FUNCTIONS]:
        _show(function, found, arguments.n)
    if more := found.functions[_MOST_FUNCTIONS:]:
        terminal.show()
        terminal.show(f"And {counted(len(more), 'lighter function')}, which --json gives.")
    return code


def _describe(function: tracesym.Neighbourhood) -> dict[str, object]:
    calls = {"callers": function.callers, "callees": function.callees}
    return vars(function) | {key: [call._asdict() for call in calls[key]] for key in calls}


def _show(function: tracesym.Neighbourhood, found: tracesym.Callers, most: int) -> None:
    unit = found.sample_type.unit
    terminal.show()
    terminal.show(terminal.fitted(terminal.marked(function.name, function.is_kernel)))
    whole = f"{amount(function.total, unit)} ({share(function.total, found.total)} of all)"
    terminal.show(f"  total {whole}, self {amount(function.self, unit)}")
    rows = []
    for title, calls in (("called by", function.callers), ("calls", function.callees)):
        for place, call in enumerate(calls[:most]):
            figures = amount(call.total, unit), share(call.total, function.total)
            name = terminal.marked(call.name, call.is_kernel)
            rows.append(("" if place else title, *figures, name))
        if len(calls) > most:
            rows.append(("", "", "", f"and {len(calls) - most:,} more; see -n"))
    terminal.show_table(rows, "<>><")
