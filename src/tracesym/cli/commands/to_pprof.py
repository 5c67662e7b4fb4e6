"""Write a trace's profiles as gzipped pprof."""

import argparse

import tracesym
from tracesym.cli import inputs, paths, selection_options, terminal


def add_arguments(parser: argparse.ArgumentParser) -> None:
    inputs.add_input(parser)
    paths.add_output_argument(parser)
    selection_options.add_sample_type(parser)
    about = "write the restricted form of pprof that R's read_pprof accepts"
    parser.add_argument("--for-r", action="store_true", help=about)
    inputs.add_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    source = inputs.Input(arguments.trace, arguments)
    written = []
    with terminal.progress_bar() as progress:
        progress("Writing pprof", 0, 0)
        for profile, path in source.outputs(arguments.output, ".pb.gz"):
            if arguments.for_r:
                profile = tracesym.for_r(profile, arguments.sample_type)
            tracesym.write_pprof(profile, paths.destination(path, [arguments.trace]))
            written.append(path)
            del profile  # Free this profile before the next one is built.
    code = source.conclude()
    paths.show_made(written, arguments.output)
    return code
