"""Checks for anything that makes two profiles hard to compare, or unfit to decide a CI job."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from tracesym.base.phrases import Arguments, Phrase, listed
from tracesym.base.units import amount
from tracesym.core.ragged import Ints, groups
from tracesym.model.kinds import Kind
from tracesym.model.labels import CPU_KEY, PROCESS, THREAD
from tracesym.model.notices import NO_WAKINGS, Notice
from tracesym.model.numbering import Numbering
from tracesym.model.profile import SAMPLE_COUNT, Profile
from tracesym.model.provenance import Provenance
from tracesym.model.recordings import CPU_TIME

_WIDE_COVERAGE_GAP, _HARDLY_NAMED_PERCENT = 15, 10
_WIDE_LOSS_GAP = 0.05
_LEAST_SHARE_OF_WORK = 0.01
_BUSY_SHARE, _MOST_OF_ONE_CPU = 0.92, 1.1
_SAME_LENGTH_TOLERANCE, _TOLERANCE_WITH_A_HOT_SPOT = 0.02, 0.1
_METHODS = {
    "source": "one measures {}, and the other {}",
    "is_peak": "only one was recorded with dump_at_max",
    "is_attached": "only one was recorded from the start of its process",
    "is_difference": "only one is the difference of two dumps",
    "filters": "they were filtered differently",
    "threads": "they are not limited to the same threads",
    "times": "they are not limited to the same time range, slices or number of dumps",
    "startups": "one has the start-ups [{}], and the other [{}]",
    "unmatched_count": "one has more recordings that lack a chosen process or thread",
    "recording_count": "they add up different numbers of recordings",
}
"""Recording and selection settings that two profiles must share, each with its mismatch message."""


class Sides(NamedTuple):
    """Two profiles to compare in CI, the sample type to compare, and the growth that is allowed."""

    old: Profile
    new: Profile
    sample_type: str
    allowed: float

    def totals(self) -> tuple[int, int]:
        return self.old.total(self.sample_type), self.new.total(self.sample_type)


def comparison_notices(old: Profile, new: Profile) -> tuple[Notice, ...]:
    """Warn if two profiles share no process, or if either lacks many function names."""
    return *_unequal_names(old, new), *_no_common_process(old, new)


def unlike_methods(sides: Sides) -> Iterator[Notice]:
    """Warn if two profiles were recorded or filtered so differently that totals cannot compare."""
    old, new, causes = sides.old, sides.new, []
    if old.provenance and new.provenance:
        before, after = old.provenance._asdict(), new.provenance._asdict()
        differing = (name for name in _METHODS if before[name] != after[name])
        causes = [_METHODS[name].format(before[name], after[name]) for name in differing]
    if _provenance(old).uneven or _provenance(new).uneven:
        causes.append("a merged profile mixes different filters, threads or time ranges")
    counts_samples = sides.sample_type == SAMPLE_COUNT.name or (
        new.provenance and new.kind is Kind.HEAP and sides.sample_type.endswith("objects")
    )
    if counts_samples and old.period != new.period and min(old.period, new.period) > 1:
        causes.append("they count samples that were taken at different rates")
    if causes:
        message = f"The two totals cannot be compared: {', and '.join(causes)}."
        fix = "Record and convert both sides in the same way."
        yield Notice("methods-differ", message, fix, invalidates_totals=True)


def next_to_no_work(sides: Sides) -> Iterator[Notice]:
    """Warn if the new profile shows almost no work, as when a test crashes at once."""
    column = "alloc_space" if sides.new.kind is Kind.HEAP else sides.sample_type
    if _provenance(sides.new).is_difference:
        return  # In a difference of two dumps, an empty profile is the best result.
    if (frames := _provenance(sides.new).frame_count) and (
        frames >= _LEAST_SHARE_OF_WORK * _provenance(sides.old).frame_count
    ):
        return  # Frames were drawn, so a profile of few janky frames is a good result.
    if not all(column in dict(side.sample_types) for side in (sides.old, sides.new)):
        return
    before, after = sides.old.total(column), sides.new.total(column)
    if sides.new.kind is not Kind.JAVA_HEAP and after < _LEAST_SHARE_OF_WORK * before:
        yield Notice(
            "no-work",
            f"The new side has under {_LEAST_SHARE_OF_WORK:.0%} of the old side's {column}.",
            "Check that the test ran. If the drop is real, make this recording the baseline.",
            invalidates_totals=True,
        )


def missing_processes(sides: Sides) -> Iterator[Notice]:
    """Warn of processes that only one profile has, if they cost enough to change the CI verdict."""
    before, after = (_by_process(side, sides.sample_type) for side in (sides.old, sides.new))
    if not any(before) or not any(after):
        return  # One of the profiles does not name its processes.
    if len(before) == len(after) == 1 and _provenance(sides.new).is_process_chosen:
        return  # The user's pattern pairs the two processes, even if their names differ.
    old_total, new_total = sides.totals()
    room = sides.allowed - (new_total - old_total)
    for lacking, has, lacks in (("new", before, after), ("old", after, before)):
        names = [name for name, _ in has.most_common() if name not in lacks]
        weight = sum(has[name] for name in names)
        # A process that the new profile lacks may hide growth, and an added process may cause it.
        changes_verdict = 0 <= room < weight if lacking == "new" else -weight <= room < 0
        if changes_verdict or (weight > sides.allowed and room >= 0):
            size = amount(weight, sides.new.sample_type(sides.sample_type).unit)
            missing = listed(name or "a process with no name" for name in names)
            yield Notice(
                "process-missing",
                f"The {lacking} recording has no data for {missing}; the other has {size}.",
                Phrase(
                    "Record the same processes, or choose those that both have with ",
                    Arguments(process=...),
                    ". For a program that was renamed, give one glob that matches both names.",
                ),
                invalidates_totals=True,
            )


def unequal_losses(sides: Sides) -> Iterator[Notice]:
    """Warn if the profiles lack callstacks for unequal shares of their samples.

    The gap must be wide, or be enough to change the CI verdict.
    """
    losses = list(map(_stackless_share, (sides.old, sides.new)))
    old_loss, new_loss = (loss or 0 for loss in losses)
    old_total, new_total = sides.totals()
    at_equal_loss = new_total * (1 - old_loss) / max(1 - new_loss, 1e-9)
    verdicts = {total - old_total > sides.allowed for total in (new_total, at_equal_loss)}
    known = [_provenance(side) for side in (sides.old, sides.new)]
    is_unknown = any(side.stackless_count and not side.sample_count for side in known)
    if is_unknown or abs(new_loss - old_loss) > _WIDE_LOSS_GAP or len(verdicts) > 1:
        before, after = ("an unknown share" if it is None else f"{it:.1%}" for it in losses)
        yield Notice(
            "losses-differ",
            f"Stacks are missing from {before} of the old side's samples, "
            f"and from {after} of the new side's.",
            Phrase(
                "Record both in the same way, or choose a process that could be read with ",
                Arguments(process=...),
                ". Rebuild any stored profile from its recording, with the same selection.",
            ),
            invalidates_totals=True,
        )


def unfinished_slices(sides: Sides) -> Iterator[Notice]:
    """Warn if slices that outlast the recording, whose length is unknown, decide the verdict."""
    before, after = (_provenance(side).unfinished_nanos for side in (sides.old, sides.new))
    old_total, new_total = sides.totals()
    if (growth := new_total - old_total) > sides.allowed:
        is_doubtful = before > 0 and growth - after <= sides.allowed
    else:
        is_doubtful = abs(after - before) > sides.allowed
    if is_doubtful:
        sizes = (amount(nanos, "nanoseconds") for nanos in (before, after))
        message = "Slices that never end hold {} of the old side and {} of the new.".format(*sizes)
        fix = Phrase("Record for longer, or select finished work with ", Arguments(during=...), ".")
        yield Notice("unfinished-work", message, fix, invalidates_totals=True)


def unmeasured_waits(sides: Sides) -> Iterator[Notice]:
    """Block a verdict on runnable or sleeping time, if a recording cannot tell the two apart."""
    if sides.sample_type in ("runnable", "sleeping"):
        faults = (it for it in sides.old.notices + sides.new.notices if it.code == NO_WAKINGS)
        yield from {it._replace(invalidates_totals=True) for it in faults}


def unexplained_startup(sides: Sides, allowed: Callable[[int], float]) -> Iterator[Notice]:
    """Warn if a start-up grew by more than is `allowed` for its length, but its slices did not."""
    old, new = _provenance(sides.old), _provenance(sides.new)
    is_whole = sides.sample_type == "wall" and old.startup_nanos and not new.is_focused
    if is_whole and new.startup_nanos - old.startup_nanos > allowed(old.startup_nanos):
        lengths = (amount(side.startup_nanos, "nanoseconds") for side in (old, new))
        yield Notice(
            "startup-grew",
            "The start-up went from {} to {}, which its slices do not explain.".format(*lengths),
            "Look at the app's other threads and at system_server, or add slices to the app.",
            invalidates_totals=True,
        )


def fixed_cpu_total(sides: Sides, has_hot_spot: bool) -> Iterator[Notice]:
    """Warn if a thread was always busy, so that its CPU time only reflects the recording's length.

    There is no warning if the work ended before the recording did, as equal lengths then do show
    equal cost. But a loop on a timer also ends early, so `has_hot_spot` (a function grew past the
    CI limit) cancels that exception.
    """
    old, new = sides.old, sides.new
    if (_provenance(new).has_work_ended and not has_hot_spot) or _is_one_recording(old, new):
        return
    tolerance = _TOLERANCE_WITH_A_HOT_SPOT if has_hot_spot else _SAME_LENGTH_TOLERANCE
    if abs(new.duration_nanos - old.duration_nanos) >= tolerance * old.duration_nanos:
        return
    if busy := _always_busy(sides):
        yield Notice(
            "total-fixed",
            f"Both recordings are about equally long, and {busy} was busy throughout, "
            "so the total could not grow.",
            Phrase(
                "Gate one function with ",
                Arguments(focus=...),
                ", or record a fixed amount of work until it ends.",
            ),
            invalidates_totals=True,
        )


def _provenance(profile: Profile) -> Provenance:
    return profile.provenance or Provenance()


def _stackless_share(profile: Profile) -> float | None:
    known = _provenance(profile)
    return known.stackless_count / known.sample_count if known.sample_count else None


def _is_one_recording(old: Profile, new: Profile) -> bool:
    times = {(side.time_nanos, side.duration_nanos) for side in (old, new)}
    return len(times) == 1 and np.array_equal(old.values, new.values)


def _always_busy(sides: Sides) -> str:
    """Name a thread or CPU that was too busy for its time to exceed the CI limit, or return ""."""
    profile = sides.new
    timebase = profile.period_type.name if profile.period_type else ""
    if sides.sample_type not in (SAMPLE_COUNT.name, CPU_TIME.name, timebase):
        return ""
    threads: Numbering[str] = Numbering()
    numbers = [threads[THREAD.title(labels)] for labels in profile.label_sets]
    thread_rows = np.array(numbers, np.int64)[profile.label_rows]
    if CPU_TIME in profile.sample_types:
        running = np.bincount(thread_rows, profile.column(CPU_TIME.name), len(threads)).tolist()
    elif "cycles" in timebase:
        running = _sampled_nanoseconds(profile, thread_rows, len(threads))
    else:
        return ""
    least = _BUSY_SHARE / min(1 + sides.allowed / max(sides.totals()[0], 1), _MOST_OF_ONE_CPU)
    by_thread = list(zip(threads, running, strict=True))
    if len(cpus := set(profile.labelled(CPU_KEY))) == 1 and None not in cpus:
        by_thread.append(("", sum(running)))  # Threads that share one CPU share its time limit.
    for name, nanoseconds in by_thread:
        if least <= nanoseconds / profile.duration_nanos <= _MOST_OF_ONE_CPU:
            return f"the thread {name}" if name else "one CPU"
    return ""


def _sampled_nanoseconds(profile: Profile, thread_rows: Ints, count: int) -> list[float]:
    """Estimate how long each thread ran, from its samples and the median gap between them."""
    running = [0.0] * count
    if timeline := profile.timeline:
        for thread, rows in groups(thread_rows[timeline.rows]):
            if len(gaps := np.diff(np.sort(timeline.times[rows]))):
                running[thread] = 1e9 * float(np.minimum(gaps, 1.5 * np.median(gaps)).sum())
    return running


def _by_process(profile: Profile, sample_type: str | None = None) -> Counter[str]:
    """Sum a sample type by process name. Unnamed processes are summed under the empty string."""
    sums = np.bincount(profile.label_rows, profile.column(sample_type), len(profile.label_sets))
    weights: Counter[str] = Counter()
    for labels, weight in zip(profile.label_sets, sums.tolist(), strict=True):
        weights[PROCESS.of(labels)[0].rpartition("/")[2]] += abs(int(weight))
    return weights


def _no_common_process(old: Profile, new: Profile) -> Iterator[Notice]:
    before, after = (_by_process(side).keys() - {""} for side in (old, new))
    if before and after and not before & after:
        message = (
            f"The two have no process in common: the old has {listed(sorted(before))}, "
            f"and the new {listed(sorted(after))}."
        )
        yield Notice("no-common-process", message, "Check that these are the recordings you meant.")


def _unequal_names(old: Profile, new: Profile) -> Iterator[Notice]:
    if not (old.total() and new.total()):
        return
    before, after = old.named_percent(), new.named_percent()
    shares = f"Names cover {before:.0f}% of the old frames and {after:.0f}% of the new"
    fix = "Pass the symbols of both builds."
    if abs(after - before) >= _WIDE_COVERAGE_GAP:
        message = f"{shares}, so functions may only seem to come and go."
        yield Notice("coverage-differs", message, fix)
    elif max(before, after) < _HARDLY_NAMED_PERCENT:
        yield Notice("no-names", f"{shares}, so only whole libraries are compared.", fix)
