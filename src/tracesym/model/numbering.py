"""Giving each distinct value a number."""

from collections.abc import Hashable
from typing import TypeVar

Value = TypeVar("Value", bound=Hashable)


class Numbering(dict[Value, int]):
    """`numbering[value]` is the value's number; new values get the next one."""

    def __init__(self, first: int = 0) -> None:
        self._first = first

    def __missing__(self, value: Value) -> int:
        number = self[value] = self._first + len(self)
        return number
