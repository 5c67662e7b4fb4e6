"""Show which Java classes keep the memory alive, and through which fields."""

from __future__ import annotations

import argparse
import json

import tracesym
from tracesym.base.phrases import counted
from tracesym.base.units import amount, share
from tracesym.cli import inputs, root_paths, summary, terminal

_NOT_FOR_OBJECTS = (
    "--match-by-name", "--debuginfod", "--symbolizer", "--source-map", "--min-coverage", "--kind",
    "--thread", "--event", "--heap", "--since", "--names", "--no-annotations", "--tree", "--focus",
)  # fmt: skip


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    inputs.add_input(parser, "input", "an .hprof file, or a trace with a Java heap graph")
    about = "show only the classes that match, with or without their package; may be repeated"
    add("--class", dest="classes", action="append", default=[], metavar="GLOB", help=about)
    about = "list the largest single objects with their fields, in place of classes"
    add("--objects", action="store_true", help=about)
    add("-n", type=_count, default=10, help="how many rows to show, or 0 for all (default: 10)")
    add("--json", action="store_true", help="print the result as JSON")
    inputs.add_arguments(parser, without=_NOT_FOR_OBJECTS)


def run(arguments: argparse.Namespace) -> int:
    source = inputs.Input(arguments.input, arguments)
    found = tracesym.retainers(
        source.content,
        arguments.classes,
        limit=arguments.n or None,
        objects=arguments.objects,
        **arguments.choices,
    )
    code = source.conclude(found.notices, kind="java-heap")
    if arguments.json:
        rows, notices = list(map(_describe, found.rows)), summary.describe_notices(found.notices)
        singles = list(map(_describe_object, found.objects))
        terminal.show_json(vars(found) | {"rows": rows, "objects": singles, "notices": notices})
        return code
    objects = counted(found.reachable_objects, "reachable object")
    classes = counted(found.class_count, "class", "classes")
    whole = amount(found.reachable_bytes, "bytes")
    shown = (
        f"the {len(found.objects):,} largest objects" if found.objects else f"{len(found.rows):,}"
    )
    terminal.show(f"{objects}, {whole}; {shown} of {classes} shown")
    for single in found.objects:
        _show_object(single)
    for row in found.rows:
        part = share(row.retained_bytes, found.reachable_bytes)
        retained = f"{amount(row.retained_bytes, 'bytes')} retained ({part})"
        if row.retained_native_bytes:
            retained += f" and {amount(row.retained_native_bytes, 'bytes')} native"
        terminal.show()
        terminal.show(terminal.fitted(f"{row.count:,} x {row.java_class}, {retained}"))
        for line in root_paths.lines(row.paths, row.count, row.other_paths):
            terminal.show(terminal.fitted(f"  {line}"))
    return code


def _show_object(single: tracesym.JavaObject) -> None:
    retained = amount(single.retained_bytes, "bytes")
    values = (
        f"{name} = {json.dumps(it, ensure_ascii=False)}" for name, it in single.fields.items()
    )
    lines = *values, *root_paths.lines([single.path], 1)
    terminal.show()
    terminal.show(terminal.fitted(f"{single.java_class} {single.id:#x}, {retained} retained"))
    for line in lines:
        terminal.show(terminal.fitted(f"  {line}"))


def _describe_object(single: tracesym.JavaObject) -> dict[str, object]:
    return {
        "id": single.id,
        "class": single.java_class,
        "retained_bytes": single.retained_bytes,
        "fields": single.fields,
        "path": root_paths.describe_steps(single.path),
    }


def _describe(row: tracesym.Retainer) -> dict[str, object]:
    figures = {key: value for key, value in vars(row).items() if key != "java_class"}
    return {"class": row.java_class} | figures | root_paths.describe(row.paths)


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a number")
    return int(text)
