"""Messages that mention keyword arguments, which the command line prints as its own flags."""

from __future__ import annotations

import shlex
from collections.abc import Iterable

KERNEL_MARK = " [kernel]"
"""The suffix that marks a kernel function's name in human-readable output."""
_MOST_LISTED = 12
_FLAGS = {
    "annotations": "--no-annotations",
    "end": "--to",
    "kernel": "--no-kernel",
    "source_dirs": "--source-dir",
    "mappings": "--mapping",
    "start": "--from",
    "symbols": "-s",
}


class Arguments(dict[str, object]):
    """Keyword arguments to quote in a message. If a value is `...`, only its name is printed."""

    def __str__(self) -> str:
        return ", ".join(f"`{k}`" if v is ... else f"{k}={v!r}" for k, v in self.items())


class _LineBreak(str):
    __slots__ = ()


LINE_BREAK = _LineBreak("\n  ")
"""A marker that starts a new, indented line within a Phrase message."""


class Phrase(str):
    """A message that tracks the keyword arguments in it, so they can be printed as CLI flags."""

    parts: list[str | Arguments]

    def __new__(cls, *parts: str | Arguments) -> Phrase:
        phrase = super().__new__(cls, "".join(map(str, parts)))
        phrase.parts = list(parts)
        return phrase

    def __str__(self) -> str:
        return self


def on_one_line(text: str) -> str:
    return joined(" ", lines_of(text))


def lines_of(text: str) -> list[str]:
    """Split a message at its LINE_BREAK markers, ignoring newlines in names from an input file."""
    if not isinstance(text, Phrase):
        return [text]
    lines: list[str] = [""]
    for part in text.parts:
        if isinstance(part, _LineBreak):
            lines.append("")
        else:
            first, *others = lines_of(part) if isinstance(part, str) else [Phrase(part)]
            lines[-1:] = [Phrase(lines[-1], first), *others]
    return lines


def joined(separator: str, parts: Iterable[str | Arguments]) -> Phrase:
    return Phrase(*[piece for part in parts for piece in (separator, part)][1:])


def spelled(text: str) -> str:
    """Return a message with command-line flags in place of the keyword arguments it mentions."""
    if not isinstance(text, Phrase):
        return text
    return "".join(spelled(part) if isinstance(part, str) else _flags(part) for part in text.parts)


def _flags(arguments: Arguments) -> str:
    words = []
    for name, value in arguments.items():
        for each in value if isinstance(value, list) else [value]:
            words.append(_FLAGS.get(name, f"--{name.replace('_', '-')}"))
            if each is not ... and not isinstance(each, bool):
                words.append(str(each))
    return shlex.join(words)


def listed(names: Iterable[str]) -> str:
    """Join the distinct names for a message, or the first few if there are many."""
    unique = list(dict.fromkeys(names))
    more = len(unique) - _MOST_LISTED
    return ", ".join(unique[:_MOST_LISTED]) + (f" and {more} more" if more > 0 else "")


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
