"""A comparison of two profiles. It matches functions by name, so the builds may differ."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracesym.base.errors import UsageError
from tracesym.base.phrases import Arguments, Phrase
from tracesym.base.units import amount, parse_amount
from tracesym.core.ragged import distinct, picked
from tracesym.model.frames import Line
from tracesym.model.kinds import Kind
from tracesym.model.labels import process_name
from tracesym.model.notices import FILTER_UNMATCHED, Notice
from tracesym.model.profile import (
    JAVA_HEAP_PATH,
    SAMPLE_COUNT,
    SLICES_PATH,
    Location,
    Profile,
    ProfileMapping,
    ValueType,
    require_profile,
)
from tracesym.model.recordings import OFF_CPU
from tracesym.objects.demangle import without_build_details
from tracesym.profiles.sum import ProfileSum
from tracesym.reports.comparability import (
    Sides,
    comparison_notices,
    fixed_cpu_total,
    missing_processes,
    next_to_no_work,
    unequal_losses,
    unexplained_startup,
    unfinished_slices,
    unlike_methods,
    unmeasured_waits,
)
from tracesym.reports.gate import Gate, Judged, decide
from tracesym.reports.grouping import function_of, group, kernel_functions
from tracesym.reports.runtime_frames import as_reported

_DEVIATIONS = 2
_LARGEST_GROWTH_PUT_DOWN_TO_NOISE = 0.25
_TOO_FEW_SAMPLES = Notice(
    "too-few-samples",
    "The total grew by over a quarter, but there are too few samples to tell that from noise.",
    "Sample more often, or record for longer.",
    invalidates_totals=True,
)
_MATCH_ON_BOTH = (
    "The filter matches in only one recording. Pass the symbols of both builds, give a pattern "
    "that matches in both, or record the baseline again."
)
_PATHS: dict[Kind | None, str] = {Kind.JAVA_HEAP: JAVA_HEAP_PATH, Kind.SLICES: SLICES_PATH}
_ROOT_MARK = re.compile(r" \[ROOT_[A-Z_]+\]$")


class Change(NamedTuple):
    """How the cost of one function, or the total cost, differs between two profiles.

    name: the function's name, without the parts that change from build to build.
    old, new: the function's own cost in each profile.
    old_total, new_total: the function's cost in each profile, including its callees.
    is_noise: whether sampling alone would often make `old` and `new` differ this much.
    """

    name: str
    old: int
    new: int
    old_total: int
    new_total: int
    is_noise: bool

    @property
    def change(self) -> int:
        """The change in the function's cost, excluding its callees: `new` minus `old`."""
        return self.new - self.old


@dataclass(frozen=True)
class Diff:
    """What changed between two profiles.

    sample_type, total: the sample type that was compared, and how its sum changed.
    rows: every function in either profile, the largest change first.
    notices: anything that makes the two profiles hard to compare.
    faults: the problems with each of the two recordings.
    gate: whether the total's growth is within `max_increase`, or None if no limit was given.
    """

    sample_type: ValueType
    total: Change
    rows: tuple[Change, ...]
    notices: tuple[Notice, ...]
    _sides: tuple[Profile, Profile] = field(repr=False, compare=False)
    faults: tuple[Notice, ...] = ()
    gate: Gate | None = None

    @property
    def summary(self) -> str:
        """A sentence that says how the total cost changed from the old profile to the new."""
        return headline(self.sample_type, self.total)

    @property
    def kernel_functions(self) -> set[str]:
        """The names of the kernel functions among the compared functions."""
        names = kernel_functions(self._sides[0]) | kernel_functions(self._sides[1])
        return set(map(without_build_details, names))

    def profile(self) -> Profile:
        """Return the new profile minus the old profile, with callstacks matched by function."""
        old, new = self._sides
        common = [column for column in new.sample_types if column in old.sample_types]
        difference = ProfileSum()
        for side, sign in zip(self._sides, (-1, 1), strict=True):
            keys, stacks = group(side, stable_name)
            values = sign * np.column_stack([side.column(column.name) for column in common])
            mapping = ProfileMapping(_PATHS.get(side.kind, "[functions]"), has_functions=True)
            difference.add(
                Profile(
                    name="diff",
                    kind=side.kind,
                    sample_types=tuple(common),
                    mappings=[mapping],
                    locations=[Location(mapping, 0, (Line(name),)) for name in keys],
                    stacks=stacks,
                    values=values,
                    label_sets=[()],
                    label_rows=np.zeros(len(values), np.int32),
                    period_type=side.period_type,
                    period=side.period,
                )
            )
        default = self.sample_type.name
        whole = replace(difference.profile(), default_sample_type=default, notices=self.faults)
        return whole.take(np.flatnonzero(whole.values.any(axis=1)))


def diff(
    old: Profile,
    new: Profile,
    *,
    sample_type: str | None = None,
    charge_callers: bool = True,
    max_increase: str | int | None = None,
    runtime_frames: bool = False,
) -> Diff:
    """Compare two profiles in one sample type, by default the new profile's default type.

    `max_increase` limits the growth of the total: `5%`, `2MB`, or a number in the type's unit.
    `charge_callers` and `runtime_frames` have the same meanings as in `top`.
    """
    require_profile(old)
    require_profile(new)
    old, new = as_reported(old, runtime_frames), as_reported(new, runtime_frames)
    if old.sample_types != new.sample_types or old.kind is not new.kind:
        old, new = _in_our_terms(old), _in_our_terms(new)
    chosen = new.sample_type(sample_type)
    if sample_type is None and old.sample_types == (SAMPLE_COUNT,) and new.kind is Kind.CPU:
        chosen = SAMPLE_COUNT  # traceconv's CPU profiles have no other column.
    if chosen not in old.sample_types:
        held = ", ".join(f"{name} in {unit}" for name, unit in old.sample_types)
        wanted = f"{chosen.name} in {chosen.unit}"
        raise UsageError(f"the profiles differ in kind: the new has {wanted}, the old {held}")
    before, old_whole = _by_function(old, chosen.name, charge_callers)
    after, new_whole = _by_function(new, chosen.name, charge_callers)
    names = before | after
    rows = [_change(name, before.get(name, _NOTHING), after.get(name, _NOTHING)) for name in names]
    rows.sort(key=lambda c: (-abs(c.change), -abs(c.new_total - c.old_total), -c.new, c.name))
    total = _change("total", old_whole, new_whole)
    notices = comparison_notices(old, new)
    found = Diff(chosen, total, tuple(rows), notices, (old, new), _faults(old, new))
    if max_increase is None:
        return found
    noise = _DEVIATIONS * math.sqrt(old_whole.variance + new_whole.variance)
    gate, doubts = _gate(str(max_increase), found, old, new, noise)
    return replace(found, gate=gate, notices=notices + doubts)


def headline(sample_type: ValueType, total: Change) -> str:
    name, unit = sample_type
    if not total.change:
        return f"{name} is unchanged, at {amount(total.new, unit)}"
    percent = f", {100 * total.change / abs(total.old):+.1f}%" if total.old else ""
    noise = ", within sampling noise" if total.is_noise else ""
    change = amount(total.change, unit, is_change=True) + percent + noise
    return f"{name} went from {amount(total.old, unit)} to {amount(total.new, unit)} ({change})"


def _gate(
    threshold: str, found: Diff, old: Profile, new: Profile, noise: float
) -> tuple[Gate, tuple[Notice, ...]]:
    """Decide if the total grew past `threshold`. Also return reasons to doubt the comparison."""
    column, total = found.sample_type, found.total
    limit = _allowed_growth(threshold, column, total.old)
    sides = Sides(old, new, column.name, allowed=max(limit, noise))
    is_exceeded = total.change > sides.allowed
    unlike = *unlike_methods(sides), *missing_processes(sides), *unequal_losses(sides)
    unlike += *unfinished_slices(sides), *unmeasured_waits(sides)
    if not is_exceeded:
        unlike += (*unexplained_startup(sides, partial(_allowed_growth, threshold, column)),)
        has_hot_spot = any(row.change > sides.allowed and not row.is_noise for row in found.rows)
        unlike += *next_to_no_work(sides), *fixed_cpu_total(sides, has_hot_spot)
        if total.change > max(limit, _LARGEST_GROWTH_PUT_DOWN_TO_NOISE * abs(total.old)):
            unlike += (_TOO_FEW_SAMPLES,)
    finding = found.summary + (f", which is more than {threshold}" if is_exceeded else "")
    # Growth does not prove a failure if a recording is broken, or if the two are not comparable.
    notices = found.faults + unlike
    has_failed = is_exceeded and not any(notice.invalidates_totals for notice in notices)
    return decide(threshold, finding, _judged(new), has_failed, notices), unlike


def _allowed_growth(threshold: str, sample_type: ValueType, old_total: int) -> float:
    name, unit = sample_type
    if threshold.endswith("%") and (percent := parse_amount(threshold[:-1], "")) is not None:
        return abs(old_total) * percent / 100
    if (allowed := parse_amount(threshold, unit)) is None:
        given = Arguments(max_increase=threshold)
        raise UsageError(Phrase(given, f" is not a percentage or an amount of {name}, in {unit}"))
    return allowed


def _faults(old: Profile, new: Profile) -> tuple[Notice, ...]:
    """Return both profiles' warnings, once each. A filter that matches nothing blocks a CI pass."""
    faults = []
    for notice in dict.fromkeys(old.notices + new.notices):
        side = "the new recording" if notice in new.notices else "the old recording"
        if notice in new.notices and notice in old.notices:
            side = "both recordings"
        if notice.code == FILTER_UNMATCHED:
            fix = notice.fix if side == "both recordings" else _MATCH_ON_BOTH
            notice = notice._replace(fix=fix, invalidates_totals=True)
        faults.append(notice.with_prefix(f"In {side}: "))
    return tuple(faults)


def _judged(profile: Profile) -> Iterator[Judged]:
    owners = list(zip(profile.label_sets, profile.labelled("heap"), strict=True))
    # A process that did not change, or that missed no frame, has no samples, but it was judged.
    made = profile.provenance
    if not (made and (made.is_difference or (made.frame_count and not len(profile.stacks)))):
        owners = picked(owners, distinct(profile.label_rows))
    elif made.frame_count and not owners:  # A pprof file stores labels only on samples.
        owners = [((), None)]
    for labels, heap in owners:
        yield Judged(process_name(labels), profile.kind, str(heap or ""))


def _in_our_terms(profile: Profile) -> Profile:
    types = tuple(map(profile.meaning_of, profile.sample_types))
    default = profile.meaning_of(profile.sample_type())
    return replace(profile, sample_types=types, default_sample_type=default.name)


def stable_name(location: Location, line: Line | None) -> str:
    """Return a frame's function name without build-specific parts or a `[ROOT_...]` suffix."""
    return _ROOT_MARK.sub("", without_build_details(function_of(location, line)))


class _Figures(NamedTuple):
    own: int
    total: int
    variance: float


_NOTHING = _Figures(0, 0, 0)


def _by_function(
    profile: Profile, sample_type: str, charge_callers: bool
) -> tuple[dict[str, _Figures], _Figures]:
    profile = profile.take(np.flatnonzero(profile.column(sample_type)))
    grouped = group(profile, stable_name, charge_callers)
    variances = sampling_variances(profile, sample_type)
    own, total = grouped.own(values := profile.column(sample_type)), grouped.total(values)
    figures = map(_Figures, own.tolist(), total.tolist(), grouped.own(variances).tolist())
    whole = _Figures(profile.total(sample_type), profile.total(sample_type), float(variances.sum()))
    named = zip(grouped.keys, figures, strict=True)
    return {name: figure for name, figure in named if figure.own or figure.total}, whole


def _change(name: str, old: _Figures, new: _Figures) -> Change:
    is_noise = 0 < abs(new.own - old.own) <= _DEVIATIONS * math.sqrt(old.variance + new.variance)
    return Change(name, old.own, new.own, old.total, new.total, is_noise)


def sampling_variances(profile: Profile, sample_type: str) -> NDArray[np.float64]:
    """Estimate each callstack's variance: n Poisson samples of weight w have variance n w^2."""
    values: NDArray[np.float64] = np.abs(profile.column(sample_type)).astype(float)
    names = [column.name for column in profile.sample_types]
    if profile.kind is Kind.HEAP:
        scope = sample_type.partition("_")[0]
        if profile.period <= 1 or not {f"{scope}_objects", f"{scope}_space"} <= set(names):
            return values * 0
        counts, sizes = (np.abs(profile.column(f"{scope}_{what}")) for what in ("objects", "space"))
        # An allocation as large as the sampling interval is always recorded, at its true size.
        is_sampled = sizes < 2 * profile.period * np.maximum(counts, 1)
        worth: NDArray[np.float64] | int = profile.period
        if not sample_type.endswith("space"):  # Go scales its counts up, and heapprofd does not.
            worth = np.maximum(counts / np.maximum(sizes / profile.period, 1), 1)
        return np.where(is_sampled, values * worth, 0)
    # Off-CPU time is measured at every switch, and so has no sampling noise.
    if profile.kind is not Kind.CPU or "samples" not in names or sample_type == OFF_CPU.name:
        return values * 0
    values *= values / np.maximum(np.abs(profile.column("samples")), 1)
    return values
