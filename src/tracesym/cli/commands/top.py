"""Show the heaviest functions, lines, libraries or threads."""

import argparse

import tracesym
from tracesym.cli import inputs, selection_options, terminal
from tracesym.base.units import amount, share


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("trace", metavar="TRACE")
    add("--by", choices=["function", "line", "library", "thread"], default="function")
    inputs.add_row_count(parser)
    selection_options.add_sample_type(parser)
    selection_options.add_charging(parser)
    add("--json", action="store_true", help="print JSON")
    inputs.add_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    source = inputs.Input(arguments.trace, arguments)
    top = tracesym.top(source.profile(), arguments.by, charge_callers=not arguments.no_charge)
    code = source.conclude()
    name, unit = top.sample_type
    rows = top.rows[: arguments.n]
    if arguments.json:
        heading = {"sample_type": name, "unit": unit, "total": top.total, "by": arguments.by}
        terminal.show_json(heading | {"rows": [row._asdict() for row in rows]})
        return code
    shown = f"{len(rows)} of {len(top.rows):,} shown"
    terminal.show(f"{name}: {amount(top.total, unit)} in all; {shown}")

    def figures(value: int) -> tuple[str, str]:
        return amount(value, unit), share(value, top.total)

    cells = [(*figures(row.self), *figures(row.total), row.name) for row in rows]
    terminal.show_table([("self", "", "total", "", arguments.by), *cells], ">>>><")
    return code
