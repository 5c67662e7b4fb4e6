"""The `tracesym` program."""

import argparse
import importlib
import os
import re
import sys
from collections.abc import Iterator, Sequence
from types import ModuleType

import tracesym
from tracesym.base import threads
from tracesym.cli import paths, terminal
from tracesym.cli.guard import guarded
from tracesym.cli.traceconv import main as traceconv

_COMMANDS_BY_JOB = {
    "Make and check a recording": ("record", "info", "doctor"),
    "Find a leak": ("leaks", "retainers"),
    "See where the cost is": ("top", "tree", "callers", "source", "flamegraph", "diff"),
    "Read a crash": ("stack", "crashes", "addr"),
    "Write for other tools": (
        "symbolize", "to-pprof", "merge", "to-folded", "to-autofdo", "to-tables", "from-tables",
    ),
}  # fmt: skip
"""Each command is a module in `cli.commands` that defines `add_arguments` and `run`."""
_COMMANDS = [name for names in _COMMANDS_BY_JOB.values() for name in names]
_FOR_A_STRAY_PATH = "; pass each symbol file or folder with its own -s"


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object) -> None:
        from tracesym.core import is_compiled

        build = "compiled" if is_compiled() else "not compiled"
        print(f"tracesym {tracesym.__version__} ({build})")
        parser.exit()


def build_parser(argv: Sequence[str] = ()) -> argparse.ArgumentParser:
    """If `argv` starts with a command, build only that command's parser, which is quicker."""
    is_chosen = bool(argv) and argv[0] in _COMMANDS
    parser = argparse.ArgumentParser(
        prog="tracesym",
        description="Turn a Perfetto profile trace, full of raw addresses, into answers.",
        epilog="" if is_chosen else "\n".join(_overview()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    about = "one of the commands below; `tracesym COMMAND --help` lists its flags"
    commands = parser.add_subparsers(metavar="COMMAND", required=True, help=about)
    for name in argv[:1] if is_chosen else _COMMANDS:
        module = _module_of(name)
        command = commands.add_parser(name, description=module.__doc__, allow_abbrev=False)
        module.add_arguments(command)
        about = "hide progress and summaries; still print results, warnings and errors"
        command.add_argument("-q", "--quiet", action="store_true", help=about)
        command.set_defaults(run=module.run)
    return parser


def _module_of(command: str) -> ModuleType:
    return importlib.import_module(f"tracesym.cli.commands.{command.replace('-', '_')}")


def _overview() -> Iterator[str]:
    for job, names in _COMMANDS_BY_JOB.items():
        yield from ("", f"{job}:", *(f"  {name:13}{_module_of(name).__doc__}" for name in names))
    yield f"  {'traceconv':13}{traceconv.__doc__}"


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    # traceconv's flags may come between its positional arguments, which a subparser forbids.
    if list(argv[:1]) == ["traceconv"]:
        return traceconv.main(argv[1:])
    parser = build_parser(argv)
    arguments, unknown = parser.parse_known_args(argv)
    if unknown:
        is_path = os.path.exists(unknown[0])
        hint = _FOR_A_STRAY_PATH if is_path else ""
        without_logins = re.sub(r"://\S*@", "://", " ".join(unknown))
        parser.error(f"unrecognized arguments: {without_logins}{hint}")
    return guarded(lambda: _run(arguments))


def _run(arguments: argparse.Namespace) -> int:
    given = vars(arguments)
    aids = [*given.get("symbols", ()), *given.get("suppressions", ())]
    aids += [file for _, file in given.get("mapping", ())]
    paths.refuse_to_replace(given.get("output") or "", filter(os.path.isfile, aids))
    with terminal.quieted(arguments.quiet), threads.limited_to(given.get("jobs")):
        code: int = arguments.run(arguments)
    return code
