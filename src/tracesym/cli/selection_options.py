"""The flags that choose which samples make a profile."""

from __future__ import annotations

import argparse
import re
from functools import partial
from typing import Any

_SECONDS_PER_UNIT = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "min": 60, "h": 3600}


class _Choose(argparse.Action):
    """Gathers the flags that were given in `choices`, as the library's keywords."""

    def __call__(self, parser: object, arguments: Any, value: object, flag: object = None) -> None:
        value = self.const if self.nargs == 0 else value
        arguments.choices = arguments.choices | {self.dest: value}


class _ChooseMore(_Choose):
    """For a flag that repeats."""

    def __call__(self, parser: object, arguments: Any, value: object, flag: object = None) -> None:
        super().__call__(parser, arguments, [*arguments.choices.get(self.dest, ()), value])


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(choices={})
    add = partial(parser.add_argument_group("selection").add_argument, action=_Choose)
    add("--kind", choices=["heap", "cpu", "java-heap", "event"], help="the kind of profile")
    add("--process", action=_ChooseMore, metavar="GLOB|PID", help="only this process; repeats")
    add("--thread", action=_ChooseMore, metavar="GLOB|TID", help="only this thread; repeats")
    add("--event", metavar="NAME", help="only samples of this event, such as cpu-clock")
    add("--heap", metavar="NAME", help="only this heap, such as libc.malloc")
    add("--dump", type=_dump, metavar="last|all|N", help="which dump, from 1 (default: last)")
    add("--since", type=int, metavar="N", help="subtract dump N from the chosen dump")
    add("--from", dest="start", type=_seconds, metavar="TIME", help="such as 1.5s or 200ms")
    add("--to", dest="end", type=_seconds, metavar="TIME", help="both count from the trace's start")
    about = "what a Java heap's objects hang under (default: paths)"
    add("--tree", choices=["paths", "dominators"], help=about)
    add("--names", choices=["full", "short"], help="short drops parameters and template arguments")
    about = "no [jit], [interp], [aot] or [common-frame] after ART's frames"
    add("--no-annotations", dest="annotations", nargs=0, const=False, help=about)
    add_filters(parser)


def add_filters(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(choices={})
    group = parser.add_argument_group(
        "filters", "RE matches a function, a source file or a library"
    )
    add = partial(group.add_argument, action=_ChooseMore, metavar="RE")
    add("--focus", help="only the samples that have such a frame")
    add("--ignore", help="only the samples that have no such frame")
    add("--hide", help="drop such frames, and charge their callers")
    about = "hide the kernel's frames"
    group.add_argument(
        "--no-kernel", action=_Choose, dest="kernel", nargs=0, const=False, help=about
    )


def add_sample_type(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--sample-type", metavar="NAME", help="the column, such as alloc_space")


def add_charging(parser: argparse.ArgumentParser) -> None:
    about = "leave allocations with malloc, not with its caller"
    parser.add_argument("--no-charge", action="store_true", help=about)


def _dump(text: str) -> str | int:
    if text in ("last", "all"):
        return text
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not last, all or a number from 1")
    return int(text)


def _seconds(text: str) -> float:
    match = re.fullmatch(r"(\d{1,18}\.?\d*|\.\d+) ?([a-z]+)", text)
    if not match or match[2] not in _SECONDS_PER_UNIT:
        raise argparse.ArgumentTypeError(f"{text!r} is not a time with a unit, like 1.5s or 200ms")
    return float(match[1]) * _SECONDS_PER_UNIT[match[2]]
