"""Write folded stacks, for flamegraph.pl, inferno and speedscope."""

import argparse

import tracesym
from tracesym.cli import inputs, paths, selection_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    inputs.add_input(parser)
    paths.add_output_argument(parser)
    selection_options.add_sample_type(parser)
    about = "merge adds all threads together (the default); prefix starts each stack with its "
    about += "thread; split writes one NAME.TID.EXT file per thread"
    add("--threads", choices=["merge", "prefix", "split"], default="merge", help=about)
    about = "add the thread's status (active or suspended) as a frame at the root of each stack"
    add("--cold", action="store_true", help=about)
    about = "the line format: plain (the default), or ark for ArkCompiler's variant"
    add("--style", choices=["plain", "ark"], default="plain", help=about)
    inputs.add_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    source = inputs.Input(arguments.trace, arguments)
    written = []
    for profile, path in source.outputs(arguments.output, ".folded"):
        per_thread = tracesym.write_folded(
            profile,
            paths.destination(path, [arguments.trace], is_text=True),
            threads=arguments.threads,
            cold=arguments.cold,
            style=arguments.style,
        )
        written += list(map(str, per_thread)) if arguments.threads == "split" else [path]
    code = source.conclude()
    paths.show_made(written, arguments.output)
    return code
