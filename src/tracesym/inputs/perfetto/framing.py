"""Splitting a stream into trace packets, and decompressing the compressed packets."""

import io
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import zstandard
from google.protobuf.message import DecodeError

from tracesym._proto.packets_pb2 import Trace, TracePacket
from tracesym.base import limits
from tracesym.base.containers import Stream
from tracesym.base.errors import MalformedError
from tracesym.core import encode
from tracesym.core.columns import Messages
from tracesym.core.cursor import Buffer, Cursor
from tracesym.core.packets import Run, Walker

COMPRESSED = ("compressed_packets", "zstd_compressed_packets")
_CHUNK_BYTES = 1 << 20
_IN_PLAIN_PACKETS = (
    "timestamp", "timestamp_clock_id", "interned_data", "perf_sample", "ftrace_events",
    "trusted_pid", "track_event", "frame_timeline_event",
)  # fmt: skip
_IS_SPECIAL = bytes(
    number in TracePacket.DESCRIPTOR.fields_by_number
    and TracePacket.DESCRIPTOR.fields_by_number[number].name not in _IN_PLAIN_PACKETS
    for number in range(max(TracePacket.DESCRIPTOR.fields_by_number) + 1)
)


class Batch(NamedTuple):
    """Consecutive trace packets. `packets` is empty if `records` can be decoded in bulk."""

    records: memoryview
    run: Run
    packets: Sequence[TracePacket] = ()


class Packets:
    """Iterates over a stream's packets in batches, up to the first truncated or damaged packet."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self.whole_bytes = 0
        """The number of bytes of the stream that held complete, valid packets."""
        self.is_cut = False
        self.is_damaged = False

    def __iter__(self) -> Iterator[Batch]:
        rest, walker = b"", Walker(_IS_SPECIAL)
        # Read just the rest of a packet that spans two chunks, to avoid copying a whole chunk.
        while more := self._stream.read(walker.missing_bytes or _CHUNK_BYTES):
            data, end = memoryview(rest + more), 0
            for run in walker.runs(Cursor(data)):
                try:
                    batch = _batch(data, run)
                except DecodeError:
                    batch, self.is_damaged = _parsable_prefix(data, run), True
                self.whole_bytes += len(batch.records)
                yield batch
                if self.is_damaged:
                    return
                end = run.end
            if walker.is_damaged:
                self.is_damaged = True
                return
            rest = bytes(data[end:])
        self.is_cut = bool(rest or self._stream.fault)


def batches_in(records: bytes) -> Iterator[Batch]:
    """Split a decompressed packet into batches of packets. A partial packet is an error."""
    runs = Walker(_IS_SPECIAL).runs(Cursor(records))
    if (runs[-1].end if runs else 0) != len(records):
        raise MalformedError("a compressed packet holds more than whole packets")
    return (_batch(memoryview(records), run) for run in runs)


def _batch(data: memoryview, run: Run) -> Batch:
    records = data[run.start : run.end]
    return Batch(records, run, () if run.is_plain else Trace.FromString(bytes(records)).packet)


def _parsable_prefix(data: memoryview, run: Run) -> Batch:
    """Parse consecutive trace packets, and return the ones before the first damaged packet."""
    cursor, end = Cursor(data, run.start), run.start
    packets: list[TracePacket] = []
    with suppress(DecodeError):
        while end < run.end:
            cursor.skip_field(cursor.varint())
            packets += Trace.FromString(bytes(data[end : cursor.position])).packet
            end = cursor.position
    return Batch(data[run.start : end], run, packets)


def packets_in(records: Buffer) -> Messages:
    return Messages(records, Trace).inner("packet", TracePacket)


def record_of(packet: TracePacket) -> bytes:
    return encode.field(Trace.PACKET_FIELD_NUMBER, packet.SerializeToString())


class Expander:
    """Decompresses Perfetto's compressed packets, and limits their total expanded size."""

    def __init__(self, input_size: int) -> None:
        self._input_size = input_size
        self._compressed = self._expanded = 0

    def expand(self, packet: TracePacket) -> bytes:
        """Return a compressed packet's content. Raise MalformedError if damaged or too large."""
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
    inflater = zlib.decompressobj(wbits=47)  # Accept either a zlib or a gzip header.
    try:
        records = inflater.decompress(data, most + 1)
    except zlib.error as error:
        raise MalformedError(f"a compressed packet: {error}") from error
    if not inflater.eof and len(records) <= most:
        raise MalformedError("a compressed packet ends early")
    return records


def _unzstd(data: bytes, most: int) -> bytes:
    reader = zstandard.ZstdDecompressor().stream_reader(io.BytesIO(data))
    stream = Stream(reader, errors=(zstandard.ZstdError,))
    records = bytearray()
    while len(records) <= most and (piece := stream.read(_CHUNK_BYTES)):
        records += piece
    if stream.fault:
        raise MalformedError(f"a compressed packet: {stream.fault}")
    return bytes(records)
