"""Reading `simpleperf report-sample --protobuf` output, which Android Studio saves as `.trace`."""

from collections.abc import Iterator

import numpy as np
from google.protobuf.message import DecodeError

from tracesym._proto.simpleperf_pb2 import Record
from tracesym.base import limits
from tracesym.base.containers import Member, Stream
from tracesym.base.errors import InputError, MalformedError
from tracesym.core.ragged import Ragged
from tracesym.inputs.origin import Opened
from tracesym.inputs.perf.frames import library_path
from tracesym.inputs.perf.names import without_prefix
from tracesym.inputs.perf.sampling import CUT_OFF, Counted, SampleColumns, Sampling
from tracesym.inputs.recognize import REPORT_SAMPLE_MAGIC
from tracesym.model.frame_table import FrameTable
from tracesym.model.frames import AddressKind, Frame, Library, Mapping, text_of
from tracesym.model.numbering import Numbering
from tracesym.model.recordings import CLOCK_EVENTS, NO_CPU
from tracesym.model.stack_table import StackTable
from tracesym.model.trace import Trace

_VERSION = 1


def recognizes(first: Member) -> bool:
    return first.head.startswith(REPORT_SAMPLE_MAGIC)


def read(opened: Opened) -> Trace:
    report = _Report()
    try:
        for record in report.records(opened.only_member().stream):
            report.add(record)
        return report.sampling().trace(opened.origin.name)
    except MalformedError as error:
        message = f"a damaged simpleperf report: {error}"
        raise InputError.about(opened.origin.name, message) from error


class _Report:
    def __init__(self) -> None:
        self._frames: Numbering[tuple[int, int, int]] = Numbering()
        self._stacks: Numbering[tuple[int, ...]] = Numbering()
        self._samples: list[tuple[int, int, int, int, int]] = []
        self._files: dict[int, Record.File] = {}
        self._threads: dict[int, Record.Thread] = {}
        self._meta = Record.Meta()
        self._resumptions: list[tuple[int, int]] = []
        self._lost_count = 0
        self._is_whole = False

    def records(self, stream: Stream) -> Iterator[Record]:
        if (version := int.from_bytes(stream.read(12)[10:], "little")) != _VERSION:
            raise MalformedError(f"its version is {version}, and only {_VERSION} is known")
        while len(prefix := stream.read(4)) == 4:
            size = int.from_bytes(prefix, "little")
            self._is_whole = not size
            if not 0 < size <= limits.PACKET_BYTES or len(message := stream.read(size)) < size:
                return
            try:
                yield Record.FromString(message)
            except DecodeError:
                return

    def add(self, record: Record) -> None:
        match record.WhichOneof("content"):
            case "sample":
                sample = record.sample
                frames = (
                    (frame.file_id, frame.vaddr, frame.symbol_index) for frame in sample.frames
                )
                stack = self._stacks[tuple(map(self._frames.__getitem__, frames))]
                time, count = sample.time % 2**62, min(sample.count, 2**63 - 1)
                self._samples.append((sample.event_index, sample.tid, time, count, stack))
            case "lost":
                self._lost_count += record.lost.lost_count
            case "file":
                self._files[record.file.id] = record.file
            case "thread":
                self._threads[record.thread.tid] = record.thread
            case "meta":
                self._meta = record.meta
            case "switch" if record.switch.is_onto_cpu:
                self._resumptions.append((record.switch.tid, record.switch.time))

    def sampling(self) -> Sampling:
        events, tids, times, counts, stacks = np.array(self._samples, np.int64).reshape(-1, 5).T
        names = list(map(text_of, self._meta.events)) or ["events"]
        if events.max(initial=0) >= len(names):
            raise MalformedError("a sample is of an event that it does not list")
        table = StackTable()
        frame_rows = table.add_frames(FrameTable.of(self._frame(*key) for key in self._frames))
        listed = Ragged.from_lists(list(self._stacks))
        table.add_stacks(Ragged(listed.offsets, frame_rows[listed.entries]))
        threads = self._threads
        pids = np.array([threads[tid].pid if tid in threads else tid for tid in tids.tolist()], int)
        cpus, programs = np.full(len(tids), NO_CPU), np.zeros(len(tids), np.int32)
        return Sampling(
            events=[Counted(name, name.partition(":")[0] in CLOCK_EVENTS) for name in names],
            columns=SampleColumns(events, pids, tids, times, cpus, counts, stacks, programs),
            stack_table=table,
            thread_names={(it.pid, 0, it.tid): text_of(it.name) for it in threads.values()},
            package=text_of(self._meta.package),
            traces_off_cpu=self._meta.traces_off_cpu,
            resumptions=self._resumptions,
            keeps_endless_waits=True,
            lost_count=self._lost_count,
            notices=[] if self._is_whole else [CUT_OFF],
        )

    def _frame(self, file_id: int, vaddr: int, symbol_index: int) -> Frame:
        if (file := self._files.get(file_id)) is None:
            return Frame(None, vaddr)
        names = file.mangled_names or file.names
        name = text_of(names[symbol_index]) if 0 <= symbol_index < len(names) else ""
        library = Library(library_path(text_of(file.path)), b"")
        return Frame(
            Mapping(library, address_kind=AddressKind.VADDR),
            vaddr,
            without_prefix(name, library.path),
        )
