"""What a shrinker did to a Java program's names."""

from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

UNKNOWN_PACKAGE = "unknown"
"""For a map whose package the trace does not tell. Perfetto ignores a map that has none."""


class Method(NamedTuple):
    """One line of a map: the original method behind some lines of an obfuscated one."""

    name: str
    """With its class."""
    first: int | None = None
    """With `last`, the obfuscated lines. None is open."""
    last: int | None = None
    source_first: int | None = None
    """None means that lines kept their numbers."""
    source_last: int | None = None
    file: str = ""
    is_synthesized: bool = False
    is_outline: bool = False
    outline_positions: dict[int, int] | None = None
    """For a call of an outline: the caller's obfuscated line, by the outline's."""
    parameters: str = ""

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
    """Members are by obfuscated name. A method's entries are in the map's order."""

    original: str
    file: str = ""
    fields: dict[str, str] = field(default_factory=dict)
    methods: dict[str, list[Method]] = field(default_factory=dict)


Renames: TypeAlias = dict[str, RenamedClass]
"""By obfuscated name."""


def qualified(original_class: str, member: str) -> str:
    """A member that came from another class names it already."""
    return member if "." in member else f"{original_class}.{member}"
