"""Encoding each distinct line once, since most frames share their inlined callers."""

from collections.abc import Callable
from functools import cache

from tracesym.model.frames import Line, Lines


def encoded_once(encode: Callable[[Line], bytes]) -> Callable[[Lines], bytes]:
    """A function that joins the encodings of lines. Those must outlive it."""
    encode = cache(encode)
    by_identity: dict[int, bytes] = {}  # Hashing them would cost as much as joining them.

    def encoded(lines: Lines) -> bytes:
        if (joined := by_identity.get(id(lines))) is None:
            joined = by_identity[id(lines)] = b"".join(map(encode, lines))
        return joined

    return encoded
