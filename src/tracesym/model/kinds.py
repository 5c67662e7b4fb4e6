"""The kinds of profile."""

from enum import StrEnum


class Kind(StrEnum):
    """What a profile is of. Each is equal to its text."""

    HEAP = "heap"
    CPU = "cpu"
    JAVA_HEAP = "java-heap"
    EVENT = "event"

    def __repr__(self) -> str:
        return repr(self.value)
