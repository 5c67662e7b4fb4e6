"""Write a trace's profiles as gzipped pprof."""

import argparse

import tracesym
from tracesym.cli import paths, selection_options, summary, symbol_options, terminal


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("trace", metavar="TRACE")
    parser.add_argument(
        "-o",
        "--output",
        default="",
        metavar="FILE|DIR/",
        help="one file, or a folder for a file per profile (default: the working directory)",
    )
    symbol_options.add_arguments(parser)
    selection_options.add_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    choices = selection_options.choices(arguments)
    result = symbol_options.symbolized(arguments.trace, arguments)
    written = []
    with terminal.progress_bar() as progress:
        progress("Writing pprof", 0, 0)
        if arguments.output and not paths.is_folder(arguments.output):
            destination = paths.destination(arguments.output, [arguments.trace])
            tracesym.write_pprof(result.profile(**choices), destination)
        else:
            folder, stem = paths.Folder(arguments.output), paths.split_name(arguments.trace)[0]
            for profile in result.profiles(**choices):
                written.append(folder.new_file(f"{stem}.{profile.name}", ".pb.gz"))
                tracesym.write_pprof(profile, written[-1])
    code = summary.conclude(result, arguments)
    for path in written:
        terminal.show(path)
    return code
