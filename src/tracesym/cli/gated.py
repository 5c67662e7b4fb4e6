"""Reports that a CI job reads: their formats, their verdict, and their faults."""

from __future__ import annotations

import argparse
import re
from collections.abc import Iterable, Sequence

import tracesym
from tracesym.base.phrases import spelled
from tracesym.cli import exit_codes, terminal

_BY_EXTENSION = {
    ".md": "markdown",
    ".json": "json",
    ".gz": "pprof",
    ".pb": "pprof",
    ".pprof": "pprof",
}


def add_arguments(parser: argparse.ArgumentParser, formats: Sequence[str]) -> None:
    add = parser.add_argument
    add("-o", "--output", default="-", metavar="FILE", help="default: stdout")
    add("--format", choices=formats, help="default: by the output's extension, else table")


def format_of(arguments: argparse.Namespace, formats: Sequence[str]) -> str:
    fitting = (name for end, name in _BY_EXTENSION.items() if arguments.output.endswith(end))
    return str(arguments.format or next((name for name in fitting if name in formats), "table"))


def verdict(gate: tracesym.Gate, inputs: str, is_markdown: bool = False) -> str:
    word, reason = "PASSED" if gate.passed else "FAILED", gate.reason
    if is_markdown:
        word, reason = f"**{word}**", escaped(reason)
    return f"{word} (limit: {gate.threshold}) for {inputs}: {reason}."


def coverage_faults(code: int, arguments: argparse.Namespace) -> tuple[tracesym.Notice, ...]:
    """A report must not say that it passed while --min-coverage fails the job."""
    if code != exit_codes.GATE_FAILED:
        return ()
    message = f"Under {arguments.min_coverage:g}% of the stack frames have a name."
    return (
        tracesym.Notice(
            "low-coverage",
            message,
            "Pass the symbols; `tracesym doctor` says which.",
            invalidates_totals=True,
        ),
    )


def exit_code(gate: tracesym.Gate | None, otherwise: int) -> int:
    if gate is None or gate.passed:
        return otherwise
    terminal.say(f"tracesym: {gate.reason}.")
    return exit_codes.GATE_FAILED


def warnings(notices: Iterable[tracesym.Notice], is_markdown: bool = False) -> list[str]:
    lines = [f"Warning: {spelled(str(notice))}" for notice in notices]
    return [part for line in lines for part in ("", escaped(line))] if is_markdown else lines


def json_lines(document: dict[str, object]) -> list[str]:
    import json

    return json.dumps(document, indent=2).splitlines()


def code(name: str) -> str:
    """A Markdown code span that nothing in the name can end, and that keeps to its cell."""
    fence = "`" * (max(map(len, re.findall("`+", name)), default=0) + 1)
    text = terminal.printable(name).replace("\\", "\\\\").replace("|", "\\|")
    return f"{fence} {text} {fence}" if "`" in name else f"`{text}`"


def escaped(text: str) -> str:
    """Words in which names from a trace stay text, in Markdown."""
    return re.sub(r"([\\`*<\[|~&@]|(?<!\w)_|_(?!\w)|:(?=//))", r"\\\1", terminal.printable(text))
