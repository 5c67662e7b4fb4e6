"""Selecting from a profile that is already made, such as one read from a pprof file."""

from dataclasses import replace
from typing import Any, Literal, cast

import numpy as np

from tracesym.base.errors import UsageError
from tracesym.model.frames import Lines
from tracesym.model.profile import Profile
from tracesym.objects.demangle import shorten
from tracesym.profiles.selection import Choices, Selection, listed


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
    Selection(names=names)
    for wanted, keys in (
        (process, ("process", "pid")),
        (thread, ("thread", "tid")),
        (heap, ("heap",)),
    ):
        if wanted is not None:
            profile = _labelled(profile, keys, str(wanted))
    if names == "short":
        locations = [each._replace(lines=short_lines(each.lines)) for each in profile.locations]
        profile = replace(profile, locations=locations)
    if sample_type is not None:
        profile = replace(profile, default_sample_type=profile.sample_type(sample_type).name)
    return profile


def refined(profile: Profile, choices: Choices) -> Profile:
    """`select` by the keywords for traces, of which those that labels cannot answer are refused."""
    if misfits := choices.keys() - {"process", "thread", "heap", "names"}:
        raise UsageError(f"{min(misfits)} does not apply to a pprof file or a finished profile")
    return select(profile, **cast(Any, choices))


def short_lines(lines: Lines) -> Lines:
    return tuple(line._replace(function=shorten(line.function)) for line in lines)


def _labelled(profile: Profile, keys: tuple[str, ...], wanted: str) -> Profile:
    known_as = [
        [str(label.value) for label in labels if label.key in keys] for labels in profile.label_sets
    ]
    matches = [any(wanted in (name, name.rpartition("/")[2]) for name in each) for each in known_as]
    if not any(matches):
        choices = listed(name for each in known_as for name in each) or "none"
        raise UsageError(f"no sample is labelled with the {keys[0]} {wanted}; there are: {choices}")
    return profile.take(np.flatnonzero(np.array(matches)[profile.label_rows]))
