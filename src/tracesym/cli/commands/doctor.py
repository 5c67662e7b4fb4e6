"""Explain why frames have no function name, and how to fix it."""

from __future__ import annotations

import argparse
from collections.abc import Iterable, Iterator, Sequence

import tracesym
from tracesym.base.phrases import counted, spelled
from tracesym.cli import inputs, summary, symbol_options, terminal
from tracesym.cli.summary import percent
from tracesym.cli.terminal import show

_MOST_APP_LIBRARIES, _MOST_SYSTEM_LIBRARIES = 20, 5
_MOST_REJECTIONS = 4
_MOST_FAULTS_OF_A_KIND = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    inputs.add_input(parser, about=inputs.ANY_RECORDING)
    parser.add_argument("--json", action="store_true", help="print JSON that lists every library")
    symbol_options.add_arguments(parser, without=["--source-map"])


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
        "unused": list(map(_describe_rejection, result.coverage.unused)),
        "mappings": [use._asdict() for use in result.coverage.mappings],
        "notices": summary.describe_notices(
            [*_recording_faults(result.trace), *result.coverage.notices]
        ),
    }


def _describe_library(row: tracesym.LibraryCoverage) -> dict[str, object]:
    return {
        "path": row.library.path,
        "build_id": row.library.build_id_text,
        "is_system": row.library.is_system,
        **{key: value for key, value in vars(row).items() if key != "library" and key[0] != "_"},
        "rejected": list(map(_describe_rejection, row.rejected)),
        "explanation": spelled(row.explanation),
        "fix": spelled(row.fix),
    }


def _describe_rejection(rejection: tracesym.Rejection) -> dict[str, object]:
    return {"file": rejection.file, "reason": rejection.reason, "build_id": rejection.build_id}


def _recording_faults(trace: tracesym.Trace) -> list[tracesym.Notice]:
    return [
        *trace.notices,
        *(trace.slices.faults(trace.start_time) if trace.is_system_trace else ()),
    ]


def _show(result: tracesym.Symbolized) -> None:
    coverage = result.coverage
    if result.trace.kinds == [tracesym.Kind.SLICES]:
        show(f"{result.trace.name} holds only slices, which need no symbols.")
    elif result.trace.kinds:
        show(f"{percent(coverage.percent)} of stack frames have a name.")
    else:
        show(f"{result.trace.name} holds no usable profile.")
    for use in coverage.mappings:
        show(summary.describe_map(use))
    _show_faults("The recording", _recording_faults(result.trace))
    _show_faults("Symbols and maps", coverage.notices)
    files = [row for row in coverage.libraries if not row.library.is_anonymous]
    ailing = [row for row in files if row.reason or row.problem]
    own = [row for row in ailing if not row.library.is_system]
    _section("The app's libraries", _libraries(own, _MOST_APP_LIBRARIES))
    systems = [row for row in ailing if row.library.is_system]
    _section("System libraries", _libraries(systems, _MOST_SYSTEM_LIBRARIES))
    memory = [row for row in coverage.libraries if row.library.is_anonymous and row.reason]
    _section("Memory with no file behind it", _memory(memory))
    named = [row for row in files if row not in ailing]
    bare = [row for row in named if row.lacks_lines and (row.file or not row.library.is_system)]
    _section("Named, but without lines", _libraries(bare, _MOST_APP_LIBRARIES))
    _section("Fully named", _served([row for row in named if row.file and row not in bare]))
    _section("Passed, but not used", [f"  {line}" for line in summary.describe_unused(coverage)])


def _section(title: str, lines: Iterable[str]) -> None:
    if lines := list(lines):
        for line in ("", title, *lines):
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


def _libraries(group: Sequence[tracesym.LibraryCoverage], most: int) -> Iterator[str]:
    """Yield a diagnosis of each library. Libraries that need the same fix share one line for it."""
    by_fix: dict[str, list[tracesym.LibraryCoverage]] = {}
    for row in group[:most]:
        by_fix.setdefault(spelled(row.fix), []).append(row)
    for fix, rows in by_fix.items():
        for row in rows:
            yield from _library(row)
        yield f"          Fix{'' if len(rows) == 1 else f' for these {len(rows)}'}: {fix}"
    if rest := group[most:]:
        share = _share(sum(row.unnamed_weight or row.weight for row in rest))
        yield f"  {share}  in {counted(len(rest), 'more library', 'more libraries')}; see --json"


def _library(row: tracesym.LibraryCoverage) -> Iterator[str]:
    if unnamed := row.addresses - row.named_addresses:
        lacking = f"{counted(unnamed, 'address', 'addresses')} unnamed"
        yield f"  {_share(row.unnamed_weight)}  {row.library.path}: {lacking}"
    else:
        source = summary.provenance(row) or "named on the device"
        yield f"  {_share(row.weight)}  {row.library.path}: {source}"
    if why := spelled(row.explanation) or (row.problem and f"{row.file}: {row.problem}"):
        yield f"          Why: {why}"
    for other in row.rejected[:_MOST_REJECTIONS]:
        if other.reason not in why:
            yield f"          Rejected {other.file}: {other.reason}"


def _memory(rows: Sequence[tracesym.LibraryCoverage]) -> Iterator[str]:
    for fix in dict.fromkeys(row.fix for row in rows):
        alike = [row for row in rows if row.fix == fix]
        unnamed = sum(row.addresses - row.named_addresses for row in alike)
        places = alike[0].library.path or "anonymous memory"
        places += f" and {counted(len(alike) - 1, 'other region')}" if alike[1:] else ""
        share = _share(sum(row.unnamed_weight for row in alike))
        yield f"  {share}  {places}: {counted(unnamed, 'address', 'addresses')} unnamed"
        yield f"          Fix: {spelled(fix)}"


def _served(rows: Sequence[tracesym.LibraryCoverage]) -> Iterator[str]:
    own = [row for row in rows if not row.library.is_system]
    shown = own + [row for row in rows if row.library.is_system][:_MOST_SYSTEM_LIBRARIES]
    cells = []
    for row in shown:
        cells.append((row.library.name, summary.provenance(row)))
        cells += [
            ("", f"not {other.file}: {other.reason}")
            for other in row.rejected[:_MOST_REJECTIONS]
            if other.cause is not tracesym.Reason.NO_FILE
        ]
    yield from terminal.columns(cells, "<<")
    if more := len(rows) - len(shown):
        yield f"  and {counted(more, 'more library', 'more libraries')}; see --json"


def _share(weight: float) -> str:
    return f"{'<0.1%' if 0 < weight < 0.0005 else percent(100 * weight):>6}"
