"""Show what keeps growing from one heap dump to the next."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from dataclasses import replace

import tracesym
from tracesym.base.phrases import counted, listed, spelled
from tracesym.base.units import amount
from tracesym.cli import gated, inputs, paths, root_paths, summary, terminal

_FORMATS = "table", "markdown", "json"
_WIDEST_SPARKLINE = 24


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    about = "a Perfetto trace, a pprof file, or .hprof files or their folder; use - for stdin"
    add("traces", nargs="+", type=paths.matches, metavar="TRACE", help=about)
    about = "exit 1 if there is a leak, or if the recording could not have shown a leak"
    add("--fail", action="store_true", help=about)
    about = "also list memory that does not leak: caches, one-off growth, sawtooths and noise"
    add("--all", action="store_true", help=about)
    inputs.add_row_count(parser, "entries")
    gated.add_arguments(parser, _FORMATS)
    about = "blame leaks on the libraries, source files or functions that match; may be repeated"
    about += " (default: all but system code)"
    add("--mine", action="append", default=[], metavar="GLOB", help=about)
    about = "a LeakSanitizer suppression file that lists leaks to ignore; may be repeated"
    add("--suppressions", **paths.MANY, metavar="FILE", help=about)
    inputs.add_arguments(parser, without=["--thread", "--event", "--no-kernel", "--tree"])


def run(arguments: argparse.Namespace) -> int:
    names = [name for matches in arguments.traces for name in matches]
    source = inputs.Input(names[0] if len(names) == 1 else names, arguments)
    arguments.trace = source.name
    found = tracesym.leaks(
        source.content,
        mine=arguments.mine,
        suppressions=arguments.suppressions,
        everything=arguments.all,
        **arguments.choices,
    )
    code = source.conclude(notices=(), **_heaps_of(found, source))
    found = replace(found, faults=found.faults + gated.coverage_faults(code, arguments))
    format = gated.format_of(arguments, _FORMATS)
    gated.warn_unless_shown(found.faults + found.notices, format, arguments.output)
    render = {"table": _table, "markdown": _markdown, "json": _json}[format]
    paths.destination(arguments.output, names, is_text=True)
    paths.write_lines(render(found, arguments), arguments.output, is_fitted=format == "table")
    return gated.exit_code(found.gate if arguments.fail else None, code)


def _heaps_of(found: tracesym.Leaks, source: inputs.Input) -> dict[str, object]:
    """Return options that select the kind of heap checked for leaks, to count its named frames."""
    if isinstance(source.content, tracesym.PprofFile):
        return {}
    return {"kind": found.kind, "since": None}


def _json(found: tracesym.Leaks, arguments: argparse.Namespace) -> list[str]:
    return gated.json_lines(
        {
            "gate": gated.describe_gate(found.gate),
            "dump_count": found.dump_count,
            "entry_count": len(found.entries),
            "suppressed": found.suppressed,
            "entries": list(map(_describe, found.entries[: arguments.n])),
            "notices": summary.describe_notices(found.notices + found.faults),
        }
    )


def _describe(entry: tracesym.Growth) -> dict[str, object]:
    stack = [
        {
            "function": line.function,
            "file": line.file,
            "line": line.line,
            "library": _library(at),
            "rel_pc": at.rel_pc,
        }
        for at in entry.stack
        for line in at.lines or [tracesym.Line("")]
    ]
    line = entry.line or tracesym.Line("")
    place = {"file": line.file, "line": line.line, "stack": stack}
    java_class = {"class": entry.function} if entry.counts else {}
    retains = [{"class": name, "count": count} for name, count in entry.retains]
    java = {"retains": retains, "path_cuts": [path.cut for path in entry.paths]}
    return vars(entry) | place | java_class | root_paths.describe(entry.paths) | java


def _table(found: tracesym.Leaks, arguments: argparse.Namespace) -> list[str]:
    if arguments.fail:
        lines = gated.verdict_lines(found.gate, arguments.trace)
        lines += gated.warnings(found.faults + found.notices, found.gate)
    else:
        lines = [spelled(str(notice)) for notice in found.notices]
        if found.dump_count >= 3 or not any(it.invalidates_totals for it in found.notices):
            lines.append(f"{found.summary[0].upper()}{found.summary[1:]}.")
        lines += gated.warnings(found.faults, gate=None)
    for entry in found.entries[: arguments.n]:
        lines += ["", _figures(entry, found), *(f"  {line}" for line in _places(entry))]
    return lines + _footer(found, arguments.n)


def _markdown(found: tracesym.Leaks, arguments: argparse.Namespace) -> list[str]:
    lines = gated.verdict_lines(found.gate, gated.code(arguments.trace), is_markdown=True)
    lines += gated.warnings(found.faults + found.notices, found.gate, is_markdown=True)
    for entry in found.entries[: arguments.n]:
        lines += ["", f"- {gated.escaped(_figures(entry, found))}"]
        for line in _places(entry):
            indent = "    " if line.startswith(" ") else "  "
            lines.append(f"{indent}- {gated.code(line.strip())}")
    return lines + _footer(found, arguments.n)


def _figures(entry: tracesym.Growth, found: tracesym.Leaks) -> str:
    figures = f"{amount(entry.live_bytes[-1], 'bytes')} {'retained' if entry.state else 'live'}"
    if entry.state:
        figures = f"{entry.verdict}  {entry.state}, but still held  {figures}"
    elif entry.verdict != tracesym.Verdict.LIVE:
        rate = amount(entry.bytes_per_minute, "bytes", is_change=True)
        figures = f"{entry.verdict}  {rate}/min  {_sparkline(entry.live_bytes)}  {figures}"
    if entry.stack_count > 1:
        figures += f", over {entry.stack_count:,} stacks"
    if any((other.process, other.heap) != (entry.process, entry.heap) for other in found.entries):
        figures += f"  ({entry.heap} of {entry.process})"
    return figures


def _footer(found: tracesym.Leaks, most: int) -> list[str]:
    left_out = len(found.entries[most:])
    lines = [f"And {left_out:,} more; see -n."] if left_out else []
    lines += [f"{found.suppressed:,} suppressed."] if found.suppressed else []
    return ["", *lines] if lines else []


def _places(entry: tracesym.Growth) -> list[str]:
    if entry.counts:
        first, last = entry.counts[0], entry.counts[-1]
        heading = f"{last:,} x {entry.function}"
        if first != last:
            verb, objects = "grew" if last > first else "went", counted(last, "object")
            heading = f"{entry.function} {verb} from {first:,} to {objects}"
        others = listed(f"{count:,} x {name}" for name, count in entry.retains)
        ways = root_paths.lines(entry.paths, last, entry.other_paths)
        return [heading, *([f"with {others}"] if others else []), *ways]
    is_in_a_file = entry.library in (at.mapping.library.name for at in entry.stack if at.mapping)
    lines = [f"{entry.function} in {entry.library}" if is_in_a_file else entry.function]
    if (line := entry.line) and line.file:
        inlined = f", in the inlined {line.function}" if line.function != entry.function else ""
        lines.append(f"at {line.file}:{line.line}{inlined}")
    if entry.callers:
        lines.append(f"from {' < '.join(entry.callers)}")
    return lines


def _library(location: tracesym.Location) -> str:
    return (location.mapping and location.mapping.library.name) or "unknown"


def _sparkline(values: Sequence[int]) -> str:
    width = min(len(values), _WIDEST_SPARKLINE)
    shown = [values[place * (len(values) - 1) // (width - 1)] for place in range(width)]
    return terminal.sparkline(shown, low=min(values))
