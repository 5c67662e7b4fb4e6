"""Turning the bytes of a text file into text.

A file is UTF-8, unless a byte order mark says that it is UTF-16, which PowerShell's `>` writes.
"""

import io
from collections.abc import Iterable, Iterator

import webencodings


def decoded(content: bytes, errors: str = "replace") -> str:
    text: str = webencodings.decode(content, "utf-8", errors)[0]
    return text


def whole_lines(pieces: Iterable[bytes]) -> Iterator[str]:
    """Yield the text of a file that is read piece by piece, in runs of lines that end in `\\n`."""
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    unfinished: list[str] = []
    for piece in webencodings.iter_decode(pieces, "utf-8", "replace")[0]:
        text = newlines.decode(piece)
        if end := text.rfind("\n") + 1:
            yield "".join([*unfinished, text[:end]])
            unfinished.clear()
        unfinished.append(text[end:])
    if last := "".join(unfinished):
        yield last + "\n"


def decoded_lines(pieces: Iterable[bytes]) -> Iterator[str]:
    """Yield the lines of a file that is read piece by piece, without their line endings."""
    for text in whole_lines(pieces):
        yield from text[:-1].split("\n")


def as_utf8(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """Yield a file's pieces as UTF-8. If the file is UTF-8 already, invalid bytes are kept."""
    for text in webencodings.iter_decode(pieces, "utf-8", "surrogateescape")[0]:
        yield text.encode(errors="surrogateescape")
