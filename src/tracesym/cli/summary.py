"""The last output of a command: warnings, and how many frames got a function name."""

from __future__ import annotations

import argparse
from collections.abc import Iterable, Sequence

import tracesym
from tracesym.base.phrases import counted, spelled
from tracesym.cli import exit_codes
from tracesym.cli.terminal import columns, say, tell

_MOST_LISTED = 5
_MOST_ROWS = 4
_MOST_UNUSED = 8
_MOST_WARNINGS_OF_A_KIND = 3


def warn(message: str) -> None:
    say(f"tracesym: warning: {spelled(message)}")


def describe_notices(notices: Iterable[tracesym.Notice]) -> list[dict[str, object]]:
    return [
        {
            "code": notice.code,
            "message": spelled(notice.message),
            "fix": spelled(notice.fix),
            "pid": notice.pid,
            "invalidates_totals": notice.invalidates_totals,
        }
        for notice in notices
    ]


def warn_of(notices: Iterable[tracesym.Notice], lister: str = "tracesym doctor") -> None:
    by_code: dict[str, list[tracesym.Notice]] = {}
    for notice in notices:
        by_code.setdefault(notice.code, []).append(notice)
    for alike in by_code.values():
        for notice in alike[:_MOST_WARNINGS_OF_A_KIND]:
            warn(str(notice) if notice is alike[0] else notice.message)
        if more := alike[_MOST_WARNINGS_OF_A_KIND:]:
            warn(f"And {len(more)} more like that, which `{lister}` lists.")


def summarize(coverage: tracesym.Coverage) -> None:
    warn_of([*_file_faults(coverage), *coverage.notices])
    if coverage.libraries:
        tell(f"Named {percent(coverage.percent)} of stack frames.")
        _list_libraries(coverage.libraries)
    for use in coverage.mappings:
        if use.renamed:
            tell(describe_map(use))


def conclude_coverage(
    coverage: tracesym.Coverage, arguments: argparse.Namespace, least_named: float | None = None
) -> int:
    """Print how many frames are named, and return the exit code.

    `least_named` is the lowest percentage of named frames in any profile, for --min-coverage.
    """
    summarize(coverage)
    code = gate(coverage.percent if least_named is None else least_named, arguments)
    if arguments.symbols and not coverage.symbols_matched:
        warn(f"nothing in {', '.join(arguments.symbols)} matches a library of the trace.")
        for line in describe_unused(coverage):
            say(f"  {line}")
        return code or exit_codes.INCOMPLETE
    return code


def gate(named_percent: float, arguments: argparse.Namespace) -> int:
    if arguments.min_coverage is None or named_percent >= arguments.min_coverage:
        return exit_codes.DONE
    say(f"tracesym: coverage is {percent(named_percent)}, under {arguments.min_coverage:g}%.")
    return exit_codes.GATE_FAILED


def describe_map(use: tracesym.MapUse) -> str:
    caveat = " (found automatically, unverified)" if use.is_unverified else ""
    owner = f" of {use.package}" if use.has_package else ""
    return f"Deobfuscated {counted(use.renamed, 'name')}{owner} with {use.file}{caveat}."


def describe_unused(coverage: tracesym.Coverage) -> list[str]:
    lines = [f"{other.file}: {other.reason}" for other in coverage.unused[:_MOST_UNUSED]]
    if more := coverage.unused[_MOST_UNUSED:]:
        files = counted(len(more), "more file")
        lines.append(f"And {files}, which `tracesym doctor --json` lists.")
    lacking = [row for row in coverage.libraries if row.library.build_id and not row.file]
    wanted = [row.library for row in lacking if not row.library.is_system][:_MOST_LISTED]
    if wanted and any(other.build_id is not None for other in coverage.unused):
        ids = ", ".join(f"{library.build_id_text} for {library.name}" for library in wanted)
        lines.append(f"The trace needs these build ids: {ids}.")
    return lines


def _file_faults(coverage: tracesym.Coverage) -> list[tracesym.Notice]:
    faults: list[tuple[str | None, str]] = []
    kinds = tracesym.Reason
    of_a_file = kinds.DAMAGED, kinds.UNAVAILABLE, kinds.UNSUPPORTED, kinds.INTERNAL_ERROR
    faults += [(other.file, other.reason) for other in coverage.unused if other.cause in of_a_file]
    for row in coverage.libraries:
        if row.problem:
            faults.append((row.file or row.library.path, row.problem))
        elif row.reason == kinds.STRIPPED and not row.library.is_system:
            faults.append((row.file, "is stripped; pass the unstripped file too"))
        elif row.reason == kinds.OUTSIDE_CODE:
            faults.append((row.file, "the trace's addresses lie outside its code"))
        elif row.reason == kinds.NO_SYMBOL and not row.named_addresses:
            faults.append((row.file, "names none of the trace's addresses"))
        elif row.reason == kinds.OTHER_BUILD and not row.library.is_system:
            file = next(other.file for other in row.rejected if other.cause == row.reason)
            faults.append((file, "has the right name, but is from another build"))
        faults += [(other.file, other.reason) for other in row.rejected if other.cause in of_a_file]
    # The fault is the notice's code, so that repeats (a server that is down) are only counted.
    return [tracesym.Notice(fault, f"{file}: {fault}") for file, fault in dict.fromkeys(faults)]


def percent(value: float) -> str:
    """Format a percentage. Only exactly 0 and exactly 100 are shown as 0% and 100%."""
    return f"{value:.0f}%" if value in (0, 100) else f"{min(max(value, 0.1), 99.9):.1f}%"


def _list_libraries(libraries: Sequence[tracesym.LibraryCoverage]) -> None:
    """Print a few of the app's libraries, which the user can fix. `doctor` lists every library."""
    own = [row for row in libraries if not row.library.is_system]
    files = [row for row in own if row.reason is not tracesym.Reason.ANONYMOUS]
    lacking = [row for row in files if row.reason and not row.file]
    served = sorted((row for row in files if row.file), key=lambda row: -row.weight)
    rows = served[: max(_MOST_ROWS - len(lacking), _MOST_ROWS // 2)]
    rows += lacking[: _MOST_ROWS - len(rows)]
    for line in columns(map(_row, rows), "<><"):
        tell(line)
    if left_out := len(served) + len(lacking) - len(rows):
        tell(f"  and {counted(left_out, 'more library', 'more libraries')}")
    bare = [row for row in own if row.lacks_lines]
    if names := ", ".join(row.library.name for row in bare[:_MOST_ROWS]):
        tell(f"No lines for {names}: pass debug symbols with -s. `tracesym doctor` says where.")
    elif any(row.reason for row in own):
        tell("For why frames have no name, and the fix, run `tracesym doctor`.")
    elif any(row.reason for row in libraries):
        tell("The unnamed frames are all in system libraries.")


def _row(row: tracesym.LibraryCoverage) -> tuple[str, str, str]:
    named = f"{row.named_addresses:,} of {row.addresses:,}"
    return row.library.name, named, provenance(row) or row.explanation


def provenance(row: tracesym.LibraryCoverage) -> str:
    caveat = ", matched by name, unverified" if row.is_unverified else ""
    return f"from {row.file} ({row.file_holds}{caveat})" if row.file else ""
