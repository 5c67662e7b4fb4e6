"""The renamings that R8 or ProGuard applied to a Java program."""

from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

UNKNOWN_PACKAGE = "unknown"
"""The placeholder for a map's unknown package. Perfetto ignores a map with no package name."""


class Method(NamedTuple):
    """One line of an R8 map: the original method behind a line range of an obfuscated method."""

    name: str
    """The original method's name, qualified with its class."""
    first: int | None = None
    """`first` and `last` bound the obfuscated line range. None leaves that end open."""
    last: int | None = None
    source_first: int | None = None
    """The first original line number, or None if the lines kept their numbers."""
    source_last: int | None = None
    file: str = ""
    is_synthesized: bool = False
    is_outline: bool = False
    outline_positions: dict[int, int] | None = None
    """At a call to an R8 outline, this maps each outline line to the caller's obfuscated line."""
    signature: tuple[str, ...] = ()
    """The original method's return type, and then the types of its parameters."""
    removals: tuple[tuple[str, int], ...] = ()
    """Pairs of an exception class and how many inlined frames to drop when that class is thrown."""

    @property
    def has_range(self) -> bool:
        return self.first is not None or self.last is not None

    def covers(self, line: int) -> bool:
        return (self.first or 0) <= line and (self.last is None or line <= self.last)

    def source_line(self, line: int) -> int:
        if self.source_first is None:
            return line
        if self.first is None or self.source_last in (None, self.source_first):
            return self.source_first
        return self.source_first + line - self.first


@dataclass
class RenamedClass:
    """A class's original names. Members are keyed by obfuscated name, with entries in map order."""

    original: str
    file: str = ""
    fields: dict[str, str] = field(default_factory=dict)
    methods: dict[str, list[Method]] = field(default_factory=dict)


Renames: TypeAlias = dict[str, RenamedClass]
"""Renamed classes, keyed by obfuscated class name."""


def qualified(original_class: str, member: str) -> str:
    """Return `Class.member`. A member that came from another class is already qualified."""
    return member if "." in member else f"{original_class}.{member}"
