"""The flags that say where symbols are, and the work that every reading command starts with."""

from __future__ import annotations

import argparse
import os

import tracesym
from tracesym.cli import paths, summary, terminal


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("symbols").add_argument
    add(
        "-s",
        "--symbols",
        action="append",
        default=[],
        metavar="PATH",
        help="a symbol file, or a folder to search; repeats, and adds to PERFETTO_BINARY_PATH",
    )


def symbolized(trace_name: str, arguments: argparse.Namespace) -> tracesym.Symbolized:
    """Load a trace and name its frames, as the flags say."""
    from_environment = os.environ.get("PERFETTO_BINARY_PATH", "").split(os.pathsep)
    places = list(arguments.symbols)
    for place in filter(None, from_environment):
        if os.path.exists(place):
            places.append(place)
        else:
            summary.warn(f"{place}, in PERFETTO_BINARY_PATH, does not exist.")
    with terminal.progress_bar() as progress:
        trace = tracesym.load(paths.source(trace_name), progress=progress)
        return tracesym.symbolize(trace, places, progress=progress)
