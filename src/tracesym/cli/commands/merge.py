"""Add up many traces into one pprof file."""

from __future__ import annotations

import argparse
import os
import pkgutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import TYPE_CHECKING, Any

import tracesym
from tracesym.base.phrases import counted, spelled
from tracesym.cli import exit_codes, inputs, paths, summary, symbol_options, terminal

if TYPE_CHECKING:
    from concurrent.futures import Executor

_CONNECT_SECONDS, _WORKER_SECONDS = 10, 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("traces", nargs="+", metavar="TRACE", help="a trace, a pprof file, or a folder of them")
    add("-o", "--output", required=True, metavar="FILE", help="the pprof file to write")
    add("--label-source", action="store_true", help="label each sample with its trace's path")
    add("--json", action="store_true", help="print what was merged and skipped as JSON")
    about = "read the traces on this Dask cluster, whose workers must see the same file paths"
    add("--scheduler", metavar="ADDRESS", help=about)
    inputs.add_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.json and arguments.output == "-":
        raise tracesym.UsageError("--json and -o - cannot be combined: both write to stdout")
    traces = list(_files(arguments.traces, arguments.output))
    destination = paths.destination(arguments.output, traces)
    options = symbol_options.keywords(arguments) | arguments.choices
    with _cluster(arguments.scheduler) as executor, terminal.progress_bar() as progress:
        options["label_source"] = arguments.label_source
        merged = tracesym.merge(traces, executor=executor, progress=progress, **options)
    if (filters := inputs.filters_in(arguments)) and not len(merged.profile.stacks):
        raise tracesym.UsageError(f"no sample is left after {filters}")
    paths.refuse_to_replace_symbols(arguments.output, merged.coverage)
    tracesym.write_pprof(merged.profile, destination)
    summary.warn_of(merged.notices)
    for skipped in merged.skipped:
        summary.warn(f"skipped {skipped.source}: {spelled(skipped.reason)}")
    terminal.tell(f"Merged {merged.count:,} of {counted(len(traces), 'input')}.")
    code = summary.conclude_coverage(merged.coverage, arguments)
    if arguments.json:
        skips = [{"source": source, "reason": spelled(why)} for source, why in merged.skipped]
        report = {"output": arguments.output, "merged": merged.count, "skipped": skips}
        terminal.show_json(report | {"coverage_percent": merged.coverage.percent})
    return code or (exit_codes.INCOMPLETE if merged.skipped else exit_codes.DONE)


def _files(names: list[str], output: str) -> Iterator[str]:
    """Yield the input files. In folders, skip hidden files, symbolized copies and the output."""
    earlier = os.path.abspath(output) if output.endswith(".pb.gz") else None
    for name in chain.from_iterable(map(paths.matches, names)):
        if not os.path.isdir(name):
            yield name
        for folder, children, files in os.walk(name):
            children[:] = sorted(child for child in children if not child.startswith("."))
            stems = {paths.split_name(file)[0] for file in files if ".symbolized" not in file}
            for file in sorted(files):
                is_copy = ".symbolized" in file and file.partition(".symbolized")[0] in stems
                path = os.path.join(folder, file)
                if not (file.startswith(".") or is_copy or os.path.abspath(path) == earlier):
                    yield path


@contextmanager
def _cluster(address: str | None) -> Iterator[Executor | None]:
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise tracesym.UsageError("--scheduler needs tracesym's `dask` extra") from error
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise tracesym.InputError(f"{address}: cannot reach the scheduler: {error}") from error
    with client:
        _check_workers(client, address)
        yield client.get_executor(pure=False)


def _check_workers(client: Any, address: str) -> None:
    """Require Dask workers that have this tracesym version. With none, Dask would wait forever."""
    try:
        client.wait_for_workers(1, timeout=_WORKER_SECONDS)
    except TimeoutError as error:
        raise tracesym.InputError(f"{address}: the cluster has no workers") from error
    versions = client.run(pkgutil.resolve_name, "tracesym:__version__", on_error="return")
    for worker, version in versions.items():
        if version != tracesym.__version__:
            needed = f"tracesym {tracesym.__version__}"
            raise tracesym.InputError(f"{address}: the worker {worker} does not have {needed}")
