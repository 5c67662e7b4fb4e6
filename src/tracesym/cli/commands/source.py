"""Show a function's source, with the cost beside each line."""

from __future__ import annotations

import argparse

import tracesym
from tracesym.base.phrases import counted
from tracesym.base.units import amount, share
from tracesym.cli import inputs, paths, selection_options, summary, symbol_options, terminal


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    inputs.add_input(parser)
    add("function", metavar="FUNCTION", help="the function's exact name, or a regular expression")
    about = "a folder to search for source files, matched by path suffix; may be repeated"
    add("--source-dir", action="extend", type=paths.folders, default=[], metavar="DIR", help=about)
    inputs.add_row_count(parser, "matching functions")
    selection_options.add_sample_type(parser)
    add("--json", action="store_true", help="print every matching function as JSON")
    selection_options.add_runtime_frames(parser)
    inputs.add_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    source = inputs.Input(arguments.trace, arguments)
    listing = tracesym.source(
        source.content,
        arguments.function,
        source_dirs=arguments.source_dir,
        discover=not arguments.no_discover,
        debuginfod=symbol_options.servers(arguments),
        sample_type=arguments.sample_type,
        runtime_frames=arguments.runtime_frames,
        **arguments.choices,
    )
    code = source.conclude(listing.notices)
    name, unit = listing.sample_type
    if arguments.json:
        functions = [
            vars(function) | {"lines": [line._asdict() for line in function.lines]}
            for function in listing.functions
        ]
        heading = {"sample_type": name, "unit": unit, "total": listing.total}
        notices = summary.describe_notices(listing.notices)
        terminal.show_json(heading | {"functions": functions, "notices": notices})
        return code
    terminal.show(f"{name}: {amount(listing.total, unit)} in all")
    for function in listing.functions[: arguments.n]:
        _show(function, listing)
    if more := listing.functions[arguments.n :]:
        terminal.show()
        terminal.show(f"And {counted(len(more), 'lighter function')}; see -n.")
    return code


def _show(function: tracesym.SourceFunction, listing: tracesym.Listing) -> None:
    def cost(value: int) -> str:
        return amount(value, listing.sample_type.unit) if value else "."

    terminal.show()
    terminal.show(terminal.fitted(function.name))
    whole = f"{cost(function.total)} ({share(function.total, listing.total)} of all)"
    file = function.shown_file or function.file or "an unknown file"
    terminal.show(f"  total {whole}, in {file}")
    rows, previous = [("self", "total", "line", "")], 0
    for number, own, total, text in function.lines:
        if text is not None and previous and number > previous + 1:
            rows.append(("", "", "...", ""))
        rows.append((cost(own), cost(total), str(number or "?"), (text or "").expandtabs(4)))
        previous = number
    terminal.show_table(rows, ">>><")
