"""The flags that choose which samples make a profile."""

from __future__ import annotations

import argparse
import re
from collections.abc import Collection
from typing import Any

from tracesym.cli import flag_groups

_SECONDS_PER_UNIT = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "min": 60, "h": 3600}


class _Choose(argparse.Action):
    """An argparse action that stores a flag's value in `choices`, the API's keyword arguments."""

    def __call__(self, parser: object, arguments: Any, value: object, flag: object = None) -> None:
        value = self.const if self.nargs == 0 else value
        arguments.choices = arguments.choices | {self.dest: value}


class _ChooseMore(_Choose):
    """An argparse action that collects a repeated flag's values as a list in `choices`."""

    def __call__(self, parser: object, arguments: Any, value: object, flag: object = None) -> None:
        super().__call__(parser, arguments, [*arguments.choices.get(self.dest, ()), value])


def add_arguments(parser: argparse.ArgumentParser, without: Collection[str] = ()) -> None:
    parser.set_defaults(choices={})
    add = flag_groups.group(parser, "selection", without, action=_Choose)
    about = "use only the processes with this name or pid; may be repeated"
    add("--process", action=_ChooseMore, metavar="GLOB|PID", help=about)
    about = "use only the threads with this name or tid; may be repeated;"
    about += " main means each process's first thread"
    add("--thread", action=_ChooseMore, metavar="GLOB|TID", help=about)
    about = "which kind of profile to use, if the trace has several"
    add("--kind", choices=["heap", "cpu", "java-heap", "event", "slices"], help=about)
    about = "use only app start-ups, missed frames, or slices with this name; may be repeated"
    add("--during", action=_ChooseMore, metavar="startup|jank|GLOB", help=about)
    about = "the heap dump to use, or the last of a series, counting from 1 (default: last)"
    add("--dump", type=_dump, metavar="last|all|N", help=about)
    add("--since", type=int, metavar="N", help="show only what changed after heap dump N")
    about = "use only data from this time on, counted from the trace's start, such as 1.5s or 200ms"
    add("--from", dest="start", type=_seconds, metavar="TIME", help=about)
    add("--to", dest="end", type=_seconds, metavar="TIME", help="use only data up to this time")
    add("--event", metavar="NAME", help="use only the samples of this event, such as off-cpu")
    add("--heap", metavar="NAME", help="use only this heap, such as libc.malloc")
    about = "with short, drop parameters and template arguments from function names (default: full)"
    add("--names", choices=["full", "short"], help=about)
    about = "arrange Java objects by their shortest paths from a root (the default) or by dominator"
    add("--tree", choices=["paths", "dominators"], help=about)
    about = "do not add [jit], [interp], [aot] or [common-frame] to the names of ART's frames"
    add("--no-annotations", dest="annotations", nargs=0, const=False, help=about)
    if "--focus" not in without:
        add_filters(parser, without)


def add_filters(parser: argparse.ArgumentParser, without: Collection[str] = ()) -> None:
    parser.set_defaults(choices={})
    about = "RE is a regular expression, matched against each frame's function, file and library."
    add = flag_groups.group(parser, "filters", without, about, action=_ChooseMore)
    add("--focus", metavar="RE", help="keep only the samples that have a matching frame")
    add("--ignore", metavar="RE", help="drop the samples that have a matching frame")
    add("--hide", metavar="RE", help="drop matching frames, and give their cost to their callers")
    about = "hide the kernel's frames"
    add("--no-kernel", action=_Choose, dest="kernel", nargs=0, const=False, help=about)


def add_sample_type(parser: argparse.ArgumentParser) -> None:
    about = "which value of the samples to use, such as alloc_space or inuse_space"
    parser.add_argument("--sample-type", metavar="NAME", help=about)


def add_charging(parser: argparse.ArgumentParser) -> None:
    about = "attribute allocations to the allocator (such as malloc) instead of its caller"
    parser.add_argument("--no-charge", action="store_true", help=about)


def add_runtime_frames(parser: argparse.ArgumentParser) -> None:
    about = "show ART's interpreter and trampoline frames between Java methods"
    parser.add_argument("--runtime-frames", action="store_true", help=about)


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
