"""Write an LLVM sample profile, for clang -fprofile-sample-use."""

import argparse
import os

import tracesym
from tracesym.cli import exit_codes, inputs, paths, selection_options

_NOT_FOR_CPU_SAMPLES = (
    "--kind",
    "--heap",
    "--dump",
    "--since",
    "--names",
    "--no-annotations",
    "--tree",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    inputs.add_input(parser, "input", "a trace of CPU samples, or AutoFDO's text of counts")
    add("--binary", required=True, metavar="FILE", help="the unstripped program or library")
    add("-o", "--output", default="", metavar="FILE", help="default: BINARY.prof")
    about = "LLVM's text (default), or the text that AutoFDO's own tools read"
    add("--format", choices=["llvm", "autofdo"], default="llvm", help=about)
    selection_options.add_arguments(parser, without=_NOT_FOR_CPU_SAMPLES)


def run(arguments: argparse.Namespace) -> int:
    output = arguments.output
    if not output or paths.is_folder(output):
        output = paths.Folder(output).new_file(os.path.basename(arguments.binary), ".prof")
    tracesym.write_autofdo(
        paths.source(arguments.input),
        arguments.binary,
        paths.destination(output, [arguments.input, arguments.binary], is_text=True),
        format=arguments.format,
        **arguments.choices,
    )
    paths.show_made([output], arguments.output)
    return exit_codes.DONE
