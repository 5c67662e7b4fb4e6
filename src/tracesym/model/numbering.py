"""Giving each distinct value a number."""

from collections.abc import Hashable, Iterable
from typing import TypeVar

Value = TypeVar("Value", bound=Hashable)


class Numbering(dict[Value, int]):
    """`numbering[value]` is the value's number; new values get the next one."""

    def __init__(self, first: int = 0) -> None:
        self._first = first

    def __missing__(self, value: Value) -> int:
        number = self[value] = self._first + len(self)
        return number


class Catalogue(dict[Value, int]):
    """A numbering from 0 that also gives each number's value, as `listed[number]`."""

    def __init__(self, first_values: Iterable[Value] = ()) -> None:
        self.listed = list(first_values)
        super().__init__({value: number for number, value in enumerate(self.listed)})

    def __missing__(self, value: Value) -> int:
        self.listed.append(value)
        number = self[value] = len(self)
        return number
