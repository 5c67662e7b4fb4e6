"""Where the registers and stack copies of perf samples are, so that they can be read again.

perf writes each CPU's records in batches, so a sample may come before the maps that it needs.
"""

import tempfile
import weakref
from array import array
from typing import IO

import zstandard

from tracesym.base.errors import OutputError, cause_of

_IN_MEMORY_BYTES = 8 << 20


class RawStacks:
    """A stack from a compressed or split record is copied to a temporary file."""

    def __init__(self, recording: IO[bytes] | None) -> None:
        """With no `recording`, the stacks are only counted."""
        self.rows = array("q")
        """The row of each raw stack's sample."""
        self._recording = recording
        self._offsets, self._sizes, self._are_spilled = array("q"), array("q"), bytearray()
        self._spill = tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._spill.close)
        self._compressor = zstandard.ZstdCompressor(level=-1)
        self._decompressor = zstandard.ZstdDecompressor()

    def take(self, ranges: list[tuple[int, int, int]], data: bytes, offset: int | None) -> None:
        """Empty a SampleReader's list of ranges of `data`, which is at `offset` in the file."""
        for row, start, end in ranges:
            if offset is None and self._recording:
                start, end = self._spilled(data[start:end])
            self.rows.append(row)
            self._offsets.append((offset or 0) + start)
            self._sizes.append(end - start)
            self._are_spilled.append(offset is None)
        ranges.clear()

    def __getitem__(self, index: int) -> bytes:
        file = self._spill if self._are_spilled[index] else self._recording
        assert file
        file.seek(self._offsets[index])
        content = file.read(self._sizes[index])
        return self._decompressor.decompress(content) if file is self._spill else content

    def _spilled(self, raw: bytes) -> tuple[int, int]:
        try:
            start = self._spill.tell()
            return start, start + self._spill.write(self._compressor.compress(raw))
        except OSError as error:
            raise OutputError(f"cannot write a temporary file: {cause_of(error)}") from error
