"""A function's callers and callees, counted as pprof's -peek counts them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tracesym.core.ragged import Ints, Ragged, distinct_rows, totals_by_entry
from tracesym.java.stacks import split_suffix
from tracesym.model.profile import Profile, ValueType, require_profile
from tracesym.reports.grouping import function_of, functions_matching, group, kernel_functions
from tracesym.reports.runtime_frames import as_reported


class Call(NamedTuple):
    """A caller or callee: its `name`, whether it `is_kernel`, and the `total` cost of the calls."""

    name: str
    total: int
    is_kernel: bool


@dataclass(frozen=True)
class Neighbourhood:
    """One function with its callers and callees.

    name, is_kernel: the function's name, and whether it is kernel code.
    self, total: the function's own cost, and its cost including its callees.
    callers, callees: heaviest first, without self-calls. A sample counts once per caller or callee.
    """

    name: str
    is_kernel: bool
    self: int
    total: int
    callers: tuple[Call, ...]
    callees: tuple[Call, ...]


@dataclass(frozen=True)
class Callers:
    """The result of `callers`: matching `functions`, heaviest first, and the profile's `total`."""

    sample_type: ValueType
    total: int
    functions: tuple[Neighbourhood, ...]


def callers(
    profile: Profile, function: str, *, sample_type: str | None = None, runtime_frames: bool = False
) -> Callers:
    """Return the callers and callees of each matching function. Inlined calls count as calls.

    `function` is an exact name, or else a regular expression. `runtime_frames` is as in `top`.
    """
    require_profile(profile)
    profile = as_reported(profile, runtime_frames or _names_the_runtime(function, profile))
    profile = profile.take(np.flatnonzero(profile.column(sample_type)))
    grouped, values = group(profile, function_of), profile.column(sample_type)
    names, own, total = grouped.keys, grouped.own(values).tolist(), grouped.total(values).tolist()
    costly = {name for name, cost in zip(names, total, strict=True) if cost}
    wanted = functions_matching(function, costly)
    is_wanted = np.array([name in wanted for name in names], bool)
    kernels = kernel_functions(profile)
    incoming: list[list[Call]] = [[] for _ in names]
    outgoing: list[list[Call]] = [[] for _ in names]
    for caller, callee, weight in _edges(grouped.stacks, values, is_wanted):
        incoming[callee].append(Call(names[caller], weight, names[caller] in kernels))
        outgoing[caller].append(Call(names[callee], weight, names[callee] in kernels))
    functions = [
        Neighbourhood(
            name, name in kernels, own[at], total[at], _ranked(incoming[at]), _ranked(outgoing[at])
        )
        for at, name in enumerate(names)
        if name in wanted
    ]
    functions.sort(key=lambda found: (-abs(found.total), found.name))
    return Callers(profile.sample_type(sample_type), profile.total(sample_type), tuple(functions))


def _names_the_runtime(function: str, profile: Profile) -> bool:
    """Return whether `function` is the exact name of a frame that would otherwise be hidden."""
    if (shown := as_reported(profile, runtime_frames=False)) is profile:
        return False
    every, kept = (map(split_suffix, group(it, function_of).keys) for it in (profile, shown))
    return function in dict(every).keys() - dict(kept).keys()


def _edges(stacks: Ragged, values: Ints, is_wanted: np.ndarray) -> list[tuple[int, int, int]]:
    """Return (caller, callee, cost) for each call from or to a function that `is_wanted`."""
    callees, their_callers = stacks.entries, np.roll(stacks.entries, -1)
    is_edge = (is_wanted[callees] | is_wanted[their_callers]) & (callees != their_callers)
    is_edge[stacks.offsets[1:][stacks.lengths > 0] - 1] = False  # A root has no caller.
    pairs, numbers = distinct_rows(their_callers[is_edge], callees[is_edge])
    edges_by_stack = Ragged.from_lengths(stacks.sums(is_edge), numbers)
    weights = totals_by_entry(edges_by_stack, values, len(pairs))
    edges = zip(pairs, weights.tolist(), strict=True)
    return [(caller, callee, weight) for (caller, callee), weight in edges if weight]


def _ranked(calls: list[Call]) -> tuple[Call, ...]:
    return tuple(sorted(calls, key=lambda call: (-abs(call.total), call.name)))
