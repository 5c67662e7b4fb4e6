"""Append symbols to a trace, for the Perfetto UI."""

import argparse

import tracesym
from tracesym.cli import inputs, paths, summary, symbol_options, terminal


def add_arguments(parser: argparse.ArgumentParser) -> None:
    inputs.add_input(parser, about="a Perfetto trace; use - for stdin")
    add = parser.add_mutually_exclusive_group().add_argument
    about = "the file or folder to write to (default: NAME.symbolized.EXT beside the trace)"
    add("-o", "--output", metavar="OUT", help=about)
    add("--in-place", action="store_true", help="overwrite the trace instead of writing a new file")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--bundle", action="store_true", help="write a tar archive of the trace and its symbols")
    add("--symbols-only", action="store_true", help="write only the symbol packets, not the trace")
    about = "which symbol packets to write: module (ModuleSymbols, which the Perfetto UI reads), "
    about += "frame (ProfiledFrameSymbols), or both (the default)"
    add = parser.add_argument
    add("--packets", choices=["both", "module", "frame"], default="both", help=about)
    symbol_options.add_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.in_place and (arguments.trace == "-" or arguments.symbols_only):
        raise tracesym.UsageError("--in-place cannot be used with stdin or with --symbols-only")
    result = symbol_options.symbolized(arguments.trace, arguments)
    if result.trace.recording is None:
        advice = "so symbols cannot be appended to it; use `tracesym to-pprof`"
        raise tracesym.InputError(f"{arguments.trace}: is not a Perfetto trace, {advice}")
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
