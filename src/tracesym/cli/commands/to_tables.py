"""Write a profile as tables, for pandas, DuckDB and R."""

import argparse

import tracesym
from tracesym.cli import inputs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    inputs.add_input(parser)
    about = "the folder to write the tables to; it is created if it does not exist"
    parser.add_argument("-o", "--output", required=True, metavar="DIR", help=about)
    about = "the file format of the tables (default: csv)"
    parser.add_argument("--format", choices=["csv", "parquet"], default="csv", help=about)
    inputs.add_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.output == "-":
        raise tracesym.UsageError("the tables are several files, so -o must name a folder")
    source = inputs.Input(arguments.trace, arguments)
    tracesym.write_tables(source.profile(), arguments.output, format=arguments.format)
    return source.conclude()
