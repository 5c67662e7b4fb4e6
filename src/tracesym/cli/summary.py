"""What a command says about its symbols when it is done."""

from __future__ import annotations

import argparse
from collections.abc import Iterable

import tracesym
from tracesym.cli import exit_codes
from tracesym.cli.terminal import columns, counted, say

_MOST_UNNAMED_LIBRARIES = 5
_MOST_WARNINGS_OF_A_KIND = 3


def warn(message: str) -> None:
    say(f"tracesym: warning: {message}")


def warn_of(notices: Iterable[tracesym.Notice]) -> None:
    by_code: dict[str, list[tracesym.Notice]] = {}
    for notice in notices:
        by_code.setdefault(notice.code, []).append(notice)
    for alike in by_code.values():
        for notice in alike[:_MOST_WARNINGS_OF_A_KIND]:
            warn(str(notice) if notice is alike[0] else notice.message)
        if more := alike[_MOST_WARNINGS_OF_A_KIND:]:
            warn(f"And {len(more)} more like that, which `tracesym info` lists.")


def conclude(result: tracesym.Symbolized, arguments: argparse.Namespace) -> int:
    """Give the warnings and the summary, and return the exit code."""
    libraries = result.coverage.libraries
    warn_of(result.trace.notices)
    for each in libraries:
        if each.problem:
            warn(f"{each.file}: {each.problem}")
        for rejection in each.rejected:
            if rejection.is_damaged:
                warn(f"{rejection.file}: {rejection.reason}")
    say(f"Named {percent(result.coverage.percent)} of stack frames.")
    _list_libraries(libraries)
    if arguments.symbols and not any(each.file for each in libraries):
        warn(f"nothing in {', '.join(arguments.symbols)} matches a library of the trace.")
        return exit_codes.INCOMPLETE
    return exit_codes.DONE


def percent(value: float) -> str:
    """Never rounded to none or all unless it is."""
    return f"{value:.0f}%" if value in (0, 100) else f"{min(max(value, 0.1), 99.9):.1f}%"


def _list_libraries(libraries: Iterable[tracesym.LibraryCoverage]) -> None:
    shown = sorted((each for each in libraries if each.file), key=lambda each: -each.weight)
    unnamed = [each for each in libraries if each.reason and not each.file]
    left_out = 0
    for is_system in (False, True):
        group = [each for each in unnamed if each.library.is_system == is_system]
        shown += group[:_MOST_UNNAMED_LIBRARIES]
        left_out += len(group[_MOST_UNNAMED_LIBRARIES:])
    for line in columns(map(_row, shown), "<><"):
        say(line)
    if left_out:
        say(f"  and {counted(left_out, 'more library', 'more libraries')} with unnamed frames")


def _row(each: tracesym.LibraryCoverage) -> tuple[str, str, str]:
    name = (each.library.name or "(anonymous)") + (" (system)" if each.library.is_system else "")
    named = f"{each.named_addresses:,} of {each.addresses:,}"
    if not each.file:
        return name, named, each.explanation
    return name, named, f"from {each.file} ({each.file_holds})"
