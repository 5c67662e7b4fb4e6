"""Show the heavy call paths as an indented tree."""

from __future__ import annotations

import argparse
from collections.abc import Iterator, Sequence

import tracesym
from tracesym.base.units import amount, parse_amount, share
from tracesym.cli import inputs, selection_options, terminal


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    inputs.add_input(parser)
    about = "leave out the paths with less than this share of the cost (default: 1)"
    add("--min", type=_percent, default=1, metavar="PERCENT", help=about)
    selection_options.add_sample_type(parser)
    add("--json", action="store_true", help="print the result as JSON")
    selection_options.add_charging(parser)
    selection_options.add_runtime_frames(parser)
    inputs.add_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    source = inputs.Input(arguments.trace, arguments)
    tree = tracesym.tree(
        profile := source.profile(),
        min_percent=arguments.min,
        charge_callers=not arguments.no_charge,
        runtime_frames=arguments.runtime_frames,
    )
    code = source.conclude()
    name, unit = tree.sample_type
    if arguments.json:
        heading = {"sample_type": name, "unit": unit, "total": tree.total}
        terminal.show_json(heading | {"roots": list(map(_describe, tree.roots))})
        return code
    terminal.show(f"{name}: {amount(tree.total, unit)} in all; paths of {arguments.min:g}% or more")
    rows = [
        (amount(node.total, unit), share(node.total, tree.total), amount(node.self, unit), title)
        for node, title in _titled(tree.roots, "")
    ]
    terminal.show_table([("total", "", "self", profile.frame_noun), *rows], ">>><")
    return code


def _percent(text: str) -> float:
    if (percent := parse_amount(text.removesuffix("%"), "")) is None or percent > 100:
        raise argparse.ArgumentTypeError(f"{text!r} is not a percentage from 0 to 100")
    return percent


def _describe(node: tracesym.TreeNode) -> dict[str, object]:
    return vars(node) | {"children": list(map(_describe, node.children))}


def _titled(
    nodes: Sequence[tracesym.TreeNode], indent: str
) -> Iterator[tuple[tracesym.TreeNode, str]]:
    for node in nodes:
        yield node, indent + node.name
        yield from _titled(node.children, indent + "  ")
