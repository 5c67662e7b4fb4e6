"""The kinds of profile."""

from enum import StrEnum


class Kind(StrEnum):
    """The kind of data that a profile measures. Each member compares equal to its string value."""

    HEAP = "heap"
    CPU = "cpu"
    JAVA_HEAP = "java-heap"
    EVENT = "event"
    SLICES = "slices"

    def __repr__(self) -> str:
        return repr(self.value)
