"""The profiles that a selection picks from a trace."""

from tracesym.analysis import heap_profiles
from tracesym.analysis.assembly import Assembler
from tracesym.analysis.selection import Plan, Selection
from tracesym.errors import UsageError
from tracesym.symbols.table import SymbolTable
from tracesym.trace.trace import Contents


def plan_profiles(contents: Contents, table: SymbolTable, selection: Selection) -> list[Plan]:
    """At least one plan, or an error that says what there is to choose from."""
    contents.require_profile()
    assembler = Assembler(contents, table, selection.names == "short")
    try:
        return heap_profiles.plan(assembler, selection)
    except UsageError as error:
        raise UsageError(f"{contents.name}: {error}") from None
