"""Show what keeps growing over a heap's dumps."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence

import tracesym
from tracesym.cli import inputs, summary, terminal
from tracesym.cli.terminal import counted, show
from tracesym.base.units import amount

_BARS, _PLAIN_BARS = "▁▂▃▄▅▆▇█", "_.,-~=*#"
_WIDEST_SPARKLINE = 24
_MOST_CALLERS = 4


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("trace", metavar="TRACE")
    about = "the libraries, files or functions to blame; repeats (default: all but the system's)"
    add("--mine", action="append", default=[], metavar="GLOB", help=about)
    add("--suppressions", action="append", default=[], metavar="FILE", help="LSan's; repeats")
    add("--all", action="store_true", help="also list caches, one-offs, sawtooths and noise")
    inputs.add_row_count(parser)
    add("--json", action="store_true", help="print JSON")
    inputs.add_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    source = inputs.Input(arguments.trace, arguments)
    found = tracesym.leaks(
        source.content,
        mine=arguments.mine,
        suppressions=arguments.suppressions,
        everything=arguments.all,
        **arguments.choices,
    )
    code = source.conclude(kind="heap", dump="all", since=None)
    if arguments.json:
        terminal.show_json(
            {
                "dump_count": found.dump_count,
                "entry_count": len(found.entries),
                "suppressed": found.suppressed,
                "entries": list(map(_describe, found.entries[: arguments.n])),
                "notices": summary.describe_notices(found.notices),
            }
        )
    else:
        _show(found, arguments.n)
    return code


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
    return vars(entry) | {"file": line.file, "line": line.line, "stack": stack}


def _show(found: tracesym.Leaks, most: int) -> None:
    for notice in found.notices:
        show(str(notice))
    if found.dump_count >= 3:
        count = sum(entry.verdict == tracesym.Verdict.LEAK for entry in found.entries)
        show(f"{counted(count, 'leak') if count else 'No leak'} over {found.dump_count} dumps.")
    has_several_heaps = len({(entry.process, entry.heap) for entry in found.entries}) > 1
    for entry in found.entries[:most]:
        figures = f"{amount(entry.live_bytes[-1], 'bytes')} live"
        if entry.verdict != tracesym.Verdict.LIVE:
            rate = amount(entry.bytes_per_minute, "bytes", is_change=True)
            figures = f"{entry.verdict}  {rate}/min  {_sparkline(entry.live_bytes)}  {figures}"
        whose = f"  ({entry.heap} of {entry.process})" if has_several_heaps else ""
        pooled = f", over {entry.stack_count:,} stacks" if entry.stack_count > 1 else ""
        show()
        for line in (figures + pooled + whose, *_places(entry)):
            show(terminal.fitted(line))
    if left_out := len(found.entries[most:]):
        show()
        show(f"And {left_out:,} more; see -n.")
    if found.suppressed:
        show(f"{found.suppressed:,} suppressed.")


def _places(entry: tracesym.Growth) -> list[str]:
    lines = [f"  {entry.function} in {entry.library}"]
    if (line := entry.line) and line.file:
        inlined = f", in the inlined {line.function}" if line.function != entry.function else ""
        lines.append(f"  at {line.file}:{line.line}{inlined}")
    names = [at.lines[-1].function if at.lines else f"[{_library(at)}]" for at in entry.stack]
    if entry.function in names and (callers := names[names.index(entry.function) + 1 :]):
        lines.append(f"  from {' < '.join(callers[:_MOST_CALLERS])}")
    return lines


def _library(location: tracesym.Location) -> str:
    return (location.mapping and location.mapping.library.name) or "unknown"


def _sparkline(values: Sequence[int]) -> str:
    bars = _BARS if "utf" in (sys.stdout.encoding or "").lower() else _PLAIN_BARS
    width, low = min(len(values), _WIDEST_SPARKLINE), min(values)
    shown = [values[place * (len(values) - 1) // (width - 1)] for place in range(width)]
    span = max(values) - low or 1
    return "".join(bars[(value - low) * (len(bars) - 1) // (span)] for value in shown)
