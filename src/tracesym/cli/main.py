"""The `tracesym` program."""

import argparse
import os
import sys
from collections.abc import Callable, Sequence

import tracesym
from tracesym.cli import doctor, exit_codes, info, symbolize, terminal, to_pprof

_COMMANDS = {"symbolize": symbolize, "to-pprof": to_pprof, "info": info, "doctor": doctor}


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tracesym",
        description="Turn a Perfetto profile trace, full of raw addresses, into answers.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"tracesym {tracesym.__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, module in _COMMANDS.items():
        summary = module.__doc__
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    return guarded(lambda: arguments.run(arguments))


def guarded(run: Callable[[], int]) -> int:
    """Run a command, and turn each way that it can fail into a message and an exit code."""
    try:
        code = run()
        sys.stdout.flush()
    except KeyboardInterrupt:
        return exit_codes.INTERRUPTED
    except BrokenPipeError:
        _abandon_stdout()
        return exit_codes.PIPE_CLOSED
    except tracesym.TracesymError as error:
        terminal.say_lines(f"tracesym: error: {error}")
        is_usage = isinstance(error, tracesym.UsageError)
        return exit_codes.WRONG_USAGE if is_usage else exit_codes.UNUSABLE
    except OSError as error:
        terminal.say(f"tracesym: error: {error.filename or 'cannot write'}: {error.strerror}")
        _abandon_stdout()
        return exit_codes.UNUSABLE
    return code


def _abandon_stdout() -> None:
    """Otherwise Python would fail to flush it once more as it exits, and print that."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
