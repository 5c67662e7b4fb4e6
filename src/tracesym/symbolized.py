"""Symbolizing a trace, and what can be made of the result."""

from collections.abc import Iterator
from typing import Unpack

from tracesym.base.errors import UsageError
from tracesym.base.files import Destination
from tracesym.model.lookups import Symbolizer
from tracesym.model.profile import Profile
from tracesym.model.trace import Trace
from tracesym.outputs.perfetto.append import PacketKinds, write_symbolized
from tracesym.profiles.plans import plan_profiles
from tracesym.profiles.selection import Choices, Plan, Selection
from tracesym.symbols.coverage import Coverage
from tracesym.symbols.session import SymbolOptions, Symbols
from tracesym.symbols.table import SymbolTable


class Symbolized:
    """A trace with its symbol table. `symbolize` makes one."""

    def __init__(self, trace: Trace, table: SymbolTable) -> None:
        self.trace = trace
        self.table = table

    @property
    def coverage(self) -> Coverage:
        return self.table.coverage

    def write(
        self,
        destination: Destination,
        *,
        packets: PacketKinds = "both",
        symbols_only: bool = False,
        bundle: bool = False,
    ) -> None:
        """Write the trace, unwrapped, and after it the symbols that it does not hold yet.

        A path is written atomically, and may be the trace's own. A trace from an archive is
        always written as a bundle: a tar of the trace and its ModuleSymbols.
        """
        write_symbolized(self.trace, self.table, destination, packets, symbols_only, bundle)

    def profiles(self, **choices: Unpack[Choices]) -> Iterator[Profile]:
        """Each selected profile, made when it is reached. There is at least one."""
        return (plan.make() for plan in self._plans(choices))

    def profile(self, **choices: Unpack[Choices]) -> Profile:
        """The one selected profile. If there are several, a UsageError says how to choose."""
        plans = self._plans(choices)
        if len(plans) > 1:
            flags = "".join(f"\n  {plan.flags}" for plan in plans)
            raise UsageError.about(
                self.trace.name, f"holds {len(plans)} profiles; choose with:{flags}"
            )
        return plans[0].make()

    def heap(self, **choices: Unpack[Choices]) -> Profile:
        """`profile(kind="heap")`: by default, the last dump of every process."""
        choices["kind"] = "heap"
        return self.profile(**choices)

    def _plans(self, choices: Choices) -> list[Plan]:
        return plan_profiles(self.trace, self.table, Selection(**choices))


def symbolize(
    trace: Trace,
    symbols: Symbols = (),
    *,
    symbolizer: Symbolizer | str = "builtin",
    **options: Unpack[SymbolOptions],
) -> Symbolized:
    """Name a trace's frames from `symbols`: files, archives, folders or sources.

    Files match by build id. Nothing else is searched, and nothing is downloaded or cached, unless
    an option asks for it. A library with no file is no error: see `coverage`.
    """
    return Symbolized(trace, SymbolTable(trace, symbolizer, symbols, **options))
