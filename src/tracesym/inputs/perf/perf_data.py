"""Reading perf.data, as simpleperf and Linux perf write it to a file or to a pipe."""

import struct
from collections.abc import Callable, Iterator
from typing import IO

import numpy as np
from google.protobuf.message import DecodeError

from tracesym.base.containers import Member
from tracesym.base.errors import InputError, MalformedError
from tracesym.base.phrases import Arguments, Phrase, listed
from tracesym.core.ragged import Ragged
from tracesym.inputs.origin import Opened
from tracesym.inputs.perf.events import Event
from tracesym.inputs.perf.features import FIRST_OF_SIMPLEPERF, Feature, Features
from tracesym.inputs.perf.frames import frames_of
from tracesym.inputs.perf.memory import Memory
from tracesym.inputs.perf.records import Forked, LimitError, Mapped, Named, Records, RecordStream
from tracesym.inputs.perf.sampling import CUT_OFF, Counted, SampleColumns, Sampling
from tracesym.inputs.recognize import PERF_MAGIC
from tracesym.model.notices import Notice
from tracesym.model.recordings import BEARABLE_LOSS
from tracesym.model.stack_table import StackTable
from tracesym.model.trace import Trace

_HEADER, _EXTENT = struct.Struct("<16xQQQQQ16x32s"), struct.Struct("<QQ")
_PIPE_HEADER = PERF_MAGIC + (16).to_bytes(8, "little")
_PIECE_BYTES = 1 << 20
_BEARABLE_THROTTLING = 0.05
_NO_BUILD_IDS = Notice(
    "no-build-ids",
    "The recording has no build ids, which perf leaves out with -z, -B or a pipe.",
    Phrase(
        "Record with `perf record --buildid-mmap`, or pass the files with ",
        Arguments(symbols=...),
        " and add ",
        Arguments(match_by_name=True),
        ".",
    ),
)


def recognizes(first: Member) -> bool:
    return first.head.startswith(PERF_MAGIC)


def read(opened: Opened) -> Trace:
    try:
        with (member := opened.only_member()).stream.whole() as file:
            reader = _Reader(file, opened.report)
            records = reader.pipe() if member.head.startswith(_PIPE_HEADER) else reader.file()
        sampling = _sampling(records)
        is_whole = reader.is_whole and not member.stream.fault and not records.samples.unattributed
        if not is_whole:
            sampling.notices.append(CUT_OFF)
        sampling.notices += _notices(records, is_whole)
        return sampling.trace(opened.origin.name)
    except MalformedError as error:
        raise InputError.about(opened.origin.name, f"a damaged perf.data file: {error}") from error


class _Reader:
    def __init__(self, file: IO[bytes], report: Callable[[], None]) -> None:
        self._file, self._report = file, report
        self._size = file.seek(0, 2)
        self.is_whole = True

    def pipe(self) -> Records:
        records = Records(Features(), is_simpleperf=False)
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
        records = Records(features, bits >> FIRST_OF_SIMPLEPERF > 0 or "simpleperf" in program)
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
        run, end = RecordStream(records), min(end, self._size)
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


def _sampling(records: Records) -> Sampling:
    events, pids, tids, times, cpus, periods, chain_ends = records.samples.table().T
    pids, tids, cpus = (column.astype(np.int32) for column in (pids, tids, cpus))
    offsets = np.concatenate([[0], chain_ends.astype(np.int64)])
    chains = Ragged(offsets, records.samples.chains()[: offsets[-1]])
    changes = sorted(records.changes, key=lambda change: change.time)
    memory = Memory(records.samples.addresses.ids(), records.kernel_maps)
    stacks, stack_rows = memory.stacks(chains, pids, times, changes)
    frame_rows = (table := StackTable()).add_frames(frames_of(memory, records))
    table.add_stacks(Ragged(stacks.offsets, frame_rows[stacks.entries]))
    names, settings = records.features.event_names, records.features.settings
    signed_times = (times % 2**62).astype(np.int64)
    return Sampling(
        events=[
            Counted(event.full_name(names.get(index)), event.is_clock)
            for index, event in enumerate(records.events)
        ],
        columns=SampleColumns(
            events.astype(int), pids, tids, signed_times, cpus, periods, stack_rows
        ),
        stack_table=table,
        thread_names=_thread_names(changes),
        package=settings.get("app_package_name", ""),
        traces_off_cpu=settings.get("trace_offcpu") == "true",
        resumptions=records.resumptions,
        lost_count=_lost_count(records),
        exited_pids=records.exited_pids,
        command_line=" ".join(records.features.command_line),
    )


def _lost_count(records: Records) -> int:
    """Count lost perf records: the largest of three kernel counts, plus simpleperf's losses."""
    statistic = records.features.statistic
    in_kernel = max(
        records.lost_records, records.lost_samples, statistic("kernelspace_lost_records")
    )
    return in_kernel + statistic("userspace_lost_samples") + statistic("userspace_lost_non_samples")


def _thread_names(changes: list[Mapped | Forked | Named]) -> dict[tuple[int, int], str]:
    """Return the last name of each thread. A new thread inherits its parent's name."""
    names = {(0, 0): "swapper"}
    for change in changes:
        if isinstance(change, Named):
            names[change.pid, change.tid] = change.name
        elif isinstance(change, Forked):
            thread, parent = (change.pid, change.tid), (change.parent_pid, change.parent_tid)
            if change.time or thread not in names:  # An untimed fork must not replace a name.
                names[thread] = names.get(parent, "")
    return names


def _notices(records: Records, is_whole: bool) -> Iterator[Notice]:
    if count := records.samples.not_unwound:
        yield Notice(
            "not-unwound",
            f"{count:,} samples hold raw stacks that were never unwound, so they have no callers.",
            "Record with `simpleperf record -g`, without --no-unwind, or with "
            "`perf record --call-graph fp` of code built with -fno-omit-frame-pointer.",
        )
    if count := records.features.statistic("userspace_truncated_stack_samples"):
        yield Notice(
            "stacks-truncated",
            f"simpleperf's buffer ran low, so {count:,} samples lack their outermost callers.",
            "Record with a larger --user-buffer-size, or at a lower frequency.",
        )
    if (share := _throttled_share(records)) > BEARABLE_LOSS:
        yield Notice(
            "throttled",
            f"The kernel paused the sampling for up to {share:.0%} of the time.",
            "Record at a lower frequency, or raise kernel.perf_event_max_sample_rate.",
            invalidates_totals=share > _BEARABLE_THROTTLING,
        )
    yield from _not_understood(records)
    if records.features.is_part_of_a_folder:
        yield Notice(
            "split-recording",
            "The samples are in other files of a folder, which is not read.",
            "Record without `perf record --threads`.",
            invalidates_totals=True,
        )
    maps = [change.map for change in records.changes if isinstance(change, Mapped)]
    has_ids = records.features.build_ids or any(mapped.build_id for mapped in maps)
    if maps and is_whole and not has_ids and not records.features.names:
        yield _NO_BUILD_IDS


def _throttled_share(records: Records) -> float:
    times = records.samples.table()[:, 3]
    span = int(np.ptp(times)) if len(times) else 0
    return min(records.throttled_nanoseconds / span, 1) if span else 0


def _not_understood(records: Records) -> Iterator[Notice]:
    fix = "Check the result against `perf report`, or record with fewer options."
    if records.unread_types:
        types, count = listed(map(str, sorted(records.unread_types))), records.unread_types.total()
        message = f"{count:,} records are of types that are not read ({types}); frames may be lost."
        yield Notice("records-not-read", message, fix)
    if any(event.has_unknown_fields for event in records.events):
        message = "The samples have fields that are newer than this reader, and may be misread."
        yield Notice("fields-not-read", message, fix, invalidates_totals=True)
