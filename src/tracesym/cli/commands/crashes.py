"""Group the crashes and ANRs in many logs by cause, commonest first."""

from __future__ import annotations

import argparse
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

import tracesym
from tracesym.base.phrases import counted, listed, spelled
from tracesym.cli import exit_codes, gated, paths, summary, symbol_options, terminal
from tracesym.cli.native_frames import Commentary

_FORMATS = "table", "markdown", "json"
_USUAL_GROUPS, _MOST_SKIPPED_LISTED = 20, 10
_START_OF_A_REPORT = re.compile(rb'[\d,]+ crash(?:es)? in [\d,]+ group|\{\s*"crash_count"')


def add_arguments(parser: argparse.ArgumentParser) -> None:
    about = "a log, tombstone, ANR dump, sanitizer report or bug report, or a folder or archive"
    parser.add_argument("logs", nargs="+", metavar="INPUT", help=about)
    about = f"how many groups to show (default: {_USUAL_GROUPS}, or all of them in JSON)"
    parser.add_argument("-n", type=symbol_options.positive, help=about)
    gated.add_arguments(parser, _FORMATS)
    symbol_options.add_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    names = list(chain.from_iterable(map(paths.matches, arguments.logs)))
    paths.destination(arguments.output, names, is_text=True)
    options = symbol_options.keywords(arguments)
    with terminal.progress_bar() as progress:
        found = tracesym.crashes(map(paths.source, names), progress=progress, **options)
    read = [source for group in found.groups for source in group.sources]
    read += [it.source for it in found.skipped if not _is_an_earlier_report(it, arguments.output)]
    archives = [source.partition("!")[0] for source in read]
    maps = [file for _, file in options["mappings"]]
    format = gated.format_of(arguments, _FORMATS)
    if arguments.output != "-":
        paths.refuse_to_replace(arguments.output, read + archives + maps)
    render = {"table": _table, "markdown": _markdown, "json": _json}[format]
    most = arguments.n or (len(found.groups) if format == "json" else _USUAL_GROUPS)
    paths.write_lines(render(found, most), arguments.output, is_fitted=False)
    summary.warn_of(found.notices, lister="--json")
    commentary = Commentary(arguments)
    commentary.comment_on(found.libraries)
    unreadable = [skipped for skipped in found.skipped if skipped.is_unreadable]
    for skipped in unreadable[:_MOST_SKIPPED_LISTED]:
        summary.warn(f"skipped {skipped.source}: {skipped.reason}")
    code = summary.gate(found.percent_named, arguments)
    is_useless = bool(found.groups) and found.percent_named < 100 and not found.symbols_matched
    is_incomplete = (is_useless and commentary.warn_of_unmatched_symbols()) or unreadable
    return code or (exit_codes.INCOMPLETE if is_incomplete else exit_codes.DONE)


def _is_an_earlier_report(skipped: tracesym.SkippedLog, output: str) -> bool:
    """Return whether the output is a report that an earlier run left in a folder of logs."""
    with suppress(OSError):
        if os.path.isfile(output) and os.path.samefile(skipped.source, output):
            with open(output, "rb") as file:
                return bool(_START_OF_A_REPORT.match(file.read(80)))
    return False


def _table(found: tracesym.Crashes, most: int) -> Iterator[str]:
    yield _heading(found, most)
    for group in found.groups[:most]:
        yield from ("", f"{group.count:,} x {group.title}")
        yield from (f"  {line}" for line in (_origin(group), *_stacks(group)))
    if found.skipped:
        yield from ("", f"Skipped {counted(len(found.skipped), 'file')}:")
        yield from (f"  {line}" for line in _skipped(found))


def _markdown(found: tracesym.Crashes, most: int) -> Iterator[str]:
    yield _heading(found, most)
    for group in found.groups[:most]:
        yield from ("", f"### {group.count:,} x {gated.code(group.title)}", "")
        yield from (gated.escaped(_origin(group)), "")
        yield from (f"    {line}" for line in _stacks(group))
    if found.skipped:
        yield from ("", f"### Skipped {counted(len(found.skipped), 'file')}", "")
        yield from (f"- {gated.escaped(line)}" for line in _skipped(found))


def _heading(found: tracesym.Crashes, most: int) -> str:
    crashes, groups = counted(found.crash_count, "crash", "crashes"), len(found.groups)
    shown = f"; {most:,} shown" if most < groups else ""
    return f"{crashes} in {counted(groups, 'group')}{shown}"


def _origin(group: tracesym.CrashGroup) -> str:
    process = f" of {group.example.process}" if group.example.process else ""
    return f"{group.kind} {group.signature}{process}, in {listed(group.sources)}"


def _stacks(group: tracesym.CrashGroup) -> Iterator[str]:
    """Yield the stack at fault. For an ANR, first say how the main thread comes to wait for it."""
    crash = group.example
    if crash.message:
        yield crash.message
    if crash.kind is tracesym.CrashKind.ANR:
        for thread, function in zip(crash.threads, group.functions, strict=True):
            state = f" is {thread.state}" if thread.state else " is"
            waits = f", and waits for the lock {thread.lock}" if thread.lock else ""
            yield f'"{thread.name}"{state} in {function or "no known function"}{waits}'
    at_fault = [thread for thread in crash.threads if thread.is_in_deadlock] or crash.threads[-1:]
    for thread in at_fault:
        if len(crash.threads) > 1:
            yield f'The stack of "{thread.name}":'
        for frame in thread.frames:
            line = f":{frame.line}" if frame.line else ""
            library = f" in {frame.library}" if frame.library and frame.is_named else ""
            place = f" at {frame.file}{line}" if frame.file else library
            yield f"  {frame.function}{place}"


def _skipped(found: tracesym.Crashes) -> Iterator[str]:
    by_weight = sorted(found.skipped, key=lambda skipped: not skipped.is_unreadable)
    yield from (f"{it.source}: {spelled(it.reason)}" for it in by_weight[:_MOST_SKIPPED_LISTED])
    if more := by_weight[_MOST_SKIPPED_LISTED:]:
        yield f"and {len(more):,} more, which --json lists"


def _json(found: tracesym.Crashes, most: int) -> Iterator[str]:
    document = {
        "crash_count": found.crash_count,
        "groups": [_described(group) for group in found.groups[:most]],
        "skipped": [{"source": it.source, "reason": spelled(it.reason)} for it in found.skipped],
        "notices": summary.describe_notices(found.notices),
    }
    yield from gated.json_lines(document)


def _described(group: tracesym.CrashGroup) -> dict[str, object]:
    crash = group.example
    described = {
        **{key: getattr(group, key) for key in ("kind", "title", "signature", "count", "sources")},
        **{key: getattr(crash, key) for key in ("cause", "message", "process")},
        "frames": [
            {"function": it.function, "file": it.file, "line": it.line, "library": it.library}
            for it in crash.frames
        ],
    }
    if crash.kind is tracesym.CrashKind.ANR:
        described["is_deadlock"] = crash.is_deadlock
        described["chain"] = [
            {"thread": it.name, "state": it.state, "lock": it.lock or None, "function": function}
            for it, function in zip(crash.threads, group.functions, strict=True)
        ]
    return described
