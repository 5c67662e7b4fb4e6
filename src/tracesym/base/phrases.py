"""Messages that mention arguments, which the command line spells as its flags."""

from __future__ import annotations

import re
from collections.abc import Iterable

KERNEL_MARK = " [kernel]"
"""After a name, in text for people."""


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
