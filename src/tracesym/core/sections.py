"""The bytes of an ELF section, fetched or decompressed only as far as they are needed."""

import mmap
from collections import deque
from collections.abc import Callable, Iterator
from typing import TypeAlias

from tracesym.base import limits
from tracesym.base.errors import MalformedError

Buffer: TypeAlias = bytes | bytearray | mmap.mmap
Decoder: TypeAlias = Callable[[Iterator[bytes]], Iterator[bytes]]

_INPUT_BYTES = 1 << 19
_OUTPUT_BYTES = 1 << 22
_PIECES_AHEAD = 6
# A smaller section is decompressed whole, which also verifies its checksum.
_STREAMED_FROM_BYTES = 16 << 20


class Section:
    """A stretch of a buffer. Reading past its end gives fewer bytes, like slicing."""

    def __init__(self, buffer: Buffer = b"", start: int = 0, size: int | None = None) -> None:
        self._buffer = buffer
        self._start = start
        self.size = len(buffer) if size is None else size

    def read(self, offset: int, size: int) -> bytes:
        start = self._start + offset
        return bytes(self._buffer[start : start + max(0, min(size, self.size - offset))])

    def view(self) -> tuple[Buffer, int]:
        """For reading here and there: a buffer with the whole section, and where it starts."""
        return self._buffer, self._start

    def string(self, offset: int) -> bytes:
        buffer, start = self.view()
        end = buffer.find(b"\0", start + offset, start + self.size)
        if end < 0:
            raise MalformedError(f"no string at offset {offset:#x}")
        return bytes(buffer[start + offset : end])

    def part(self, offset: int, size: int) -> "Section":
        buffer, start = self.view()
        return Section(buffer, start + offset, max(0, min(size, self.size - offset)))


class CompressedSection(Section):
    """While it is read in ascending order, a large one holds only the latest bytes."""

    def __init__(self, compressed: Callable[[], Iterator[bytes]], size: int, decoder: Decoder):
        if size > limits.SECTION_BYTES:
            message = f"a section expands past the limit of {limits.SECTION_BYTES >> 30} GiB"
            raise MalformedError(message)
        super().__init__(b"", 0, size)
        self._decode: Callable[[], Iterator[bytes]] = lambda: decoder(compressed())
        self._is_whole = False
        self._pieces = _read_ahead(self._decode())
        self._window = bytearray()
        self._window_start = 0

    def read(self, offset: int, size: int) -> bytes:
        if self._is_whole or offset < self._window_start or self.size < _STREAMED_FROM_BYTES:
            self.view()
            return super().read(offset, size)
        end = min(offset + size, self.size)
        while True:
            unwanted = min(offset - self._window_start, len(self._window))
            del self._window[:unwanted]
            self._window_start += unwanted
            if self._window_start + len(self._window) >= end:
                return bytes(memoryview(self._window)[: max(0, end - offset)])
            if (piece := next(self._pieces, None)) is None:
                raise MalformedError("a compressed section ends early")
            self._window += piece

    def view(self) -> tuple[Buffer, int]:
        if not self._is_whole:
            whole = bytearray()
            for piece in self._decode():
                whole += piece
                if len(whole) > self.size:
                    break
            if len(whole) != self.size:
                raise MalformedError("a compressed section is not of its stated size")
            self._buffer, self._is_whole, self._window = whole, True, bytearray()
        return self._buffer, 0


def _read_ahead(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """The decoders release the GIL, so a thread can decompress while the caller parses."""
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as thread:
        ahead = deque(thread.submit(next, pieces, None) for _ in range(_PIECES_AHEAD))
        while (piece := ahead.popleft().result()) is not None:
            ahead.append(thread.submit(next, pieces, None))
            yield piece


def pieces_of(read: Callable[[int, int], bytes], start: int, end: int) -> Iterator[bytes]:
    for offset in range(start, end, _INPUT_BYTES):
        yield read(offset, min(_INPUT_BYTES, end - offset))


def decode_zlib(pieces: Iterator[bytes]) -> Iterator[bytes]:
    from isal import isal_zlib

    decoder = isal_zlib.decompressobj()
    try:
        for piece in pieces:
            decoded = decoder.decompress(piece, _OUTPUT_BYTES)
            while decoded:
                yield decoded
                rest = decoder.unconsumed_tail
                decoded = b"" if decoder.eof else decoder.decompress(rest, _OUTPUT_BYTES)
    except isal_zlib.error as error:  # type: ignore[misc]  # Its stub is wrong.
        raise MalformedError(f"a compressed section: {error}") from error


def decode_zstd(pieces: Iterator[bytes]) -> Iterator[bytes]:
    import zstandard

    # Linkers compress a section in parallel, as several frames.
    decoder = zstandard.ZstdDecompressor().stream_reader(b"".join(pieces), read_across_frames=True)
    try:
        yield from iter(lambda: decoder.read(_OUTPUT_BYTES), b"")
    except zstandard.ZstdError as error:
        raise MalformedError(f"a compressed section: {error}") from error
