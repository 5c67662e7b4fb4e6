"""A base class for sequences that store their items as columns."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, TypeVar

_Item = TypeVar("_Item")


class LazySequence(Sequence[_Item]):
    """A list-like sequence whose items are built from columns on first access."""

    @abstractmethod
    def _make_objects(self) -> list[_Item]: ...

    @cached_property
    def _objects(self) -> list[_Item]:
        return self._make_objects()

    def __getitem__(self, row: Any) -> Any:
        return self._objects[row]

    def __iter__(self) -> Iterator[_Item]:
        return iter(self._objects)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, list | LazySequence) and self._objects == list(other)

    def __repr__(self) -> str:
        return repr(self._objects)
