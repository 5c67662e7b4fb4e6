"""The bytes of an ELF section, fetched or decompressed only as far as they are needed."""

import mmap
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future
from contextlib import suppress
from typing import TypeAlias

import numpy as np
import zstandard
from isal import igzip_lib
from numpy.typing import NDArray

from tracesym.base import limits
from tracesym.base.errors import MalformedError
from tracesym.base.threads import CallingThread, stop_if_abandoned, thread_pool
from tracesym.core.cursor import Buffer, Cursor

Decoder: TypeAlias = Callable[[Iterator[bytes]], Iterator[bytes]]

# Chunks are large, because a decompressing thread must wait for the GIL after each one.
_INPUT_BYTES = 1 << 20
_OUTPUT_BYTES = 2 << 20
_PIECES_AHEAD = 6
_PREFETCHED_FROM_BYTES = 1 << 19
# A section under this size is decompressed whole, which also verifies its checksum.
_STREAMED_FROM_BYTES = 16 << 20


class Section:
    """A byte range of a buffer. Reading past the end returns fewer bytes, as slicing does."""

    def __init__(self, buffer: Buffer = b"", start: int = 0, size: int | None = None) -> None:
        self._buffer = buffer
        self._start = start
        self.size = len(buffer) if size is None else size

    def prefetch(self, thread: Executor, stretches: Sequence[range] = ()) -> None:
        """Hint that the section will be read soon, so `thread` can decompress it in advance.

        If ascending `stretches` are given, reads will be in order and only within those ranges.
        """

    def read(self, offset: int, size: int) -> bytes:
        return bytes(self.window(offset, size))

    def window(self, offset: int, size: int) -> Buffer:
        """Return a range of the section, if possible without copying it."""
        start = self._start + min(offset, self.size)
        return memoryview(self._buffer)[start : start + max(0, min(size, self.size - offset))]

    def view(self) -> tuple[Buffer, int]:
        """Return a buffer that holds the whole section, and the section's offset in the buffer."""
        return self._buffer, self._start

    def cursor(self, offset: int) -> Cursor:
        """Return a cursor over the section from `offset` to the end."""
        if offset > self.size:
            raise MalformedError(f"the offset {offset:#x} lies past the end of a section")
        buffer, start = self.view()
        return Cursor(memoryview(buffer)[start + offset : start + self.size])

    def number(self, offset: int, size: int) -> int:
        buffer, start = self.view()
        if offset + size > self.size:
            raise MalformedError("a number is cut off")
        return int.from_bytes(buffer[start + offset : start + offset + size], "little")

    def table_size(self, offset: int) -> int:
        """Return the size of the DWARF unit or table at `offset`, including its length field."""
        cursor = Cursor(self.read(offset, 12))
        return cursor.initial_length()[0] + cursor.position

    def string(self, offset: int) -> bytes:
        if offset >= self.size:
            raise MalformedError(f"no string at offset {offset:#x}")
        return self.cursor(offset).string()

    def part(self, offset: int, size: int) -> "Section":
        buffer, start = self.view()
        return Section(buffer, start + offset, max(0, min(size, self.size - offset)))


class CompressedSection(Section):
    """A compressed section. If large and read in order, only its latest chunks stay in memory."""

    def __init__(self, compressed: Callable[[], Iterator[bytes]], size: int, decoder: Decoder):
        if size > limits.SECTION_BYTES:
            message = f"a section expands past the limit of {limits.SECTION_BYTES >> 30} GiB"
            raise MalformedError(message)
        super().__init__(b"", 0, size)
        self._decode: Callable[[], Iterator[bytes]] = lambda: decoder(compressed())
        self._is_whole = False
        self._coming: Future[memoryview] | None = None
        self._lock = threading.Lock()
        self._pieces: _ReadAhead | None = None
        self._window: deque[tuple[int, bytes]] = deque()
        """The most recently decompressed chunks of the section, each with its offset."""
        self._latest_offset = 0

    def window(self, offset: int, size: int) -> Buffer:
        is_in_order, self._latest_offset = offset >= self._latest_offset, offset
        if is_in_order and not self._is_whole and self.size >= _STREAMED_FROM_BYTES:
            end = min(offset + size, self.size)
            if len(content := self._streamed(offset, end)) >= end - offset:
                return content
        self.view()
        return super().window(offset, size)

    def _streamed(self, offset: int, end: int) -> Buffer:
        """Read a range while decompressing. The result is short if data was skipped or cut off."""
        self._pieces = self._pieces or _ReadAhead(self._decode(), [range(self.size)])
        window = self._window
        while True:
            while window and window[0][0] + len(window[0][1]) <= offset:
                window.popleft()
            if offset >= end or (window and window[-1][0] + len(window[-1][1]) >= end):
                break
            if not (piece := self._pieces.next())[1]:
                return b""
            window.append(piece)
        parts = [
            memoryview(content)[max(offset - start, 0) : end - start]
            for start, content in window
            if start < end
        ]
        return parts[0] if len(parts) == 1 else b"".join(parts)

    def prefetch(self, thread: Executor, stretches: Sequence[range] = ()) -> None:
        if stretches and self.size >= _STREAMED_FROM_BYTES:
            self._pieces = self._pieces or _ReadAhead(self._decode(), stretches)
        elif self.size >= _PREFETCHED_FROM_BYTES and not self._coming:
            self._coming = thread.submit(self._decode_whole)

    def view(self) -> tuple[Buffer, int]:
        with self._lock:  # The threads that walk units share the sections of addresses and ranges.
            if not self._is_whole:
                # The future also stores an error, so a damaged section is decompressed only once.
                self._coming = self._coming or CallingThread().submit(self._decode_whole)
                self._buffer = self._coming.result()
                self._is_whole, self._window, self._pieces = True, deque(), None
        return self._buffer, 0

    def _decode_whole(self) -> memoryview:
        whole, size = _pages(self.size), 0
        for piece in self._decode():
            if (size := size + len(piece)) > self.size:
                break
            # numpy copies without the GIL.
            whole[size - len(piece) : size] = np.frombuffer(piece, np.uint8)
        if size != self.size:
            raise MalformedError("a compressed section is not of its stated size")
        return whole.data


def _pages(size: int) -> NDArray[np.uint8]:
    """Return memory straight from the system. malloc would keep it for the thread once freed."""
    private = mmap.ACCESS_WRITE if sys.platform == "win32" else mmap.ACCESS_COPY
    try:
        pages = mmap.mmap(-1, max(size, 1), access=private)
    except OSError as error:
        raise MalformedError(
            f"a section's stated size, {size:,}, does not fit in memory"
        ) from error
    if sys.platform == "linux":
        with suppress(OSError):  # The kernel may have no huge pages, which fault less often.
            pages.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(pages, np.uint8, size)


class _ReadAhead:
    """Decompresses in a thread while the caller parses, since the decoders release the GIL."""

    def __init__(self, pieces: Iterator[bytes], stretches: Sequence[range]) -> None:
        self._pieces = _within(pieces, stretches)
        self._thread = thread_pool()
        self._coming = deque(self._ask() for _ in range(_PIECES_AHEAD))

    def next(self) -> tuple[int, bytes]:
        """Return the next decompressed chunk's offset and bytes. The bytes are empty at the end."""
        stop_if_abandoned()
        self._coming.append(self._ask())
        return self._coming.popleft().result()

    def _ask(self) -> Future[tuple[int, bytes]]:
        return self._thread.submit(next, self._pieces, (0, b""))


def _within(pieces: Iterator[bytes], stretches: Sequence[range]) -> Iterator[tuple[int, bytes]]:
    """Yield each chunk that overlaps one of `stretches`, with its offset. Stop after the last."""
    start, waiting = 0, deque(stretches)
    while waiting and (piece := next(pieces, b"")):
        if start + len(piece) > waiting[0].start:
            yield start, piece
        start += len(piece)
        while waiting and waiting[0].stop <= start:
            waiting.popleft()


def pieces_of(read: Callable[[int, int], bytes], start: int, end: int) -> Iterator[bytes]:
    for offset in range(start, end, _INPUT_BYTES):
        yield read(offset, min(_INPUT_BYTES, end - offset))


def decode_zlib(pieces: Iterator[bytes]) -> Iterator[bytes]:
    decoder = igzip_lib.IgzipDecompressor(igzip_lib.DECOMP_ZLIB)
    try:
        while not decoder.eof:
            piece = next(pieces, b"") if decoder.needs_input else b""
            if decoded := decoder.decompress(piece, _OUTPUT_BYTES):
                yield decoded
            elif not piece and decoder.needs_input:
                return
    except igzip_lib.IsalError as error:  # type: ignore[misc]  # isal's type stub is wrong.
        raise MalformedError(f"a compressed section: {error}") from error


def decode_zstd(pieces: Iterator[bytes]) -> Iterator[bytes]:
    # Linkers compress a section in parallel, as several frames.
    decoder = zstandard.ZstdDecompressor().stream_reader(b"".join(pieces), read_across_frames=True)
    try:
        yield from iter(lambda: decoder.read(_OUTPUT_BYTES), b"")
    except zstandard.ZstdError as error:
        raise MalformedError(f"a compressed section: {error}") from error
