"""The profiles that a selection picks from a trace."""

from collections.abc import Callable
from functools import partial

from tracesym.base.errors import UsageError
from tracesym.model.trace import Trace, require_stacks
from tracesym.profiles import heap as heap_profiles
from tracesym.profiles import java_heap as java_heap_profiles
from tracesym.profiles import samples as sample_profiles
from tracesym.profiles.finish import Assembler
from tracesym.profiles.selection import Plan, Selection
from tracesym.symbols.table import SymbolTable

_PLANNERS: dict[str, Callable[[Assembler, Selection], list[Plan]]] = {
    "heap": heap_profiles.plan,
    "cpu": partial(sample_profiles.plan, "cpu"),
    "java-heap": java_heap_profiles.plan,
    "event": partial(sample_profiles.plan, "event"),
}


def plan_profiles(trace: Trace, table: SymbolTable, selection: Selection) -> list[Plan]:
    """At least one plan, or an error that says what there is to choose from."""
    require_stacks(trace)
    assembler = Assembler(trace, table, selection)
    plans, objections = [], []
    for kind in trace.kinds:
        if flag := selection.refuses(kind):
            objections.append(f"its {kind} profile does not go with that {flag}")
            continue
        try:
            plans += _PLANNERS[kind](assembler, selection)
        except UsageError as error:
            objections.insert(0, str(error))
    if not plans:
        raise UsageError.about(trace.name, f"{'; '.join(objections)}")
    return plans
