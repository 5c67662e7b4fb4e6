"""Show the heaviest functions, lines, libraries, threads or processes."""

from __future__ import annotations

import argparse

import tracesym
from tracesym.base.units import amount, share
from tracesym.cli import inputs, selection_options, terminal

_DETAILS = {
    "function": ("is_kernel",),
    "line": ("is_kernel", "function", "file", "line"),
    "library": ("is_kernel",),
    "thread": ("process", "timeline"),
    "process": ("process", "timeline"),
}
"""The extra fields that a JSON row has for each value of --by."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    inputs.add_input(parser)
    about = "what to group the cost by (default: function)"
    add("--by", choices=list(_DETAILS), default="function", help=about)
    about = "rank by the cost of the row alone, or by its cost with its callees (default: self)"
    add("--sort", choices=["self", "total"], default="self", help=about)
    inputs.add_row_count(parser)
    selection_options.add_sample_type(parser)
    add("--json", action="store_true", help="print the result as JSON")
    selection_options.add_charging(parser)
    selection_options.add_runtime_frames(parser)
    inputs.add_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    source = inputs.Input(arguments.trace, arguments)
    profile = source.profile()
    top = tracesym.top(
        profile,
        arguments.by,
        sort=arguments.sort,
        charge_callers=not arguments.no_charge,
        runtime_frames=arguments.runtime_frames,
    )
    code = source.conclude()
    if arguments.json:
        _show_json(top, arguments)
    else:
        noun = profile.frame_noun if arguments.by == "function" else arguments.by
        _show(top, arguments, noun)
    return code


def _show_json(top: tracesym.Top, arguments: argparse.Namespace) -> None:
    name, unit = top.sample_type
    heading = {"sample_type": name, "unit": unit, "total": top.total, "by": arguments.by}
    keys: tuple[str, ...] = "name", "self", "total", *_DETAILS[arguments.by]
    if not top.span:
        keys = tuple(key for key in keys if key != "timeline")
    rows = [{key: getattr(row, key) for key in keys} for row in top.rows[: arguments.n]]
    terminal.show_json(heading | {"span": top.span, "rows": rows})


def _show(top: tracesym.Top, arguments: argparse.Namespace, noun: str) -> None:
    name, unit = top.sample_type
    costly = [row for row in top.rows if getattr(row, arguments.sort)]
    rows = costly[: arguments.n]
    terminal.show(f"{name}: {amount(top.total, unit)} in all; {len(rows)} of {len(costly):,} shown")

    def figures(value: int) -> tuple[str, str]:
        return amount(value, unit), share(value, top.total)

    if arguments.by not in ("thread", "process"):
        cells = [
            (*figures(row.self), *figures(row.total), terminal.marked(row.name, row.is_kernel))
            for row in rows
        ]
        terminal.show_table([("self", "", "total", "", noun), *cells], ">>>><")
        return
    table = [["total", "", arguments.by], *([*figures(row.total), row.name] for row in rows)]
    if arguments.by == "thread" and any(row.process for row in rows):
        owners = ["process", *(row.process for row in rows)]
        table = [[*line, owner] for line, owner in zip(table, owners, strict=True)]
    if top.span:
        bars = ["{:.1f}s to {:.1f}s".format(*top.span), *(_activity(row.timeline) for row in rows)]
        table = [[*line[:2], bar, *line[2:]] for line, bar in zip(table, bars, strict=True)]
    terminal.show_table(table, ">>" + "<" * (len(table[0]) - 2))


def _activity(costs: tuple[int, ...]) -> str:
    """Return a sparkline of the costs, with a blank wherever the cost is 0."""
    bars = terminal.sparkline(costs)
    return "".join(bar if cost else " " for bar, cost in zip(bars, costs, strict=True))
