"""Giving each distinct value a number."""

from collections.abc import Hashable, Iterable
from typing import TypeVar

_Value = TypeVar("_Value", bound=Hashable)


class Numbering(dict[_Value, int]):
    """`numbering[value]` is the value's number, and a new value gets the next one.

    `in_order` lists the values by their numbers. The `initial` values must be distinct.
    """

    def __init__(self, initial: Iterable[_Value] = (), *, first: int = 0) -> None:
        self.in_order, self._first = list(initial), first
        super().__init__({value: number for number, value in enumerate(self.in_order, first)})

    def __missing__(self, value: _Value) -> int:
        self.in_order.append(value)
        number = self[value] = self._first + len(self)
        return number
