"""The names of processes and threads, which a trace gives in several ways or not at all."""

from collections import defaultdict
from collections.abc import Iterable

from google.protobuf.message import Message

from tracesym._proto import packets_pb2 as pb
from tracesym.core.cursor import Buffer
from tracesym.core.ragged import groups
from tracesym.inputs.perfetto import framing
from tracesym.model.frames import text_of
from tracesym.model.recordings import Process, ProcessId, ThreadId

_UIDS_PER_USER = 100_000
_FRAME_STARTS: dict[str, type[Message]] = {
    "expected_display_frame_start": pb.FrameTimelineEvent.DisplayFrameStart,
    "actual_display_frame_start": pb.FrameTimelineEvent.DisplayFrameStart,
    "expected_surface_frame_start": pb.FrameTimelineEvent.SurfaceFrameStart,
    "actual_surface_frame_start": pb.FrameTimelineEvent.SurfaceFrameStart,
}


class ProcessNames:
    """The process and thread names in a Perfetto trace. ftrace's names have the lowest priority.

    ProcessTree packets override a ProcessDescriptor, but a ThreadDescriptor overrides ProcessTree.
    """

    def __init__(self) -> None:
        self._first_mentions: dict[ProcessId, tuple[int, int]] = {}
        self._uids: dict[ProcessId, int] = {}
        self._packages: dict[tuple[int, int], str] = {}
        """Package names, keyed by machine id and uid."""
        self._tracks: dict[tuple[int, int], pb.TrackDescriptor] = {}
        self._art_packages: dict[ProcessId, str] = {}
        self._pids: dict[tuple[int, int], int] = {}
        """The pid of each thread, keyed by machine id and tid."""
        self._listed: dict[ProcessId, str] = {}
        self._described: dict[ProcessId, str] = {}
        self._listed_threads: dict[ProcessId, dict[int, str]] = defaultdict(dict)
        self._described_threads: dict[ProcessId, dict[int, str]] = defaultdict(dict)

    def add_tree(self, tree: pb.ProcessTree, machine_id: int, time: int) -> None:
        for process in tree.processes:
            self.mention(key := ProcessId(machine_id, process.pid), time)
            if not process.cmdline:
                continue
            if process.HasField("uid"):
                self._uids[key] = process.uid % _UIDS_PER_USER
            name = text_of(process.cmdline[0])
            if process.cmdline_is_comm:
                self._listed_threads[key][process.pid] = name
            elif len(process.cmdline) == 1:
                name = name.partition(" ")[0]
            self._listed[key] = name
        for thread in tree.threads:
            self._pids[machine_id, thread.tid] = thread.tgid
            if thread.name:
                names = self._listed_threads[ProcessId(machine_id, thread.tgid)]
                names[thread.tid] = text_of(thread.name)

    def add_process(self, process: pb.ProcessDescriptor, machine_id: int) -> None:
        if process.process_name:
            self._described[ProcessId(machine_id, process.pid)] = text_of(process.process_name)

    def add_thread(self, thread: pb.ThreadDescriptor, machine_id: int) -> None:
        if thread.pid:
            self._pids[machine_id, thread.tid] = thread.pid
        if thread.thread_name:
            names = self._described_threads[ProcessId(machine_id, thread.pid)]
            names[thread.tid] = text_of(thread.thread_name)

    def add_packages(self, packages: pb.PackagesList, machine_id: int) -> None:
        for package in packages.packages:
            self._packages.setdefault((machine_id, package.uid), text_of(package.name))

    def add_art_metadata(self, metadata: pb.ArtProcessMetadata, machine_id: int) -> None:
        key = ProcessId(machine_id, metadata.pid)
        self._art_packages[key] = text_of(metadata.package_name)
        if metadata.process_name:
            self._described[key] = text_of(metadata.process_name)

    def nameless(self, threads: Iterable[ThreadId]) -> list[ThreadId]:
        return [
            (key, tid)
            for key, tid in threads
            if tid
            and tid not in self._listed_threads[key]
            and tid not in self._described_threads[key]
        ]

    def add_scheduled(self, names: dict[ThreadId, str]) -> None:
        for key, tid in sorted(names):
            self._listed_threads[key].setdefault(tid, names[key, tid])

    def add_track(self, track: pb.TrackDescriptor, machine_id: int) -> None:
        self._tracks[machine_id, track.uuid] = track
        self.add_process(track.process, machine_id)
        self.add_thread(track.thread, machine_id)

    def owner(self, machine_id: int, track_uuid: int) -> tuple[int, int] | None:
        """Return the pid and tid of a Perfetto track, or of its nearest ancestor that has them."""
        seen = set()
        while track_uuid not in seen and (track := self._tracks.get((machine_id, track_uuid))):
            if track.HasField("thread"):
                return track.thread.pid, track.thread.tid
            if track.HasField("process"):
                return track.process.pid, 0
            seen.add(track_uuid)
            track_uuid = track.parent_uuid
        return None

    def is_thread_track(self, machine_id: int, track_uuid: int) -> bool:
        """Return whether a Perfetto track is a thread's own, and not merely a child of one."""
        track = self._tracks.get((machine_id, track_uuid))
        return track is not None and track.HasField("thread")

    def pid_of(self, machine_id: int, tid: int) -> int:
        """Return the pid of a thread's process, or 0 if the trace does not say."""
        key = ProcessId(machine_id, tid)
        is_main_thread = key in self._listed or key in self._described
        return self._pids.get((machine_id, tid), tid if is_main_thread else 0)

    def mention(self, key: ProcessId, time: int) -> None:
        mention = time, len(self._first_mentions)
        self._first_mentions[key] = min(mention, self._first_mentions.get(key, mention))

    def mention_drawing(self, records: Buffer, machine_id: int) -> None:
        """Mention each process that begins a frame in these packets."""
        packets = framing.packets_in(records)
        events = packets.inner("frame_timeline_event", pb.FrameTimelineEvent)
        times = packets.single("timestamp")[events.holders]
        for field, schema in _FRAME_STARTS.items():
            if len(starts := events.inner(field, schema)):
                for pid, rows in groups(starts.single("pid").astype("i4")):
                    self.mention(ProcessId(machine_id, pid), int(times[starts.holders[rows]].min()))

    def processes(self, keys: Iterable[ProcessId]) -> list[Process]:
        """Return the processes in order of first mention, as Perfetto lists them."""
        return [self.process(key) for key in sorted(keys, key=self._first_mentions.__getitem__)]

    def process(self, key: ProcessId) -> Process:
        name = self._listed.get(key) or self._described.get(key, "")
        threads = self._listed_threads.get(key, {}) | self._described_threads.get(key, {})
        package = self._packages.get((key.machine_id, self._uids.get(key, -1)), "")
        package = package or self._art_packages.get(key, "")
        return Process(key.pid, name, threads, key.machine_id, package)
