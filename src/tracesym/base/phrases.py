"""Messages that mention arguments, which the command line spells as its flags."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterable

KERNEL_MARK = " [kernel]"
"""After a name, in text for people."""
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
    """Keyword arguments, as a message mentions them. `...` stands for any value."""

    def __str__(self) -> str:
        return ", ".join(f"`{k}`" if v is ... else f"{k}={v!r}" for k, v in self.items())


class Phrase(str):
    """Text that remembers which of its parts are arguments."""

    parts: list[str | Arguments]

    def __new__(cls, *parts: str | Arguments) -> Phrase:
        phrase = super().__new__(cls, "".join(map(str, parts)))
        phrase.parts = list(parts)
        return phrase

    def __str__(self) -> str:
        return self


def on_one_line(text: str) -> str:
    if not isinstance(text, Phrase):
        return re.sub(r"\n *", " ", text)
    return Phrase(*(on_one_line(part) if isinstance(part, str) else part for part in text.parts))


def joined(separator: str, parts: Iterable[str | Arguments]) -> Phrase:
    return Phrase(*[piece for part in parts for piece in (separator, part)][1:])


def spelled(text: str) -> str:
    """The library's words, with the flags in place of its arguments."""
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
