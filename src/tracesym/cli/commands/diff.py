"""Show what changed between two traces, by function."""

from __future__ import annotations

import argparse
from dataclasses import replace

import tracesym
from tracesym.base.units import amount
from tracesym.cli import gated, inputs, paths, selection_options, summary, terminal

_FORMATS = "table", "markdown", "pprof", "json"
_NOISE = "~ is within sampling noise."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    inputs.add_input(parser, "old", "the baseline: a trace, or a stored pprof file")
    inputs.add_input(parser, "new", "the trace or pprof file to compare with the baseline")
    about = "exit 1 if the total grew by more than this, or if the recordings cannot be compared"
    add("--max-increase", metavar="5%|2MB", help=about)
    inputs.add_row_count(parser)
    selection_options.add_sample_type(parser)
    gated.add_arguments(parser, _FORMATS)
    selection_options.add_charging(parser)
    selection_options.add_runtime_frames(parser)
    inputs.add_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    old, new = sides = [inputs.Input(name, arguments) for name in (arguments.old, arguments.new)]
    before = old.profile(may_be_empty=True)
    after = new.profile(may_be_empty=len(before.stacks) > 0)
    diff = tracesym.diff(
        before,
        after,
        charge_callers=not arguments.no_charge,
        max_increase=arguments.max_increase,
        runtime_frames=arguments.runtime_frames,
    )
    arguments.noun = after.frame_noun
    code = inputs.conclude_all(sides)
    if diff.gate and (faults := gated.coverage_faults(code, arguments)):
        diff = replace(diff, gate=diff.gate.considering(faults), faults=diff.faults + faults)
    format = gated.format_of(arguments, _FORMATS)
    gated.warn_unless_shown(diff.faults + diff.notices, format, arguments.output)
    destination = paths.destination(arguments.output, [old.name, new.name], format != "pprof")
    if format == "pprof":
        tracesym.write_pprof(diff.profile(), destination)
    else:
        render = {"table": _table, "markdown": _markdown, "json": _json}[format]
        paths.write_lines(render(diff, arguments), arguments.output, is_fitted=format == "table")
    return gated.exit_code(diff.gate, code)


def _rows(diff: tracesym.Diff, most: int) -> list[tuple[str, ...]]:
    unit, kernels, rows = diff.sample_type.unit, diff.kernel_functions, []
    for row in diff.rows[:most]:
        if row.change:
            change = ("~" if row.is_noise else "") + amount(row.change, unit, is_change=True)
            name = terminal.marked(row.name, row.name in kernels)
            rows.append((change, amount(row.old, unit), amount(row.new, unit), name))
    return list(rows)


def _footer(diff: tracesym.Diff, most: int) -> list[str]:
    left_out = sum(bool(row.change) for row in diff.rows[most:])
    lines = [f"And {left_out:,} smaller changes."] if left_out else []
    return [*lines, _NOISE] if any(row.is_noise for row in diff.rows[:most]) else lines


def _table(diff: tracesym.Diff, arguments: argparse.Namespace) -> list[str]:
    rows = _rows(diff, arguments.n)
    titles = "change", "old", "new", arguments.noun
    table = terminal.columns([titles, *rows], ">>><") if rows else ()
    heading = [f"{diff.summary}."]
    if diff.gate:
        verdict = gated.verdict_lines(diff.gate, f"{arguments.new} against {arguments.old}")
        heading = verdict + heading if diff.gate.doubts else verdict
    warnings = gated.warnings(diff.faults + diff.notices, diff.gate)
    return [*heading, *table, *_footer(diff, arguments.n), *warnings]


def _markdown(diff: tracesym.Diff, arguments: argparse.Namespace) -> list[str]:
    rows = [
        f"| {' | '.join(row[:3])} | {gated.code_in_cell(row[3])} |"
        for row in _rows(diff, arguments.n)
    ]
    titles = f"| Change | Old | New | {arguments.noun.title()} |"
    table = ["", titles, "|--:|--:|--:|:--|", *rows] if rows else []
    name = diff.sample_type.name
    heading = [f"**{diff.summary.replace(name, gated.code(name), 1)}.**"]
    if diff.gate:
        sides = f"{gated.code(arguments.new)} against {gated.code(arguments.old)}"
        rest = ["", *heading] if diff.gate.doubts else []
        heading = [*gated.verdict_lines(diff.gate, sides, is_markdown=True), *rest]
    footer = [line for note in _footer(diff, arguments.n) for line in ("", note)]
    warnings = gated.warnings(diff.faults + diff.notices, diff.gate, is_markdown=True)
    return [*heading, *warnings, *table, *footer]


def _json(diff: tracesym.Diff, arguments: argparse.Namespace) -> list[str]:
    return gated.json_lines(
        {
            "gate": diff.gate and gated.describe_gate(diff.gate),
            "sample_type": diff.sample_type.name,
            "unit": diff.sample_type.unit,
            "total": diff.total._asdict() | {"change": diff.total.change},
            "rows": [row._asdict() | {"change": row.change} for row in diff.rows],
            "notices": summary.describe_notices(diff.notices + diff.faults),
        }
    )
