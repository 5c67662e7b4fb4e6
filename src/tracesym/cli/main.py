"""The `tracesym` program."""

import argparse
import importlib
import os
import re
import sys
from collections.abc import Sequence
from itertools import zip_longest

import tracesym
from tracesym.cli import paths, terminal
from tracesym.cli.guard import guarded
from tracesym.cli.traceconv import main as traceconv

_COMMANDS = (
    "symbolize", "to-pprof", "info", "doctor", "top", "callers", "source", "leaks", "diff",
    "retainers", "flamegraph", "stack", "addr", "merge", "to-folded", "to-autofdo", "to-tables",
    "from-tables",
)  # fmt: skip
"""Each is a module of `commands`, with `add_arguments` and `run`.

Its `UNLISTED` flags are shared ones that do not bear on it. They are accepted, but not in its help.
"""


_USUALLY_UNLISTED = ("--jobs",)
_FOR_A_STRAY_PATH = (
    "; pass each symbol file or folder with its own -s, and a series of .hprof files in one zip"
)


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object) -> None:
        from tracesym.core import is_compiled

        print(
            f"tracesym {tracesym.__version__} ({'compiled' if is_compiled() else 'not compiled'})"
        )
        parser.exit()


def build_parser(argv: Sequence[str] | None = None) -> argparse.ArgumentParser:
    """With `argv`, only as much of it as those words need, which is quicker."""
    parser = argparse.ArgumentParser(
        prog="tracesym",
        description="Turn a Perfetto profile trace, full of raw addresses, into answers.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in argv[:1] if argv and argv[0] in _COMMANDS else _COMMANDS:
        module = importlib.import_module(f"tracesym.cli.commands.{name.replace('-', '_')}")
        summary = module.__doc__
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if argv is not None and name not in argv:
            continue
        module.add_arguments(command)
        command.add_argument("-q", "--quiet", action="store_true", help="only warnings and errors")
        command.set_defaults(run=module.run)
        for action in command._actions:
            if set(action.option_strings) & set(getattr(module, "UNLISTED", _USUALLY_UNLISTED)):
                action.help = argparse.SUPPRESS
        for group in command._action_groups:
            if all(action.help == argparse.SUPPRESS for action in group._group_actions):
                group.description = None  # So that its title is left out too.
    commands.add_parser("traceconv", help=traceconv.__doc__)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    if list(argv[:1]) == ["traceconv"]:  # Its flags may stand anywhere, which a subparser forbids.
        return traceconv.main(argv[1:])
    parser = build_parser(argv)
    arguments, unknown = parser.parse_known_args(_without_false_urls(argv))
    if unknown:
        is_path = os.path.exists(unknown[0])
        hint = _FOR_A_STRAY_PATH if is_path else ""
        without_logins = re.sub(r"://\S*@", "://", " ".join(unknown))
        parser.error(f"unrecognized arguments: {without_logins}{hint}")
    return guarded(lambda: _run(arguments))


def _without_false_urls(argv: Sequence[str]) -> list[str]:
    """`--debuginfod` needs no URL, so a file that follows it is the input."""
    return [
        "--debuginfod="
        if word == "--debuginfod" and (after == "-" or os.path.exists(after))
        else word
        for word, after in zip_longest(argv, argv[1:], fillvalue="")
    ]


def _run(arguments: argparse.Namespace) -> int:
    given = vars(arguments)
    aids = [*given.get("symbols", ()), *given.get("suppressions", ())]
    aids += [file for _, file in given.get("mapping", ())]
    paths.refuse_to_replace(given.get("output") or "", filter(os.path.isfile, aids))
    with terminal.quieted(arguments.quiet):
        code: int = arguments.run(arguments)
    return code
