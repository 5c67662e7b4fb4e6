"""The profiles that a selection picks from a trace."""

from collections.abc import Callable
from functools import partial

from tracesym.analysis import heap_profiles, java_heap_profiles, sample_profiles
from tracesym.analysis.assembly import Assembler
from tracesym.analysis.selection import Plan, Selection
from tracesym.errors import UsageError
from tracesym.symbols.table import SymbolTable
from tracesym.trace.contents import Contents

_PLANNERS: dict[str, Callable[[Assembler, Selection], list[Plan]]] = {
    "heap": heap_profiles.plan,
    "cpu": partial(sample_profiles.plan, "cpu"),
    "java-heap": java_heap_profiles.plan,
    "event": partial(sample_profiles.plan, "event"),
}


def plan_profiles(contents: Contents, table: SymbolTable, selection: Selection) -> list[Plan]:
    """At least one plan, or an error that says what there is to choose from."""
    contents.require_profile()
    assembler = Assembler(contents, table, selection)
    plans, objections = [], []
    for kind in contents.kinds:
        if flag := selection.refuses(kind):
            objections.append(f"its {kind} profile does not go with that {flag}")
            continue
        try:
            plans += _PLANNERS[kind](assembler, selection)
        except UsageError as error:
            objections.insert(0, str(error))
    if not plans:
        raise UsageError(f"{contents.name}: {'; '.join(objections)}")
    return plans
