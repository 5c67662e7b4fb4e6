"""Reading perf.data, as simpleperf and Linux perf write it to a file or to a pipe."""

import os
import struct
from collections.abc import Callable
from typing import IO

from google.protobuf.message import DecodeError

from tracesym.base.containers import Member
from tracesym.base.errors import InputError, MalformedError
from tracesym.inputs.origin import Opened
from tracesym.inputs.perf.events import Event
from tracesym.inputs.perf.features import FIRST_OF_SIMPLEPERF, Feature, Features
from tracesym.inputs.perf.records import LimitError, Records, RecordStream
from tracesym.inputs.perf.sampling import CUT_OFF
from tracesym.inputs.recognize import PERF_MAGIC
from tracesym.model.trace import Trace

_HEADER, _EXTENT = struct.Struct("<16xQQQQQ16x32s"), struct.Struct("<QQ")
_PIPE_HEADER = PERF_MAGIC + (16).to_bytes(8, "little")
_PIECE_BYTES = 1 << 20


def recognizes(first: Member) -> bool:
    return first.head.startswith(PERF_MAGIC)


def read(opened: Opened) -> Trace:
    from tracesym.inputs.perf.assembly import sampling_of

    try:
        with (member := opened.only_member()).stream.whole() as file:
            reader = _Reader(file, opened.report, unwinds=opened.files is not None)
            records = reader.pipe() if member.head.startswith(_PIPE_HEADER) else reader.file()
            is_whole = reader.is_whole and not (member.stream.fault or records.samples.unattributed)
            is_packed = member.names or file.seek(0, os.SEEK_END) != opened.origin.size
            path = None if is_packed else opened.origin.path
            sampling = sampling_of(records, opened, is_whole, path)
        if not is_whole:
            sampling.notices.insert(0, CUT_OFF)
        return sampling.trace(opened.origin.name)
    except MalformedError as error:
        raise InputError.about(opened.origin.name, f"a damaged perf.data file: {error}") from error


class _Reader:
    def __init__(self, file: IO[bytes], report: Callable[[], None], unwinds: bool) -> None:
        self._file, self._report = file, report
        self._file_to_unwind = file if unwinds else None
        self._size = file.seek(0, 2)
        self.is_whole = True

    def pipe(self) -> Records:
        records = Records(Features(), is_simpleperf=False, file_to_unwind=self._file_to_unwind)
        self._read_records(records, len(_PIPE_HEADER), self._size)
        return records

    def file(self) -> Records:
        header = _HEADER.unpack(self._take(0, _HEADER.size, "its header"))
        attr_size, attrs_start, attrs_size, start, size, feature_bits = header
        if attr_size <= _EXTENT.size:
            raise MalformedError("its header was never filled in, as when the profiler is killed")
        bits = int.from_bytes(feature_bits, "little")
        # perf writes the data size and the feature sections only when it finishes.
        features = self._features(bits, start + size) if size else Features()
        program = "".join(features.command_line[:1]).rpartition("/")[2]
        is_simpleperf = bits >> FIRST_OF_SIMPLEPERF > 0 or "simpleperf" in program
        records = Records(features, is_simpleperf, self._file_to_unwind)
        attrs = self._take(attrs_start, attrs_size, "its list of events")
        for end in range(attr_size, len(attrs) + 1, attr_size):
            ids_start, ids_size = _EXTENT.unpack_from(attrs, end - _EXTENT.size)
            ids = self._take(ids_start, ids_size, "an event's ids")
            records.add_event(Event.parsed(attrs[end - attr_size : end - _EXTENT.size]), ids)
        RecordStream(records).feed(features.first_records)
        self._read_records(records, start, start + size if size else self._size)
        self.is_whole &= start + size <= self._size and (size > 0 or start == self._size)
        return records

    def _features(self, bits: int, table_start: int) -> Features:
        features = Features()
        for number in (number for number in Feature if bits >> number & 1):
            entry_start = table_start + _EXTENT.size * (bits % (1 << number)).bit_count()
            try:
                start, size = _EXTENT.unpack(self._take(entry_start, _EXTENT.size, "a feature"))
                features.add(number, self._take(start, size, "a feature"))
            except (MalformedError, DecodeError):
                self.is_whole = False
        return features

    def _read_records(self, records: Records, start: int, end: int) -> None:
        run, end = RecordStream(records, start), min(end, self._size)
        try:
            for offset in range(start, end, _PIECE_BYTES):
                run.feed(self._take(offset, min(_PIECE_BYTES, end - offset), "its data"))
                self._report()
        except (MalformedError, DecodeError) as error:
            if isinstance(error, LimitError) or not len(records.samples.table()):
                raise MalformedError(error) from error
            self.is_whole = False
        self.is_whole &= run.is_whole and records.compressed.is_whole

    def _take(self, offset: int, size: int, what: str) -> bytes:
        if offset + size > self._size:
            raise MalformedError(f"{what} is cut off")
        self._file.seek(offset)
        return self._file.read(size)
