"""Splitting a stream into packets, and expanding the compressed ones."""

import io
import zlib
from collections.abc import Iterator, Sequence

from google.protobuf.message import DecodeError

from tracesym._proto.packets_pb2 import Trace, TracePacket
from tracesym.base import limits
from tracesym.base.containers import Stream
from tracesym.base.errors import MalformedError
from tracesym.core import varints
from tracesym.inputs.recognize import PACKET_TAG

COMPRESSED = ("compressed_packets", "zstd_compressed_packets")
_CHUNK_BYTES = 1 << 20
_FIXED_SIZES = {1: 8, 5: 4}


class Packets:
    """Iterates over a stream's packets, a batch at a time, as far as they are whole."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self.whole_bytes = 0
        """How much of the stream was good."""
        self.is_cut = False
        self.is_damaged = False

    def __iter__(self) -> Iterator[Sequence[TracePacket]]:
        rest = b""
        # Reading as much as is held keeps a huge packet from being copied over and over.
        while more := self._stream.read(max(_CHUNK_BYTES, len(rest))):
            data = rest + more
            ends, self.is_damaged = _record_ends(data)
            yield from self._parse(data, ends)
            if self.is_damaged:
                return
            rest = data[ends[-1] :]
        self.is_cut = bool(rest or self._stream.fault)

    def _parse(self, data: bytes, ends: list[int]) -> Iterator[Sequence[TracePacket]]:
        try:
            packets = Trace.FromString(data[ends[0] : ends[-1]]).packet
        except DecodeError:
            if len(ends) == 2:
                self.is_damaged = True
                return
            # Halve the batch to find the first bad packet, and keep all before it.
            middle, before = len(ends) // 2, self.whole_bytes
            yield from self._parse(data, ends[: middle + 1])
            if self.whole_bytes - before == ends[middle] - ends[0]:
                yield from self._parse(data, ends[middle:])
        else:
            self.whole_bytes += ends[-1] - ends[0]
            yield packets


def _record_ends(data: bytes) -> tuple[list[int], bool]:
    """0 and the end of each whole record, and whether what follows can be no record."""
    ends = [0]
    position, size = 0, len(data)
    try:
        while True:
            if data[position] == PACKET_TAG and (length := data[position + 1]) < 0x80:
                position += 2 + length
            else:
                position = _record_end(data, position)
            if position > size:
                break
            ends.append(position)
    except IndexError:
        pass
    except MalformedError:
        return ends, True
    return ends, False


def _record_end(data: bytes, position: int) -> int:
    tag, position = varints.decode_one(data, position)
    wire_type = tag & 7
    if tag < 8 or wire_type not in (0, 1, 2, 5):
        raise MalformedError("not a field")
    if wire_type in _FIXED_SIZES:
        return position + _FIXED_SIZES[wire_type]
    length, position = varints.decode_one(data, position)
    if wire_type == 0:
        return position
    if length > limits.PACKET_BYTES:
        raise MalformedError("no packet is this long")
    return position + length


class Expander:
    """Expands one input's compressed packets, within one allowance for them all."""

    def __init__(self, input_size: int) -> None:
        self._input_size = input_size
        self._compressed = self._expanded = 0

    def expand(self, packet: TracePacket) -> bytes:
        """The records inside. MalformedError if they cannot be had."""
        data = packet.compressed_packets or packet.zstd_compressed_packets
        self._compressed = min(self._compressed + len(data), self._input_size)
        allowance = limits.EXPANSION_SLACK_BYTES + limits.EXPANSION_RATIO * self._compressed
        most = min(limits.PACKET_BYTES, allowance - self._expanded)
        records = (_inflate if packet.HasField("compressed_packets") else _unzstd)(data, most)
        if len(records) > most:
            bounds = f"{limits.EXPANSION_RATIO}-fold, or of {limits.PACKET_BYTES >> 20} MiB for one"
            raise MalformedError(f"a packet expands past the limit of {bounds}")
        self._expanded += len(records)
        return records


def _inflate(data: bytes, most: int) -> bytes:
    inflater = zlib.decompressobj(wbits=47)  # Either a zlib or a gzip header.
    try:
        records = inflater.decompress(data, most + 1)
    except zlib.error as error:
        raise MalformedError(f"a compressed packet: {error}") from error
    if not inflater.eof and len(records) <= most:
        raise MalformedError("a compressed packet ends early")
    return records


def _unzstd(data: bytes, most: int) -> bytes:
    import zstandard

    reader = zstandard.ZstdDecompressor().stream_reader(io.BytesIO(data))
    stream = Stream(reader, errors=(zstandard.ZstdError,))
    records = bytearray()
    while len(records) <= most and (piece := stream.read(_CHUNK_BYTES)):
        records += piece
    if stream.fault:
        raise MalformedError(f"a compressed packet: {stream.fault}")
    return bytes(records)
