"""What makes two profiles hard to compare, or unfit for a gate."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tracesym.base.phrases import Arguments, Phrase, listed
from tracesym.base.units import amount
from tracesym.core.ragged import Ints, groups
from tracesym.model.labels import PROCESS, THREAD
from tracesym.model.notices import Notice
from tracesym.model.numbering import Numbering
from tracesym.model.profile import SAMPLE_COUNT, Profile
from tracesym.model.recordings import CPU_TIME

_WIDE_COVERAGE_GAP, _HARDLY_NAMED_PERCENT = 15, 10
_WIDE_LOSS_GAP = 0.05
_BUSY_SHARE, _SAME_LENGTH_TOLERANCE = 0.9, 0.02


class Sides(NamedTuple):
    """The two profiles of a gate, the column that it compares, and how much that may grow."""

    old: Profile
    new: Profile
    sample_type: str
    allowed: float

    def totals(self) -> tuple[int, int]:
        return self.old.total(self.sample_type), self.new.total(self.sample_type)


def comparison_notices(old: Profile, new: Profile) -> tuple[Notice, ...]:
    """Return the notices that any comparison gets, whether or not it has a gate."""
    return *_unequal_names(old, new), *_no_common_process(old, new)


def missing_processes(sides: Sides) -> Iterator[Notice]:
    """Report the processes that only one side has, if they weigh enough to change the verdict."""
    before, after = (_by_process(side, sides.sample_type) for side in (sides.old, sides.new))
    if not any(before) or not any(after):
        return  # One side does not name its processes.
    old_total, new_total = sides.totals()
    room = sides.allowed - (new_total - old_total)
    for lacking, has, lacks in (("new", before, after), ("old", after, before)):
        names = [name for name, _ in has.most_common() if name not in lacks]
        weight = sum(has[name] for name in names)
        # A process that the new side lacks would use up room; one that it gained has done so.
        changes_verdict = 0 <= room < weight if lacking == "new" else -weight <= room < 0
        if changes_verdict or (weight > sides.allowed and room >= 0):
            size = amount(weight, sides.new.sample_type(sides.sample_type).unit)
            missing = listed(name or "a process with no name" for name in names)
            yield Notice(
                "process-missing",
                f"The {lacking} recording lacks {missing}, which the other has with {size}.",
                Phrase(
                    "Record the same processes, or choose those that both have with ",
                    Arguments(process=...),
                    ".",
                ),
                invalidates_totals=True,
            )


def unequal_losses(sides: Sides) -> Iterator[Notice]:
    """Report that one side lost far more stacks, or enough more to change the verdict."""
    old_loss, new_loss = (
        max((notice.lost_share for notice in side.notices), default=0)
        for side in (sides.old, sides.new)
    )
    old_total, new_total = sides.totals()
    at_equal_loss = new_total * (1 - old_loss) / max(1 - new_loss, 1e-9)
    verdicts = {total - old_total > sides.allowed for total in (new_total, at_equal_loss)}
    if abs(new_loss - old_loss) > _WIDE_LOSS_GAP or len(verdicts) > 1:
        yield Notice(
            "losses-differ",
            f"{1 - old_loss:.1%} of the old side's samples have a stack, "
            f"and {1 - new_loss:.1%} of the new side's.",
            Phrase(
                "Record both in the same way, or choose a process that both could read with ",
                Arguments(process=...),
                ".",
            ),
            invalidates_totals=True,
        )


def fixed_cpu_total(sides: Sides, has_hot_spot: bool) -> Iterator[Notice]:
    """Report a thread that was always busy, so that only the recording's length set its total.

    If the work ended by itself, equal lengths do show equal cost. A loop on a timer ends by itself
    too, though, so the lengths are not trusted if a function has grown past the limit.
    """
    old, new = sides.old, sides.new
    if (new.has_work_ended and not has_hot_spot) or _is_one_recording(old, new):
        return
    if abs(new.duration_nanos - old.duration_nanos) >= _SAME_LENGTH_TOLERANCE * old.duration_nanos:
        return
    if busy := _busy_threads(new, sides.sample_type):
        yield Notice(
            "total-fixed",
            f"Both recordings are equally long, and {listed(busy)} was busy throughout, "
            "so the total could not grow.",
            Phrase(
                "Gate one function with ",
                Arguments(focus=...),
                ", or record a fixed amount of work until it ends.",
            ),
            invalidates_totals=True,
        )


def _is_one_recording(old: Profile, new: Profile) -> bool:
    times = {(side.time_nanos, side.duration_nanos) for side in (old, new)}
    return len(times) == 1 and old.samples() == new.samples()


def _busy_threads(profile: Profile, sample_type: str) -> list[str]:
    timebase = profile.period_type.name if profile.period_type else ""
    if sample_type not in (SAMPLE_COUNT.name, CPU_TIME.name, timebase):
        return []
    threads: Numbering[str] = Numbering()
    numbers = [threads[THREAD.title(labels)] for labels in profile.label_sets]
    thread_rows = np.array(numbers, np.int64)[profile.label_rows]
    if CPU_TIME in profile.sample_types:
        running = np.bincount(thread_rows, profile.column(CPU_TIME.name), len(threads)).tolist()
    elif "cycles" in timebase:
        running = _sampled_nanoseconds(profile, thread_rows, len(threads))
    else:
        return []
    # Far more than the whole time means several threads that the labels do not tell apart.
    return [
        f"the thread {name}" if name else "a thread"
        for name, nanoseconds in zip(threads, running, strict=True)
        if _BUSY_SHARE <= nanoseconds / profile.duration_nanos <= 2 - _BUSY_SHARE
    ]


def _sampled_nanoseconds(profile: Profile, thread_rows: Ints, count: int) -> list[float]:
    """Estimate how long each thread ran, from its samples and the usual time between two."""
    running = [0.0] * count
    if timeline := profile.timeline:
        for thread, rows in groups(thread_rows[timeline.rows]):
            if len(gaps := np.diff(np.sort(timeline.times[rows]))):
                running[thread] = 1e9 * float(np.minimum(gaps, 1.5 * np.median(gaps)).sum())
    return running


def _by_process(profile: Profile, sample_type: str | None = None) -> Counter[str]:
    """Add up a column by the name of each process. Those with no name share the empty one."""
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
    before, after, fix = (
        old.named_percent(),
        new.named_percent(),
        "Pass the symbols of both builds.",
    )
    shares = (
        f"{before:.0f}% of the old side's frames have a name and {after:.0f}% of the new side's"
    )
    if abs(after - before) >= _WIDE_COVERAGE_GAP:
        yield Notice(
            "coverage-differs", f"{shares}, so functions may only seem to come and go.", fix
        )
    elif max(before, after) < _HARDLY_NAMED_PERCENT:
        yield Notice("no-names", f"{shares}, so only whole libraries are compared.", fix)
