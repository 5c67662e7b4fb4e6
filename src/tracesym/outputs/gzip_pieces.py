"""Writing one gzip stream whose pieces are made and compressed on several threads (RFC 1952).

isal compresses faster than zlib-ng, but now and then gives other bytes for the same content.
"""

import struct
from collections.abc import Callable, Iterable
from typing import IO

from zlib_ng import zlib_ng

from tracesym.base import threads

_HEADER = b"\x1f\x8b\x08" + bytes(6) + b"\xff"
"""A gzip header with no name and no time, so that equal content gives equal bytes."""
_EMPTY_LAST_BLOCK = b"\x03\x00"
_LEVEL, _NO_ZLIB_HEADER = 2, -15
_PIECES_AHEAD = 32


def write_gzip(pieces: Iterable[Callable[[], bytes]], stream: IO[bytes]) -> None:
    stream.write(_HEADER)
    checksum = size = 0
    with threads.running(_PIECES_AHEAD) as pool:
        futures = (pool.submit(_compressed, piece) for piece in pieces)
        for compressed, its_checksum, its_size in threads.in_order(futures, _PIECES_AHEAD):
            stream.write(compressed)
            checksum = zlib_ng.crc32_combine(checksum, its_checksum, its_size)
            size += its_size
    stream.write(_EMPTY_LAST_BLOCK + struct.pack("<II", checksum, size % 2**32))


def _compressed(make_piece: Callable[[], bytes]) -> tuple[bytes, int, int]:
    """Return a piece's compressed bytes, and the CRC-32 and size of its content."""
    content, compressor = make_piece(), zlib_ng.compressobj(_LEVEL, wbits=_NO_ZLIB_HEADER)
    # The flush ends the piece at a byte boundary, so that the next piece can follow it.
    compressed = compressor.compress(content) + compressor.flush(zlib_ng.Z_SYNC_FLUSH)
    return compressed, zlib_ng.crc32(content), len(content)
