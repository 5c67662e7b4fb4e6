"""Append symbols to a trace, for the Perfetto UI."""

import argparse

import tracesym
from tracesym.cli import inputs, paths, summary, symbol_options, terminal


def add_arguments(parser: argparse.ArgumentParser) -> None:
    inputs.add_input(parser, about="a Perfetto trace; - is stdin")
    add = parser.add_mutually_exclusive_group().add_argument
    add("-o", "--output", metavar="OUT", help="default: NAME.symbolized.EXT beside the trace")
    add("--in-place", action="store_true", help="replace the trace")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--symbols-only", action="store_true", help="write only the new packets")
    add("--bundle", action="store_true", help="write a tar of the trace and its symbols")
    about = "ModuleSymbols, which the Perfetto UI reads, ProfiledFrameSymbols, or both (default)"
    parser.add_argument(
        "--packets", choices=["both", "module", "frame"], default="both", help=about
    )
    symbol_options.add_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.in_place and (arguments.trace == "-" or arguments.symbols_only):
        raise tracesym.UsageError("--in-place goes with neither stdin nor --symbols-only")
    result = symbol_options.symbolized(arguments.trace, arguments)
    if result.trace.recording is None:
        advice = "so there is none to add symbols to; use `tracesym to-pprof`"
        raise tracesym.InputError(f"{arguments.trace}: is no Perfetto trace, {advice}")
    output = _output_name(arguments, result.trace.is_archive)
    notices = result.write(
        paths.destination(output, [arguments.trace] if "-" in (arguments.trace, output) else []),
        packets=arguments.packets,
        symbols_only=arguments.symbols_only,
        bundle=arguments.bundle,
    )
    summary.warn_of([*result.trace.notices, *notices])
    code = summary.conclude_coverage(result.coverage, arguments)
    if not paths.is_stdout(output):
        terminal.show(output)
    return code


def _output_name(arguments: argparse.Namespace, is_archive: bool) -> str:
    trace: str = arguments.trace
    output: str | None = arguments.output
    if arguments.in_place or (trace == "-" and not output):
        return trace
    if output and not paths.is_folder(output):
        return output
    stem, extension = paths.split_name(trace)
    if arguments.symbols_only:
        extension = ".symbols.pb"
    else:
        extension = ".symbolized" + (".tar" if arguments.bundle or is_archive else extension)
    if output:
        return paths.Folder(output).new_file(stem, extension)
    return paths.beside(trace, stem + extension)
