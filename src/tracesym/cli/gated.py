"""The output formats, verdict and warnings of `leaks` and `diff`, which can gate a CI job."""

from __future__ import annotations

import argparse
import json
import re
from collections.abc import Iterable, Sequence

import tracesym
from tracesym.base.phrases import listed, spelled
from tracesym.cli import exit_codes, summary, terminal

_BY_EXTENSION = {".md": "markdown", ".json": "json"}
_BY_EXTENSION |= dict.fromkeys((".gz", ".pb", ".pprof"), "pprof")


def add_arguments(parser: argparse.ArgumentParser, formats: Sequence[str]) -> None:
    add = parser.add_argument
    add("-o", "--output", default="-", metavar="FILE", help="the file to write (default: stdout)")
    about = "the output format (default: chosen by the output file's extension, or else table)"
    add = parser.add_mutually_exclusive_group().add_argument
    add("--format", choices=formats, help=about)
    add("--json", dest="format", action="store_const", const="json", help="same as --format json")


def format_of(arguments: argparse.Namespace, formats: Sequence[str]) -> str:
    fitting = (name for end, name in _BY_EXTENSION.items() if arguments.output.endswith(end))
    return str(arguments.format or next((name for name in fitting if name in formats), "table"))


def verdict_lines(gate: tracesym.Gate, inputs: str, is_markdown: bool = False) -> list[str]:
    """Format a CI verdict: the outcome, the profiles checked, and advice if it is inconclusive."""
    word, reason = gate.verdict.upper(), spelled(gate.reason).rstrip(".")
    details = [f"To get a verdict: {spelled(gate.fix)}"] if gate.fix else []
    if gate.judged:
        details.append(f"Judged: {listed(map(_judged, gate.judged))}.")
    if is_markdown:
        word, reason, details = f"**{word}**", escaped(reason), _paragraphs(details)
    return [f"{word} (limit: {gate.threshold}) for {inputs}: {reason}.", *details]


def describe_gate(gate: tracesym.Gate) -> dict[str, object]:
    return {
        "verdict": gate.verdict,
        "passed": gate.passed,
        "threshold": gate.threshold,
        "reason": spelled(gate.reason),
        "fix": spelled(gate.fix),
        "judged": [judged._asdict() for judged in gate.judged],
    }


def coverage_faults(code: int, arguments: argparse.Namespace) -> tuple[tracesym.Notice, ...]:
    """Return a notice if --min-coverage failed, so that the report does not claim a pass."""
    if code != exit_codes.GATE_FAILED:
        return ()
    message = f"Under {arguments.min_coverage:g}% of the stack frames have a name."
    fix = "Pass the missing symbols; `tracesym doctor` lists them."
    return (tracesym.Notice("low-coverage", message, fix, invalidates_totals=True),)


def warn_unless_shown(notices: Iterable[tracesym.Notice], format: str, output: str) -> None:
    """Print the warnings, unless a table or Markdown report on stdout already includes them."""
    if output != "-" or format not in ("table", "markdown"):
        summary.warn_of(notices)


def exit_code(gate: tracesym.Gate | None, otherwise: int) -> int:
    if gate is None or gate.passed:
        return otherwise
    if gate.doubts:
        terminal.say("tracesym: the gate is inconclusive, so it does not pass.")
    else:
        terminal.say(f"tracesym: {gate.reason}.")
    return exit_codes.GATE_FAILED


def warnings(
    notices: Iterable[tracesym.Notice], gate: tracesym.Gate | None, is_markdown: bool = False
) -> list[str]:
    """Return a warning line for each notice, except one that the CI verdict already quotes."""
    quoted = gate.doubts[:1] if gate else ()
    lines = [f"Warning: {spelled(str(notice))}" for notice in notices if notice not in quoted]
    return _paragraphs(lines) if is_markdown else lines


def _paragraphs(lines: Iterable[str]) -> list[str]:
    return [part for line in lines for part in ("", escaped(line))]


def _judged(judged: tracesym.Judged) -> str:
    what = f"the {judged.heap} heap" if judged.heap else f"the {judged.kind or 'whole'} profile"
    return f"{what} of {judged.process}" if judged.process else what


def json_lines(document: dict[str, object]) -> list[str]:
    return json.dumps(document, indent=2).splitlines()


def code(name: str) -> str:
    """Return the name as a Markdown code span, which backticks in the name cannot close."""
    fence = "`" * (max(map(len, re.findall("`+", name)), default=0) + 1)
    text = terminal.printable(name)
    return f"{fence} {text} {fence}" if "`" in name else f"`{text}`"


def code_in_cell(name: str) -> str:
    """Return a code span for a Markdown table cell, where even code needs its pipes escaped."""
    return code(name).replace("|", "\\|")


def escaped(text: str) -> str:
    """Escape text for Markdown, so that names from a trace cannot add markup or links."""
    return re.sub(r"([\\`*<\[|~&@]|(?<!\w)_|_(?!\w)|:(?=//))", r"\\\1", terminal.printable(text))
