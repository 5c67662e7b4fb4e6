"""Write tidy tables, for pandas, DuckDB and R."""

import argparse

import tracesym
from tracesym.cli import inputs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    inputs.add_input(parser)
    parser.add_argument("-o", "--output", required=True, metavar="DIR", help="made if need be")
    parser.add_argument("--format", choices=["csv", "parquet"], default="csv", help="default: csv")
    inputs.add_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.output == "-":
        raise tracesym.UsageError("the tables are several files, so -o must name a folder")
    source = inputs.Input(arguments.trace, arguments)
    tracesym.write_tables(source.profile(), arguments.output, format=arguments.format)
    return source.conclude()
