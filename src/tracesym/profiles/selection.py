"""Choosing samples: which keywords there are, and what each means for a trace and for a profile."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from typing import Literal, TypedDict

import numpy as np

from tracesym.base.errors import UsageError
from tracesym.base.phrases import Arguments, Phrase
from tracesym.java.stacks import split_suffix
from tracesym.model.frames import Lines
from tracesym.model.labels import PROCESS, THREAD, Labels, Task
from tracesym.model.profile import Kind, Locations, Profile
from tracesym.model.trace import Trace
from tracesym.objects.demangle import shorten


class Choices(TypedDict, total=False):
    """The keywords that `Symbolized.profile` describes."""

    kind: Kind | Literal["heap", "cpu", "java-heap", "event"] | None
    process: str | int | None
    thread: str | int | None
    heap: str | None
    event: str | None
    dump: Literal["last", "all"] | int
    since: int | None
    start: float | None
    end: float | None
    names: Literal["full", "short"]
    annotations: bool


_BY_LABELS = {"process": PROCESS, "thread": THREAD, "heap": Task("heap", "")}
_LOOKS_ALIKE = Kind.EVENT, Kind.CPU
"""In a pprof file, nothing tells events from CPU samples."""
_MOST_LISTED = 12


def check(choices: Choices) -> None:
    if unknown := choices.keys() - Choices.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
    start, end = choices.get("start"), choices.get("end")
    if (kind := choices.get("kind")) not in (None, *Kind):
        raise UsageError(f"kind must be one of {', '.join(Kind)}, not {kind!r}")
    if (dump := choices.get("dump", "last")) not in ("last", "all") and not _is_ordinal(dump):
        raise UsageError(f"dump must be last, all or a number from 1, not {dump!r}")
    if (since := choices.get("since")) is not None and not _is_ordinal(since):
        raise UsageError(f"since must be a dump's number, from 1, not {since!r}")
    if start is not None and end is not None and start > end:
        raise UsageError("the time range ends before it starts")
    if (names := choices.get("names", "full")) not in ("full", "short"):
        raise UsageError(f"names must be full or short, not {names!r}")


def misfit(choices: Choices, kind: Kind) -> Arguments | None:
    """The choice, if any, that rules a kind of profile out."""
    is_dumped = kind in (Kind.HEAP, Kind.JAVA_HEAP)
    fits = {
        "kind": choices.get("kind") == kind,
        "heap": kind is Kind.HEAP,
        "thread": not is_dumped,
        "event": not is_dumped,
        "dump": is_dumped or choices.get("dump") in ("last", "all"),
        "since": is_dumped,
    }
    given = (key for key in fits if not fits[key] and choices.get(key) is not None)
    return next((Arguments({key: choices.get(key)}) for key in given), None)


def window(choices: Choices, trace: Trace) -> tuple[int, int]:
    """The first and last nanosecond of trace time that is selected."""
    start, end = choices.get("start"), choices.get("end")
    first = -(2**63) if start is None else trace.start_time + round(start * 1e9)
    return first, 2**63 - 1 if end is None else trace.start_time + round(end * 1e9)


def matching(wanted: str | int | None, labels: Sequence[Labels], key: str, what: str) -> list[bool]:
    """Which sets of labels are of the wanted process, thread or heap. Some must be."""
    if wanted is None:
        return [True] * len(labels)
    task = _BY_LABELS[key]
    matches = [
        any(
            str(wanted) in (str(label.value), str(label.value).rpartition("/")[2])
            for label in its_labels
            if label.key in task
        )
        for its_labels in labels
    ]
    if not any(matches):
        held = listed(filter(None, map(task.title, labels))) or "none"
        raise UsageError(f"no {what} is of the {key} {wanted}; there are: {held}")
    return matches


def select(
    profile: Profile,
    *,
    process: str | int | None = None,
    thread: str | int | None = None,
    heap: str | None = None,
    names: Literal["full", "short"] = "full",
    sample_type: str | None = None,
) -> Profile:
    """The samples that have these labels, with `sample_type` as the default column."""
    profile = part_of(profile, Choices(process=process, thread=thread, heap=heap, names=names))
    if sample_type is None:
        return profile
    return replace(profile, default_sample_type=profile.sample_type(sample_type).name)


def part_of(profile: Profile, choices: Choices) -> Profile:
    """Of a profile that is already made. A choice that its labels cannot answer is refused."""
    check(choices)
    for key, wanted in choices.items():
        if wanted is None or key == "names":
            continue
        if key in _BY_LABELS:
            matches = matching(str(wanted), profile.label_sets, key, "sample")
            profile = profile.take(np.flatnonzero(np.array(matches)[profile.label_rows]))
        elif key != "kind":
            cause = " does not apply to a pprof file or a finished profile"
            raise UsageError(Phrase(Arguments({key: ...}), cause))
        elif profile.kind not in (None, wanted) and (wanted, profile.kind) != _LOOKS_ALIKE:
            raise UsageError(f"it is a {profile.kind} profile, not a {wanted} one")
    if choices.get("names") == "short":
        locations = Locations.of(profile.locations)
        lines = list(map(cache(short_lines), locations.lines))
        profile = replace(profile, locations=replace(locations, lines=lines))
    return profile


def short_lines(lines: Lines) -> Lines:
    names = map(split_suffix, (line.function for line in lines))
    return tuple(
        line._replace(function=shorten(name) + suffix)
        for line, (name, suffix) in zip(lines, names, strict=True)
    )


def listed(names: Iterable[str]) -> str:
    """For an error message: the distinct names, or the first few."""
    distinct = list(dict.fromkeys(names))
    more = len(distinct) - _MOST_LISTED
    return ", ".join(distinct[:_MOST_LISTED]) + (f" and {more} more" if more > 0 else "")


def _is_ordinal(number: object) -> bool:
    return isinstance(number, int) and number >= 1
