"""Giving each distinct value a number."""

from collections.abc import Hashable, Iterable
from typing import TypeVar

_Value = TypeVar("_Value", bound=Hashable)


class Numbering(dict[_Value, int]):
    """A dict that numbers its keys: looking up a new key gives it the next number.

    `in_order` lists the keys by their numbers. The `initial` keys must be distinct.
    """

    def __init__(self, initial: Iterable[_Value] = (), *, first: int = 0) -> None:
        self.in_order, self._first = list(initial), first
        super().__init__({value: number for number, value in enumerate(self.in_order, first)})

    def __missing__(self, value: _Value) -> int:
        self.in_order.append(value)
        number = self[value] = self._first + len(self)
        return number
