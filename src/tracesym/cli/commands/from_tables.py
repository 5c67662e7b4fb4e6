"""Check tables in the format of to-tables, and write them as pprof."""

import argparse

import tracesym
from tracesym.cli import exit_codes, paths, selection_options, summary


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    about = "a folder of tables, in the format that to-tables writes"
    add("folder", type=paths.one_match, metavar="DIR", help=about)
    add("-o", "--output", required=True, metavar="FILE", help="the pprof file to write")
    selection_options.add_filters(parser)


def run(arguments: argparse.Namespace) -> int:
    profile = tracesym.select(tracesym.from_tables(arguments.folder), **arguments.choices)
    tracesym.write_pprof(profile, paths.destination(arguments.output))
    summary.warn_of(profile.notices)
    return exit_codes.DONE
