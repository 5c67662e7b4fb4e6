"""Finding the DWARF unit that holds each requested address."""

from collections.abc import Iterator
from itertools import pairwise

from tracesym.base.errors import MalformedError
from tracesym.core.dwarf.addresses import Addresses
from tracesym.core.dwarf.ranges import Ranges, listed_units
from tracesym.core.dwarf.units import Unit, Units


class Routes:
    """Assigns each address to the first unit that covers it, preferring `.debug_aranges`."""

    def __init__(self, units: Units, addresses: Addresses) -> None:
        self._units = units
        self._addresses = addresses
        self.unrouted = set(range(addresses.count))
        """The indexes of the addresses that have no unit yet."""
        self.damage = ""
        """A description of any damage that may have hidden the unit of an unrouted address."""
        self._listed = self._from_aranges()

    def __iter__(self) -> Iterator[tuple[int, list[int]]]:
        """Yield the offset of each unit that has addresses, with the indexes of those addresses."""
        if not self._units.section("info").size and self._units.section("abbrev").size:
            self.damage = "damaged: it has DWARF but no .debug_info"
        for offset, indexes in self._all():
            if indexes:
                yield offset, sorted(indexes)

    def wanted_stretches(self) -> list[range]:
        """Return the byte ranges of `.debug_info` that the lookup needs.

        A unit's range extends to the start of the next unit that `.debug_aranges` lists.
        """
        size = self._units.section("info").size
        if self.unrouted:
            return [range(size)]
        bounds = pairwise([*sorted(self._listed), size])
        return [range(start, end) for start, end in bounds if self._listed[start]]

    def _from_aranges(self) -> dict[int, list[int]]:
        try:
            listed = listed_units(self._units.section("aranges").cursor(0), self._addresses)
        except MalformedError:
            return {}  # `.debug_aranges` is only an index, so the lookup can do without it.
        routes: dict[int, list[int]] = {}
        for offset, indexes in sorted(listed):
            routes.setdefault(offset, []).extend(self._take(indexes))
        return routes

    def _all(self) -> Iterator[tuple[int, list[int]]]:
        """While addresses are unrouted, scan the units in order, since clang writes no index."""
        try:
            for offset in self._units.offsets() if self.unrouted else ():
                if offset in self._listed:
                    yield offset, self._listed.pop(offset)
                elif self.unrouted:
                    yield offset, self._take(self._covered_by(offset))
                else:
                    break
        except MalformedError as error:
            self.damage = f"damaged: the list of DWARF units: {error}"
        yield from sorted(self._listed.items())

    def _covered_by(self, offset: int) -> list[int]:
        try:
            unit = Unit(self._units, offset)
            return Ranges(unit, self._addresses).covered(unit.root)
        except MalformedError as error:
            self.damage = unit_damage(offset, error)
            return []

    def _take(self, indexes: list[int]) -> list[int]:
        """Of these address indexes, reserve and return the ones that no DWARF unit has yet."""
        taken = self.unrouted.intersection(indexes)
        self.unrouted -= taken
        return list(taken)


def unit_damage(offset: int, error: MalformedError) -> str:
    return f"damaged: the DWARF unit at {offset:#x}: {error}"
