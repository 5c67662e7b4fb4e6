"""The keyword arguments that select samples, and their meaning for a trace and for a profile."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import compress
from typing import Literal, TypeAlias, TypedDict, cast

import numpy as np
from numpy.typing import NDArray

from tracesym.base.errors import UsageError
from tracesym.base.phrases import Arguments, Phrase, listed
from tracesym.core.ragged import distinct, picked
from tracesym.java.stacks import split_suffix
from tracesym.model.frames import Lines
from tracesym.model.kinds import Kind
from tracesym.model.labels import PROCESS, THREAD, Labels, Task
from tracesym.model.notices import SELECTOR_UNMATCHED, Notice
from tracesym.model.profile import Locations, Profile
from tracesym.model.provenance import Provenance, digest
from tracesym.model.trace import Trace
from tracesym.objects.demangle import shorten
from tracesym.profiles.filters import PATTERNS, Filters, compiled, filtered

Wanted: TypeAlias = str | int | Sequence[str | int] | None
"""A name, a glob or an id that selects a process or a thread, or a list of these."""
Expressions: TypeAlias = str | Sequence[str] | None
"""A regular expression, or a list of regular expressions."""


class Choices(TypedDict, total=False):
    """The keyword arguments that select and filter samples. `Symbolized.profile` documents them."""

    kind: Kind | Literal["heap", "cpu", "java-heap", "event", "slices"] | None
    process: Wanted
    thread: Wanted
    heap: str | None
    event: str | None
    dump: Literal["last", "all"] | int
    since: int | None
    start: float | None
    end: float | None
    during: str | Sequence[str] | None
    names: Literal["full", "short"]
    annotations: bool
    all_error_marks: bool
    focus: Expressions
    ignore: Expressions
    hide: Expressions
    kernel: bool
    tree: Literal["paths", "dominators"] | None


FINISHING = "names", "focus", "ignore", "hide", "kernel"
"""The selection options that apply last, because they depend on the frames' final names."""

_BY_LABELS = {"process": PROCESS, "thread": THREAD, "heap": Task("heap", "")}
_MAIN_THREAD = "main"
_LOOKS_ALIKE = Kind.EVENT, Kind.CPU
"""The (wanted, found) kinds that may differ: pprof files do not tell event from CPU samples."""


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
    if (tree := choices.get("tree")) not in (None, "paths", "dominators"):
        raise UsageError(f"tree must be paths or dominators, not {tree!r}")
    _filters(choices)


def _filters(choices: Choices) -> Filters:
    focus, ignore, hide = (compiled(key, choices.get(key)) for key in PATTERNS)
    return Filters(focus, ignore, hide, choices.get("kernel", True))


def only(choices: Choices, keys: Container[str]) -> Choices:
    return cast(Choices, {key: value for key, value in choices.items() if key in keys})


def misfit(choices: Choices, kind: Kind) -> Arguments | None:
    """Return the selection option that rules out this kind of profile, or None."""
    is_dumped = kind in (Kind.HEAP, Kind.JAVA_HEAP)
    fits = {
        "kind": choices.get("kind") == kind,
        "heap": kind is Kind.HEAP,
        "thread": not is_dumped,
        "event": not is_dumped and kind is not Kind.SLICES,
        "during": not is_dumped,
        "dump": is_dumped or choices.get("dump") in ("last", "all"),
        "since": is_dumped,
        "tree": kind is Kind.JAVA_HEAP or choices.get("tree") == "paths",
    }
    given = (key for key in fits if not fits[key] and choices.get(key) is not None)
    return next((Arguments({key: choices.get(key)}) for key in given), None)


def window(choices: Choices, trace: Trace) -> tuple[int, int]:
    """Return the first and last timestamps of the selected time range, in trace nanoseconds."""
    start, end = choices.get("start"), choices.get("end")
    first = -(2**63) if start is None else trace.start_time + round(start * 1e9)
    return first, 2**63 - 1 if end is None else trace.start_time + round(end * 1e9)


def matching(wanted: Wanted, labels: Sequence[Labels], key: str, what: str) -> list[bool]:
    """Return which label sets match a `wanted` process, thread or heap. UsageError if none does."""
    if not any(matches := are_wanted(wanted, labels, key)) and patterns_of(wanted):
        held = listed(filter(None, map(_BY_LABELS[key].title, labels))) or "none"
        asked = " or ".join(patterns_of(wanted))
        raise UsageError(f"no {what} is of the {key} {asked}; there are: {held}")
    return matches


def wanted_threads(choices: Choices, labels: Sequence[Labels], what: str) -> NDArray[np.bool_]:
    """Return which threads the `process` and `thread` options select. UsageError if none."""
    is_wanted = np.array(matching(choices.get("process"), labels, "process", what), bool)
    of_processes = list(compress(labels, is_wanted))
    is_wanted[is_wanted] = matching(choices.get("thread"), of_processes, "thread", what)
    return is_wanted


def are_wanted(wanted: Wanted, labels: Sequence[Labels], key: str) -> list[bool]:
    """Return whether each set of sample labels matches the `wanted` process, thread or heap."""
    if not (patterns := patterns_of(wanted)):
        return [True] * len(labels)
    every = [_spellings(its_labels, _BY_LABELS[key]) for its_labels in labels]
    known, found = set().union(*every), set()
    wants_main = key == "thread" and _MAIN_THREAD in patterns
    for pattern in set(patterns) - ({_MAIN_THREAD} if wants_main else set()):
        if pattern in known:  # An exact name is not treated as a glob, even if it has brackets.
            found.add(pattern)
        else:
            found |= {name for name in known if fnmatchcase(name, pattern)}
    return [
        not found.isdisjoint(spellings) or (wants_main and _is_main_thread(its_labels))
        for spellings, its_labels in zip(every, labels, strict=True)
    ]


def _is_main_thread(labels: Labels) -> bool:
    """A process's first thread has the process's id. Without ids, only its name can tell."""
    (process, pid), (thread, tid) = PROCESS.of(labels), THREAD.of(labels)
    if pid is not None and tid is not None:
        return pid == tid
    return thread == _MAIN_THREAD or (thread != "" and process.endswith(thread))


def unmatched_selectors(choices: Choices, labels: Sequence[Labels]) -> tuple[Notice, ...]:
    """Warn about each requested process or thread that appears in none of the sample labels."""
    return tuple(
        Notice(
            SELECTOR_UNMATCHED,
            Phrase(Arguments({key: pattern}), " matches nothing."),
            "Correct it, or leave it out; `tracesym info` lists what was recorded.",
            invalidates_totals=True,
        )
        for key, wanted in (("process", choices.get("process")), ("thread", choices.get("thread")))
        for pattern in patterns_of(wanted)
        if not any(are_wanted(pattern, labels, key))
    )


def of_chosen_processes(notices: Iterable[Notice], choices: Choices) -> tuple[Notice, ...]:
    """Drop the warnings about processes that the user did not select."""

    def is_chosen(notice: Notice) -> bool:
        if notice.pid is None and not notice.process:
            return True
        labels = PROCESS.labels(notice.process, notice.pid or 0)
        return are_wanted(choices.get("process"), [labels], "process")[0]

    return tuple(filter(is_chosen, notices))


def patterns_of(wanted: Wanted) -> list[str]:
    return list(map(str, [wanted] if isinstance(wanted, str | int | np.integer) else wanted or ()))


def _spellings(labels: Labels, task: Task) -> set[str]:
    values = [str(label.value) for label in labels if label.key in task]
    return {*values, *(value.rpartition("/")[2] for value in values)}


def select(
    profile: Profile,
    *,
    process: Wanted = None,
    thread: Wanted = None,
    heap: str | None = None,
    names: Literal["full", "short"] = "full",
    sample_type: str | None = None,
    focus: Expressions = None,
    ignore: Expressions = None,
    hide: Expressions = None,
    kernel: bool = True,
) -> Profile:
    """Select samples as `Symbolized.profile` does. `sample_type` sets the default sample type."""
    choices = Choices(process=process, thread=thread, heap=heap, names=names)
    choices |= Choices(focus=focus, ignore=ignore, hide=hide, kernel=kernel)
    profile = part_of(profile, choices)
    if sample_type is None:
        return profile
    return replace(profile, default_sample_type=profile.sample_type(sample_type).name)


def part_of(profile: Profile, choices: Choices) -> Profile:
    """Apply selection options to a Profile. Raise UsageError for an option that needs the trace."""
    check(choices)
    whole = profile
    for key, wanted in choices.items():
        if wanted is None or key in FINISHING or _was_applied(only(choices, [key]), profile):
            continue
        if key in _BY_LABELS:
            matches = matching(cast(Wanted, wanted), profile.label_sets, key, "sample")
            profile = profile.take(np.flatnonzero(np.array(matches)[profile.label_rows]))
        elif key != "kind":
            cause = " does not apply to a pprof file or any other profile, only to a trace"
            raise UsageError(Phrase(Arguments({key: ...}), cause))
        elif profile.kind not in (None, wanted) and (wanted, profile.kind) != _LOOKS_ALIKE:
            raise UsageError(f"it is a {profile.kind} profile, not a {wanted} one")
    if choices.get("process") or choices.get("thread"):
        in_use = picked(profile.label_sets, distinct(profile.label_rows))
        notices = of_chosen_processes(profile.notices, choices)
        notices += unmatched_selectors(choices, in_use)
        profile = replace(profile, notices=notices, provenance=_narrowed(profile, whole, choices))
    if choices.get("names") == "short":
        locations = Locations.of(profile.locations)
        lines = locations.lines.changed(short_lines)
        profile = replace(profile, locations=replace(locations, lines=lines))
    return filtered(profile, _filters(choices))


def _was_applied(choice: Choices, profile: Profile) -> bool:
    """Return whether a stored profile was made with this choice of time, or of event."""
    made, times = profile.provenance or Provenance(), with_choices(Provenance(), choice).times
    if "during" in choice:
        return set(times) == made.times_chosen_by("during")
    if choice.keys() <= {"start", "end"}:
        return bool(times) and set(times) <= set(made.times)
    return choice == {"event": made.source}


def with_choices(provenance: Provenance, choices: Choices) -> Provenance:
    """Record hashes of the thread and time selections, so that like selections compare equal."""
    threads = {digest("thread", pattern) for pattern in patterns_of(choices.get("thread"))}
    provenance = provenance.narrowed("threads", threads)
    bounds = {"start": choices.get("start") or None, "end": choices.get("end")}
    times = {digest(name, f"{time:.6f}") for name, time in bounds.items() if time is not None}
    times |= {digest("during", pattern) for pattern in patterns_of(choices.get("during"))}
    provenance = provenance.narrowed("times", times)
    if since := choices.get("since"):
        last = choices.get("dump")
        dumps = str(last - since) if isinstance(last, int) else f"after {since}"
        provenance = provenance.narrowed("times", {digest("dumps", dumps)})
    is_process_chosen = provenance.is_process_chosen or bool(choices.get("process"))
    return provenance._replace(is_process_chosen=is_process_chosen)


def _narrowed(part: Profile, whole: Profile, choices: Choices) -> Provenance | None:
    if whole.provenance is None:
        return None
    provenance = with_choices(whole.provenance, choices)
    if provenance.stackless_count and len(part.stacks) < len(whole.stacks):
        return provenance._replace(sample_count=0)  # Lost stacks are not stored by thread.
    return provenance


def short_lines(lines: Lines) -> Lines:
    names = map(split_suffix, (line.function for line in lines))
    return tuple(
        line._replace(function=shorten(name) + suffix)
        for line, (name, suffix) in zip(lines, names, strict=True)
    )


def _is_ordinal(number: object) -> bool:
    return isinstance(number, int) and number >= 1
