"""Show what changed between two traces, by function."""

from __future__ import annotations

import argparse
import re

import tracesym
from tracesym.cli import exit_codes, inputs, paths, selection_options, summary, terminal
from tracesym.base.units import amount, parse_amount

_FORMATS = {".md": "markdown", ".json": "json", ".gz": "pprof", ".pb": "pprof", ".pprof": "pprof"}
_NOISE = "~ is within sampling noise."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("old", metavar="OLD")
    add("new", metavar="NEW")
    add("-o", "--output", default="-", metavar="FILE", help="default: stdout")
    about = "default: by the output's extension (.md, .pb.gz, .json), else table"
    add("--format", choices=["table", "markdown", "pprof", "json"], help=about)
    add("--json", dest="format", action="store_const", const="json", help="--format json")
    add("--max-increase", metavar="5%|2MB", help="exit 1 if the total grew by more")
    inputs.add_row_count(parser)
    selection_options.add_sample_type(parser)
    selection_options.add_charging(parser)
    inputs.add_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    old, new = sides = [inputs.Input(name, arguments) for name in (arguments.old, arguments.new)]
    diff = tracesym.diff(old.profile(), new.profile(), charge_callers=not arguments.no_charge)
    allowed = _allowed_increase(arguments.max_increase, diff)
    code = inputs.conclude_all(sides)
    summary.warn_of(diff.notices)
    by_name = (name for end, name in _FORMATS.items() if arguments.output.endswith(end))
    format = arguments.format or next(by_name, "table")
    destination = paths.destination(arguments.output, [old.name, new.name], format != "pprof")
    if format == "pprof":
        tracesym.write_pprof(diff.profile(), destination)
    else:
        render = {"table": _table, "markdown": _markdown, "json": _json}[format]
        paths.write_lines(render(diff, arguments.n), arguments.output, is_fitted=format == "table")
    if allowed is not None and diff.total.change > allowed:
        terminal.say(f"tracesym: {_headline(diff)}, which is more than {arguments.max_increase}.")
        return exit_codes.GATE_FAILED
    return code


def _allowed_increase(text: str | None, diff: tracesym.Diff) -> float | None:
    if text is None:
        return None
    name, unit = diff.sample_type
    if text.endswith("%") and (percent := parse_amount(text[:-1], "")) is not None:
        return abs(diff.total.old) * percent / 100
    if (allowed := parse_amount(text, unit)) is None:
        message = f"--max-increase {text} is no percentage or amount of {name}, in {unit}"
        raise tracesym.UsageError(message)
    return allowed


def _headline(diff: tracesym.Diff) -> str:
    (name, unit), total = diff.sample_type, diff.total
    if not total.change:
        return f"{name} is unchanged, at {amount(total.new, unit)}"
    percent = f", {100 * total.change / abs(total.old):+.1f}%" if total.old else ""
    noise = ", within sampling noise" if total.is_noise else ""
    change = amount(total.change, unit, is_change=True) + percent + noise
    return f"{name} went from {amount(total.old, unit)} to {amount(total.new, unit)} ({change})"


def _rows(diff: tracesym.Diff, most: int) -> list[tuple[str, ...]]:
    unit, rows = diff.sample_type.unit, []
    for row in diff.rows[:most]:
        if row.change:
            change = ("~" if row.is_noise else "") + amount(row.change, unit, is_change=True)
            rows.append((change, amount(row.old, unit), amount(row.new, unit), row.name))
    return list(rows)


def _footer(diff: tracesym.Diff, most: int) -> list[str]:
    left_out = sum(bool(row.change) for row in diff.rows[most:])
    lines = [f"And {left_out:,} smaller changes."] if left_out else []
    return [*lines, _NOISE] if any(row.is_noise for row in diff.rows[:most]) else lines


def _table(diff: tracesym.Diff, most: int) -> list[str]:
    rows = _rows(diff, most)
    table = terminal.columns([("change", "old", "new", "function"), *rows], ">>><") if rows else ()
    return [f"{_headline(diff)}.", *table, *_footer(diff, most)]


def _markdown(diff: tracesym.Diff, most: int) -> list[str]:
    rows = [f"| {' | '.join(row[:3])} | {_code(row[3])} |" for row in _rows(diff, most)]
    table = ["", "| Change | Old | New | Function |", "|--:|--:|--:|:--|", *rows] if rows else []
    notes = [*_footer(diff, most), *(f"Warning: {notice}" for notice in diff.notices)]
    headline = _headline(diff).replace(diff.sample_type.name, _code(diff.sample_type.name), 1)
    return [f"**{headline}.**", *table, *(line for note in notes for line in ("", note))]


def _code(name: str) -> str:
    """A code span that nothing in the name can end, and that keeps to its cell."""
    fence = "`" * (max(map(len, re.findall("`+", name)), default=0) + 1)
    text = terminal.printable(name).replace("\\", "\\\\").replace("|", "\\|")
    return f"{fence} {text} {fence}" if "`" in name else f"`{text}`"


def _json(diff: tracesym.Diff, most: int) -> list[str]:
    import json

    document = {
        "sample_type": diff.sample_type.name,
        "unit": diff.sample_type.unit,
        "total": diff.total._asdict() | {"change": diff.total.change},
        "rows": [row._asdict() | {"change": row.change} for row in diff.rows],
        "notices": [notice._asdict() for notice in diff.notices],
    }
    return json.dumps(document, indent=2).splitlines()
