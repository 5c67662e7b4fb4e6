"""Write an LLVM sample profile, for clang -fprofile-sample-use."""

import argparse
import os

import tracesym
from tracesym.cli import exit_codes, inputs, paths, selection_options

_NOT_FOR_CPU = "--kind", "--heap", "--dump", "--since", "--names", "--no-annotations", "--tree"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    inputs.add_input(parser, "input", "a trace with CPU samples, or an AutoFDO text profile")
    about = "the unstripped program or library to write the profile for"
    add("--binary", required=True, type=paths.one_match, metavar="FILE", help=about)
    about = "the file to write (default: the binary's name plus .prof, in the current folder)"
    add("-o", "--output", default="", metavar="FILE", help=about)
    about = "llvm (the default) is for clang; autofdo is the input format of AutoFDO's own tools"
    add("--format", choices=["llvm", "autofdo"], default="llvm", help=about)
    selection_options.add_arguments(parser, without=[*_NOT_FOR_CPU, "--hide"])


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
