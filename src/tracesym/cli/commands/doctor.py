"""Say why frames have no name, worst first, each with its fix."""

from __future__ import annotations

import argparse
from collections.abc import Sequence

import tracesym
from tracesym.cli import summary, symbol_options, terminal
from tracesym.cli.summary import percent
from tracesym.cli.terminal import counted, show, spelled

_MOST_LIBRARIES = {False: 20, True: 5}
_MOST_REJECTIONS = 4
_MOST_FAULTS_OF_A_KIND = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("trace", metavar="TRACE")
    parser.add_argument("--json", action="store_true", help="print JSON, with every library")
    symbol_options.add_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    result = symbol_options.symbolized(arguments.trace, arguments)
    if arguments.json:
        terminal.show_json(_describe(result))
    else:
        _show(result)
    return summary.gate(result.coverage.percent, arguments)


def _describe(result: tracesym.Symbolized) -> dict[str, object]:
    return {
        "trace": result.trace.name,
        "coverage_percent": result.coverage.percent,
        "libraries": list(map(_describe_library, result.coverage.libraries)),
        "mappings": [use._asdict() for use in result.coverage.mappings],
        "notices": summary.describe_notices([*result.trace.notices, *result.coverage.notices]),
    }


def _describe_library(row: tracesym.LibraryCoverage) -> dict[str, object]:
    return {
        "path": row.library.path,
        "build_id": row.library.build_id_text,
        "is_system": row.library.is_system,
        **{name: value for name, value in vars(row).items() if name != "library"},
        "rejected": [
            {"file": other.file, "reason": other.reason, "build_id": other.build_id}
            for other in row.rejected
        ],
        "explanation": spelled(row.explanation),
        "fix": spelled(row.fix),
    }


def _show(result: tracesym.Symbolized) -> None:
    coverage = result.coverage
    if result.trace.kinds:
        show(f"{percent(coverage.percent)} of stack frames have a name.")
    else:
        show(f"{result.trace.name} holds no usable profile.")
    for use in coverage.mappings:
        show(summary.describe_map(use))
    _show_faults("The recording", result.trace.notices)
    _show_faults("Java names", coverage.notices)
    ailing = [row for row in coverage.libraries if row.reason or row.problem]
    for is_system, title in ((False, "The app's libraries"), (True, "System libraries")):
        if group := [row for row in ailing if row.library.is_system == is_system]:
            show()
            show(title)
            _show_libraries(group, _MOST_LIBRARIES[is_system])
    served = [row for row in coverage.libraries if row.file and row not in ailing]
    if served := [row for row in served if not row.library.is_system]:
        show()
        show("Fully named")
        rows = ((e.library.name, summary.provenance(e)) for e in served)
        for line in terminal.columns(rows, "<<"):
            show(line)


def _show_faults(title: str, notices: Sequence[tracesym.Notice]) -> None:
    if notices:
        show()
        show(title)
    for code in dict.fromkeys(notice.code for notice in notices):
        alike = [notice for notice in notices if notice.code == code]
        for notice in alike[:_MOST_FAULTS_OF_A_KIND]:
            show(f"  {notice.message}")
        if more := alike[_MOST_FAULTS_OF_A_KIND:]:
            show(f"  And {len(more)} more like that, which --json lists.")
        if alike[0].fix:
            show(f"    Fix: {spelled(alike[0].fix)}")


def _show_libraries(group: Sequence[tracesym.LibraryCoverage], most: int) -> None:
    fixes_given = set()
    for row in group[:most]:
        unnamed = counted(row.addresses - row.named_addresses, "address", "addresses")
        path = row.library.path or "(anonymous)"
        show(f"  {percent(100 * row.unnamed_weight):>6}  {path}: {unnamed} unnamed")
        details = [f"Why: {spelled(row.explanation) or f'{row.file}: {row.problem}'}"]
        details += [
            f"Rejected {r.file}: {r.reason}"
            for r in row.rejected[:_MOST_REJECTIONS]
            if r.reason not in row.explanation
        ]
        if row.fix:
            fix = "Fix: as above." if row.fix in fixes_given else f"Fix: {spelled(row.fix)}"
            details.append(fix)
            fixes_given.add(row.fix)
        for detail in details:
            show(f"          {detail}")
    if rest := group[most:]:
        share = percent(100 * sum(row.unnamed_weight for row in rest))
        show(f"  {share:>6}  in {counted(len(rest), 'more library', 'more libraries')}; see --json")
