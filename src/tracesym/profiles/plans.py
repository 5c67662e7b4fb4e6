"""Working out which profiles a trace yields for the user's selection, before building any."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from tracesym.base.errors import UsageError
from tracesym.base.phrases import LINE_BREAK, Arguments, Phrase, joined
from tracesym.model.kinds import Kind
from tracesym.model.notices import NO_EFFECT, Notice
from tracesym.model.profile import Profile
from tracesym.model.trace import require_stacks
from tracesym.profiles import heap, jank
from tracesym.profiles.draft import Draft, Plan
from tracesym.profiles.finish import finish
from tracesym.profiles.selection import Choices, check, misfit, unmatched_selectors, with_choices
from tracesym.symbols.table import SymbolTable

_KINDS_BY_CHOICE = {"dump": {Kind.HEAP, Kind.JAVA_HEAP}, "tree": {Kind.JAVA_HEAP}}


def plan_profiles(table: SymbolTable, choices: Choices) -> list[Plan]:
    """List the profiles that `choices` select. If none, raise a UsageError listing the options."""
    check(choices)
    kinds = [Kind.SLICES] if choices.get("kind") == Kind.SLICES else table.trace.kinds
    if not kinds:
        require_stacks(table.trace)
    plans: list[Plan] = []
    objections: list[str] = []
    frames = jank.selected_frames(table.trace, choices)
    is_smooth = bool(frames) and not any(frame.is_missed_by_app for frame in frames)
    for kind in kinds:
        if ruling := misfit(choices, kind):
            objections.append(Phrase("it holds a ", kind, " profile, which ", ruling, " rules out"))
            continue
        try:
            plans += _planner(kind)(table, choices | {"during": None} if is_smooth else choices)
        except UsageError as error:
            objections.insert(0, str(error))
    if not plans:
        raise UsageError.about(table.trace.name, joined("; ", objections))
    if frames:
        faults = list(jank.faults(table.trace, choices, frames))
        counted = partial(jank.with_frame_count, frames=frames, warnings=faults)
        plans = [it._replace(draft=partial(counted, it.draft)) for it in plans]
    owners = [labels for plan in plans for labels in plan.owners]
    notices = *unmatched_selectors(choices, owners), *_idle_choices(choices, plans)
    return [
        plan._replace(draft=partial(_annotated, plan.draft, notices, choices)) for plan in plans
    ]


def only_plan(table: SymbolTable, choices: Choices) -> Plan:
    if len(plans := plan_profiles(table, choices)) > 1:
        heading = f"holds {len(plans)} profiles; choose with:"
        options = joined(LINE_BREAK, [heading, *(plan.arguments for plan in plans)])
        raise UsageError.about(table.trace.name, options)
    return plans[0]


def only_profile(table: SymbolTable, choices: Choices) -> Profile:
    return finish(only_plan(table, choices).draft(), choices)


def _planner(kind: Kind) -> Callable[[SymbolTable, Choices], list[Plan]]:
    if kind is Kind.HEAP:
        return heap.plan
    if kind is Kind.JAVA_HEAP:
        from tracesym.profiles import java_heap

        return java_heap.plan
    if kind is Kind.SLICES:
        from tracesym.profiles import slices

        return slices.plan
    from tracesym.profiles import samples

    return partial(samples.plan, kind)


def _idle_choices(choices: Choices, plans: list[Plan]) -> Iterator[Notice]:
    kinds = {plan.arguments["kind"] for plan in plans}
    for key, its_kinds in _KINDS_BY_CHOICE.items():
        if choices.get(key) and kinds.isdisjoint(its_kinds):
            given = Arguments({key: choices.get(key)})
            yield Notice(NO_EFFECT, Phrase(given, " has no effect on this kind of profile."))


def _annotated(
    make_draft: Callable[[], Draft], notices: tuple[Notice, ...], choices: Choices
) -> Draft:
    profile, sites = make_draft()
    provenance = profile.provenance and with_choices(profile.provenance, choices)
    return Draft(replace(profile, notices=profile.notices + notices, provenance=provenance), sites)
